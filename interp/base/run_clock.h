// The run's one clock: real time, less the time for which the run was paused. Thread-safe.
//
// It serves what a user asks for in seconds (--timeout, event times, a kernel's clock()) and
// choices that affect only speed. No verdict and no schedule may depend on it, or a slow machine
// would get another answer. Those count work instead: see Effort in exec/spin.h.
#pragma once

#include <stdint.h>

uint64_t run_clock_nanoseconds(void);

static inline double run_clock_seconds(void) { return (double)run_clock_nanoseconds() * 1e-9; }

// Stops the clock, as a debugger must while it waits for its user, and lets it go on from the same
// reading. One thread at a time may pause it, and pauses do not nest.
void run_clock_pause(void);
void run_clock_resume(void);
