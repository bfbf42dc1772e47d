// The check of what a program promises about its pointers. A GPU's compiler and caches rely on
// these promises and nothing there tests them, so a broken one gives old values now and then.
//
//   the promise                             broken by                              checked in
//   a kernel's __restrict__ parameter       a write, then an access by another     launch.c
//                                           pointer, where one is the parameter
//   __ldg, ld.global.nc                     a write, then such a load              launch.c
//   a function's __restrict__ parameter     as for a kernel, in one thread's call  calls.c
//   two extern __shared__ arrays differ     a write by one name, a write by the    dynamic.c
//                                           other, and a read by the first
//
// A read that comes before the write is let pass, though C forbids that too. It is how k(x, x)
// works in place, and since the write needs what was read, no compiler can swap the two.
//
// The decoder tells which pointer each access goes through: see code/route.h.
#pragma once

#include "interp/exec/observer.h"

Observer *promises_observer_create(void);
