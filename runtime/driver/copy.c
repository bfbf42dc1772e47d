// The driver API: copies and fills.
#include "runtime/api/copy.h"

#include "runtime/device/properties.h"
#include "runtime/driver/driver.h"
#include "runtime/memory/array.h"

DRIVER_PTDS(cuMemcpy, (CUdeviceptr, to), (CUdeviceptr, from), (size_t, size)) {
  return cudaMemcpy((void *)to, (void *)from, size, cudaMemcpyDefault);
}

DRIVER_PTSZ(cuMemcpyAsync, (CUdeviceptr, to), (CUdeviceptr, from), (size_t, size),
            (CUstream, stream)) {
  return cudaMemcpyAsync((void *)to, (void *)from, size, cudaMemcpyDefault, stream);
}

DRIVER_PTDS(cuMemcpyHtoD, (CUdeviceptr, to), (const void *, from), (size_t, size)) {
  return cudaMemcpy((void *)to, from, size, cudaMemcpyHostToDevice);
}

DRIVER_PTSZ(cuMemcpyHtoDAsync, (CUdeviceptr, to), (const void *, from), (size_t, size),
            (CUstream, stream)) {
  return cudaMemcpyAsync((void *)to, from, size, cudaMemcpyHostToDevice, stream);
}

DRIVER_PTDS(cuMemcpyDtoH, (void *, to), (CUdeviceptr, from), (size_t, size)) {
  return cudaMemcpy(to, (void *)from, size, cudaMemcpyDeviceToHost);
}

DRIVER_PTSZ(cuMemcpyDtoHAsync, (void *, to), (CUdeviceptr, from), (size_t, size),
            (CUstream, stream)) {
  return cudaMemcpyAsync(to, (void *)from, size, cudaMemcpyDeviceToHost, stream);
}

DRIVER_PTDS(cuMemcpyDtoD, (CUdeviceptr, to), (CUdeviceptr, from), (size_t, size)) {
  return cudaMemcpy((void *)to, (void *)from, size, cudaMemcpyDeviceToDevice);
}

DRIVER_PTSZ(cuMemcpyDtoDAsync, (CUdeviceptr, to), (CUdeviceptr, from), (size_t, size),
            (CUstream, stream)) {
  return cudaMemcpyAsync((void *)to, (void *)from, size, cudaMemcpyDeviceToDevice, stream);
}

DRIVER_PTSZ(cuMemcpyBatchAsync, (CUdeviceptr *, to), (CUdeviceptr *, from), (size_t *, sizes),
            (size_t, count), (CUmemcpyAttributes *, attributes), (size_t *, first_indices),
            (size_t, attribute_count), (CUstream, stream)) {
  return cudaMemcpyBatchAsync((void **)to, (const void **)from, sizes, count,
                              (struct cudaMemcpyAttributes *)attributes, first_indices,
                              attribute_count, stream);
}

DRIVER_PTDS(cuMemcpyPeer, (CUdeviceptr, to), (CUcontext, to_context), (CUdeviceptr, from),
            (CUcontext, from_context), (size_t, size)) {
  int to_device, from_device;
  cudaError_t error =
      context_device(to_context, &to_device) ?: context_device(from_context, &from_device);
  return error ?: cudaMemcpyPeer((void *)to, to_device, (void *)from, from_device, size);
}

DRIVER_PTSZ(cuMemcpyPeerAsync, (CUdeviceptr, to), (CUcontext, to_context), (CUdeviceptr, from),
            (CUcontext, from_context), (size_t, size), (CUstream, stream)) {
  cudaError_t error =
      context_device(to_context, &(int){}) ?: context_device(from_context, &(int){});
  return error ?: do_cuMemcpyDtoDAsync(to, from, size, stream);
}

// The driver counts an array's columns in bytes, and the runtime in texels.
static cudaError_t count_in_texels(cudaArray_t array, size_t *x, size_t *texel_bytes) {
  if (!array) return cudaSuccess;
  ChannelFormat format;
  cudaError_t error = cudaGetChannelDesc(&format, array);
  if (error) return error;
  *texel_bytes = channel_format_bytes(&format);
  if (*x % *texel_bytes) return cudaErrorInvalidValue;
  *x /= *texel_bytes;
  return cudaSuccess;
}

static void *pointer_of(CUmemorytype type, const void *on_host, CUdeviceptr on_device) {
  if (type == CU_MEMORYTYPE_HOST) return (void *)on_host;
  return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED ? (void *)on_device
                                                                       : nullptr;
}

static bool is_too_wide(CUmemorytype type, size_t pitch) {
  return type != CU_MEMORYTYPE_ARRAY && pitch > COMMON_PROPERTIES.memPitch;
}

// The runtime checks only the sides that a direction puts on the device.
static CopyKind kind_of(CUmemorytype to, CUmemorytype from) {
  if (from == CU_MEMORYTYPE_DEVICE)
    return to == CU_MEMORYTYPE_DEVICE ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  return to == CU_MEMORYTYPE_DEVICE ? cudaMemcpyHostToDevice : cudaMemcpyDefault;
}

static cudaError_t copy_box(const CUDA_MEMCPY3D *box, const CUstream *stream) {
  if (!box || box->srcLOD || box->dstLOD || is_too_wide(box->srcMemoryType, box->srcPitch) ||
      is_too_wide(box->dstMemoryType, box->dstPitch))
    return cudaErrorInvalidValue;
  CopyParameters copy = {
      .srcArray = box->srcMemoryType == CU_MEMORYTYPE_ARRAY ? (Array *)box->srcArray : nullptr,
      .srcPos = {box->srcXInBytes, box->srcY, box->srcZ},
      .srcPtr = {pointer_of(box->srcMemoryType, box->srcHost, box->srcDevice),
                 box->srcPitch ?: box->WidthInBytes, 0, box->srcHeight ?: box->Height},
      .dstArray = box->dstMemoryType == CU_MEMORYTYPE_ARRAY ? (Array *)box->dstArray : nullptr,
      .dstPos = {box->dstXInBytes, box->dstY, box->dstZ},
      .dstPtr = {pointer_of(box->dstMemoryType, box->dstHost, box->dstDevice),
                 box->dstPitch ?: box->WidthInBytes, 0, box->dstHeight ?: box->Height},
      .kind = kind_of(box->dstMemoryType, box->srcMemoryType)};
  size_t texel_bytes = 1;
  cudaError_t error = count_in_texels(copy.srcArray, &copy.srcPos.x, &texel_bytes)
                          ?: count_in_texels(copy.dstArray, &copy.dstPos.x, &texel_bytes);
  if (error || box->WidthInBytes % texel_bytes) return error ?: cudaErrorInvalidValue;
  copy.extent = (Extent){box->WidthInBytes / texel_bytes, box->Height, box->Depth};
  return stream ? cudaMemcpy3DAsync(&copy, *stream) : cudaMemcpy3D(&copy);
}

static cudaError_t copy_rectangle(const CUDA_MEMCPY2D *given, const CUstream *stream) {
  if (!given) return cudaErrorInvalidValue;
#define SAME(field) .field = given->field
  CUDA_MEMCPY3D box = {
      SAME(srcXInBytes), SAME(srcY),      SAME(srcMemoryType), SAME(srcHost),  SAME(srcDevice),
      SAME(srcArray),    SAME(srcPitch),  SAME(dstXInBytes),   SAME(dstY),     SAME(dstMemoryType),
      SAME(dstHost),     SAME(dstDevice), SAME(dstArray),      SAME(dstPitch), SAME(WidthInBytes),
      SAME(Height),      .Depth = 1};
#undef SAME
  return copy_box(&box, stream);
}

DRIVER_PTDS(cuMemcpy2D, (const CUDA_MEMCPY2D *, given)) { return copy_rectangle(given, nullptr); }

DRIVER_PTDS(cuMemcpy2DUnaligned, (const CUDA_MEMCPY2D *, given)) { return do_cuMemcpy2D(given); }

DRIVER_PTSZ(cuMemcpy2DAsync, (const CUDA_MEMCPY2D *, given), (CUstream, stream)) {
  return copy_rectangle(given, &stream);
}

DRIVER_PTDS(cuMemcpy3D, (const CUDA_MEMCPY3D *, box)) { return copy_box(box, nullptr); }

DRIVER_PTSZ(cuMemcpy3DAsync, (const CUDA_MEMCPY3D *, box), (CUstream, stream)) {
  return copy_box(box, &stream);
}

static cudaError_t fill(CUdeviceptr to, size_t pitch, unsigned value, unsigned element_bytes,
                        size_t width, size_t height, const CUstream *stream) {
  if (width > SIZE_MAX / element_bytes || pitch % element_bytes) return cudaErrorInvalidValue;
  struct cudaPitchedPtr pitched = {.ptr = (void *)to, .pitch = pitch};
  Extent size = {width * element_bytes, height, 1};
  return DRIVER_LOCKED(fill_elements(pitched, value, element_bytes, size, stream));
}

DRIVER_PTDS(cuMemsetD8, (CUdeviceptr, to), (unsigned char, value), (size_t, count)) {
  return fill(to, 0, value, sizeof value, count, 1, nullptr);
}

DRIVER_PTSZ(cuMemsetD8Async, (CUdeviceptr, to), (unsigned char, value), (size_t, count),
            (CUstream, stream)) {
  return fill(to, 0, value, sizeof value, count, 1, &stream);
}

DRIVER_PTDS(cuMemsetD2D8, (CUdeviceptr, to), (size_t, pitch), (unsigned char, value),
            (size_t, width), (size_t, height)) {
  return fill(to, pitch, value, sizeof value, width, height, nullptr);
}

DRIVER_PTSZ(cuMemsetD2D8Async, (CUdeviceptr, to), (size_t, pitch), (unsigned char, value),
            (size_t, width), (size_t, height), (CUstream, stream)) {
  return fill(to, pitch, value, sizeof value, width, height, &stream);
}

DRIVER_PTDS(cuMemsetD16, (CUdeviceptr, to), (unsigned short, value), (size_t, count)) {
  return fill(to, 0, value, sizeof value, count, 1, nullptr);
}

DRIVER_PTSZ(cuMemsetD16Async, (CUdeviceptr, to), (unsigned short, value), (size_t, count),
            (CUstream, stream)) {
  return fill(to, 0, value, sizeof value, count, 1, &stream);
}

DRIVER_PTDS(cuMemsetD2D16, (CUdeviceptr, to), (size_t, pitch), (unsigned short, value),
            (size_t, width), (size_t, height)) {
  return fill(to, pitch, value, sizeof value, width, height, nullptr);
}

DRIVER_PTSZ(cuMemsetD2D16Async, (CUdeviceptr, to), (size_t, pitch), (unsigned short, value),
            (size_t, width), (size_t, height), (CUstream, stream)) {
  return fill(to, pitch, value, sizeof value, width, height, &stream);
}

DRIVER_PTDS(cuMemsetD32, (CUdeviceptr, to), (unsigned, value), (size_t, count)) {
  return fill(to, 0, value, sizeof value, count, 1, nullptr);
}

DRIVER_PTSZ(cuMemsetD32Async, (CUdeviceptr, to), (unsigned, value), (size_t, count),
            (CUstream, stream)) {
  return fill(to, 0, value, sizeof value, count, 1, &stream);
}

DRIVER_PTDS(cuMemsetD2D32, (CUdeviceptr, to), (size_t, pitch), (unsigned, value), (size_t, width),
            (size_t, height)) {
  return fill(to, pitch, value, sizeof value, width, height, nullptr);
}

DRIVER_PTSZ(cuMemsetD2D32Async, (CUdeviceptr, to), (size_t, pitch), (unsigned, value),
            (size_t, width), (size_t, height), (CUstream, stream)) {
  return fill(to, pitch, value, sizeof value, width, height, &stream);
}
