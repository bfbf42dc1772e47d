// Operations on shadows that also read values. Those vary, but the result is defined in all lanes
// if the shadows are, and it then stays uniform, so that the operations after it need no loop
// either.
#include "interp/exec/vector/vector.h"

// The result comes from these two inputs, which may be one.
INLINE const Op *keep_defined(Gang *gang, const Op *op, int first, int second) {
  const Register *a = gang_register(gang, op->in[first]), *b = gang_register(gang, op->in[second]);
  if (a->form | b->form || a->base | b->base) return arithmetic_handlers[op->opcode](gang, op);
  return write_affine(gang, op, 0, 0);
}

static const Op *shadow_of_logic(Gang *gang, const Op *op) { return keep_defined(gang, op, 0, 0); }
static const Op *shadow_permute(Gang *gang, const Op *op) { return keep_defined(gang, op, 0, 1); }
static const Op *shadow_select(Gang *gang, const Op *op) { return keep_defined(gang, op, 1, 2); }

Handler *shadow_handler(const Op *op) {
  static Handler *const HANDLERS[OPCODE_COUNT] = {[OP_shadow_and_p] = shadow_of_logic,
                                                  [OP_shadow_or_p] = shadow_of_logic,
                                                  [OP_shadow_permute] = shadow_permute,
                                                  [OP_shadow_select] = shadow_select};
  return HANDLERS[op->opcode];
}
