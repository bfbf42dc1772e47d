// Scalar arithmetic as a GPU does it, where C leaves the result open. It is kept simple
// enough that loops over lanes vectorise.
#pragma once

#include <stdint.h>

typedef bool bit;
typedef uint32_t u32;
typedef int32_t i32;
typedef uint64_t u64;
typedef int64_t i64;
typedef unsigned __int128 u128;
typedef __int128 i128;
typedef float f32;
typedef double f64;
typedef uint16_t paired; // either half of a word

// A register's bits as each type, and back.
static inline bit bit_of(u64 bits) { return bits & 1; }
static inline u32 u32_of(u64 bits) { return (u32)bits; }
static inline i32 i32_of(u64 bits) { return (i32)bits; }
static inline u64 u64_of(u64 bits) { return bits; }
static inline i64 i64_of(u64 bits) { return (i64)bits; }
static inline f32 f32_of(u64 bits) { return __builtin_bit_cast(f32, (u32)bits); }
static inline f64 f64_of(u64 bits) { return __builtin_bit_cast(f64, bits); }
static inline paired paired_of(u64 bits) { return (paired)bits; }
static inline u32 paired_bits(u32 value) { return value; }
static inline u32 bit_bits(bit value) { return value; }
static inline u32 u32_bits(u32 value) { return value; }
static inline u32 i32_bits(i32 value) { return (u32)value; }
static inline u64 u64_bits(u64 value) { return value; }
static inline u64 i64_bits(i64 value) { return (u64)value; }
static inline u32 f32_bits(f32 value) { return __builtin_bit_cast(u32, value); }
static inline u64 f64_bits(f64 value) { return __builtin_bit_cast(u64, value); }

// The width is from 1 to 64.
static inline u64 low_bits(unsigned width) { return ~(u64)0 >> (64 - width); }
static inline i64 sign_extend(u64 bits, unsigned width) {
  return (i64)(bits << (64 - width)) >> (64 - width);
}

// Single-precision arithmetic has one NaN.
static inline f32 canonical(f32 x) { return x != x ? f32_of(0x7fffffff) : x; }

// LLVM drops a `canonical` around a square root, so here a mask makes the NaN.
static inline f32 square_root(f32 x) {
  u32 root = f32_bits(__builtin_sqrtf(x)),
      is_nan = (u32)((i32)(0x7f800000 - (root & INT32_MAX)) >> 31);
  return f32_of((root & ~is_nan) | is_nan >> 1);
}

// A subnormal becomes a zero of its sign.
static inline f32 flush(f32 x) {
  return f32_bits(x) & 0x7f800000 ? x : f32_of(f32_bits(x) & 0x80000000);
}

// A NaN loses to a number, and -0 is less than +0. Conversions to integers saturate; a NaN gives 0
// when both types are 32 bits wide, and otherwise the integer with only its top bit set.
#define DEFINE_FOR_FLOAT(type, nan_32)                                                             \
  static inline type minimum_##type(type a, type b) {                                              \
    return a == b ? type##_of(type##_bits(a) | type##_bits(b)) : (a < b) || (b != b) ? a : b;      \
  }                                                                                                \
  static inline type maximum_##type(type a, type b) {                                              \
    return a == b ? type##_of(type##_bits(a) & type##_bits(b)) : (a > b) || (b != b) ? a : b;      \
  }                                                                                                \
  static inline i32 saturate_##type##_to_i32(type a) {                                             \
    i32 inside = (i32)((a > -0x1p31f) && (a < 0x1p31f) ? a : -0x1p31f);                            \
    return a != a ? (i32)(nan_32) : a >= 0x1p31f ? INT32_MAX : inside;                             \
  }                                                                                                \
  static inline u32 saturate_##type##_to_u32(type a) {                                             \
    u32 inside = (u32)((a > 0) && (a < 0x1p32f) ? a : 0);                                          \
    return a != a ? (nan_32) : a >= 0x1p32f ? UINT32_MAX : inside;                                 \
  }                                                                                                \
  /* A NaN is tested for first, since aarch64's maximum does not pass over a signalling one. */    \
  static inline i64 saturate_##type##_to_i64(type a) {                                             \
    return a != a || a < -0x1p63f ? INT64_MIN : a >= 0x1p63f ? INT64_MAX : (i64)a;                 \
  }                                                                                                \
  static inline u64 saturate_##type##_to_u64(type a) {                                             \
    return a != a ? (u64)1 << 63 : a >= 0x1p64f ? UINT64_MAX : a > 0 ? (u64)a : 0;                 \
  }
DEFINE_FOR_FLOAT(f32, 0U)
DEFINE_FOR_FLOAT(f64, 0x80000000U)
#undef DEFINE_FOR_FLOAT

// Division never traps: by zero it gives all ones. A double holds a 32-bit quotient exactly enough.
static inline u32 divide_u32(u32 a, u32 b) {
  u32 quotient = (u32)((f64)a / (b ? b : 1));
  return b ? quotient : UINT32_MAX;
}
static inline u32 divide_i32(i32 a, i32 b) {
  u32 quotient = (u32)(i32)((f64)a / ((b == 0) || (b == -1) ? 1 : b));
  return b == 0 ? UINT32_MAX : b == -1 ? -(u32)a : quotient;
}
static inline u64 divide_u64(u64 a, u64 b) { return b ? a / b : UINT64_MAX; }
static inline u64 divide_i64(i64 a, i64 b) {
  return b == 0 ? UINT64_MAX : b == -1 ? -(u64)a : (u64)(a / b);
}

// Halves and bfloats are taken from the low 16 bits.
static inline f32 widen_bf16(u32 bfloat) { return f32_of(bfloat << 16); }

#if defined(__F16C__) || defined(__aarch64__)
static inline f32 f16_value(u32 half) { return __builtin_bit_cast(_Float16, (uint16_t)half); }

static inline u32 narrow_to_f16(f32 x) {
  return __builtin_bit_cast(uint16_t, (_Float16)canonical(x));
}
#else
static inline f32 f16_value(u32 half) {
  u32 magnitude = half & 0x7fff, sign = (half & 0x8000) << 16;
  u32 bits = magnitude < 0x400 ? f32_bits((f32)(i32)magnitude * 0x1p-24f)
                               : (magnitude << 13) + (112 << 23);
  return f32_of(sign | bits | (magnitude >= 0x7c00 ? 0x7f800000 : 0));
}

static inline u32 narrow_to_f16(f32 x) {
  u32 magnitude = f32_bits(x) & 0x7fffffff, sign = f32_bits(x) >> 16 & 0x8000;
  // Adding a half leaves a subnormal's rounded multiple of 2^-24 in the low bits.
  u32 subnormal = f32_bits(f32_of(magnitude) + 0.5f) - f32_bits(0.5f);
  u32 normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  u32 half = magnitude < 113 << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
  return x != x ? 0x7fff : sign | half;
}
#endif

// f16_value may give any NaN.
static inline f32 widen_f16(u32 half) { return canonical(f16_value(half)); }

static inline u32 narrow_to_bf16(f32 x) {
  return x != x ? 0x7fff : (f32_bits(x) + 0x7fff + (f32_bits(x) >> 16 & 1)) >> 16;
}

// These round to odd: an inexact result has its last bit set, so that rounding it again to a
// narrower format gives what rounding the exact value would.
static inline f32 narrow_to_odd(f64 x) {
  f32 nearest = (f32)x;
  if (x != x || nearest == x) return nearest;
  return f32_of((f32_bits(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x))) | 1);
}

// For halves and bfloats. Their product is exact in a float, unless it is too large or too small to
// decide how the sum is rounded. What the sum loses is then found as in add_to_odd.
static inline f32 fma_short(f32 a, f32 b, f32 c) {
  f32 product = a * b, sum = __builtin_fmaf(a, b, c), part = sum - product;
  f32 error = (product - (sum - part)) + (c - part);
  u32 inexact = (error < 0) | (error > 0), too_large = (f32_bits(error) ^ f32_bits(sum)) >> 31;
  return f32_of((f32_bits(sum) - (too_large & inexact)) | inexact);
}

static inline f64 add_to_odd(f64 a, f64 b) {
  f64 sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
  if (error == 0 || !__builtin_isfinite(sum)) return sum;
  return f64_of((f64_bits(sum) - ((error < 0) != (sum < 0))) | 1);
}

static inline u128 saturate_f64_to_i128(f64 a) {
  const u128 lowest = (u128)1 << 127;
  return a >= 0x1p127 ? lowest - 1 : a > -0x1p127 ? (u128)(i128)a : lowest;
}

static inline u128 saturate_f64_to_u128(f64 a) {
  return a >= 0x1p128 ? ~(u128)0 : a > 0 ? (u128)a : 0;
}
