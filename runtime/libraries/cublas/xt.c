// The handle of cublasXt, which on a GPU deals out tiles of the host's matrices to several devices.
// Here one call computes the whole result. Its routines are in the tables of level3.c and gemm.c.
#include "runtime/libraries/cublas/cublas.h"

EXPORT BlasStatus cublasXtCreate(BlasHandle **handle) {
  LIBRARY_CALL(__func__);
  BlasStatus status = blas_create(handle);
  if (!status) **handle = (BlasHandle){.takes_host_memory = true, .tile_size = 1024};
  return status;
}

EXPORT BlasStatus cublasXtDestroy(BlasHandle *handle) {
  LIBRARY_CALL(__func__);
  return blas_destroy(handle);
}

EXPORT BlasStatus cublasXtDeviceSelect(BlasHandle *handle, int count, const int *devices) {
  LIBRARY_CALL(__func__);
  BlasStatus status =
      FIRST_FAILURE(blas_check_handle(handle), check_at_least("nbDevices", count, 1),
                    check_pointer("deviceId", devices));
  for (int i = 0; i < count && !status; i++)
    status = check_option("a device", devices[i], device_count() - 1);
  return status;
}

BLAS_SETTING(cublasXtSetBlockDim, cublasXtGetBlockDim, tile_size,
             check_at_least("blockDim", value, 1))
BLAS_SETTING(cublasXtSetPinningMemMode, cublasXtGetPinningMemMode, pinning_mode,
             check_option("mode", value, 1))
