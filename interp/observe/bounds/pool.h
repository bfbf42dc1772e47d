// Pools: memory that the program allocates once and then hands out in regions of its own. When the
// program tells of them, an access to a pool outside its live regions is reported.
//
// A pool or a region is known by the address of its first byte. A region may itself become a pool.
// All functions are thread-safe. They take effect at once, so the caller first lets the work that
// was issued before run. One that returns false has changed nothing.
#pragma once

#include <stdint.h>

// False if the bytes are not all in one allocation, or in one part of a pool. The name is interned,
// or null.
bool pool_begin(uint64_t address, uint64_t size, const char *name);
// Its bytes are ordinary memory again.
void pool_end(uint64_t address);
// Frees all of its regions.
void pool_reset(uint64_t address);

// These ignore an address that is in no pool.
void pool_add_region(uint64_t address, uint64_t size);
void pool_resize_region(uint64_t address, uint64_t size);
void pool_free_region(uint64_t address);
bool pool_name_region(uint64_t address, const char *name); // interned
