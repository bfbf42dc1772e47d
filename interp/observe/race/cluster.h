// What a cluster's barrier orders, and the life of a block's shared memory. Another block may use
// that memory only once it knows that the block has started; and every such use, and every
// asynchronous one, must happen before the block ends.
#pragma once

#include "interp/observe/race/order.h"

void cluster_join(BlockState *state, const Block *block);
void cluster_leave(BlockState *block);

void cluster_arrive(BlockState *block, unsigned warp, uint32_t lanes, MemoryOrder order);
void cluster_complete(BlockState *block);
void cluster_pass(BlockState *block, unsigned warp, uint32_t lanes, MemoryOrder order);

// For an access to another block's shared memory.
void check_block_has_started(const BlockState *block, const Gang *gang, const Access *access);
// For each shared variable of a block that has run to its end.
void check_uses_have_ended(BlockState *block, Object *object);
