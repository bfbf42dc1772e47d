// The loops that apply a pure operation to each lane. Each handler gets its own copy, in which the
// operation and its types are constants, and which the compiler turns into vector code.
#pragma once

#include "interp/exec/vector/vector.h"

typedef enum Cost { CHEAP, COSTLY } Cost;

typedef struct Lanewise {
  Evaluate *evaluate; // for one element: a lane, or half of a pair
  Cost cost;
  int bytes, input_bytes[3]; // BYTES_ constants, or SCALAR
  bool computes_floats;      // it takes floats and gives one
} Lanewise;

// In place of a register, an input may be one number for all lanes.
enum { SCALAR = -2 };

// Over one warp, a chunk at a time, whatever the width of the elements.
#define FOR_ELEMENTS(i, kind)                                                                      \
  _Pragma("clang loop vectorize(assume_safety) vectorize_width(CHUNK) interleave_count(1)") for (  \
      unsigned i = 0; i < ((kind).bytes == 2 ? 2 * WARP_SIZE : WARP_SIZE); i++)

// One warp's share of an input.
typedef struct WarpInput {
  const void *lanes;
  u64 scalar; // or the bits of a predicate
} WarpInput;

INLINE u64 read_element(WarpInput input, int bytes, unsigned i) {
  switch (bytes) {
  case 0: return ((u32)input.scalar & LANE_BITS[i]) != 0;
  case 2: return ((const uint16_t *)input.lanes)[i];
  case 4: return ((const u32 *)input.lanes)[i];
  case 8: return ((const u64 *)input.lanes)[i];
  default: return input.scalar;
  }
}

// A predicate's element is a word here, for sign_bits.
INLINE void write_element(void *to, int bytes, unsigned i, u64 value) {
  if (bytes == 2)
    ((uint16_t *)to)[i] = (uint16_t)value;
  else if (bytes == 8)
    ((u64 *)to)[i] = value;
  else
    ((u32 *)to)[i] = bytes ? (u32)value : -(u32)value;
}

typedef struct Inputs {
  Lanes lanes[3];
  u64 scalars[3];
} Inputs;

INLINE void take_warp(Lanewise kind, const Inputs *inputs, unsigned warp, WarpInput share[3]) {
#pragma unroll
  for (int k = 0; k < 3; k++) {
    int bytes = kind.input_bytes[k];
    share[k] = (WarpInput){bytes > 0 ? warp_of(inputs->lanes[k], warp) : nullptr,
                           bytes ? inputs->scalars[k] : ((const u32 *)inputs->lanes[k].data)[warp]};
  }
}

// Each input is and-ed with `kept`.
INLINE u64 compute_element(Lanewise kind, const WarpInput share[3], unsigned i, u64 kept) {
  return kind.evaluate(read_element(share[0], kind.input_bytes[0], i) & kept,
                       read_element(share[1], kind.input_bytes[1], i) & kept,
                       read_element(share[2], kind.input_bytes[2], i) & kept);
}

INLINE void compute_warp(Lanewise kind, const WarpInput share[3], void *to) {
  FOR_ELEMENTS (i, kind)
    write_element(to, kind.bytes, i, compute_element(kind, share, i, UINT64_MAX));
}

// Idle lanes keep their values, and compute on zeros. They may hold anything, and on Intel's
// processors one subnormal makes a multiplication take a hundred cycles or more.
INLINE void compute_part_of_warp(Lanewise kind, const WarpInput share[3], u32 mask, void *to) {
  // The compiler must not see through these. It could drop the zeros, whose results go unused, and
  // it would store under a mask, which AMD's processors do slowly.
  i32 active[WARP_SIZE];
  for (unsigned i = 0; i < WARP_SIZE; i += CHUNK)
    *(I32xN *)&active[i] = opaque(chunk_mask(mask, i));
  const void *before = to;
  asm("" : "+r"(before));
  FOR_ELEMENTS (i, kind) {
    u64 ones = (u64)(i64)(kind.bytes == 2 ? ((const int16_t *)active)[i] : active[i]);
    u64 value = compute_element(kind, share, i, kind.computes_floats ? ones : UINT64_MAX);
    u64 old = read_element((WarpInput){.lanes = before}, kind.bytes, i);
    write_element(to, kind.bytes, i, (i32)ones < 0 ? value : old);
  }
}

// The words meet in a vector, since a load of it would have to wait for several small stores.
INLINE LaneMask compute_predicate(const Gang *gang, Lanewise kind, const Inputs *inputs) {
  static const WarpWords ONE_WARP[GANG_WARPS] = {{~0U},
                                                 {0, ~0U},
                                                 {0, 0, ~0U},
                                                 {0, 0, 0, ~0U},
                                                 {0, 0, 0, 0, ~0U},
                                                 {0, 0, 0, 0, 0, ~0U},
                                                 {0, 0, 0, 0, 0, 0, ~0U},
                                                 {0, 0, 0, 0, 0, 0, 0, ~0U}};
  LaneMask result = {};
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpInput share[3];
    i32 truths[WARP_SIZE];
    take_warp(kind, inputs, warp, share);
    compute_warp(kind, share, truths);
    result.all |= ONE_WARP[warp] & sign_bits(truths);
  }
  return result;
}

INLINE void compute_lanes(const Gang *gang, Lanewise kind, const Inputs *inputs, bool guarded,
                          char *result) {
  size_t warp_bytes = kind.bytes == 8 ? WARP_SIZE * 8 : WARP_SIZE * 4;
  unsigned whole = guarded || kind.computes_floats ? gang->whole_warps : gang->active_warps;
  if (kind.cost == COSTLY) whole = 0;
  unsigned partial = gang->active_warps & ~whole;
  WarpInput share[3];
  FOR_EACH_BIT (warp, whole) {
    take_warp(kind, inputs, warp, share);
    compute_warp(kind, share, result + warp * warp_bytes);
  }
  FOR_EACH_BIT (warp, partial) {
    void *to = result + warp * warp_bytes;
    take_warp(kind, inputs, warp, share);
    if (kind.cost == CHEAP)
      compute_part_of_warp(kind, share, gang->active.warp[warp], to);
    else
      FOR_EACH_BIT (i, gang->active.warp[warp])
        write_element(to, kind.bytes, i, compute_element(kind, share, i, UINT64_MAX));
  }
}

// `b` and `c` are for SCALAR inputs.
INLINE const Op *over_lanes(Gang *gang, const Op *op, Lanewise kind, u64 b, u64 c) {
  Inputs inputs = {.scalars = {0, b, c}};
#pragma unroll
  for (int k = 0; k < 3; k++)
    if (kind.input_bytes[k] >= 0) inputs.lanes[k] = lanes_of(gang, gang_register(gang, op->in[k]));
  Register *target = gang_register(gang, op->out[0]);
  if (!kind.bytes) {
    gang_write_mask(gang, target, compute_predicate(gang, kind, &inputs));
    return op + 1;
  }
  bool guarded = is_guarded(gang, target);
  if (guarded && target->view != target->lanes) own_lanes(target, gang->width);
  __builtin_assume((target->register_class == CLASS_64) == (kind.bytes == 8));
  register_set_view(target, target->lanes);
  compute_lanes(gang, kind, &inputs, guarded, target->lanes);
  return op + 1;
}
