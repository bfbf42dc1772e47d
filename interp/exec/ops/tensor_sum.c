// The arithmetic of wgmma, an element at a time, and the choice of a quicker way.
#include "interp/exec/ops/tensor_sum.h"

#include "interp/exec/gang.h"
#include "interp/exec/ops/matrix.h"
#include "interp/exec/ops/sum_rule.h"
#include "interp/exec/vector/handlers.h"

#include <string.h>

static void decode_line(MatrixElement element, bool negate, const TensorLine *line, f64 *values) {
  u32 words[sizeof *line / 4];
  memcpy(words, line, sizeof words);
  for (unsigned bit = 0; bit < 8 * sizeof words; bit += element_bits(element))
    *values++ = decode_element(element, words[bit / 32] >> bit % 32) * (negate ? -1 : 1);
}

static void sum_warp(const TensorSum *sum, const SumRule *rule, unsigned k, unsigned warp) {
  f64 rows[16][LARGEST_BLOCK], values[LARGEST_BLOCK];
  for (unsigned row = 0; row < 16; row++)
    decode_line(sum->a_element, sum->negate_a, &sum->a[16 * warp + row], rows[row]);
  unsigned width = element_bits(sum->sum_element);
  for (unsigned column = 0; column < sum->n; column++) {
    decode_line(sum->b_element, sum->negate_b, &sum->b[column], values);
    for (unsigned row = 0; row < 16; row++) {
      unsigned lane = warp * WARP_SIZE + row % 8 * 4 + column % 8 / 2;
      unsigned bit = (column / 8 * 4 + row / 8 * 2 + column % 2) * width; // of the lane's registers
      f64 c = sum->c ? decode_element(sum->sum_element, sum->c[bit / 32][lane] >> bit % 32) : 0;
      u64 d = encode_element(sum->sum_element, add_products(rule, rows[row], values, k, c),
                             sum->saturate);
      memcpy((char *)&sum->d[bit / 32][lane] + bit % 32 / 8, &d, width / 8);
    }
  }
}

// The product of two lines of bits is the number that are set in both.
static void count_bits(const TensorSum *sum) {
  for (unsigned r = 0; r < sum->n / 2; r++)
    for (unsigned lane = 0; lane < sum->warps * WARP_SIZE; lane++) {
      u64 row[4], column[4];
      memcpy(row, &sum->a[lane / 32 * 16 + lane % 32 / 4 + r / 2 % 2 * 8], sizeof row);
      memcpy(column, &sum->b[r / 4 * 8 + lane % 4 * 2 + r % 2], sizeof column);
      u32 total = sum->c ? sum->c[r][lane] : 0;
      for (unsigned i = 0; i < 4; i++) total += (u32)__builtin_popcountll(row[i] & column[i]);
      sum->d[r][lane] = total;
    }
}

void tensor_sum(const TensorSum *sum, bool reference) {
  if (sum->a_element == ELEMENT_B1) {
    count_bits(sum);
    return;
  }
  MatrixProduct product = {
      .elements = {sum->a_element, sum->b_element, sum->sum_element, sum->sum_element},
      .k = 8 * sizeof(TensorLine) / element_bits(sum->a_element),
      .saturate = sum->saturate,
      .instruction = INSTRUCTION_WGMMA};
  if (!reference) {
    best_instruction_set()->tensor_sum(sum, product);
    return;
  }
  SumRule rule = sum_rule(product);
  for (unsigned warp = 0; warp < sum->warps; warp++) sum_warp(sum, &rule, product.k, warp);
}
