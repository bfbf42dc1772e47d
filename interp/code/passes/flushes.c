// Under fast math, each operation flushes subnormal inputs to zero, and then its result. Most
// inputs are such results, and need no second flush. Each of the others is flushed once, where it
// is made, however often it is used.
#include "interp/base/containers.h"
#include "interp/code/arithmetic.h"
#include "interp/code/passes/passes.h"

typedef struct Fact {
  bool may_be_subnormal;
  bool wants_copy;  // that is flushed where the value is made
  Value copy;       // once it has been emitted
  Value stands_for; // of the result of a flush that has gone
} Fact;

static bool may_give_subnormal(const Draft *draft, const DraftOp *op, const Fact *facts) {
  const Value *inputs = draft_inputs(draft, op);
  switch (op->opcode) {
  case OP_flush_f32:
  case OP_exp2_approx_flushed:
  case OP_rcp_approx_flushed:
  case OP_sqrt_f32:
  case OP_rsqrt_approx:
  case OP_log2_approx:
  case OP_floor_f32:
  case OP_ceil_f32:
  case OP_trunc_f32:
  case OP_rint_f32:
  case OP_f32_from_i32:
  case OP_f32_from_u32:
  case OP_f32_from_f16: return false;
  case OP_move:
  case OP_neg_f32:
  case OP_abs_f32:
  case OP_saturate_f32: return facts[inputs[0]].may_be_subnormal;
  case OP_min_f32:
  case OP_max_f32:
  case OP_select_32: // of its last two inputs
    inputs += op->input_count - 2;
    return facts[inputs[0]].may_be_subnormal || facts[inputs[1]].may_be_subnormal;
  default: return true;
  }
}

static void find_subnormals(const Draft *draft, const Mentions *mentions, Fact *facts) {
  for (Value value = 1; value < arrlenu(draft->values); value++) {
    const RegisterInfo *info = &draft->values[value];
    facts[value].may_be_subnormal = info->constant
                                        ? f32_bits(flush(f32_of(info->value))) != info->value
                                        : !mentions[value].writes;
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++)
      for (unsigned k = 0; k < op->output_count; k++) {
        Fact *fact = &facts[draft_outputs(draft, op)[k]];
        if (!fact->may_be_subnormal && may_give_subnormal(draft, op, facts))
          changed = fact->may_be_subnormal = true;
      }
  }
}

// A negation passes the wish on to its input, so that it can still be fused with what follows.
static void choose_copies(const Draft *draft, const Mentions *mentions, Fact *facts) {
  for (size_t i = arrlenu(draft->ops); i-- > 0;) {
    const DraftOp *op = &draft->ops[i];
    if (op->opcode != OP_flush_f32 &&
        !(op->opcode == OP_neg_f32 && facts[draft_outputs(draft, op)[0]].wants_copy))
      continue;
    Value input = draft_inputs(draft, op)[0];
    const DraftOp *writer = mentions[input].writer;
    facts[input].wants_copy = facts[input].may_be_subnormal && mentions[input].writes == 1 &&
                              (writer->opcode == OP_load || draft_op_flags(writer) & IS_PURE);
  }
}

static void emit_copy(Draft *draft, const DraftOp *writer, Fact *facts) {
  if (writer->output_count != 1) return;
  Value value = draft_outputs(draft, writer)[0];
  if (!facts[value].wants_copy) return;
  Value negated = writer->opcode == OP_neg_f32 ? facts[draft_inputs(draft, writer)[0]].copy : 0;
  draft->site = writer->site;
  facts[value].copy =
      negated ? draft_pure(draft, OP_neg_f32, negated) : draft_pure(draft, OP_flush_f32, value);
}

// False if the flush can go.
static bool keep_flush(const Draft *draft, DraftOp *op, const Mentions *mentions, Fact *facts) {
  Value output = draft_outputs(draft, op)[0], input = draft_inputs(draft, op)[0];
  if (facts[input].may_be_subnormal)
    facts[output].stands_for = facts[input].copy;
  else if (is_settled(mentions[input]))
    facts[output].stands_for = facts[input].stands_for ?: input;
  else
    op->opcode = OP_move;
  return !facts[output].stands_for;
}

void reduce_flushes(Draft *draft) {
  DraftOp *ops = draft->ops;
  size_t count = arrlenu(ops), value_count = arrlenu(draft->values), first = 0;
  while (first < count && ops[first].opcode != OP_flush_f32) first++;
  if (first == count) return;
  Mentions *mentions = count_mentions(draft);
  Fact *facts = allocate_zeroed(value_count, sizeof *facts);
  find_subnormals(draft, mentions, facts);
  choose_copies(draft, mentions, facts);
  draft->ops = nullptr;
  for (size_t i = 0, copied = 0; i < count; i++) {
    // Loads stay together.
    while (ops[i].opcode != OP_load && copied < i) emit_copy(draft, &ops[copied++], facts);
    if (ops[i].opcode != OP_flush_f32 || keep_flush(draft, &ops[i], mentions, facts))
      arrput(draft->ops, ops[i]);
  }
  for (Value *value = draft->operands; value < draft->operands + arrlen(draft->operands); value++)
    if (*value < value_count && facts[*value].stands_for) *value = facts[*value].stands_for;
  arrfree(ops);
  free(facts);
  free(mentions);
  remove_dead_code(draft);
}
