// A vector clock, which says what happened before a thread: an immutable map from a key to 32
// times.
//
// A key is mostly a warp, with a time for each lane. The maps are reference-counted tries that
// share their nodes, so joining two that have a common ancestor costs only as much as they differ.
// That keeps a lock or a counter that a million threads pass through from taking quadratic time.
#pragma once

#include <stdint.h>

// Null is the empty map.
typedef struct SparseClock SparseClock;

// Raises *into to hold all that `other` does.
void sparse_clock_join(SparseClock **into, SparseClock *other);

// Raises the times of these lanes under one key.
void sparse_clock_add(SparseClock **into, uint64_t key, uint32_t lanes, uint64_t time);

// 0 when nothing is known.
uint64_t sparse_clock_time(const SparseClock *clock, uint64_t key, unsigned lane);

void sparse_clock_release(SparseClock *node);

// Most clocks are empty, and stay so.
static inline void sparse_clock_clear(SparseClock **clock) {
  if (*clock) sparse_clock_release(*clock);
  *clock = nullptr;
}
