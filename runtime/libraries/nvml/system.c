// NVML's own state, its versions, and its words for errors.
#include "runtime/libraries/nvml/nvml.h"

#include <stdatomic.h>
#include <string.h>

// The first driver to run CUDA 13.0 is of this branch.
#define DRIVER_VERSION "580.00.00"

static _Atomic int users;

NvmlResult nvml_enter(const char *name) {
  host_thread()->call = name;
  return users ? NVML_SUCCESS
               : library_refuse(NVML_ERROR_UNINITIALIZED, "nvmlInit must come first");
}

NvmlResult nvml_enter_device(const char *name, const Device *device) {
  NvmlResult result = nvml_enter(name);
  for (int i = 0; i < device_count(); i++)
    if (result || device == device_at(i)) return result;
  return library_refuse(NVML_ERROR_INVALID_ARGUMENT, "there is no such device");
}

NvmlResult nvml_refuse_null(void) {
  return library_refuse(NVML_ERROR_INVALID_ARGUMENT, "a pointer is null");
}

NvmlResult nvml_give_text(char *buffer, unsigned size, const char *text) {
  if (!buffer) return nvml_refuse_null();
  if (strlen(text) >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
  memcpy(buffer, text, strlen(text) + 1);
  return NVML_SUCCESS;
}

EXPORT NvmlResult nvmlInit(void) {
  users++;
  return NVML_SUCCESS;
}
ALSO_NAMED(nvmlInit_v2, nvmlInit);

// The flags say what to do about devices that cannot be reached.
EXPORT NvmlResult nvmlInitWithFlags(unsigned) { return nvmlInit(); }

EXPORT NvmlResult nvmlShutdown(void) {
  int count = users;
  while (count && !atomic_compare_exchange_weak(&users, &count, count - 1)) {
  }
  return count ? NVML_SUCCESS : NVML_ERROR_UNINITIALIZED;
}

EXPORT NvmlResult nvmlSystemGetCudaDriverVersion(int *version) {
  host_thread()->call = __func__;
  return NVML_RESULT(version, CUDART_VERSION);
}
ALSO_NAMED(nvmlSystemGetCudaDriverVersion_v2, nvmlSystemGetCudaDriverVersion);

EXPORT NvmlResult nvmlSystemGetDriverVersion(char *version, unsigned length) {
  return nvml_enter(__func__) ?: nvml_give_text(version, length, DRIVER_VERSION);
}

EXPORT NvmlResult nvmlSystemGetNVMLVersion(char *version, unsigned length) {
  host_thread()->call = __func__;
  return nvml_give_text(version, length, "13." DRIVER_VERSION);
}

// Only the results that cusim gives have words of their own.
EXPORT const char *nvmlErrorString(NvmlResult result) {
  switch (result) {
  case NVML_SUCCESS: return "Success";
  case NVML_ERROR_UNINITIALIZED: return "Uninitialized";
  case NVML_ERROR_INVALID_ARGUMENT: return "Invalid Argument";
  case NVML_ERROR_NOT_SUPPORTED: return "Not Supported";
  case NVML_ERROR_NOT_FOUND: return "Not Found";
  case NVML_ERROR_INSUFFICIENT_SIZE: return "Insufficient Size";
  case NVML_ERROR_ARGUMENT_VERSION_MISMATCH: return "Argument version mismatch";
  default: return "Unknown Error";
  }
}
