// Chooses among the vector handlers.
#include "interp/exec/ops/control.h"
#include "interp/exec/ops/count.h"
#include "interp/exec/vector/vector.h"

static const Op *vector_branch(Gang *gang, const Op *op) { return take_branch(gang, op); }
static const Op *vector_loop(Gang *gang, const Op *op) { return take_loop(gang, op); }

static Handler *choose_handler(const Function *function, const Op *op, DecodeMode mode) {
  if (op->opcode == OP_branch) return vector_branch;
  if (op->opcode == OP_loop) return vector_loop;
  if (op->opcode == OP_count) return count_threads;
  if (shadow_handler(op)) return shadow_handler(op);
  if (op->opcode == OP_fma_of_flushed) return flushed_product;
  if (OPCODE_INFO[op->opcode].flags & IS_PURE || op->opcode == OP_move)
    return shortcut_handler(op) ?: weighted_handlers[op->opcode] ?: arithmetic_handlers[op->opcode];
  if (op->opcode == OP_load || op->opcode == OP_store)
    return fields_handler(op, mode) ?: shared_handler(function, op, mode) ?: memory_handler(op, mode);
  if (op->opcode == OP_atomic) return atomic_handler(op);
  if (op->opcode == OP_load_tiles) return load_tiles;
  if (op->opcode == OP_load_fragment) return load_fragment;
  return matrix_handler(op) ?: texture_handler(op) ?: warp_handler(op);
}

const InstructionSet FOR_SET(instruction_set) = {choose_handler, vector_tensor_sum};
