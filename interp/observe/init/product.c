// An accumulator of a wgmma is undefined if anything in its row of a is, or in its column of b, or
// if it was so before and is added to.
#include "interp/code/arithmetic.h"
#include "interp/exec/ops/matrix_descriptor.h"
#include "interp/observe/init/checker.h"

// Gives each line that has an undefined element a shadow. Returns whether there is any.
static bool find_in_memory(Checker *checker, const Gang *gang, const Op *op, unsigned warp,
                           MatrixRole role, uint32_t *lines) {
  SharedOperand operand;
  uint64_t descriptor = warp_input(gang, op, role == MATRIX_A ? PRODUCT_A : PRODUCT_B, warp);
  locate_operand(gang, op, warp, role, descriptor, &operand);
  const Contents *contents = operand.object ? contents_of(operand.object) : nullptr;
  if (!contents_are_doubtful(contents)) return false;
  uint32_t any = 0;
  unsigned lines_in_piece = operand.transposed ? 8 : 1;
  uint64_t start;
  Access part = {
      .op = op, .object = operand.object, .size = PIECE_BYTES / lines_in_piece, .starts = &start};
  for (unsigned piece = 0; piece < operand.lines * LINE_PIECES; piece++) {
    if (contents_are_defined(contents, operand.offsets[piece], PIECE_BYTES)) continue;
    uint32_t *shadows = lines + piece / LINE_PIECES / lines_in_piece * lines_in_piece;
    for (unsigned i = 0; i < lines_in_piece; i++) {
      start = operand.offsets[piece] + i * part.size;
      if (!shadows[i]) any |= shadows[i] = read_shadow(checker, gang, &part, contents, 0);
    }
  }
  return any;
}

static bool find_in_registers(const Gang *gang, const Op *op, unsigned warp, uint32_t *rows) {
  uint32_t any = 0;
  for (unsigned i = 0; i < A_REGISTERS; i++)
    FOR_EACH_BIT (lane, gang->active.warp[warp]) {
      uint32_t shadow = (uint32_t)gang_input(gang, op, PRODUCT_A + i, warp * WARP_SIZE + lane);
      if (shadow) any = rows[i % 2 * 8 + lane / 4] = shadow;
    }
  return any;
}

// What one warp's product brings to its accumulators.
typedef struct LineShadows {
  uint32_t rows[WARP_ROWS], columns[MAX_COLUMNS];
  bool adds;
} LineShadows;

// Of a register that holds `packed` neighbours in a row.
static uint32_t shadow_of_sums(const LineShadows *lines, unsigned lane, unsigned index,
                               unsigned packed, uint32_t before) {
  uint32_t after = 0, bytes = packed == 1 ? 0x0f : 0x03;
  for (unsigned i = index * packed; i < (index + 1) * packed; i++, bytes <<= 2) {
    uint32_t shadow = lines->adds && before & bytes ? before : 0;
    shadow = shadow ?: lines->rows[lane / 4 + i / 2 % 2 * 8];
    shadow = shadow ?: lines->columns[i / 4 * 8 + lane % 4 * 2 + i % 2];
    if (shadow) after = shadow_union(after, shadow_with_bytes(shadow_computed(shadow), bytes));
  }
  return after;
}

void follow_warpgroup_product(Checker *checker, Gang *gang, const Op *op) {
  WarpgroupProduct product = warpgroup_product(op->immediate);
  LineShadows by_warp[GANG_WARPS];
  bool any = false, any_adds = false;
  FOR_EACH_BIT (warp, gang->active_warps) {
    LineShadows *lines = &by_warp[warp];
    *lines = (LineShadows){.adds = warp_input(gang, op, PRODUCT_ADDS, warp)};
    any_adds |= lines->adds;
    any |= product.a_in_registers ? find_in_registers(gang, op, warp, lines->rows)
                                  : find_in_memory(checker, gang, op, warp, MATRIX_A, lines->rows);
    any |= find_in_memory(checker, gang, op, warp, MATRIX_B, lines->columns);
  }
  unsigned packed = elements_in_register(product.elements[MATRIX_C]);
  for (unsigned i = 0; i < op->output_count; i++) {
    const Register *before = gang_register(gang, op_output(op, i));
    if (!any && (!any_adds || all_defined(before, &gang->active))) {
      gang_output_uniform(gang, op, i, 0);
      continue;
    }
    uint64_t shadows[GANG_LANES];
    FOR_EACH_LANE (lane, &gang->active)
      shadows[lane] = shadow_of_sums(&by_warp[lane / WARP_SIZE], lane % WARP_SIZE, i, packed,
                                     (uint32_t)register_lane(before, lane));
    gang_output(gang, op, i, shadows);
  }
}
