// Device allocations. Addresses are handed out in a ring, so a freed one is reused as late as can
// be.
#include "interp/base/containers.h"
#include "interp/memory/slots.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum : uint64_t {
  // A fixed place, where it is free, makes addresses the same in every run.
  PREFERRED_BASE = 0x200000000000,
  LARGEST_RESERVATION = 1ULL << 45,
  SMALLEST_RESERVATION = 1ULL << 26,
  SLOT_COUNT_SHIFT = 20,
  SMALLEST_SLOT_SHIFT = 10,
  GENEROUS_SLOT_SHIFT = 20,
  MAPPED_STORAGE_BYTES = 1ULL << 21,
  WIDEST_ACCESS_BYTES = 16,
};

SlotTable device_slots;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t next_slot;

static bool reserve_addresses(void) {
  uint64_t size = LARGEST_RESERVATION;
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0)
    while (size > limit.rlim_cur / 3) size /= 2;
  for (; size >= SMALLEST_RESERVATION; size /= 2) {
    void *base = mmap((void *)PREFERRED_BASE, size, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base == MAP_FAILED) continue;
    unsigned shift = (unsigned)__builtin_ctzll(size) - SLOT_COUNT_SHIFT;
    device_slots.shift = shift > SMALLEST_SLOT_SHIFT ? shift : SMALLEST_SLOT_SHIFT;
    device_slots.base = (uint64_t)base;
    device_slots.slots = allocate_zeroed(size >> device_slots.shift, sizeof(Object *));
    device_slots.size = size;
    return true;
  }
  return false;
}

static bool find_free_slots(uint64_t count, uint64_t *first) {
  uint64_t total = device_slots.size >> device_slots.shift, run = 0;
  for (uint64_t tried = 0; tried < total + count && count <= total; tried++, next_slot++) {
    if (next_slot == total) next_slot = run = 0;
    const Object *tenant = device_slots.slots[next_slot];
    // An owner may mark an object freed and still keep it, as graphs do between launches.
    run = tenant && tenant->storage ? 0 : run + 1;
    if (run < count) continue;
    *first = ++next_slot - count;
    return true;
  }
  return false;
}

static void forget_tenant(uint64_t slot) {
  Object *tenant = device_slots.slots[slot];
  if (!tenant) return;
  uint64_t total = device_slots.size >> device_slots.shift;
  while (slot > 0 && device_slots.slots[slot - 1] == tenant) slot--;
  for (; slot < total && device_slots.slots[slot] == tenant; slot++)
    device_slots.slots[slot] = nullptr;
  free(tenant);
}

// Programs form pointers well outside an array, to index it from an offset. Guards that grow with
// the object keep those from landing in its neighbour.
static bool give_address(Object *object) {
  if (!device_slots.size && !reserve_addresses()) return false;
  uint64_t slot = 1ULL << device_slots.shift, first;
  uint64_t guard = device_slots.shift >= GENEROUS_SLOT_SHIFT ? object->size * 4 / slot : 0;
  uint64_t count = (object->size + slot * 3 / 4) / slot + 1 + 2 * guard;
  if (!find_free_slots(count, &first)) return false;
  object->address = device_slots.base + (first + guard) * slot + slot / 2 +
                    (uintptr_t)object->storage % WIDEST_ACCESS_BYTES;
  for (uint64_t i = first; i < first + count; i++) {
    forget_tenant(i);
    device_slots.slots[i] = object;
  }
  return true;
}

// Vectors are slower across cache lines, so storage starts at one. The byte before it says how far
// it is into what calloc gave.
static uint8_t *allocate_small_storage(uint64_t size) {
  // An access may take in the whole of the last word; see MemoryAccess.around_root.
  uint8_t *block = calloc(size / 4 + 1 + CACHE_LINE / 4, 4);
  if (!block) return nullptr;
  uint8_t *storage = __builtin_align_up(block + 1, CACHE_LINE);
  storage[-1] = (uint8_t)(storage - block);
  return storage;
}

static uint8_t *allocate_storage(uint64_t size) {
  if (size < MAPPED_STORAGE_BYTES) return allocate_small_storage(size);
  void *storage = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (storage == MAP_FAILED) return nullptr;
  madvise(storage, size, MADV_HUGEPAGE);
  return storage;
}

static void free_storage(uint8_t *storage, uint64_t size) {
  if (size < MAPPED_STORAGE_BYTES)
    free(storage - storage[-1]);
  else
    munmap(storage, size);
}

static Object *add_object(Object description) {
  Object *object = allocate_zeroed(1, sizeof *object);
  *object = description;
  object->devices = UINT32_MAX;
  pthread_mutex_lock(&lock);
  bool placed = give_address(object);
  pthread_mutex_unlock(&lock);
  if (placed) return object;
  free(object);
  return nullptr;
}

Object *memory_allocate(ObjectKind kind, uint64_t size) {
  uint8_t *storage = size < LARGEST_RESERVATION ? allocate_storage(size) : nullptr;
  if (!storage) return nullptr;
  Object *object = add_object((Object){.size = size, .storage = storage, .kind = kind});
  if (!object) free_storage(storage, size);
  return object;
}

Object *memory_lend(void *host, uint64_t size) {
  if (size >= LARGEST_RESERVATION) return nullptr;
  return add_object(
      (Object){.size = size, .storage = host, .kind = OBJECT_DEVICE, .is_lent = true});
}

void memory_free(Object *object) {
  if (!memory_is_device_address(object->address)) {
    release_adopted(object);
    return;
  }
  pthread_mutex_lock(&lock);
  uint8_t *storage = object->storage;
  uint64_t size = object->size;
  bool is_lent = object->is_lent;
  object->freed = true;
  object->storage = nullptr;
  pthread_mutex_unlock(&lock);
  if (!is_lent) free_storage(storage, size);
}

Object *memory_find(uint64_t address) {
  return memory_is_device_address(address) ? device_slot_object(address) : find_adopted(address);
}

bool memory_is_device_address(uint64_t address) {
  uint64_t size = device_slots.size;
  return size && address - device_slots.base < size;
}
