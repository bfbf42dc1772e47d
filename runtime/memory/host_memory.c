// Maps managed and pinned memory, and keeps it in quarantine once it is freed.
#include "runtime/memory/host_memory.h"

#include "interp/base/containers.h"
#include "interp/observe/race/host.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// Freed managed and pinned memory stays mapped, with no access, so that a later use is caught.
enum { QUARANTINE_SLOTS = 1024 };
static const uint64_t QUARANTINE_BYTES = 16ULL << 30;
// Under a cap on address space: the quarantine's part of it, and what allocations leave for cusim
// and the program to go on with once one has failed.
enum { QUARANTINE_CAP_DIVISOR = 64, HEADROOM_BYTES = 64 << 20 };

typedef struct HostMapping {
  char *start;
  size_t size;
} HostMapping;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static HostMapping *quarantine;
static uint64_t quarantined_bytes;

static uint64_t address_space_cap(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

bool host_has_room(uint64_t size) {
  if (size > SIZE_MAX / 2) return false;
  if (address_space_cap() == RLIM_INFINITY) return true;
  void *trial = mmap(nullptr, size + HEADROOM_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && munmap(trial, size + HEADROOM_BYTES) == 0;
}

// The slack keeps an overflow out of the next mapping.
size_t host_memory_extent(uint64_t size) {
  size_t page = (size_t)getpagesize();
  return (size / page + 2) * page;
}

Object *host_memory_allocate(ObjectKind kind, uint64_t size) {
  void *host = mmap(nullptr, host_memory_extent(size), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (host == MAP_FAILED) return nullptr;
  Object *object = memory_adopt(kind, host, size);
  if (!object) {
    munmap(host, host_memory_extent(size));
    return nullptr;
  }
  object->has_fresh_pages = true;
  host_guard_add(object);
  return object;
}

void host_memory_free(Object *object) {
  HostMapping mapping = {(char *)object->address, host_memory_extent(object->size)};
  memory_free(object);
  madvise(mapping.start, mapping.size, MADV_DONTNEED);
  mprotect(mapping.start, mapping.size, PROT_NONE);
  uint64_t most = address_space_cap() / QUARANTINE_CAP_DIVISOR;
  if (most > QUARANTINE_BYTES) most = QUARANTINE_BYTES;
  pthread_mutex_lock(&lock);
  arrput(quarantine, mapping);
  quarantined_bytes += mapping.size;
  while (arrlen(quarantine) > QUARANTINE_SLOTS || quarantined_bytes > most) {
    munmap(quarantine[0].start, quarantine[0].size);
    quarantined_bytes -= quarantine[0].size;
    arrdel(quarantine, 0);
  }
  pthread_mutex_unlock(&lock);
}

bool host_memory_was_freed(uint64_t address) {
  bool found = false;
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < arrlenu(quarantine) && !found; i++)
    found = address - (uint64_t)quarantine[i].start < quarantine[i].size;
  pthread_mutex_unlock(&lock);
  return found;
}
