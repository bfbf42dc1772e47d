// The driver API: kernels, occupancy and launches.
#include "runtime/api/execution.h"

#include "interp/sched/device.h"
#include "runtime/driver/driver.h"
#include "runtime/memory/binary.h"

DRIVER_IN_CONTEXT(cuKernelGetFunction, (CUfunction *, function), (CUkernel, kernel)) {
  return cudaGetFuncBySymbol(function, kernel);
}

DRIVER(cuKernelGetName, (const char **, name), (CUkernel, kernel)) {
  return kernel ? cudaFuncGetName(name, kernel) : cudaErrorInvalidValue;
}

DRIVER(cuFuncGetName, (const char **, name), (CUfunction, function)) {
  return do_cuKernelGetName(name, (CUkernel)function);
}

DRIVER(cuFuncLoad, (CUfunction, function)) {
  return cudaFuncGetAttributes(&(struct cudaFuncAttributes){}, function);
}

// A function is loaded with its module.
DRIVER(cuFuncIsLoaded, (CUfunctionLoadingState *, state), (CUfunction, function)) {
  return do_cuFuncLoad(function) ?: API_RESULT(state, CU_FUNCTION_LOADING_STATE_LOADED);
}

static cudaError_t find_library(const void *function, Binary **library) {
  const KernelSymbol *symbol = kernel_symbol_find(function);
  return symbol ? API_RESULT(library, symbol->binary) : cudaErrorInvalidDeviceFunction;
}

DRIVER(cuFuncGetModule, (CUmodule *, module), (CUfunction, function)) {
  return DRIVER_LOCKED(find_library(function, (Binary **)module));
}

DRIVER(cuKernelGetLibrary, (CUlibrary *, library), (CUkernel, kernel)) {
  return DRIVER_LOCKED(find_library(kernel, library));
}

DRIVER(cuFuncSetAttribute, (CUfunction, function), (CUfunction_attribute, attribute),
       (int, value)) {
  return cudaFuncSetAttribute(function, (enum cudaFuncAttribute)attribute, value);
}

DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *, blocks), (CUfunction, function),
       (int, threads), (size_t, shared_bytes)) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *, blocks),
       (CUfunction, function), (int, threads), (size_t, shared_bytes), (unsigned, flags)) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, flags);
}

DRIVER(cuOccupancyAvailableDynamicSMemPerBlock, (size_t *, shared_bytes), (CUfunction, function),
       (int, blocks), (int, threads)) {
  return cudaOccupancyAvailableDynamicSMemPerBlock(shared_bytes, function, blocks, threads);
}

DRIVER(cuFuncGetAttribute, (int *, value), (CUfunction_attribute, attribute),
       (CUfunction, function)) {
  struct cudaFuncAttributes all;
  cudaError_t error = cudaFuncGetAttributes(&all, function);
  if (error) return error;
  if ((unsigned)attribute >= CU_FUNC_ATTRIBUTE_MAX) return cudaErrorInvalidValue;
  int values[CU_FUNC_ATTRIBUTE_MAX] = {
      [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = all.maxThreadsPerBlock,
      [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)all.sharedSizeBytes,
      [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)all.constSizeBytes,
      [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)all.localSizeBytes,
      [CU_FUNC_ATTRIBUTE_NUM_REGS] = all.numRegs,
      [CU_FUNC_ATTRIBUTE_PTX_VERSION] = all.ptxVersion,
      [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = all.binaryVersion,
      [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = all.maxDynamicSharedSizeBytes,
      [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = all.preferredShmemCarveout,
      [CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = all.clusterDimMustBeSet,
      [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = all.requiredClusterWidth,
      [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = all.requiredClusterHeight,
      [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = all.requiredClusterDepth,
      [CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] = all.nonPortableClusterSizeAllowed,
      [CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE] =
          all.clusterSchedulingPolicyPreference};
  return API_RESULT(value, values[attribute]);
}

DRIVER(cuKernelGetAttribute, (int *, value), (CUfunction_attribute, attribute), (CUkernel, kernel),
       (CUdevice, device)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  return DRIVER_WITHIN(device_at(device)->primary,
                       do_cuFuncGetAttribute(value, attribute, (CUfunction)kernel));
}

static cudaLaunchConfig_t runtime_configuration(const CUlaunchConfig *given) {
  return (cudaLaunchConfig_t){{given->gridDimX, given->gridDimY, given->gridDimZ},
                              {given->blockDimX, given->blockDimY, given->blockDimZ},
                              given->sharedMemBytes,
                              given->hStream,
                              (cudaLaunchAttribute *)given->attrs,
                              given->numAttrs};
}

DRIVER(cuOccupancyMaxPotentialClusterSize, (int *, size), (CUfunction, function),
       (const CUlaunchConfig *, given)) {
  if (!given) return cudaErrorInvalidValue;
  cudaLaunchConfig_t configuration = runtime_configuration(given);
  return cudaOccupancyMaxPotentialClusterSize(size, function, &configuration);
}

DRIVER(cuOccupancyMaxActiveClusters, (int *, clusters), (CUfunction, function),
       (const CUlaunchConfig *, given)) {
  if (!given) return cudaErrorInvalidValue;
  cudaLaunchConfig_t configuration = runtime_configuration(given);
  return cudaOccupancyMaxActiveClusters(clusters, function, &configuration);
}

DRIVER_PTSZ(cuLaunchKernelEx, (const CUlaunchConfig *, given), (CUfunction, function),
            (void **, arguments), (void **, extra)) {
  if (!given) return cudaErrorInvalidValue;
  cudaLaunchConfig_t configuration = runtime_configuration(given);
  // A CUkernel runs in its stream's context, and a CUfunction is the same handle.
  Context *context;
  return driver_stream_context(given->hStream, &context)
             ?: DRIVER_WITHIN(context, DRIVER_LOCKED(launch_configured(&configuration, function,
                                                                       arguments, extra)));
}

DRIVER_PTSZ(cuLaunchKernel, (CUfunction, function), (unsigned, grid_x), (unsigned, grid_y),
            (unsigned, grid_z), (unsigned, block_x), (unsigned, block_y), (unsigned, block_z),
            (unsigned, shared_bytes), (CUstream, stream), (void **, arguments), (void **, extra)) {
  CUlaunchConfig configuration = {grid_x,  grid_y,       grid_z, block_x, block_y,
                                  block_z, shared_bytes, stream, nullptr, 0};
  return do_cuLaunchKernelEx(&configuration, function, arguments, extra);
}

DRIVER_PTSZ(cuLaunchCooperativeKernel, (CUfunction, function), (unsigned, grid_x),
            (unsigned, grid_y), (unsigned, grid_z), (unsigned, block_x), (unsigned, block_y),
            (unsigned, block_z), (unsigned, shared_bytes), (CUstream, stream),
            (void **, arguments)) {
  CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  CUlaunchConfig configuration = {grid_x,  grid_y,       grid_z, block_x,      block_y,
                                  block_z, shared_bytes, stream, &cooperative, 1};
  return do_cuLaunchKernelEx(&configuration, function, arguments, nullptr);
}

DRIVER(cuKernelSetAttribute, (CUfunction_attribute, attribute), (int, value), (CUkernel, kernel),
       (CUdevice, device)) {
  return cudaKernelSetAttributeForDevice(kernel, (enum cudaFuncAttribute)attribute, value, device);
}

DRIVER(cuFuncSetCacheConfig, (CUfunction, function), (CUfunc_cache, preference)) {
  return cudaFuncSetCacheConfig(function, (enum cudaFuncCache)preference);
}

DRIVER(cuFuncSetSharedMemConfig, (CUfunction, function), (CUsharedconfig, width)) {
  return cudaFuncSetSharedMemConfig(function, (enum cudaSharedMemConfig)width);
}

DRIVER(cuFuncGetParamInfo, (CUfunction, function), (size_t, index), (size_t *, offset),
       (size_t *, size)) {
  return cudaFuncGetParamInfo(function, index, offset, size);
}

DRIVER(cuKernelGetParamInfo, (CUkernel, kernel), (size_t, index), (size_t *, offset),
       (size_t *, size)) {
  return cudaFuncGetParamInfo(kernel, index, offset, size);
}

DRIVER(cuKernelSetCacheConfig, (CUkernel, kernel), (CUfunc_cache, preference), (CUdevice, device)) {
  return device_at(device) ? do_cuFuncSetCacheConfig((CUfunction)kernel, preference)
                           : cudaErrorInvalidDevice;
}

// The largest block that lets a multiprocessor hold the most threads.
DRIVER(cuOccupancyMaxPotentialBlockSize, (int *, grid), (int *, block), (CUfunction, function),
       (CUoccupancyB2DSize, shared_bytes_for), (size_t, shared_bytes), (int, limit)) {
  struct cudaFuncAttributes attributes;
  cudaError_t error = grid && block && limit >= 0 ? cudaFuncGetAttributes(&attributes, function)
                                                  : cudaErrorInvalidValue;
  if (error) return error;
  if (!limit || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;
  *grid = *block = 0;
  for (int threads = limit; threads && !error; threads = (threads - 1) / WARP_SIZE * WARP_SIZE) {
    int blocks = 0;
    error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function, threads, shared_bytes_for ? shared_bytes_for(threads) : shared_bytes);
    if (blocks * DEVICE_MULTIPROCESSORS * threads <= *grid * *block) continue;
    *grid = blocks * DEVICE_MULTIPROCESSORS;
    *block = threads;
  }
  return error;
}

DRIVER(cuOccupancyMaxPotentialBlockSizeWithFlags, (int *, grid), (int *, block),
       (CUfunction, function), (CUoccupancyB2DSize, shared_bytes_for), (size_t, shared_bytes),
       (int, limit), (unsigned, flags)) {
  if (flags > CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE) return cudaErrorInvalidValue;
  return do_cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_bytes_for, shared_bytes,
                                             limit);
}
