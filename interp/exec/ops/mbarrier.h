// The operations on mbarriers.
#pragma once

#include "interp/exec/async_event.h"

// The work is done: takes its bytes off those that its mbarrier waits for. The gang started it, but
// need not be running.
void mbarrier_complete_work(Gang *gang, const AsyncWork *work);
