// The check for uninitialised values.
//
// Registers carry shadows in the bytecode itself (passes/undefined.c). This observer keeps the
// state of memory (contents.h), numbers the places that undefined data comes from, and reports its
// uses (origin.h, uses.h). Copying undefined data is no use of it. Nor is choosing between values
// by it (passes/choices.h) or storing what was computed from padding (padding.c), until the result
// is used.
//
// It misses each page of managed and pinned memory that has been touched (host_pages.h); and a
// library's own shared and local memory, where CUB computes with items past the end and drops the
// results.
#pragma once

#include "interp/exec/observer.h"

Observer *init_observer_create(void);
