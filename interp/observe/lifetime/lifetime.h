// The check of memory that comes and goes in a stream's order. Like the race check it goes by what
// streams, events and graphs promise, not by the order that happened:
//
//     cudaMallocAsync(&p, n, first);
//     use<<<1, 1, 0, second>>>(p);    // nothing orders this after the allocation,
//     cudaFreeAsync(p, first);        // nor this after the kernel
//
// The last bytes of a large copy from pageable memory arrive in the same way, after their call has
// returned.
#pragma once

#include "interp/exec/observer.h"

Observer *lifetime_observer_create(void);
