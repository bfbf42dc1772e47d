// The factors of a matrix product, decoded for matrix.c. A strip is 8 rows of a, or 8 columns of b.
#pragma once

#include "interp/exec/ops/matrix.h"
#include "interp/exec/ops/sum_rule.h"
#include "interp/exec/vector/vector.h"

// These have the shape of a tile, whatever the processor's width.
enum { STRIP_LINES = 8 };
typedef u32 U32x8 __attribute__((ext_vector_type(STRIP_LINES), aligned(1)));
typedef i32 I32x8 __attribute__((ext_vector_type(STRIP_LINES), aligned(1)));
typedef f32 F32x8 __attribute__((ext_vector_type(STRIP_LINES)));
typedef u32 U32x4 __attribute__((ext_vector_type(4), aligned(1)));
typedef int16_t I16x16 __attribute__((ext_vector_type(2 * STRIP_LINES)));

#define ABS __builtin_elementwise_abs
#define CONVERT __builtin_convertvector
#define MAX __builtin_elementwise_max
#define MIN __builtin_elementwise_min
#define SHUFFLE __builtin_shufflevector
#define FOR_STRIP_LINES(i)                                                                         \
  _Pragma("clang loop vectorize(enable)") for (size_t i = 0; i < STRIP_LINES; i++)
#define UNROLLED_FOR(i, count) _Pragma("unroll") for (size_t i = 0; i < (count); i++)

// A vector for each place along k, with an element of each line. The even lines come first and then
// the odd ones, since that is how two registers of sums hold a row. The places are not in order,
// but those of a block are together, and a block's products can be added in any order.
typedef struct Strip {
  F32x8 values[64];
  // The rest is for floats. Every element is a multiple of 2^grain, and no exponent is over `top`.
  int grain, top;
  bool has_exponents;              // they are found only when needed
  I16x16 exponents[LARGEST_BLOCK]; // each is there twice
} Strip;

// Zeros, and what is not finite, get exponents that still stand out when another is added to them.
enum : int16_t { OF_ZERO = -4096, NOT_FINITE = 8192 };

enum : int16_t { FLOAT_BIAS = 127 };

// Halves are in the low 16 bits of each word. A NaN may keep its bits.
#ifdef __F16C__
typedef _Float16 F16x8 __attribute__((ext_vector_type(STRIP_LINES)));
typedef uint16_t U16x8 __attribute__((ext_vector_type(STRIP_LINES)));

INLINE F32x8 widen_halves(U32x8 words) { return CONVERT((F16x8)CONVERT(words, U16x8), F32x8); }
INLINE U32x8 narrow_to_halves(F32x8 values) {
  return CONVERT((U16x8)CONVERT(values, F16x8), U32x8);
}
#else
INLINE F32x8 widen_halves(U32x8 words) {
  f32 values[STRIP_LINES];
  FOR_STRIP_LINES (i) values[i] = widen_f16(((const u32 *)&words)[i] & 0xffff);
  return __builtin_bit_cast(F32x8, values);
}

INLINE U32x8 narrow_to_halves(F32x8 values) {
  u32 words[STRIP_LINES];
  FOR_STRIP_LINES (i) words[i] = narrow_to_f16(((const f32 *)&values)[i]);
  return __builtin_bit_cast(U32x8, words);
}
#endif

// Takes four words from each of 8 lines that are `pitch` bytes apart, and flips these bits of each.
INLINE void transpose(const void *lines, size_t pitch, u32 flipped, U32x8 words[4]) {
  U32x8 pairs[4];
  UNROLLED_FOR (i, 4) {
    const char *even = (const char *)lines + 2 * i * pitch, *odd = even + pitch;
    pairs[i] = SHUFFLE(*(const U32x4 *)even, *(const U32x4 *)odd, 0, 1, 2, 3, 4, 5, 6, 7) ^ flipped;
  }
  U32x8 mixed[] = {SHUFFLE(pairs[0], pairs[1], 0, 8, 1, 9, 4, 12, 5, 13),
                   SHUFFLE(pairs[2], pairs[3], 0, 8, 1, 9, 4, 12, 5, 13),
                   SHUFFLE(pairs[0], pairs[1], 2, 10, 3, 11, 6, 14, 7, 15),
                   SHUFFLE(pairs[2], pairs[3], 2, 10, 3, 11, 6, 14, 7, 15)};
  for (size_t i = 0; i < 4; i += 2) {
    words[i] = SHUFFLE(mixed[i], mixed[i + 1], 0, 1, 8, 9, 4, 5, 12, 13);
    words[i + 1] = SHUFFLE(mixed[i], mixed[i + 1], 2, 3, 10, 11, 6, 7, 14, 15);
  }
}

// The exponent fields of two vectors of floats, in turn.
INLINE I16x16 exponent_fields(F32x8 one, F32x8 other) {
  I16x16 upper = SHUFFLE((I16x16)one, (I16x16)other, 1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13,
                         29, 15, 31);
  return upper >> 7 & 0xff;
}

// `least` is the exponent that a subnormal counts as having.
INLINE void find_exponents(Strip *strip, size_t k, int least) {
  if (strip->has_exponents) return;
  strip->has_exponents = true;
  for (size_t place = 0; place < k; place++) {
    F32x8 values = strip->values[place];
    I16x16 fields = exponent_fields(values, values);
    I16x16 marks = ((fields == 0xff) & NOT_FINITE) | ((I16x16)(values == 0) & OF_ZERO);
    strip->exponents[place] = MAX(fields - FLOAT_BIAS, (I16x16)(int16_t)least) + marks;
  }
}

// Sets the grain and the top of a strip of floats. They matter only for numbers with few digits, so
// if the first have more than 7 bits, the grain is just called tiny.
INLINE void measure_strip(Strip *strip, size_t k, int least) {
  strip->grain = OF_ZERO;
  strip->top = NOT_FINITE;
  if (__builtin_reduce_or((U32x8)strip->values[0] & 0x1ffff)) return;
  U32x8 finest = f32_bits(0x1p24f), largest = 0;
  for (size_t place = 0; place < k; place++) {
    // This is the worth of the last bit that is set; of a power of two, at least half of it.
    U32x8 bits = (U32x8)ABS(strip->values[place]);
    F32x8 last = (F32x8)bits - (F32x8)(bits & (bits - 1));
    finest = MIN(finest, (U32x8)last - 1); // which passes over a zero
    largest = MAX(largest, bits);
  }
  strip->grain = (int)((__builtin_reduce_min(finest) + 1) >> 23) - FLOAT_BIAS;
  int field = (int)(__builtin_reduce_max(largest) >> 23);
  if (field != 0xff) strip->top = MAX(field - FLOAT_BIAS, least);
}

// Each line comes in parts of 16 bytes. Part p of line l is at parts[p * step] + l * pitch.
enum { PART_BYTES = 16 };
typedef struct StripSource {
  const void *const *parts;
  size_t step, pitch;
  bool negate;
} StripSource;

INLINE void decode_elements(const SumRule *rule, MatrixElement element, size_t k,
                            const StripSource *source, Strip *strip) {
  size_t width = element_bits(element), packed = 32 / width;
  u32 signs = (u32)(UINT32_MAX / low_bits(width) << (width - 1));
  for (size_t part = 0; part < k / 4 / packed; part++) {
    U32x8 words[4];
    transpose(source->parts[part * source->step], source->pitch, source->negate ? signs : 0, words);
    UNROLLED_FOR (j, packed) {
      size_t first =
          4 * (part * packed + j); // of the four places that element j of the words gives
      if (width == 8 && rule->method == SUM_WIDENED)
        first = j / 2 * rule->block + 4 * (part * 2 + j % 2);
      F32x8 *values = &strip->values[first];
      if (element == ELEMENT_F16)
        UNROLLED_FOR (i, 4) values[i] = widen_halves(words[i] >> j * width);
      else
        FOR_WARP_LANES (i)
          ((f32 *)values)[i] = (f32)decode_element(element, ((u32 *)words)[i] >> j * width);
    }
  }
}

static void decode_strip(const SumRule *rule, MatrixProduct product, MatrixRole role,
                         const StripSource *source, Strip *strip) {
#define CASE(element)                                                                              \
  case element: decode_elements(rule, element, product.k, source, strip); break;
  switch (product.elements[role]) {
    CASE(ELEMENT_U4)
    CASE(ELEMENT_S4)
    CASE(ELEMENT_U8)
    CASE(ELEMENT_S8)
    CASE(ELEMENT_E4M3)
    CASE(ELEMENT_E5M2)
    CASE(ELEMENT_F16)
    CASE(ELEMENT_BF16)
  default: decode_elements(rule, ELEMENT_TF32, product.k, source, strip);
  }
#undef CASE
  strip->has_exponents = false;
  if (rule->method != SUM_OF_INTEGERS)
    measure_strip(strip, product.k, role == MATRIX_A ? rule->least_a : rule->least_b);
}
