// Splits a draft into stretches and solves liveness over them.
#include "interp/code/passes/flow.h"

#include "interp/base/containers.h"

#include <string.h>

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

void flow_live_out(const Flow *flow, uint32_t stretch, uint64_t *set) {
  memset(set, 0, flow->words * sizeof *set);
  for (int i = 0; i < 2; i++) {
    uint32_t next = flow->stretches[stretch].successors[i];
    if (next == NO_STRETCH) continue;
    const uint64_t *live = flow_live_in(flow, next);
    for (size_t word = 0; word < flow->words; word++) set[word] |= live[word];
  }
}

static void step_backward(const Draft *draft, const Flow *flow, const DraftOp *op, uint64_t *set) {
  for (unsigned k = 0; k < op->output_count + op->input_count; k++) {
    uint32_t number = flow->held_number[draft_outputs(draft, op)[k]];
    if (!number--) continue;
    if (k < op->output_count)
      set[number / 64] &= ~(1ULL << number % 64);
    else
      set[number / 64] |= 1ULL << number % 64;
  }
}

Flow flow_analyse(const Draft *draft) {
  Flow flow = {};
  find_stretches(draft, &flow);
  find_held_values(draft, &flow);
  flow.words = arrlenu(flow.held) / 64 + 1;
  flow.live = allocate_zeroed(arrlenu(flow.stretches) * flow.words, sizeof(uint64_t));
  uint64_t *set = allocate_zeroed(flow.words, sizeof *set);
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t s = (uint32_t)arrlen(flow.stretches); s-- > 0;) {
      flow_live_out(&flow, s, set);
      for (uint32_t i = flow.stretches[s].end; i-- > flow.stretches[s].begin;)
        step_backward(draft, &flow, &draft->ops[i], set);
      uint64_t *live = flow.live + s * flow.words;
      if (memcmp(live, set, flow.words * sizeof *set) == 0) continue;
      memcpy(live, set, flow.words * sizeof *set);
      changed = true;
    }
  }
  free(set);
  return flow;
}

void flow_free(Flow *flow) {
  arrfree(flow->stretches);
  arrfree(flow->held);
  free(flow->label_stretch);
  free(flow->held_number);
  free(flow->live);
}
