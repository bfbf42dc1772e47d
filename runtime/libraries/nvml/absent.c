// A GPU that lacks a sensor or a feature says so, and programs expect that. So cusim invents
// nothing.
#include "runtime/libraries/nvml/nvml.h"

// Each takes the device first. The rest of its arguments are not looked at.
#define F(name)                                                                                    \
  EXPORT NvmlResult nvmlDevice##name(const Device *device) {                                       \
    return nvml_enter_device(__func__, device) ?: NVML_ERROR_NOT_SUPPORTED;                        \
  }
#include "runtime/libraries/nvml/absent.def"
