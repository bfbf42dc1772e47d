// The memory that the host allocates or registers. All functions are thread-safe.
#pragma once

#include "runtime/device/context.h"

typedef enum AllocationKind : uint8_t {
  ALLOCATION_DEVICE,
  ALLOCATION_MANAGED,
  ALLOCATION_PINNED,
  ALLOCATION_REGISTERED,
  ALLOCATION_LENT,    // the host's memory at a device address
  ALLOCATION_GRAPH,   // keeps its address while graphs allocate and free it again and again
  ALLOCATION_VIRTUAL, // what is mapped of one of the driver's reservations
  ALLOCATION_ARRAY,
  ALLOCATION_VARIABLE,
  ALLOCATION_DESCRIPTOR, // of a texture or surface
} AllocationKind;

// Pools keep no memory of their own, so that each allocation has a fresh address.
struct CUmemPoolHandle_st {
  struct cudaMemLocation location;
  bool managed, is_default;
  uint64_t max_size, release_threshold;
  int reuse_policies[3];
  uint32_t accessible_from;
  Usage used, reserved;
};

// What cudaMemAdvise and cudaMemPrefetchAsync were told. It holds for a whole allocation.
typedef struct Advice {
  bool read_mostly;
  struct cudaMemLocation preferred, last_prefetch;
  uint64_t accessed_by; // bit 0 is the host, bit d + 1 device d
} Advice;

typedef struct Allocation Allocation;
struct Allocation {
  Object *object;
  AllocationKind kind;
  Device *device;
  Context *context; // null if it belongs to none, and so outlives them all
  Pool *pool;
  uint64_t id; // no other has ever had it
  unsigned flags;
  _Atomic bool synchronizes_copies; // as cudaDeviceSyncMemops does for all of a context's
  // In the order of the host's calls; so also of graph memory that is not yet allocated.
  bool free_is_queued;
  bool may_leak, was_held_at_exit;
  bool freed_by_own_graph, freed_by_other_graph; // graph memory: where it has free nodes
  Advice advice;
  void *details; // freed with it
  _Atomic unsigned references;
  Allocation *previous, *next;
};

// Null when there is no room. Graph memory starts out freed, and the caller holds a reference.
Allocation *allocation_create(AllocationKind kind, Device *device, uint64_t size, Pool *pool);
// Null if the range overlaps another.
Allocation *allocation_register(Device *device, void *host, uint64_t size);
// See memory_lend. Null when there is no room.
Allocation *allocation_lend(Device *device, void *host, uint64_t size);
// Lets some devices use the caller's storage at addresses that the caller has reserved.
Allocation *allocation_map(Device *device, void *address, uint64_t size, void *storage,
                           uint32_t devices);
// Takes charge of a module's variable.
Allocation *allocation_add_variable(Device *device, Object *object);

// Frees the memory. Kernels that are running keep its storage until they end.
void allocation_free(Allocation *allocation, const HostStack *freed_at);
// Allocates graph memory again.
void allocation_revive(Allocation *allocation);

// A reference keeps the record, and the address of graph memory.
Allocation *allocation_retain(Allocation *allocation);
void allocation_release(Allocation *allocation);

// The object, live or freed, that a pointer from the host is meant for. Null for ordinary memory.
Object *allocation_object_at(uint64_t address);
// Whether the host cannot touch the address, since it is a device's.
bool address_is_on_device(uint64_t address);
// The live allocation that holds the address, or null.
Allocation *allocation_at(const void *pointer);
// The same, or graph memory that is not allocated just now.
Allocation *allocation_or_reservation_at(const void *pointer);

// The allocation that starts at the pointer, if its kind has a bit in `kinds`. Otherwise reports
// the bad free and returns null.
Allocation *allocation_to_free(const void *pointer, unsigned kinds);

// Applies a change in the access that a device or its pools grant.
void allocations_update_access(Device *device);
// All but its variables, which go with their module or their device.
void allocations_free_context(const Context *context);
// What the device's contexts share: its variables and its heap.
void allocations_free_device(const Device *device);
// What the context holds now will not be reported.
void allocations_excuse_leaks(const Context *context);

// An stb_ds array of those of one device, or of all. Each has been retained.
Allocation **allocations_live(const Device *device);
// Whether it is a leak if the program ends now.
bool allocation_needs_free(const Allocation *allocation);
// Advice, or null. The allocation is null if the object has none.
const char *allocation_how_to_free(const Object *object, const Allocation *allocation);

static inline void *allocation_pointer(const Allocation *allocation) {
  return (void *)allocation->object->address;
}

static inline bool object_is_on_host(const Object *object) {
  return !object || object->kind == OBJECT_PINNED;
}
