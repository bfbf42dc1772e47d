// Makes the vector clocks that tell the race check what precedes each piece of work. The caller
// locks. A variable that these assign holds a reference.
#pragma once

#include "interp/exec/launch.h"

void vector_clock_join(VectorClock **clock, VectorClock *other);
void vector_clock_include(VectorClock **clock, const WorkOrder *order);
// Thread-safe.
void vector_clock_clear(VectorClock **clock);

// Gives work that follows `clock` the next tick of a timeline. The order borrows the clock.
void vector_clock_place(VectorClock *clock, WorkOrder *order);
