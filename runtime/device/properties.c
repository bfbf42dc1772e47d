// The properties and attributes of the simulated part. What it lacks reads as zero.
#include "runtime/device/properties.h"

#include "interp/sched/device.h"
#include "runtime/device/part_choice.h"

#include <cuda.h>
#include <string.h>

const struct cudaDeviceProp COMMON_PROPERTIES = {
    .name = "cusim simulated GPU",
    .totalGlobalMem = DEVICE_MEMORY_BYTES,
    .totalConstMem = 64 << 10,
    .multiProcessorCount = DEVICE_MULTIPROCESSORS,
    .warpSize = WARP_SIZE,
    .maxThreadsPerBlock = MAX_BLOCK_THREADS,
    .maxThreadsDim = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_DEPTH},
    .maxGridSize = {INT32_MAX, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT},
    .regsPerBlock = MULTIPROCESSOR_REGISTERS,
    .regsPerMultiprocessor = MULTIPROCESSOR_REGISTERS,
    .sharedMemPerBlock = BLOCK_SHARED_BYTES,

    .memPitch = INT32_MAX,
    .memoryBusWidth = 256,
    .l2CacheSize = 4 << 20,
    .persistingL2CacheMaxSize = 3 << 20,
    .accessPolicyMaxWindowSize = 128 << 20,
    .asyncEngineCount = 2,
    .deviceNumaId = -1,

    .textureAlignment = 512,
    .texturePitchAlignment = 32,
    .maxTexture1D = 131072,
    .maxTexture1DMipmap = 32768,
    .maxTexture2D = {131072, 65536},
    .maxTexture2DMipmap = {32768, 32768},
    .maxTexture2DLinear = {131072, 65000, 2097120},
    .maxTexture2DGather = {32768, 32768},
    .maxTexture3D = {16384, 16384, 16384},
    .maxTexture3DAlt = {8192, 8192, 32768},
    .maxTextureCubemap = 32768,
    .maxTexture1DLayered = {32768, 2048},
    .maxTexture2DLayered = {32768, 32768, 2048},
    .maxTextureCubemapLayered = {32768, 2046},
    .surfaceAlignment = 512,
    .maxSurface1D = 32768,
    .maxSurface2D = {131072, 65536},
    .maxSurface3D = {16384, 16384, 16384},
    .maxSurface1DLayered = {32768, 2048},
    .maxSurface2DLayered = {32768, 32768, 2048},
    .maxSurfaceCubemap = 32768,
    .maxSurfaceCubemapLayered = {32768, 2046},

    .canMapHostMemory = true,
    .canUseHostPointerForRegisteredMem = true,
    .computePreemptionSupported = true,
    .concurrentKernels = true,
    .concurrentManagedAccess = true,
    .cooperativeLaunch = true,
    .globalL1CacheSupported = true,
    .hostNativeAtomicSupported = true,
    .hostRegisterSupported = true,
    .hostRegisterReadOnlySupported = true,
    .localL1CacheSupported = true,
    .managedMemory = true,
    .memoryPoolsSupported = true,
    .streamPrioritiesSupported = true,
    .unifiedAddressing = true,
};

struct cudaDeviceProp device_properties(const Device *device) {
  struct cudaDeviceProp properties = COMMON_PROPERTIES;
  part_choice_note_query();
  const DevicePart *part = device_part();
  properties.major = (int)part->capability / 10;
  properties.minor = (int)part->capability % 10;
  properties.maxThreadsPerMultiProcessor = (int)part->multiprocessor_threads;
  properties.maxBlocksPerMultiProcessor = (int)part->multiprocessor_blocks;
  properties.sharedMemPerBlockOptin = part->block_shared_bytes;
  properties.sharedMemPerMultiprocessor = part->multiprocessor_shared_bytes;
  properties.reservedSharedMemPerBlock = part_reserved_bytes(part);
  properties.clusterLaunch = part->capability >= FIRST_WITH_CLUSTERS;
  properties.pciBusID = device->index + 1;
  properties.multiGpuBoardGroupID = device->index;
  memcpy(properties.uuid.bytes, "cusim-device-", sizeof "cusim-device-");
  properties.uuid.bytes[sizeof properties.uuid.bytes - 1] = (char)device->index;
  return properties;
}

static int attribute_value(const struct cudaDeviceProp *device, enum cudaDeviceAttr attribute) {
  // Only the driver has names for these two.
  if ((int)attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) return 1;
  if ((int)attribute == CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED) return device->major >= 9;
  switch (attribute) {
  case cudaDevAttrClockRate:
  case cudaDevAttrMemoryClockRate: return DEVICE_CLOCK_KHZ;
  case cudaDevAttrGpuOverlap:
  case cudaDevAttrMemSyncDomainCount:
  case cudaDevAttrHostMemoryPoolsSupported:
  case cudaDevAttrHostNumaMemoryPoolsSupported: return 1;
  case cudaDevAttrSingleToDoublePrecisionPerfRatio: return 2;
  case cudaDevAttrMaxTexture1DLinearWidth: return MAX_LINEAR_TEXELS;
  case cudaDevAttrMaxThreadsPerBlock: return device->maxThreadsPerBlock;
  case cudaDevAttrMaxBlockDimX: return device->maxThreadsDim[0];
  case cudaDevAttrMaxBlockDimY: return device->maxThreadsDim[1];
  case cudaDevAttrMaxBlockDimZ: return device->maxThreadsDim[2];
  case cudaDevAttrMaxGridDimX: return device->maxGridSize[0];
  case cudaDevAttrMaxGridDimY: return device->maxGridSize[1];
  case cudaDevAttrMaxGridDimZ: return device->maxGridSize[2];
  case cudaDevAttrMaxSharedMemoryPerBlock: return (int)device->sharedMemPerBlock;
  case cudaDevAttrTotalConstantMemory: return (int)device->totalConstMem;
  case cudaDevAttrWarpSize: return device->warpSize;
  case cudaDevAttrMaxPitch: return (int)device->memPitch;
  case cudaDevAttrMaxRegistersPerBlock: return device->regsPerBlock;
  case cudaDevAttrTextureAlignment: return (int)device->textureAlignment;
  case cudaDevAttrMultiProcessorCount: return device->multiProcessorCount;
  case cudaDevAttrCanMapHostMemory: return device->canMapHostMemory;
  case cudaDevAttrMaxTexture1DWidth: return device->maxTexture1D;
  case cudaDevAttrSurfaceAlignment: return (int)device->surfaceAlignment;
  case cudaDevAttrConcurrentKernels: return device->concurrentKernels;
  case cudaDevAttrPciBusId: return device->pciBusID;
  case cudaDevAttrGlobalMemoryBusWidth: return device->memoryBusWidth;
  case cudaDevAttrL2CacheSize: return device->l2CacheSize;
  case cudaDevAttrMaxThreadsPerMultiProcessor: return device->maxThreadsPerMultiProcessor;
  case cudaDevAttrAsyncEngineCount: return device->asyncEngineCount;
  case cudaDevAttrUnifiedAddressing: return device->unifiedAddressing;
  case cudaDevAttrTexturePitchAlignment: return (int)device->texturePitchAlignment;
  case cudaDevAttrMaxTextureCubemapWidth: return device->maxTextureCubemap;
  case cudaDevAttrMaxSurface1DWidth: return device->maxSurface1D;
  case cudaDevAttrMaxSurfaceCubemapWidth: return device->maxSurfaceCubemap;
  case cudaDevAttrComputeCapabilityMajor: return device->major;
  case cudaDevAttrComputeCapabilityMinor: return device->minor;
  case cudaDevAttrMaxTexture1DMipmappedWidth: return device->maxTexture1DMipmap;
  case cudaDevAttrStreamPrioritiesSupported: return device->streamPrioritiesSupported;
  case cudaDevAttrGlobalL1CacheSupported: return device->globalL1CacheSupported;
  case cudaDevAttrLocalL1CacheSupported: return device->localL1CacheSupported;
  case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return (int)device->sharedMemPerMultiprocessor;
  case cudaDevAttrMaxRegistersPerMultiprocessor: return device->regsPerMultiprocessor;
  case cudaDevAttrManagedMemory: return device->managedMemory;
  case cudaDevAttrMultiGpuBoardGroupID: return device->multiGpuBoardGroupID;
  case cudaDevAttrHostNativeAtomicSupported: return device->hostNativeAtomicSupported;
  case cudaDevAttrConcurrentManagedAccess: return device->concurrentManagedAccess;
  case cudaDevAttrComputePreemptionSupported: return device->computePreemptionSupported;
  case cudaDevAttrCanUseHostPointerForRegisteredMem:
    return device->canUseHostPointerForRegisteredMem;
  case cudaDevAttrCooperativeLaunch: return device->cooperativeLaunch;
  case cudaDevAttrMaxSharedMemoryPerBlockOptin: return (int)device->sharedMemPerBlockOptin;
  case cudaDevAttrHostRegisterSupported: return device->hostRegisterSupported;
  case cudaDevAttrMaxBlocksPerMultiprocessor: return device->maxBlocksPerMultiProcessor;
  case cudaDevAttrMaxPersistingL2CacheSize: return device->persistingL2CacheMaxSize;
  case cudaDevAttrMaxAccessPolicyWindowSize: return device->accessPolicyMaxWindowSize;
  case cudaDevAttrReservedSharedMemoryPerBlock: return (int)device->reservedSharedMemPerBlock;
  case cudaDevAttrHostRegisterReadOnlySupported: return device->hostRegisterReadOnlySupported;
  case cudaDevAttrMemoryPoolsSupported: return device->memoryPoolsSupported;
  case cudaDevAttrClusterLaunch: return device->clusterLaunch;
  case cudaDevAttrNumaId: return device->deviceNumaId;
  case cudaDevAttrMaxTexture2DWidth: return device->maxTexture2D[0];
  case cudaDevAttrMaxTexture2DHeight: return device->maxTexture2D[1];
  case cudaDevAttrMaxTexture3DWidth: return device->maxTexture3D[0];
  case cudaDevAttrMaxTexture3DHeight: return device->maxTexture3D[1];
  case cudaDevAttrMaxTexture3DDepth: return device->maxTexture3D[2];
  case cudaDevAttrMaxTexture1DLayeredWidth: return device->maxTexture1DLayered[0];
  case cudaDevAttrMaxTexture1DLayeredLayers: return device->maxTexture1DLayered[1];
  case cudaDevAttrMaxTexture2DLayeredWidth: return device->maxTexture2DLayered[0];
  case cudaDevAttrMaxTexture2DLayeredHeight: return device->maxTexture2DLayered[1];
  case cudaDevAttrMaxTexture2DLayeredLayers: return device->maxTexture2DLayered[2];
  case cudaDevAttrMaxTextureCubemapLayeredWidth: return device->maxTextureCubemapLayered[0];
  case cudaDevAttrMaxTextureCubemapLayeredLayers: return device->maxTextureCubemapLayered[1];
  case cudaDevAttrMaxTexture2DGatherWidth: return device->maxTexture2DGather[0];
  case cudaDevAttrMaxTexture2DGatherHeight: return device->maxTexture2DGather[1];
  case cudaDevAttrMaxTexture3DWidthAlt: return device->maxTexture3DAlt[0];
  case cudaDevAttrMaxTexture3DHeightAlt: return device->maxTexture3DAlt[1];
  case cudaDevAttrMaxTexture3DDepthAlt: return device->maxTexture3DAlt[2];
  case cudaDevAttrMaxTexture2DLinearWidth: return device->maxTexture2DLinear[0];
  case cudaDevAttrMaxTexture2DLinearHeight: return device->maxTexture2DLinear[1];
  case cudaDevAttrMaxTexture2DLinearPitch: return device->maxTexture2DLinear[2];
  case cudaDevAttrMaxTexture2DMipmappedWidth: return device->maxTexture2DMipmap[0];
  case cudaDevAttrMaxTexture2DMipmappedHeight: return device->maxTexture2DMipmap[1];
  case cudaDevAttrMaxSurface2DWidth: return device->maxSurface2D[0];
  case cudaDevAttrMaxSurface2DHeight: return device->maxSurface2D[1];
  case cudaDevAttrMaxSurface3DWidth: return device->maxSurface3D[0];
  case cudaDevAttrMaxSurface3DHeight: return device->maxSurface3D[1];
  case cudaDevAttrMaxSurface3DDepth: return device->maxSurface3D[2];
  case cudaDevAttrMaxSurface1DLayeredWidth: return device->maxSurface1DLayered[0];
  case cudaDevAttrMaxSurface1DLayeredLayers: return device->maxSurface1DLayered[1];
  case cudaDevAttrMaxSurface2DLayeredWidth: return device->maxSurface2DLayered[0];
  case cudaDevAttrMaxSurface2DLayeredHeight: return device->maxSurface2DLayered[1];
  case cudaDevAttrMaxSurface2DLayeredLayers: return device->maxSurface2DLayered[2];
  case cudaDevAttrMaxSurfaceCubemapLayeredWidth: return device->maxSurfaceCubemapLayered[0];
  case cudaDevAttrMaxSurfaceCubemapLayeredLayers: return device->maxSurfaceCubemapLayered[1];
  default: return 0;
  }
}

cudaError_t device_attribute(const struct cudaDeviceProp *properties, enum cudaDeviceAttr attribute,
                             int *value) {
  if (!value || attribute < cudaDevAttrMaxThreadsPerBlock || attribute >= cudaDevAttrMax)
    return cudaErrorInvalidValue;
  *value = attribute_value(properties, attribute);
  return cudaSuccess;
}
