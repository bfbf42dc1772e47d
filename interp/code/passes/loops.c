// Finds the state of each loop: the registers, carried round it, that can decide when it ends or
// what it does to others. If that state and memory are the same one trip later, the loop spins.
// A retry counter or a back-off time that only chooses how long to sleep is no part of it.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

enum { LARGEST_ANALYSED_LOOP = 1500 };

typedef struct Loop {
  const Draft *draft;
  const Flow *flow;
  uint32_t first, last; // in Draft.ops; the last goes back
  uint32_t *matters;    // by Value: equal to `mark` when it does
  uint32_t mark;
  bool *op_matters; // from `first` on
} Loop;

static uint32_t target_of(const Flow *flow, const DraftOp *op) {
  return flow->stretches[flow->label_stretch[op->label]].begin;
}

// Whether the branch chooses if something that matters will run.
static bool branch_matters(const Loop *loop, uint32_t index) {
  uint32_t target = target_of(loop->flow, &loop->draft->ops[index]);
  if (index == loop->last || target <= loop->first || target > loop->last) return true;
  uint32_t from = target < index ? target : index + 1, to = target < index ? index : target;
  for (uint32_t i = from; i < to && i <= loop->last; i++) {
    const DraftOp *op = &loop->draft->ops[i];
    if (loop->op_matters[i - loop->first] && op->opcode != OP_jump) return true;
    if (draft_op_branches(op) && target_of(loop->flow, op) > to) to = target_of(loop->flow, op);
  }
  return to > loop->last;
}

static bool op_matters(const Loop *loop, uint32_t index) {
  const DraftOp *op = &loop->draft->ops[index];
  if (op->opcode == OP_branch || op->opcode == OP_loop) return branch_matters(loop, index);
  if (draft_op_flags(op) & (WRITES_MEMORY | MAY_WAIT | ENDS_BLOCK)) return true;
  for (unsigned k = 0; k < op->output_count; k++)
    if (loop->matters[draft_outputs(loop->draft, op)[k]] == loop->mark) return true;
  return false;
}

static void find_what_matters(Loop *loop) {
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t i = loop->last + 1; i-- > loop->first;) {
      if (loop->op_matters[i - loop->first] || !op_matters(loop, i)) continue;
      changed = loop->op_matters[i - loop->first] = true;
      const DraftOp *op = &loop->draft->ops[i];
      for (unsigned k = 0; k < op->input_count; k++)
        loop->matters[draft_inputs(loop->draft, op)[k]] = loop->mark;
    }
  }
}

// Appends the state to *inputs, and returns the loop's flags.
static uint64_t find_state(Loop *loop, Value **inputs) {
  if (loop->last - loop->first > LARGEST_ANALYSED_LOOP) return LOOP_UNKNOWN_STATE;
  loop->op_matters = allocate_zeroed(loop->last - loop->first + 1, sizeof(bool));
  find_what_matters(loop);
  const Draft *draft = loop->draft;
  const uint64_t *carried =
      flow_live_in(loop->flow, loop->flow->label_stretch[draft->ops[loop->last].label]);
  uint64_t flags = 0;
  for (uint32_t i = loop->first; i <= loop->last; i++) {
    const DraftOp *op = &draft->ops[i];
    if (!loop->op_matters[i - loop->first]) continue;
    if (op->opcode == OP_call || draft_op_flags(op) & READS_TIME) flags |= LOOP_READS_TIME;
    for (unsigned k = 0; k < op->output_count; k++) {
      Value value = draft_outputs(draft, op)[k];
      if (loop->matters[value] == loop->mark && op->access.order != ORDER_PLAIN)
        flags |= LOOP_POLLS;
      if (loop->matters[value] != loop->mark || !flow_set_has(loop->flow, carried, value)) continue;
      loop->matters[value] = 0;
      arrput(*inputs, value);
    }
  }
  free(loop->op_matters);
  return flags;
}

void describe_loops(Draft *draft, const Flow *flow) {
  Loop loop = {.draft = draft, .flow = flow};
  loop.matters = allocate_zeroed(arrlenu(draft->values), sizeof *loop.matters);
  for (uint32_t i = 0; i < arrlenu(draft->ops); i++) {
    DraftOp *op = &draft->ops[i];
    if (!draft_op_branches(op) || target_of(flow, op) > i) continue;
    bool always = op->opcode == OP_jump;
    Value *inputs = nullptr;
    arrput(inputs, always ? draft_constant(draft, CLASS_PREDICATE, 1) : draft_inputs(draft, op)[0]);
    loop.first = target_of(flow, op);
    loop.last = i;
    loop.mark++;
    op->immediate = find_state(&loop, &inputs) | (always || op->immediate ? LOOP_WHEN_TRUE : 0);
    op->opcode = OP_loop;
    op->first_operand = (uint32_t)arrlen(draft->operands);
    op->input_count = (uint16_t)arrlen(inputs);
    for (unsigned k = 0; k < op->input_count; k++) arrput(draft->operands, inputs[k]);
    arrfree(inputs);
  }
  free(loop.matters);
}
