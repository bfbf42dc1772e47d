// The step of a dot product under fast math, sum + a * b, where a and b come from memory. Flushing
// them and the result costs four times what the arithmetic does, and seldom changes anything.
#include "interp/exec/vector/lanewise.h"

// A subnormal times b is less than 2^-126 * (b * b + 1). A sum that is 2^28 times that cannot tell
// it from zero, and is itself no subnormal or NaN. This scales a sum by 2^98 as an integer, so a
// NaN or a huge one turns negative.
INLINE I32xN scaled_size(F32xN sum) { return (I32xN)(((U32xN)sum & INT32_MAX) + (98 << 23)); }

// Mostly one factor is the same in all warps. If it has no subnormal, one limit serves all sums.
// Else this gives 0.
INLINE I32xN find_limit(Lanes factor) {
  I32xN limit = 0, subnormal = 0;
  for (unsigned i = 0; i < WARP_CHUNKS; i++) {
    F32xN y = ((const F32xN *)factor.data)[i];
    limit = __builtin_elementwise_max(limit, (I32xN)(y * y + 1));
    subnormal |= (U32xN)y * 2 - 1 < (1 << 24) - 1;
  }
  return __builtin_reduce_or(subnormal) ? 0 : limit;
}

// False, with nothing written, unless no flush could matter in any lane of the warp.
INLINE bool try_without_flushes(const f32 *a, const f32 *b, const f32 *c, const I32xN *limit,
                                f32 *to) {
#pragma clang fp contract(fast)
  F32xN sums[WARP_CHUNKS];
  I32xN safe = -1, least = INT32_MAX;
  for (unsigned i = 0; i < WARP_CHUNKS; i++) {
    F32xN x = ((const F32xN *)a)[i], y = ((const F32xN *)b)[i];
    sums[i] = __builtin_elementwise_fma(x, y, ((const F32xN *)c)[i]);
    least = __builtin_elementwise_min(least, scaled_size(sums[i]));
    safe &= scaled_size(sums[i]) > (I32xN)(x * x + (y * y + 1));
  }
  if (__builtin_reduce_or(~(limit ? least > *limit : safe)) < 0) return false;
  for (unsigned i = 0; i < WARP_CHUNKS; i++) ((F32xN *)to)[i] = sums[i];
  return true;
}

INLINE void add_products(const Gang *gang, const Inputs *inputs, const I32xN *limit, f32 *result) {
  Lanewise exact = {evaluate_fma_of_flushed, CHEAP, 4, {4, 4, 4}, true};
  bool hopeful = true; // sums of zero fail, and are then common
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpInput share[3];
    take_warp(exact, inputs, warp, share);
    f32 *to = result + warp * WARP_SIZE;
    hopeful =
        hopeful && try_without_flushes(share[0].lanes, share[1].lanes, share[2].lanes, limit, to);
    if (!hopeful) compute_warp(exact, share, to);
  }
}

const Op *flushed_product(Gang *gang, const Op *op) {
  Register *target = gang_register(gang, op->out[0]);
  Register *a = gang_register(gang, op->in[0]), *b = gang_register(gang, op->in[1]);
  if (!(a->form | b->form) || gang->active_warps != gang->whole_warps || is_guarded(gang, target))
    return arithmetic_handlers[OP_fma_of_flushed](gang, op);
  Inputs inputs = {.lanes = {lanes_of(gang, a), lanes_of(gang, b),
                             lanes_of(gang, gang_register(gang, op->in[2]))}};
  Lanes common = inputs.lanes[inputs.lanes[0].step != 0];
  I32xN limit = common.step ? 0 : find_limit(common);
  if (limit[0])
    add_products(gang, &inputs, &limit, target->lanes);
  else
    add_products(gang, &inputs, nullptr, target->lanes);
  register_set_view(target, target->lanes);
  return op + 1;
}
