// Follows values back to where they come from, with no regard to the order of operations.
#include "interp/code/passes/sources.h"

#include "interp/base/containers.h"
#include "interp/code/idiom.h"

Sources sources_create(const Draft *draft, SourceReach reach) {
  size_t count = arrlenu(draft->values);
  uint32_t *marks = allocate_zeroed(2 * count, sizeof *marks);
  return (Sources){draft, reach, marks, marks + count, .mark = 1};
}

void sources_free(Sources *sources) { free(sources->values); }

bool sources_have_result(const Sources *sources, const DraftOp *op) {
  for (unsigned k = 0; k < op->output_count; k++)
    if (sources_have(sources, draft_outputs(sources->draft, op)[k])) return true;
  return false;
}

// These return whether the set grew.
static bool grow(const Sources *sources, uint32_t *member) {
  bool is_new = *member != sources->mark;
  *member = sources->mark;
  return is_new;
}

static bool follow(Sources *sources, const DraftOp *op) {
  const Value *inputs = draft_inputs(sources->draft, op);
  bool is_far = sources->reach == THROUGH_MEMORY;
  bool is_followed_access = is_far && op->access.order == ORDER_PLAIN;
  if (op->opcode == OP_store)
    return is_followed_access && sources->contents[inputs[ROOT_INPUT]] == sources->mark &&
           grow(sources, &sources->values[inputs[OPERAND_INPUT]]);
  if (!sources_have_result(sources, op)) return false;
  if (op->opcode == OP_load)
    return is_followed_access && grow(sources, &sources->contents[inputs[ROOT_INPUT]]);
  if (!(draft_op_flags(op) & (IS_REMOVABLE | (is_far ? MAY_WAIT : 0)))) return false;
  bool grew = false;
  for (unsigned k = 0; k < op->input_count; k++) grew |= grow(sources, &sources->values[inputs[k]]);
  return grew;
}

void sources_close(Sources *sources, size_t first, size_t end) {
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t i = end; i-- > first;) grew |= follow(sources, &sources->draft->ops[i]);
  }
}

static uint64_t constant_offset(const DraftOp *op) {
  return op->immediate + (uint64_t)((int64_t)op->access.bias * op->access.scale);
}

bool lies_within(const Draft *draft, const DraftOp *part, const DraftOp *whole) {
  const Value *inner = draft_inputs(draft, part), *outer = draft_inputs(draft, whole);
  uint64_t start = constant_offset(part) - constant_offset(whole);
  return inner[BASE_INPUT] == outer[BASE_INPUT] && inner[INDEX_INPUT] == outer[INDEX_INPUT] &&
         part->access.scale == whole->access.scale && start < whole->access.size &&
         start + part->access.size <= whole->access.size;
}

const DraftOp **find_swaps(const Draft *draft) {
  const DraftOp **swaps = nullptr;
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    if (op->opcode == OP_atomic && op->access.atomic == ATOMIC_compare_exchange) arrput(swaps, op);
  }
  return swaps;
}

OpRange operations_near(const Draft *draft, const DraftOp *swap) {
  enum { FARTHEST = 1024 };
  size_t place = (size_t)(swap - draft->ops), count = arrlenu(draft->ops);
  return (OpRange){draft->ops + (place > FARTHEST ? place - FARTHEST : 0),
                   draft->ops + (count - place > FARTHEST ? place + FARTHEST : count)};
}

void relax_for_swap(DraftOp *load, const DraftOp *swap) {
  load->access.idioms |= IDIOM_GUESSES;
  if (load->access.order != ORDER_PLAIN) return;
  load->access.order = ORDER_RELAXED;
  load->access.scope = swap->access.scope;
}
