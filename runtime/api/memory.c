// Memory management: device, managed and pinned memory, and what can be asked of a pointer.
#include "interp/run/run.h"
#include "runtime/api/api.h"
#include "runtime/graph/capture.h"
#include "runtime/memory/symbol.h"
#include "runtime/stream/stream_order.h"

#include <stdckdint.h>

enum { PITCH_ALIGNMENT = 512 };

static cudaError_t allocate(void **pointer, AllocationKind kind, size_t size, unsigned flags) {
  cudaError_t error = API_RESULT(pointer, nullptr) ?: capture_check_unsafe_call();
  if (error || !size) return error;
  Allocation *allocation = allocation_create(kind, device_current(), size, nullptr);
  if (!allocation) return cudaErrorMemoryAllocation;
  allocation->flags = flags;
  *pointer = allocation_pointer(allocation);
  return cudaSuccess;
}

API(cudaMalloc, (void **, pointer), (size_t, size)) {
  return allocate(pointer, ALLOCATION_DEVICE, size, 0);
}

API(cudaMallocPitch, (void **, pointer), (size_t *, pitch), (size_t, width), (size_t, height)) {
  size_t padded, size;
  if (!pitch) return cudaErrorInvalidValue;
  if (ckd_add(&padded, width, PITCH_ALIGNMENT - 1)) return cudaErrorMemoryAllocation;
  *pitch = padded / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
  return ckd_mul(&size, *pitch, height) ? cudaErrorMemoryAllocation : do_cudaMalloc(pointer, size);
}

API(cudaMalloc3D, (struct cudaPitchedPtr *, pitched), (Extent, extent)) {
  size_t rows;
  if (!pitched) return cudaErrorInvalidValue;
  if (ckd_mul(&rows, extent.height, extent.depth)) return cudaErrorMemoryAllocation;
  *pitched = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
  return do_cudaMallocPitch(&pitched->ptr, &pitched->pitch, extent.width, rows);
}

API(cudaMallocManaged, (void **, pointer), (size_t, size), (unsigned, flags)) {
  if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) return cudaErrorInvalidValue;
  return allocate(pointer, ALLOCATION_MANAGED, size, flags);
}

API(cudaHostAlloc, (void **, pointer), (size_t, size), (unsigned, flags)) {
  if (flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
    return cudaErrorInvalidValue;
  return allocate(pointer, ALLOCATION_PINNED, size, flags);
}

API(cudaMallocHost, (void **, pointer), (size_t, size)) {
  return do_cudaHostAlloc(pointer, size, cudaHostAllocDefault);
}

// Waits first for each device that may be using the memory. CUDA promises no such wait for a pool's
// memory, so a seed exposes a program that counts on it.
static cudaError_t free_when_idle(const void *pointer, unsigned kinds) {
  if (!pointer) return cudaSuccess;
  const Allocation *early = allocation_or_reservation_at(pointer);
  bool waits = early && !(early->pool && run_options()->seeded);
  cudaError_t error = capture_check_unsafe_call();
  if (error) return error;
  if (early && early->pool && !early->free_is_queued) stream_order_note_host_free(early->object);
  error = streams_synchronize_users(waits ? early->object->devices : 0);
  if (error) return error;
  Allocation *allocation = allocation_to_free(pointer, kinds);
  if (!allocation) return cudaErrorInvalidValue;
  HostStack stack;
  host_stack_capture(&stack);
  allocation->free_is_queued = true;
  allocation_free(allocation, &stack);
  return cudaSuccess;
}

API(cudaFree, (void *, pointer)) {
  return free_when_idle(pointer, 1 << ALLOCATION_DEVICE | 1 << ALLOCATION_MANAGED |
                                     1 << ALLOCATION_GRAPH | 1 << ALLOCATION_LENT);
}

API(cudaFreeHost, (void *, pointer)) { return free_when_idle(pointer, 1 << ALLOCATION_PINNED); }

API(cudaHostRegister, (void *, pointer), (size_t, size), (unsigned, flags)) {
  unsigned known = cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory |
                   cudaHostRegisterReadOnly;
  uint64_t end;
  if (!pointer || !size || (flags & ~known) || ckd_add(&end, (uint64_t)pointer, size) ||
      address_is_on_device((uint64_t)pointer))
    return cudaErrorInvalidValue;
  Allocation *allocation = allocation_register(device_current(), pointer, size);
  if (!allocation) return cudaErrorHostMemoryAlreadyRegistered;
  allocation->flags = flags & cudaHostRegisterPortable;
  return cudaSuccess;
}

API(cudaHostUnregister, (void *, pointer)) {
  if (!pointer) return cudaErrorInvalidValue;
  const Allocation *allocation = allocation_at(pointer);
  if (!allocation || allocation->kind != ALLOCATION_REGISTERED ||
      allocation_pointer(allocation) != pointer)
    return cudaErrorHostMemoryNotRegistered;
  return free_when_idle(pointer, 1 << ALLOCATION_REGISTERED);
}

API(cudaHostGetDevicePointer, (void **, on_device), (void *, on_host), (unsigned, flags)) {
  if (flags) return cudaErrorInvalidValue;
  if (!allocation_at(on_host) || address_is_on_device((uint64_t)on_host))
    return call_fails(cudaErrorInvalidValue, "use cudaHostAlloc, or call cudaHostRegister first",
                      "the pointer is not to pinned memory");
  return API_RESULT(on_device, on_host);
}

API(cudaHostGetFlags, (unsigned *, flags), (void *, pointer)) {
  const Allocation *allocation = allocation_at(pointer);
  if (!allocation || !object_is_on_host(allocation->object)) return cudaErrorInvalidValue;
  return API_RESULT(flags, allocation->flags | cudaHostAllocMapped);
}

API(cudaMemGetInfo, (size_t *, available), (size_t *, total)) {
  if (available) *available = device_available_bytes(device_current());
  if (total) *total = DEVICE_MEMORY_BYTES;
  return cudaSuccess;
}

API(cudaGetSymbolAddress, (void **, pointer), (const void *, symbol)) {
  char *address;
  size_t size;
  return symbol_find(symbol, &address, &size) ?: API_RESULT(pointer, address);
}

API(cudaGetSymbolSize, (size_t *, result), (const void *, symbol)) {
  char *address;
  size_t size;
  return symbol_find(symbol, &address, &size) ?: API_RESULT(result, size);
}

API(cudaPointerGetAttributes, (struct cudaPointerAttributes *, attributes),
    (const void *, pointer)) {
  if (!attributes) return cudaErrorInvalidValue;
  const Allocation *allocation = allocation_or_reservation_at(pointer);
  *attributes = (struct cudaPointerAttributes){.device = cudaInvalidDeviceId};
  if (!address_is_on_device((uint64_t)pointer)) attributes->hostPointer = (void *)pointer;
  if (!allocation) return cudaSuccess;
  const Object *object = allocation->object;
  attributes->device = allocation->device->index;
  attributes->type = object->kind == OBJECT_MANAGED ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
  if (object_is_on_host(object)) attributes->type = cudaMemoryTypeHost;
  if (object->devices & device_bit(device_current())) attributes->devicePointer = (void *)pointer;
  return cudaSuccess;
}
