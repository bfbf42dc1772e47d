// Arithmetic on the weights of a register. A uniform or affine one has weights too.
#pragma once

#include "interp/exec/vector/vector.h"

typedef u32 WrappingWeights __attribute__((ext_vector_type(LANE_NUMBER_BITS)));

// Any sum of weights that are smaller than this fits in 31 bits. Those of a 64-bit register are.
enum { SMALL_WEIGHT = 1 << 27 };

// They wrap at 32 bits, which matters only for a 64-bit register with a large stride.
INLINE Weights weights_of(const Gang *gang, const Register *source) {
  if (source->form == FORM_WEIGHTED) return *register_weights(source);
  return (Weights)((WrappingWeights)gang->lane_weights * (u32)source->stride);
}

INLINE bool has_true_weights(const Register *source) {
  enum { SMALL_STRIDE = SMALL_WEIGHT / GANG_LANES };
  return source->register_class != CLASS_64 ||
         (source->stride > -SMALL_STRIDE && source->stride < SMALL_STRIDE);
}

// A bit for each element in which a comparison came out true.
INLINE unsigned true_bits(Weights truths) {
  return __builtin_bit_cast(uint8_t, __builtin_convertvector(truths < 0, WarpBits));
}

INLINE bool are_small(Weights weights) {
  return !true_bits((WrappingWeights)weights + SMALL_WEIGHT - 1 >= 2 * SMALL_WEIGHT - 1);
}

// The least and the most that small weights add to a base.
INLINE i32 least_sum(Weights weights) { return __builtin_reduce_add(weights & (weights < 0)); }
INLINE i32 most_sum(Weights weights) { return __builtin_reduce_add(weights & (weights > 0)); }

// The eight sums that three neighbouring weights make.
INLINE WrappingWeights spread_three(Weights weights, int first) {
  const WrappingWeights numbers = {0, 1, 2, 3, 4, 5, 6, 7};
  WrappingWeights sums = 0;
#pragma unroll
  for (int bit = 0; bit < 3; bit++) sums += -(numbers >> bit & 1) & (u32)weights[first + bit];
  return sums;
}

// What the first lane of each warp adds.
INLINE Weights spread_over_warps(Weights weights) { return (Weights)spread_three(weights, 5); }

// The lanes of the first warp.
INLINE void spread_over_lanes(Weights weights, i32 base, void *lanes) {
  WrappingWeights first = spread_three(weights, 0) + (u32)base, second = first + (u32)weights[3];
  Weights *to = lanes;
  to[0] = (Weights)first;
  to[1] = (Weights)second;
  to[2] = (Weights)(first + (u32)weights[4]);
  to[3] = (Weights)(second + (u32)weights[4]);
}
