// PTX's approximate functions. NVIDIA does not publish the hardware's tables, so these only keep
// within its documented error. They use no libm, so they vectorise and agree on every host.
#pragma once

#include "interp/code/arithmetic/core.h"

// From -0.5 to 0.5, by Taylor's series: the coefficients are ln(2)^n / n!.
static inline f32 exp2_of_fraction(f32 part) {
  f32 sum = __builtin_fmaf(part, 1.5252734e-5f, 1.5403530e-4f);
  sum = __builtin_fmaf(sum, part, 1.3333558e-3f);
  sum = __builtin_fmaf(sum, part, 9.6181291e-3f);
  sum = __builtin_fmaf(sum, part, 5.5504109e-2f);
  sum = __builtin_fmaf(sum, part, 2.4022651e-1f);
  sum = __builtin_fmaf(sum, part, 6.9314718e-1f);
  return __builtin_fmaf(sum, part, 1);
}

static inline f32 approximate_exp2(f32 x) {
  f32 bounded = x > -152 ? (x < 129 ? x : 129) : -152;
  f32 whole = __builtin_rintf(bounded), sum = exp2_of_fraction(bounded - whole);
  // Two factors, since one would itself overflow or be subnormal.
  i32 first = (i32)whole >> 1, second = (i32)whole - first;
  f32 power = sum * f32_of((u32)(first + 127) << 23) * f32_of((u32)(second + 127) << 23);
  return x != x ? canonical(x) : power;
}

// The same, flushed. It never makes a subnormal on the way, which would be slow.
static inline f32 approximate_exp2_flushed(f32 x) {
  f32 bounded = x > -126 ? x : -126;
  bounded = bounded < 128 ? bounded : 128;
  f32 whole = __builtin_rintf(bounded);
  u32 power = f32_bits(exp2_of_fraction(bounded - whole)) + ((u32)(i32)whole << 23);
  return x != x ? canonical(x) : f32_of(x < -126 ? 0 : power);
}

static inline f32 approximate_log2(f32 x) {
  bool subnormal = x < 0x1p-126f;
  u32 bits = f32_bits(subnormal ? x * 0x1p24f : x);
  // x = 2^exponent * m, with m between the square roots of a half and of two.
  i32 exponent = (i32)(bits - 0x3f3504f3) >> 23;
  f32 m = f32_of(bits - ((u32)exponent << 23));
  f32 s = (m - 1) / (m + 1), square = s * s;
  // The series of atanh: the coefficients are 2 / (n ln(2)) for odd n.
  f32 sum = __builtin_fmaf(square, 0.32059890f, 0.41219858f);
  sum = __builtin_fmaf(sum, square, 0.57707802f);
  sum = __builtin_fmaf(sum, square, 0.96179669f);
  sum = __builtin_fmaf(sum, square, 2.88539008f);
  f32 logarithm = __builtin_fmaf(sum, s, (f32)(subnormal ? exponent - 24 : exponent));
  f32 special = x == 0 ? -__builtin_inff() : x > 0 ? x : f32_of(0x7fffffff);
  return (x > 0) && (x < __builtin_inff()) ? logarithm : special;
}

// The sine of x radians plus so many turns.
static inline f32 approximate_sine(f32 x, f64 turns) {
  const f64 turn = 6.283185307179586;
  turns += x * (1 / turn);
  turns -= __builtin_rint(turns);
  f64 angle =
      turn * (__builtin_fabs(turns) > 0.25 ? __builtin_copysign(0.5, turns) - turns : turns);
  f64 square = angle * angle, sum = 1.0 / 6227020800;
  sum = __builtin_fma(sum, square, -1.0 / 39916800);
  sum = __builtin_fma(sum, square, 1.0 / 362880);
  sum = __builtin_fma(sum, square, -1.0 / 5040);
  sum = __builtin_fma(sum, square, 1.0 / 120);
  sum = __builtin_fma(sum, square, -1.0 / 6);
  return canonical((f32)(angle * __builtin_fma(sum, square, 1)));
}

// The hardware multiplies by a reciprocal, which for the largest divisors is flushed to zero.
static inline f32 approximate_quotient(f32 a, f32 b) {
  return canonical(a /
                   (__builtin_fabsf(b) > 0x1p126f ? __builtin_copysignf(__builtin_inff(), b) : b));
}

// The approximations of doubles read and write only the upper 32 bits, and flush subnormals.
static inline f64 upper_word(f64 x) {
  u64 kept = __builtin_fabs(x) < 0x1p-1022 ? (u64)1 << 63 : ~(u64)0 << 32;
  return f64_of(x != x ? (u64)0x7fffffff << 32 : f64_bits(x) & kept);
}
