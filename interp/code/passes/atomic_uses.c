// Tells the race check how a function uses its strong accesses, where that changes what they order.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

#include <string.h>

enum { ADDRESS_INPUTS = 2, COMPARED_INPUT = 3, STORED_INPUT = 3 };

static void mark_discarded_atomics(Draft *draft) {
  bool *used = allocate_zeroed(arrlenu(draft->values), sizeof(bool));
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    for (unsigned k = 0; !opcode_only_informs(op->opcode) && k < op->input_count; k++)
      used[draft_inputs(draft, op)[k]] = true;
  }
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    DraftOp *op = &draft->ops[i];
    if (op->opcode == OP_atomic) op->access.discards = !used[draft_outputs(draft, op)[0]];
  }
  free(used);
}

static bool same_address(const Draft *draft, const DraftOp *a, const DraftOp *b) {
  return a->immediate == b->immediate && a->access.scale == b->access.scale &&
         a->access.bias == b->access.bias &&
         !memcmp(draft_inputs(draft, a), draft_inputs(draft, b), ADDRESS_INPUTS * sizeof(Value));
}

// Adds to the set every value that one of its values is computed from.
static void add_sources(const Draft *draft, bool *values) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = arrlenu(draft->ops); i-- > 0;) {
      const DraftOp *op = &draft->ops[i];
      if (!(draft_op_flags(op) & IS_REMOVABLE) || !values[draft_outputs(draft, op)[0]]) continue;
      for (unsigned k = 0; k < op->input_count; k++) {
        changed |= !values[draft_inputs(draft, op)[k]];
        values[draft_inputs(draft, op)[k]] = true;
      }
    }
  }
}

// A compare-and-swap loop may start from a plain load, as the programming guide's does: the swap
// fails if that guess is stale. Such a load counts as atomic.
static void relax_first_guesses(Draft *draft) {
  const DraftOp **swaps = nullptr;
  bool *compared = allocate_zeroed(arrlenu(draft->values), sizeof(bool));
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    if (op->opcode != OP_atomic || op->access.atomic != ATOMIC_compare_exchange) continue;
    arrput(swaps, op);
    compared[draft_inputs(draft, op)[COMPARED_INPUT]] = true;
  }
  if (swaps) add_sources(draft, compared);
  for (size_t i = 0; swaps && i < arrlenu(draft->ops); i++) {
    DraftOp *load = &draft->ops[i];
    if (load->opcode != OP_load || !compared[draft_outputs(draft, load)[0]]) continue;
    for (size_t k = 0; load->access.order == ORDER_PLAIN && k < arrlenu(swaps); k++) {
      if (!same_address(draft, load, swaps[k])) continue;
      load->access.order = ORDER_RELAXED;
      load->access.scope = swaps[k]->access.scope;
    }
  }
  arrfree(swaps);
  free(compared);
}

static bool is_volatile(const DraftOp *op, Opcode opcode) {
  return op->opcode == opcode && op->access.order == ORDER_VOLATILE;
}

// A value that is only computed with and stored is data. Any other may be a flag.
static void mark_volatile_data(Draft *draft) {
  const DraftOp **stores = nullptr;
  bool *decides = allocate_zeroed(arrlenu(draft->values), sizeof(bool));
  bool has_loads = false;
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    has_loads |= is_volatile(op, OP_load);
    if (is_volatile(op, OP_store)) arrput(stores, op);
    if (draft_op_flags(op) & IS_REMOVABLE || opcode_only_informs(op->opcode)) continue;
    for (unsigned k = 0; k < op->input_count; k++)
      decides[draft_inputs(draft, op)[k]] |= op->opcode != OP_store || k != STORED_INPUT;
  }
  if (has_loads) add_sources(draft, decides);
  for (size_t i = 0; has_loads && i < arrlenu(draft->ops); i++) {
    DraftOp *load = &draft->ops[i];
    if (!is_volatile(load, OP_load) || decides[draft_outputs(draft, load)[0]]) continue;
    load->access.is_data = true;
    for (size_t k = 0; k < arrlenu(stores); k++)
      load->access.written_back |= same_address(draft, load, stores[k]);
  }
  arrfree(stores);
  free(decides);
}

void describe_atomic_uses(Draft *draft) {
  mark_discarded_atomics(draft);
  relax_first_guesses(draft);
  mark_volatile_data(draft);
}
