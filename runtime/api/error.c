// Error handling, versions and the profiler's controls.
#include "interp/report/finding.h"
#include "runtime/api/api.h"
#include "runtime/stream/refused_launch.h"

static const char UNRECOGNIZED[] = "unrecognized error code";

EXPORT const char *cudaGetErrorName(cudaError_t error) {
  if ((int)error == 0x6375) return "cusim"; // see frontend/include/cusim/own_runtime.h
  switch (error) {
#define ERROR(code, description)                                                                   \
  case code: return #code;
#include "runtime/device/errors.def"
  default: return UNRECOGNIZED;
  }
}

EXPORT const char *cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorNotSupported && findings_latest_lack()) return findings_latest_lack();
  switch (error) {
#define ERROR(code, description)                                                                   \
  case code: return description;
#include "runtime/device/errors.def"
  default: return UNRECOGNIZED;
  }
}

EXPORT cudaError_t cudaPeekAtLastError(void) {
  api_initialize();
  refused_launch_forgive();
  failed_calls_forgive();
  return host_thread()->last_error ?: device_current()->sticky_error;
}

EXPORT cudaError_t cudaGetLastError(void) {
  cudaError_t error = cudaPeekAtLastError();
  host_thread()->last_error = cudaSuccess;
  return error;
}

// These are no use of the device, so a child forked afterwards may still use it.
EXPORT cudaError_t cudaRuntimeGetVersion(int *version) {
  api_initialize();
  return api_note_error(API_RESULT(version, CUDART_VERSION));
}

EXPORT cudaError_t cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }

// These steer NVIDIA's profilers, and do nothing when none is attached.
API(cudaProfilerStart) { return cudaSuccess; }
API(cudaProfilerStop) { return cudaSuccess; }
