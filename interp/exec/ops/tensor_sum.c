// The arithmetic of wgmma, an element at a time.
#include "interp/exec/ops/tensor_sum.h"

#include "interp/exec/ops/matrix.h"

#include <string.h>

static f64 line_element(MatrixElement element, const TensorLine *line, unsigned place) {
  u32 bits = 0;
  size_t size = element_bits(element) / 8;
  memcpy(&bits, line->bytes + place * size, size);
  return decode_element(element, bits);
}

static int exponent_of(MatrixElement element, f64 x) {
  int least = element == ELEMENT_E4M3 ? -6 : element <= ELEMENT_F16 ? -14 : -126;
  return ilogb(x) > least ? ilogb(x) : least;
}

static f64 add_products(const TensorSum *sum, const TensorLine *row, const TensorLine *column,
                        f64 c) {
  unsigned k = 256 / element_bits(sum->a_element);
  int largest = sum->sum_element == ELEMENT_F16 ? -21 : -133, kept = k == 32 ? 13 : 25;
  f64 products[32], total = c;
  for (unsigned i = 0; i < k; i++) {
    f64 a = line_element(sum->a_element, row, i), b = line_element(sum->b_element, column, i);
    total += products[i] = sum->negate_a != sum->negate_b ? -a * b : a * b;
    if (products[i] == 0 || !isfinite(products[i])) continue;
    int exponent = exponent_of(sum->a_element, a) + exponent_of(sum->b_element, b);
    if (exponent > largest) largest = exponent;
  }
  if (sum->sum_element == ELEMENT_S32 || !isfinite(total)) return total;
  if (c != 0 && exponent_of(sum->sum_element, c) > largest)
    largest = exponent_of(sum->sum_element, c);
  f64 scale = ldexp(1, kept - largest);
  i64 units = (i64)(c * scale);
  for (unsigned i = 0; i < k; i++) units += (i64)(products[i] * scale);
  total = (f64)units / scale;
  if (sum->sum_element == ELEMENT_F16 || fabs(total) >= 0x1p128) return total;
  return f32_of(narrow_rounded(total, FORMAT_F32, ROUND_TOWARD_ZERO) & (k == 32 ? ~0x3ffU : ~0U));
}

void tensor_sum(const TensorSum *sum, bool) {
  unsigned packed = elements_in_register(sum->sum_element);
  for (unsigned r = 0; r < sum->n / 2 / packed; r++)
    for (unsigned lane = 0; lane < 32 * sum->warps; lane++) {
      u32 word = 0;
      for (unsigned j = 0, i = r * packed; j < packed; j++, i++) {
        const TensorLine *row = &sum->a[lane / 32 * 16 + lane % 32 / 4 + i / 2 % 2 * 8];
        const TensorLine *column = &sum->b[i / 4 * 8 + lane % 4 * 2 + i % 2];
        f64 c = sum->c ? decode_element(sum->sum_element, sum->c[r][lane] >> 16 * j) : 0;
        word |= encode_element(sum->sum_element, add_products(sum, row, column, c), sum->saturate)
                << 16 * j;
      }
      sum->d[r][lane] = word;
    }
}
