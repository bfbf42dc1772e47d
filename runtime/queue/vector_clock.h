// Vector clocks, which tell the race checker what precedes each piece of work. The caller locks.
#pragma once

#include "interp/exec/launch.h"

// An stb_ds array: the latest tick known of each timeline.
typedef uint64_t *Clock;

void clock_join(Clock *clock, Clock other);
void clock_include(Clock *clock, const WorkOrder *order);

// Gives work that follows `clock` the next tick of a timeline. The order borrows the clock.
void clock_place(Clock clock, WorkOrder *order);
