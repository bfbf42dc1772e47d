// The usual matrix products, by the rules of ops/sum_rule.h. A strip of a and a strip of b give a
// tile of 8 by 8 sums.
//
// Floats hold the products exactly, and a block's terms, once scaled and truncated, are added as
// 32-bit integers. The few blocks for which either lacks the range go to the scalar code.
#include "interp/exec/vector/strip.h"

// Its rows, and the columns in each, are in the order of a strip's lines.
typedef union Tile {
  F32x8 rows[8];
  U32x8 words[8];
  f32 each[64];
} Tile;

// While E is within these, nothing overflows, and what underflows would be truncated to 0 anyway.
enum : int16_t { LOWEST_USUAL = -100, HIGHEST_USUAL = 120 };

// Sixteen products are less than 2^31 units and c is less than 2^26, so a sum that has wrapped is
// greater than this in magnitude.
enum { GREATEST_USUAL_SUM = INT32_MAX - (1 << 26) };

// One block, from place `first`.
[[gnu::cold]] static void add_rare_block(const SumRule *rule, const Strip *a, const Strip *b,
                                         size_t first, Tile *tile) {
  f64 rows[8][LARGEST_BLOCK], columns[8][LARGEST_BLOCK];
  for (size_t line = 0; line < 8; line++)
    for (size_t i = 0; i < rule->block; i++) {
      rows[line][i] = a->values[first + i][line];
      columns[line][i] = b->values[first + i][line];
    }
  for (size_t i = 0; i < 64; i++)
    tile->each[i] = canonical((f32)add_block(rule, rows[i / 8], columns[i % 8], tile->each[i]));
}

// Exponents take 16 bits, so a vector of them serves two rows: the nth has rows 2n and 2n + 1.
INLINE void find_largest_products(const SumRule *rule, const Strip *a, const Strip *b, size_t first,
                                  I16x16 largest[4]) {
  UNROLLED_FOR (n, 4) largest[n] = OF_ZERO;
  for (size_t place = first; place < first + rule->block; place += 4)
    UNROLLED_FOR (i, 4)
      UNROLLED_FOR (n, 4) {
        u32 of_rows; // the second copy of one row's, and the first of the next's
        memcpy(&of_rows, (const int16_t *)&a->exponents[place + i] + 4 * n + 1, sizeof of_rows);
        largest[n] = MAX(largest[n], (I16x16)(U32x8)of_rows + b->exponents[place + i]);
      }
}

// Whether each sum whose E is too low has only zeros for terms, and so comes to zero with any E.
static bool are_low_sums_zero(const I16x16 of_products[4], const I16x16 largest[4],
                              const Tile *tile) {
  I16x16 bad = 0;
  UNROLLED_FOR (n, 4) {
    I16x16 has_c =
        exponent_fields((F32x8)(tile->rows[2 * n] != 0), (F32x8)(tile->rows[2 * n + 1] != 0));
    bad |= (largest[n] < LOWEST_USUAL) & (has_c | (of_products[n] > OF_ZERO / 2));
  }
  return !__builtin_reduce_or(bad);
}

// Finds what each sum's terms are multiplied by, to be counted in units of 2^(E - kept_bits).
// False if some E is not usual.
INLINE bool find_scales(const SumRule *rule, bool in_halves, const I16x16 of_products[4],
                        const Tile *tile, F32x8 scales[8]) {
  I16x16 largest[4], lowest = 0, highest = 0;
  I16x16 least = (int16_t)(in_halves ? rule->least_largest : LOWEST_USUAL);
  UNROLLED_FOR (n, 4) {
    I16x16 fields = exponent_fields(tile->rows[2 * n], tile->rows[2 * n + 1]);
    if (in_halves) fields = MAX(fields, (fields != 0) & (int16_t)(rule->least_sum + FLOAT_BIAS));
    largest[n] = MAX(of_products[n], fields - FLOAT_BIAS);
    lowest = MIN(lowest, largest[n]);
    highest = MAX(highest, largest[n]);
    U32x8 of_scales = (U32x8)((int16_t)(rule->kept_bits + FLOAT_BIAS) - MAX(largest[n], least));
    scales[2 * n] = (F32x8)(of_scales << 23);
    scales[2 * n + 1] = (F32x8)(of_scales >> 16 << 23);
  }
  if (!__builtin_reduce_or((I32x8)((lowest < LOWEST_USUAL) | (highest > HIGHEST_USUAL))))
    return true;
  return !__builtin_reduce_or(highest > HIGHEST_USUAL) &&
         are_low_sums_zero(of_products, largest, tile);
}

// For halves it is rounded to odd, so that rounding it again gives the nearest.
INLINE F32x8 truncate_to_float(const SumRule *rule, bool in_halves, I32x8 units) {
  I32x8 magnitude = ABS(units);
  // With its 25th bit cleared, the float nearest to a number is the one below it.
  F32x8 below = CONVERT(magnitude & ~(magnitude >> 24), F32x8);
  I32x8 bits = (I32x8)below | (units & INT32_MIN);
  if (in_halves) return (F32x8)(bits | ((CONVERT(below, I32x8) != magnitude) & 1));
  return (F32x8)(bits & (i32)rule->float_mask);
}

// False, with the tile as it was, if the block is a rare one.
INLINE bool add_usual_block(const SumRule *rule, bool in_halves, const Strip *a, const Strip *b,
                            size_t first, Tile *tile) {
  I16x16 of_products[4];
  F32x8 scales[8];
  find_largest_products(rule, a, b, first, of_products);
  if (!find_scales(rule, in_halves, of_products, tile, scales)) return false;
  U32x8 units[8], greatest = 0;
  UNROLLED_FOR (row, 8) units[row] = (U32x8)CONVERT(tile->rows[row] * scales[row], I32x8);
  for (size_t place = first; place < first + rule->block; place++)
    UNROLLED_FOR (row, 8) {
      F32x8 products = ((const f32 *)&a->values[place])[row] * b->values[place];
      units[row] += (U32x8)CONVERT(products * scales[row], I32x8);
    }
  UNROLLED_FOR (row, 8) greatest = MAX(greatest, (U32x8)ABS((I32x8)units[row]));
  if (__builtin_reduce_or(greatest > (u32)GREATEST_USUAL_SUM)) return false;
  UNROLLED_FOR (row, 8) {
    F32x8 unit = (F32x8)((2 * FLOAT_BIAS << 23) - (I32x8)scales[row]); // 1 / scale
    F32x8 sum = truncate_to_float(rule, in_halves, (I32x8)units[row]) * unit;
    tile->rows[row] = in_halves ? widen_halves(narrow_to_halves(sum)) : sum;
  }
  return true;
}

INLINE void add_blocks(const SumRule *rule, size_t k, Strip *a, Strip *b, Tile *tile) {
  find_exponents(a, k, rule->least_a);
  find_exponents(b, k, rule->least_b);
  bool in_halves = rule->sum_element == ELEMENT_F16;
  for (size_t first = 0; first < k; first += rule->block)
    if (!(in_halves ? add_usual_block(rule, true, a, b, first, tile)
                    : add_usual_block(rule, false, a, b, first, tile)))
      add_rare_block(rule, a, b, first, tile);
}

// For when floats hold every partial sum exactly.
INLINE void add_exactly(size_t k, const Strip *a, const Strip *b, F32x8 sums[8]) {
#pragma clang fp contract(fast)
  for (size_t place = 0; place < k; place++)
    UNROLLED_FOR (row, 8) sums[row] += ((const f32 *)&a->values[place])[row] * b->values[place];
}

// Tests often multiply small whole numbers, or eighths. No rule then drops a bit, and adding them
// plainly is twice as quick. False, with the tile as it was, if that is not certain.
INLINE bool add_short_numbers(const SumRule *rule, size_t k, const Strip *a, const Strip *b,
                              Tile *tile) {
  // All terms must be multiples of 2^grain; c, and the products together, less than 2^limit.
  int grain = MIN(a->grain + b->grain, 0);
  int limit = grain + MIN(rule->kept_bits, rule->sum_element == ELEMENT_F16 ? 10 : 22);
  if (grain < -24 || a->top + b->top + 2 + __builtin_ctzl(k) > limit) return false;
  f32 rounder = 1.5f * f32_of((u32)(grain + 23 + FLOAT_BIAS) << 23);
  F32x8 sums[8];
  I32x8 bad = 0;
  UNROLLED_FOR (row, 8) {
    sums[row] = tile->rows[row] + rounder - rounder; // to the grain, and -0 to +0
    bad |= (sums[row] != tile->rows[row]) | ((I32x8)ABS(sums[row]) >= (limit + FLOAT_BIAS) << 23);
  }
  if (__builtin_reduce_or(bad)) return false;
  add_exactly(k, a, b, sums);
  UNROLLED_FOR (row, 8) tile->rows[row] = sums[row];
  return true;
}

// The products come to less than 2^24.
INLINE void add_integers(MatrixProduct product, const Strip *a, const Strip *b, Tile *tile) {
  F32x8 totals[8] = {};
  add_exactly(product.k, a, b, totals);
  UNROLLED_FOR (row, 8) {
    I32x8 total = CONVERT(totals[row], I32x8);
    tile->words[row] = product.saturate
                           ? (U32x8)__builtin_elementwise_add_sat((I32x8)tile->words[row], total)
                           : tile->words[row] + (U32x8)total;
  }
}

// Turns the even and the odd columns of a tile into its even and its odd rows, or back.
INLINE void exchange_halves(const U32x8 *even, const U32x8 *odd, U32x8 *to_even, U32x8 *to_odd) {
  UNROLLED_FOR (i, 4) {
    U32x8 one = even[i], other = odd[i];
    to_even[i] = SHUFFLE(one, other, 0, 1, 2, 3, 8, 9, 10, 11);
    to_odd[i] = SHUFFLE(one, other, 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

// A tile is in two registers, of its even columns and its odd ones; or, of halves, in one.
INLINE void load_tile(MatrixElement element, const u32 *const *registers, size_t number,
                      size_t first_lane, Tile *tile) {
  U32x8 *words = tile->words;
  if (element != ELEMENT_F16) {
    exchange_halves((const U32x8 *)(registers[2 * number] + first_lane),
                    (const U32x8 *)(registers[2 * number + 1] + first_lane), words, words + 4);
    return;
  }
  const U32x8 *pairs = (const U32x8 *)(registers[number] + first_lane);
  UNROLLED_FOR (i, 8) tile->rows[i] = widen_halves(pairs[i % 4] >> i / 4 * 16);
  exchange_halves(words, words + 4, words, words + 4);
}

INLINE void store_tile(MatrixElement element, u32 *const *registers, size_t number,
                       size_t first_lane, Tile *tile) {
  U32x8 *words = tile->words;
  if (element != ELEMENT_F16) {
    exchange_halves(words, words + 4, (U32x8 *)(registers[2 * number] + first_lane),
                    (U32x8 *)(registers[2 * number + 1] + first_lane));
    return;
  }
  exchange_halves(words, words + 4, words, words + 4);
  U32x8 *pairs = (U32x8 *)(registers[number] + first_lane);
  UNROLLED_FOR (i, 4)
    pairs[i] = narrow_to_halves(tile->rows[i]) | narrow_to_halves(tile->rows[i + 4]) << 16;
}

// A product, and the registers of its c and d. A null c is zero.
typedef struct Job {
  MatrixProduct product;
  SumRule rule;
  const u32 *const *c;
  u32 *const *d;
} Job;

// Computes the tile with that number of one warp's d. Tiles are numbered down each column in turn.
static void multiply_strips(const Job *job, Strip *a, Strip *b, size_t warp, size_t number) {
  const SumRule *rule = &job->rule;
  Tile tile, c;
  if (job->c)
    load_tile(job->product.elements[MATRIX_C], job->c, number, warp * WARP_SIZE, &tile);
  else
    tile = (Tile){};
  if (rule->method == SUM_WIDENED) c = tile, tile = (Tile){};
  if (rule->method == SUM_OF_INTEGERS)
    add_integers(job->product, a, b, &tile);
  else if (!add_short_numbers(rule, job->product.k, a, b, &tile))
    add_blocks(rule, job->product.k, a, b, &tile);
  if (rule->method == SUM_WIDENED)
    for (size_t i = 0; i < 64; i++) tile.each[i] = canonical(c.each[i] + tile.each[i]);
  store_tile(job->product.elements[MATRIX_D], job->d, number, warp * WARP_SIZE, &tile);
}

static void decode_lines(const Job *job, MatrixRole role, bool negate, const TensorLine *lines,
                         Strip *strip) {
  const void *parts[] = {lines->bytes, lines->bytes + PART_BYTES};
  decode_strip(&job->rule, job->product, role, &(StripSource){parts, 1, sizeof *lines, negate},
               strip);
}

void vector_tensor_sum(const TensorSum *sum, MatrixProduct product) {
  Job job = {product, sum_rule(product), sum->c, sum->d};
  Strip a[2 * GANG_WARPS], b;
  size_t down = 2 * (size_t)sum->warps;
  for (size_t i = 0; i < down; i++)
    decode_lines(&job, MATRIX_A, sum->negate_a, sum->a + 8 * i, &a[i]);
  for (size_t j = 0; j < sum->n / 8; j++) {
    decode_lines(&job, MATRIX_B, sum->negate_b, sum->b + 8 * j, &b);
    for (size_t i = 0; i < down; i++) multiply_strips(&job, &a[i], &b, i / 2, 2 * j + i % 2);
  }
}

// A register of a or b holds one part of each line of a strip. Warps often share one of the two, so
// the strips are kept if the warp that they were decoded for has the same.
INLINE void decode_registers(const Job *job, MatrixRole role, const Lanes *registers,
                             unsigned count, unsigned parts, unsigned warp, int earlier_warp,
                             Strip *strips) {
  const void *sources[MATRIX_MAX_REGISTERS];
  U32xN differences = earlier_warp < 0;
  for (unsigned i = 0; i < count * parts; i++) {
    const U32xN *own = sources[i] = warp_of(registers[i], warp);
    const U32xN *earlier = warp_of(registers[i], earlier_warp < 0 ? warp : (unsigned)earlier_warp);
    for (unsigned k = 0; k < WARP_CHUNKS; k++) differences |= own[k] ^ earlier[k];
  }
  if (!__builtin_reduce_or(differences)) return;
  for (unsigned i = 0; i < count; i++) {
    StripSource source = role == MATRIX_A
                             ? (StripSource){sources + i, count, PART_BYTES, false}
                             : (StripSource){sources + i * parts, 1, PART_BYTES, false};
    decode_strip(&job->rule, job->product, role, &source, &strips[i]);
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
  const u32 *sums[MATRIX_MAX_REGISTERS];
  unsigned first_sum = (down + across) * parts;
  Job job = {product, sum_rule(product), sums, targets};
  Strip a[4], b[4];
  int earlier = -1;
  FOR_EACH_BIT (warp, gang->active_warps) {
    for (unsigned i = first_sum; i < op->input_count; i++)
      sums[i - first_sum] = warp_of(inputs[i], warp);
    for (unsigned i = 0; i < op->output_count; i++) targets[i] = outputs[i] + warp * WARP_SIZE;
    decode_registers(&job, MATRIX_A, inputs, down, parts, warp, earlier, a);
    decode_registers(&job, MATRIX_B, inputs + down * parts, across, parts, warp, earlier, b);
    for (unsigned j = 0; j < across; j++)
      for (unsigned i = 0; i < down; i++) multiply_strips(&job, &a[i], &b[j], 0, j * down + i);
    earlier = (int)warp;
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
