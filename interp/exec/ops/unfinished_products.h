// Keeps account of the wgmmas that each warp has started and not yet waited for, and of the
// registers that those hold. Only seeded and watched blocks do so.
//
// Under a seed a wgmma may be put off. It then reads shared memory as late as it can: when a warp
// of its warpgroup waits for it, or when something touches its accumulators, where ptxas adds a
// wait. Observers are told of such a touch, and of a missing wgmma.fence.
#pragma once

#include "interp/exec/ops/warpgroup.h"

// The active warps start a wgmma.
void products_note_start(Gang *gang, const Op *op);
// Whether it takes over the job of finishing that one.
bool products_put_off(const StartedProduct *started);
// The active warps run an OP_commit_group or OP_await_groups of ASYNC_PRODUCT.
void products_follow_groups(Gang *gang, const Op *op);
void products_end_block(Block *block);
