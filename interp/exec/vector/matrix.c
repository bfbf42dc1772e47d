// The usual matrix products, computed in the order that the lanes hold them. A tile of sums is kept
// as its even columns and its odd ones, which is how two registers hold it; b is rearranged to
// match.
#include "interp/exec/ops/matrix.h"
#include "interp/exec/vector/vector.h"

typedef f64 F64x4 __attribute__((ext_vector_type(4), aligned(8)));

// One element from each lane of a warp.
typedef f64 Slice[WARP_SIZE];

enum { MAX_SLICES = 32 };

INLINE void decode_slices(MatrixElement element, const u32 *restrict words, Slice *slices) {
  for (unsigned j = 0; j < elements_in_register(element); j++)
    FOR_WARP_LANES (i)
      slices[j][i] = decode_element(element, words[i] >> j * element_bits(element));
}

static void decode_register(MatrixElement element, const u32 *words, Slice *slices) {
  switch (element) {
  case ELEMENT_F16: decode_slices(ELEMENT_F16, words, slices); break;
  case ELEMENT_BF16: decode_slices(ELEMENT_BF16, words, slices); break;
  case ELEMENT_TF32: decode_slices(ELEMENT_TF32, words, slices); break;
  case ELEMENT_F32: decode_slices(ELEMENT_F32, words, slices); break;
  case ELEMENT_U8: decode_slices(ELEMENT_U8, words, slices); break;
  case ELEMENT_S8: decode_slices(ELEMENT_S8, words, slices); break;
  case ELEMENT_S32: decode_slices(ELEMENT_S32, words, slices); break;
  default: decode_slices(element, words, slices);
  }
}

// Returns the next input.
static unsigned decode_fragment(const Gang *gang, const Op *op, unsigned warp, Fragment fragment,
                                bool is_b, unsigned input, Slice *slices) {
  for (unsigned i = 0; i < fragment.registers; i++) {
    const u32 *words = warp_of(lanes_of(gang, gang_register(gang, op_input(op, input++))), warp);
    u32 rearranged[WARP_SIZE];
    if (is_b) {
      // For each place along k: the even columns, then the odd.
#pragma unroll
      for (unsigned to = 0; to < WARP_SIZE; to++)
        rearranged[to] = words[(to % 4 * 2 + to / 4 % 2) * 4 + to / 8];
      words = rearranged;
    }
    decode_register(fragment.element, words, slices);
    slices += elements_in_register(fragment.element);
  }
  return input;
}

// Adds a row of tiles of a, times a column of tiles of b, to one tile of sums.
static void accumulate_tile(Fragment left, const Slice *a, const Slice *b, Slice sums[2]) {
  // The products are exact, so fusing them changes nothing.
#pragma clang fp contract(fast)
  size_t run = left.run, a_step = left.lines / 8 * run;
  for (size_t first = 0; first < WARP_SIZE; first += 16) {
    F64x4 even[4], odd[4];
    memcpy(even, &sums[0][first], sizeof even);
    memcpy(odd, &sums[1][first], sizeof odd);
    for (size_t tile = 0; tile < left.length / (4 * run); tile++)
      for (size_t place = 0; place < 4; place++)
        for (size_t j = 0; j < run; j++) {
          const F64x4 *columns = (const F64x4 *)&b[tile * run + j][place * 8];
          const f64 *factors = &a[tile * a_step + j][first + place];
#pragma unroll
          for (size_t row = 0; row < 4; row++) {
            even[row] += factors[4 * row] * columns[0];
            odd[row] += factors[4 * row] * columns[1];
          }
        }
    memcpy(&sums[0][first], even, sizeof even);
    memcpy(&sums[1][first], odd, sizeof odd);
  }
}

static void encode_register(MatrixProduct product, const Slice *slices, u64 *restrict words) {
  MatrixElement element = product.elements[MATRIX_D];
  if (element == ELEMENT_F32 && !product.saturate) {
    FOR_WARP_LANES (i) words[i] = encode_element(ELEMENT_F32, slices[0][i], false);
    return;
  }
  if (element == ELEMENT_F16 && !product.saturate) {
    FOR_WARP_LANES (i)
      words[i] = narrow_to_f16(narrow_to_odd(slices[0][i])) |
                 narrow_to_f16(narrow_to_odd(slices[1][i])) << 16;
    return;
  }
  for (unsigned i = 0; i < WARP_SIZE; i++) {
    words[i] = encode_element(element, slices[0][i], product.saturate);
    if (element == ELEMENT_F16)
      words[i] |= encode_element(element, slices[1][i], product.saturate) << 16;
  }
}

static const Op *multiply_matrices(Gang *gang, const Op *op) {
  FOR_EACH_BIT (warp, gang->active_warps)
    if (gang->active.warp[warp] != UINT32_MAX) return execute_matrix_multiply(gang, op);
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, op->immediate);
  Fragment left = matrix_fragment(product, MATRIX_A), right = matrix_fragment(product, MATRIX_B);
  Fragment addend = matrix_fragment(product, MATRIX_C);
  size_t down = product.m / 8, packed = elements_in_register(product.elements[MATRIX_D]);
  Slice a[MAX_SLICES], b[MAX_SLICES], sums[MATRIX_MAX_SUMS / WARP_SIZE];
  u64 outputs[MATRIX_MAX_REGISTERS][GANG_LANES];
  FOR_EACH_BIT (warp, gang->active_warps) {
    unsigned input = decode_fragment(gang, op, warp, left, false, 0, a);
    input = decode_fragment(gang, op, warp, right, true, input, b);
    decode_fragment(gang, op, warp, addend, false, input, sums);
    for (size_t across = 0; across < product.n / 8; across++)
      for (size_t row = 0; row < down; row++)
        accumulate_tile(left, a + row * left.run, b + across * product.k / 4,
                        sums + 2 * (across * down + row));
    for (size_t i = 0; i < op->output_count; i++)
      encode_register(product, sums + i * packed, &outputs[i][(size_t)warp * WARP_SIZE]);
  }
  for (unsigned i = 0; i < op->output_count; i++) gang_output(gang, op, i, outputs[i]);
  return op + 1;
}

Handler *matrix_handler(const Op *op) {
  if (op->opcode != OP_matrix_multiply) return nullptr;
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, op->immediate);
  MatrixElement element = product.elements[MATRIX_A];
  bool is_rare = product.by_quads || product.sparse || product.of_shadows ||
                 element == ELEMENT_B1 || element == ELEMENT_F64;
  return is_rare ? nullptr : multiply_matrices;
}
