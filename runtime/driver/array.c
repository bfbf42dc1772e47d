// The driver API: arrays and mipmaps.
#include "runtime/driver/array.h"

#include "runtime/device/unsupported.h"

static const struct {
  int bits;
  enum cudaChannelFormatKind kind;
} FORMATS[] = {[CU_AD_FORMAT_UNSIGNED_INT8] = {8, cudaChannelFormatKindUnsigned},
               [CU_AD_FORMAT_UNSIGNED_INT16] = {16, cudaChannelFormatKindUnsigned},
               [CU_AD_FORMAT_UNSIGNED_INT32] = {32, cudaChannelFormatKindUnsigned},
               [CU_AD_FORMAT_SIGNED_INT8] = {8, cudaChannelFormatKindSigned},
               [CU_AD_FORMAT_SIGNED_INT16] = {16, cudaChannelFormatKindSigned},
               [CU_AD_FORMAT_SIGNED_INT32] = {32, cudaChannelFormatKindSigned},
               [CU_AD_FORMAT_HALF] = {16, cudaChannelFormatKindFloat},
               [CU_AD_FORMAT_FLOAT] = {32, cudaChannelFormatKindFloat}};

cudaError_t format_to_channels(CUarray_format format, unsigned count, ChannelFormat *channels) {
  if ((unsigned)format > CU_AD_FORMAT_FLOAT)
    return report_unsupported("this array format", "use an integer, half or float format");
  int bits = count - 1 < 4 ? FORMATS[format].bits : 0;
  *channels = (ChannelFormat){bits, count > 1 ? bits : 0, count > 2 ? bits : 0,
                              count > 3 ? bits : 0, FORMATS[format].kind};
  return cudaSuccess;
}

CUarray_format format_of_channels(const ChannelFormat *channels) {
  unsigned format = 0;
  while (FORMATS[format].bits != channels->x || FORMATS[format].kind != channels->f) format++;
  return format;
}

unsigned channel_count(const ChannelFormat *channels) {
  return (unsigned)((channels->x + channels->y + channels->z + channels->w) / channels->x);
}

static Extent extent_of(const CUDA_ARRAY3D_DESCRIPTOR *given) {
  return (Extent){given->Width, given->Height, given->Depth};
}

DRIVER_IN_CONTEXT(cuArray3DCreate, (CUarray *, array), (const CUDA_ARRAY3D_DESCRIPTOR *, given)) {
  if (!given) return cudaErrorInvalidValue;
  ChannelFormat channels;
  return format_to_channels(given->Format, given->NumChannels, &channels)
             ?: cudaMalloc3DArray((Array **)array, &channels, extent_of(given), given->Flags);
}

DRIVER_IN_CONTEXT(cuArrayCreate, (CUarray *, array), (const CUDA_ARRAY_DESCRIPTOR *, given)) {
  if (!given) return cudaErrorInvalidValue;
  ChannelFormat channels;
  return format_to_channels(given->Format, given->NumChannels, &channels)
             ?: cudaMallocArray((Array **)array, &channels, given->Width, given->Height, 0);
}

DRIVER(cuArrayDestroy, (CUarray, array)) { return cudaFreeArray((Array *)array); }

DRIVER(cuArray3DGetDescriptor, (CUDA_ARRAY3D_DESCRIPTOR *, own), (CUarray, array)) {
  ChannelFormat channels;
  Extent size;
  unsigned flags;
  cudaError_t error = cudaArrayGetInfo(&channels, &size, &flags, (Array *)array);
  if (error) return error;
  return API_RESULT(own, ((CUDA_ARRAY3D_DESCRIPTOR){size.width, size.height, size.depth,
                                                    format_of_channels(&channels),
                                                    channel_count(&channels), flags}));
}

DRIVER(cuArrayGetDescriptor, (CUDA_ARRAY_DESCRIPTOR *, own), (CUarray, array)) {
  CUDA_ARRAY3D_DESCRIPTOR all;
  cudaError_t error = do_cuArray3DGetDescriptor(&all, array);
  if (error || all.Depth) return error ?: cudaErrorInvalidValue;
  return API_RESULT(own,
                    ((CUDA_ARRAY_DESCRIPTOR){all.Width, all.Height, all.Format, all.NumChannels}));
}

DRIVER_IN_CONTEXT(cuMipmappedArrayCreate, (CUmipmappedArray *, mipmap),
                  (const CUDA_ARRAY3D_DESCRIPTOR *, given), (unsigned, levels)) {
  if (!given) return cudaErrorInvalidValue;
  ChannelFormat channels;
  return format_to_channels(given->Format, given->NumChannels, &channels)
             ?: cudaMallocMipmappedArray((Mipmap **)mipmap, &channels, extent_of(given), levels,
                                         given->Flags);
}

DRIVER(cuMipmappedArrayGetLevel, (CUarray *, array), (CUmipmappedArray, mipmap),
       (unsigned, level)) {
  return cudaGetMipmappedArrayLevel((Array **)array, (Mipmap *)mipmap, level);
}

DRIVER(cuMipmappedArrayDestroy, (CUmipmappedArray, mipmap)) {
  return cudaFreeMipmappedArray((Mipmap *)mipmap);
}

DRIVER(cuDeviceGetTexture1DLinearMaxWidth, (size_t *, width), (CUarray_format, format),
       (unsigned, count), (CUdevice, device)) {
  ChannelFormat channels;
  return format_to_channels(format, count, &channels)
             ?: cudaDeviceGetTexture1DLinearMaxWidth(width, &channels, device);
}
