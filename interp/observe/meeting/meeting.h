// Checks that threads meet as CUDA asks, where a GPU would let it pass or do something undefined:
// at one barrier, in one trip of a loop, with a legal count, and as a whole warp for a matrix
// instruction.
#pragma once

#include "interp/exec/observer.h"

Observer *meeting_observer_create(void);
