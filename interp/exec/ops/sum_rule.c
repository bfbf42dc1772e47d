// Each GPU's rule for the sums of a matrix product, and those sums, one at a time.
#include "interp/exec/ops/sum_rule.h"

#include "interp/base/part.h"
#include "interp/exec/ops/matrix.h"

static int least_exponent(MatrixElement element) {
  if (element == ELEMENT_E4M3) return -6;
  return element == ELEMENT_E5M2 || element == ELEMENT_F16 ? -14 : -126;
}

SumRule sum_rule(MatrixProduct product) {
  MatrixElement a = product.elements[MATRIX_A], b = product.elements[MATRIX_B];
  if (a < ELEMENT_S32) return (SumRule){.method = SUM_OF_INTEGERS, .sum_element = ELEMENT_S32};
  unsigned capability = device_part()->capability, bits = element_bits(a);
  bool is_hopper = capability >= 90;
  // If only one of c and d is of halves, nvcc converts it.
  bool in_halves =
      product.elements[MATRIX_C] == ELEMENT_F16 && product.elements[MATRIX_D] == ELEMENT_F16;
  SumRule rule = {.method = product.by_quads && capability >= 80 ? SUM_OF_FLOATS : SUM_IN_BLOCKS,
                  .sum_element = in_halves ? ELEMENT_F16 : ELEMENT_F32,
                  .block = (is_hopper ? 256 : 128) / bits,
                  .kept_bits = is_hopper ? 25 : 24,
                  .float_mask = UINT32_MAX,
                  .least_largest = (in_halves ? -20 : -132) - is_hopper};
  // A sparse product is taken to be a dense one of the elements that it keeps. No one has measured.
  unsigned count = product.k >> product.sparse;
  if (bits == 8 && is_hopper && product.instruction != INSTRUCTION_WGMMA) {
    rule.method = SUM_WIDENED;
    rule.block = count / 2;
    a = b = ELEMENT_F16;
  } else if (bits == 8) {
    rule.kept_bits = 13;
    rule.float_mask <<= 23 - 13;
  } else if (bits == 32 && product.instruction == INSTRUCTION_WMMA) {
    rule.block = 4; // nvcc makes it of mma.m16n8k4
  }
  if (rule.block > count) rule.block = count;
  rule.least_a = least_exponent(a);
  rule.least_b = least_exponent(b);
  rule.least_sum = least_exponent(rule.sum_element);
  return rule;
}

static int greater(int a, int b) { return a > b ? a : b; }

static int exponent_of(f64 x, int least) {
  return greater((int)(f64_bits(x) >> 52 & 0x7ff) - 1023, least);
}

static f64 power_of_two(int exponent) { return f64_of((u64)(exponent + 1023) << 52); }

// A double holds each product, and each value on the way to the sum, exactly.
f64 add_block(const SumRule *rule, const f64 *row, const f64 *column, f64 sum) {
  int largest = rule->least_largest;
  if (sum != 0) largest = greater(largest, exponent_of(sum, rule->least_sum));
  f64 roughly = sum;
  for (unsigned i = 0; i < rule->block; i++) {
    f64 product = row[i] * column[i];
    int exponent = exponent_of(row[i], rule->least_a) + exponent_of(column[i], rule->least_b);
    largest = greater(largest, product != 0 ? exponent : largest);
    roughly += product;
  }
  if (!isfinite(roughly)) return roughly;

  f64 scale = power_of_two(rule->kept_bits - largest);
  i64 units = (i64)(sum * scale);
  for (unsigned i = 0; i < rule->block; i++) units += (i64)(row[i] * column[i] * scale);
  sum = (f64)units * power_of_two(largest - rule->kept_bits);
  if (rule->sum_element == ELEMENT_F16) return widen_f16(narrow_to_f16(narrow_to_odd(sum)));
  if (fabs(sum) >= 0x1p128) return sum * INFINITY;
  f32 nearest = (f32)sum;
  return f32_of((f32_bits(nearest) - (fabsf(nearest) > fabs(sum))) & rule->float_mask);
}

static f64 add_widened(const SumRule *rule, const f64 *row, const f64 *column, f64 c) {
  f64 sum = 0, from_row[LARGEST_BLOCK], from_column[LARGEST_BLOCK];
  for (unsigned first = 0; first < 4; first += 2) {
    for (unsigned i = 0; i < rule->block; i++) {
      from_row[i] = row[first + i / 2 * 4 + i % 2];
      from_column[i] = column[first + i / 2 * 4 + i % 2];
    }
    sum = add_block(rule, from_row, from_column, sum);
  }
  return c + sum;
}

static f32 add_floats(const SumRule *rule, const f64 *row, const f64 *column, f32 c) {
  f32 products[4];
  for (unsigned i = 0; i < 4; i++) products[i] = (f32)(row[i] * column[i]);
  if (rule->sum_element == ELEMENT_F16)
    return c + (products[0] + products[1]) + (products[2] + products[3]);
  return c + (0 + products[0] + products[1] + products[2] + products[3]);
}

f64 add_products(const SumRule *rule, const f64 *row, const f64 *column, unsigned count, f64 c) {
  if (rule->method == SUM_WIDENED) return add_widened(rule, row, column, c);
  if (rule->method == SUM_OF_FLOATS) return add_floats(rule, row, column, (f32)c);
  if (rule->method == SUM_OF_INTEGERS)
    for (unsigned i = 0; i < count; i++) c += row[i] * column[i];
  else
    for (unsigned i = 0; i < count; i += rule->block) c = add_block(rule, row + i, column + i, c);
  return c;
}
