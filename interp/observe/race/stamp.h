// A stamp says in 64 bits who touched memory, when, and by which instruction:
//
//      63                       35 34      27 26        17   16   15             0
//     +---------------------------+----------+------------+------+----------------+
//     |           epoch           |   tick   |   thread   | mark |      site      |
//     +---------------------------+----------+------------+------+----------------+
//     |<---------------- time -------------->|
//
// The thread is numbered within its block, and the site is an index into History.sites. There is no
// room for the block or the launch, so the time has to tell those too.
//
// Each block has a clock, which ticks when its threads synchronise, and no two blocks ever use the
// same time. Say that block A starts and is given the times 256 to 511, and then block B is given
// 512 to 767. If A uses its times up, it goes on with 768 to 1023. Such a run of 256 times is an
// epoch, and History.epochs says whose each is: time 770 is in epoch 3, so it is A's. A block also
// begins an epoch at each grid barrier. (FastTrack's "epoch" is another thing: our stamp.)
//
// Epochs are handed out in order and the time is in the top bits, so one comparison of stamps can
// show that an access was made before a launch began.
#pragma once

#include "interp/exec/observer.h"

// 0 stands for no access.
typedef uint64_t Stamp;

enum : uint64_t {
  // On a plain write: it raced with the write before it, but stored the same value.
  // On a strong read: a strong write has changed the word since, so the read did not see that one.
  STAMP_MARK = 1 << 16,
  STAMP_THREAD_SHIFT = 17,
  STAMP_TIME_SHIFT = STAMP_THREAD_SHIFT + 10,
  EPOCH_TICKS = 256,
};

static inline uint64_t stamp_time(Stamp stamp) { return stamp >> STAMP_TIME_SHIFT; }
static inline unsigned stamp_thread(Stamp stamp) {
  return stamp >> STAMP_THREAD_SHIFT & (MAX_BLOCK_THREADS - 1);
}

// The idioms that judge.c treats specially.
typedef enum AccessPattern : uint8_t {
  ORDINARY,
  ASYNCHRONOUS, // a write of cp.async's
  PART_OF_WORD, // a plain access to one or two bytes
  // An atomic load or compare-and-swap of a word. A 16-bit atomic is built from these, so it may
  // mean only some of the four bytes.
  AROUND_PART,
  IN_STEP,       // a volatile write by several lanes of a warp at once
  VOLATILE_DATA, // a volatile read of data, as opposed to one that polls a flag
  OF_MBARRIER,
  // The rest are the accesses of asynchronous work, and all but the first use the async proxy.
  BY_SIGNALLING_STORE, // st.async or red.async
  BY_SIGNALLING_COPY,
  BY_COPY_IN_GROUP,
  BY_PRODUCT,
} AccessPattern;

// An instruction or a routine, and how it touches memory.
typedef struct AccessSite {
  union {
    SourceLocation location; // of an instruction
    struct {
      const char *argument; // of a routine: see Region
      uint64_t unused[3];   // zeroed, like the padding below
    };
  };
  AccessKind kind;
  MemoryOrder order;
  MemoryScope scope;
  bool in_library, has_user_location;
  AccessPattern pattern;
  uint8_t idioms;        // a sum of Idiom
  bool is_data : 1;      // a volatile read that decides nothing
  bool swaps : 1;        // a compare-and-swap
  bool synchronises : 1; // it polls, or is an atomic load, swap or exchange: as flags and locks are
  bool is_claimed : 1;   // a volatile access by a thread that may hold a lock
  bool follows_trigger : 1; // its block has let dependent kernels start: see dependent.h
  uint8_t padding : 3;      // zeroed, since sites are hashed and compared as bytes
} AccessSite;

static inline bool uses_async_proxy(const AccessSite *site) {
  return site->pattern > BY_SIGNALLING_STORE;
}

// What is remembered of a launch or a routine, to the end of the run.
typedef struct WorkRecord {
  const char *kernel, *routine; // the name of one or the other
  const HostStack *issued_at;
  uint64_t tick, stream;
  uint32_t timeline;
  Dim3 grid, block, cluster;
  uint8_t device;
  bool is_numbas;
  // It has ended, and released nothing. So other work follows all of its threads or none.
  bool acts_as_one;
  // These are dependent.c's.
  bool fences_before_trigger;
  Stamp start; // none of its stamps is lower
  struct Overlaps *overlaps;
} WorkRecord;

// Whose times these are.
typedef struct Epoch {
  uint32_t work;  // an index into History.works
  uint32_t block; // numbered across all launches
  uint32_t index; // the block's, in its grid
  uint32_t phase; // how many grid barriers the block had arrived at
  uint32_t actor; // 0 for its threads; else numbered among the blocks: see async.h
} Epoch;

// The tables that a stamp's fields point into. They only grow.
typedef struct History {
  WorkRecord *works; // stb_ds array
  Epoch *epochs;     // stb_ds array
  AccessSite *sites; // stb_ds array
  uint32_t block_count;
  bool exhausted; // the epochs have run out, which has been reported as a limit
  struct SiteNumber *site_numbers;
  struct KeptStack *stacks;
  struct KeptName *names;
} History;

void history_start(History *history);
void history_free(History *history);

// Copies the name and the stack.
uint32_t history_add_work(History *history, WorkRecord work);

// Returns the first time of a new epoch.
uint64_t history_add_epoch(History *history, Epoch epoch);

// The sites that were numbered last, to save a search of the history. A zeroed one is empty.
typedef struct SiteCache {
  struct {
    AccessSite site;
    uint16_t number;
  } recent[256];
} SiteCache;

uint16_t history_site_number(History *history, SiteCache *cache, const AccessSite *site);

static inline const AccessSite *stamp_site(const History *history, Stamp stamp) {
  return &history->sites[(uint16_t)stamp];
}

static inline const Epoch *stamp_epoch(const History *history, Stamp stamp) {
  return &history->epochs[stamp_time(stamp) / EPOCH_TICKS];
}

static inline const WorkRecord *stamp_work(const History *history, Stamp stamp) {
  return &history->works[stamp_epoch(history, stamp)->work];
}

// Linear indices, in the grid and in the block.
typedef struct Author {
  uint64_t block;
  unsigned thread;
} Author;

// Of a kernel's stamp. Joined blocks (see Block) have one epoch, and number their threads on.
static inline Author stamp_author(const History *history, Stamp stamp) {
  unsigned threads = (unsigned)dim3_volume(stamp_work(history, stamp)->block);
  return (Author){stamp_epoch(history, stamp)->index + stamp_thread(stamp) / threads,
                  stamp_thread(stamp) % threads};
}

// How far apart the threads are that left two stamps.
typedef enum Distance { SAME_WARP, SAME_BLOCK, SAME_WORK, OTHER_WORK } Distance;

static inline Distance stamp_distance(const History *history, Stamp a, Stamp b) {
  const Epoch *first = stamp_epoch(history, a);
  const Epoch *second = stamp_epoch(history, b);
  if (first->block != second->block) return first->work == second->work ? SAME_WORK : OTHER_WORK;
  if ((stamp_thread(a) ^ stamp_thread(b)) < WARP_SIZE) return SAME_WARP;
  return stamp_author(history, a).block == stamp_author(history, b).block ? SAME_BLOCK : SAME_WORK;
}

// Whether this scope, around the thread that left `own`, takes in the thread that left `other`.
bool stamp_scope_includes(const History *history, MemoryScope scope, Stamp own, Stamp other);

static inline bool site_is_atomic(const AccessSite *site) { return site->order >= ORDER_RELAXED; }

// The user's line that made the access, or else the call that led to it.
SourceLocation stamp_location(const History *history, Stamp stamp);
