// Makes plans. A plan is only a description: it has no tables, and needs no work area.
#include "runtime/libraries/cufft/plan.h"

#include "interp/base/containers.h"

// An stb_ds map, which the API lock guards. A handle is never 0, and is never used again.
static struct {
  int key;
  Plan *value;
} *plans;
static int last_handle;

Plan *plan_find(int handle, bool must_be_made) {
  Plan *plan = hmget(plans, handle);
  if (plan && (plan->shape.rank || !must_be_made)) return plan;
  library_refuse(CUFFT_INVALID_PLAN, plan ? "the plan has not been made" : "there is no such plan");
  return nullptr;
}

// What a function that makes a plan, or sizes one, was given.
typedef struct Request {
  int rank;
  const void *lengths, *input_embedding, *output_embedding;
  bool is_wide; // these are arrays of long long, and not of int
  Layout input, output;
  int64_t batch;
  int type; // a cufftType; or else the layouts have their types, and so has this:
  const DataType *execution_type;
} Request;

static FftResult take_types(const Request *request, Shape *shape) {
  if (!request->execution_type) {
#define TAKE(name, value, from, to)                                                                \
  case value: shape->input.type = from, shape->output.type = to; return CUFFT_SUCCESS;
    switch (request->type) {
      FFT_TYPES(TAKE)
    default: return library_refuse(CUFFT_INVALID_TYPE, "type is %#x", request->type);
    }
  }
  DataType whole = *request->execution_type, input = shape->input.type, output = shape->output.type;
  bool is_known =
      whole == CUDA_C_16F || whole == CUDA_C_16BF || whole == CUDA_C_32F || whole == CUDA_C_64F;
  DataType other = input == whole ? output : input;
  if (is_known && (input == whole || output == whole) &&
      (other == whole || other == type_of_part(whole)))
    return CUFFT_SUCCESS;
  return library_refuse(CUFFT_INVALID_TYPE, "the types must have one precision, and executiontype "
                                            "and the input or the output must be complex");
}

static int64_t integer_at(const Request *request, const void *array, int index) {
  return request->is_wide ? ((const long long *)array)[index] : ((const int *)array)[index];
}

// No memory is this large, and offsets below it do not overflow.
static const double TOO_MANY_ELEMENTS = 0x1p56;

// The first embedding is not used.
static bool take_layout(const Request *request, const void *embedding, const Shape *shape,
                        Layout *layout) {
  double span = (double)layout->stride, last = (double)shape->lengths[0];
  for (int axis = 1; axis < shape->rank; axis++) {
    layout->embedding[axis] = integer_at(request, embedding, axis);
    if (layout->embedding[axis] < 1) return false;
    last = last * (double)layout->embedding[axis] + (double)shape->lengths[axis];
  }
  span = span * last + (double)layout->distance * (double)(shape->batch - 1);
  return layout->stride > 0 && (layout->distance >= 0 || shape->batch == 1) &&
         span < TOO_MANY_ELEMENTS;
}

static FftResult take_request(const Request *request, Shape *result) {
  Shape shape = {request->rank, .batch = request->batch, .input = request->input,
                 .output = request->output,
                 .is_advanced = request->input_embedding && request->output_embedding};
  if (shape.rank < 1 || shape.rank > MOST_RANK || !request->lengths)
    return library_refuse(CUFFT_INVALID_VALUE, "rank must be 1, 2 or 3, and n not null");
  FftResult status = take_types(request, &shape);
  if (status) return status;
  if (shape.batch < 1) return library_refuse(CUFFT_INVALID_SIZE, "batch is %ld", shape.batch);
  double elements = (double)shape.batch;
  for (int axis = 0; axis < shape.rank; axis++) {
    int64_t length = shape.lengths[axis] = integer_at(request, request->lengths, axis);
    elements *= (double)length;
    if (length < 1 || elements >= TOO_MANY_ELEMENTS)
      return library_refuse(CUFFT_INVALID_SIZE, "a size is %ld", length);
    if (type_bytes(type_of_part(shape.input.type)) == 2 && length & (length - 1))
      return library_refuse(CUFFT_NOT_SUPPORTED, "with 16-bit types sizes must be powers of two");
  }
  if (shape.is_advanced &&
      !(take_layout(request, request->input_embedding, &shape, &shape.input) &&
        take_layout(request, request->output_embedding, &shape, &shape.output)))
    return library_refuse(CUFFT_INVALID_VALUE, "a stride, distance or embedding is out of range");
  *result = shape;
  return CUFFT_SUCCESS;
}

// There is a size for each of the plan's devices.
static FftResult give_work_sizes(const Plan *plan, size_t *sizes) {
  if (!sizes) return library_refuse(CUFFT_INVALID_VALUE, "workSize is null");
  for (int i = 0; i < (plan->device_count ?: 1); i++) sizes[i] = 0;
  return CUFFT_SUCCESS;
}

static FftResult create(const char *name, int *handle, const Request *request) {
  LIBRARY_CALL(name);
  if (!handle) return library_refuse(CUFFT_INVALID_VALUE, "the handle's place is null");
  Shape shape = {};
  FftResult status = request ? take_request(request, &shape) : CUFFT_SUCCESS;
  if (status) return status;
  Plan *plan = allocate_zeroed(1, sizeof *plan);
  plan->shape = shape;
  *handle = ++last_handle;
  hmput(plans, *handle, plan);
  return CUFFT_SUCCESS;
}

static FftResult make(const char *name, int handle, const Request *request, size_t *sizes) {
  PLAN_CALL(name, handle, false);
  if (plan->shape.rank) return library_refuse(CUFFT_INVALID_PLAN, "the plan is already made");
  return take_request(request, &plan->shape)
             ?: sizes ? give_work_sizes(plan, sizes)
                      : CUFFT_SUCCESS;
}

static FftResult get_size(const char *name, int handle, const Request *request, size_t *sizes) {
  PLAN_CALL(name, handle, false);
  return take_request(request, &(Shape){}) ?: give_work_sizes(plan, sizes);
}

static FftResult estimate(const char *name, const Request *request, size_t *size) {
  LIBRARY_CALL(name);
  return take_request(request, &(Shape){}) ?: give_work_sizes(&(Plan){}, size);
}

// Each way to describe a transform has a request, and the parameters that it is made from.
#define PLANNER(make_name, size_name, request, ...)                                                \
  EXPORT FftResult make_name(int plan, __VA_ARGS__, size_t *work_size) {                           \
    return make(__func__, plan, &(request), work_size);                                            \
  }                                                                                                \
  EXPORT FftResult size_name(int plan, __VA_ARGS__, size_t *work_size) {                           \
    return get_size(__func__, plan, &(request), work_size);                                        \
  }
#define PLANNERS(suffix, request, ...)                                                             \
  PLANNER(cufftMakePlan##suffix, cufftGetSize##suffix, request, __VA_ARGS__)                       \
  EXPORT FftResult cufftPlan##suffix(int *plan, __VA_ARGS__) {                                     \
    return create(__func__, plan, &(request));                                                     \
  }                                                                                                \
  EXPORT FftResult cufftEstimate##suffix(__VA_ARGS__, size_t *work_size) {                         \
    return estimate(__func__, &(request), work_size);                                              \
  }

#define BASIC(rank, count, ...)                                                                    \
  ((Request){rank, (int[]){__VA_ARGS__}, .batch = (count), .type = type})
#define MANY(...)                                                                                  \
  ((Request){rank, n, inembed, onembed, sizeof *n == 8, .input.stride = istride,                   \
             .input.distance = idist, .output.stride = ostride, .output.distance = odist,          \
             .batch = batch, __VA_ARGS__})

PLANNERS(1d, BASIC(1, batch, nx), int nx, int type, int batch)
PLANNERS(2d, BASIC(2, 1, nx, ny), int nx, int ny, int type)
PLANNERS(3d, BASIC(3, 1, nx, ny, nz), int nx, int ny, int nz, int type)
PLANNERS(Many, MANY(.type = type), int rank, int *n, int *inembed, int istride, int idist,
         int *onembed, int ostride, int odist, int type, int batch)
PLANNER(cufftMakePlanMany64, cufftGetSizeMany64, MANY(.type = type), int rank, int64_t *n,
        int64_t *inembed, int64_t istride, int64_t idist, int64_t *onembed, int64_t ostride,
        int64_t odist, int type, int64_t batch)

#define TYPED_PLANNER(name, action)                                                                \
  EXPORT FftResult name(int plan, int rank, int64_t *n, int64_t *inembed, int64_t istride,         \
                        int64_t idist, DataType inputtype, int64_t *onembed, int64_t ostride,      \
                        int64_t odist, DataType outputtype, int64_t batch, size_t *work_size,      \
                        DataType executiontype) {                                                  \
    Request request = MANY(.input.type = inputtype, .output.type = outputtype,                     \
                           .execution_type = &executiontype);                                      \
    return action(__func__, plan, &request, work_size);                                            \
  }
TYPED_PLANNER(cufftXtMakePlanMany, make)
TYPED_PLANNER(cufftXtGetSizeMany, get_size)

EXPORT FftResult cufftCreate(int *handle) { return create(__func__, handle, nullptr); }

EXPORT FftResult cufftDestroy(int handle) {
  PLAN_CALL(__func__, handle, false);
  (void)hmdel(plans, handle);
  free(plan);
  return CUFFT_SUCCESS;
}

EXPORT FftResult cufftSetStream(int handle, cudaStream_t stream) {
  PLAN_CALL(__func__, handle, false);
  plan->stream = stream;
  return CUFFT_SUCCESS;
}

EXPORT FftResult cufftGetSize(int handle, size_t *work_size) {
  PLAN_CALL(__func__, handle, true);
  return give_work_sizes(plan, work_size);
}

// Any area is large enough for a size of 0.
#define ABOUT_WORK_AREA(name, ...)                                                                 \
  EXPORT FftResult name(int handle, __VA_ARGS__) {                                                 \
    PLAN_CALL(__func__, handle, false);                                                            \
    return CUFFT_SUCCESS;                                                                          \
  }
ABOUT_WORK_AREA(cufftSetAutoAllocation, int)
ABOUT_WORK_AREA(cufftSetWorkArea, void *)
ABOUT_WORK_AREA(cufftXtSetWorkArea, void **)
ABOUT_WORK_AREA(cufftXtSetWorkAreaPolicy, int, size_t *)

// The properties, which are numbered from 1, only steer the time that planning takes.
static FftResult use_property(const char *name, int handle, unsigned property, long long *value,
                              bool is_set) {
  PLAN_CALL(name, handle, false);
  if (property - 1 >= COUNT_OF(plan->properties))
    return library_refuse(CUFFT_NOT_SUPPORTED, "property is %u", property);
  if (!value) return library_refuse(CUFFT_INVALID_VALUE, "the value's place is null");
  if (is_set) plan->properties[property - 1] = *value;
  *value = plan->properties[property - 1];
  return CUFFT_SUCCESS;
}

EXPORT FftResult cufftSetPlanPropertyInt64(int handle, unsigned property, long long value) {
  return use_property(__func__, handle, property, &value, true);
}

EXPORT FftResult cufftGetPlanPropertyInt64(int handle, unsigned property, long long *value) {
  return use_property(__func__, handle, property, value, false);
}

EXPORT FftResult cufftResetPlanProperty(int handle, unsigned property) {
  return use_property(__func__, handle, property, &(long long){0}, true);
}

// The version that comes with CUDA 13.0.
enum { CUFFT_MAJOR = 12 };

EXPORT FftResult cufftGetVersion(int *version) {
  return API_RESULT(version, CUFFT_MAJOR * 1000) ? CUFFT_INVALID_VALUE : CUFFT_SUCCESS;
}

EXPORT FftResult cufftGetProperty(libraryPropertyType type, int *value) {
  if (type > PATCH_LEVEL) return CUFFT_INVALID_TYPE;
  return API_RESULT(value, type == MAJOR_VERSION ? CUFFT_MAJOR : 0) ? CUFFT_INVALID_VALUE
                                                                    : CUFFT_SUCCESS;
}
