// Host memory that the device may use: managed, pinned and registered ranges.
#include "interp/base/containers.h"
#include "interp/memory/slots.h"

#include <pthread.h>
#include <search.h>

// How far outside an object an address is still taken for an overrun of it.
enum { NEARBY_BYTES = 64 };

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *objects; // a tsearch tree, by address; they never overlap
// Running kernels may remember a record, so records are reused but never freed.
static Object **spare_records;

// Ranges that overlap count as equal.
static int compare_ranges(const void *left, const void *right) {
  const Object *a = left, *b = right;
  if (a == b) return 0;
  return a->address + a->size <= b->address ? -1 : b->address + b->size <= a->address;
}

// One of the objects that have bytes in the range, or null.
static Object *find_overlap(uint64_t start, uint64_t end) {
  Object range; // only these two fields are compared
  range.address = start;
  range.size = end - start;
  Object **found = start < end ? tfind(&range, &objects, compare_ranges) : nullptr;
  return found ? *found : nullptr;
}

static bool has_live_object(uint64_t start, uint64_t end) {
  const Object *object = find_overlap(start, end);
  return object && (!object->freed || has_live_object(start, object->address) ||
                    has_live_object(object->address + object->size, end));
}

static Object *insert(ObjectKind kind, void *host, uint64_t size) {
  uint64_t address = (uint64_t)host;
  if (has_live_object(address, address + size)) return nullptr;
  for (Object *freed; (freed = find_overlap(address, address + size));) {
    tdelete(freed, &objects, compare_ranges);
    arrput(spare_records, freed);
  }
  Object *object =
      arrlen(spare_records) ? arrpop(spare_records) : allocate_zeroed(1, sizeof *object);
  *object = (Object){
      .address = address, .size = size, .storage = host, .kind = kind, .devices = UINT32_MAX};
  require_memory(tsearch(object, &objects, compare_ranges));
  return object;
}

Object *memory_adopt(ObjectKind kind, void *host, uint64_t size) {
  pthread_rwlock_wrlock(&lock);
  Object *object = insert(kind, host, size);
  pthread_rwlock_unlock(&lock);
  return object;
}

void release_adopted(Object *object) {
  pthread_rwlock_wrlock(&lock);
  object->freed = true;
  object->storage = nullptr;
  pthread_rwlock_unlock(&lock);
}

// The nearest that ends shortly before the address; or else, that starts shortly after it.
static Object *find_neighbour(uint64_t address) {
  Object *found = nullptr;
  uint64_t start = address > NEARBY_BYTES ? address - NEARBY_BYTES : 0;
  for (Object *nearer; (nearer = find_overlap(start, address));
       start = nearer->address + nearer->size)
    found = nearer;
  if (found) return found;
  uint64_t end = address + NEARBY_BYTES + 1;
  for (Object *nearer; (nearer = find_overlap(address, end)); end = nearer->address) found = nearer;
  return found;
}

Object *find_adopted(uint64_t address) {
  pthread_rwlock_rdlock(&lock);
  Object *found = find_overlap(address, address + 1) ?: find_neighbour(address);
  pthread_rwlock_unlock(&lock);
  return found;
}
