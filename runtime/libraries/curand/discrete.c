// Puts a Poisson distribution in device memory, for kernels that call curand_discrete.
#include "runtime/libraries/curand/distribution.h"
#include "runtime/libraries/device_memory.h"
#include "runtime/libraries/library.h"
#include "runtime/libraries/matrix.h"
#include "runtime/memory/allocation.h"

#include <curand.h>
#include <curand_discrete.h>
#include <math.h>
#include <string.h>

typedef struct Tables {
  struct curandDiscreteDistribution_st distribution;
  struct curandDistributionM2Shift_st range;
  struct curandHistogramM2_st histogram;
  double limits[]; // and then the aliases
} Tables;

typedef struct Upload {
  double mean;
  Histogram histogram;
  Tables *on_device;
  int64_t bytes;
} Upload;

static void upload(Computation *run, void *arguments) {
  const Upload *call = arguments;
  Matrix memory = vector("discrete_distribution", call->on_device, CUDA_R_8U, call->bytes, 1);
  if (!matrix_use(run, &memory, WRITTEN)) return;
  Tables *tables = (Tables *)memory.data, *on_device = call->on_device;
  unsigned length = call->histogram.length;
  *tables = (Tables){
      {.M2 = &on_device->range,
       .stddev = sqrt(call->mean),
       .mean = call->mean,
       .method = length ? CURAND_M2 : CURAND_DISCRETE_GAUSS},
      {.histogram = &on_device->histogram, .shift = call->histogram.first, .length = length},
      {.V = on_device->limits, .K = (unsigned *)(on_device->limits + length)}};
  if (!length) return;
  memcpy(tables->limits, call->histogram.limits, length * sizeof(double));
  memcpy(tables->limits + length, call->histogram.aliases, length * sizeof(unsigned));
}

EXPORT curandStatus_t curandCreatePoissonDistribution(
    double lambda, curandDiscreteDistribution_t *discrete_distribution) {
  LIBRARY_CALL(__func__);
  if (!discrete_distribution)
    return library_refuse(CURAND_STATUS_NOT_INITIALIZED, "discrete_distribution is null");
  if (!(lambda > 0 && lambda <= MOST_POISSON_MEAN))
    return library_refuse(CURAND_STATUS_OUT_OF_RANGE, "lambda is %g", lambda);
  if (entry_error) return CURAND_STATUS_PREEXISTING_FAILURE;
  Upload call = {lambda, .histogram = poisson_histogram(lambda)};
  call.bytes = (int64_t)(sizeof(Tables) + call.histogram.length * (sizeof(double) + sizeof(int)));
  call.on_device = library_allocate(device_current(), call.bytes, true);
  bool failed = !call.on_device || library_issue_and_wait(nullptr, upload, &call, sizeof call);
  histogram_clear(&call.histogram);
  if (failed) return CURAND_STATUS_ALLOCATION_FAILED;
  *discrete_distribution = &call.on_device->distribution;
  return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t distribution) {
  LIBRARY_CALL(__func__);
  if (!allocation_at(distribution))
    return library_refuse(CURAND_STATUS_NOT_INITIALIZED, "there is no such distribution");
  library_free(distribution);
  return CURAND_STATUS_SUCCESS;
}
