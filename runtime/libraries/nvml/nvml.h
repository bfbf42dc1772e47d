// NVML, which describes the devices. Its handle for one is a pointer to the Device.
#pragma once

#include "runtime/libraries/library.h"

typedef enum NvmlResult {
  NVML_SUCCESS = 0,
  NVML_ERROR_UNINITIALIZED = 1,
  NVML_ERROR_INVALID_ARGUMENT = 2,
  NVML_ERROR_NOT_SUPPORTED = 3,
  NVML_ERROR_NOT_FOUND = 6,
  NVML_ERROR_INSUFFICIENT_SIZE = 7,
  NVML_ERROR_ARGUMENT_VERSION_MISMATCH = 25,
} NvmlResult;

// Each function starts with one of these. They are no use of CUDA, so a program may count the
// devices and then fork children that use them.
NvmlResult nvml_enter(const char *name);
NvmlResult nvml_enter_device(const char *name, const Device *device);

#define NVML_RESULT(pointer, value)                                                                \
  ((pointer) ? (*(pointer) = (value), NVML_SUCCESS) : nvml_refuse_null())
NvmlResult nvml_refuse_null(void);
NvmlResult nvml_give_text(char *buffer, unsigned size, const char *text);

// NVML's header renames many functions to their latest version. The older names stay in use.
#define ALSO_NAMED(other, name) EXPORT [[gnu::alias(#name)]] typeof(name) other
