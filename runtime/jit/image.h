// Device code that a program hands over while it runs.
#pragma once

#include "interp/base/text.h"
#include "runtime/device/types.h"

#include <stddef.h>

// Takes what cusim-nvcc writes for -cubin, -fatbin or -ptx, what jit_run gives, or LLVM IR from any
// compiler. With a size of SIZE_MAX the image itself says where it ends. Sets *prepared, for the
// caller to free, to a form that the interpreter can load.
cudaError_t image_prepare(const char *image, size_t size, char **prepared);

// Has bitcode prepared again from its origin, for --device-coverage. The caller frees the image.
// Null if it has no origin, or after saying what went wrong.
char *image_with_counters(Bytes code);
// Likewise with its variables. It is also null if the code has them already.
char *image_for_debugger(Bytes code);
