// Bulk copies and wgmma, which no barrier waits for.
//
// Such work is checked when a thread starts it, against what that thread knows. But its stamps
// have the times of an actor: a clock that belongs to no thread. Only the right wait puts those
// times into a thread's vector clock, so until then the bytes race with every use, even the
// starting thread's own. An actor's work ends in order. There is one for
//
// - the bulk groups of each thread, which it waits for with cp.async.bulk.wait_group;
// - the wgmma of each warpgroup: see wgmma.wait_group;
// - the copies that a block sends to each mbarrier: see mbarrier.h.
//
// The async proxy is the path by which this work reaches memory. An ordinary access that happens
// before the work must also be followed by a fence.proxy.async that does, in any thread.
#pragma once

#include "interp/observe/race/order.h"

// Gives a copy its ticket, which is its time.
void async_begin_work(BlockState *block, const Gang *gang, AsyncWork *work);
// To stamp the accesses with that the work makes for this thread.
uint64_t async_time(BlockState *block, const AsyncWork *work, unsigned thread);
// Adds the work with this ticket, and all that its actor did before.
void async_add_done(SparseClock **into, const History *history, uint64_t ticket);

// OP_commit_group or OP_await_groups.
void async_follow_groups(BlockState *block, const Gang *gang, const Op *op);
void async_meet_warpgroup(BlockState *block, unsigned warpgroup);

void async_fence_proxy(BlockState *block, unsigned warp, uint32_t lanes, AddressSpace space);
// Of an access to the object that happens before the thread's work in the async proxy.
bool async_lacks_fence(const BlockState *block, unsigned thread, const Object *object, Stamp stamp);

void async_free(BlockState *block);
