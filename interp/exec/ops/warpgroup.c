// Starts a wgmma, and gathers its operands for the arithmetic.
#include "interp/exec/ops/warpgroup.h"

#include "interp/exec/observer.h"
#include "interp/exec/ops/unfinished_products.h"
#include "interp/exec/registers.h"

#include <string.h>

// An operand that --keep-going has passed over is all zeros.
static void read_lines(const SharedOperand *operand, TensorLine *lines) {
  if (!operand->object) {
    memset(lines, 0, operand->lines * sizeof *lines);
    return;
  }
  const uint8_t *storage = operand->object->storage;
  const uint32_t *offsets = operand->offsets;
  for (size_t line = 0; !operand->transposed && line < operand->lines; line++)
    for (size_t half = 0; half < LINE_PIECES; half++)
      memcpy(lines[line].bytes + half * PIECE_BYTES, storage + *offsets++, PIECE_BYTES);
  for (size_t first = 0; operand->transposed && first < operand->lines; first += 8)
    for (size_t byte = 0; byte < LINE_BYTES; byte += 2) {
      const uint8_t *piece = storage + *offsets++;
      for (size_t i = 0; i < 8; i++) memcpy(lines[first + i].bytes + byte, piece + 2 * i, 2);
    }
}

// Lane l holds word l % 4 of each half of rows l / 4 and l / 4 + 8.
static void read_register_rows(const Gang *gang, const Op *op, unsigned warp, TensorLine *rows) {
  for (size_t i = 0; i < A_REGISTERS; i++) {
    const Register *source = gang_register(gang, op_input(op, PRODUCT_A + i));
    for (size_t lane = 0; lane < WARP_SIZE; lane++) {
      uint32_t word = (uint32_t)register_lane(source, warp * WARP_SIZE + (unsigned)lane);
      memcpy(rows[i % 2 * 8 + lane / 4].bytes + i / 2 * PIECE_BYTES + lane % 4 * 4, &word, 4);
    }
  }
}

void finish_product(StartedProduct *started) {
  const Gang *gang = started->gang;
  const Op *op = started->op;
  WarpgroupProduct product = warpgroup_product(op->immediate);
  SharedOperand operand;
  for (unsigned i = 0; !product.a_in_registers && i < started->warps; i++) {
    locate_operand(gang, op, started->first_warp + i, MATRIX_A, started->a_descriptors[i],
                   &operand);
    read_lines(&operand, &started->a[(size_t)i * WARP_ROWS]);
  }
  TensorLine b[MAX_COLUMNS];
  locate_operand(gang, op, started->first_warp, MATRIX_B, started->b_descriptor, &operand);
  read_lines(&operand, b);
  uint32_t *accumulators[MAX_ACCUMULATORS];
  for (unsigned i = 0; i < op->output_count; i++) {
    Register *target = frame_register(started->frame, op_output(op, i));
    register_own_lanes(target, gang->width);
    accumulators[i] = (uint32_t *)target->lanes + (size_t)started->first_warp * WARP_SIZE;
  }
  TensorSum sum = {.a_element = product.elements[MATRIX_A],
                   .b_element = product.elements[MATRIX_B],
                   .sum_element = product.elements[MATRIX_C],
                   .negate_a = product.negate_a,
                   .negate_b = product.negate_b,
                   .saturate = product.saturate,
                   .warps = started->warps,
                   .n = product.n,
                   .a = started->a,
                   .b = b,
                   .c = started->adds ? (const uint32_t *const *)accumulators : nullptr,
                   .d = accumulators};
  tensor_sum(&sum, gang->block->program->mode & DECODE_REFERENCE);
}

// Each lane of these warps reads one piece at a time, until each warp has read all of them.
static void notify_reads(Gang *gang, const AsyncWork *work, const SharedOperand *operand,
                         unsigned first_warp, unsigned warps) {
  uint64_t starts[GANG_LANES];
  Access access = access_by(gang, work->op, ACCESS_READ);
  access.object = operand->object;
  access.size = PIECE_BYTES;
  access.starts = starts;
  access.work = work;
  for (unsigned first = 0, count = operand->lines * LINE_PIECES; first < count;
       first += WARP_SIZE) {
    uint32_t lanes = count - first < WARP_SIZE ? (1U << (count - first)) - 1 : UINT32_MAX;
    for (unsigned warp = first_warp; warp < first_warp + warps; warp++) {
      access.lanes.warp[warp] = lanes & gang->active.warp[warp];
      FOR_EACH_BIT (i, lanes) starts[warp * WARP_SIZE + i] = operand->offsets[first + i];
    }
    if (!mask_is_empty(access.lanes)) notify_access(gang, &access);
  }
}

// Checks the bounds of what these warps read of one operand, and shows it to observers. False if
// the launch has ended.
static bool announce_operand(const StartedProduct *started, const AsyncWork *work, MatrixRole role,
                             unsigned first_warp, unsigned warps) {
  Gang *gang = started->gang;
  SharedOperand operand;
  uint64_t descriptor = role == MATRIX_A ? started->a_descriptors[first_warp - started->first_warp]
                                         : started->b_descriptor;
  locate_operand(gang, started->op, first_warp, role, descriptor, &operand);
  if (!operand.object) return report_stray_operand(gang, started->op, first_warp, role, descriptor);
  if (gang->block->observers) notify_reads(gang, work, &operand, first_warp, warps);
  return true;
}

// Whether a warp can share the arithmetic of the one before it.
static bool continues_product(const Gang *gang, const Op *op, unsigned warp) {
  if (!(gang->active_warps >> warp & 1)) return false;
  for (unsigned k = 0; k <= PRODUCT_B; k++)
    if (warp_input(gang, op, k, warp) != warp_input(gang, op, k, warp - 1)) return false;
  return true;
}

const Op *execute_warpgroup_multiply(Gang *gang, const Op *op) {
  bool a_in_registers = warpgroup_product(op->immediate).a_in_registers;
  AsyncWork work = {.op = op,
                    .name = "wgmma.mma_async",
                    .kind = ASYNC_PRODUCT,
                    .lanes = gang->active,
                    .uses_proxy = true};
  NOTIFY(gang->block->observers, async_begin, gang, &work);
  products_note_start(gang, op);
  StartedProduct started = {.gang = gang, .frame = gang->frame, .op = op};
  FOR_EACH_BIT (first, gang->active_warps) {
    if (first < started.first_warp + started.warps) continue;
    started.first_warp = first;
    for (started.warps = 1; continues_product(gang, op, first + started.warps);) started.warps++;
    started.adds = warp_input(gang, op, PRODUCT_ADDS, first);
    started.b_descriptor = warp_input(gang, op, PRODUCT_B, first);
    for (unsigned i = 0; i < started.warps; i++) {
      started.a_descriptors[i] = warp_input(gang, op, PRODUCT_A, first + i);
      if (a_in_registers)
        read_register_rows(gang, op, first + i, &started.a[(size_t)i * WARP_ROWS]);
      else if (!announce_operand(&started, &work, MATRIX_A, first + i, 1))
        return nullptr;
    }
    if (!announce_operand(&started, &work, MATRIX_B, first, started.warps)) return nullptr;
    if (!products_put_off(&started)) finish_product(&started);
  }
  return op + 1;
}
