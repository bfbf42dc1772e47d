// The shadow of a large object is mostly out of the processor's cache, and stamping it mostly waits
// for memory. These ask early for what an access will need. They change nothing.
#pragma once

#include "interp/observe/race/shadow.h"

// An object or an extent below this is taken to be in the cache.
enum { CACHED_BYTES = 1 << 19 };

// A chunk says where its cells are, so it should be asked for some time before those.
void prefetch_chunk(const Object *object, uint64_t offset);
// Only for scattered lanes. The processor fetches rows ahead by itself, and more cheaply.
void prefetch_cells(const Access *access, AccessClass access_class);
