// cuBLAS's handle and its settings, and the checks that all of its functions make.
#include "runtime/libraries/cublas/cublas.h"
#include "runtime/libraries/openblas.h"

static const HandleType BLAS_HANDLE = {sizeof(BlasHandle)};

BlasStatus blas_create(BlasHandle **handle) {
  if (!handle) return BLAS_INVALID_VALUE;
  if (openblas_load()) return BLAS_NOT_SUPPORTED;
  *handle = library_create(&BLAS_HANDLE);
  return BLAS_SUCCESS;
}

// The manual says that it waits for the device.
BlasStatus blas_destroy(BlasHandle *handle) {
  BlasStatus status = blas_check_handle(handle);
  if (library_destroy(&BLAS_HANDLE, handle)) library_await_device();
  return status;
}

BlasStatus blas_check_handle(const BlasHandle *handle) {
  if (library_has(&BLAS_HANDLE, handle)) return BLAS_SUCCESS;
  return library_refuse(BLAS_NOT_INITIALIZED, "its handle was never created, or was destroyed");
}

BlasStatus blas_issue(const BlasHandle *handle, bool waits, Compute *compute, const void *arguments,
                      size_t size) {
  cudaError_t error = (waits || handle->takes_host_memory ? library_issue_and_wait : library_issue)(
      handle->stream, compute, arguments, size);
  return error ? BLAS_EXECUTION_FAILED : BLAS_SUCCESS;
}

BlasStatus check_option(const char *name, int value, int last) {
  if (value >= 0 && value <= last) return BLAS_SUCCESS;
  return library_refuse(BLAS_INVALID_VALUE, "%s cannot be %d", name, value);
}

BlasStatus check_at_least(const char *name, int64_t value, int64_t least) {
  if (value >= least) return BLAS_SUCCESS;
  return library_refuse(BLAS_INVALID_VALUE, "%s is %ld, and must be at least %ld", name, value,
                        least);
}

BlasStatus check_pointer(const char *name, const void *pointer) {
  return pointer ? BLAS_SUCCESS : library_refuse(BLAS_INVALID_VALUE, "%s is null", name);
}

BlasStatus check_size(const char *name, int64_t value, int64_t least) {
  if (value > INT32_MAX) return library_lacks(BLAS_NOT_SUPPORTED, "%s over %d", name, INT32_MAX);
  return check_at_least(name, value, least);
}

BlasStatus take_scalar(Scalar *scalar, const char *name, const void *pointer, DataType type,
                       bool is_on_device) {
  if (scalar_take(scalar, name, pointer, type, is_on_device)) return BLAS_SUCCESS;
  return check_pointer(name, pointer) ?: BLAS_INVALID_VALUE;
}

BlasStatus take_result(Matrix *result, const char *name, const void *pointer, DataType type,
                       bool is_on_device) {
  *result = vector(name, pointer, type, 1, 1);
  result->may_be_on_host = !is_on_device;
  if (!is_on_device && !library_host_can_use(name, pointer)) return BLAS_INVALID_VALUE;
  return check_pointer(name, pointer);
}

EXPORT BlasStatus cublasCreate_v2(BlasHandle **handle) {
  LIBRARY_CALL(__func__);
  return entry_error ? BLAS_NOT_INITIALIZED : blas_create(handle);
}

EXPORT BlasStatus cublasDestroy_v2(BlasHandle *handle) {
  LIBRARY_CALL(__func__);
  return blas_destroy(handle);
}

// A math mode is a number up to 4, with flags of 8 and 16.
BLAS_SETTING(cublasSetMathMode, cublasGetMathMode, math_mode, check_option("mode", value & ~24, 4))
BLAS_SETTING(cublasSetStream_v2, cublasGetStream_v2, stream, BLAS_SUCCESS)
BLAS_SETTING(cublasSetPointerMode_v2, cublasGetPointerMode_v2, scalars_are_on_device,
             check_option("mode", value, 1))
BLAS_SETTING(cublasSetAtomicsMode, cublasGetAtomicsMode, atomics_mode,
             check_option("mode", value, 1))
BLAS_SETTING(cublasSetSmCountTarget, cublasGetSmCountTarget, multiprocessor_target,
             check_at_least("smCountTarget", value, 0))

// The stand-in needs no workspace.
EXPORT BlasStatus cublasSetWorkspace_v2(BlasHandle *handle, void *workspace, size_t) {
  LIBRARY_CALL(__func__);
  BlasStatus status = blas_check_handle(handle);
  if (status || (uintptr_t)workspace % 256 == 0) return status;
  return library_refuse(BLAS_INVALID_VALUE, "workspace is not aligned to 256 bytes");
}

EXPORT BlasStatus cublasGetProperty(libraryPropertyType type, int *value) {
  if (!value || (unsigned)type > PATCH_LEVEL) return BLAS_INVALID_VALUE;
  *value = (int[]){BLAS_MAJOR, BLAS_MINOR, 0}[type];
  return BLAS_SUCCESS;
}

EXPORT BlasStatus cublasGetVersion_v2(BlasHandle *, int *version) {
  return version ? (*version = BLAS_VERSION, BLAS_SUCCESS) : BLAS_INVALID_VALUE;
}

EXPORT size_t cublasGetCudartVersion(void) { return CUDART_VERSION; }
EXPORT size_t cublasLtGetVersion(void) { return BLAS_VERSION; }

static const char *describe_status(int status, bool by_name) {
#define STATUS(number, name, meaning)                                                              \
  case number: return by_name ? "CUBLAS_STATUS_" #name : meaning;
  switch (status) {
    STATUS(0, SUCCESS, "success")
    STATUS(1, NOT_INITIALIZED, "the handle is not initialised")
    STATUS(3, ALLOC_FAILED, "an allocation failed")
    STATUS(7, INVALID_VALUE, "an argument has an invalid value")
    STATUS(8, ARCH_MISMATCH, "the device lacks a feature that the call needs")
    STATUS(11, MAPPING_ERROR, "device memory could not be accessed")
    STATUS(13, EXECUTION_FAILED, "the work could not run on the device")
    STATUS(14, INTERNAL_ERROR, "an internal error occurred")
    STATUS(15, NOT_SUPPORTED, "this combination of arguments is not supported")
    STATUS(16, LICENSE_ERROR, "a licence is missing")
  }
  return "unrecognized status";
}

EXPORT const char *cublasGetStatusName(int status) { return describe_status(status, true); }
EXPORT const char *cublasGetStatusString(int status) { return describe_status(status, false); }

#define SAME_AS(original, name) EXPORT [[gnu::alias(#original)]] typeof(original) name;
SAME_AS(cublasGetProperty, cublasLtGetProperty)
SAME_AS(cublasGetCudartVersion, cublasLtGetCudartVersion)
SAME_AS(cublasGetStatusName, cublasLtGetStatusName)
SAME_AS(cublasGetStatusString, cublasLtGetStatusString)
