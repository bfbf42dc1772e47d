// Tells the race check how a function uses its strong accesses, where that changes what they order.
#include "interp/base/containers.h"
#include "interp/code/idiom.h"
#include "interp/code/passes/passes.h"
#include "interp/code/passes/sources.h"

static void mark_discarded_atomics(Draft *draft) {
  bool *used = allocate_zeroed(arrlenu(draft->values), sizeof(bool));
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    for (unsigned k = 0; !opcode_only_informs(op->opcode) && k < op->input_count; k++)
      used[draft_inputs(draft, op)[k]] = true;
  }
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    DraftOp *op = &draft->ops[i];
    if (op->opcode == OP_atomic)
      op->access.discards = !used[draft_outputs(draft, op)[0]] &&
                            !used[draft_outputs(draft, op)[op->output_count - 1]];
  }
  free(used);
}

// A compare-and-swap loop may start from a plain load, as the programming guide's does: the swap
// fails if that guess is stale. Such a load counts as atomic, also if it reads only a member of
// what is swapped. One whose address is spelled in another way is excused against swaps alone.
static void relax_first_guesses(Draft *draft) {
  const DraftOp **swaps = find_swaps(draft);
  if (!swaps) return;
  Sources compared = sources_create(draft, THROUGH_MEMORY);
  for (size_t k = 0; k < arrlenu(swaps); k++) {
    const Value *inputs = draft_inputs(draft, swaps[k]);
    sources_add(&compared, inputs[OPERAND_INPUT]);
    if (swaps[k]->access.size == 16) sources_add(&compared, inputs[HIGH_OPERAND_INPUT]);
  }
  sources_close(&compared, 0, arrlenu(draft->ops));
  for (size_t k = 0; k < arrlenu(swaps); k++) {
    OpRange near = operations_near(draft, swaps[k]);
    for (DraftOp *load = near.first; load < near.end; load++) {
      if (load->opcode != OP_load || !sources_have_result(&compared, load)) continue;
      load->access.idioms |= IDIOM_GUESSES;
      if (lies_within(draft, load, swaps[k])) relax_for_swap(load, swaps[k]);
    }
  }
  sources_free(&compared);
  arrfree(swaps);
}

static bool is_volatile(const DraftOp *op, Opcode opcode) {
  return op->opcode == opcode && op->access.order == ORDER_VOLATILE;
}

// A value that is only computed with and stored is data. Any other may be a flag.
static void mark_volatile_data(Draft *draft) {
  const DraftOp **stores = nullptr;
  Sources decisions = sources_create(draft, THROUGH_REGISTERS);
  bool has_loads = false;
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    has_loads |= is_volatile(op, OP_load);
    if (is_volatile(op, OP_store)) arrput(stores, op);
    if (draft_op_flags(op) & IS_REMOVABLE || opcode_only_informs(op->opcode)) continue;
    for (unsigned k = 0; k < op->input_count; k++)
      if (op->opcode != OP_store || k != OPERAND_INPUT)
        sources_add(&decisions, draft_inputs(draft, op)[k]);
  }
  if (has_loads) sources_close(&decisions, 0, arrlenu(draft->ops));
  for (size_t i = 0; has_loads && i < arrlenu(draft->ops); i++) {
    DraftOp *load = &draft->ops[i];
    if (!is_volatile(load, OP_load) || sources_have_result(&decisions, load)) continue;
    load->access.is_data = true;
    for (size_t k = 0; k < arrlenu(stores); k++)
      load->access.written_back |= lies_within(draft, load, stores[k]);
  }
  arrfree(stores);
  sources_free(&decisions);
}

void describe_atomic_uses(Draft *draft) {
  mark_discarded_atomics(draft);
  relax_first_guesses(draft);
  mark_volatile_data(draft);
}
