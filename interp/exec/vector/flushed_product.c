// The step of a dot product under fast math, sum + a * b, where a and b come from memory. Flushing
// them and the result costs four times what the arithmetic does, and seldom changes anything.
#include "interp/exec/vector/lanewise.h"

// False, with nothing written, unless no flush could matter in any lane of the warp. A subnormal
// times b is less than 2^-126 * (b * b + 1). A sum that is 2^28 times that cannot tell it from
// zero, and is itself no subnormal or NaN.
INLINE bool try_without_flushes(const f32 *a, const f32 *b, const f32 *c, f32 *to) {
#pragma clang fp contract(fast)
  F32xN sums[WARP_CHUNKS];
  I32xN safe = -1;
  for (unsigned i = 0; i < WARP_CHUNKS; i++) {
    F32xN x = ((const F32xN *)a)[i], y = ((const F32xN *)b)[i];
    sums[i] = __builtin_elementwise_fma(x, y, ((const F32xN *)c)[i]);
    // Scaled by 2^98 as an integer, a NaN or a huge sum turns negative.
    U32xN scaled = ((U32xN)sums[i] & INT32_MAX) + (98 << 23);
    safe &= (I32xN)scaled > (I32xN)(x * x + (y * y + 1));
  }
  if (__builtin_reduce_or(~safe) < 0) return false;
  for (unsigned i = 0; i < WARP_CHUNKS; i++) ((F32xN *)to)[i] = sums[i];
  return true;
}

const Op *flushed_product(Gang *gang, const Op *op) {
  Register *target = gang_register(gang, op->out[0]);
  Register *a = gang_register(gang, op->in[0]), *b = gang_register(gang, op->in[1]);
  if (!(a->form | b->form) || gang->active_warps != gang->whole_warps || is_guarded(gang, target))
    return arithmetic_handlers[OP_fma_of_flushed](gang, op);
  Inputs inputs = {.lanes = {lanes_of(gang, a), lanes_of(gang, b),
                             lanes_of(gang, gang_register(gang, op->in[2]))}};
  Lanewise exact = {evaluate_fma_of_flushed, CHEAP, 4, {4, 4, 4}, true};
  f32 *result = target->lanes;
  bool hopeful = true; // sums of zero fail, and are then common
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpInput share[3];
    take_warp(exact, &inputs, warp, share);
    f32 *to = result + warp * WARP_SIZE;
    hopeful = hopeful && try_without_flushes(share[0].lanes, share[1].lanes, share[2].lanes, to);
    if (!hopeful) compute_warp(exact, share, to);
  }
  register_set_view(target, result);
  return op + 1;
}
