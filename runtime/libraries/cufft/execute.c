// Executes a plan on one device.
#include "runtime/libraries/cufft/plan.h"

FftResult plan_begin_transform(const Plan *plan, const DataType *types, int direction,
                               Transform *transform) {
  const Shape *shape = &plan->shape;
  if (types && (types[0] != shape->input.type || types[1] != shape->output.type))
    return library_refuse(CUFFT_INVALID_VALUE, "the plan is for another type of transform");
  if (shape_is_real(shape))
    direction = type_is_complex(shape->input.type) ? CUFFT_INVERSE : CUFFT_FORWARD;
  if (direction != CUFFT_FORWARD && direction != CUFFT_INVERSE)
    return library_refuse(CUFFT_INVALID_VALUE, "direction is %d", direction);
  *transform = (Transform){*shape, .is_inverse = direction == CUFFT_INVERSE};
  return CUFFT_SUCCESS;
}

static FftResult execute(const char *name, int handle, const DataType *types, void *input,
                         void *output, int direction) {
  PLAN_CALL(name, handle, true);
  if (plan->device_count)
    return library_refuse(CUFFT_INVALID_PLAN, "a plan for several GPUs takes descriptors");
  Transform transform;
  FftResult status = plan_begin_transform(plan, types, direction, &transform);
  if (status) return status;
  if (!input || !output) return library_refuse(CUFFT_INVALID_VALUE, "idata or odata is null");
  if (((uintptr_t)input | (uintptr_t)output) %
      (2 * type_bytes(type_of_part(plan->shape.input.type))))
    return library_refuse(CUFFT_INVALID_VALUE,
                          "idata and odata must be aligned as complex numbers are, even if real");
  transform.input = input;
  transform.output = output;
  return library_issue(plan->stream, transform_compute, &transform, sizeof transform)
             ? CUFFT_EXEC_FAILED
             : CUFFT_SUCCESS;
}

// The functions for real data have no direction, and it is not used for them.
#define EXECUTE(name, value, from, to)                                                             \
  EXPORT FftResult cufftExec##name(int plan, void *idata, void *odata, int direction) {            \
    return execute(__func__, plan, (DataType[]){from, to}, idata, odata, direction);               \
  }
FFT_TYPES(EXECUTE)

EXPORT FftResult cufftXtExec(int plan, void *input, void *output, int direction) {
  return execute(__func__, plan, nullptr, input, output, direction);
}
