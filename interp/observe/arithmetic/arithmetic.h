// The checks of arithmetic: --check=arithmetic for integers, and --check=float.
//
// The frontend marks the operations that are the user's own (frontend/prepare/checked.h), and the
// decoder follows each with a probe that names the threads in which it may have gone wrong
// (code/hazard.h). This observer judges those, and says what they computed. It keeps no state, and
// the launch goes on with the value that a GPU would give.
#pragma once

#include "interp/exec/observer.h"

// The checks are a sum of CHECK_ARITHMETIC and CHECK_FLOAT; any others are ignored.
Observer *arithmetic_observer_create(unsigned checks);
