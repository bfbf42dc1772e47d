// Under a seed, an asynchronous copy may move its bytes as late as is legal, so that a missing wait
// shows as a wrong result. Without a seed every copy moves at once, and Block.late stays null.
#pragma once

#include "interp/exec/ops/transfer.h"

// Whether the operation is one of those that cp.async writes with.
static inline bool writes_for_small_copy(const Op *op) {
  return (op->opcode == OP_store || op->opcode == OP_copy || op->opcode == OP_fill) &&
         op->access.asynchronous;
}

// Finishes it, now or later. Bytes that stand for its source need last only until this returns.
void start_transfer(const Transfer *transfer);
// The same for a lane's cp.async, which has read its bytes. Returns whether they differ from those
// that they are to replace. Only under a seed.
bool start_small_copy(Gang *gang, unsigned lane, uint8_t *to, const void *bytes, size_t size);

// Finishes all the copies of the block's cluster, and frees each `late`. Returns whether there were
// any.
bool late_copies_finish(const Block *block);

// The rest are for blocks whose `late` is not null.

// OP_commit_group or OP_await_groups.
void late_copies_follow_groups(Gang *gang, const Op *op);
// cp.async.mbarrier.arrive: the lane's copies so far are due when anyone next tests the mbarrier.
void late_copies_attach(Gang *gang, unsigned lane, ObjectPlace barrier);
// A thread has tested the mbarrier. If it has to wait, the oldest copy that signals it finishes.
void late_copies_follow_test(Gang *gang, ObjectPlace barrier, bool passed);
