// Vector clocks, which tell the race checker what precedes each piece of work. The caller locks.
#pragma once

#include "interp/exec/launch.h"

// An stb_ds array: the latest tick known of each timeline.
typedef uint64_t *VectorClock;

void vector_clock_join(VectorClock *clock, VectorClock other);
void vector_clock_include(VectorClock *clock, const WorkOrder *order);

// Gives work that follows `clock` the next tick of a timeline. The order borrows the clock.
void vector_clock_place(VectorClock clock, WorkOrder *order);
