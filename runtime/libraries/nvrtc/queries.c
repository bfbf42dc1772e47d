// What NVRTC says of itself, apart from any program.
#include "runtime/libraries/nvrtc/nvrtc.h"

#include "interp/base/containers.h"
#include "runtime/api/api.h"

#include <string.h>

// options.def has the same.
static const int ARCHITECTURES[] = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};

// No such heap exists, so the size is only remembered.
static _Atomic size_t header_heap_size = 256 << 20;

EXPORT const char *nvrtcGetErrorString(NvrtcResult result) {
  static const char *const NAMES[] = {
#define RESULT(name) "NVRTC_" #name,
#include "runtime/libraries/nvrtc/results.def"
  };
  return (size_t)result < COUNT_OF(NAMES) ? NAMES[result] : "NVRTC_ERROR unknown";
}

EXPORT NvrtcResult nvrtcVersion(int *major, int *minor) {
  if (!major || !minor) return NVRTC_ERROR_INVALID_INPUT;
  *major = CUDART_VERSION / 1000;
  *minor = CUDART_VERSION % 1000 / 10;
  return NVRTC_SUCCESS;
}

EXPORT NvrtcResult nvrtcGetNumSupportedArchs(int *count) {
  if (!count) return NVRTC_ERROR_INVALID_INPUT;
  *count = COUNT_OF(ARCHITECTURES);
  return NVRTC_SUCCESS;
}

EXPORT NvrtcResult nvrtcGetSupportedArchs(int *architectures) {
  if (!architectures) return NVRTC_ERROR_INVALID_INPUT;
  memcpy(architectures, ARCHITECTURES, sizeof ARCHITECTURES);
  return NVRTC_SUCCESS;
}

EXPORT NvrtcResult nvrtcGetPCHHeapSize(size_t *size) {
  if (!size) return NVRTC_ERROR_INVALID_INPUT;
  *size = header_heap_size;
  return NVRTC_SUCCESS;
}

EXPORT NvrtcResult nvrtcSetPCHHeapSize(size_t size) {
  header_heap_size = size;
  return NVRTC_SUCCESS;
}
