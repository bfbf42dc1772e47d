// A handler for each PURE row of ops.def: once for uniform inputs, else a loop over each warp.
#include "interp/exec/vector/division.h"

INLINE const Op *by_forms(Gang *gang, const Op *op, Opcode opcode, Evaluate *evaluate,
                          Handler *otherwise, int, int b_bytes, int c_bytes) {
  const Register *a = gang_register(gang, op->in[0]);
  const Register *b = b_bytes < 0 ? a : gang_register(gang, op->in[1]);
  const Register *c = c_bytes < 0 ? a : gang_register(gang, op->in[2]);
  if (!(a->form | b->form | c->form))
    return write_affine(gang, op, evaluate(a->base, b->base, c->base), 0);
  if (BY_SHARED_DIVISOR[opcode] && !b->form && b->base) return BY_SHARED_DIVISOR[opcode](gang, op);
  return otherwise(gang, op);
}

#define IS_FLOAT(type) _Generic((type)0, f32: true, f64: true, paired: true, default: false)
#define FIRST_IS_FLOAT(a, b, c) IS_FLOAT(a)

#define PURE(name, cost, result, inputs, ...)                                                      \
  [[gnu::noinline]] static const Op *lanes_##name(Gang *gang, const Op *op) {                      \
    Lanewise kind = {evaluate_element_##name,                                                      \
                     cost,                                                                         \
                     BYTES_##result,                                                               \
                     {WITH_INPUT_TYPES(INPUT_BYTES, inputs)},                                      \
                     WITH_INPUT_TYPES(FIRST_IS_FLOAT, inputs) && BYTES_##result != 0};             \
    return over_lanes(gang, op, kind, 0, 0);                                                       \
  }                                                                                                \
  static const Op *vector_##name(Gang *gang, const Op *op) {                                       \
    return by_forms(gang, op, OP_##name, evaluate_##name, lanes_##name,                            \
                    WITH_INPUT_TYPES(INPUT_BYTES, inputs));                                        \
  }
#define EFFECT(...)
#include "interp/code/ops.def"

Handler *const arithmetic_handlers[OPCODE_COUNT] = {
#define PURE(name, ...) [OP_##name] = vector_##name,
#define EFFECT(...)
#include "interp/code/ops.def"
};
