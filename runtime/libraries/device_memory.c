// Allocates and frees for a library's function, which holds the API lock and so cannot call CUDA's.
#include "runtime/libraries/device_memory.h"

#include "runtime/stream/stream.h"

void *library_allocate(Device *device, size_t size, bool is_private) {
  Allocation *allocation = allocation_create(ALLOCATION_DEVICE, device, size, nullptr);
  if (!allocation) return nullptr;
  allocation->may_leak = is_private;
  return allocation_pointer(allocation);
}

void library_free(const void *pointer) {
  Allocation *allocation = allocation_at(pointer);
  if (allocation) streams_synchronize_users(allocation->object->devices);
  allocation = allocation_at(pointer); // other threads ran during the wait
  if (!allocation) return;
  HostStack stack;
  host_stack_capture(&stack);
  allocation->free_is_queued = true;
  allocation_free(allocation, &stack);
}
