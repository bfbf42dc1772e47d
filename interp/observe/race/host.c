// Which pages are closed to the host, by the stamps in their shadow, and what a fault there means.
#include "interp/observe/race/host.h"

#include "interp/base/containers.h"
#include "interp/observe/race/packing.h"
#include "interp/observe/race/report.h"
#include "interp/report/notice.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

// Each closed range costs the process two of its mappings, of which Linux allows 65,530.
enum { MAX_CLOSED_RANGES = 16384 };

// Closing takes time for each page, which is paid for from an allowance that device work adds to.
// That keeps a large unawaited object from slowing a long series of small launches.
enum { FIRST_ALLOWANCE = 1 << 20, ALLOWANCE_FOR_A_PAGE = 32, ALLOWANCE_FOR_A_CLOSING = 128 };

// What the host may do with a page. STALE is for a page whose stamps have changed since that was
// decided.
typedef enum Protection : uint8_t { UNPROTECTED, READ_ONLY, NO_ACCESS, STALE } Protection;

typedef struct Guarded {
  Object *object;                     // null once it has ended
  size_t references;                  // from the object, and from the guard's lists
  size_t first, end;                  // the pages outside this range have no protection
  size_t closed_index, closed_ranges; // in the guard's list, if it has any closed range
  bool is_due;                        // it is to be weighed and closed again
  bool has_news;                      // the host has waited for some of the work that used it
  uint32_t last_timeline;             // of the last work that used it
  uint64_t last_tick;
  Protection protections[];
} Guarded;

// The objects that one timeline's unawaited work has used, in the order of its ticks.
typedef struct PendingUses {
  struct PendingUse {
    uint64_t tick;
    Guarded *guarded;
  } *uses;      // stb_ds array
  size_t first; // those before it have been awaited
} PendingUses;

// A global, because a signal handler must reach it. Arrays are stb_ds arrays.
static struct {
  const History *history;
  size_t page_bytes;
  pthread_mutex_t lock;
  Guarded **closed, **due;
  PendingUses *pending;     // by timeline
  const VectorClock *clock; // the host's
  _Atomic size_t awaited_works;
  size_t weighed_awaited_works;
  bool is_device_turn; // work has started since the pages were weighed
  bool protected_any;  // then
  _Atomic size_t closed_ranges;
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
  guarded->references = 1;
  object->shadow[SHADOW_HOST] = guarded;
}

static void protect(const Guarded *guarded, size_t first, size_t end, Protection protection) {
  static const int ALLOWED[] = {
      [UNPROTECTED] = PROT_READ | PROT_WRITE, [READ_ONLY] = PROT_READ, [NO_ACCESS] = PROT_NONE};
  mprotect((char *)guarded->object->address + first * guard.page_bytes,
           (end - first) * guard.page_bytes, ALLOWED[protection]);
  guard.changes++;
}

static void release(Guarded *guarded) {
  if (!--guarded->references) free(guarded);
}

static void make_due(Guarded *guarded) {
  if (guarded->is_due) return;
  guarded->is_due = true;
  guarded->references++;
  arrput(guard.due, guarded);
}

static void open_pages(Guarded *guarded) {
  if (!guarded->closed_ranges) return;
  protect(guarded, guarded->first, guarded->end, UNPROTECTED);
  guard.closed_ranges -= guarded->closed_ranges;
  guarded->closed_ranges = 0;
  arrlast(guard.closed)->closed_index = guarded->closed_index;
  arrdelswap(guard.closed, guarded->closed_index);
}

// Until the next closing.
static void open_for_now(Guarded *guarded) {
  if (guarded->closed_ranges) make_due(guarded);
  open_pages(guarded);
}

static void open_all(void) {
  while (arrlen(guard.closed)) open_for_now(arrlast(guard.closed));
}

static void unprotect(Guarded *guarded) {
  open_pages(guarded);
  memset(guarded->protections + guarded->first, UNPROTECTED, guarded->end - guarded->first);
  guarded->first = guarded->end = 0;
}

void host_guard_remove(Object *object) {
  Guarded *guarded = object->shadow[SHADOW_HOST];
  if (!guarded) return;
  pthread_mutex_lock(&guard.lock);
  unprotect(guarded);
  object->shadow[SHADOW_HOST] = nullptr;
  guarded->object = nullptr;
  release(guarded);
  pthread_mutex_unlock(&guard.lock);
}

static void add_pending_use(Guarded *guarded, const WorkOrder *order) {
  guarded->last_timeline = order->timeline;
  guarded->last_tick = order->tick;
  guarded->references++;
  while (arrlenu(guard.pending) <= order->timeline) arrput(guard.pending, (PendingUses){});
  arrput(guard.pending[order->timeline].uses, ((struct PendingUse){order->tick, guarded}));
}

void host_guard_note_use(Object *object, uint64_t offset, const WorkOrder *order) {
  Guarded *guarded = object->shadow[SHADOW_HOST];
  size_t page = offset / guard.page_bytes;
  bool is_known = guarded->last_timeline == order->timeline && guarded->last_tick == order->tick;
  if (is_known && guarded->protections[page] == STALE) return;
  pthread_mutex_lock(&guard.lock);
  if (!is_known) add_pending_use(guarded, order);
  open_pages(guarded);
  make_due(guarded);
  if (!guarded->end || page < guarded->first) guarded->first = page;
  if (page >= guarded->end) guarded->end = page + 1;
  if (guarded->protections[page] != STALE) guard.allowance += ALLOWANCE_FOR_A_PAGE;
  guarded->protections[page] = STALE;
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_assume_awaited(void) { guard.awaited_works = arrlenu(guard.history->works); }
bool host_guard_has_closed_pages(void) { return guard.closed_ranges; }

static bool is_unawaited(Stamp stamp) {
  if (!stamp || stamp_epoch(guard.history, stamp)->work < guard.awaited_works) return false;
  const WorkRecord *work = stamp_work(guard.history, stamp);
  return work->tick > vector_clock_tick(guard.clock, work->timeline);
}

// The protection that one byte's stamps call for, which of them does, and for how many bytes they
// are the same.
typedef struct ByteProtection {
  Protection protection;
  Stamp stamp;
  unsigned bytes;
} ByteProtection;

// A strong read needs no protection, since it may be a look at a flag that the host sets. There is
// a reader for each class.
static ByteProtection protection_at(Object *object, uint64_t offset, CellReader *readers) {
  static const AccessClass CLASSES[] = {PLAIN_WRITE, STRONG_WRITE, PLAIN_READ};
  const Chunk *chunk = shadow_chunk(object, offset >> CHUNK_SHIFT);
  ByteProtection needed = {.bytes = CHUNK_BYTES};
  for (size_t i = 0; i < COUNT_OF(CLASSES) && !needed.protection; i++) {
    const ShadowCells *shadow = &chunk->cells[CLASSES[i]];
    if (!shadow->newest && !shadow->packing) continue;
    unsigned shift = shadow->shift, cell = offset % CHUNK_BYTES >> shift;
    unsigned rest = ((cell + 1) << shift) - offset % CHUNK_BYTES;
    if (rest < needed.bytes) needed.bytes = rest;
    needed.stamp = cell_stamp(chunk->table, packing_read(&readers[CLASSES[i]], shadow, cell));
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
  CellReader readers[ACCESS_CLASS_COUNT] = {};
  while (offset < end && offset < object->size && protection != last) {
    ByteProtection needed = protection_at(object, offset, readers);
    if (is_small ? needed.protection > protection : needed.protection < protection)
      protection = needed.protection;
    offset += needed.bytes;
  }
  return protection;
}

static void weigh_pages(Guarded *guarded) {
  bool any = false;
  for (size_t page = guarded->first; page < guarded->end; page++) {
    Protection *protection = &guarded->protections[page];
    if (*protection == STALE || (guarded->has_news && *protection))
      *protection = weigh_page(guarded->object, page);
    any |= *protection;
  }
  guarded->has_news = false;
  if (!any) unprotect(guarded);
}

// In pages. One that stays open need only be looked at.
static size_t closing_cost(const Guarded *guarded) {
  enum { LOOKS_FOR_A_PAGE = 512 };
  size_t cost = (guarded->end - guarded->first) / LOOKS_FOR_A_PAGE;
  for (size_t page = guarded->first; page < guarded->end; page++)
    cost += guarded->protections[page] != UNPROTECTED;
  return cost;
}

static void close_pages(Guarded *guarded) {
  size_t cost = closing_cost(guarded);
  if (cost > guard.allowance) {
    notice_once("the race check has stopped watching host code in a large managed or pinned "
                "allocation that many small launches use with no wait between; it starts again "
                "when they use more of it");
    make_due(guarded);
    return;
  }
  guard.allowance -= cost;
  for (size_t first = guarded->first, end; first < guarded->end; first = end) {
    Protection protection = guarded->protections[first];
    for (end = first + 1; end < guarded->end && guarded->protections[end] == protection;) end++;
    if (!protection) continue;
    if (guard.closed_ranges == MAX_CLOSED_RANGES) {
      notice_once("the race check watches host code in at most %d ranges of managed and pinned "
                  "memory that work has used and the host has not waited for; races with host code "
                  "in the rest are missed",
                  MAX_CLOSED_RANGES);
      break;
    }
    protect(guarded, first, end, protection);
    guard.closed_ranges++;
    guarded->closed_ranges++;
  }
  if (!guarded->closed_ranges) {
    unprotect(guarded);
    return;
  }
  guarded->closed_index = arrlenu(guard.closed);
  arrput(guard.closed, guarded);
}

static void note_awaited(PendingUses *pending, uint64_t tick) {
  for (; pending->first < arrlenu(pending->uses) && pending->uses[pending->first].tick <= tick;
       pending->first++) {
    Guarded *guarded = pending->uses[pending->first].guarded;
    guarded->has_news = true;
    make_due(guarded);
    release(guarded);
  }
  if (pending->first <= arrlenu(pending->uses) / 2) return;
  arrdeln(pending->uses, 0, pending->first);
  pending->first = 0;
}

// Visits only the parts of the host's clock that are not the old one's. They start at `first`.
static void learn(const VectorClock *clock, const VectorClock *old, uint64_t first) {
  if (!clock || clock == old) return;
  if (old && old->level > clock->level) old = nullptr;
  for (unsigned n = 0; n < CLOCK_FANOUT; n++) {
    uint64_t start = first + n * vector_clock_share(clock);
    if (start >= arrlenu(guard.pending)) break;
    if (clock->level)
      learn(clock->children[n], vector_clock_part(old, clock->level, n), start);
    else
      note_awaited(&guard.pending[start], clock->ticks[n]);
  }
}

static void close_what_is_due(const VectorClock *clock) {
  learn(clock, guard.clock, 0);
  guard.clock = clock;
  bool all_have_news = guard.weighed_awaited_works != guard.awaited_works;
  guard.weighed_awaited_works = guard.awaited_works;
  if (all_have_news) open_all();
  if (guard.is_device_turn) guard.allowance += ALLOWANCE_FOR_A_CLOSING;
  Guarded **due = guard.due;
  guard.due = nullptr;
  for (size_t i = 0; i < arrlenu(due); i++) {
    due[i]->is_due = false;
    due[i]->has_news |= all_have_news;
    open_pages(due[i]);
    if (due[i]->object) weigh_pages(due[i]);
    if (due[i]->end) close_pages(due[i]);
    release(due[i]);
  }
  arrfree(due);
  guard.is_device_turn = false;
  guard.protected_any = guard.closed_ranges;
}

void host_guard_close(const VectorClock *clock) {
  if (!guard.history) return;
  pthread_mutex_lock(&guard.lock);
  if (guard.is_device_turn || clock != guard.clock) close_what_is_due(clock);
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_begin_work(void) {
  if (!guard.history) return;
  pthread_mutex_lock(&guard.lock);
  guard.is_device_turn = true;
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_lend(Object *object) {
  if (!object->shadow[SHADOW_HOST]) return;
  pthread_mutex_lock(&guard.lock);
  open_for_now(object->shadow[SHADOW_HOST]);
  pthread_mutex_unlock(&guard.lock);
}

void host_guard_open(OpeningReason reason) {
  if (!guard.history) return;
  pthread_mutex_lock(&guard.lock);
  open_all();
  guard.is_device_turn = true;
  if (reason == HOST_GOES_ON && guard.protected_any &&
      guard.weighed_awaited_works == guard.awaited_works)
    notice_once("the host goes on beside work that is waiting; until that ends, its own use of "
                "managed and pinned memory is not checked for races");
  if (reason == FAULTS_ARE_UNSEEN && arrlen(guard.due))
    notice_once(
        "the program handles SIGSEGV itself, so the host's use of managed and pinned memory "
        "is not checked for races");
  pthread_mutex_unlock(&guard.lock);
}

// Whether the access is a write shows only if it faults again once reads are allowed.
static void judge_fault(Guarded *guarded, uint64_t offset) {
  size_t page = offset / guard.page_bytes;
  Protection *protection = &guarded->protections[page];
  CellReader readers[ACCESS_CLASS_COUNT] = {};
  ByteProtection needed = {};
  if (offset < guarded->object->size) needed = protection_at(guarded->object, offset, readers);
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
  // While work runs, the stamps are changing, and the access may be the work's own.
  if (ours && guard.is_device_turn)
    open_for_now(guarded);
  else if (ours && guarded->closed_ranges && guarded->protections[offset / guard.page_bytes])
    judge_fault(guarded, offset);
  // Another thread may have opened the page meanwhile. If nothing did, the program closed it.
  ours = ours && changes_at_last_fault != guard.changes;
  changes_at_last_fault = guard.changes;
  pthread_mutex_unlock(&guard.lock);
  return ours;
}
