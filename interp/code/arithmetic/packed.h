// Operations on the bits, bytes and halves that are packed in one 32-bit register.
#pragma once

#include "interp/code/arithmetic/core.h"

// Each of four nibbles picks one of eight bytes; its top bit asks for that byte's sign instead.
static inline u32 permute_bytes(u32 low, u32 high, u32 selectors) {
  u32 result = 0;
#pragma unroll
  for (unsigned i = 0; i < 4; i++) {
    u32 selector = selectors >> 4 * i;
    i32 on_top = (i32)((selector & 4 ? high : low) << (24 - 8 * (selector & 3)));
    result |= (u32)(selector & 8 ? on_top >> 31 : on_top) >> 24 << 8 * i;
  }
  return result;
}

static inline u32 dot_bytes(u32 a, bool a_signed, u32 b, bool b_signed) {
  i32 sum = 0;
#pragma unroll
  for (unsigned shift = 0; shift < 32; shift += 8)
    sum += (a_signed ? (i32)(a << shift) >> 24 : (i32)(a << shift >> 24)) *
           (b_signed ? (i32)(b << shift) >> 24 : (i32)(b << shift >> 24));
  return (u32)sum;
}

// The position of the nth set bit from `base`, upward or downward by the sign of n; or all ones.
static inline u32 find_nth_set(u32 mask, u32 base, i32 n) {
  if (n == 0) return base < 32 && (mask >> base & 1) ? base : UINT32_MAX;
  i32 step = n > 0 ? 1 : -1;
  for (u32 position = base; position < 32; position += (u32)step) {
    if (mask >> position & 1) n -= step;
    if (n == 0) return position;
  }
  return UINT32_MAX;
}

typedef enum HalvesOperation : uint8_t { HALVES_ADD, HALVES_MIN, HALVES_MAX } HalvesOperation;

// Combines two pairs of halves, or of bfloats.
static inline u32 combine_halves(u64 a, u64 b, bool bfloat, HalvesOperation operation) {
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 16) {
    u32 left = a >> shift & 0xffff, right = b >> shift & 0xffff;
    f32 x = bfloat ? widen_bf16(left) : widen_f16(left);
    f32 y = bfloat ? widen_bf16(right) : widen_f16(right);
    f32 combined = operation == HALVES_ADD   ? x + y
                   : operation == HALVES_MIN ? minimum_f32(x, y)
                                             : maximum_f32(x, y);
    result |= (bfloat ? narrow_to_bf16(combined) : narrow_to_f16(combined)) << shift;
  }
  return result;
}

// The 8-bit float with four bits of exponent is a half, shifted and scaled, that has no infinity.
static inline f32 widen_e4m3(u32 byte) {
  f32 value = widen_f16((byte & 0x80) << 8 | (byte & 0x7f) << 7) * 256;
  return (byte & 0x7f) == 0x7f ? f32_of(0x7fffffff) : value;
}
