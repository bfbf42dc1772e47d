// The control flow of a draft, and which registers are live where.
//
// A stretch is a run of operations that threads enter only at its start and in which they never
// wait for others. So a register that is live at no stretch's start is never held by a waiting
// thread, and may be written without regard to the lanes that are not running.
#pragma once

#include "interp/code/draft.h"

typedef struct Stretch {
  uint32_t begin, end;    // in Draft.ops
  uint32_t successors[2]; // NO_STRETCH where there are fewer
} Stretch;

enum : uint32_t { NO_STRETCH = UINT32_MAX };

typedef struct Flow {
  Stretch *stretches;      // stb_ds array
  uint32_t *label_stretch; // by Label
  Value *held;             // stb_ds array: the values that are live at some stretch's start
  uint32_t *held_number;   // by Value: 1 + its place in `held`, or 0
  size_t words;            // in each set
  uint64_t *live;          // for each stretch, the set of held values that are live at its start
} Flow;

static inline unsigned draft_op_flags(const DraftOp *op) {
  return op->opcode == OP_label ? 0 : OPCODE_INFO[op->opcode].flags;
}

static inline bool draft_op_branches(const DraftOp *op) {
  return op->opcode == OP_jump || op->opcode == OP_branch;
}

// After these, threads that were spinning get their turn at once.
static inline bool access_may_signal(Opcode opcode, MemoryAccess access) {
  return opcode == OP_atomic || (opcode == OP_store && access.order != ORDER_PLAIN);
}

Flow flow_analyse(const Draft *draft);
void flow_free(Flow *flow);

static inline const uint64_t *flow_live_in(const Flow *flow, uint32_t stretch) {
  return flow->live + stretch * flow->words;
}

// Fills a set of flow->words words.
void flow_live_out(const Flow *flow, uint32_t stretch, uint64_t *set);

static inline bool flow_set_has(const Flow *flow, const uint64_t *set, Value value) {
  uint32_t number = flow->held_number[value];
  return number && set[(number - 1) / 64] >> (number - 1) % 64 & 1;
}

#define FOR_EACH_HELD(value, flow, set)                                                            \
  for (size_t word_ = 0; word_ < (flow)->words; word_++)                                           \
    for (uint64_t rest_ = (set)[word_], value;                                                     \
         rest_ && (value = (flow)->held[word_ * 64 + (size_t)__builtin_ctzll(rest_)], true);       \
         rest_ &= rest_ - 1)
