// Growable arrays and hash maps (stb_ds), and allocation that cannot return null.
#pragma once

#include <stddef.h>

// These end the process with a message and status 125 when the host is out of memory.
void *allocate_zeroed(size_t count, size_t size);
void *allocate_aligned(size_t alignment, size_t size);
void *reallocate(void *memory, size_t size);
void *require_memory(void *memory); // for what another allocator returned

#include <stdlib.h>
#define STBDS_REALLOC(context, memory, size) reallocate(memory, size)
#define STBDS_FREE(context, memory) free(memory)
#include <stb/stb_ds.h>
// Its own goes through the map's pointer, which is null while the map is empty.
#undef STBDS_OFFSETOF
#define STBDS_OFFSETOF(map, field) offsetof(typeof(*(map)), field)

enum { CACHE_LINE = 64 }; // in bytes

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
