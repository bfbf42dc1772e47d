// Prepares the registers of wgmma for exec/ops/unfinished_products.h, which must hear of every
// other operation that touches one.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"
#include "interp/code/warpgroup.h"

bool has_warpgroup_products(const Draft *draft) {
  for (size_t i = 0; i < arrlenu(draft->ops); i++)
    if (draft->ops[i].opcode == OP_warpgroup_multiply) return true;
  return false;
}

void mark_fresh_operands(Draft *draft) {
  bool *is_assigned = allocate_zeroed(arrlenu(draft->values), sizeof(bool));
  bool *from_phi = allocate_zeroed(arrlenu(draft->values), sizeof(bool));
  const DraftOp *end = draft->ops + arrlen(draft->ops);
  for (const DraftOp *op = draft->ops; op < end; op++) {
    if (op->opcode != OP_move) continue;
    Value output = draft_outputs(draft, op)[0];
    from_phi[output] = is_assigned[output];
    is_assigned[output] = true;
  }
  for (DraftOp *op = draft->ops; op < end; op++) {
    const Value *inputs = draft_inputs(draft, op);
    if (op->opcode == OP_move) from_phi[draft_outputs(draft, op)[0]] |= from_phi[inputs[0]];
    if (op->opcode != OP_warpgroup_multiply) continue;
    WarpgroupProduct product = warpgroup_product(op->immediate);
    product.a_is_fresh = product.a_in_registers;
    for (unsigned k = 0; product.a_is_fresh && k < A_REGISTERS; k++)
      product.a_is_fresh = !from_phi[inputs[PRODUCT_A + k]];
    op->immediate = __builtin_bit_cast(uint64_t, product);
  }
  free(is_assigned);
  free(from_phi);
}

static bool any_followed(const Draft *draft, const Value *values, unsigned count) {
  for (unsigned k = 0; k < count; k++)
    if (draft->values[values[k]].followed) return true;
  return false;
}

// Returns whether that is news.
static bool follow(Draft *draft, Value value) {
  RegisterInfo *info = &draft->values[value];
  if (info->followed || register_is_fixed(info)) return false;
  return info->followed = true;
}

// What is copied out of such a register, and what is moved into one.
static void follow_copies(Draft *draft) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++) {
      if (!opcode_only_copies(op->opcode)) continue;
      const Value *operands = draft_outputs(draft, op);
      if (!any_followed(draft, operands, op->opcode == OP_move ? 2 : 0) &&
          !any_followed(draft, operands + 1, op->input_count))
        continue;
      changed |= follow(draft, operands[0]);
      if (op->opcode == OP_move) changed |= follow(draft, operands[1]);
    }
  }
}

// These read registers only on behalf of an observer.
static bool only_looks(Opcode opcode) {
  return opcode_only_informs(opcode) || opcode == OP_shadow_bitwise || opcode == OP_shadow_loaded;
}

void announce_touches(Draft *draft, DecodeMode mode) {
  DraftOp *ops = draft->ops, *end = ops + arrlen(ops);
  for (const DraftOp *op = ops; op < end; op++)
    for (unsigned k = PRODUCT_A; op->opcode == OP_warpgroup_multiply && k < op->input_count; k++)
      if (draft_class(draft, draft_inputs(draft, op)[k]) == CLASS_32)
        follow(draft, draft_inputs(draft, op)[k]);
  if (mode & DECODE_ACCESSES) follow_copies(draft);
  draft->ops = nullptr;
  for (const DraftOp *op = ops; op < end; op++) {
    if (op->opcode != OP_warpgroup_multiply && !only_looks(op->opcode) &&
        any_followed(draft, draft_outputs(draft, op), op->output_count + op->input_count))
      arrput(draft->ops, ((DraftOp){.opcode = OP_touch_registers, .site = op->site}));
    arrput(draft->ops, *op);
  }
  arrfree(ops);
}
