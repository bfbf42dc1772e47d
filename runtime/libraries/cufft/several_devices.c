// Transforms of arrays that are spread over several devices. Each call gathers its array on the
// host, works on it there, and scatters it again before it returns.
#include "interp/base/containers.h"
#include "runtime/device/context.h"
#include "runtime/graph/issue.h"
#include "runtime/libraries/cufft/plan.h"
#include "runtime/libraries/device_memory.h"
#include "runtime/libraries/matrix.h"

typedef enum Format {
  INPUT,
  OUTPUT,
  IN_PLACE,
  IN_PLACE_SHUFFLED,
  INPUT_SHUFFLED_1D, // in one dimension, what is shuffled stays in its natural order
  FORMAT_COUNT
} Format;
typedef enum Route { HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE } Route;
enum { DESCRIPTOR_VERSION = 0x01000000, DESCRIPTOR_DEVICES = 64 };

// cudaXtDesc and cudaLibXtDesc, which programs read.
typedef struct Pieces {
  int version, count, devices[DESCRIPTOR_DEVICES];
  void *data[DESCRIPTOR_DEVICES];
  size_t sizes[DESCRIPTOR_DEVICES];
  void *state;
} Pieces;

typedef struct Descriptor {
  int version;
  Pieces *pieces;
  int library;
  Format format;
  void *state;
  Pieces own_pieces; // only in those that cufftXtMalloc makes
} Descriptor;

static const HandleType DESCRIPTOR = {sizeof(Descriptor)};

// The array seen as bytes[outer][shared][inner]. Each device has a part of the middle axis.
typedef struct Division {
  int64_t outer, shared, inner;
} Division;

// A batch is divided by items. A single transform is divided along x, and comes out shuffled, which
// is divided along y.
static Division division_of(const Shape *shape, Format format) {
  DataType type = format == OUTPUT || (format != INPUT && !type_is_complex(shape->input.type))
                      ? shape->output.type
                      : shape->input.type;
  Layout layout = shape_packed_layout(shape, type, false);
  int64_t bytes = layout.distance * (int64_t)type_bytes(type);
  int64_t x = layout.embedding[0], y = layout.embedding[1];
  if (shape->batch > 1) return (Division){1, shape->batch, bytes};
  if (format == IN_PLACE_SHUFFLED && shape->rank > 1) return (Division){x, y, bytes / x / y};
  return (Division){1, x, bytes / x};
}

static size_t whole_bytes(const Shape *shape, Format format) {
  Division division = division_of(shape, format);
  return division.outer * division.shared * division.inner;
}

// The first devices have one more of what does not divide evenly.
static int64_t part_start(Division division, int count, int index) {
  int64_t extra = division.shared % count;
  return division.shared / count * index + (index < extra ? index : extra);
}

// A device's part of the whole array.
static Matrix part_of(const Plan *plan, Format format, int index, const char *name, void *whole) {
  Division division = division_of(&plan->shape, format);
  int64_t start = part_start(division, plan->device_count, index);
  int64_t end = part_start(division, plan->device_count, index + 1);
  Matrix part = column_major(name, whole, CUDA_R_8U, (end - start) * division.inner, division.outer,
                             division.shared * division.inner);
  part.offset = start * division.inner;
  part.may_be_on_host = true;
  return part;
}

typedef struct Move {
  Matrix from, to;
} Move;

// A matrix that has no name is in cusim's own memory, which the checks are not to see.
static void move_part(Computation *run, void *arguments) {
  Move move = *(Move *)arguments;
  if (move.from.name) matrix_use(run, &move.from, READ);
  if (move.to.name) matrix_use(run, &move.to, WRITTEN);
  if (!run->error && move.to.rows) matrix_copy(&move.to, &move.from);
}

// One of a call's arrays, by its name in the manual.
typedef struct Argument {
  const char *name;
  void *pointer;
} Argument;

// Copies between a descriptor and the whole array, after the work of each device's default stream.
static bool move_parts(const Plan *plan, Argument spread, Argument whole, bool is_gathering) {
  const Descriptor *descriptor = spread.pointer;
  cudaError_t error = cudaSuccess;
  for (int i = 0; i < plan->device_count && !error; i++) {
    Matrix part = elementwise(part_of(plan, descriptor->format, i, whole.name, whole.pointer));
    part.data = (uint8_t *)whole.pointer + part.offset;
    Matrix piece = elementwise(column_major(spread.name, descriptor->pieces->data[i], CUDA_R_8U,
                                            part.rows, part.columns, part.rows));
    Move move = is_gathering ? (Move){piece, part} : (Move){part, piece};
    context_push(context_on(device_at(plan->devices[i])));
    error = context_use() ?: library_issue_and_wait(nullptr, move_part, &move, sizeof move);
    context_pop();
  }
  return !error;
}

static FftResult check_format(const Plan *plan, Format format) {
  const Shape *shape = &plan->shape;
  if (!plan->device_count)
    return library_refuse(CUFFT_INVALID_PLAN, "the plan is not for several GPUs");
  if (shape->is_advanced)
    return library_lacks(CUFFT_NOT_SUPPORTED, "an advanced layout on several GPUs");
  if (format >= FORMAT_COUNT) return library_lacks(CUFFT_NOT_SUPPORTED, "format %d", format);
  if (shape->batch == 1 && shape->rank == 1 && shape_is_real(shape))
    return library_refuse(CUFFT_NOT_SUPPORTED, "a single real transform needs two dimensions");
  return CUFFT_SUCCESS;
}

static FftResult check_descriptor(const Plan *plan, const Descriptor *descriptor) {
  if (!descriptor || !descriptor->pieces || descriptor->pieces->count != plan->device_count)
    return library_refuse(CUFFT_INVALID_VALUE, "a descriptor is not for this plan");
  return check_format(plan, descriptor->format);
}

static bool wait_for_stream(const Plan *plan) {
  Stream *stream;
  return !plan->stream || !(stream_use(plan->stream, &stream) ?: stream_synchronize(stream, true));
}

EXPORT FftResult cufftXtSetGPUs(int handle, int count, const int *devices) {
  PLAN_CALL(__func__, handle, false);
  if (plan->shape.rank) return library_refuse(CUFFT_INVALID_PLAN, "the plan is already made");
  if (count < 2 || count > MAX_DEVICES || !devices)
    return library_refuse(CUFFT_INVALID_VALUE, "it needs a list of at least two GPUs");
  for (int i = 0; i < count; i++) {
    if (!device_at(devices[i]))
      return library_refuse(CUFFT_INVALID_DEVICE, "there is no device %d", devices[i]);
    plan->devices[i] = devices[i];
    context_hold_for_runtime(device_at(devices[i])->primary);
  }
  plan->device_count = count;
  return CUFFT_SUCCESS;
}

static void destroy_descriptor(Descriptor *descriptor) {
  Pieces pieces = descriptor->own_pieces;
  library_destroy(&DESCRIPTOR, descriptor);
  for (int i = 0; i < pieces.count; i++) library_free(pieces.data[i]);
}

EXPORT FftResult cufftXtMalloc(int handle, Descriptor **result, Format format) {
  PLAN_CALL(__func__, handle, true);
  FftResult status = check_format(plan, format);
  if (status) return status;
  if (!result) return library_refuse(CUFFT_INVALID_VALUE, "descriptor is null");
  Descriptor *descriptor = library_create(&DESCRIPTOR);
  Pieces *pieces = &descriptor->own_pieces;
  *descriptor = (Descriptor){DESCRIPTOR_VERSION, pieces, .format = format};
  *pieces = (Pieces){DESCRIPTOR_VERSION, .count = plan->device_count};
  for (int i = 0; i < pieces->count; i++) {
    // An array that is transformed in place takes both of those formats in turn.
    for (Format other = 0; other < FORMAT_COUNT; other++) {
      Matrix part = part_of(plan, other, i, nullptr, nullptr);
      size_t size = part.rows * part.columns;
      bool applies = other == format || (other >= IN_PLACE && format >= IN_PLACE);
      if (applies && size > pieces->sizes[i]) pieces->sizes[i] = size;
    }
    pieces->devices[i] = plan->devices[i];
    pieces->data[i] = library_allocate(device_at(plan->devices[i]), pieces->sizes[i] ?: 1, false);
    if (pieces->data[i]) continue;
    destroy_descriptor(descriptor);
    return CUFFT_ALLOC_FAILED;
  }
  *result = descriptor;
  return CUFFT_SUCCESS;
}

EXPORT FftResult cufftXtFree(Descriptor *descriptor) {
  LIBRARY_CALL(__func__);
  if (library_has(&DESCRIPTOR, descriptor))
    destroy_descriptor(descriptor);
  else if (descriptor)
    return library_refuse(CUFFT_INVALID_VALUE, "there is no such descriptor");
  return CUFFT_SUCCESS;
}

// On the host an array is always in its natural order.
EXPORT FftResult cufftXtMemcpy(int handle, void *destination, void *source, Route route) {
  PLAN_CALL(__func__, handle, true);
  if (route > DEVICE_TO_DEVICE) return library_refuse(CUFFT_INVALID_VALUE, "type is %d", route);
  FftResult status = route == HOST_TO_DEVICE ? CUFFT_SUCCESS : check_descriptor(plan, source);
  if (!status && route != DEVICE_TO_HOST) status = check_descriptor(plan, destination);
  if (status) return status;
  if (!wait_for_stream(plan)) return CUFFT_EXEC_FAILED;
  Argument from = {"srcPointer", source}, to = {"dstPointer", destination};
  if (route == HOST_TO_DEVICE) return move_parts(plan, to, from, false) ? 0 : CUFFT_EXEC_FAILED;
  if (route == DEVICE_TO_HOST) return move_parts(plan, from, to, true) ? 0 : CUFFT_EXEC_FAILED;

  size_t bytes = whole_bytes(&plan->shape, ((Descriptor *)source)->format);
  if (bytes != whole_bytes(&plan->shape, ((Descriptor *)destination)->format))
    return library_refuse(CUFFT_INVALID_VALUE, "the two arrays have different sizes");
  Argument whole = {.pointer = allocate_zeroed(1, bytes)};
  bool is_done = move_parts(plan, from, whole, true) && move_parts(plan, to, whole, false);
  free(whole.pointer);
  return is_done ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

static FftResult execute(const char *name, int handle, const DataType *types, Descriptor *input,
                         Descriptor *output, int direction) {
  PLAN_CALL(name, handle, true);
  Transform transform;
  FftResult status = check_descriptor(plan, input)
                         ?: check_descriptor(plan, output)
                            ?: plan_begin_transform(plan, types, direction, &transform);
  if (status) return status;
  const Shape *shape = &transform.shape;
  bool is_in_place = input == output;
  if (!is_in_place && shape->batch == 1)
    return library_refuse(CUFFT_NOT_SUPPORTED, "a single transform must be done in place");
  if (shape_is_real(shape) &&
      (is_in_place ? input->format < IN_PLACE : input->format != INPUT || output->format != OUTPUT))
    return library_refuse(CUFFT_INVALID_VALUE, "the descriptors' formats do not suit the call");

  transform.is_on_host = true;
  transform.input = allocate_zeroed(1, whole_bytes(shape, input->format));
  transform.output =
      is_in_place ? transform.input : allocate_zeroed(1, whole_bytes(shape, output->format));
  Argument from = {"input", input}, to = {"output", output};
  bool is_done = wait_for_stream(plan) &&
                 move_parts(plan, from, (Argument){.pointer = transform.input}, true) &&
                 !library_issue_and_wait(nullptr, transform_compute, &transform, sizeof transform);
  if (is_done && shape->batch == 1)
    output->format = input->format >= IN_PLACE_SHUFFLED ? IN_PLACE : IN_PLACE_SHUFFLED;
  is_done = is_done && move_parts(plan, to, (Argument){.pointer = transform.output}, false);
  if (!is_in_place) free(transform.output);
  free(transform.input);
  return is_done ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

#define EXECUTE(name, value, from, to)                                                             \
  EXPORT FftResult cufftXtExecDescriptor##name(int plan, Descriptor *input, Descriptor *output,    \
                                               int direction) {                                    \
    return execute(__func__, plan, (DataType[]){from, to}, input, output, direction);              \
  }
FFT_TYPES(EXECUTE)

EXPORT FftResult cufftXtExecDescriptor(int plan, Descriptor *input, Descriptor *output,
                                       int direction) {
  return execute(__func__, plan, nullptr, input, output, direction);
}
