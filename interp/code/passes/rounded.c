// Finds the accesses that reach a byte through the word around it. A GPU has no atomics on single
// bytes, so libcu++ and programs round the byte's address down and swap the whole word:
//
//     unsigned *word = (unsigned *)((size_t)byte & ~3);
//
// The last word of an array may then end past the array, which does no harm. It is the byte that
// must be in bounds, so its address becomes the root of the access.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

typedef struct Assignments {
  const DraftOp *last;
  unsigned count;
} Assignments;

// The value that `address` is made from by rounding down to a multiple of `size`, or 0.
static Value unrounded(const Draft *draft, const Assignments *assignments, Value address,
                       uint64_t size) {
  const DraftOp *op = assignments[address].last;
  if (assignments[address].count != 1 || op->opcode != OP_and_64) return 0;
  const Value *inputs = draft_inputs(draft, op);
  for (int side = 0; side < 2; side++) {
    RegisterInfo mask = draft->values[inputs[side]];
    if (mask.constant && mask.value == -size && assignments[inputs[!side]].count <= 1)
      return inputs[!side];
  }
  return 0;
}

void mark_rounded_addresses(Draft *draft) {
  enum { BASE_INPUT = 0, ROOT_INPUT = 2, WORD_BYTES = 4 };
  Assignments *assignments = allocate_zeroed(arrlenu(draft->values), sizeof *assignments);
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    for (unsigned k = 0; k < op->output_count; k++) {
      Assignments *of_output = &assignments[draft_outputs(draft, op)[k]];
      *of_output = (Assignments){op, of_output->count + 1};
    }
  }
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    DraftOp *op = &draft->ops[i];
    if (op->opcode != OP_load && op->opcode != OP_atomic) continue;
    if (op->access.size > WORD_BYTES || op->access.scale || op->immediate) continue;
    Value *inputs = draft_inputs(draft, op);
    Value byte = unrounded(draft, assignments, inputs[BASE_INPUT], op->access.size);
    if (!byte) continue;
    inputs[ROOT_INPUT] = byte;
    op->access.around_root = true;
  }
  free(assignments);
}
