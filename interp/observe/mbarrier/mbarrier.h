// The check on how mbarriers are used: one that is not initialised, a count out of range, more
// arrivals than a phase takes, and bytes that never add up. What they order is the race check's
// concern, and a wait that never ends is the scheduler's.
#pragma once

#include "interp/exec/observer.h"

Observer *mbarrier_observer_create(void);
