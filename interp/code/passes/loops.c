// Finds the state of each loop: the registers, carried round it, that can decide when it ends or
// what it does to others. If that state and memory are the same one trip later, the loop spins.
// A retry counter or a back-off time that only chooses how long to sleep is no part of it.
//
// It also finds the loops that may wait for someone else without ever spinning, as this one does:
//
//     while (!*stop_flag) results[n++] = work();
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
  bool exit_only;   // what the loop does to others is left out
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
  if (draft_op_flags(op) & (ENDS_BLOCK | (loop->exit_only ? 0 : WRITES_MEMORY | MAY_WAIT)))
    return true;
  for (unsigned k = 0; k < op->output_count; k++)
    if (loop->matters[draft_outputs(loop->draft, op)[k]] == loop->mark) return true;
  return false;
}

// The caller frees op_matters.
static void find_what_matters(Loop *loop, bool exit_only) {
  loop->mark++;
  loop->exit_only = exit_only;
  loop->op_matters = allocate_zeroed(loop->last - loop->first + 1, sizeof(bool));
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

static bool is_too_large(const Loop *loop) {
  return loop->last - loop->first > LARGEST_ANALYSED_LOOP;
}

// Appends the state to *inputs, and returns the loop's flags.
static uint64_t find_state(Loop *loop, Value **inputs) {
  if (is_too_large(loop)) return LOOP_UNKNOWN_STATE;
  find_what_matters(loop, false);
  const Draft *draft = loop->draft;
  uint32_t header = loop->flow->label_stretch[draft->ops[loop->last].label];
  NumberSet carried = loop->flow->stretches[header].live_in;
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

// Such as atomicAdd(&next_item, 1), whose result differs each time whatever others do.
static bool takes_ticket(const Draft *draft, const DraftOp *op) {
  if (op->opcode != OP_atomic) return false;
  const RegisterInfo *added = &draft->values[draft_inputs(draft, op)[OPERAND_INPUT]];
  AtomicKind kind = op->access.atomic;
  return kind == ATOMIC_increment ||
         ((kind == ATOMIC_add || kind == ATOMIC_sub) && added->constant && added->value);
}

// Whether it may show a thread what another has written since the last trip.
static bool may_poll(const Draft *draft, const DraftOp *op) {
  if (op->opcode == OP_call) return true;
  return op->output_count && op->access.order != ORDER_PLAIN && !op->access.discards &&
         !takes_ticket(draft, op);
}

// The loop polls, and memory decides when it ends. Those need not be one access: a thread may poll,
// and tell the rest of its block through shared memory.
static bool may_wait(Loop *loop) {
  const Draft *draft = loop->draft;
  bool polls = false;
  for (uint32_t i = loop->first; i <= loop->last && !polls; i++)
    polls = may_poll(draft, &draft->ops[i]);
  if (!polls || is_too_large(loop)) return polls;
  find_what_matters(loop, true);
  bool memory_decides = false;
  for (uint32_t i = loop->first; i <= loop->last; i++) {
    const DraftOp *op = &draft->ops[i];
    memory_decides |=
        loop->op_matters[i - loop->first] && (op->opcode == OP_load || may_poll(draft, op));
  }
  free(loop->op_matters);
  return memory_decides;
}

static bool is_self_contained(Loop *loop) {
  if (is_too_large(loop)) return false;
  find_what_matters(loop, true);
  bool contained = true;
  for (uint32_t i = loop->first; i <= loop->last; i++) {
    const DraftOp *op = &loop->draft->ops[i];
    contained &= !loop->op_matters[i - loop->first] || !op->output_count ||
                 draft_op_flags(op) & IS_REMOVABLE;
  }
  free(loop->op_matters);
  return contained;
}

static void mark_waiting_loops(Draft *draft, uint32_t first, uint32_t last) {
  for (uint32_t i = first; i <= last; i++)
    if (draft->ops[i].opcode == OP_loop) draft->ops[i].immediate |= LOOP_MAY_WAIT;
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
    bool waits = may_wait(&loop);
    op->immediate = find_state(&loop, &inputs) | (always || op->immediate ? LOOP_WHEN_TRUE : 0);
    if (is_self_contained(&loop)) op->immediate |= LOOP_SELF_CONTAINED;
    op->opcode = OP_loop;
    op->first_operand = (uint32_t)arrlen(draft->operands);
    op->input_count = (uint16_t)arrlen(inputs);
    for (unsigned k = 0; k < op->input_count; k++) arrput(draft->operands, inputs[k]);
    arrfree(inputs);
    if (waits) mark_waiting_loops(draft, loop.first, loop.last);
  }
  free(loop.matters);
}
