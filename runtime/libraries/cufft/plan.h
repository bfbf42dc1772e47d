// cuFFT's plans, and the constants of its headers.
#pragma once

#include "runtime/libraries/cufft/transform.h"
#include "runtime/libraries/library.h"

typedef enum FftResult {
  CUFFT_SUCCESS = 0,
  CUFFT_INVALID_PLAN = 1,
  CUFFT_ALLOC_FAILED = 2,
  CUFFT_INVALID_TYPE = 3,
  CUFFT_INVALID_VALUE = 4,
  CUFFT_EXEC_FAILED = 6,
  CUFFT_INVALID_SIZE = 8,
  CUFFT_INVALID_DEVICE = 11,
  CUFFT_NOT_SUPPORTED = 16,
} FftResult;

// FFT_TYPES(f) gives f(name, value, input, output) for each cufftType.
#define FFT_TYPES(f)                                                                               \
  f(C2C, 0x29, CUDA_C_32F, CUDA_C_32F) f(R2C, 0x2a, CUDA_R_32F, CUDA_C_32F)                        \
      f(C2R, 0x2c, CUDA_C_32F, CUDA_R_32F) f(Z2Z, 0x69, CUDA_C_64F, CUDA_C_64F)                    \
          f(D2Z, 0x6a, CUDA_R_64F, CUDA_C_64F) f(Z2D, 0x6c, CUDA_C_64F, CUDA_R_64F)

enum { CUFFT_FORWARD = -1, CUFFT_INVERSE = 1 };

typedef struct Plan {
  Shape shape; // its rank is 0 until the plan is made
  cudaStream_t stream;
  int device_count, devices[MAX_DEVICES]; // from cufftXtSetGPUs
  long long properties[2];
} Plan;

// Null, after library_refuse, if there is no such plan, or it has to be made and is not.
Plan *plan_find(int handle, bool must_be_made);

#define PLAN_CALL(name, handle, must_be_made)                                                      \
  LIBRARY_CALL(name);                                                                              \
  [[maybe_unused]] Plan *plan = plan_find(handle, must_be_made);                                   \
  if (!plan) return CUFFT_INVALID_PLAN

// Checks a call that executes the plan, and fills in all but its pointers. `types` is the input's
// and the output's, if the function's name gives them.
FftResult plan_begin_transform(const Plan *plan, const DataType *types, int direction,
                               Transform *transform);
