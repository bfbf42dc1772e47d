// The control flow of a draft, and which registers are live where.
//
// A stretch is a run of operations that threads enter only at its start and in which they never
// wait for others. So a register that is live at no stretch's start is never held by a waiting
// thread, and may be written without regard to the lanes that are not running.
#pragma once

#include "interp/code/draft.h"
#include "interp/code/passes/number_set.h"

typedef struct Stretch {
  uint32_t begin, end;         // in Draft.ops
  uint32_t successors[2];      // NO_STRETCH where there are fewer
  NumberSet live_in, live_out; // at its start and its end, by their places in Flow.held
} Stretch;

enum : uint32_t { NO_STRETCH = UINT32_MAX };

typedef struct Flow {
  Stretch *stretches;      // stb_ds array
  uint32_t *label_stretch; // by Label
  Value *held;             // stb_ds array: the values that are live at some stretch's start
  uint32_t *held_number;   // by Value: 1 + its place in `held`, or 0
  SetForest sets;
} Flow;

static inline unsigned draft_op_flags(const DraftOp *op) {
  return op->opcode == OP_label ? 0 : OPCODE_INFO[op->opcode].flags;
}

static inline bool draft_op_branches(const DraftOp *op) {
  return op->opcode == OP_jump || op->opcode == OP_branch;
}

// After these, threads that were spinning get their turn at once.
static inline bool access_may_signal(Opcode opcode, MemoryAccess access) {
  return opcode == OP_atomic || opcode == OP_mbarrier ||
         (opcode == OP_store && access.order != ORDER_PLAIN);
}

Flow flow_analyse(const Draft *draft);
void flow_free(Flow *flow);

static inline bool flow_set_has(const Flow *flow, NumberSet set, Value value) {
  return flow->held_number[value] && set_has(&flow->sets, set, flow->held_number[value] - 1);
}

// The values that are in one of the sets and not in the other, as an stb_ds array. A pass that
// follows these from stretch to stretch does not pay for the values that merely stay live.
Value *flow_changes(const Flow *flow, NumberSet before, NumberSet after);
