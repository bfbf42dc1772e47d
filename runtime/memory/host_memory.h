// The host's pages behind managed and pinned memory. All functions are thread-safe.
#pragma once

#include "interp/memory/memory.h"

// Whether the process can take this much more address space, and still go on.
bool host_has_room(uint64_t size);

// Null when there is no room.
Object *host_memory_allocate(ObjectKind kind, uint64_t size);
// Takes the place of memory_free.
void host_memory_free(Object *object);

// The bytes that belong to an allocation of this size, its slack included.
size_t host_memory_extent(uint64_t size);
bool host_memory_was_freed(uint64_t address);
