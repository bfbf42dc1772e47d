// Translates between the driver's and the runtime's descriptions of a copy.
#include "runtime/driver/box.h"

#include "runtime/device/properties.h"
#include "runtime/memory/array.h"

static cudaError_t find_texel_bytes(cudaArray_t array, size_t *texel_bytes) {
  ChannelFormat format;
  cudaError_t error = array ? cudaGetChannelDesc(&format, array) : cudaSuccess;
  if (array && !error) *texel_bytes = channel_format_bytes(&format);
  return error;
}

// The driver counts an array's columns in bytes, and the runtime in texels.
static cudaError_t count_in_texels(cudaArray_t array, size_t *x, size_t *texel_bytes) {
  cudaError_t error = find_texel_bytes(array, texel_bytes);
  if (error || !array) return error;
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

cudaError_t box_to_copy(const CUDA_MEMCPY3D *box, CopyParameters *result) {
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
  return API_RESULT(result, copy);
}

static CUmemorytype type_of(cudaArray_t array, const void *pointer) {
  if (array) return CU_MEMORYTYPE_ARRAY;
  return object_is_on_host(allocation_object_at((uint64_t)pointer)) ? CU_MEMORYTYPE_HOST
                                                                    : CU_MEMORYTYPE_DEVICE;
}

cudaError_t box_from_copy(const CopyParameters *copy, CUDA_MEMCPY3D *box) {
  size_t texel_bytes = 1;
  cudaError_t error = find_texel_bytes(copy->srcArray ?: copy->dstArray, &texel_bytes);
  if (error) return error;
  void *from = copy->srcPtr.ptr, *to = copy->dstPtr.ptr;
  CUmemorytype from_type = type_of(copy->srcArray, from), to_type = type_of(copy->dstArray, to);
  return API_RESULT(
      box, ((CUDA_MEMCPY3D){.srcXInBytes = copy->srcPos.x * (copy->srcArray ? texel_bytes : 1),
                            .srcY = copy->srcPos.y,
                            .srcZ = copy->srcPos.z,
                            .srcMemoryType = from_type,
                            .srcHost = from_type == CU_MEMORYTYPE_HOST ? from : nullptr,
                            .srcDevice = from_type == CU_MEMORYTYPE_DEVICE ? (CUdeviceptr)from : 0,
                            .srcArray = (CUarray)copy->srcArray,
                            .srcPitch = copy->srcPtr.pitch,
                            .srcHeight = copy->srcPtr.ysize,
                            .dstXInBytes = copy->dstPos.x * (copy->dstArray ? texel_bytes : 1),
                            .dstY = copy->dstPos.y,
                            .dstZ = copy->dstPos.z,
                            .dstMemoryType = to_type,
                            .dstHost = to_type == CU_MEMORYTYPE_HOST ? to : nullptr,
                            .dstDevice = to_type == CU_MEMORYTYPE_DEVICE ? (CUdeviceptr)to : 0,
                            .dstArray = (CUarray)copy->dstArray,
                            .dstPitch = copy->dstPtr.pitch,
                            .dstHeight = copy->dstPtr.ysize,
                            .WidthInBytes = copy->extent.width * texel_bytes,
                            .Height = copy->extent.height,
                            .Depth = copy->extent.depth}));
}
