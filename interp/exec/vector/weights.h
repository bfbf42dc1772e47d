// Arithmetic on the weights of a register (see gang.h). A uniform or affine one has weights too.
#pragma once

#include "interp/exec/vector/vector.h"

enum { WARP_SHIFT = 5 }; // the bits of a lane number from this one up choose the warp

typedef u32 WrappingWeights __attribute__((ext_vector_type(LANE_NUMBER_BITS)));

// False for an affine register whose stride is too large.
INLINE bool has_weighting(const Register *source) {
  enum { STRIDE_LIMIT = WEIGHT_LIMIT / (GANG_LANES / 2) };
  return source->stride > -STRIDE_LIMIT && source->stride < STRIDE_LIMIT;
}

INLINE Weighting find_weighting(const Gang *gang, const Register *source) {
  if (source->form == FORM_WEIGHTED) return *register_weighting(source);
  if (source->form == FORM_UNIFORM) return (Weighting){};
  i32 span = source->stride * (i32)(gang->width - 1);
  return (Weighting){gang->lane_weights * source->stride, span < 0 ? span : 0, span > 0 ? span : 0};
}

// A bit for each element in which a comparison came out true.
INLINE unsigned true_bits(Weights truths) {
  return __builtin_bit_cast(uint8_t, __builtin_convertvector(truths < 0, WarpBits));
}

// The eight sums that three neighbouring weights make.
INLINE WrappingWeights spread_three(Weights weights, int first) {
  const WrappingWeights numbers = {0, 1, 2, 3, 4, 5, 6, 7};
  WrappingWeights sums = 0;
#pragma unroll
  for (int bit = 0; bit < 3; bit++) sums += -(numbers >> bit & 1) & (u32)weights[first + bit];
  return sums;
}

// What the first lane of each warp adds.
INLINE Weights spread_over_warps(Weights weights) {
  return (Weights)spread_three(weights, WARP_SHIFT);
}

// The lanes of the first warp.
INLINE void spread_over_lanes(Weights weights, i32 base, void *lanes) {
  WrappingWeights first = spread_three(weights, 0) + (u32)base, second = first + (u32)weights[3];
  Weights *to = lanes;
  to[0] = (Weights)first;
  to[1] = (Weights)second;
  to[2] = (Weights)(first + (u32)weights[4]);
  to[3] = (Weights)(second + (u32)weights[4]);
}
