// A handler for each PURE row of ops.def: once for uniform inputs, else a loop over each warp.
#include "interp/exec/vector/vector.h"

enum { CHEAP, COSTLY };

// `bytes` is a BYTES_ constant. A predicate's lanes are the bits of `word`.
INLINE u64 lane_value(const void *lanes, u32 word, int bytes, unsigned i) {
  if (bytes == 4) return ((const u32 *)lanes)[i];
  if (bytes == 8) return ((const u64 *)lanes)[i];
  return (word & LANE_BITS[i]) != 0;
}

INLINE u32 predicate_word(Lanes lanes, int bytes, unsigned warp) {
  return bytes == 0 ? ((const u32 *)lanes.data)[warp] : 0;
}

INLINE Lanes input_lanes(const Gang *gang, const Op *op, int index, int bytes) {
  return bytes < 0 ? (Lanes){} : lanes_of(gang, gang_register(gang, op->in[index]));
}

INLINE const Op *over_lanes(Gang *gang, const Op *op, Evaluate *evaluate, int cost, int bytes,
                            int a_bytes, int b_bytes, int c_bytes) {
  Lanes a = input_lanes(gang, op, 0, a_bytes), b = input_lanes(gang, op, 1, b_bytes);
  Lanes c = input_lanes(gang, op, 2, c_bytes);
  Register *target = gang_register(gang, op->out[0]);
  char *result = begin_result(gang, target);
  FOR_EACH_BIT (warp, gang->active_warps) {
    const void *x = warp_of(a, warp), *y = b_bytes > 0 ? warp_of(b, warp) : nullptr;
    const void *z = c_bytes > 0 ? warp_of(c, warp) : nullptr;
    u32 p = predicate_word(a, a_bytes, warp), q = predicate_word(b, b_bytes, warp);
    u32 r = predicate_word(c, c_bytes, warp);
    void *to = result + warp * WARP_SIZE * (unsigned)bytes;
    i32 truths[WARP_SIZE] = {};
#define EVALUATE_LANE(i)                                                                           \
  u64 value = evaluate(lane_value(x, p, a_bytes, i), lane_value(y, q, b_bytes, i),                 \
                       lane_value(z, r, c_bytes, i));                                              \
  if (bytes == 4)                                                                                  \
    ((u32 *)to)[i] = (u32)value;                                                                   \
  else if (bytes == 8)                                                                             \
    ((u64 *)to)[i] = value;                                                                        \
  else                                                                                             \
    truths[i] = -(i32)value
    if (cost == CHEAP) {
      FOR_WARP_LANES (i) {
        EVALUATE_LANE(i);
      }
    } else {
      FOR_EACH_BIT (i, gang->active.warp[warp]) {
        EVALUATE_LANE(i);
      }
    }
    if (bytes == 0) ((u32 *)result)[warp] = sign_bits(truths);
  }
  if (bytes == 0 && result != target->lanes)
    gang_write_mask(gang, target, *(LaneMask *)result);
  else if (result != target->lanes)
    merge_result(gang, target, (Lanes){result, WARP_SIZE * (size_t)bytes});
  else
    register_set_view(target, result);
  return op + 1;
}

INLINE const Op *once_if_uniform(Gang *gang, const Op *op, Evaluate *evaluate, Handler *otherwise,
                                 int, int b_bytes, int c_bytes) {
  const Register *a = gang_register(gang, op->in[0]);
  const Register *b = b_bytes < 0 ? a : gang_register(gang, op->in[1]);
  const Register *c = c_bytes < 0 ? a : gang_register(gang, op->in[2]);
  if (a->form | b->form | c->form) return otherwise(gang, op);
  return write_affine(gang, op, evaluate(a->base, b->base, c->base), 0);
}

#define PURE(name, cost, result, inputs, ...)                                                      \
  [[gnu::noinline]] static const Op *lanes_##name(Gang *gang, const Op *op) {                      \
    return over_lanes(gang, op, evaluate_##name, cost, BYTES_##result,                             \
                      WITH_INPUT_TYPES(INPUT_BYTES, inputs));                                      \
  }                                                                                                \
  static const Op *vector_##name(Gang *gang, const Op *op) {                                       \
    return once_if_uniform(gang, op, evaluate_##name, lanes_##name,                                \
                           WITH_INPUT_TYPES(INPUT_BYTES, inputs));                                 \
  }
#define EFFECT(...)
#include "interp/code/ops.def"

Handler *const arithmetic_handlers[OPCODE_COUNT] = {
#define PURE(name, ...) [OP_##name] = vector_##name,
#define EFFECT(...)
#include "interp/code/ops.def"
};
