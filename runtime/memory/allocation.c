// Allocates and frees device, managed and pinned memory, and reports bad frees.
#include "runtime/memory/allocation.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/library/heap.h"
#include "interp/run/run.h"
#include "runtime/device/failed_call.h"
#include "runtime/memory/host_memory.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation all = {.previous = &all, .next = &all};
// The owner of what the end of a context freed, which destructors often free again.
static char freed_by_reset;

static bool is_mapped(AllocationKind kind) {
  return kind == ALLOCATION_MANAGED || kind == ALLOCATION_PINNED;
}

static bool uses_device_memory(AllocationKind kind) {
  return kind == ALLOCATION_DEVICE || kind == ALLOCATION_GRAPH || kind == ALLOCATION_ARRAY;
}

static void update_access(Allocation *allocation) {
  if (allocation->kind != ALLOCATION_DEVICE && allocation->kind != ALLOCATION_ARRAY) return;
  uint32_t devices =
      allocation->pool ? allocation->pool->accessible_from : allocation->device->accessible_from;
  // A kernel may be reading it.
  __atomic_store_n(&allocation->object->devices, devices, __ATOMIC_RELAXED);
}

// A managed variable is the program's own storage, and all devices share it. What the
// stream-ordered allocator gave, or the program mapped or lent, belongs to no context either.
static bool has_context(const Allocation *allocation) {
  if (allocation->kind == ALLOCATION_VARIABLE) return allocation->object->kind != OBJECT_MANAGED;
  return !allocation->pool && allocation->kind != ALLOCATION_GRAPH &&
         allocation->kind != ALLOCATION_VIRTUAL && allocation->kind != ALLOCATION_LENT;
}

static Allocation *add_record(AllocationKind kind, Device *device, Object *object, Pool *pool) {
  static _Atomic uint64_t last_id;
  Allocation *allocation = allocate_zeroed(1, sizeof *allocation);
  *allocation =
      (Allocation){.object = object, .kind = kind, .device = device, .pool = pool, .id = ++last_id};
  if (has_context(allocation)) allocation->context = context_on(device);
  allocation->references = 1;
  object->owner = allocation;
  update_access(allocation);
  if (kind != ALLOCATION_VARIABLE) host_stack_capture(&object->allocated);
  if (object->kind == OBJECT_MANAGED || object->kind == OBJECT_PINNED) work_note_shared_memory();
  pthread_mutex_lock(&lock);
  allocation->previous = all.previous;
  allocation->next = &all;
  all.previous = all.previous->next = allocation;
  pthread_mutex_unlock(&lock);
  return allocation;
}

static void begin_life(Allocation *allocation) {
  uint64_t size = allocation->object->size;
  if (uses_device_memory(allocation->kind)) usage_add(&allocation->device->memory, size);
  if (allocation->kind == ALLOCATION_GRAPH) usage_add(&allocation->device->graph_memory, size);
  if (allocation->pool) usage_add(&allocation->pool->used, size);
  if (!allocation->object->name) engine_allocation_begin(run_engine(), allocation->object);
}

static Allocation *refuse_size(AllocationKind kind, const Device *device, uint64_t size) {
  cudaError_t error = cudaErrorMemoryAllocation;
  uint64_t available = device_available_bytes(device);
  if ((int64_t)size < 0)
    call_fails(error, "compute the size in size_t, since a product of ints may overflow",
               "it asks for %lu bytes, which is %ld taken as unsigned", size, (int64_t)size);
  else if (uses_device_memory(kind) && size > available)
    call_fails(error, "check the size, and free what is no longer needed",
               "it asks for %lu bytes, and device %d has %lu free", size, device->index, available);
  else
    call_fails(error, "check the size", "the host has no room for %lu bytes", size);
  return nullptr;
}

Allocation *allocation_create(AllocationKind kind, Device *device, uint64_t size, Pool *pool) {
  if (!host_has_room(size) ||
      (uses_device_memory(kind) && device->memory.current + size > DEVICE_MEMORY_BYTES))
    return refuse_size(kind, device, size);
  Object *object;
  if (is_mapped(kind))
    object =
        host_memory_allocate(kind == ALLOCATION_MANAGED ? OBJECT_MANAGED : OBJECT_PINNED, size);
  else
    object = memory_allocate(kind == ALLOCATION_DESCRIPTOR ? OBJECT_CONSTANT : OBJECT_DEVICE, size);
  if (!object) return refuse_size(kind, device, size);
  Allocation *allocation = add_record(kind, device, object, pool);
  if (kind == ALLOCATION_GRAPH)
    object->freed = allocation->free_is_queued = true;
  else
    begin_life(allocation);
  return allocation;
}

static Allocation *add_host_range(AllocationKind kind, Device *device, Object *object) {
  if (!object) return nullptr;
  Allocation *allocation = add_record(kind, device, object, nullptr);
  begin_life(allocation);
  return allocation;
}

Allocation *allocation_register(Device *device, void *host, uint64_t size) {
  return add_host_range(ALLOCATION_REGISTERED, device, memory_adopt(OBJECT_PINNED, host, size));
}

Allocation *allocation_lend(Device *device, void *host, uint64_t size) {
  return add_host_range(ALLOCATION_LENT, device, memory_lend(host, size));
}

Allocation *allocation_map(Device *device, void *address, uint64_t size, void *storage,
                           uint32_t devices) {
  // Like a variable it counts as written, for its storage may have been under other addresses.
  Object *object = memory_adopt(OBJECT_VARIABLE, address, size);
  if (!object) return nullptr;
  object->storage = storage;
  object->devices = devices;
  Allocation *allocation = add_record(ALLOCATION_VIRTUAL, device, object, nullptr);
  begin_life(allocation);
  return allocation;
}

Allocation *allocation_add_variable(Device *device, Object *object) {
  Allocation *allocation = add_record(ALLOCATION_VARIABLE, device, object, nullptr);
  begin_life(allocation);
  return allocation;
}

void allocation_revive(Allocation *allocation) {
  if (!allocation->object->freed) return;
  allocation_retain(allocation)->object->freed = false;
  begin_life(allocation);
}

Allocation *allocation_retain(Allocation *allocation) {
  allocation->references++;
  return allocation;
}

static void release_storage(void *argument) {
  Allocation *allocation = argument;
  Object *object = allocation->object;
  if (allocation->kind != ALLOCATION_GRAPH) engine_object_end(run_engine(), object);
  (is_mapped(allocation->kind) ? host_memory_free : memory_free)(object);
  free(allocation->details);
  free(allocation);
}

void allocation_release(Allocation *allocation) {
  if (--allocation->references) return;
  pthread_mutex_lock(&lock);
  allocation->previous->next = allocation->next;
  allocation->next->previous = allocation->previous;
  if (allocation->object->owner == allocation) allocation->object->owner = nullptr;
  pthread_mutex_unlock(&lock);
  // Such a range may be registered or mapped again at once, and its storage is not ours to lose.
  bool is_managed_variable =
      allocation->kind == ALLOCATION_VARIABLE && allocation->object->kind == OBJECT_MANAGED;
  if (allocation->kind == ALLOCATION_REGISTERED || allocation->kind == ALLOCATION_VIRTUAL ||
      is_managed_variable)
    release_storage(allocation);
  else
    work_when_unused(release_storage, allocation);
}

void allocation_free(Allocation *allocation, const HostStack *freed_at) {
  Object *object = allocation->object;
  if (object->freed) return;
  object->freed_at = *freed_at;
  object->freed = true;
  if (uses_device_memory(allocation->kind)) allocation->device->memory.current -= object->size;
  if (allocation->pool) allocation->pool->used.current -= object->size;
  if (allocation->kind == ALLOCATION_GRAPH) {
    allocation->device->graph_memory.current -= object->size;
    engine_object_end(run_engine(), object);
  }
  allocation_release(allocation);
}

Object *allocation_object_at(uint64_t address) {
  Object *object = memory_find(address);
  if (!object || memory_is_device_address(address)) return object;
  if (object->freed) return host_memory_was_freed(address) ? object : nullptr;
  const Allocation *allocation = object->owner;
  bool has_slack = allocation && is_mapped(allocation->kind);
  uint64_t extent = has_slack ? host_memory_extent(object->size) : object->size;
  return address - object->address < extent ? object : nullptr;
}

bool address_is_on_device(uint64_t address) {
  if (memory_is_device_address(address)) return true;
  const Object *object = allocation_object_at(address);
  return object && object->kind == OBJECT_VARIABLE;
}

static Allocation *owner_of(const Object *object) {
  if (!object || object->kind == OBJECT_HEAP || object->owner == &freed_by_reset) return nullptr;
  return object->owner;
}

Allocation *allocation_or_reservation_at(const void *pointer) {
  Object *object = allocation_object_at((uint64_t)pointer);
  Allocation *allocation = owner_of(object);
  if (!allocation || (uint64_t)pointer - object->address >= object->size) return nullptr;
  return allocation->kind == ALLOCATION_GRAPH || !object->freed ? allocation : nullptr;
}

Allocation *allocation_at(const void *pointer) {
  Allocation *allocation = allocation_or_reservation_at(pointer);
  return allocation && !allocation->object->freed ? allocation : nullptr;
}

const char *allocation_how_to_free(const Object *object, const Allocation *allocation) {
  if (object->kind == OBJECT_HEAP) return "call free in device code";
  if (!allocation) return nullptr;
  switch (allocation->kind) {
  case ALLOCATION_DEVICE:
  case ALLOCATION_MANAGED:
  case ALLOCATION_LENT:
  case ALLOCATION_GRAPH: return "pass the allocation's own pointer to cudaFree";
  case ALLOCATION_PINNED: return "pass the allocation's own pointer to cudaFreeHost";
  case ALLOCATION_REGISTERED: return "pass the start of the range to cudaHostUnregister";
  case ALLOCATION_VIRTUAL: return "call cuMemUnmap";
  case ALLOCATION_ARRAY: return "call cudaFreeArray or cudaFreeMipmappedArray";
  default: return "free only what was allocated";
  }
}

static void report_bad_free(uint64_t address, const Object *object) {
  const char *call = host_thread()->call;
  const Allocation *allocation = owner_of(object);
  HostStack stack;
  host_stack_capture(&stack);
  Finding finding = {.kind = FINDING_INVALID_ADDRESS, .location = host_stack_locate(&stack)};
  if (!object) {
    finding.message = format_string("%s is given a pointer that CUDA did not allocate", call);
    finding.advice = "free memory with the function that matches its allocation";
    finding_report(&finding);
    return;
  }
  char *description = object_describe(object);
  if (object->freed || (allocation && allocation->free_is_queued)) {
    finding.kind = FINDING_USE_AFTER_FREE;
    finding.message = format_string("%s frees %s a second time", call, description);
    finding.advice = "free each allocation once";
  } else {
    finding.message = address == object->address
                          ? format_string("%s cannot free %s", call, description)
                          : format_string("%s is given a pointer %ld bytes from the start of %s",
                                          call, (int64_t)(address - object->address), description);
    finding.advice = allocation_how_to_free(object, allocation);
  }
  free(description);
  object_add_notes(object, &finding);
  finding_report(&finding);
}

Allocation *allocation_to_free(const void *pointer, unsigned kinds) {
  Allocation *allocation = allocation_or_reservation_at(pointer);
  if (allocation && allocation_pointer(allocation) == pointer && (kinds >> allocation->kind & 1) &&
      !allocation->free_is_queued)
    return allocation;
  Object *object = allocation_object_at((uint64_t)pointer);
  if (!object || object->owner != &freed_by_reset) report_bad_free((uint64_t)pointer, object);
  call_fails_quietly(cudaErrorInvalidValue);
  return nullptr;
}

void allocations_update_access(Device *device) {
  pthread_mutex_lock(&lock);
  for (Allocation *each = all.next; each != &all; each = each->next)
    if (each->device == device) update_access(each);
  pthread_mutex_unlock(&lock);
}

Allocation **allocations_live(const Device *device) {
  Allocation **found = nullptr;
  pthread_mutex_lock(&lock);
  for (Allocation *each = all.next; each != &all; each = each->next)
    if ((!device || each->device == device) && !each->object->freed)
      arrput(found, allocation_retain(each));
  pthread_mutex_unlock(&lock);
  return found;
}

// Frees what one context holds on the device, or with no context the device's variables.
static void free_for_reset(const Device *device, const Context *context, const HostStack *stack) {
  Allocation **live = allocations_live(device);
  for (size_t i = 0; i < arrlenu(live); i++) {
    const Context *owner = live[i]->kind == ALLOCATION_VARIABLE ? nullptr : live[i]->context;
    if (live[i]->context && owner == context) {
      live[i]->object->owner = &freed_by_reset;
      allocation_free(live[i], stack);
    }
    allocation_release(live[i]);
  }
  arrfree(live);
}

void allocations_free_context(const Context *context) {
  HostStack stack;
  host_stack_capture(&stack);
  free_for_reset(context->device, context, &stack);
}

void allocations_free_device(const Device *device) {
  HostStack stack;
  host_stack_capture(&stack);
  free_for_reset(device, nullptr, &stack);
  Object **heap = heap_take_all((unsigned)device->index);
  for (size_t i = 0; i < arrlenu(heap); i++) {
    heap[i]->freed_at = stack;
    engine_object_end(run_engine(), heap[i]);
    memory_free(heap[i]);
  }
  arrfree(heap);
}

void allocations_excuse_leaks(const Context *context) {
  pthread_mutex_lock(&lock);
  for (Allocation *each = all.next; each != &all; each = each->next)
    if (each->context == context) each->may_leak = true;
  pthread_mutex_unlock(&lock);
}

bool allocation_needs_free(const Allocation *allocation) {
  return (uses_device_memory(allocation->kind) || is_mapped(allocation->kind)) &&
         !allocation->free_is_queued && !allocation->may_leak;
}
