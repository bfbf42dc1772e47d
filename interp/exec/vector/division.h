// Integer division by a divisor that all lanes share, whether or not it is a constant. A power of
// two takes shifts. Any other takes a multiplication by its reciprocal, which one real division
// finds: see Granlund and Montgomery, "Division by Invariant Integers using Multiplication", 4.
#pragma once

#include "interp/exec/vector/lanewise.h"

#define DEFINE_QUOTIENTS(width, word, twice)                                                       \
  /* The whole reciprocal, scaled, has one more bit, which is always set. */                       \
  INLINE word reciprocal_##width(word divisor) {                                                   \
    word excess = ((word)2 << (width - 1 - __builtin_clzg(divisor))) - divisor;                    \
    return (word)(((twice)excess << width) / divisor) + 1;                                         \
  }                                                                                                \
  /* The reciprocal of a power of two is given as 0. */                                            \
  INLINE word divide_unsigned_##width(word a, word b, word reciprocal, bool remainder) {           \
    int shift = width - 1 - __builtin_clzg(b);                                                     \
    if (!reciprocal) return remainder ? a & (b - 1) : a >> shift;                                  \
    word high = (word)((twice)a * reciprocal >> width);                                            \
    word quotient = (high + ((a - high) >> 1)) >> shift;                                           \
    return remainder ? a - quotient * b : quotient;                                                \
  }                                                                                                \
  INLINE word divide_signed_##width(word a, word b, word reciprocal, bool remainder) {             \
    word a_sign = -(a >> (width - 1)), b_sign = -(b >> (width - 1));                               \
    word size = divide_unsigned_##width((a ^ a_sign) - a_sign, (b ^ b_sign) - b_sign, reciprocal,  \
                                        remainder);                                                \
    word sign = remainder ? a_sign : a_sign ^ b_sign;                                              \
    return (size ^ sign) - sign;                                                                   \
  }
DEFINE_QUOTIENTS(32, u32, u64)
DEFINE_QUOTIENTS(64, u64, u128)

// The registers have `register_bytes` for a lane, of which the numbers need only `bytes`.
INLINE const Op *divide(Gang *gang, const Op *op, Evaluate *evaluate, int register_bytes, int bytes,
                        bool is_signed) {
  u64 divisor = gang_register(gang, op->in[1])->base;
  if (bytes == 4) divisor = is_signed ? (u64)(i32)divisor : (u32)divisor;
  u64 size = is_signed && (i64)divisor < 0 ? -divisor : divisor;
  Lanewise kind = {evaluate, CHEAP, register_bytes, {register_bytes, SCALAR, SCALAR}, false};
  if (!(size & (size - 1))) return over_lanes(gang, op, kind, divisor, 0);
  u64 reciprocal = bytes == 8 ? reciprocal_64(size) : reciprocal_32((u32)size);
  __builtin_assume(bytes == 8 ? reciprocal != 0 : (u32)reciprocal != 0);
  if (bytes == 8) kind.cost = COSTLY; // no vectors give the upper half of such a product
  return over_lanes(gang, op, kind, divisor, reciprocal);
}

// Indices are often given 64 bits but seldom need them, and numbers of 32 bits divide in vectors.
// A negative number does not count as small.
static bool divides_small_numbers(const Gang *gang, const Op *op) {
  if (gang_register(gang, op->in[1])->base > UINT32_MAX) return false;
  Lanes dividends = lanes_of(gang, gang_register(gang, op->in[0]));
  u64 bits = 0;
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u64 *lanes = warp_of(dividends, warp);
    u32 mask = gang->active.warp[warp];
    FOR_WARP_LANES (i) bits |= lanes[i] & -(u64)((mask & LANE_BITS[i]) != 0);
  }
  return bits <= UINT32_MAX;
}

// DIVISION(operation, width, is_signed, remainder)
#define DIVISIONS_OF_WIDTH(width)                                                                  \
  DIVISION(udiv_##width, width, false, false)                                                      \
  DIVISION(urem_##width, width, false, true)                                                       \
  DIVISION(sdiv_##width, width, true, false)                                                       \
  DIVISION(srem_##width, width, true, true)
#define DIVISIONS DIVISIONS_OF_WIDTH(32) DIVISIONS_OF_WIDTH(64)

#define DIVISION(name, width, is_signed, remainder)                                                \
  INLINE u64 lane_##name(u64 a, u64 b, u64 reciprocal) {                                           \
    return (is_signed ? divide_signed_##width : divide_unsigned_##width)(                          \
        (u##width)a, (u##width)b, (u##width)reciprocal, remainder);                                \
  }
DIVISIONS
#undef DIVISION

#define DIVISION(name, width, is_signed, remainder)                                                \
  static const Op *divide_##name(Gang *gang, const Op *op) {                                       \
    if (width == 64 && divides_small_numbers(gang, op))                                            \
      return divide(gang, op, remainder ? lane_urem_32 : lane_udiv_32, 8, 4, false);               \
    return divide(gang, op, lane_##name, width / 8, width / 8, is_signed);                         \
  }
DIVISIONS
#undef DIVISION

// By opcode. The divisor must not be 0.
static Handler *const BY_SHARED_DIVISOR[OPCODE_COUNT] = {
#define DIVISION(name, ...) [OP_##name] = divide_##name,
    DIVISIONS};
