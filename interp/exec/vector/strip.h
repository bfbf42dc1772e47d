// The factors of a matrix product, decoded for matrix.c. A strip is 8 rows of a, or 8 columns of b.
#pragma once

#include "interp/exec/ops/matrix.h"
#include "interp/exec/ops/sum_rule.h"
#include "interp/exec/vector/vector.h"

typedef f32 F32x8 __attribute__((ext_vector_type(CHUNK)));
typedef u32 U32x4 __attribute__((ext_vector_type(4), aligned(1)));
typedef int16_t I16x16 __attribute__((ext_vector_type(2 * CHUNK)));

#define MAX __builtin_elementwise_max
#define MIN __builtin_elementwise_min
#define SHUFFLE __builtin_shufflevector
#define UNROLLED_FOR(i, count) _Pragma("unroll") for (size_t i = 0; i < (count); i++)

// A vector for each place along k, with an element of each line. The even lines come first and then
// the odd ones, since that is how two registers of sums hold a row. The places are not in order,
// but those of a block are together, and a block's products can be added in any order.
typedef struct Strip {
  F32x8 values[64];
  I16x16 exponents[LARGEST_BLOCK]; // of floats; each is there twice
} Strip;

// Zeros, and what is not finite, get exponents that still stand out when another is added to them.
enum : int16_t { OF_ZERO = -4096, NOT_FINITE = 8192 };

enum : int16_t { FLOAT_BIAS = 127 };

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

INLINE I16x16 find_exponents(F32x8 values, int least) {
  I16x16 fields = exponent_fields(values, values);
  I16x16 marks = ((fields == 0xff) & NOT_FINITE) | ((I16x16)(values == 0) & OF_ZERO);
  return MAX(fields - FLOAT_BIAS, (I16x16)(int16_t)least) + marks;
}

// Each element of the words gives four places. Each pair of them starts `pair_step` after the last.
INLINE void decode_words(MatrixElement element, int least, const U32x8 words[4], Strip *strip,
                         size_t first, size_t pair_step) {
  UNROLLED_FOR (j, elements_in_register(element)) {
    size_t place = first + j / 2 * pair_step + j % 2 * 4;
    f32 *values = (f32 *)&strip->values[place];
    FOR_WARP_LANES (i)
      values[i] = (f32)decode_element(element, ((const u32 *)words)[i] >> j * element_bits(element));
    if (element > ELEMENT_S32)
      UNROLLED_FOR (i, 4)
        strip->exponents[place + i] = find_exponents(strip->values[place + i], least);
  }
}

// Decodes 16 bytes of each line, which are its part with that number.
static void decode_part(const SumRule *rule, MatrixElement element, int least, const U32x8 words[4],
                        size_t part, Strip *strip) {
  bool widened = rule->method == SUM_WIDENED;
  size_t first = part * 4 * (widened ? 2 : elements_in_register(element));
  size_t pair_step = widened ? rule->block : 8;
#define CASE(known)                                                                                \
  case known: decode_words(known, least, words, strip, first, pair_step); break;
  switch (element) {
    CASE(ELEMENT_U4)
    CASE(ELEMENT_S4)
    CASE(ELEMENT_U8)
    CASE(ELEMENT_S8)
    CASE(ELEMENT_E4M3)
    CASE(ELEMENT_E5M2)
    CASE(ELEMENT_F16)
    CASE(ELEMENT_BF16)
  default: decode_words(ELEMENT_TF32, least, words, strip, first, pair_step);
  }
#undef CASE
}
