// A batch is the part of an access that falls in one chunk of the shadow. access.c cuts an access
// into batches, batch.c holds each against the chunk's cells, and judge.c decides what a stamp that
// is not plainly ordered means.
#pragma once

#include "interp/observe/race/explain.h"

// The threads from `first` up to `end`. The first is at `offset` in the chunk, and each of the
// others one stride of the batch further on.
typedef struct ThreadRange {
  uint16_t first, end, offset;
} ThreadRange;

// Lanes mostly race alike, so they are reported together.
typedef struct PendingRace {
  Race race;
  LaneMask lanes;
} PendingRace;

typedef struct LaneBatch {
  // These hold for the whole access.
  BlockState *block;
  Object *object;
  AccessSite site;
  AccessClass access_class;
  Stamp stamp;   // but for the thread
  bool observes; // a strong access whose thread uses the value that it reads
  const LaneMask *unchanged;
  unsigned first_thread; // that of lane 0
  LaneMask rewriting;    // the lanes that repeat the value of a write that they race with
  PendingRace error, warning;
  Stamp cleared;         // of asynchronous work: the last stamp that was harmless,
  unsigned cleared_warp; // and to which warp

  Chunk *chunk;
  uint64_t chunk_start; // its offset in the object
  unsigned size;        // how many bytes each thread touches
  int stride;
  bool is_scattered;    // each range has one thread
  unsigned offset_bits; // its lowest set bit is the lowest of any thread's offset
  unsigned range_count;
  ThreadRange ranges[GANG_LANES];
} LaneBatch;

#define FOR_EACH_RANGE(range, batch)                                                               \
  for (const ThreadRange *range = (batch)->ranges, *range##_end = range + (batch)->range_count;    \
       range < range##_end; range++)

#define FOR_EACH_THREAD(thread, place, range, batch)                                               \
  for (unsigned thread = (range)->first, place = (range)->offset; thread < (range)->end;           \
       thread++, place += (unsigned)(batch)->stride)

// Visits the cells that these bytes cover.
#define FOR_EACH_CELL(cell, offset, size, shift)                                                   \
  for (unsigned cell = (unsigned)(offset) >> (shift),                                              \
                cell##_last = ((offset) + (size) - 1U) >> (shift);                                 \
       cell <= cell##_last; cell++)

// Whether the thread wrote what was there.
static inline bool batch_left_unchanged(const LaneBatch *batch, unsigned thread) {
  return batch->unchanged && mask_has(batch->unchanged, thread - batch->first_thread);
}

static inline bool batch_is_asynchronous(const LaneBatch *batch) {
  return batch->site.pattern >= BY_SIGNALLING_STORE;
}

// Asynchronous work may need a proxy fence after any access of its launch, so only earlier work's
// are cleared at a glance.
static inline Shortcut batch_shortcut(const LaneBatch *batch) {
  return batch_is_asynchronous(batch) ? (Shortcut){.horizon = batch->block->horizon}
                                      : block_shortcut(batch->block);
}

static inline Stamp batch_stamp(const LaneBatch *batch, unsigned thread) {
  return batch->stamp | (Stamp)thread << STAMP_THREAD_SHIFT;
}

// Checks the batch against the stamps in its chunk, and leaves its own there.
void batch_check(LaneBatch *batch);

// For a plain write of the whole chunk, once it is checked: one cell will do again.
void batch_replace_chunk(const LaneBatch *batch);
