// Follows both ways of a branch to where they meet, to see whether it only chooses values.
#include "interp/code/passes/choices.h"

#include "interp/base/containers.h"
#include "interp/code/passes/flow.h"

// Room for a few math functions. The limit keeps the search linear in the size of the function.
enum { LONGEST_CHOICE = 512 };

Choices choices_begin(const Draft *draft) {
  Choices choices = {allocate_zeroed(arrlenu(draft->ops), sizeof *choices.roles),
                     allocate_zeroed(draft->label_count + 1, sizeof *choices.label_places)};
  for (size_t i = 0; i < arrlenu(draft->ops); i++)
    if (draft->ops[i].opcode == OP_label) choices.label_places[draft->ops[i].label] = i;
  return choices;
}

void choices_free(Choices *choices) {
  free(choices->roles);
  free(choices->label_places);
}

static bool has_no_effect(const DraftOp *op) {
  return op->opcode == OP_label || draft_op_branches(op) || draft_op_flags(op) & IS_REMOVABLE ||
         opcode_only_informs(op->opcode) ||
         (op->opcode == OP_load && op->access.order == ORDER_PLAIN);
}

// Marks what the branch leads to, counted from the branch. Returns how far off the ways meet, or 0
// if it is no choice.
static size_t follow_ways(const Choices *choices, const Draft *draft, size_t branch,
                          bool reached[LONGEST_CHOICE + 1]) {
  size_t farthest = 0;
  reached[0] = true;
  for (size_t step = 0; step == 0 || step < farthest; step++) {
    if (!reached[step]) continue;
    const DraftOp *op = &draft->ops[branch + step];
    if (!has_no_effect(op)) return 0;
    reached[step + 1] |= op->opcode != OP_jump;
    if (!draft_op_branches(op)) continue;
    size_t target = choices->label_places[op->label] - branch;
    if (target < step || target > LONGEST_CHOICE) return 0;
    reached[target] = true;
    if (target > farthest) farthest = target;
  }
  return farthest;
}

void choices_consider(Choices *choices, const Draft *draft, size_t branch) {
  ChoiceRole *roles = choices->roles + branch;
  if (roles->is_considered) return;
  roles->is_considered = true;
  bool reached[LONGEST_CHOICE + 1] = {};
  size_t join = follow_ways(choices, draft, branch, reached);
  // Each way of an IR branch assigns every result, and then jumps. A predicated PTX instruction is
  // merely skipped, which would leave no trace of its condition.
  if (!join || draft->ops[choices->label_places[draft->ops[branch].label] - 1].opcode != OP_jump)
    return;
  roles->chooses = roles[join].joins = true;
  for (size_t step = 1; step < join; step++) {
    roles[step].is_inside |= reached[step];
    roles[step].gives_result |= reached[step] && draft->ops[branch + step].opcode == OP_move;
  }
}
