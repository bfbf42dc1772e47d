// Checks accesses against the shadow, and records them in it.
#pragma once

#include "interp/observe/race/order.h"

void check_access(BlockState *block, const Gang *gang, const Access *access);

// One side of a transfer.
void check_range(BlockState *block, Object *object, uint64_t offset, uint64_t size,
                 AccessKind kind);
