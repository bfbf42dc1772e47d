// Advice on managed memory, and prefetching. Nothing moves, but the program can read back what it
// said.
#include "runtime/api/api.h"
#include "runtime/api/batch.h"
#include "runtime/graph/issue.h"
#include "runtime/stream/stream.h"

static cudaError_t find_advice(const void *pointer, size_t size, Advice **advice) {
  Allocation *allocation = allocation_at(pointer);
  if (!pointer) return call_is_given_null(cudaErrorInvalidValue, "pointer");
  if (!allocation || allocation->object->kind != OBJECT_MANAGED)
    return call_fails(cudaErrorInvalidValue, "allocate it with cudaMallocManaged, or drop the call",
                      "the pointer is not to managed memory");
  const Object *object = allocation->object;
  if (!size || !object_holds(object, (uint64_t)pointer, size))
    return call_fails(cudaErrorInvalidValue, "check the size, which is in bytes",
                      "it is given %zu bytes at offset %lu of %lu", size,
                      (uint64_t)pointer - object->address, object->size);
  *advice = &allocation->advice;
  return cudaSuccess;
}

static cudaError_t check_location(Location location) {
  if (location.type == cudaMemLocationTypeDevice)
    return device_at(location.id) ? cudaSuccess : cudaErrorInvalidDevice;
  bool on_host = location.type >= cudaMemLocationTypeHost &&
                 location.type <= cudaMemLocationTypeHostNumaCurrent;
  return on_host ? cudaSuccess : cudaErrorInvalidValue;
}

static int location_device(Location location) {
  if (location.type == cudaMemLocationTypeInvalid) return cudaInvalidDeviceId;
  return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

API_PTSZ(cudaMemPrefetchAsync, (const void *, pointer), (size_t, size), (Location, location),
         (unsigned, flags), (cudaStream_t, handle)) {
  if (flags) return cudaErrorInvalidValue;
  Stream *stream;
  Advice *advice;
  cudaError_t error = stream_use(handle, &stream) ?: check_location(location);
  if (!error) error = find_advice(pointer, size, &advice);
  if (!error) advice->last_prefetch = location;
  return error;
}

API_PTSZ(cudaMemPrefetchBatchAsync, (void **, pointers), (size_t *, sizes), (size_t, count),
         (Location *, locations), (size_t *, first_indices), (size_t, location_count),
         (unsigned long long, flags), (cudaStream_t, handle)) {
  if (!pointers || !sizes || !locations || flags ||
      !batch_is_valid(first_indices, location_count, count))
    return cudaErrorInvalidValue;
  cudaError_t error = cudaSuccess;
  for (size_t i = 0, group = 0; i < count && !error; i++) {
    group = batch_group(first_indices, location_count, group, i);
    error = do_cudaMemPrefetchAsync(pointers[i], sizes[i], locations[group], 0, handle);
  }
  return error;
}

// The contents become indeterminate, so they may stay as they are.
API_PTSZ(cudaMemDiscardBatchAsync, (void **, pointers), (size_t *, sizes), (size_t, count),
         (unsigned long long, flags), (cudaStream_t, handle)) {
  if (!pointers || !sizes || !count || flags) return cudaErrorInvalidValue;
  cudaError_t error = stream_use(handle, &(Stream *){});
  for (size_t i = 0; i < count && !error; i++)
    error = find_advice(pointers[i], sizes[i], &(Advice *){});
  return error;
}

API_PTSZ(cudaMemDiscardAndPrefetchBatchAsync, (void **, pointers), (size_t *, sizes),
         (size_t, count), (Location *, locations), (size_t *, first_indices),
         (size_t, location_count), (unsigned long long, flags), (cudaStream_t, handle)) {
  return do_cudaMemPrefetchBatchAsync(pointers, sizes, count, locations, first_indices,
                                      location_count, flags, handle);
}

API(cudaMemAdvise, (const void *, pointer), (size_t, size), (enum cudaMemoryAdvise, what),
    (Location, location)) {
  bool needs_location = what == cudaMemAdviseSetPreferredLocation ||
                        what == cudaMemAdviseSetAccessedBy || what == cudaMemAdviseUnsetAccessedBy;
  Advice *advice;
  cudaError_t error = find_advice(pointer, size, &advice);
  if (!error && needs_location) error = check_location(location);
  if (error) return error;
  uint64_t bit = needs_location ? 1ULL << (location_device(location) + 1) : 0;
  switch (what) {
  case cudaMemAdviseSetReadMostly: advice->read_mostly = true; break;
  case cudaMemAdviseUnsetReadMostly: advice->read_mostly = false; break;
  case cudaMemAdviseSetPreferredLocation: advice->preferred = location; break;
  case cudaMemAdviseUnsetPreferredLocation: advice->preferred = (Location){}; break;
  case cudaMemAdviseSetAccessedBy: advice->accessed_by |= bit; break;
  case cudaMemAdviseUnsetAccessedBy: advice->accessed_by &= ~bit; break;
  default: return cudaErrorInvalidValue;
  }
  return cudaSuccess;
}

API(cudaMemRangeGetAttribute, (void *, data), (size_t, data_size),
    (enum cudaMemRangeAttribute, attribute), (const void *, pointer), (size_t, size)) {
  Advice *advice;
  cudaError_t error = find_advice(pointer, size, &advice);
  if (error) return error;
  int *values = data;
  size_t count = data_size / sizeof *values;
  if (!values || !count || data_size % sizeof *values ||
      (count > 1 && attribute != cudaMemRangeAttributeAccessedBy))
    return cudaErrorInvalidValue;
  switch (attribute) {
  case cudaMemRangeAttributeReadMostly: *values = advice->read_mostly; break;
  case cudaMemRangeAttributePreferredLocation: *values = location_device(advice->preferred); break;
  case cudaMemRangeAttributePreferredLocationType: *values = advice->preferred.type; break;
  case cudaMemRangeAttributePreferredLocationId: *values = advice->preferred.id; break;
  case cudaMemRangeAttributeLastPrefetchLocation:
    *values = location_device(advice->last_prefetch);
    break;
  case cudaMemRangeAttributeLastPrefetchLocationType: *values = advice->last_prefetch.type; break;
  case cudaMemRangeAttributeLastPrefetchLocationId: *values = advice->last_prefetch.id; break;
  case cudaMemRangeAttributeAccessedBy:
    uint64_t remaining = advice->accessed_by;
    for (size_t i = 0; i < count; i++, remaining &= remaining - 1)
      values[i] = remaining ? __builtin_ctzll(remaining) - 1 : cudaInvalidDeviceId;
    break;
  default: return cudaErrorInvalidValue;
  }
  return cudaSuccess;
}

API(cudaMemRangeGetAttributes, (void **, data), (size_t *, data_sizes),
    (enum cudaMemRangeAttribute *, attributes), (size_t, count), (const void *, pointer),
    (size_t, size)) {
  if (!data || !data_sizes || !attributes) return cudaErrorInvalidValue;
  cudaError_t error = cudaSuccess;
  for (size_t i = 0; i < count && !error; i++)
    error = do_cudaMemRangeGetAttribute(data[i], data_sizes[i], attributes[i], pointer, size);
  return error;
}
