// Notices loops that only wait, so that other threads get to run and deadlocks can be told.
//
// Now and then a gang probes a few trips of its loops. A loop whose state (see passes/loops.c) is
// the same as a trip ago, with no store having changed anything, will spin until someone else
// writes.
#pragma once

#include "interp/exec/async_event.h"

typedef struct LoopRecord {
  const Op *loop;
  const Frame *frame;
  LaneMask lanes;
  uint64_t state, changes;
  unsigned misses;
} LoopRecord;

// Work done, for the limits that would otherwise be in seconds. It is counted from loop trips and
// operations, so it is the same on every machine; a unit takes very roughly a nanosecond.
typedef uint64_t Effort;
static const Effort EFFORT_SECOND = 1'000'000'000;

Effort effort_of(const Block *block, uint64_t operations, unsigned warps);

// What some threads have done since the scheduler last looked, which clears it.
typedef struct Activity {
  Effort waiting, working; // in loops that are LOOP_MAY_WAIT, and elsewhere
  bool polled;             // they may be waiting for a block that has yet to start
  bool ends_turn;          // other blocks should run now
} Activity;

static inline void activity_add(Activity *sum, Activity more) {
  *sum = (Activity){sum->waiting + more.waiting, sum->working + more.working,
                    sum->polled || more.polled, sum->ends_turn || more.ends_turn};
}

// Where threads wait. `place` is the mbarrier, if they wait at one.
typedef struct Wait {
  const Op *op;
  const Frame *frame;
  ObjectPlace place;
} Wait;

typedef struct Spin {
  LoopRecord records[4]; // the loops being probed, outermost first
  unsigned record_count;
  unsigned trips_left;
  unsigned impatience;
  unsigned slept; // how much of the budget has gone on sleeps, not on trips
  uint64_t changes, clock_reads;
  unsigned signals; // atomic and volatile writes seen by probes, since the gang last ended a turn
  bool has_worked;  // in that time, a probe has met a loop that cannot be waiting
  uint64_t dither;  // random state that is the same in every run
  Activity activity;
  // For a deadlock's report: the lanes whose test of an mbarrier has failed since the probe began
  // or anything changed, and each warp's last such test.
  LaneMask failed_lanes;
  Wait failed_waits[GANG_WARPS];
} Spin;

enum { TRIPS_BETWEEN_PROBES = 4096, POLLING_TRIP_COST = 16 };

static inline void spin_reset(Gang *gang) {
  gang->budget = TRIPS_BETWEEN_PROBES;
  gang->probing = false;
  gang->spin->impatience = gang->spin->record_count = gang->spin->signals = gang->spin->slept = 0;
  gang->spin->dither = gang->block->index;
}

// The budget has run out as the active lanes go round this loop. Returns where to go on.
const Op *spin_probe(Gang *gang, const Op *loop);

// A thread that sleeps is likely to be waiting, so the next probe comes sooner.
static inline void spin_note_sleep(Gang *gang) {
  enum { SLEEP_COST = TRIPS_BETWEEN_PROBES / 8 };
  if (gang->probing || gang->budget <= 0) return;
  gang->budget -= SLEEP_COST;
  gang->spin->slept += SLEEP_COST;
}

// These lanes are sure to be waiting, so the probe comes at once.
static inline void spin_note_failed_wait(Gang *gang, LaneMask lanes, Wait wait) {
  Spin *spin = gang->spin;
  spin->failed_lanes = mask_or(spin->failed_lanes, lanes);
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    if (lanes.warp[warp]) spin->failed_waits[warp] = wait;
  if (gang->probing || gang->budget <= 0) return;
  spin->slept += (unsigned)gang->budget;
  gang->budget = 0;
}

// Something changed while probing.
static inline void spin_note_change(Gang *gang) {
  gang->spin->changes++;
  gang->spin->failed_lanes = (LaneMask){};
  gang->progress = true;
}

// Finishes a store or atomic that changed memory. Returns where to go on.
const Op *spin_after_change(Gang *gang, const Op *op);

// The budget has run out twice over in calls, as it does in long recursion. Stops the gang, to go
// on at `op`, and returns null.
const Op *spin_preempt_calls(Gang *gang, const Op *op);
