// The data-race detector: happens-before under the CUDA memory model.
//
// Each access leaves a stamp (stamp.h) in the shadow of its bytes (shadow.h). A later access that
// conflicts with a stamp asks whether anything orders the two (order.h), cheapest first: the same
// thread, a block, warp or grid barrier, the streams, and last what the thread has acquired through
// atomics and fences (sparse_clock.h). So a race shows even when the schedule ran its accesses in a
// harmless order. Asynchronous copies (flight.h) and host code (host.h) are judged by the same
// stamps.
//
// It misses what the shadow has forgotten, which is all but the last plain write and two accesses
// of each other class; and races that only another order of taking a lock, or
// another input, would bring about.
#pragma once

#include "interp/exec/observer.h"

Observer *race_observer_create(void);
