// The check for accesses that stay inside their object, and still miss what they were meant for:
//
//   - an index that runs from one row or member array into the next (rows.h);
//   - an access that leaves its region of a pool (pool.h);
//   - a vector access to an array that a GPU would not align for it (alignment.h).
//
// None of these stops a kernel in cusim, and the code may work on a GPU, so all are warnings.
#pragma once

#include "interp/exec/observer.h"

Observer *bounds_observer_create(void);
