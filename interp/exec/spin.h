// Notices loops that only wait, so that other threads get to run and deadlocks can be told.
//
// Now and then a gang probes a few trips of its loops. A loop whose state (see passes/loops.c) is the
// same as a trip ago, with no store having changed anything, will spin until someone else writes.
#pragma once

#include "interp/exec/gang.h"

typedef struct LoopRecord {
  const Op *loop;
  const Frame *frame;
  LaneMask lanes;
  uint64_t state, changes;
  unsigned misses;
} LoopRecord;

typedef struct Spin {
  LoopRecord records[4]; // the loops being probed, outermost first
  unsigned record_count;
  unsigned trips_left;
  unsigned impatience;
  uint64_t changes, clock_reads;
  bool polled; // a probe has met a loop that polls memory; the scheduler clears this
} Spin;

enum { TRIPS_BETWEEN_PROBES = 4096, POLLING_TRIP_COST = 16 };

static inline void spin_reset(Gang *gang) {
  gang->budget = TRIPS_BETWEEN_PROBES;
  gang->probing = false;
  gang->spin->impatience = gang->spin->record_count = 0;
}

// The budget has run out as the active lanes go round this loop. Returns where to go on.
const Op *spin_probe(Gang *gang, const Op *loop);

// Something changed while probing.
static inline void spin_note_change(Gang *gang) {
  gang->spin->changes++;
  gang->progress = true;
}

// Finishes a store or atomic that changed memory. Returns where to go on.
const Op *spin_after_change(Gang *gang, const Op *op);
