// Resolves the two sides of a copy, checks them against their objects, and moves the bytes.
#include "runtime/memory/copy.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/run/run.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/handle.h"
#include "runtime/memory/array.h"
#include "runtime/memory/symbol.h"

#include <stdckdint.h>

// The host runs far ahead of a simulated device, so what is staged for it needs a bound.
enum { MOST_STAGED_BYTES = 256 << 20 };
static _Atomic size_t staged_bytes;

// One side of a copy, as the API gives it.
typedef struct Side {
  const Array *array;
  struct cudaPitchedPtr pointer;
  struct cudaPos position;
  bool must_be_on_device;
  bool is_written;
} Side;

CopyParameters copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, CopyKind kind) {
  return (CopyParameters){.dstPtr = {to, to_pitch, width, height},
                          .srcPtr = {(void *)from, from_pitch, width, height},
                          .extent = {width, height, 1},
                          .kind = kind};
}

CopyParameters copy_linear(void *to, const void *from, size_t size, CopyKind kind) {
  return copy_rows(to, size, from, size, size, 1, kind);
}

// An offset past the end is left for copy_prepare to report, while it stays near the variable.
static cudaError_t symbol_address(const void *symbol, size_t offset, char **address) {
  size_t size;
  cudaError_t error = symbol_find(symbol, address, &size);
  if (error) return error;
  if (offset > size)
    return call_fails(cudaErrorInvalidValue, "check the offset, which is in bytes",
                      "offset %zu lies past the end of the %zu-byte variable", offset, size);
  *address += offset;
  return cudaSuccess;
}

static cudaError_t refuse_direction(const char *side) {
  return call_fails(cudaErrorInvalidMemcpyDirection, "correct it, or use cudaMemcpyDefault",
                    "its direction puts the %s on the host, but a symbol is on the device", side);
}

cudaError_t copy_to_symbol(CopyParameters *parameters, const void *symbol, const void *from,
                           size_t size, size_t offset, CopyKind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost)
    return refuse_direction("destination");
  char *to = nullptr;
  cudaError_t error = symbol_address(symbol, offset, &to);
  *parameters = copy_linear(to, from, size, kind);
  return error;
}

cudaError_t copy_from_symbol(CopyParameters *parameters, void *to, const void *symbol, size_t size,
                             size_t offset, CopyKind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice)
    return refuse_direction("source");
  char *from = nullptr;
  cudaError_t error = symbol_address(symbol, offset, &from);
  *parameters = copy_linear(to, from, size, kind);
  return error;
}

// A GPU refuses this with an error code too, so it is only worth a warning.
static void warn_of_host_pointer(const char *verb, const HostStack *issued_at) {
  if (!run_options()->checks) return;
  finding_report(&(Finding){
      .kind = FINDING_INVALID_ADDRESS,
      .warning = true,
      .location = host_stack_locate(issued_at),
      .message = format_string("%s fails, for it %s host memory where it expects device memory",
                               host_thread()->call, verb),
      .advice = "check the order of the pointers and the direction"});
}

// The manual leaves the result undefined: a GPU copies in parallel.
static void warn_of_overlap(const Copy *copy) {
  uint64_t to = copy->to.address, from = copy->from.address;
  uint64_t distance = to < from ? from - to : to - from;
  if (!run_options()->checks || !distance || distance >= copy->size.width) return;
  HostStack stack;
  host_stack_capture(&stack);
  finding_report(&(Finding){
      .kind = FINDING_DATA_RACE,
      .warning = true,
      .location = host_stack_locate(&stack),
      .message = format_string("the source and the destination of %s overlap", host_thread()->call),
      .advice = "copy through another buffer"});
}

static bool range_fits(size_t start, size_t length, size_t limit) {
  return start <= limit && length <= limit - start;
}

static const char *side_name(const Side *side) {
  return side->is_written ? "destination" : "source";
}

cudaError_t copy_check_pitch(size_t start, size_t width, size_t pitch, const char *side) {
  if (range_fits(start, width, pitch)) return cudaSuccess;
  return call_fails(cudaErrorInvalidPitchValue, "give both the width and the pitch in bytes",
                    "its rows reach %zu bytes, but the %s's pitch is only %zu", start + width, side,
                    pitch);
}

static cudaError_t check_region(const Region *region, const Side *side) {
  Object *object = region->object;
  uint64_t span = region_span(region);
  if (object) {
    // Graph memory is allocated by work that may be still to run.
    bool exists = allocation_or_reservation_at((void *)region->address) || !object->freed;
    if (exists && range_fits(region->address - object->address, span, object->size))
      return cudaSuccess;
  } else if (!side->must_be_on_device) {
    bool valid = span != UINT64_MAX && !memory_is_device_address(region->address);
    return valid ? cudaSuccess
                 : call_fails(cudaErrorInvalidValue, "check the pointer and the size",
                              "its %s is in no allocation", side_name(side));
  }
  HostStack stack;
  host_stack_capture(&stack);
  if (object)
    region_report(region, host_thread()->call, &stack);
  else
    warn_of_host_pointer(side->is_written ? "writes" : "reads", &stack);
  return call_fails_quietly(cudaErrorInvalidValue);
}

static cudaError_t resolve_array(Region *region, const Side *side, Extent size) {
  const Array *array = side->array;
  Extent whole = array_size(array);
  struct cudaPos at = side->position;
  if (!range_fits(at.x, size.width / array->texel_bytes, whole.width) ||
      !range_fits(at.y, size.height, whole.height) || !range_fits(at.z, size.depth, whole.depth))
    return call_fails(
        cudaErrorInvalidValue,
        "cudaMemcpy3D counts an array's width in elements, and the others in bytes",
        "%zu x %zu x %zu elements at (%zu, %zu, %zu) do not fit the %s array of %zu x %zu x %zu",
        size.width / array->texel_bytes, size.height, size.depth, at.x, at.y, at.z, side_name(side),
        whole.width, whole.height, whole.depth);
  region->object = array->allocation->object;
  region->row_pitch = whole.width * array->texel_bytes;
  region->slice_pitch = region->row_pitch * whole.height;
  region->address = region->object->address + at.z * region->slice_pitch +
                    at.y * region->row_pitch + at.x * array->texel_bytes;
  return cudaSuccess;
}

static cudaError_t resolve(Region *region, const Side *side, Extent size) {
  *region = (Region){.width = size.width,
                     .height = size.height,
                     .depth = size.depth,
                     .is_read = !side->is_written,
                     .is_written = side->is_written};
  if (side->array) return resolve_array(region, side, size);
  struct cudaPitchedPtr pointer = side->pointer;
  struct cudaPos at = side->position;
  if (!pointer.ptr) return call_is_given_null(cudaErrorInvalidValue, side_name(side));
  if ((size.height > 1 || size.depth > 1) &&
      copy_check_pitch(at.x, size.width, pointer.pitch, side_name(side)))
    return cudaErrorInvalidPitchValue;
  if (size.depth > 1 && !range_fits(at.y, size.height, pointer.ysize))
    return call_fails(cudaErrorInvalidValue,
                      "set the pitched pointer's ysize to the rows in a slice",
                      "it reaches %zu rows, but a slice of the %s has only %zu", at.y + size.height,
                      side_name(side), pointer.ysize);
  region->object = allocation_object_at((uint64_t)pointer.ptr);
  region->row_pitch = pointer.pitch;
  region->slice_pitch = pointer.pitch * pointer.ysize;
  region->address =
      (uint64_t)pointer.ptr + at.z * region->slice_pitch + at.y * region->row_pitch + at.x;
  return check_region(region, side);
}

cudaError_t copy_prepare(Copy *copy, const CopyParameters *parameters) {
  if (!parameters) return cudaErrorInvalidValue;
  CopyKind kind = parameters->kind;
  if ((unsigned)kind > cudaMemcpyDefault)
    return call_fails(cudaErrorInvalidMemcpyDirection, "check the order of the arguments",
                      "%d is no direction", kind);
  bool within_device = kind == cudaMemcpyDeviceToDevice;
  Side sides[] = {{parameters->dstArray, parameters->dstPtr, parameters->dstPos,
                   within_device || kind == cudaMemcpyHostToDevice, true},
                  {parameters->srcArray, parameters->srcPtr, parameters->srcPos,
                   within_device || kind == cudaMemcpyDeviceToHost, false}};
  size_t texel_bytes = 0;
  for (size_t i = 0; i < COUNT_OF(sides); i++) {
    const Array *array = sides[i].array;
    if (!array) continue;
    if (!handle_is(array, HANDLE_ARRAY)) return cudaErrorInvalidResourceHandle;
    if (sides[i].pointer.ptr || (texel_bytes && texel_bytes != array->texel_bytes))
      return cudaErrorInvalidValue;
    texel_bytes = array->texel_bytes;
  }
  *copy = (Copy){.parameters = *parameters, .size = parameters->extent};
  if (texel_bytes && ckd_mul(&copy->size.width, copy->size.width, texel_bytes))
    return cudaErrorInvalidValue;
  if (extent_is_empty(copy->size)) return cudaSuccess;
  cudaError_t error =
      resolve(&copy->to, &sides[0], copy->size) ?: resolve(&copy->from, &sides[1], copy->size);
  if (!error) warn_of_overlap(copy);
  return error;
}

cudaError_t fill_prepare(Fill *fill, struct cudaPitchedPtr to, Extent size, uint32_t value,
                         uint32_t element_bytes) {
  *fill = (Fill){.size = size, .value = value, .element_bytes = element_bytes};
  if (extent_is_empty(size)) return cudaSuccess;
  if ((uint64_t)to.ptr % element_bytes) return cudaErrorInvalidValue;
  Side side = {.pointer = to, .must_be_on_device = true, .is_written = true};
  return resolve(&fill->to, &side, size) ? cudaErrorInvalidValue : cudaSuccess;
}

static void copy_regions(const Routine *routine) {
  const Region *to = &routine->regions[0], *from = &routine->regions[1];
  const uint8_t *staged = routine->arguments;
  for (size_t row = 0; row < region_row_count(to); row++)
    memmove(region_row(to, row), staged ? staged + row * to->width : region_row(from, row),
            to->width);
}

Routine copy_as_routine(Copy *copy) {
  return (Routine){"a copy", ROUTINE_COPIES, copy->sides,
                   2,        copy_regions,   .arguments = copy->staged};
}

bool copy_stage(Copy *copy, const HostStack *issued_at) {
  uint8_t *staged =
      staged_bytes + copy_bytes(copy) <= MOST_STAGED_BYTES ? malloc(copy_bytes(copy)) : nullptr;
  if (!staged) return false;
  staged_bytes += copy_bytes(copy);
  Copy staging = *copy;
  staging.to.object = nullptr;
  staging.to.address = (uint64_t)staged;
  staging.to.row_pitch = copy->size.width;
  staging.to.slice_pitch = copy->size.width * copy->size.height;
  Routine routine = copy_as_routine(&staging);
  routine_call(&routine, issued_at);
  copy->staged = staged;
  return true;
}

void copy_borrow_for_graph(Copy *copy, const HostStack *issued_at) {
  for (size_t i = 0; i < COUNT_OF(copy->loans); i++)
    copy->loans[i] = loan_create(&copy->sides[i], true, issued_at);
}

void copy_clear(Copy *copy) {
  for (size_t i = 0; i < COUNT_OF(copy->loans); i++) loan_release(copy->loans[i]);
  if (copy->staged) staged_bytes -= copy_bytes(copy);
  free(copy->staged);
}

static void fill_region(const Routine *routine) {
  const Fill *fill = routine->arguments;
  size_t width = fill->to.width;
  for (size_t row = 0; row < region_row_count(&fill->to); row++) {
    uint8_t *bytes = region_row(&fill->to, row);
    if (fill->element_bytes == 1)
      memset(bytes, (uint8_t)fill->value, width);
    else
      for (size_t i = 0; i < width; i += fill->element_bytes)
        memcpy(bytes + i, &fill->value, fill->element_bytes);
  }
}

Routine fill_as_routine(Fill *fill) {
  return (Routine){"a memset", ROUTINE_FILLS, &fill->to, 1, fill_region, .arguments = fill};
}
