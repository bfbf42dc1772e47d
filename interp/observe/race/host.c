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

// What the host may not do. STALE is for a page whose stamps have changed since that was decided.
typedef enum Ban : uint8_t { NO_BAN, NO_WRITES, NO_ACCESS, STALE } Ban;

typedef struct Guarded {
  Object *object;
  size_t first, end; // the pages outside this range have no ban
  bool closed;
  Ban bans[];
} Guarded;

// A global, because a signal handler must reach it.
static struct {
  const History *history;
  size_t page_bytes;
  atomic_int polling_kernels;
  pthread_mutex_t lock;
  Guarded **banned; // stb_ds array: those whose range is not empty
  uint64_t *ticks;  // stb_ds array: the host's clock
  size_t excused_works, weighed_excused_works;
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

static void protect(const Guarded *guarded, size_t first, size_t end, Ban ban) {
  static const int ALLOWED[] = {
      [NO_BAN] = PROT_READ | PROT_WRITE, [NO_WRITES] = PROT_READ, [NO_ACCESS] = PROT_NONE};
  mprotect((char *)guarded->object->address + first * guard.page_bytes,
           (end - first) * guard.page_bytes, ALLOWED[ban]);
  guard.changes++;
}

static void open_pages(Guarded *guarded) {
  if (guarded->closed) protect(guarded, guarded->first, guarded->end, NO_BAN);
  guarded->closed = false;
}

static void lift_bans(Guarded *guarded) {
  if (!guarded->end) return;
  open_pages(guarded);
  memset(guarded->bans + guarded->first, NO_BAN, guarded->end - guarded->first);
  guarded->first = guarded->end = 0;
  size_t index = 0;
  while (guard.banned[index] != guarded) index++;
  arrdelswap(guard.banned, index);
}

void host_guard_remove(Object *object) {
  if (!object->shadow[SHADOW_HOST]) return;
  pthread_mutex_lock(&guard.lock);
  lift_bans(object->shadow[SHADOW_HOST]);
  free(object->shadow[SHADOW_HOST]);
  object->shadow[SHADOW_HOST] = nullptr;
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_note_use(Object *object, uint64_t offset) {
  Guarded *guarded = object->shadow[SHADOW_HOST];
  size_t page = offset / guard.page_bytes;
  if (guarded->bans[page] == STALE) return;
  pthread_mutex_lock(&guard.lock);
  if (!guarded->end) arrput(guard.banned, guarded);
  if (!guarded->end || page < guarded->first) guarded->first = page;
  if (page >= guarded->end) guarded->end = page + 1;
  guarded->bans[page] = STALE;
  guard.allowance += ALLOWANCE_FOR_A_PAGE;
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_excuse(void) { guard.excused_works = arrlenu(guard.history->works); }
void host_guard_count_polling_kernels(int change) { guard.polling_kernels += change; }
bool host_guard_kernel_polls(void) { return !guard.history || guard.polling_kernels; }

static bool is_unawaited(Stamp stamp) {
  if (!stamp || stamp_lease(guard.history, stamp)->work < guard.excused_works) return false;
  const Work *work = stamp_work(guard.history, stamp);
  return work->timeline >= arrlenu(guard.ticks) || work->tick > guard.ticks[work->timeline];
}

// What one byte's stamps ban, which of them does, and for how many bytes they are the same.
typedef struct Claim {
  Ban ban;
  Stamp stamp;
  unsigned bytes;
} Claim;

// A strong read claims nothing, since it may be a look at a flag that the host sets.
static Claim claim_at(Object *object, uint64_t offset) {
  static const Sort SORTS[] = {PLAIN_WRITE, STRONG_WRITE, PLAIN_READ};
  const Chunk *chunk = shadow_chunk(object, offset >> CHUNK_SHIFT);
  Claim claim = {.bytes = CHUNK_BYTES};
  for (size_t i = 0; i < COUNT_OF(SORTS) && !claim.ban; i++) {
    const Track *track = &chunk->tracks[SORTS[i]];
    if (!track->newest) continue;
    unsigned shift = chunk->shifts[SORTS[i]], cell = offset % CHUNK_BYTES >> shift;
    unsigned rest = ((cell + 1) << shift) - offset % CHUNK_BYTES;
    if (rest < claim.bytes) claim.bytes = rest;
    claim.stamp = track->newest[cell];
    if (is_unawaited(claim.stamp)) claim.ban = SORTS[i] == PLAIN_READ ? NO_WRITES : NO_ACCESS;
  }
  return claim;
}

static Ban weigh_page(Object *object, size_t page) {
  bool is_small = object->size <= guard.page_bytes;
  Ban ban = is_small ? NO_BAN : NO_ACCESS, last = is_small ? NO_ACCESS : NO_BAN;
  uint64_t offset = page * guard.page_bytes, end = offset + guard.page_bytes;
  while (offset < end && offset < object->size && ban != last) {
    Claim claim = claim_at(object, offset);
    if (is_small ? claim.ban > ban : claim.ban < ban) ban = claim.ban;
    offset += claim.bytes;
  }
  return ban;
}

static void weigh_pages(Guarded *guarded, bool all) {
  bool any = false;
  for (size_t page = guarded->first; page < guarded->end; page++) {
    Ban *ban = &guarded->bans[page];
    if (*ban == STALE || (all && *ban)) *ban = weigh_page(guarded->object, page);
    any |= *ban;
  }
  if (!any) lift_bans(guarded);
}

static void close_pages(Guarded *guarded, unsigned *ranges) {
  if (guarded->end - guarded->first > guard.allowance) return;
  guard.allowance -= guarded->end - guarded->first;
  guarded->closed = true;
  for (size_t first = guarded->first, end; first < guarded->end; first = end) {
    Ban ban = guarded->bans[first];
    for (end = first + 1; end < guarded->end && guarded->bans[end] == ban;) end++;
    if (ban && ++*ranges <= MAX_CLOSED_RANGES) protect(guarded, first, end, ban);
  }
}

static void open_all(void) {
  for (size_t i = 0; guard.settled && i < arrlenu(guard.banned); i++) open_pages(guard.banned[i]);
  guard.settled = false;
}

// Returns whether the host knows more than when the pages were last weighed.
static bool learn(const uint64_t *ticks, size_t count) {
  bool news = guard.weighed_excused_works != guard.excused_works;
  guard.weighed_excused_works = guard.excused_works;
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
    for (size_t i = arrlenu(guard.banned); i--;) weigh_pages(guard.banned[i], news);
    guard.allowance += ALLOWANCE_FOR_A_CLOSING;
    unsigned ranges = 0;
    for (size_t i = 0; i < arrlenu(guard.banned); i++) close_pages(guard.banned[i], &ranges);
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
  Ban *ban = &guarded->bans[page];
  Claim claim = offset < guarded->object->size ? claim_at(guarded->object, offset) : (Claim){};
  if (claim.ban >= *ban) {
    host_race_report(guard.history, guarded->object, offset, claim.stamp, *ban == NO_WRITES);
    lift_bans(guarded);
    return;
  }
  *ban = claim.ban;
  protect(guarded, page, page + 1, *ban);
}

bool host_guard_fault(Object *object, uint64_t address) {
  static thread_local uint64_t changes_at_last_fault;
  pthread_mutex_lock(&guard.lock);
  Guarded *guarded = object->shadow[SHADOW_HOST];
  uint64_t offset = address - object->address;
  bool ours = guarded && offset / guard.page_bytes < page_count(object);
  if (ours && guarded->closed && guarded->bans[offset / guard.page_bytes])
    judge_fault(guarded, offset);
  // Another thread may have opened the page meanwhile. If nothing did, the program closed it.
  ours = ours && changes_at_last_fault != guard.changes;
  changes_at_last_fault = guard.changes;
  pthread_mutex_unlock(&guard.lock);
  return ours;
}
