// Replaces trees of pure operations by single ones, as the rows of ops/fused.def say. Each that
// goes saves a dispatch, and a store and a load of every lane.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

typedef struct Tree {
  enum { TREE_OPERATION, TREE_INPUT, TREE_CONSTANT } kind;
  uint64_t value; // the opcode, the input's number, or the constant
  const struct Tree *inputs[3];
} Tree;

typedef struct Fusion {
  Opcode opcode;
  bool repeats_work; // unless the tree's inner operations go
  const Tree *tree;
} Fusion;

#define OF(name, ...) &(const Tree){TREE_OPERATION, OP_##name, {__VA_ARGS__}}
#define INPUT(number) &(const Tree){TREE_INPUT, number, {}}
#define CONSTANT(bits) &(const Tree){TREE_CONSTANT, bits, {}}
#define A INPUT(0)
#define B INPUT(1)
#define C INPUT(2)
#define FUSED(name, result, inputs, tree) {OP_##name, true, tree},
#define SAME(name, tree) {OP_##name, false, tree},
static const Fusion FUSIONS[] = {
#include "interp/code/ops/fused.def"
};

// In their first two inputs.
static const bool COMMUTES[OPCODE_COUNT] = {
    [OP_add_32] = true,  [OP_add_64] = true, [OP_and_32] = true, [OP_or_32] = true,
    [OP_or_64] = true,   [OP_xor_32] = true, [OP_xor_64] = true, [OP_add_f32] = true,
    [OP_fma_f32] = true, [OP_fma_f64] = true};

// An attempt to fit one row to the operation at `root`.
typedef struct Match {
  const Draft *draft;
  const Mentions *mentions;
  const Fusion *fusion;
  const DraftOp *root;
  Value inputs[3];
} Match;

// Whether threads go straight from the operation to the root, with its inputs unchanged. What a
// wgmma's registers are read for must also stay on its side of the wgmma.
static bool leads_to_root(const Match *match, const DraftOp *inner) {
  enum { HORIZON = 64 };
  const Draft *draft = match->draft;
  if (inner > match->root || match->root - inner > HORIZON) return false;
  for (const DraftOp *op = inner + 1; op < match->root; op++) {
    if (op->opcode == OP_label || op->opcode == OP_warpgroup_fence ||
        op->opcode == OP_warpgroup_multiply)
      return false;
    for (unsigned k = 0; k < op->output_count; k++)
      for (unsigned i = 0; i < inner->input_count; i++)
        if (draft_outputs(draft, op)[k] == draft_inputs(draft, inner)[i]) return false;
  }
  return true;
}

static bool may_absorb(const Match *match, Value value) {
  const Draft *draft = match->draft;
  const DraftOp *inner = match->mentions[value].writer;
  if (match->fusion->repeats_work)
    return match->mentions[value].reads == 1 && leads_to_root(match, inner) &&
           draft->values[value].pinned ==
               draft->values[draft_outputs(draft, match->root)[0]].pinned;
  for (unsigned i = 0; i < inner->input_count; i++)
    if (!is_settled(match->mentions[draft_inputs(draft, inner)[i]]))
      return leads_to_root(match, inner);
  return true;
}

static bool match_operation(Match *match, const Tree *tree, const DraftOp *op);

static bool match_value(Match *match, const Tree *tree, Value value) {
  const RegisterInfo *info = &match->draft->values[value];
  if (tree->kind == TREE_CONSTANT) return info->constant && info->value == tree->value;
  if (tree->kind == TREE_INPUT) {
    if (!match->inputs[tree->value]) match->inputs[tree->value] = value;
    return match->inputs[tree->value] == value;
  }
  Mentions mentions = match->mentions[value];
  return mentions.writes == 1 && match_operation(match, tree, mentions.writer) &&
         may_absorb(match, value);
}

static bool match_operation(Match *match, const Tree *tree, const DraftOp *op) {
  if (op->opcode != tree->value) return false;
  const Value *inputs = draft_inputs(match->draft, op);
  for (unsigned swap = 0; swap <= COMMUTES[op->opcode]; swap++) {
    Match attempt = *match;
    bool fits = true;
    for (unsigned k = 0; fits && k < op->input_count; k++)
      fits = match_value(&attempt, tree->inputs[k], inputs[k < 2 ? k ^ swap : k]);
    if (!fits) continue;
    *match = attempt;
    return true;
  }
  return false;
}

static void replace(Draft *draft, DraftOp *op, Opcode opcode, const Value inputs[3]) {
  Value output = draft_outputs(draft, op)[0];
  op->opcode = opcode;
  op->first_operand = (uint32_t)arrlen(draft->operands);
  arrput(draft->operands, output);
  for (op->input_count = 0; op->input_count < 3 && inputs[op->input_count]; op->input_count++)
    arrput(draft->operands, inputs[op->input_count]);
}

void fuse_operations(Draft *draft) {
  Mentions *mentions = count_mentions(draft);
  // A move may give a wgmma a register that the program goes on to write.
  bool may_move = !has_warpgroup_products(draft);
  // From the end, so that a tree is met by its root, while its parts are still as they were.
  for (size_t i = arrlenu(draft->ops); i-- > 0;) {
    DraftOp *op = &draft->ops[i];
    for (const Fusion *fusion = FUSIONS; fusion < FUSIONS + COUNT_OF(FUSIONS); fusion++) {
      Match match = {draft, mentions, fusion, op, {}};
      if (!match_operation(&match, fusion->tree, op) || (fusion->opcode == OP_move && !may_move))
        continue;
      replace(draft, op, fusion->opcode, match.inputs);
      break;
    }
  }
  free(mentions);
}
