// Where a piece of device work stands among all the others: what streams, events, graphs and the
// host's waits order before it. The runtime works that out, and the race check reads it.
#pragma once

#include <stdint.h>

enum { CLOCK_FANOUT_BITS = 4, CLOCK_FANOUT = 1 << CLOCK_FANOUT_BITS };

// A timeline is a chain of ordered work, numbered by ticks from 1. A vector clock holds the latest
// tick that is known of each timeline. Null knows nothing.
//
// It is a tree whose ticks never change, so clocks share what they have in common. A program with
// 100,000 streams then pays for a few nodes in each launch, not for 100,000 ticks.
typedef struct VectorClock {
  // A node spans CLOCK_FANOUT ^ (level + 1) timelines. A child may be null, or more than one level
  // lower: it then holds the first timelines of its share, and nothing is known of the rest.
  unsigned level;
  uint64_t serial; // no other node ever has it
  union {
    uint64_t ticks[CLOCK_FANOUT]; // at level 0
    struct VectorClock *children[CLOCK_FANOUT];
  };

  // The runtime's.
  _Atomic unsigned references;
  bool is_outdated;    // none of its ticks is the latest of its timeline
  uint64_t covered_by; // the serial of a node that was found to know all that this one does,
  uint64_t covers;     // and of one that was found to know no more
} VectorClock;

// How many timelines each child, or each tick, stands for.
static inline uint64_t vector_clock_share(const VectorClock *clock) {
  return 1ULL << CLOCK_FANOUT_BITS * clock->level;
}

static inline uint64_t vector_clock_tick(const VectorClock *clock, uint64_t timeline) {
  while (clock && timeline >> CLOCK_FANOUT_BITS * clock->level < CLOCK_FANOUT) {
    if (!clock->level) return clock->ticks[timeline];
    uint64_t share = vector_clock_share(clock);
    clock = clock->children[timeline >> CLOCK_FANOUT_BITS * clock->level];
    timeline &= share - 1;
  }
  return 0;
}

// The part of a clock that is the nth share at this level, which is not below its own, nor 0.
static inline VectorClock *vector_clock_part(const VectorClock *clock, unsigned level, unsigned n) {
  if (clock && clock->level == level) return clock->children[n];
  return n ? nullptr : (VectorClock *)clock;
}

typedef struct WorkOrder {
  uint32_t timeline;
  uint64_t tick;
  const VectorClock *after; // valid while the work runs
  uint64_t stream;          // to show people; 0 is the default stream
} WorkOrder;

// Whether the work is, or follows, this tick of this timeline.
static inline bool work_order_follows(const WorkOrder *order, uint32_t timeline, uint64_t tick) {
  return tick <=
         (timeline == order->timeline ? order->tick : vector_clock_tick(order->after, timeline));
}
