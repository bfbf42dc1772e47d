// Asynchronous copies into shared memory, from cp.async until something waits for them.
//
// The interpreter writes the bytes at once, although on a GPU they arrive later. So the check
// stamps them with a time that nothing orders, and any use of them races. A copy "lands" when its
// thread waits for it, or when a thread waits at the mbarrier that it is tied to. Its bytes then
// get the stamp of an ordinary write by its thread, made at that wait or at the mbarrier arrival.
#pragma once

#include "interp/observe/race/order.h"

// Notes the lanes' copies, and returns the time to stamp them with.
uint64_t flights_start(BlockState *block, const Gang *gang, const Access *access, uint16_t site);
bool is_in_flight(const BlockState *block, Stamp stamp);

// OP_commit_group or OP_await_groups.
void flights_follow_groups(BlockState *block, const Gang *gang, const Op *op);
// It may tie copies to an mbarrier, or wait at one. Call it before the event orders anything.
void flights_follow_barriers(BlockState *block, const Gang *gang, const MbarrierEvent *event);

void flights_free(BlockState *block);
