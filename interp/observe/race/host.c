// Which pages are closed to the host, by the stamps in their shadow, and what a fault there means.
#include "interp/observe/race/host.h"

#include "interp/base/containers.h"
#include "interp/observe/race/explain.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

// Each closed range costs the process two of its limited number of mappings.
enum { MAX_CLOSED_RANGES = 1024 };

// Closing takes time for each page, which is paid for from an allowance that device work adds to.
// That keeps a large unawaited object from slowing a long series of small launches.
enum { FIRST_ALLOWANCE = 1 << 20, ALLOWANCE_FOR_A_PAGE = 32, ALLOWANCE_FOR_A_CLOSING = 128 };

// What the host may do with a page. STALE is for a page whose stamps have changed since that was
// decided.
typedef enum Protection : uint8_t { UNPROTECTED, READ_ONLY, NO_ACCESS, STALE } Protection;

typedef struct Guarded {
  Object *object;
  size_t first, end; // the pages outside this range have no protection
  bool closed;
  Protection protections[];
} Guarded;

// A global, because a signal handler must reach it.
static struct {
  const History *history;
  size_t page_bytes;
  atomic_int polling_kernels;
  pthread_mutex_t lock;
  Guarded **restricted; // stb_ds array: those whose range is not empty
  uint64_t *ticks;      // stb_ds array: the host's clock
  size_t awaited_works, weighed_awaited_works;
  bool settled;     // no work has started since the pages were weighed
  size_t allowance; // in pages
  uint64_t changes; // of protection
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER, .allowance = FIRST_ALLOWANCE};

void host_guard_start(const History *history) {
  guard.history = history;
  guard.page_bytes = (size_t)getpagesize();
}

static size_t page_count(const Object *object) {
  return (object->size + guard.page_bytes - 1) / guard.page_bytes;
}

void host_guard_add(Object *object) {
  if (!guard.history) return;
  Guarded *guarded = allocate_zeroed(1, sizeof *guarded + page_count(object));
  guarded->object = object;
  object->shadow[SHADOW_HOST] = guarded;
}

static void protect(const Guarded *guarded, size_t first, size_t end, Protection protection) {
  static const int ALLOWED[] = {
      [UNPROTECTED] = PROT_READ | PROT_WRITE, [READ_ONLY] = PROT_READ, [NO_ACCESS] = PROT_NONE};
  mprotect((char *)guarded->object->address + first * guard.page_bytes,
           (end - first) * guard.page_bytes, ALLOWED[protection]);
  guard.changes++;
}

static void open_pages(Guarded *guarded) {
  if (guarded->closed) protect(guarded, guarded->first, guarded->end, UNPROTECTED);
  guarded->closed = false;
}

static void unprotect(Guarded *guarded) {
  if (!guarded->end) return;
  open_pages(guarded);
  memset(guarded->protections + guarded->first, UNPROTECTED, guarded->end - guarded->first);
  guarded->first = guarded->end = 0;
  size_t index = 0;
  while (guard.restricted[index] != guarded) index++;
  arrdelswap(guard.restricted, index);
}

void host_guard_remove(Object *object) {
  if (!object->shadow[SHADOW_HOST]) return;
  pthread_mutex_lock(&guard.lock);
  unprotect(object->shadow[SHADOW_HOST]);
  free(object->shadow[SHADOW_HOST]);
  object->shadow[SHADOW_HOST] = nullptr;
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_note_use(Object *object, uint64_t offset) {
  Guarded *guarded = object->shadow[SHADOW_HOST];
  size_t page = offset / guard.page_bytes;
  if (guarded->protections[page] == STALE) return;
  pthread_mutex_lock(&guard.lock);
  if (!guarded->end) arrput(guard.restricted, guarded);
  if (!guarded->end || page < guarded->first) guarded->first = page;
  if (page >= guarded->end) guarded->end = page + 1;
  guarded->protections[page] = STALE;
  guard.allowance += ALLOWANCE_FOR_A_PAGE;
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_assume_awaited(void) { guard.awaited_works = arrlenu(guard.history->works); }
void host_guard_count_polling_kernels(int change) { guard.polling_kernels += change; }
bool host_guard_kernel_polls(void) { return !guard.history || guard.polling_kernels; }

static bool is_unawaited(Stamp stamp) {
  if (!stamp || stamp_epoch(guard.history, stamp)->work < guard.awaited_works) return false;
  const WorkRecord *work = stamp_work(guard.history, stamp);
  return work->timeline >= arrlenu(guard.ticks) || work->tick > guard.ticks[work->timeline];
}

// The protection that one byte's stamps call for, which of them does, and for how many bytes they
// are the same.
typedef struct ByteProtection {
  Protection protection;
  Stamp stamp;
  unsigned bytes;
} ByteProtection;

// A strong read needs no protection, since it may be a look at a flag that the host sets.
static ByteProtection protection_at(Object *object, uint64_t offset) {
  static const AccessClass CLASSES[] = {PLAIN_WRITE, STRONG_WRITE, PLAIN_READ};
  const Chunk *chunk = shadow_chunk(object, offset >> CHUNK_SHIFT);
  ByteProtection needed = {.bytes = CHUNK_BYTES};
  for (size_t i = 0; i < COUNT_OF(CLASSES) && !needed.protection; i++) {
    const ShadowCells *shadow = &chunk->cells[CLASSES[i]];
    if (!shadow->newest) continue;
    unsigned shift = chunk->shifts[CLASSES[i]], cell = offset % CHUNK_BYTES >> shift;
    unsigned rest = ((cell + 1) << shift) - offset % CHUNK_BYTES;
    if (rest < needed.bytes) needed.bytes = rest;
    needed.stamp = shadow->newest[cell];
    if (is_unawaited(needed.stamp))
      needed.protection = CLASSES[i] == PLAIN_READ ? READ_ONLY : NO_ACCESS;
  }
  return needed;
}

static Protection weigh_page(Object *object, size_t page) {
  bool is_small = object->size <= guard.page_bytes;
  Protection protection = is_small ? UNPROTECTED : NO_ACCESS,
             last = is_small ? NO_ACCESS : UNPROTECTED;
  uint64_t offset = page * guard.page_bytes, end = offset + guard.page_bytes;
  while (offset < end && offset < object->size && protection != last) {
    ByteProtection needed = protection_at(object, offset);
    if (is_small ? needed.protection > protection : needed.protection < protection)
      protection = needed.protection;
    offset += needed.bytes;
  }
  return protection;
}

static void weigh_pages(Guarded *guarded, bool all) {
  bool any = false;
  for (size_t page = guarded->first; page < guarded->end; page++) {
    Protection *protection = &guarded->protections[page];
    if (*protection == STALE || (all && *protection))
      *protection = weigh_page(guarded->object, page);
    any |= *protection;
  }
  if (!any) unprotect(guarded);
}

static void close_pages(Guarded *guarded, unsigned *ranges) {
  if (guarded->end - guarded->first > guard.allowance) return;
  guard.allowance -= guarded->end - guarded->first;
  guarded->closed = true;
  for (size_t first = guarded->first, end; first < guarded->end; first = end) {
    Protection protection = guarded->protections[first];
    for (end = first + 1; end < guarded->end && guarded->protections[end] == protection;) end++;
    if (protection && ++*ranges <= MAX_CLOSED_RANGES) protect(guarded, first, end, protection);
  }
}

static void open_all(void) {
  for (size_t i = 0; guard.settled && i < arrlenu(guard.restricted); i++)
    open_pages(guard.restricted[i]);
  guard.settled = false;
}

// Returns whether the host knows more than when the pages were last weighed.
static bool learn(const uint64_t *ticks, size_t count) {
  bool news = guard.weighed_awaited_works != guard.awaited_works;
  guard.weighed_awaited_works = guard.awaited_works;
  while (arrlenu(guard.ticks) < count) arrput(guard.ticks, 0);
  for (size_t i = 0; i < count; i++) {
    news |= guard.ticks[i] != ticks[i];
    guard.ticks[i] = ticks[i];
  }
  return news;
}

void host_guard_close(const uint64_t *ticks, size_t count) {
  if (!guard.history) return;
  pthread_mutex_lock(&guard.lock);
  bool news = learn(ticks, count);
  if (news || !guard.settled) {
    open_all();
    for (size_t i = arrlenu(guard.restricted); i--;) weigh_pages(guard.restricted[i], news);
    guard.allowance += ALLOWANCE_FOR_A_CLOSING;
    unsigned ranges = 0;
    for (size_t i = 0; i < arrlenu(guard.restricted); i++)
      close_pages(guard.restricted[i], &ranges);
    guard.settled = true;
  }
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_open(void) {
  if (!guard.history) return;
  pthread_mutex_lock(&guard.lock);
  open_all();
  pthread_mutex_unlock(&guard.lock);
}

// Whether the access is a write shows only if it faults again once reads are allowed.
static void judge_fault(Guarded *guarded, uint64_t offset) {
  size_t page = offset / guard.page_bytes;
  Protection *protection = &guarded->protections[page];
  ByteProtection needed =
      offset < guarded->object->size ? protection_at(guarded->object, offset) : (ByteProtection){};
  if (needed.protection >= *protection) {
    host_race_report(guard.history, guarded->object, offset, needed.stamp,
                     *protection == READ_ONLY);
    unprotect(guarded);
    return;
  }
  *protection = needed.protection;
  protect(guarded, page, page + 1, *protection);
}

bool host_guard_fault(Object *object, uint64_t address) {
  static thread_local uint64_t changes_at_last_fault;
  pthread_mutex_lock(&guard.lock);
  Guarded *guarded = object->shadow[SHADOW_HOST];
  uint64_t offset = address - object->address;
  bool ours = guarded && offset / guard.page_bytes < page_count(object);
  if (ours && guarded->closed && guarded->protections[offset / guard.page_bytes])
    judge_fault(guarded, offset);
  // Another thread may have opened the page meanwhile. If nothing did, the program closed it.
  ours = ours && changes_at_last_fault != guard.changes;
  changes_at_last_fault = guard.changes;
  pthread_mutex_unlock(&guard.lock);
  return ours;
}
