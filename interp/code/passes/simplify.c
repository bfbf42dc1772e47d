// Removes what a draft does not need: dead code, and needless moves and jumps.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

static void keep_only(Draft *draft, const bool *keep) {
  size_t count = 0;
  for (size_t i = 0; i < arrlenu(draft->ops); i++)
    if (keep[i]) draft->ops[count++] = draft->ops[i];
  arrsetlen(draft->ops, count);
}

Mentions *count_mentions(const Draft *draft) {
  Mentions *mentions = allocate_zeroed(arrlenu(draft->values), sizeof *mentions);
  for (const DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++) {
    for (unsigned k = 0; k < op->input_count; k++) mentions[draft_inputs(draft, op)[k]].reads++;
    for (unsigned k = 0; k < op->output_count; k++) {
      mentions[draft_outputs(draft, op)[k]].writer = op;
      mentions[draft_outputs(draft, op)[k]].writes++;
    }
  }
  return mentions;
}

void remove_dead_code(Draft *draft) {
  bool *needed = allocate_zeroed(arrlenu(draft->values), sizeof(bool));
  bool *keep = allocate_zeroed(arrlenu(draft->ops), sizeof(bool));
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = arrlenu(draft->ops); i-- > 0;) {
      const DraftOp *op = &draft->ops[i];
      if (keep[i]) continue;
      keep[i] = !(draft_op_flags(op) & IS_REMOVABLE);
      for (unsigned k = 0; k < op->output_count; k++)
        keep[i] |= needed[draft_outputs(draft, op)[k]];
      if (!keep[i]) continue;
      changed = true;
      for (unsigned k = 0; k < op->input_count; k++) needed[draft_inputs(draft, op)[k]] = true;
    }
  }
  keep_only(draft, keep);
  free(keep);
  free(needed);
}

void skip_moves(Draft *draft) {
  Mentions *mentions = count_mentions(draft);
  bool *keep = allocate_zeroed(arrlenu(draft->ops), sizeof(bool));
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    keep[i] = true;
    if (op->opcode != OP_move) continue;
    Value to = draft_outputs(draft, op)[0];
    Mentions source = mentions[draft_inputs(draft, op)[0]];
    if (!is_settled(mentions[to]) || source.writes != 1 || source.reads != 1 ||
        !(draft_op_flags(source.writer) & IS_PURE))
      continue;
    draft_outputs(draft, source.writer)[0] = to;
    mentions[to].writer = source.writer;
    keep[i] = false;
  }
  keep_only(draft, keep);
  free(keep);
  free(mentions);
}

static bool label_comes_next(const Draft *draft, size_t index, Label label) {
  for (; index < arrlenu(draft->ops) && draft->ops[index].opcode == OP_label; index++)
    if (draft->ops[index].label == label) return true;
  return false;
}

// Only forward jumps are skipped: threads meet at a loop's one backward jump before they go round.
static Label final_target(const Draft *draft, const size_t *places, Label label) {
  for (;;) {
    size_t index = places[label];
    while (index < arrlenu(draft->ops) && draft->ops[index].opcode == OP_label) index++;
    if (index == arrlenu(draft->ops)) return label;
    const DraftOp *op = &draft->ops[index];
    if (op->opcode != OP_jump || places[op->label] < index) return label;
    label = op->label;
  }
}

static bool simplify_branches_once(Draft *draft) {
  size_t count = arrlenu(draft->ops);
  size_t *places = allocate_zeroed(draft->label_count + 1, sizeof *places);
  bool *used = allocate_zeroed(draft->label_count + 1, sizeof(bool));
  bool *keep = allocate_zeroed(count, sizeof(bool));
  for (size_t i = 0; i < count; i++)
    if (draft->ops[i].opcode == OP_label) places[draft->ops[i].label] = i;
  for (size_t i = 0; i < count; i++) {
    DraftOp *op = &draft->ops[i];
    if (!draft_op_branches(op)) continue;
    if (places[op->label] > i) op->label = final_target(draft, places, op->label);
    used[op->label] = true;
  }

  bool reachable = true;
  for (size_t i = 0; i < count; i++) {
    DraftOp *op = &draft->ops[i];
    if (op->opcode == OP_label) {
      keep[i] = used[op->label];
      reachable |= keep[i];
      continue;
    }
    if (!reachable || (draft_op_branches(op) && label_comes_next(draft, i + 1, op->label)))
      continue;
    keep[i] = true;
    reachable = !(draft_op_flags(op) & ENDS_BLOCK);
    if (op->opcode == OP_branch && i + 1 < count && op[1].opcode == OP_jump &&
        label_comes_next(draft, i + 2, op->label)) {
      op->label = op[1].label;
      op->immediate ^= 1;
      i++;
    }
  }
  keep_only(draft, keep);
  free(keep);
  free(used);
  free(places);
  return arrlenu(draft->ops) < count;
}

void simplify_branches(Draft *draft) {
  while (simplify_branches_once(draft)) {
  }
}
