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
  Mentions *mentions;
  Value *replacement; // by Value; 0 for none
  struct {
    Computation key;
    Value value;
  } *known;
  DraftOp *prologue, *body;
} Hoister;

static bool is_invariant(const Hoister *hoister, const DraftOp *op) {
  const Draft *draft = hoister->draft;
  if (op->output_count != 1 || hoister->mentions[draft_outputs(draft, op)[0]].writes != 1)
    return false;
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

void hoist_launch_invariants(Draft *draft) {
  Hoister hoister = {.draft = draft,
                     .mentions = count_mentions(draft),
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
  free(hoister.mentions);
}

// The operation that computes the value, past a few moves; null unless there is just one.
static const DraftOp *origin_of(const Draft *draft, const Mentions *mentions, Value value) {
  enum { MOST_MOVES = 8 };
  for (int moves = 0; moves <= MOST_MOVES && mentions[value].writes == 1; moves++) {
    const DraftOp *op = mentions[value].writer;
    if (op->opcode != OP_move) return op;
    value = draft_inputs(draft, op)[0];
  }
  return nullptr;
}

// A bit for each special register among the two inputs.
static uint64_t special_inputs(const Draft *draft, const Mentions *mentions, const DraftOp *op) {
  uint64_t specials = 0;
  for (int side = 0; side < 2; side++) {
    const DraftOp *origin = origin_of(draft, mentions, draft_inputs(draft, op)[side]);
    if (origin && origin->opcode == OP_special) specials |= 1ULL << origin->immediate;
  }
  return specials;
}

static bool is_global_index(const Draft *draft, const Mentions *mentions, const DraftOp *op) {
  if (op->opcode != OP_add_32 || special_inputs(draft, mentions, op) != 1U << SPECIAL_THREAD_X)
    return false;
  for (int side = 0; side < 2; side++) {
    const DraftOp *origin = origin_of(draft, mentions, draft_inputs(draft, op)[side]);
    if (origin && origin->opcode == OP_mul_32)
      return special_inputs(draft, mentions, origin) ==
             (1U << SPECIAL_BLOCK_X | 1U << SPECIAL_BLOCK_SIZE_X);
  }
  return false;
}

void split_global_indices(Draft *draft) {
  Mentions *mentions = count_mentions(draft);
  DraftOp *ops = draft->ops;
  Site *site = draft->site;
  draft->ops = nullptr;
  for (const DraftOp *op = ops; op < ops + arrlen(ops); op++) {
    if (!is_global_index(draft, mentions, op)) {
      arrput(draft->ops, *op);
      continue;
    }
    draft->site = op->site;
    Value output = draft_outputs(draft, op)[0];
    Value terms[] = {draft_special(draft, SPECIAL_JOINED_START_X),
                     draft_special(draft, SPECIAL_JOINED_THREAD_X)};
    draft_emit(draft, OP_add_32, &output, 1, terms, 2);
  }
  draft->site = site;
  arrfree(ops);
  free(mentions);
}
