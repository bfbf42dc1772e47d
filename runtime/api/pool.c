// The stream-ordered allocator. Memory exists from the call that asks for it until its free runs.
#include "interp/base/containers.h"
#include "runtime/api/api.h"
#include "runtime/device/handle.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/issue.h"
#include "runtime/stream/stream_order.h"

typedef enum cudaMemAllocationType AllocationType;

// The pools of the host's memory and of managed memory: by whether they are managed, the type of
// their location, and its device.
typedef Pool *HostPools[2][cudaMemLocationTypeHostNuma + 1][MAX_DEVICES];
static HostPools default_host_pools, current_host_pools;

static bool is_on_device(const Pool *pool) {
  return !pool->managed && pool->location.type == cudaMemLocationTypeDevice;
}

static cudaError_t check_kind(const Location *location, AllocationType type) {
  if (!location || (type != cudaMemAllocationTypePinned && type != cudaMemAllocationTypeManaged) ||
      (unsigned)location->type > cudaMemLocationTypeHostNuma ||
      (location->type == cudaMemLocationTypeNone && type == cudaMemAllocationTypePinned))
    return cudaErrorInvalidValue;
  bool absent = location->type == cudaMemLocationTypeDevice && !device_at(location->id);
  return absent ? cudaErrorInvalidDevice : cudaSuccess;
}

// A pool's record is never freed, since its allocations may outlive it.
static Pool *create_pool(Location location, AllocationType type) {
  Pool *pool = allocate_zeroed(1, sizeof *pool);
  *pool = (Pool){.location = location,
                 .managed = type == cudaMemAllocationTypeManaged,
                 .reuse_policies = {true, true, true}};
  if (is_on_device(pool)) pool->accessible_from = device_bit(device_at(location.id));
  handle_add(pool, HANDLE_POOL, HANDLE_NO_DEVICE);
  return pool;
}

static Pool **pool_slot(Location location, AllocationType type, bool current) {
  bool managed = type == cudaMemAllocationTypeManaged;
  bool names_device = location.type == cudaMemLocationTypeDevice;
  if (managed || !names_device) {
    HostPools *pools = current ? &current_host_pools : &default_host_pools;
    return &(*pools)[managed][location.type][names_device ? location.id : 0];
  }
  Device *device = device_at(location.id);
  return current ? &device->current_pool : &device->default_pool;
}

static Pool *default_pool(Location location, AllocationType type) {
  Pool **slot = pool_slot(location, type, false);
  if (!*slot) {
    *slot = create_pool(location, type);
    (*slot)->is_default = true;
  }
  return *slot;
}

static Pool *current_pool(Location location, AllocationType type) {
  Pool *pool = *pool_slot(location, type, true);
  return pool && handle_is(pool, HANDLE_POOL) ? pool : default_pool(location, type);
}

static cudaError_t check_pool(const Pool *pool) {
  return handle_is(pool, HANDLE_POOL) ? cudaSuccess : cudaErrorInvalidValue;
}

API(cudaMemGetDefaultMemPool, (cudaMemPool_t *, pool), (Location *, location),
    (AllocationType, type)) {
  return check_kind(location, type) ?: API_RESULT(pool, default_pool(*location, type));
}

API(cudaMemGetMemPool, (cudaMemPool_t *, pool), (Location *, location), (AllocationType, type)) {
  return check_kind(location, type) ?: API_RESULT(pool, current_pool(*location, type));
}

API(cudaMemSetMemPool, (Location *, location), (AllocationType, type), (cudaMemPool_t, pool)) {
  cudaError_t error = check_kind(location, type) ?: check_pool(pool);
  if (error) return error;
  Pool **slot = pool_slot(*location, type, true);
  AllocationType own = pool->managed ? cudaMemAllocationTypeManaged : cudaMemAllocationTypePinned;
  if (slot != pool_slot(pool->location, own, true)) return cudaErrorInvalidValue;
  *slot = pool;
  return cudaSuccess;
}

API(cudaDeviceGetDefaultMemPool, (cudaMemPool_t *, pool), (int, device)) {
  return do_cudaMemGetDefaultMemPool(pool, &(Location){cudaMemLocationTypeDevice, device},
                                     cudaMemAllocationTypePinned);
}

API(cudaDeviceGetMemPool, (cudaMemPool_t *, pool), (int, device)) {
  return do_cudaMemGetMemPool(pool, &(Location){cudaMemLocationTypeDevice, device},
                              cudaMemAllocationTypePinned);
}

API(cudaDeviceSetMemPool, (int, device), (cudaMemPool_t, pool)) {
  return do_cudaMemSetMemPool(&(Location){cudaMemLocationTypeDevice, device},
                              cudaMemAllocationTypePinned, pool);
}

API(cudaMemPoolCreate, (cudaMemPool_t *, pool), (const struct cudaMemPoolProps *, properties)) {
  if (!pool || !properties) return cudaErrorInvalidValue;
  bool on_host = properties->location.type == cudaMemLocationTypeHost;
  if (properties->handleTypes) return on_host ? cudaErrorInvalidValue : cudaErrorNotSupported;
  cudaError_t error = check_kind(&properties->location, properties->allocType);
  if (error) return error;
  *pool = create_pool(properties->location, properties->allocType);
  (*pool)->max_size = properties->maxSize;
  return cudaSuccess;
}

API(cudaMemPoolDestroy, (cudaMemPool_t, pool)) {
  if (check_pool(pool) || pool->is_default) return cudaErrorInvalidValue;
  handle_remove(pool);
  return cudaSuccess;
}

// A pool is said to hold on to what it has used, up to `kept` bytes.
static uint64_t trim(Pool *pool, uint64_t kept) {
  uint64_t used = pool->used.current;
  if (pool->reserved.current > kept) pool->reserved.current = kept > used ? kept : used;
  return pool->reserved.current;
}

API(cudaMemPoolTrimTo, (cudaMemPool_t, pool), (size_t, kept)) {
  cudaError_t error = check_pool(pool);
  if (!error) trim(pool, kept);
  return error;
}

API(cudaMemPoolGetAttribute, (cudaMemPool_t, pool), (enum cudaMemPoolAttr, attribute),
    (void *, value)) {
  if (check_pool(pool)) return cudaErrorInvalidValue;
  uint64_t *bytes = value;
  switch (attribute) {
  case cudaMemPoolReuseFollowEventDependencies ... cudaMemPoolReuseAllowInternalDependencies:
    return API_RESULT((int *)value,
                      pool->reuse_policies[attribute - cudaMemPoolReuseFollowEventDependencies]);
  case cudaMemPoolAttrReleaseThreshold: return API_RESULT(bytes, pool->release_threshold);
  case cudaMemPoolAttrReservedMemCurrent:
    return API_RESULT(bytes, trim(pool, pool->release_threshold));
  case cudaMemPoolAttrReservedMemHigh: return API_RESULT(bytes, pool->reserved.high);
  case cudaMemPoolAttrUsedMemCurrent: return API_RESULT(bytes, pool->used.current);
  case cudaMemPoolAttrUsedMemHigh: return API_RESULT(bytes, pool->used.high);
  default: return cudaErrorInvalidValue;
  }
}

API(cudaMemPoolSetAttribute, (cudaMemPool_t, pool), (enum cudaMemPoolAttr, attribute),
    (void *, value)) {
  if (check_pool(pool) || !value) return cudaErrorInvalidValue;
  switch (attribute) {
  case cudaMemPoolReuseFollowEventDependencies ... cudaMemPoolReuseAllowInternalDependencies:
    pool->reuse_policies[attribute - cudaMemPoolReuseFollowEventDependencies] = *(int *)value;
    return cudaSuccess;
  case cudaMemPoolAttrReleaseThreshold:
    pool->release_threshold = *(uint64_t *)value;
    return cudaSuccess;
  case cudaMemPoolAttrReservedMemHigh: return usage_reset_high(&pool->reserved, value);
  case cudaMemPoolAttrUsedMemHigh: return usage_reset_high(&pool->used, value);
  default: return cudaErrorInvalidValue;
  }
}

API(cudaMemPoolSetAccess, (cudaMemPool_t, pool), (const struct cudaMemAccessDesc *, accesses),
    (size_t, count)) {
  if (check_pool(pool) || (count && !accesses)) return cudaErrorInvalidValue;
  uint32_t allowed = pool->accessible_from;
  for (size_t i = 0; i < count; i++) {
    if (accesses[i].location.type != cudaMemLocationTypeDevice) return cudaErrorInvalidValue;
    const Device *device = device_at(accesses[i].location.id);
    bool grants = accesses[i].flags != cudaMemAccessFlagsProtNone;
    if (!device || (!grants && is_on_device(pool) && device->index == pool->location.id))
      return cudaErrorInvalidDevice;
    allowed = grants ? allowed | device_bit(device) : allowed & ~device_bit(device);
  }
  pool->accessible_from = allowed;
  if (is_on_device(pool)) allocations_update_access(device_at(pool->location.id));
  return cudaSuccess;
}

API(cudaMemPoolGetAccess, (enum cudaMemAccessFlags *, flags), (cudaMemPool_t, pool),
    (Location *, location)) {
  cudaError_t error = check_pool(pool) ?: check_kind(location, cudaMemAllocationTypePinned);
  if (error) return error;
  bool allowed = location->type == cudaMemLocationTypeDevice
                     ? pool->managed || (pool->accessible_from >> location->id & 1)
                     : !is_on_device(pool);
  return API_RESULT(flags, allowed ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone);
}

static cudaError_t allocate(void **pointer, size_t size, Pool *pool, Stream *stream) {
  cudaError_t error = API_RESULT(pointer, nullptr);
  if (error || !size) return error;
  Device *device = is_on_device(pool) ? device_at(pool->location.id) : stream->device;
  if (stream->capture) {
    if (!is_on_device(pool)) return capture_invalidate(stream->capture);
    Operation operation = operation_begin(&ALLOCATE_OPERATION);
    operation.allocation = allocation_create(ALLOCATION_GRAPH, device, size, nullptr);
    if (!operation.allocation) return cudaErrorMemoryAllocation;
    *pointer = allocation_pointer(operation.allocation);
    return stream_enqueue(stream, &operation);
  }
  if (pool->max_size && (size > pool->max_size || pool->used.current + size > pool->max_size))
    return call_fails(cudaErrorMemoryAllocation, "raise the pool's maxSize, or free some memory",
                      "it asks for %zu bytes, and the pool has %lu of its %lu in use", size,
                      (uint64_t)pool->used.current, pool->max_size);
  AllocationKind kind = pool->managed ? ALLOCATION_MANAGED : ALLOCATION_PINNED;
  if (is_on_device(pool)) kind = ALLOCATION_DEVICE;
  Allocation *allocation = allocation_create(kind, device, size, pool);
  // The host runs far ahead of a simulated device, so frees that are queued may hold the room.
  if (!allocation && !device_wait(stream->device, stream->last))
    allocation = allocation_create(kind, device, size, pool);
  if (!allocation) return cudaErrorMemoryAllocation;
  uint64_t used = pool->used.current, reserved = pool->reserved.current;
  if (used > reserved) usage_add(&pool->reserved, used - reserved);
  *pointer = allocation_pointer(allocation);
  stream_order_allocation(stream, allocation->object);
  return cudaSuccess;
}

API_PTSZ(cudaMallocFromPoolAsync, (void **, pointer), (size_t, size), (cudaMemPool_t, pool),
         (cudaStream_t, handle)) {
  Stream *stream;
  return check_pool(pool) ?: stream_use(handle, &stream) ?: allocate(pointer, size, pool, stream);
}

API_PTSZ(cudaMallocAsync, (void **, pointer), (size_t, size), (cudaStream_t, handle)) {
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (error) return error;
  Location location = {cudaMemLocationTypeDevice, stream->device->index};
  return allocate(pointer, size, current_pool(location, cudaMemAllocationTypePinned), stream);
}

API_PTSZ(cudaFreeAsync, (void *, pointer), (cudaStream_t, handle)) {
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (error || !pointer) return error;
  Operation operation;
  if (stream->capture)
    return graph_prepare_free(&operation, stream->capture->graph, pointer)
               ?: stream_enqueue(stream, &operation);
  const Allocation *pooled = allocation_or_reservation_at(pointer);
  unsigned kinds = 1 << ALLOCATION_DEVICE | 1 << ALLOCATION_GRAPH;
  Allocation *allocation =
      allocation_to_free(pointer, pooled && pooled->pool ? 1U << pooled->kind : kinds);
  if (!allocation) return cudaErrorInvalidValue;
  allocation->free_is_queued = true;
  operation = operation_begin(&FREE_OPERATION);
  operation.allocation = allocation_retain(allocation);
  return stream_enqueue(stream, &operation);
}
