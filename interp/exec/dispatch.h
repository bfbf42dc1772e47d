// Makes gangs and runs them, for the scheduler.
#pragma once

#include "interp/exec/groups.h"

// Fills in the handlers of each function that still lacks them. Calls must not overlap.
void bind_program(const Program *program, bool seeded);

// For `threads` threads of the block, or of joined blocks, whose program and launch are set. The
// gang may serve later launches of the same program and block size.
void gang_create(Gang *gang, Block *block, unsigned first_thread, unsigned threads);
void gang_destroy(Gang *gang);

// Puts every thread at the start of the kernel.
void gang_start(Gang *gang);

// Runs until it must stop, or for `quantum` operations if that is not 0.
GangStop gang_run(Gang *gang, unsigned quantum);

// Ends the threads that remain, wherever they are.
void gang_abandon(Gang *gang);

// Ends these lanes' threads, which are in `frame`.
void gang_end_threads(Gang *gang, Frame *frame, LaneMask lanes);
