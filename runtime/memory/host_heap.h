// The host program's own heap, as far as it can be seen from outside its allocator.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Finds out which allocator the program has. Call it once, before the others, with no lock held.
void host_heap_start(void);

// From now on `listener` hears of each block that is freed, on the thread that frees it. Until this
// is called the program's calls of free are untouched. Call it once. False if they cannot be seen.
typedef void FreeListener(uint64_t address, size_t size);
bool host_heap_watch(FreeListener *listener);

// The size of the live block that starts at this address, which may be any number; else 0.
// `read_word` returns 0 for an address that cannot be read.
size_t host_heap_block_size(uint64_t address, uint64_t (*read_word)(uint64_t address));
