// A tensor core's sums in integers alone, as Khattak and Mikaitis and Xie et al. describe them.
#pragma once

#include <stdint.h>

struct Format {
  int width, exponent_bits, fraction_bits;
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr int padding() const { return width - 1 - exponent_bits - fraction_bits; }
};
constexpr Format E4M3 = {8, 4, 3}, E5M2 = {8, 5, 2}, F16 = {16, 5, 10}, BF16 = {16, 8, 7},
                 TF32 = {32, 8, 10}, F32 = {32, 8, 23};

// If finite, it is significand * 2^(exponent - point).
struct Number {
  enum Kind { FINITE, INFINITE, NOT_A_NUMBER } kind;
  bool negative;
  uint64_t significand;
  int exponent, point;
  bool is_zero() const { return kind == FINITE && !significand; }
};

inline Number unpack(Format f, uint32_t bits) {
  bool negative = bits >> (f.width - 1) & 1;
  uint32_t one = 1u << f.fraction_bits, fraction = (bits >> f.padding()) % one;
  int field = (bits >> f.padding()) / one % (1 << f.exponent_bits);
  if (field == 2 * f.bias() + 1 && (f.exponent_bits != 4 || fraction == 7))
    return {fraction ? Number::NOT_A_NUMBER : Number::INFINITE, negative};
  return {Number::FINITE, negative, field ? one + fraction : fraction,
          (field ? field : 1) - f.bias(), f.fraction_bits};
}

// To F16 or F32.
inline uint32_t pack(Format f, Number x, bool to_nearest) {
  uint32_t sign = uint32_t(x.negative) << (f.width - 1);
  uint64_t infinity = uint64_t(2 * f.bias() + 1) << f.fraction_bits;
  if (x.kind == Number::NOT_A_NUMBER) return (1u << (f.width - 1)) - 1;
  if (x.kind == Number::INFINITE) return sign | infinity;
  if (!x.significand) return sign;
  int exponent = x.exponent - x.point + 63 - __builtin_clzll(x.significand);
  if (exponent < 1 - f.bias()) exponent = 1 - f.bias();
  int dropped = exponent - f.fraction_bits - (x.exponent - x.point);
  uint64_t bits = dropped <= 0 ? x.significand << -dropped : dropped < 64 ? x.significand >> dropped : 0;
  if (to_nearest && dropped > 0 && dropped < 64)
    bits += x.significand - (bits << dropped) + bits % 2 > 1ull << (dropped - 1);
  bits += uint64_t(exponent + f.bias() - 1) << f.fraction_bits;
  return sign | (bits < infinity ? bits : infinity);
}

inline Number convert(Format f, Number x) { return unpack(f, pack(f, x, true)); }

inline Number times(Number a, Number b) {
  Number::Kind kind = a.kind > b.kind ? a.kind : b.kind;
  if (kind == Number::INFINITE && (a.is_zero() || b.is_zero())) kind = Number::NOT_A_NUMBER;
  return {kind, a.negative != b.negative, a.significand * b.significand, a.exponent + b.exponent,
          a.point + b.point};
}

// Lines the terms up under the largest exponent, keeps so many bits below it, and adds them.
inline Number fused_sum(const Number *terms, int count, int kept, int least_exponent) {
  int largest = least_exponent;
  bool infinite[2] = {};
  for (const Number *x = terms; x < terms + count; x++) {
    if (x->kind == Number::NOT_A_NUMBER) return *x;
    if (x->kind == Number::INFINITE) infinite[x->negative] = true;
    if (x->significand && x->exponent > largest) largest = x->exponent;
  }
  if (infinite[0] && infinite[1]) return {Number::NOT_A_NUMBER};
  if (infinite[0] || infinite[1]) return {Number::INFINITE, infinite[1]};
  int64_t sum = 0;
  for (const Number *x = terms; x < terms + count; x++) {
    if (!x->significand) continue;
    int left = kept - x->point - (largest - x->exponent);
    int64_t term = left >= 0 ? x->significand << left : left > -64 ? x->significand >> -left : 0;
    sum += x->negative ? -term : term;
  }
  return {Number::FINITE, sum < 0, uint64_t(sum < 0 ? -sum : sum), largest, kept};
}

// IEEE's addition. What 60 bits do not reach is too small to change how two such numbers round.
inline Number plus(Format f, Number a, Number b) {
  Number terms[] = {a, b}, sum = fused_sum(terms, 2, 60, -1000);
  if (sum.is_zero()) sum.negative = a.negative && b.negative;
  return convert(f, sum);
}

// c and the products, `block` at a time.
inline Number tensor_core(int capability, Format f, bool of_bytes, int block, const Number *products,
                          int count, Number c) {
  bool halves = f.width == 16;
  int kept = of_bytes ? 13 : capability == 90 ? 25 : 24;
  int least = capability == 90 ? (halves ? -21 : -133) : (halves ? -20 : -132);
  for (int first = 0; first < count; first += block) {
    Number terms[33] = {c};
    for (int i = 0; i < block; i++) terms[1 + i] = products[first + i];
    uint32_t bits = pack(f, fused_sum(terms, 1 + block, kept, least), halves);
    c = unpack(f, of_bytes && !halves ? bits >> 10 << 10 : bits);
  }
  return c;
}
