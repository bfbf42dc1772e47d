// Rounding that is too rare to vectorise: by integer arithmetic to the narrow formats, and by the
// host's own rounding modes for doubles.
#include "interp/code/arithmetic/rounding.h"

#include <fenv.h>
#include <math.h>

// Drops the low `shift` bits of a magnitude, at most 63, and rounds what is left.
static u64 shift_rounded(u64 magnitude, unsigned shift, bool negative, u32 rounding) {
  u64 kept = magnitude >> shift, rest = magnitude - (kept << shift);
  if (!rest) return kept;
  u64 half = (u64)1 << shift >> 1;
  switch (rounding) {
  case ROUND_NEAREST: return kept + (rest > half || (rest == half && (kept & 1)));
  case ROUND_NEAREST_AWAY: return kept + (rest >= half);
  case ROUND_DOWN: return kept + negative;
  case ROUND_UP: return kept + !negative;
  case ROUND_TO_ODD: return kept | 1;
  default: return kept;
  }
}

f64 integer_rounded(u64 magnitude, bool negative, u32 rounding) {
  int excess = 11 - __builtin_clzg(magnitude, 64);
  unsigned shift = excess > 0 ? (unsigned)excess : 0;
  f64 value = (f64)shift_rounded(magnitude, shift, negative, rounding) * (f64)((u64)1 << shift);
  return negative ? -value : value;
}

typedef struct FloatLayout {
  int exponent_bits, fraction_bits, padding_bits;
  u32 largest; // finite; one more is infinity, or for e4m3 NaN
} FloatLayout;

static const FloatLayout LAYOUTS[FORMAT_SATURATED] = {
    [FORMAT_F32] = {8, 23, 0, 0x7f7fffff}, [FORMAT_TF32] = {8, 10, 13, 0x3fbff},
    [FORMAT_F16] = {5, 10, 0, 0x7bff},     [FORMAT_BF16] = {8, 7, 0, 0x7f7f},
    [FORMAT_E4M3] = {4, 3, 0, 0x7e},       [FORMAT_E5M2] = {5, 2, 0, 0x7b}};

u32 narrow_rounded(f64 x, u32 format, u32 rounding) {
  FloatLayout layout = LAYOUTS[format % FORMAT_SATURATED];
  if (!layout.largest) return 0;
  u32 sign = 1U << (layout.exponent_bits + layout.fraction_bits);
  if (isnan(x)) return (sign - 1) << layout.padding_bits;

  bool negative = signbit(x);
  int stored = (int)(f64_bits(x) >> 52 & 0x7ff);
  u64 significand = (f64_bits(x) & low_bits(52)) | (u64)(stored != 0) << 52;
  int exponent = stored - 1023 + (1 << (layout.exponent_bits - 1)) - 1;
  int shift = 52 - layout.fraction_bits + (exponent < 1 ? 1 - exponent : 0);
  // The leading bit, and any carry from rounding, add to the exponent's field.
  u64 bits = shift_rounded(significand, shift < 63 ? (unsigned)shift : 63, negative, rounding) +
             ((u64)(exponent < 1 ? 0 : exponent - 1) << layout.fraction_bits);
  if (bits > layout.largest) {
    bool inward = rounding == ROUND_TOWARD_ZERO || rounding == (negative ? ROUND_UP : ROUND_DOWN);
    bool stays_finite = format >= FORMAT_SATURATED || (inward && !isinf(x));
    bits = layout.largest + !stays_finite;
  }
  return ((u32)bits | (negative ? sign : 0)) << layout.padding_bits;
}

// Changing the host's mode is slow. Away from zero, underflow and overflow, the sign of the nearest
// result's error can be had exactly, and says whether its neighbour is the directed result.
static bool is_moderate(f64 x) { return fabs(x) > 0x1p-900 && fabs(x) < 0x1p900; }

static f64 redirect(f64 nearest, f64 error, u32 rounding) {
  if (error == 0 || rounding % 4 == ROUND_NEAREST) return nearest;
  bool upward = rounding == ROUND_UP || (rounding == ROUND_TOWARD_ZERO && nearest < 0);
  return upward == (error > 0) ? nextafter(nearest, upward ? INFINITY : -INFINITY) : nearest;
}

static f64 sum_error(f64 a, f64 b, f64 sum) {
  f64 part = sum - a;
  return (a - (sum - part)) + (b - part);
}

// Boldo and Muller's exact error of a fused multiply-add, rounded once.
static f64 fma_error(f64 a, f64 b, f64 c, f64 nearest) {
  f64 product = a * b, tail = fma(a, b, -product), low = c + tail, high = product + low;
  return ((high - nearest) + sum_error(product, low, high)) + sum_error(c, tail, low);
}

#pragma STDC FENV_ACCESS ON

static void enter_mode(u32 rounding) {
  static const int MODES[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  fesetround(MODES[rounding % 4]);
}

static f64 leave_mode(f64 result) {
  fesetround(FE_TONEAREST);
  return result;
}

f64 fma_rounded(f64 a, f64 b, f64 c, u32 rounding) {
  f64 nearest = fma(a, b, c);
  if (is_moderate(a * b) && is_moderate(nearest) && (c == 0 || is_moderate(c)))
    return redirect(nearest, fma_error(a, b, c, nearest), rounding);
  enter_mode(rounding);
  return leave_mode(fma(a, b, c));
}

f64 divide_rounded(f64 a, f64 b, u32 rounding) {
  f64 nearest = a / b;
  if (is_moderate(a) && is_moderate(nearest)) {
    f64 remainder = fma(-nearest, b, a);
    return redirect(nearest, b > 0 ? remainder : -remainder, rounding);
  }
  enter_mode(rounding);
  return leave_mode(a / b);
}

f64 sqrt_rounded(f64 x, u32 rounding) {
  enter_mode(rounding);
  return leave_mode(sqrt(x));
}
