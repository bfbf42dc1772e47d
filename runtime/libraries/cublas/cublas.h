// cuBLAS's constants and its handle.
#pragma once

#include "runtime/libraries/library.h"
#include "runtime/libraries/matrix.h"

typedef enum BlasStatus {
  BLAS_SUCCESS = 0,
  BLAS_NOT_INITIALIZED = 1,
  BLAS_INVALID_VALUE = 7,
  BLAS_MAPPING_ERROR = 11,
  BLAS_EXECUTION_FAILED = 13,
  BLAS_NOT_SUPPORTED = 15
} BlasStatus;

enum { AS_IT_IS, TRANSPOSED, CONJUGATE_TRANSPOSED }; // cublasOperation_t
enum { LOWER, UPPER, FULL };                         // cublasFillMode_t
enum { NON_UNIT, UNIT };                             // cublasDiagType_t
enum { LEFT, RIGHT };                                // cublasSideMode_t

// The release that cusim stands in for.
enum { BLAS_MAJOR = 13, BLAS_MINOR = 1, BLAS_VERSION = BLAS_MAJOR * 10000 + BLAS_MINOR * 100 };

typedef struct BlasHandle {
  cudaStream_t stream;
  int scalars_are_on_device; // the pointer mode
  int math_mode;
  bool takes_host_memory; // as cublasXt does, whose calls also wait
  int atomics_mode, multiprocessor_target, tile_size, pinning_mode; // none changes a result here
} BlasHandle;

BlasStatus blas_create(BlasHandle **handle);
BlasStatus blas_destroy(BlasHandle *handle);
// Success, or the status for a handle that is not one.
BlasStatus blas_check_handle(const BlasHandle *handle);
BlasStatus blas_issue(const BlasHandle *handle, bool waits, Compute *compute, const void *arguments,
                      size_t size);

// Each of these gives success, or else refuses the call with BLAS_INVALID_VALUE.
BlasStatus check_option(const char *name, int value, int last);
BlasStatus check_at_least(const char *name, int64_t value, int64_t least);
BlasStatus check_pointer(const char *name, const void *pointer);
// OpenBLAS takes sizes of 32 bits, so a larger one is [unsupported].
BlasStatus check_size(const char *name, int64_t value, int64_t least);

static inline int64_t at_least_one(int64_t value) { return value > 1 ? value : 1; }

BlasStatus take_scalar(Scalar *scalar, const char *name, const void *pointer, DataType type,
                       bool is_on_device);
// Where a result goes, by the pointer mode. The caller must wait for one that is on the host.
BlasStatus take_result(Matrix *result, const char *name, const void *pointer, DataType type,
                       bool is_on_device);

// The two functions for a field of the handle. `check` gives the status for a new `value`.
#define BLAS_SETTING(setter, getter, field, check)                                                   \
  EXPORT BlasStatus setter(BlasHandle *handle, typeof(handle->field) value) {                        \
    LIBRARY_CALL(__func__);                                                                          \
    return blas_check_handle(handle) ?: (check) ?: (handle->field = value, BLAS_SUCCESS);            \
  }                                                                                                  \
  EXPORT BlasStatus getter(BlasHandle *handle, typeof(handle->field) *value) {                       \
    LIBRARY_CALL(__func__);                                                                          \
    return blas_check_handle(handle)                                                               \
               ?: check_pointer("the result", value) ?: (*value = handle->field, BLAS_SUCCESS); \
  }

// Defines a function for each precision: X(letter, type, ...).
#define IN_REAL(X, ...) X(S, CUDA_R_32F, __VA_ARGS__) X(D, CUDA_R_64F, __VA_ARGS__)
#define IN_COMPLEX(X, ...) X(C, CUDA_C_32F, __VA_ARGS__) X(Z, CUDA_C_64F, __VA_ARGS__)
#define IN_ALL(X, ...) IN_REAL(X, __VA_ARGS__) IN_COMPLEX(X, __VA_ARGS__)
