// The usual matrix products, by the rules of ops/sum_rule.h. Each matrix is cut into strips of 8
// lines. A strip of a and a strip of b give a tile of 8 by 8 sums, in which a row is one vector.
//
// Floats hold every product exactly, and a block's terms, once scaled and truncated, are added as
// 32-bit integers. The few blocks for which neither has the range go to the scalar code.
#include "interp/exec/ops/matrix.h"
#include "interp/exec/ops/sum_rule.h"
#include "interp/exec/vector/vector.h"

typedef f32 F32x8 __attribute__((ext_vector_type(CHUNK)));
typedef u32 U32x4 __attribute__((ext_vector_type(4), aligned(1)));
typedef int16_t I16x16 __attribute__((ext_vector_type(2 * CHUNK)));

// Four elements of each of 8 lines, as [place][line]. The even lines come first and then the odd
// ones, since that is how two registers of sums hold a row.
typedef union Slice {
  F32x8 floats[4];
  I32x8 integers[4];
  I16x16 pairs[4];
  f32 each_float[WARP_SIZE];
  u32 each_word[WARP_SIZE];
} Slice;

// A block's products can be added in any order, so it is enough that a block is a run of slices.
typedef struct Strip {
  Slice values[16];
  // exponents[i] has those of values[i] and values[i + 1], in 16 bits each, so every second one is
  // in use. But a block of tf32 can be one slice, so there each has its own, twice.
  Slice exponents[8];
  unsigned exponent_step;
} Strip;

typedef union Tile {
  F32x8 rows[8]; // each has the even columns and then the odd
  f32 each_float[64];
} Tile;

// Exponents have a float's bias, so those of products have it twice and are positive. Zeros and
// what is not finite get exponents that can be told from these whatever is added to them.
enum { BIAS = 127, OF_ZERO = -4096, NOT_FINITE = 8192 };

// While E is within these, nothing overflows, and what underflows would be truncated to 0 anyway.
enum { LOWEST_USUAL = 2 * BIAS - 100, HIGHEST_USUAL = 2 * BIAS + 120 };

// Sixteen products are less than 2^31 units and c is less than 2^26, so a sum that has wrapped is
// greater than this in magnitude.
enum { GREATEST_USUAL_SUM = INT32_MAX - (1 << 26) };

#define MAX __builtin_elementwise_max
#define MIN __builtin_elementwise_min
#define UNROLLED_FOR(i, count) _Pragma("unroll") for (unsigned i = 0; i < (count); i++)

INLINE unsigned position_of_line(unsigned line) { return line / 2 + line % 2 * 4; }

// From four words of each of 8 lines, which are `pitch` bytes apart.
INLINE Slice transpose(const void *lines, size_t pitch) {
  I32x8 from[4], mixed[4];
  UNROLLED_FOR (i, 4) {
    const char *even = (const char *)lines + 2 * i * pitch;
    from[i] = (I32x8)__builtin_shufflevector(*(const U32x4 *)even, *(const U32x4 *)(even + pitch),
                                             0, 1, 2, 3, 4, 5, 6, 7);
  }
  UNROLLED_FOR (i, 2) {
    mixed[i] = __builtin_shufflevector(from[2 * i], from[2 * i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    mixed[i + 2] = __builtin_shufflevector(from[2 * i], from[2 * i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  Slice slice;
  UNROLLED_FOR (i, 2) {
    I32x8 upper = mixed[2 * i], lower = mixed[2 * i + 1];
    slice.integers[2 * i] = __builtin_shufflevector(upper, lower, 0, 1, 8, 9, 4, 5, 12, 13);
    slice.integers[2 * i + 1] = __builtin_shufflevector(upper, lower, 2, 3, 10, 11, 6, 7, 14, 15);
  }
  return slice;
}

INLINE u32 exponent_of(f32 x, int least) {
  i32 field = (i32)(f32_bits(x) >> 23 & 0xff);
  return (uint16_t)(x == 0 ? OF_ZERO : field == 0xff ? NOT_FINITE : MAX(field, least + BIAS));
}

// A word gives a slice for each of its elements. They go in pairs, `pair_step` slices apart.
INLINE void decode_words(MatrixElement element, int least, const Slice *words, Strip *strip,
                         unsigned first, unsigned pair_step) {
  unsigned width = element_bits(element), last = width == 32 ? 0 : 1;
  for (unsigned bit = 0; bit < 32; bit += 2 * width, first += pair_step)
    FOR_WARP_LANES (i) {
      f32 one = (f32)decode_element(element, words->each_word[i] >> bit);
      f32 other = (f32)decode_element(element, words->each_word[i] >> (bit + last * width));
      strip->values[first].each_float[i] = one;
      strip->values[first + last].each_float[i] = other;
      if (element > ELEMENT_S32)
        strip->exponents[first].each_word[i] =
            exponent_of(one, least) | exponent_of(other, least) << 16;
    }
}

// Decodes the 16 bytes of each line that start at byte 16 * `part`.
static void decode_part(const SumRule *rule, MatrixElement element, int least, const Slice *words,
                        unsigned part, Strip *strip) {
  bool widened = rule->method == SUM_WIDENED;
  unsigned first = part * (widened ? 2 : elements_in_register(element));
  unsigned pair_step = widened ? rule->block / 4 : 2;
  strip->exponent_step = element == ELEMENT_TF32 ? 1 : 2;
  switch (element) {
#define CASE(known)                                                                                \
  case known: decode_words(known, least, words, strip, first, pair_step); break;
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
}

// The work is done four rows at a time, which is what fits the processor's registers. These are
// the factors of one block.
enum { ROWS = 4 };
typedef struct Factors {
  const Strip *a, *b;
  unsigned first_slice, end_slice;
  unsigned first_row;
} Factors;

#define FOR_EACH_PRODUCT(factors, step)                                                            \
  for (unsigned slice = (factors).first_slice; slice < (factors).end_slice; slice += (step))       \
    UNROLLED_FOR (place, 4)                                                                        \
      UNROLLED_FOR (row, ROWS)

// Where the element of a is in its slice.
INLINE size_t in_row(Factors factors, unsigned place, unsigned row) {
  return (size_t)factors.first_row / 2 + 8 * place + position_of_line(row);
}

[[gnu::cold, gnu::noinline]] static void add_rare_block(const SumRule *rule, Factors factors,
                                                        F32x8 *sums) {
  f64 from_a[LARGEST_BLOCK], from_b[LARGEST_BLOCK];
  for (unsigned row = 0; row < ROWS; row++)
    for (unsigned column = 0; column < 8; column++) {
      for (unsigned i = 0; i < rule->block; i++) {
        unsigned slice = factors.first_slice + i / 4;
        from_a[i] = factors.a->values[slice].each_float[in_row(factors, i % 4, row)];
        from_b[i] = factors.b->values[slice].floats[i % 4][column];
      }
      sums[row][column] = canonical((f32)add_block(rule, from_a, from_b, sums[row][column]));
    }
}

// E for each sum; negative if all of its terms are zero.
INLINE void find_largest(const SumRule *rule, Factors factors, const F32x8 *sums, I32x8 *largest) {
  I16x16 pairs[ROWS];
  UNROLLED_FOR (row, ROWS) {
    I32x8 field = MAX((I32x8)sums[row] >> 23 & 0xff, (I32x8)(rule->least_sum + BIAS));
    pairs[row] = (I16x16)((field + BIAS) | (sums[row] == 0));
  }
  FOR_EACH_PRODUCT (factors, factors.a->exponent_step) {
    U32x8 from_a = factors.a->exponents[slice].each_word[in_row(factors, place, row)];
    pairs[row] = MAX(pairs[row], (I16x16)from_a + factors.b->exponents[slice].pairs[place]);
  }
  UNROLLED_FOR (row, ROWS)
    largest[row] = (I32x8)MAX(pairs[row], (I16x16)((U32x8)pairs[row] << 16)) >> 16;
}

// For halves it is rounded to odd, so that rounding it again gives the nearest.
INLINE F32x8 truncate_to_float(const SumRule *rule, I32x8 units) {
  I32x8 magnitude = __builtin_elementwise_abs(units);
  // With its 25th bit cleared, the nearest float to a number is the one below it.
  F32x8 below = __builtin_convertvector(magnitude & ~(magnitude >> 24), F32x8);
  I32x8 bits = (I32x8)below | (units & INT32_MIN);
  if (rule->sum_element == ELEMENT_F16)
    return (F32x8)(bits | ((__builtin_convertvector(below, I32x8) != magnitude) & 1));
  return (F32x8)(bits & (i32)rule->float_mask);
}

INLINE void add_usual_block(const SumRule *rule, Factors factors, F32x8 *sums) {
  I32x8 largest[ROWS], units[ROWS], highest = 0;
  U32x8 lowest = UINT32_MAX, greatest_sum = 0;
  F32x8 scales[ROWS];
  find_largest(rule, factors, sums, largest);
  I32x8 least = MAX(rule->least_largest + 2 * BIAS, (int)LOWEST_USUAL);
  UNROLLED_FOR (row, ROWS) {
    highest = MAX(highest, largest[row]);
    lowest = MIN(lowest, (U32x8)largest[row]);
    scales[row] = (F32x8)((U32x8)(rule->kept_bits + 3 * BIAS - MAX(largest[row], least)) << 23);
  }
  if (__builtin_reduce_or((highest > (int)HIGHEST_USUAL) | (lowest < (u32)LOWEST_USUAL))) {
    add_rare_block(rule, factors, sums);
    return;
  }
  UNROLLED_FOR (row, ROWS) units[row] = __builtin_convertvector(sums[row] * scales[row], I32x8);
  FOR_EACH_PRODUCT (factors, 1) {
    F32x8 products = factors.a->values[slice].each_float[in_row(factors, place, row)] *
                     factors.b->values[slice].floats[place];
    I32x8 terms = __builtin_convertvector(products * scales[row], I32x8);
    units[row] = (I32x8)((U32x8)units[row] + (U32x8)terms);
  }
  UNROLLED_FOR (row, ROWS)
    greatest_sum = MAX(greatest_sum, (U32x8)__builtin_elementwise_abs(units[row]));
  if (__builtin_reduce_or(greatest_sum > (u32)GREATEST_USUAL_SUM)) {
    add_rare_block(rule, factors, sums);
    return;
  }
  UNROLLED_FOR (row, ROWS)
    sums[row] = truncate_to_float(rule, units[row]) * (F32x8)((2 * BIAS << 23) - (I32x8)scales[row]);
}

static void add_blocks(const SumRule *rule, unsigned k, const Strip *a, const Strip *b, Tile *tile) {
  for (unsigned slice = 0; slice < k / 4; slice += rule->block / 4) {
    for (unsigned row = 0; row < 8; row += ROWS)
      add_usual_block(rule, (Factors){a, b, slice, slice + rule->block / 4, row}, &tile->rows[row]);
    if (rule->sum_element == ELEMENT_F16)
      for (unsigned i = 0; i < 64; i++)
        tile->each_float[i] = widen_f16(narrow_to_f16(tile->each_float[i]));
  }
}

// The products of integers come to less than 2^24, so floats add them exactly.
static void add_integers(MatrixProduct product, const Strip *a, const Strip *b, Tile *tile) {
#pragma clang fp contract(fast)
  for (unsigned first_row = 0; first_row < 8; first_row += ROWS) {
    Factors factors = {a, b, 0, product.k / 4, first_row};
    F32x8 totals[ROWS] = {};
    FOR_EACH_PRODUCT (factors, 1)
      totals[row] +=
          a->values[slice].each_float[in_row(factors, place, row)] * b->values[slice].floats[place];
    UNROLLED_FOR (row, ROWS) {
      I32x8 c = (I32x8)tile->rows[first_row + row];
      I32x8 total = __builtin_convertvector(totals[row], I32x8);
      tile->rows[first_row + row] = product.saturate
                                        ? (F32x8)__builtin_elementwise_add_sat(c, total)
                                        : (F32x8)((U32x8)c + (U32x8)total);
    }
  }
}

// Turns a vector of even columns and one of odd into the two rows that they hold, or back.
INLINE void exchange_halves(const U32x8 *first, const U32x8 *second, U32x8 *one, U32x8 *other) {
  U32x8 low = __builtin_shufflevector(*first, *second, 0, 1, 2, 3, 8, 9, 10, 11);
  *other = __builtin_shufflevector(*first, *second, 4, 5, 6, 7, 12, 13, 14, 15);
  *one = low;
}

// A tile is in two registers, or in one if it is of halves.
INLINE void load_tile(MatrixElement element, const u32 *const *registers, unsigned number,
                      unsigned first_lane, Tile *tile) {
  u32 widened[2][WARP_SIZE];
  const u32 *even = widened[0], *odd = widened[1];
  if (element == ELEMENT_F16) {
    const u32 *pairs = registers[number] + first_lane;
    FOR_WARP_LANES (i) {
      widened[0][i] = f32_bits(widen_f16(pairs[i] & 0xffff));
      widened[1][i] = f32_bits(widen_f16(pairs[i] >> 16));
    }
  } else {
    even = registers[2 * number] + first_lane;
    odd = registers[2 * number + 1] + first_lane;
  }
  U32x8 *rows = (U32x8 *)tile->rows;
  UNROLLED_FOR (i, 4)
    exchange_halves((const U32x8 *)even + i, (const U32x8 *)odd + i, &rows[2 * i], &rows[2 * i + 1]);
}

INLINE void store_tile(MatrixElement element, u32 *const *registers, unsigned number,
                       unsigned first_lane, const Tile *tile) {
  u32 wide[2][WARP_SIZE];
  u32 *even = element == ELEMENT_F16 ? wide[0] : registers[2 * number] + first_lane;
  u32 *odd = element == ELEMENT_F16 ? wide[1] : registers[2 * number + 1] + first_lane;
  const U32x8 *rows = (const U32x8 *)tile->rows;
  UNROLLED_FOR (i, 4)
    exchange_halves(&rows[2 * i], &rows[2 * i + 1], (U32x8 *)even + i, (U32x8 *)odd + i);
  if (element != ELEMENT_F16) return;
  u32 *pairs = registers[number] + first_lane;
  FOR_WARP_LANES (i) pairs[i] = narrow_to_f16(f32_of(even[i])) | narrow_to_f16(f32_of(odd[i])) << 16;
}

// A product, and the registers of its c and d. A null c is zero.
typedef struct Job {
  MatrixProduct product;
  SumRule rule;
  const u32 *const *c;
  u32 *const *d;
} Job;

// Computes the tile with that number of one warp's d. Tiles are numbered down each column in turn.
static void multiply_strips(const Job *job, const Strip *a, const Strip *b, unsigned warp,
                            unsigned number) {
  Tile tile;
  if (job->c)
    load_tile(job->product.elements[MATRIX_C], job->c, number, warp * WARP_SIZE, &tile);
  else
    tile = (Tile){};
  if (job->rule.method == SUM_OF_INTEGERS) {
    add_integers(job->product, a, b, &tile);
  } else if (job->rule.method == SUM_WIDENED) {
    Tile products = {};
    add_blocks(&job->rule, job->product.k, a, b, &products);
    for (unsigned i = 0; i < 64; i++)
      tile.each_float[i] = canonical(tile.each_float[i] + products.each_float[i]);
  } else {
    add_blocks(&job->rule, job->product.k, a, b, &tile);
  }
  store_tile(job->product.elements[MATRIX_D], job->d, number, warp * WARP_SIZE, &tile);
}

static void decode_lines(const Job *job, MatrixRole role, bool negate, const TensorLine *lines,
                         Strip *strip) {
  MatrixElement element = job->product.elements[role];
  u32 signs = element_bits(element) == 8 ? 0x80808080 : element_bits(element) == 16 ? 0x80008000 : 0x80000000;
  for (unsigned part = 0; part < 2; part++) {
    Slice words = transpose(lines->bytes + 16 * part, sizeof *lines);
    if (negate) FOR_WARP_LANES (i) words.each_word[i] ^= signs;
    decode_part(&job->rule, element, role == MATRIX_A ? job->rule.least_a : job->rule.least_b,
                &words, part, strip);
  }
}

void vector_tensor_sum(const TensorSum *sum, MatrixProduct product) {
  Job job = {product, sum_rule(product), sum->c, sum->d};
  Strip a[2 * GANG_WARPS], b;
  for (size_t i = 0; i < 2 * sum->warps; i++)
    decode_lines(&job, MATRIX_A, sum->negate_a, sum->a + 8 * i, &a[i]);
  for (unsigned across = 0; across < sum->n / 8; across++) {
    decode_lines(&job, MATRIX_B, sum->negate_b, sum->b + 8 * across, &b);
    for (unsigned i = 0; i < 2 * sum->warps; i++)
      multiply_strips(&job, &a[i], &b, i / 2, 2 * across + i % 2);
  }
}

// A register of a or b holds 16 bytes of each line of a strip.
static void decode_registers(const Job *job, MatrixRole role, const u32 *const *registers,
                             size_t step, Strip *strip) {
  MatrixElement element = job->product.elements[role];
  for (unsigned part = 0; part < job->product.k * element_bits(element) / 128; part++) {
    Slice words = transpose(registers[part * step], 16);
    decode_part(&job->rule, element, role == MATRIX_A ? job->rule.least_a : job->rule.least_b,
                &words, part, strip);
  }
}

static const Op *multiply_matrices(Gang *gang, const Op *op) {
  if (gang->active_warps != gang->whole_warps) return execute_matrix_multiply(gang, op);
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, op->immediate);
  unsigned down = product.m / 8, across = product.n / 8;
  unsigned parts = product.k * element_bits(product.elements[MATRIX_A]) / 128;
  Lanes inputs[3 * MATRIX_MAX_REGISTERS];
  for (unsigned i = 0; i < op->input_count; i++)
    inputs[i] = lanes_of(gang, gang_register(gang, op_input(op, i)));
  // An output may be the register of any input, so none is written until all are known.
  u32 outputs[MATRIX_MAX_REGISTERS][GANG_LANES], *targets[MATRIX_MAX_REGISTERS];
  const u32 *sources[3 * MATRIX_MAX_REGISTERS];
  Job job = {product, sum_rule(product), sources + (down + across) * parts, targets};
  FOR_EACH_BIT (warp, gang->active_warps) {
    for (unsigned i = 0; i < op->input_count; i++) sources[i] = warp_of(inputs[i], warp);
    for (unsigned i = 0; i < op->output_count; i++) targets[i] = outputs[i] + warp * WARP_SIZE;
    Strip a[4], b;
    for (unsigned i = 0; i < down; i++) decode_registers(&job, MATRIX_A, sources + i, down, &a[i]);
    for (unsigned j = 0; j < across; j++) {
      decode_registers(&job, MATRIX_B, sources + (down + j) * parts, 1, &b);
      for (unsigned i = 0; i < down; i++) multiply_strips(&job, &a[i], &b, 0, j * down + i);
    }
  }
  for (unsigned i = 0; i < op->output_count; i++) {
    Register *target = gang_register(gang, op_output(op, i));
    u32 *result = begin_result(gang, target);
    FOR_EACH_BIT (warp, gang->active_warps)
      memcpy(result + warp * WARP_SIZE, outputs[i] + warp * WARP_SIZE, WARP_SIZE * sizeof *result);
    end_result(gang, target, result);
  }
  return op + 1;
}

Handler *matrix_handler(const Op *op) {
  if (op->opcode != OP_matrix_multiply) return nullptr;
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, op->immediate);
  MatrixElement element = product.elements[MATRIX_A];
  bool is_rare = product.by_quads || product.sparse || product.of_shadows ||
                 element == ELEMENT_B1 || element == ELEMENT_F64 ||
                 (product.saturate && element > ELEMENT_S32);
  return is_rare ? nullptr : multiply_matrices;
}
