// Memory management: arrays and mipmaps.
#include "runtime/memory/array.h"

#include "interp/base/containers.h"
#include "runtime/api/api.h"
#include "runtime/device/handle.h"
#include "runtime/graph/capture.h"

EXPORT ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w,
                                           enum cudaChannelFormatKind f) {
  return (ChannelFormat){x, y, z, w, f};
}

API(cudaMalloc3DArray, (cudaArray_t *, array), (const ChannelFormat *, format), (Extent, extent),
    (unsigned, flags)) {
  return capture_check_unsafe_call() ?: array_create(array, format, extent, flags);
}

API(cudaMallocArray, (cudaArray_t *, array), (const ChannelFormat *, format), (size_t, width),
    (size_t, height), (unsigned, flags)) {
  return do_cudaMalloc3DArray(array, format, (Extent){width, height, 0}, flags);
}

API(cudaMallocMipmappedArray, (cudaMipmappedArray_t *, mipmap), (const ChannelFormat *, format),
    (Extent, extent), (unsigned, levels), (unsigned, flags)) {
  return capture_check_unsafe_call() ?: mipmap_create(mipmap, format, extent, levels, flags);
}

static cudaError_t wait_for_users(const Array *array) {
  return capture_check_unsafe_call()
             ?: streams_synchronize_users(array->allocation->object->devices);
}

API(cudaFreeArray, (cudaArray_t, array)) {
  if (!array) return cudaSuccess;
  if (!handle_is(array, HANDLE_ARRAY) || array->is_level) return cudaErrorInvalidValue;
  cudaError_t error = wait_for_users(array);
  // Another thread may have freed it during the wait.
  if (!error && handle_is(array, HANDLE_ARRAY)) array_destroy(array);
  return error;
}

API(cudaFreeMipmappedArray, (cudaMipmappedArray_t, mipmap)) {
  if (!mipmap) return cudaSuccess;
  if (!handle_is(mipmap, HANDLE_MIPMAP)) return cudaErrorInvalidValue;
  cudaError_t error = wait_for_users(mipmap->levels[0]);
  if (!error && handle_is(mipmap, HANDLE_MIPMAP)) mipmap_destroy(mipmap);
  return error;
}

API(cudaGetMipmappedArrayLevel, (cudaArray_t *, array), (cudaMipmappedArray_const_t, mipmap),
    (unsigned, level)) {
  if (!handle_is(mipmap, HANDLE_MIPMAP)) return cudaErrorInvalidResourceHandle;
  if (level >= arrlenu(mipmap->levels)) return cudaErrorInvalidValue;
  return API_RESULT(array, mipmap->levels[level]);
}

API(cudaArrayGetInfo, (ChannelFormat *, format), (Extent *, extent), (unsigned *, flags),
    (cudaArray_t, array)) {
  if (!handle_is(array, HANDLE_ARRAY)) return cudaErrorInvalidResourceHandle;
  if (format) *format = array->format;
  if (extent) *extent = array->extent;
  if (flags) *flags = array->flags;
  return cudaSuccess;
}

API(cudaGetChannelDesc, (ChannelFormat *, format), (cudaArray_const_t, array)) {
  if (!handle_is(array, HANDLE_ARRAY)) return cudaErrorInvalidResourceHandle;
  return API_RESULT(format, array->format);
}
