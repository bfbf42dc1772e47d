// The quick way to check an access, for the usual case that it follows all that it conflicts with.
// A sweep takes neighbouring lanes together, with vectors, and judges cells by their numbers
// (cell.h). It reports nothing: at the first doubt it stops, and leaves the rest to batch.h.
#pragma once

#include "interp/observe/race/shadow.h"

// Checks and records the lanes in their order. The access is plain, or is of class STRONG_WRITE and
// neither passes a signal nor can race with an atomic one. Returns the first lane that is left, or
// GANG_LANES.
typedef unsigned SweepAccess(const struct BlockState *block, const Access *access,
                             AccessClass access_class, Stamp stamp, unsigned first_thread);

// sweep.c is compiled for each instruction set.
SweepAccess sweep_access_portable, sweep_access_avx2, sweep_access_avx512;
