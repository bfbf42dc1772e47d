// The driver API: arrays, and texture and surface objects.
#include "runtime/device/unsupported.h"
#include "runtime/driver/driver.h"

#include <string.h>

static ChannelFormat channel_format(CUarray_format format, unsigned channels) {
  static const struct {
    int bits;
    enum cudaChannelFormatKind kind;
  } known[] = {[CU_AD_FORMAT_UNSIGNED_INT8] = {8, cudaChannelFormatKindUnsigned},
               [CU_AD_FORMAT_UNSIGNED_INT16] = {16, cudaChannelFormatKindUnsigned},
               [CU_AD_FORMAT_UNSIGNED_INT32] = {32, cudaChannelFormatKindUnsigned},
               [CU_AD_FORMAT_SIGNED_INT8] = {8, cudaChannelFormatKindSigned},
               [CU_AD_FORMAT_SIGNED_INT16] = {16, cudaChannelFormatKindSigned},
               [CU_AD_FORMAT_SIGNED_INT32] = {32, cudaChannelFormatKindSigned},
               [CU_AD_FORMAT_HALF] = {16, cudaChannelFormatKindFloat},
               [CU_AD_FORMAT_FLOAT] = {32, cudaChannelFormatKindFloat}};
  if ((unsigned)format > CU_AD_FORMAT_FLOAT)
    end_as_unsupported("this array format", "use an integer, half or float format");
  int bits = channels - 1 < 4 ? known[format].bits : 0;
  return (ChannelFormat){bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
                         channels > 3 ? bits : 0, known[format].kind};
}

DRIVER_IN_CONTEXT(cuArray3DCreate, (CUarray *, array), (const CUDA_ARRAY3D_DESCRIPTOR *, given)) {
  if (!given) return cudaErrorInvalidValue;
  ChannelFormat format = channel_format(given->Format, given->NumChannels);
  return cudaMalloc3DArray((Array **)array, &format,
                           (Extent){given->Width, given->Height, given->Depth}, given->Flags);
}

DRIVER_IN_CONTEXT(cuArrayCreate, (CUarray *, array), (const CUDA_ARRAY_DESCRIPTOR *, given)) {
  if (!given) return cudaErrorInvalidValue;
  ChannelFormat format = channel_format(given->Format, given->NumChannels);
  return cudaMallocArray((Array **)array, &format, given->Width, given->Height, 0);
}

DRIVER(cuArrayDestroy, (CUarray, array)) { return cudaFreeArray((Array *)array); }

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
    *format = channel_format(linear.format, linear.numChannels);
    resource->res.linear =
        (typeof(resource->res.linear)){(void *)linear.devPtr, *format, linear.sizeInBytes};
    return cudaSuccess;
  }
  case CU_RESOURCE_TYPE_PITCH2D: {
    auto pitched = given->res.pitch2D;
    *format = channel_format(pitched.format, pitched.numChannels);
    resource->res.pitch2D = (typeof(resource->res.pitch2D)){
        (void *)pitched.devPtr, *format, pitched.width, pitched.height, pitched.pitchInBytes};
    return cudaSuccess;
  }
  default: return cudaErrorInvalidValue;
  }
}

DRIVER_IN_CONTEXT(cuTexObjectCreate, (CUtexObject *, handle),
                  (const CUDA_RESOURCE_DESC *, given_resource), (const CUDA_TEXTURE_DESC *, given),
                  (const CUDA_RESOURCE_VIEW_DESC *, view)) {
  struct cudaResourceDesc resource;
  ChannelFormat format;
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
