// Finds the accesses that reach a byte through the word around it. A GPU has no atomics on single
// bytes, so libcu++ and programs round the byte's address down and swap the whole word:
//
//     unsigned *word = (unsigned *)((size_t)byte & ~3);
//
// The last word of an array may then end past the array, which does no harm. It is the byte that
// must be in bounds, so its address becomes the root of the access.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

// The value that `address` is made from by rounding down to a multiple of `size`, or 0.
static Value unrounded(const Draft *draft, const Mentions *mentions, Value address, uint64_t size) {
  const DraftOp *op = mentions[address].writer;
  if (mentions[address].writes != 1 || op->opcode != OP_and_64) return 0;
  const Value *inputs = draft_inputs(draft, op);
  for (int side = 0; side < 2; side++) {
    RegisterInfo mask = draft->values[inputs[side]];
    if (mask.constant && mask.value == -size && mentions[inputs[!side]].writes <= 1)
      return inputs[!side];
  }
  return 0;
}

void mark_rounded_addresses(Draft *draft) {
  enum { BASE_INPUT = 0, ROOT_INPUT = 2, WORD_BYTES = 4 };
  Mentions *mentions = count_mentions(draft);
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    DraftOp *op = &draft->ops[i];
    if (op->opcode != OP_load && op->opcode != OP_atomic) continue;
    if (op->access.size > WORD_BYTES || op->access.scale || op->immediate) continue;
    Value *inputs = draft_inputs(draft, op);
    Value byte = unrounded(draft, mentions, inputs[BASE_INPUT], op->access.size);
    if (!byte) continue;
    inputs[ROOT_INPUT] = byte;
    op->access.around_root = true;
  }
  free(mentions);
}
