// The driver API: virtual memory management.
//
// A reservation is a range of addresses that the host cannot touch, and a range of storage of the
// same size, into which physical memory is mapped as shared pages. A kernel's pointer may go from
// one mapping into the next, so one object spans all that is accessible, and each change renews it.
#include "interp/base/containers.h"
#include "runtime/device/handle.h"
#include "runtime/driver/driver.h"
#include "runtime/stream/stream.h"

#include <sys/mman.h>

enum : size_t { GRANULE_BYTES = 2 << 20 };
enum { UNBACKED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, WRITABLE = PROT_READ | PROT_WRITE };

typedef struct Physical {
  CUmemAllocationProp properties;
  void *pages;
  size_t size, handles, mappings;
} Physical;

typedef struct VirtualMapping {
  CUdeviceptr start;
  size_t size;
  Physical *physical;
  uint32_t readers, writers; // a bit for each device
} VirtualMapping;

typedef struct Reservation {
  CUdeviceptr start;
  size_t size;
  void *padded; // the addresses, with room to align them and to keep reservations apart
  size_t padded_size;
  char *storage;
  VirtualMapping *mappings; // stb_ds array
  Allocation *accessible;
} Reservation;

// An stb_ds array, under the API lock.
static Reservation *reservations;

static bool is_granular(size_t size) { return size && size % GRANULE_BYTES == 0; }

static Reservation *reservation_holding(CUdeviceptr start, size_t size) {
  for (size_t i = 0; i < arrlenu(reservations); i++) {
    size_t offset = start - reservations[i].start;
    if (offset < reservations[i].size && size <= reservations[i].size - offset)
      return &reservations[i];
  }
  return nullptr;
}

static bool overlaps(const VirtualMapping *mapping, CUdeviceptr start, size_t size) {
  return mapping->start < start + size && start < mapping->start + mapping->size;
}

static VirtualMapping *mapping_within(CUdeviceptr start, size_t size) {
  Reservation *reservation = reservation_holding(start, size);
  for (size_t i = 0; reservation && i < arrlenu(reservation->mappings); i++)
    if (overlaps(&reservation->mappings[i], start, size)) return &reservation->mappings[i];
  return nullptr;
}

// Waits for the devices, since the object that they use will change. Null unless whole mappings
// cover the range.
static Reservation *begin_change(CUdeviceptr start, size_t size) {
  streams_synchronize_users(UINT32_MAX);
  CUdeviceptr next = start;
  for (VirtualMapping *each;
       next - start < size && (each = mapping_within(next, 1)) && each->start == next;)
    next += each->size;
  return size && next - start == size ? reservation_holding(start, size) : nullptr;
}

static cudaError_t end_change(Reservation *reservation) {
  HostStack stack;
  host_stack_capture(&stack);
  if (reservation->accessible) allocation_free(reservation->accessible, &stack);
  reservation->accessible = nullptr;
  const VirtualMapping *first = nullptr;
  CUdeviceptr end = 0;
  uint32_t devices = 0;
  for (size_t i = 0; i < arrlenu(reservation->mappings); i++) {
    const VirtualMapping *each = &reservation->mappings[i];
    if (!each->readers) continue;
    if (!first || each->start < first->start) first = each;
    if (each->start + each->size > end) end = each->start + each->size;
    devices |= each->readers;
  }
  if (!first) return cudaSuccess;
  reservation->accessible = allocation_map(
      device_at(first->physical->properties.location.id), (void *)first->start, end - first->start,
      reservation->storage + (first->start - reservation->start), devices);
  return reservation->accessible ? cudaSuccess : cudaErrorAlreadyMapped;
}

// The address that the program would like is only a hint, and is not taken.
static cudaError_t reserve(CUdeviceptr *start, size_t size, size_t alignment) {
  if (alignment < GRANULE_BYTES) alignment = GRANULE_BYTES;
  if (size > SIZE_MAX / 4 || alignment > SIZE_MAX / 4) return cudaErrorMemoryAllocation;
  Reservation made = {.size = size, .padded_size = size + alignment + GRANULE_BYTES};
  made.padded = mmap(nullptr, made.padded_size, PROT_NONE, UNBACKED, -1, 0);
  if (made.padded == MAP_FAILED) return cudaErrorMemoryAllocation;
  made.storage = mmap(nullptr, size, WRITABLE, UNBACKED, -1, 0);
  if (made.storage == MAP_FAILED) {
    munmap(made.padded, made.padded_size);
    return cudaErrorMemoryAllocation;
  }
  *start = made.start = (CUdeviceptr)made.padded / alignment * alignment + alignment;
  arrput(reservations, made);
  return cudaSuccess;
}

DRIVER(cuMemAddressReserve, (CUdeviceptr *, start), (size_t, size), (size_t, alignment),
       (CUdeviceptr, wanted), (unsigned long long, flags)) {
  if (!start || !is_granular(size) || (alignment & (alignment - 1)) || flags)
    return cudaErrorInvalidValue;
  return DRIVER_LOCKED(reserve(start, size, alignment));
}

static cudaError_t free_reservation(CUdeviceptr start, size_t size) {
  Reservation *reservation = reservation_holding(start, size);
  if (!reservation || reservation->size != size || arrlen(reservation->mappings))
    return cudaErrorInvalidValue;
  munmap(reservation->padded, reservation->padded_size);
  munmap(reservation->storage, size);
  arrfree(reservation->mappings);
  arrdelswap(reservations, reservation - reservations);
  return cudaSuccess;
}

DRIVER(cuMemAddressFree, (CUdeviceptr, start), (size_t, size)) {
  return DRIVER_LOCKED(free_reservation(start, size));
}

static cudaError_t check_location(const CUmemLocation *location) {
  if (!location || location->type == CU_MEM_LOCATION_TYPE_INVALID) return cudaErrorInvalidValue;
  if (location->type != CU_MEM_LOCATION_TYPE_DEVICE) return cudaErrorNotSupported;
  return device_at(location->id) ? cudaSuccess : cudaErrorInvalidDevice;
}

static cudaError_t check_properties(const CUmemAllocationProp *properties) {
  if (!properties || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
    return cudaErrorInvalidValue;
  return check_location(&properties->location);
}

DRIVER(cuMemGetAllocationGranularity, (size_t *, granularity),
       (const CUmemAllocationProp *, properties), (CUmemAllocationGranularity_flags, option)) {
  if ((unsigned)option > CU_MEM_ALLOC_GRANULARITY_RECOMMENDED) return cudaErrorInvalidValue;
  return check_properties(properties) ?: API_RESULT(granularity, GRANULE_BYTES);
}

static cudaError_t create(CUmemGenericAllocationHandle *handle, size_t size,
                          CUmemAllocationProp properties) {
  Usage *usage = &device_at(properties.location.id)->memory;
  if (size > DEVICE_MEMORY_BYTES || usage->current + size > DEVICE_MEMORY_BYTES)
    return cudaErrorMemoryAllocation;
  void *pages = mmap(nullptr, size, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return cudaErrorMemoryAllocation;
  usage_add(usage, size);
  properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_NONE;
  Physical *physical = allocate_zeroed(1, sizeof *physical);
  *physical = (Physical){.properties = properties, .pages = pages, .size = size, .handles = 1};
  handle_add(physical, HANDLE_PHYSICAL_MEMORY, HANDLE_NO_DEVICE);
  *handle = (CUmemGenericAllocationHandle)physical;
  return cudaSuccess;
}

DRIVER(cuMemCreate, (CUmemGenericAllocationHandle *, handle), (size_t, size),
       (const CUmemAllocationProp *, properties), (unsigned long long, flags)) {
  if (!handle || !is_granular(size) || flags) return cudaErrorInvalidValue;
  return check_properties(properties) ?: DRIVER_LOCKED(create(handle, size, *properties));
}

static cudaError_t check_physical(const Physical *physical) {
  bool is_held = handle_is(physical, HANDLE_PHYSICAL_MEMORY) && physical->handles;
  return is_held ? cudaSuccess : cudaErrorInvalidValue;
}

static void free_if_unused(Physical *physical) {
  if (physical->handles || physical->mappings) return;
  device_at(physical->properties.location.id)->memory.current -= physical->size;
  munmap(physical->pages, physical->size);
  handle_remove(physical);
  free(physical);
}

static cudaError_t release(Physical *physical) {
  physical->handles--;
  free_if_unused(physical);
  return cudaSuccess;
}

DRIVER(cuMemRelease, (CUmemGenericAllocationHandle, handle)) {
  return DRIVER_LOCKED(check_physical((Physical *)handle) ?: release((Physical *)handle));
}

DRIVER(cuMemGetAllocationPropertiesFromHandle, (CUmemAllocationProp *, properties),
       (CUmemGenericAllocationHandle, handle)) {
  const Physical *physical = (Physical *)handle;
  return DRIVER_LOCKED(check_physical(physical) ?: API_RESULT(properties, physical->properties));
}

static cudaError_t retain(CUmemGenericAllocationHandle *handle, const VirtualMapping *mapping) {
  if (!handle || !mapping) return cudaErrorInvalidValue;
  mapping->physical->handles++;
  *handle = (CUmemGenericAllocationHandle)mapping->physical;
  return cudaSuccess;
}

DRIVER(cuMemRetainAllocationHandle, (CUmemGenericAllocationHandle *, handle), (void *, address)) {
  return DRIVER_LOCKED(retain(handle, mapping_within((CUdeviceptr)address, 1)));
}

static cudaError_t map(CUdeviceptr start, size_t size, Physical *physical) {
  Reservation *reservation = reservation_holding(start, size);
  if (!reservation || size > physical->size || mapping_within(start, size))
    return cudaErrorInvalidValue;
  // With an old size of 0, this maps shared pages a second time.
  if (mremap(physical->pages, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED,
             reservation->storage + (start - reservation->start)) == MAP_FAILED)
    return cudaErrorMemoryAllocation;
  physical->mappings++;
  arrput(reservation->mappings,
         ((VirtualMapping){.start = start, .size = size, .physical = physical}));
  return cudaSuccess;
}

DRIVER(cuMemMap, (CUdeviceptr, start), (size_t, size), (size_t, offset),
       (CUmemGenericAllocationHandle, handle), (unsigned long long, flags)) {
  if (!is_granular(start) || !is_granular(size) || flags) return cudaErrorInvalidValue;
  if (offset) return cudaErrorNotSupported;
  return DRIVER_LOCKED(check_physical((Physical *)handle) ?: map(start, size, (Physical *)handle));
}

static cudaError_t unmap(CUdeviceptr start, size_t size) {
  Reservation *reservation = begin_change(start, size);
  if (!reservation) return cudaErrorInvalidValue;
  if (mmap(reservation->storage + (start - reservation->start), size, WRITABLE,
           UNBACKED | MAP_FIXED, -1, 0) == MAP_FAILED)
    return cudaErrorMemoryAllocation;
  for (size_t i = arrlenu(reservation->mappings); i--;) {
    if (!overlaps(&reservation->mappings[i], start, size)) continue;
    reservation->mappings[i].physical->mappings--;
    free_if_unused(reservation->mappings[i].physical);
    arrdelswap(reservation->mappings, i);
  }
  return end_change(reservation);
}

DRIVER(cuMemUnmap, (CUdeviceptr, start), (size_t, size)) {
  return DRIVER_LOCKED(unmap(start, size));
}

static cudaError_t set_access(CUdeviceptr start, size_t size, const CUmemAccessDesc *accesses,
                              size_t count) {
  Reservation *reservation = begin_change(start, size);
  if (!reservation) return cudaErrorInvalidValue;
  for (size_t i = 0; i < arrlenu(reservation->mappings); i++) {
    VirtualMapping *mapping = &reservation->mappings[i];
    for (size_t k = 0; k < count && overlaps(mapping, start, size); k++) {
      uint32_t bit = device_bit(device_at(accesses[k].location.id));
      bool writes = accesses[k].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
      mapping->readers = accesses[k].flags ? mapping->readers | bit : mapping->readers & ~bit;
      mapping->writers = writes ? mapping->writers | bit : mapping->writers & ~bit;
    }
  }
  return end_change(reservation);
}

DRIVER(cuMemSetAccess, (CUdeviceptr, start), (size_t, size), (const CUmemAccessDesc *, accesses),
       (size_t, count)) {
  cudaError_t error = accesses && count ? cudaSuccess : cudaErrorInvalidValue;
  for (size_t i = 0; i < count && !error; i++) error = check_location(&accesses[i].location);
  return error ?: DRIVER_LOCKED(set_access(start, size, accesses, count));
}

static cudaError_t get_access(unsigned long long *flags, const VirtualMapping *mapping,
                              int device) {
  if (!mapping) return cudaErrorInvalidValue;
  if (mapping->writers >> device & 1) return API_RESULT(flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  return API_RESULT(flags, mapping->readers >> device & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                                          : CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

DRIVER(cuMemGetAccess, (unsigned long long *, flags), (const CUmemLocation *, location),
       (CUdeviceptr, address)) {
  return check_location(location)
             ?: DRIVER_LOCKED(get_access(flags, mapping_within(address, 1), location->id));
}
