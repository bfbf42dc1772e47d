// A warp's matrix product, one sum at a time. sum_rule.h says how a GPU adds.
#include "interp/exec/ops/matrix.h"

#include "interp/exec/gang.h"
#include "interp/exec/ops/sum_rule.h"

// The four small products lie one after the other, so a quad's lines start at 8 * its number.
static MatrixPlace quad_place(MatrixProduct product, MatrixRole role, unsigned lane,
                              unsigned index) {
  unsigned first_line = lane / 4 % 4 * 8 + lane / 16 * 4;
  if (role >= MATRIX_C && product.elements[role] != ELEMENT_F16)
    return (MatrixPlace){first_line + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
  bool across_lines =
      role == MATRIX_A ? product.a_by_column : role == MATRIX_B && !product.b_by_column;
  return across_lines ? (MatrixPlace){first_line + index, lane % 4}
                      : (MatrixPlace){first_line + lane % 4, index};
}

// Where each lane's element of that index is in the matrix, which is held line by line.
static void find_elements(MatrixProduct product, MatrixRole role, Fragment fragment, unsigned index,
                          unsigned positions[WARP_SIZE]) {
  MatrixPlace first = product.by_quads ? (MatrixPlace){} : fragment_place(fragment, role, index);
  for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
    MatrixPlace place = {first.line + lane / 4, first.place + lane % 4 * fragment.run};
    if (product.by_quads) place = quad_place(product, role, lane, index);
    positions[lane] = place.line * fragment.length + place.place;
  }
}

// Of the element that starts at this bit of a register; 0 if its bytes are defined.
static u32 element_shadow(u32 shadow, unsigned bit, unsigned width) {
  return shadow >> bit / 8 & low_bits((width + 7) / 8) ? shadow : 0;
}

// Lanes that have exited give zeros. Returns the number of inputs read.
static unsigned gather(const Gang *gang, const Op *op, unsigned warp, MatrixRole role,
                       unsigned first_input, f64 *matrix) {
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, op->immediate);
  Fragment fragment = matrix_fragment(product, role);
  unsigned packed = elements_in_register(fragment.element), width = element_bits(fragment.element);
  for (unsigned i = 0; i < fragment.registers; i++) {
    u64 words[WARP_SIZE] = {};
    const Register *source = gang_register(gang, op_input(op, first_input + i));
    FOR_EACH_BIT (lane, gang->active.warp[warp])
      words[lane] = register_lane(source, warp * WARP_SIZE + lane);
    for (unsigned j = 0; j < packed; j++) {
      unsigned positions[WARP_SIZE];
      find_elements(product, role, fragment, i * packed + j, positions);
      for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        matrix[positions[lane]] = product.of_shadows
                                      ? element_shadow((u32)words[lane], j * width, width)
                                      : decode_element(fragment.element, words[lane] >> j * width);
    }
  }
  return fragment.registers;
}

static f64 accumulate(MatrixProduct product, const SumRule *rule, const f64 *row, const f64 *column,
                      f64 sum) {
  unsigned count = product.k >> product.sparse;
  if (product.of_shadows) {
    for (unsigned i = 0; i < count && sum == 0; i++) sum = fmax(row[i], column[i]);
  } else if (product.elements[MATRIX_D] == ELEMENT_F64) {
    for (unsigned i = 0; i < count; i++)
      sum = product.rounding == ROUND_NEAREST
                ? fma(row[i], column[i], sum)
                : fma_rounded(row[i], column[i], sum, product.rounding);
  } else if (product.exclusive_or) {
    for (unsigned i = 0; i < count; i++) sum += row[i] != column[i];
  } else {
    sum = add_products(rule, row, column, count, sum);
  }
  return sum;
}

static void multiply(MatrixProduct product, const SumRule *rule, const f64 *a, const f64 *b,
                     f64 *sums) {
  size_t rows = product.by_quads ? 4U * product.m : product.m;
  for (size_t row = 0; row < rows; row++) {
    const f64 *columns = product.by_quads ? b + row / 8 * 8 * product.k : b;
    for (size_t column = 0; column < product.n; column++, sums++)
      *sums = accumulate(product, rule, a + row * product.k, columns + column * product.k, *sums);
  }
}

// Where in its row the element of a sparse matrix lies that is kept at `place`. A word of metadata
// has 16 bits for each of two rows when the units are halves; when they are bytes it is one row's.
static unsigned sparse_column(MatrixElement element, const u64 *metadata, unsigned row,
                              unsigned place) {
  unsigned width = element_bits(element), unit_bits = sparse_unit_bits(element);
  unsigned unit = place * width / unit_bits, span = unit_bits == 16 ? 16 : 32;
  unsigned bit = (2 * unit / span * 2 + row / 8) * span + 2 * unit % span;
  unsigned position = unit / 2 * 4 + (metadata[row % 8 * 4 + bit / 32] >> bit % 32 & 3);
  return (position * unit_bits + place * width % unit_bits) / width;
}

// The elements of b that meet no element of a play no part, even if they are not finite.
static void multiply_sparse(MatrixProduct product, const SumRule *rule, const u64 *metadata,
                            const f64 *a, const f64 *b, f64 *sums) {
  enum { MOST_KEPT = 64 };
  unsigned kept = product.k / 2, places[MOST_KEPT];
  f64 factors[MOST_KEPT];
  for (unsigned row = 0; row < product.m; row++, a += kept) {
    for (unsigned i = 0; i < kept; i++)
      places[i] = sparse_column(product.elements[MATRIX_A], metadata, row, i);
    for (size_t column = 0; column < product.n; column++, sums++) {
      for (unsigned i = 0; i < kept; i++) factors[i] = b[column * product.k + places[i]];
      *sums = accumulate(product, rule, a, factors, *sums);
    }
  }
}

static void scatter(MatrixProduct product, const f64 *matrix, unsigned index,
                    u64 words[WARP_SIZE]) {
  Fragment fragment = matrix_fragment(product, MATRIX_D);
  unsigned packed = elements_in_register(fragment.element), width = element_bits(fragment.element);
  for (unsigned j = 0; j < packed; j++) {
    unsigned positions[WARP_SIZE];
    find_elements(product, MATRIX_D, fragment, index * packed + j, positions);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
      if (product.of_shadows) {
        u32 shadow = shadow_computed((u32)matrix[positions[lane]]);
        shadow = shadow_with_bytes(shadow, shadow & low_bits(width / 8) << j * width / 8);
        words[lane] = shadow_union(j ? (u32)words[lane] : 0, shadow);
        continue;
      }
      u64 bits = encode_element(fragment.element, matrix[positions[lane]], product.saturate);
      words[lane] = j ? words[lane] | bits << j * width : bits;
    }
  }
}

static bool are_all_zero(const Gang *gang, const Op *op, unsigned input_count) {
  for (unsigned i = 0; i < input_count; i++) {
    const Register *source = gang_register(gang, op_input(op, i));
    if (source->form == FORM_UNIFORM && !source->base) continue;
    FOR_EACH_LANE (lane, &gang->active)
      if (register_lane(source, lane)) return false;
  }
  return true;
}

const Op *execute_matrix_multiply(Gang *gang, const Op *op) {
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, op->immediate);
  if (product.of_shadows && are_all_zero(gang, op, op->input_count - product.sparse)) {
    for (unsigned i = 0; i < op->output_count; i++) gang_output_uniform(gang, op, i, 0);
    return op + 1;
  }
  SumRule rule = sum_rule(product);
  f64 a[MATRIX_MAX_ELEMENTS], b[MATRIX_MAX_ELEMENTS], sums[MATRIX_MAX_SUMS];
  u64 outputs[MATRIX_MAX_REGISTERS][GANG_LANES], metadata[GANG_LANES];
  if (product.sparse) gang_read_lanes(gang, op_input(op, op->input_count - 1), metadata);
  FOR_EACH_BIT (warp, gang->active_warps) {
    unsigned read = gather(gang, op, warp, MATRIX_A, 0, a);
    read += gather(gang, op, warp, MATRIX_B, read, b);
    gather(gang, op, warp, MATRIX_C, read, sums);
    if (product.sparse)
      multiply_sparse(product, &rule, &metadata[(size_t)warp * WARP_SIZE], a, b, sums);
    else
      multiply(product, &rule, a, b, sums);
    for (unsigned i = 0; i < op->output_count; i++)
      scatter(product, sums, i, &outputs[i][(size_t)warp * WARP_SIZE]);
  }
  for (unsigned i = 0; i < op->output_count; i++) gang_output(gang, op, i, outputs[i]);
  return op + 1;
}

// Only vector/tiles.c ever does these.
const Op *execute_load_tiles(Gang *gang, const Op *op) {
  gang_output_uniform(gang, op, 0, false);
  return op + 1;
}

const Op *execute_load_fragment(Gang *gang, const Op *op) { return execute_load_tiles(gang, op); }
