// The driver API: texture and surface objects.
#include "runtime/driver/array.h"

#include <string.h>

static cudaError_t convert_resource(const CUDA_RESOURCE_DESC *given,
                                    struct cudaResourceDesc *resource, ChannelFormat *format) {
  if (!given || given->flags) return cudaErrorInvalidValue;
  *resource = (struct cudaResourceDesc){.resType = (enum cudaResourceType)given->resType};
  switch (given->resType) {
  case CU_RESOURCE_TYPE_ARRAY:
    resource->res.array.array = (Array *)given->res.array.hArray;
    return cudaGetChannelDesc(format, resource->res.array.array);
  case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY: {
    Array *level;
    resource->res.mipmap.mipmap = (Mipmap *)given->res.mipmap.hMipmappedArray;
    return cudaGetMipmappedArrayLevel(&level, resource->res.mipmap.mipmap, 0)
               ?: cudaGetChannelDesc(format, level);
  }
  case CU_RESOURCE_TYPE_LINEAR: {
    auto linear = given->res.linear;
    cudaError_t error = format_to_channels(linear.format, linear.numChannels, format);
    resource->res.linear =
        (typeof(resource->res.linear)){(void *)linear.devPtr, *format, linear.sizeInBytes};
    return error;
  }
  case CU_RESOURCE_TYPE_PITCH2D: {
    auto pitched = given->res.pitch2D;
    cudaError_t error = format_to_channels(pitched.format, pitched.numChannels, format);
    resource->res.pitch2D = (typeof(resource->res.pitch2D)){
        (void *)pitched.devPtr, *format, pitched.width, pitched.height, pitched.pitchInBytes};
    return error;
  }
  default: return cudaErrorInvalidValue;
  }
}

DRIVER_IN_CONTEXT(cuTexObjectCreate, (CUtexObject *, handle),
                  (const CUDA_RESOURCE_DESC *, given_resource), (const CUDA_TEXTURE_DESC *, given),
                  (const CUDA_RESOURCE_VIEW_DESC *, view)) {
  struct cudaResourceDesc resource;
  ChannelFormat format = {};
  cudaError_t error =
      given ? convert_resource(given_resource, &resource, &format) : cudaErrorInvalidValue;
  if (error) return error;
  // Here integers become floats unless a flag says otherwise, or they have 32 bits.
  bool normalizes = !(given->flags & CU_TRSF_READ_AS_INTEGER) && format.x < 32;
  struct cudaTextureDesc sampling = {
      .filterMode = (enum cudaTextureFilterMode)given->filterMode,
      .readMode = normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
      .sRGB = (bool)(given->flags & CU_TRSF_SRGB),
      .normalizedCoords = (bool)(given->flags & CU_TRSF_NORMALIZED_COORDINATES),
      .maxAnisotropy = given->maxAnisotropy,
      .mipmapFilterMode = (enum cudaTextureFilterMode)given->mipmapFilterMode,
      .mipmapLevelBias = given->mipmapLevelBias,
      .minMipmapLevelClamp = given->minMipmapLevelClamp,
      .maxMipmapLevelClamp = given->maxMipmapLevelClamp,
      .seamlessCubemap = (bool)(given->flags & CU_TRSF_SEAMLESS_CUBEMAP)};
  memcpy(sampling.addressMode, given->addressMode, sizeof sampling.addressMode);
  memcpy(sampling.borderColor, given->borderColor, sizeof sampling.borderColor);
  return cudaCreateTextureObject(handle, &resource, &sampling,
                                 (const struct cudaResourceViewDesc *)view);
}

DRIVER_IN_CONTEXT(cuSurfObjectCreate, (CUsurfObject *, handle),
                  (const CUDA_RESOURCE_DESC *, given)) {
  struct cudaResourceDesc resource;
  return convert_resource(given, &resource, &(ChannelFormat){})
             ?: cudaCreateSurfaceObject(handle, &resource);
}

DRIVER(cuTexObjectDestroy, (CUtexObject, handle)) { return cudaDestroyTextureObject(handle); }
DRIVER(cuSurfObjectDestroy, (CUsurfObject, handle)) { return cudaDestroySurfaceObject(handle); }

static cudaError_t give_resource(const struct cudaResourceDesc *resource, CUDA_RESOURCE_DESC *own) {
  CUDA_RESOURCE_DESC result = {.resType = (CUresourcetype)resource->resType};
  auto linear = resource->res.linear;
  auto pitched = resource->res.pitch2D;
  switch (resource->resType) {
  case cudaResourceTypeArray: result.res.array.hArray = (CUarray)resource->res.array.array; break;
  case cudaResourceTypeMipmappedArray:
    result.res.mipmap.hMipmappedArray = (CUmipmappedArray)resource->res.mipmap.mipmap;
    break;
  case cudaResourceTypeLinear:
    result.res.linear =
        (typeof(result.res.linear)){(CUdeviceptr)linear.devPtr, format_of_channels(&linear.desc),
                                    channel_count(&linear.desc), linear.sizeInBytes};
    break;
  case cudaResourceTypePitch2D:
    result.res.pitch2D = (typeof(result.res.pitch2D)){(CUdeviceptr)pitched.devPtr,
                                                      format_of_channels(&pitched.desc),
                                                      channel_count(&pitched.desc),
                                                      pitched.width,
                                                      pitched.height,
                                                      pitched.pitchInBytes};
    break;
  }
  return API_RESULT(own, result);
}

DRIVER(cuTexObjectGetResourceDesc, (CUDA_RESOURCE_DESC *, own), (CUtexObject, handle)) {
  struct cudaResourceDesc resource;
  return cudaGetTextureObjectResourceDesc(&resource, handle) ?: give_resource(&resource, own);
}

DRIVER(cuSurfObjectGetResourceDesc, (CUDA_RESOURCE_DESC *, own), (CUsurfObject, handle)) {
  struct cudaResourceDesc resource;
  return cudaGetSurfaceObjectResourceDesc(&resource, handle) ?: give_resource(&resource, own);
}

DRIVER(cuTexObjectGetResourceViewDesc, (CUDA_RESOURCE_VIEW_DESC *, view), (CUtexObject, handle)) {
  return cudaGetTextureObjectResourceViewDesc((struct cudaResourceViewDesc *)view, handle);
}
