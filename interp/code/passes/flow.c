// Splits a draft into stretches and solves liveness over them.
#include "interp/code/passes/flow.h"

#include "interp/base/containers.h"

static bool starts_stretch(const DraftOp *op) {
  const DraftOp *before = op - 1;
  if (before->opcode == OP_label) return false;
  return op->opcode == OP_label || draft_op_flags(op) & MAY_WAIT || before->opcode == OP_branch ||
         draft_op_flags(before) & (MAY_WAIT | ENDS_BLOCK) ||
         access_may_signal(before->opcode, before->access);
}

static void find_stretches(const Draft *draft, Flow *flow) {
  flow->label_stretch = allocate_zeroed(draft->label_count + 1, sizeof(uint32_t));
  for (uint32_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    if (i == 0 || starts_stretch(op)) arrput(flow->stretches, (Stretch){.begin = i});
    arrlast(flow->stretches).end = i + 1;
    if (op->opcode == OP_label)
      flow->label_stretch[op->label] = (uint32_t)arrlen(flow->stretches) - 1;
  }
  uint32_t count = (uint32_t)arrlen(flow->stretches);
  for (uint32_t i = 0; i < count; i++) {
    Stretch *stretch = &flow->stretches[i];
    const DraftOp *last = &draft->ops[stretch->end - 1];
    bool falls_through = !(draft_op_flags(last) & ENDS_BLOCK) && i + 1 < count;
    stretch->successors[0] = falls_through ? i + 1 : NO_STRETCH;
    stretch->successors[1] =
        draft_op_branches(last) ? flow->label_stretch[last->label] : NO_STRETCH;
  }
}

static void find_held_values(const Draft *draft, Flow *flow) {
  flow->held_number = allocate_zeroed(arrlenu(draft->values), sizeof(uint32_t));
  uint32_t *written_in = allocate_zeroed(arrlenu(draft->values), sizeof(uint32_t));
  for (uint32_t s = 0; s < arrlenu(flow->stretches); s++)
    for (uint32_t i = flow->stretches[s].begin; i < flow->stretches[s].end; i++) {
      const DraftOp *op = &draft->ops[i];
      for (unsigned k = 0; k < op->input_count; k++) {
        Value value = draft_inputs(draft, op)[k];
        if (register_is_fixed(&draft->values[value]) || written_in[value] == s + 1 ||
            flow->held_number[value])
          continue;
        arrput(flow->held, value);
        flow->held_number[value] = (uint32_t)arrlen(flow->held);
      }
      for (unsigned k = 0; k < op->output_count; k++)
        written_in[draft_outputs(draft, op)[k]] = s + 1;
    }
  free(written_in);
}

static NumberSet step_backward(const Draft *draft, Flow *flow, const DraftOp *op, NumberSet live) {
  for (unsigned k = 0; k < op->output_count + op->input_count; k++) {
    uint32_t number = flow->held_number[draft_outputs(draft, op)[k]];
    if (number) live = set_with(&flow->sets, live, number - 1, k >= op->output_count);
  }
  return live;
}

// Returns whether the set at its start has changed.
static bool update_stretch(const Draft *draft, Flow *flow, Stretch *stretch, bool is_first_round) {
  NumberSet live = 0, before = stretch->live_in;
  for (int i = 0; i < 2; i++)
    if (stretch->successors[i] != NO_STRETCH)
      live = set_union(&flow->sets, live, flow->stretches[stretch->successors[i]].live_in);
  if (live == stretch->live_out && !is_first_round) return false;
  stretch->live_out = live;
  for (uint32_t i = stretch->end; i-- > stretch->begin;)
    live = step_backward(draft, flow, &draft->ops[i], live);
  stretch->live_in = live;
  return live != before;
}

Flow flow_analyse(const Draft *draft) {
  Flow flow = {};
  find_stretches(draft, &flow);
  find_held_values(draft, &flow);
  flow.sets = set_forest_for(arrlenu(flow.held));
  for (bool changed = true, is_first_round = true; changed; is_first_round = false) {
    changed = false;
    for (size_t s = arrlenu(flow.stretches); s-- > 0;)
      changed |= update_stretch(draft, &flow, &flow.stretches[s], is_first_round);
  }
  return flow;
}

Value *flow_changes(const Flow *flow, NumberSet before, NumberSet after) {
  Value *changed = nullptr;
  set_list_differences(&flow->sets, before, after, &changed);
  for (size_t i = 0; i < arrlenu(changed); i++) changed[i] = flow->held[changed[i]];
  return changed;
}

void flow_free(Flow *flow) {
  arrfree(flow->stretches);
  arrfree(flow->held);
  free(flow->label_stretch);
  free(flow->held_number);
  set_forest_free(&flow->sets);
}
