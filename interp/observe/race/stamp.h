// A stamp says in 64 bits who touched memory, when, and by which instruction. The history holds
// the tables that its fields point into.
//
// Each block has a clock, which ticks when its threads synchronise. It takes its times from epochs
// that are handed out in order, so a time also tells the launch, the block and the grid's phase.
#pragma once

#include "interp/exec/observer.h"

// From the top: time, thread within the block, mark, site. 0 stands for no access.
typedef uint64_t Stamp;

enum : uint64_t {
  // On a plain write: it repeats the value of a write that it races with.
  // On a strong read: the word has been written since.
  STAMP_MARK = 1 << 16,
  STAMP_THREAD_SHIFT = 17,
  STAMP_TIME_SHIFT = STAMP_THREAD_SHIFT + 10,
  EPOCH_TICKS = 256,
};

static inline uint64_t stamp_time(Stamp stamp) { return stamp >> STAMP_TIME_SHIFT; }
static inline unsigned stamp_thread(Stamp stamp) {
  return stamp >> STAMP_THREAD_SHIFT & (MAX_BLOCK_THREADS - 1);
}

// What sets an access apart from others of its kind and order.
typedef enum AccessPattern : uint8_t {
  ORDINARY,
  ASYNCHRONOUS,  // a write of cp.async's
  PART_OF_WORD,  // a plain access to one or two bytes
  AROUND_PART,   // an atomic load or compare-and-swap of a word, as a narrower atomic is made of
  IN_STEP,       // a volatile write by several lanes of a warp at once
  VOLATILE_DATA, // a volatile read that is no look at a flag
} AccessPattern;

// An instruction or a transfer, and how it touches memory.
typedef struct AccessSite {
  SourceLocation location; // unknown for a transfer
  AccessKind kind;
  MemoryOrder order;
  MemoryScope scope;
  bool in_library, has_user_location;
  AccessPattern pattern;
  uint8_t padding[2];
} AccessSite;

// A launch or a transfer.
typedef struct WorkRecord {
  const char *kernel; // null for a transfer
  const HostStack *issued_at;
  uint64_t tick, stream;
  uint32_t timeline;
  Dim3 grid, block;
  uint8_t device;
  bool fill;
} WorkRecord;

typedef struct Epoch {
  uint32_t work;
  uint32_t block; // numbered across all launches
  uint32_t index; // the block's, in its grid
  uint32_t phase; // how many grid barriers the block had arrived at
} Epoch;

typedef struct History {
  WorkRecord *works; // stb_ds array
  Epoch *epochs;     // stb_ds array
  AccessSite *sites; // stb_ds array
  uint32_t block_count;
  bool exhausted; // no time is left to hand out, and the run is bound to fail
  struct SiteNumber *site_numbers;
  struct KeptStack *stacks;
  struct KeptName *names;
} History;

void history_start(History *history);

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

// The smallest unit that holds the authors of two stamps.
typedef enum Distance { SAME_WARP, SAME_BLOCK, SAME_WORK, OTHER_WORK } Distance;

static inline Distance stamp_distance(const History *history, Stamp a, Stamp b) {
  const Epoch *first = stamp_epoch(history, a);
  const Epoch *second = stamp_epoch(history, b);
  if (first->block != second->block) return first->work == second->work ? SAME_WORK : OTHER_WORK;
  return (stamp_thread(a) ^ stamp_thread(b)) < WARP_SIZE ? SAME_WARP : SAME_BLOCK;
}
