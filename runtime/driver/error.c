// The driver API: error codes. Most have the number of one of the runtime's.
#include "runtime/device/python.h"
#include "runtime/driver/driver.h"

static const char *result_name(CUresult code) {
  switch (code) {
#define RESULT(name)                                                                               \
  case name: return #name;
#include "driver_results.def"
  default: return nullptr;
  }
}

static CUresult result_of(cudaError_t error) {
  if (error == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  // The codes that only the runtime has all tell bad arguments apart.
  return result_name((CUresult)error) ? (CUresult)error : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_leave(cudaError_t error) {
  CUresult result = result_of(error);
  // A forked child may lack the thread that holds a lock.
  if (error != cudaErrorInitializationError || !api_is_initialized())
    call_returns(error, error ? result_name(result) : nullptr);
  host_thread()->in_driver = nullptr;
  python_leave_call();
  return result;
}

DRIVER_BEFORE_INIT(cuGetErrorName, (CUresult, code), (const char **, name)) {
  return API_RESULT(name, result_name(code)) ?: (*name ? cudaSuccess : cudaErrorInvalidValue);
}

DRIVER_BEFORE_INIT(cuGetErrorString, (CUresult, code), (const char **, text)) {
  return do_cuGetErrorName(code, text) ?: API_RESULT(text, cudaGetErrorString((cudaError_t)code));
}
