// The shadow of a value says which of its bytes are undefined, and why. It is 0 when none is.
#pragma once

#include "interp/code/arithmetic/core.h"

enum : u32 {
  SHADOW_BYTES = 0xff,      // a bit for each undefined byte
  SHADOW_COMPUTED = 0x100,  // it was worked out from undefined data, not merely copied
  SHADOW_MASKED = 0x200,    // and all that was done to it was to set or clear some bits
  SHADOW_BITS = 0x400,      // some bits of those bytes are defined, and the origin says which
  SHADOW_ORIGIN_SHIFT = 11, // the rest numbers the place that the data came from
  SHADOW_DETAILS = SHADOW_MASKED | SHADOW_BITS, // what only bitwise operations keep track of
};

static inline u32 shadow_with_bytes(u32 shadow, u32 bytes) {
  return bytes ? (shadow & ~SHADOW_BYTES) | bytes : 0;
}

static inline u32 shadow_computed(u32 shadow) {
  return shadow ? (shadow & ~SHADOW_DETAILS) | SHADOW_BYTES | SHADOW_COMPUTED : 0;
}

static inline u32 shadow_union(u32 a, u32 b) {
  return a && b ? (a & ~SHADOW_DETAILS) | (b & (SHADOW_BYTES | SHADOW_COMPUTED)) : a | b;
}

// Keeps some bytes, and moves them up by `places` - 8.
static inline u32 shadow_moved(u32 shadow, u32 kept, u32 places) {
  u32 bytes = (shadow & kept & SHADOW_BYTES) << places % 16 >> 8 & SHADOW_BYTES;
  return shadow_with_bytes(places == 8 ? shadow : shadow & ~SHADOW_DETAILS, bytes);
}

// Of arithmetic on pairs of halves. As when they are taken one by one, an undefined lower result
// spoils the whole word, and an upper one only itself.
static inline u32 shadow_of_pairs(u32 a, u32 b, u32 c) {
  enum { LOWER = 0x03, UPPER = 0x0c };
  u32 lower = a & LOWER ? a : b & LOWER ? b : c & LOWER ? c : 0;
  u32 upper = a & UPPER ? a : b & UPPER ? b : c & UPPER ? c : 0;
  return lower ? shadow_computed(lower)
               : shadow_with_bytes(shadow_computed(upper), upper ? UPPER : 0);
}

// The shadow of what permute_bytes picks from two values.
static inline u32 shadow_permuted(u32 low, u32 high, u32 selectors) {
  u32 result = 0;
  for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
    u32 source = (selectors & 4 ? high : low) & ~SHADOW_DETAILS;
    result = shadow_union(result, shadow_with_bytes(source, (source >> (selectors & 3) & 1) << i));
  }
  return result;
}

// A bit for each byte that is not zero.
static inline u32 nonzero_bytes(u64 value) {
  const u64 low_bits = 0x7f7f7f7f7f7f7f7f;
  u64 top_bits = (((value & low_bits) + low_bits) | value) & ~low_bits;
  return (u32)((top_bits >> 7) * 0x0102040810204080 >> 56);
}
