// A batch is the part of an access that falls in one chunk of the shadow, where a sweep will not
// do. access.c cuts an access into batches, batch.c holds each against the chunk's cells, and
// judge.c decides what a stamp that is not plainly ordered means.
#pragma once

#include "interp/observe/race/explain.h"

typedef struct ThreadPlace {
  uint16_t thread, offset; // in the chunk
} ThreadPlace;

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
  unsigned offset_bits; // the threads' offsets, or-ed
  Cell entry;           // for `stamp`, in the chunk's table
  unsigned count;
  ThreadPlace places[GANG_LANES];
} LaneBatch;

#define FOR_EACH_PLACE(place, batch)                                                               \
  for (const ThreadPlace *place = (batch)->places; place < (batch)->places + (batch)->count;       \
       place++)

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

// Whether a strong access can race with another: it is volatile, or its scope leaves threads out.
bool may_race_with_strong(const BlockState *block, const Object *object, const AccessSite *site);

// Checks the batch against the stamps in its chunk, and leaves its own there.
void batch_check(LaneBatch *batch);

// The same for one thread's plain write of the whole chunk, after which one cell will do again.
void batch_replace_chunk(LaneBatch *batch);
