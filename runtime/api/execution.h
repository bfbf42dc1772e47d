// What the driver API needs of execution.c beyond the runtime's own entry points.
#pragma once

#include "runtime/device/types.h"

// cudaLaunchKernelExC, with `extra` as in launch_prepare. The caller holds the API lock.
cudaError_t launch_configured(const cudaLaunchConfig_t *configuration, const void *function,
                              void **arguments, void **extra);
