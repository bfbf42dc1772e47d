// The driver API: allocations, pools, and what can be asked of a pointer.
#include "runtime/driver/driver.h"
#include "runtime/memory/allocation.h"

DRIVER_IN_CONTEXT(cuMemAlloc, (CUdeviceptr *, pointer), (size_t, size)) {
  return size ? cudaMalloc((void **)pointer, size) : cudaErrorInvalidValue;
}

DRIVER_IN_CONTEXT(cuMemAllocPitch, (CUdeviceptr *, pointer), (size_t *, pitch), (size_t, width),
                  (size_t, height), (unsigned, element_bytes)) {
  bool valid = width && height && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
  return valid ? cudaMallocPitch((void **)pointer, pitch, width, height) : cudaErrorInvalidValue;
}

DRIVER_IN_CONTEXT(cuMemAllocManaged, (CUdeviceptr *, pointer), (size_t, size), (unsigned, flags)) {
  return size ? cudaMallocManaged((void **)pointer, size, flags) : cudaErrorInvalidValue;
}

DRIVER_IN_CONTEXT(cuMemAllocHost, (void **, pointer), (size_t, size)) {
  return cudaMallocHost(pointer, size);
}

DRIVER_IN_CONTEXT(cuMemHostAlloc, (void **, pointer), (size_t, size), (unsigned, flags)) {
  return cudaHostAlloc(pointer, size, flags);
}

DRIVER(cuMemFree, (CUdeviceptr, pointer)) { return cudaFree((void *)pointer); }

DRIVER(cuMemFreeHost, (void *, pointer)) { return cudaFreeHost(pointer); }

DRIVER_IN_CONTEXT(cuMemGetInfo, (size_t *, available), (size_t *, total)) {
  return cudaMemGetInfo(available, total);
}

DRIVER_IN_CONTEXT(cuMemHostRegister, (void *, pointer), (size_t, size), (unsigned, flags)) {
  return cudaHostRegister(pointer, size, flags);
}

DRIVER(cuMemHostUnregister, (void *, pointer)) { return cudaHostUnregister(pointer); }

DRIVER_IN_CONTEXT(cuMemHostGetDevicePointer, (CUdeviceptr *, on_device), (void *, on_host),
                  (unsigned, flags)) {
  return cudaHostGetDevicePointer((void **)on_device, on_host, flags);
}

DRIVER(cuMemHostGetFlags, (unsigned *, flags), (void *, pointer)) {
  return cudaHostGetFlags(flags, pointer);
}

static Location location_of(CUmemLocation location) {
  return (Location){(enum cudaMemLocationType)location.type, location.id};
}

DRIVER_PTSZ(cuMemPrefetchAsync, (CUdeviceptr, pointer), (size_t, size), (CUmemLocation, location),
            (unsigned, flags), (CUstream, stream)) {
  return cudaMemPrefetchAsync((void *)pointer, size, location_of(location), flags, stream);
}

DRIVER_PTSZ(cuMemPrefetchBatchAsync, (CUdeviceptr *, pointers), (size_t *, sizes), (size_t, count),
            (CUmemLocation *, locations), (size_t *, first_indices), (size_t, location_count),
            (unsigned long long, flags), (CUstream, stream)) {
  return cudaMemPrefetchBatchAsync((void **)pointers, sizes, count, (Location *)locations,
                                   first_indices, location_count, flags, stream);
}

DRIVER_PTSZ(cuMemDiscardBatchAsync, (CUdeviceptr *, pointers), (size_t *, sizes), (size_t, count),
            (unsigned long long, flags), (CUstream, stream)) {
  return cudaMemDiscardBatchAsync((void **)pointers, sizes, count, flags, stream);
}

DRIVER_PTSZ(cuMemDiscardAndPrefetchBatchAsync, (CUdeviceptr *, pointers), (size_t *, sizes),
            (size_t, count), (CUmemLocation *, locations), (size_t *, first_indices),
            (size_t, location_count), (unsigned long long, flags), (CUstream, stream)) {
  return cudaMemDiscardAndPrefetchBatchAsync((void **)pointers, sizes, count, (Location *)locations,
                                             first_indices, location_count, flags, stream);
}

DRIVER(cuMemAdvise, (CUdeviceptr, pointer), (size_t, size), (CUmem_advise, advice),
       (CUmemLocation, location)) {
  return cudaMemAdvise((void *)pointer, size, (enum cudaMemoryAdvise)advice, location_of(location));
}

DRIVER(cuMemRangeGetAttribute, (void *, data), (size_t, data_size),
       (CUmem_range_attribute, attribute), (CUdeviceptr, pointer), (size_t, size)) {
  return cudaMemRangeGetAttribute(data, data_size, (enum cudaMemRangeAttribute)attribute,
                                  (void *)pointer, size);
}

DRIVER(cuMemRangeGetAttributes, (void **, data), (size_t *, data_sizes),
       (CUmem_range_attribute *, attributes), (size_t, count), (CUdeviceptr, pointer),
       (size_t, size)) {
  return cudaMemRangeGetAttributes(data, data_sizes, (enum cudaMemRangeAttribute *)attributes,
                                   count, (void *)pointer, size);
}

DRIVER_PTSZ(cuMemAllocAsync, (CUdeviceptr *, pointer), (size_t, size), (CUstream, stream)) {
  return cudaMallocAsync((void **)pointer, size, stream);
}

DRIVER_PTSZ(cuMemAllocFromPoolAsync, (CUdeviceptr *, pointer), (size_t, size), (CUmemoryPool, pool),
            (CUstream, stream)) {
  return cudaMallocFromPoolAsync((void **)pointer, size, pool, stream);
}

DRIVER_PTSZ(cuMemFreeAsync, (CUdeviceptr, pointer), (CUstream, stream)) {
  return cudaFreeAsync((void *)pointer, stream);
}

DRIVER(cuDeviceGetDefaultMemPool, (CUmemoryPool *, pool), (CUdevice, device)) {
  return cudaDeviceGetDefaultMemPool(pool, device);
}

DRIVER(cuMemGetDefaultMemPool, (CUmemoryPool *, pool), (CUmemLocation *, location),
       (CUmemAllocationType, type)) {
  return cudaMemGetDefaultMemPool(pool, (struct cudaMemLocation *)location,
                                  (enum cudaMemAllocationType)type);
}

DRIVER(cuDeviceGetMemPool, (CUmemoryPool *, pool), (CUdevice, device)) {
  return cudaDeviceGetMemPool(pool, device);
}

DRIVER(cuDeviceSetMemPool, (CUdevice, device), (CUmemoryPool, pool)) {
  return cudaDeviceSetMemPool(device, pool);
}

DRIVER(cuMemGetMemPool, (CUmemoryPool *, pool), (CUmemLocation *, location),
       (CUmemAllocationType, type)) {
  return cudaMemGetMemPool(pool, (Location *)location, (enum cudaMemAllocationType)type);
}

DRIVER(cuMemSetMemPool, (CUmemLocation *, location), (CUmemAllocationType, type),
       (CUmemoryPool, pool)) {
  return cudaMemSetMemPool((Location *)location, (enum cudaMemAllocationType)type, pool);
}

DRIVER(cuMemPoolCreate, (CUmemoryPool *, pool), (const CUmemPoolProps *, properties)) {
  return cudaMemPoolCreate(pool, (const struct cudaMemPoolProps *)properties);
}

DRIVER(cuMemPoolDestroy, (CUmemoryPool, pool)) { return cudaMemPoolDestroy(pool); }

DRIVER(cuMemPoolTrimTo, (CUmemoryPool, pool), (size_t, kept)) {
  return cudaMemPoolTrimTo(pool, kept);
}

DRIVER(cuMemPoolGetAttribute, (CUmemoryPool, pool), (CUmemPool_attribute, attribute),
       (void *, value)) {
  return cudaMemPoolGetAttribute(pool, (enum cudaMemPoolAttr)attribute, value);
}

DRIVER(cuMemPoolSetAttribute, (CUmemoryPool, pool), (CUmemPool_attribute, attribute),
       (void *, value)) {
  return cudaMemPoolSetAttribute(pool, (enum cudaMemPoolAttr)attribute, value);
}

DRIVER(cuMemPoolGetAccess, (CUmemAccess_flags *, flags), (CUmemoryPool, pool),
       (CUmemLocation *, location)) {
  return cudaMemPoolGetAccess((enum cudaMemAccessFlags *)flags, pool,
                              (struct cudaMemLocation *)location);
}

DRIVER(cuMemPoolSetAccess, (CUmemoryPool, pool), (const CUmemAccessDesc *, accesses),
       (size_t, count)) {
  return cudaMemPoolSetAccess(pool, (const struct cudaMemAccessDesc *)accesses, count);
}

DRIVER(cuMemGetAddressRange, (CUdeviceptr *, start), (size_t *, size), (CUdeviceptr, pointer)) {
  const Allocation *allocation = allocation_at((void *)pointer);
  if (!allocation) return cudaErrorSymbolNotFound;
  if (start) *start = allocation->object->address;
  if (size) *size = allocation->object->size;
  return cudaSuccess;
}

// Ordinary host memory has null and zero for everything.
static cudaError_t get_attribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer) {
  const Allocation *allocation = allocation_at((void *)pointer);
  const Object *object = allocation ? allocation->object : &(Object){.kind = OBJECT_PINNED};
  int device = allocation ? allocation->device->index : CU_DEVICE_INVALID;
  bool on_host = allocation && !address_is_on_device(pointer);
  unsigned *number = value;
  uint64_t *word = value;
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return API_RESULT(word, allocation ? (uint64_t)allocation->context : 0);
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return API_RESULT((int *)value, device);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    if (!allocation) return API_RESULT(number, 0);
    return API_RESULT(number,
                      object_is_on_host(object) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return API_RESULT(word, allocation ? pointer : 0);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER: return API_RESULT(word, on_host ? pointer : 0);
  // A boolean of one byte, which also sets a wider one that the caller zeroed.
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return API_RESULT((bool *)value, object->kind == OBJECT_MANAGED);
  case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return API_RESULT(word, object->address);
  case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return API_RESULT(word, object->size);
  case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
  case CU_POINTER_ATTRIBUTE_BUFFER_ID: return API_RESULT(word, allocation ? allocation->id : 0);
  case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    bool may_use = object->devices & device_bit(device_current());
    return API_RESULT(number, may_use ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0);
  case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
    return API_RESULT(number, CU_MEM_HANDLE_TYPE_NONE);
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    return API_RESULT(word, allocation ? (uint64_t)allocation->pool : 0);
  case CU_POINTER_ATTRIBUTE_MAPPED: return API_RESULT((bool *)value, allocation);
  case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    return API_RESULT((bool *)value, allocation && allocation->synchronizes_copies);
  case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
  case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: return API_RESULT((bool *)value, false);
  default: return cudaErrorNotSupported;
  }
}

DRIVER(cuPointerGetAttribute, (void *, value), (CUpointer_attribute, attribute),
       (CUdeviceptr, pointer)) {
  bool lacks_it = attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && address_is_on_device(pointer);
  if (!allocation_at((void *)pointer) || lacks_it) return cudaErrorInvalidValue;
  return get_attribute(value, attribute, pointer);
}

DRIVER(cuPointerGetAttributes, (unsigned, count), (CUpointer_attribute *, attributes),
       (void **, values), (CUdeviceptr, pointer)) {
  cudaError_t error = attributes && values ? cudaSuccess : cudaErrorInvalidValue;
  for (unsigned i = 0; i < count && !error; i++)
    error = get_attribute(values[i], attributes[i], pointer);
  return error;
}

DRIVER(cuPointerSetAttribute, (const void *, value), (CUpointer_attribute, attribute),
       (CUdeviceptr, pointer)) {
  Allocation *allocation = allocation_at((void *)pointer);
  if (!value || !allocation || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
    return cudaErrorInvalidValue;
  allocation->synchronizes_copies = *(const unsigned char *)value;
  return cudaSuccess;
}
