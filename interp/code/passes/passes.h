// The steps of draft_finish, in their order.
#pragma once

#include "interp/code/passes/flow.h"

// How often a value is written and read.
typedef struct Mentions {
  const DraftOp *writer; // the last
  uint32_t writes, reads;
} Mentions;

// By Value. The caller frees it.
Mentions *count_mentions(const Draft *draft);

// Such a value is written before each use, and cannot change between one use and a later use of
// what that one computed.
static inline bool is_settled(Mentions mentions) { return mentions.writes <= 1; }

// Removes operations whose results nothing needs.
void remove_dead_code(Draft *draft);

// Sets MemoryAccess.around_root.
void mark_rounded_addresses(Draft *draft);

// Sets MemoryAccess.discards, is_data and written_back, and makes the load that starts a
// compare-and-swap loop atomic.
void describe_atomic_uses(Draft *draft);

// For the race check. Sets MemoryAccess.idioms, makes a hash table's probe atomic, and adds probes.
void describe_idioms(Draft *draft);

// Has a pure operation write straight to where its result is only moved, as those of PTX are.
void skip_moves(Draft *draft);

// Leaves out each OP_flush_f32 that can change nothing, or that repeats another.
void reduce_flushes(Draft *draft);

// For kernels. The first rewrites a thread's index in the grid so that it stays affine where blocks
// are joined. The second puts pinned values' operations first.
void split_global_indices(Draft *draft);
void hoist_launch_invariants(Draft *draft);

// By the rows of ops/fused.def. It leaves dead code behind.
void fuse_operations(Draft *draft);

// For functions that have a wgmma. Sets WarpgroupProduct.a_is_fresh.
bool has_warpgroup_products(const Draft *draft);
void mark_fresh_operands(Draft *draft);

// Gives the two ends of a move one register wherever they are never live with different values.
void coalesce_moves(Draft *draft);

// Shortens chains of jumps and removes what they leave unreachable.
void simplify_branches(Draft *draft);

// For functions that have a wgmma. Sets RegisterInfo.followed, and adds each OP_touch_registers.
void announce_touches(Draft *draft, DecodeMode mode);

// Sets MemoryAccess.may_borrow.
void mark_borrowed_loads(Draft *draft);

// Turns each backward jump or branch into an OP_loop with its state.
void describe_loops(Draft *draft, const Flow *flow);

// Appends to function->registers, and returns each value's index there. The caller frees that.
uint32_t *allocate_registers(const Draft *draft, const Flow *flow, Function *function);
