// Moves what is the same in every block of a launch to a prologue, which a gang runs once however
// many blocks it serves: parameters, sizes, thread indices, and arithmetic on those.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

// Each takes a register for good, and the prologue pays for cold code too.
enum { MOST_HOISTED = 192 };

typedef struct Computation {
  uint64_t opcode, immediate, size, inputs[3];
} Computation;

typedef struct Hoister {
  Draft *draft;
  uint32_t *definitions; // by Value: how many operations assign it
  Value *replacement;    // by Value; 0 for none
  struct {
    Computation key;
    Value value;
  } *known;
  DraftOp *prologue, *body;
} Hoister;

static bool is_invariant(const Hoister *hoister, const DraftOp *op) {
  const Draft *draft = hoister->draft;
  if (op->output_count != 1 || hoister->definitions[draft_outputs(draft, op)[0]] != 1) return false;
  if (op->opcode == OP_special) return !special_depends_on_block((SpecialRegister)op->immediate);
  // A gang runs its prologue again when its rank changes, and with it the shared addresses.
  if (op->opcode == OP_parameter || op->opcode == OP_shared_address) return true;
  if (op->opcode != OP_move && !(draft_op_flags(op) & IS_PURE)) return false;
  for (unsigned k = 0; k < op->input_count; k++)
    if (!register_is_fixed(&draft->values[draft_inputs(draft, op)[k]])) return false;
  return true;
}

static void hoist(Hoister *hoister, const DraftOp *op) {
  Draft *draft = hoister->draft;
  Value output = draft_outputs(draft, op)[0];
  Computation computation = {op->opcode, op->immediate, op->access.size, {}};
  for (unsigned k = 0; k < op->input_count; k++) computation.inputs[k] = draft_inputs(draft, op)[k];
  Value earlier =
      op->opcode == OP_move ? draft_inputs(draft, op)[0] : hmget(hoister->known, computation);
  if (earlier) {
    hoister->replacement[output] = earlier;
  } else if (arrlen(hoister->prologue) < MOST_HOISTED) {
    hmput(hoister->known, computation, output);
    draft->values[output].pinned = true;
    arrput(hoister->prologue, *op);
  } else {
    arrput(hoister->body, *op);
  }
}

static void replace_inputs(const Hoister *hoister, const DraftOp *op) {
  Value *inputs = draft_inputs(hoister->draft, op);
  for (unsigned k = 0; k < op->input_count; k++)
    if (hoister->replacement[inputs[k]]) inputs[k] = hoister->replacement[inputs[k]];
}

static uint32_t *count_definitions(const Draft *draft) {
  uint32_t *counts = allocate_zeroed(arrlenu(draft->values), sizeof *counts);
  for (size_t i = 0; i < arrlenu(draft->ops); i++)
    for (unsigned k = 0; k < draft->ops[i].output_count; k++)
      counts[draft_outputs(draft, &draft->ops[i])[k]]++;
  return counts;
}

void hoist_launch_invariants(Draft *draft) {
  Hoister hoister = {.draft = draft,
                     .definitions = count_definitions(draft),
                     .replacement = allocate_zeroed(arrlenu(draft->values), sizeof(Value))};
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    replace_inputs(&hoister, op);
    if (is_invariant(&hoister, op))
      hoist(&hoister, op);
    else
      arrput(hoister.body, *op);
  }
  for (size_t i = 0; i < arrlenu(hoister.body); i++) {
    replace_inputs(&hoister, &hoister.body[i]);
    arrput(hoister.prologue, hoister.body[i]);
  }
  arrfree(draft->ops);
  draft->ops = hoister.prologue;
  arrfree(hoister.body);
  hmfree(hoister.known);
  free(hoister.replacement);
  free(hoister.definitions);
}

void split_global_indices(Draft *draft) {
  uint32_t *definitions = count_definitions(draft);
  // By Value: 1 + the special register that it holds.
  uint8_t *specials = allocate_zeroed(arrlenu(draft->values), 1);
  DraftOp *ops = draft->ops;
  Site *site = draft->site;
  draft->ops = nullptr;
  for (size_t i = 0; i < arrlenu(ops); i++) {
    DraftOp op = ops[i];
    const Value *inputs = draft_inputs(draft, &op);
    Value output = op.output_count ? draft_outputs(draft, &op)[0] : 0;
    if (op.opcode == OP_special && definitions[output] == 1)
      specials[output] = (uint8_t)(op.immediate + 1);
    if (op.opcode == OP_move && definitions[output] == 1) specials[output] = specials[inputs[0]];
    uint64_t factors =
        op.opcode == OP_mad_32 ? 1ULL << specials[inputs[0]] | 1ULL << specials[inputs[1]] : 0;
    if (factors != (2U << SPECIAL_BLOCK_X | 2U << SPECIAL_BLOCK_SIZE_X) ||
        specials[inputs[2]] != SPECIAL_THREAD_X + 1) {
      arrput(draft->ops, op);
      continue;
    }
    draft->site = op.site;
    Value terms[] = {draft_special(draft, SPECIAL_JOINED_START_X),
                     draft_special(draft, SPECIAL_JOINED_THREAD_X)};
    draft_emit(draft, OP_add_32, &output, 1, terms, 2);
  }
  draft->site = site;
  arrfree(ops);
  free(specials);
  free(definitions);
}
