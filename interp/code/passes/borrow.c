// Finds the loads whose result may be memory itself, with no copy.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

// Of those that are not pure, and stay in their stretch.
static bool leaves_memory_alone(const DraftOp *op) {
  return (op->opcode == OP_load && op->access.order == ORDER_PLAIN) || op->opcode == OP_probe ||
         op->opcode == OP_shadow_loaded || op->opcode == OP_shadow_check ||
         op->opcode == OP_shadow_bitwise || op->opcode == OP_count;
}

// A value that one arithmetic operation consumes before anything is stored can be read in place.
// With a second reader, a race could show the two of them different values.
void mark_borrowed_loads(Draft *draft) {
  enum { HORIZON = 32 };
  uint32_t *mentions = allocate_zeroed(arrlenu(draft->values), sizeof *mentions);
  size_t count = arrlenu(draft->ops);
  for (size_t i = 0; i < count; i++)
    for (unsigned k = 0; k < draft->ops[i].output_count + draft->ops[i].input_count; k++)
      mentions[draft_outputs(draft, &draft->ops[i])[k]]++;
  for (size_t i = 0; i < count; i++) {
    DraftOp *load = &draft->ops[i];
    if (load->opcode != OP_load || load->access.order != ORDER_PLAIN) continue;
    Value value = draft_outputs(draft, load)[0];
    for (size_t j = i + 1; mentions[value] == 2 && j < count && j < i + HORIZON; j++) {
      const DraftOp *op = &draft->ops[j];
      if (leaves_memory_alone(op)) continue;
      if (!(draft_op_flags(op) & IS_PURE)) break;
      for (unsigned k = 0; k < op->input_count; k++)
        if (draft_inputs(draft, op)[k] == value) load->access.may_borrow = true;
    }
  }
  free(mentions);
}
