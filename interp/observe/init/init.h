// The check for uninitialised values.
//
// Registers carry shadows in the bytecode itself (passes/undefined.c). This observer keeps the
// state of memory (contents.h), numbers the places that undefined data comes from, and reports its
// uses (origin.h). Copying undefined data is no use of it.
//
// It misses managed and pinned memory, which the host writes unseen; single bits; and a library's
// own shared and local memory, where CUB computes with items past the end and drops the results.
#pragma once

#include "interp/exec/observer.h"

Observer *init_observer_create(void);
