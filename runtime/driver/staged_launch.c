// The driver API: the way to launch from before CUDA 4, of which PyCUDA still uses a part. Calls
// store the block's shape and the arguments with the function, and a last one gives the grid.
#include "interp/base/containers.h"
#include "runtime/api/execution.h"
#include "runtime/driver/driver.h"
#include "runtime/memory/binary.h"

typedef struct StagedLaunch {
  dim3 block;
  unsigned shared_bytes;
  size_t argument_bytes;
  char arguments[4096];
} StagedLaunch;

static cudaError_t find_or_add(CUfunction function, StagedLaunch **staged) {
  KernelSymbol *symbol = kernel_symbol_find(function);
  if (!symbol) return cudaErrorInvalidDeviceFunction;
  if (!symbol->staged) symbol->staged = allocate_zeroed(1, sizeof **staged);
  return API_RESULT(staged, symbol->staged);
}

// Evaluates the expression under the API lock, with the function's launch in `staged`.
#define WITH_STAGED(expression)                                                                    \
  ({                                                                                               \
    StagedLaunch *staged;                                                                          \
    DRIVER_LOCKED(find_or_add(function, &staged) ?: (expression));                                 \
  })

DRIVER(cuFuncSetBlockShape, (CUfunction, function), (int, x), (int, y), (int, z)) {
  if (x <= 0 || y <= 0 || z <= 0) return cudaErrorInvalidValue;
  return WITH_STAGED((staged->block = (dim3){x, y, z}, cudaSuccess));
}

DRIVER(cuFuncSetSharedSize, (CUfunction, function), (unsigned, bytes)) {
  return WITH_STAGED((staged->shared_bytes = bytes, cudaSuccess));
}

static bool fits(size_t end) { return end <= sizeof(StagedLaunch){}.arguments; }

DRIVER(cuParamSetSize, (CUfunction, function), (unsigned, bytes)) {
  if (!fits(bytes)) return cudaErrorInvalidValue;
  return WITH_STAGED((staged->argument_bytes = bytes, cudaSuccess));
}

DRIVER(cuParamSetv, (CUfunction, function), (int, offset), (void *, value), (unsigned, bytes)) {
  if (!value || offset < 0 || !fits((size_t)offset + bytes)) return cudaErrorInvalidValue;
  return WITH_STAGED((memcpy(staged->arguments + offset, value, bytes), cudaSuccess));
}

DRIVER(cuParamSeti, (CUfunction, function), (int, offset), (unsigned, value)) {
  return do_cuParamSetv(function, offset, &value, sizeof value);
}

DRIVER(cuParamSetf, (CUfunction, function), (int, offset), (float, value)) {
  return do_cuParamSetv(function, offset, &value, sizeof value);
}

static cudaError_t launch(CUfunction function, StagedLaunch *staged, dim3 grid, CUstream stream) {
  cudaLaunchConfig_t configuration = {grid,   staged->block, staged->shared_bytes,
                                      stream, nullptr,       0};
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, staged->arguments, CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &staged->argument_bytes, CU_LAUNCH_PARAM_END};
  return launch_configured(&configuration, function, nullptr, extra);
}

DRIVER_IN_CONTEXT(cuLaunchGridAsync, (CUfunction, function), (int, width), (int, height),
                  (CUstream, stream)) {
  return WITH_STAGED(launch(function, staged, (dim3){width, height, 1}, stream));
}

DRIVER_IN_CONTEXT(cuLaunchGrid, (CUfunction, function), (int, width), (int, height)) {
  return do_cuLaunchGridAsync(function, width, height, nullptr);
}

DRIVER_IN_CONTEXT(cuLaunch, (CUfunction, function)) { return do_cuLaunchGrid(function, 1, 1); }
