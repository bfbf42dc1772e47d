// ldmatrix in one step, where every row lies in one shared array and no thread is missing.
#include "interp/exec/vector/plan.h"

enum { TILE_ROWS = 8, ROW_BYTES = 16 };
typedef uint16_t Row __attribute__((ext_vector_type(TILE_ROWS), aligned(1)));

// Three perfect shuffles of 64 elements exchange their rows and columns.
INLINE void transpose_tile(Row rows[TILE_ROWS]) {
  for (int round = 0; round < 3; round++) {
    Row mixed[TILE_ROWS];
    for (size_t i = 0; i < TILE_ROWS / 2; i++) {
      mixed[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    memcpy(rows, mixed, sizeof mixed);
  }
}

// Null unless the rows that the first lanes of each warp name are all good.
INLINE const Object *locate_rows(Gang *gang, const Op *op, unsigned row_count, u32 *offsets) {
  Register *given = gang_register(gang, op->in[0]);
  const Object *array =
      gang_find_object(gang, SHARED_WINDOW + register_lane(given, first_active_lane(gang)));
  if (!array || array->freed || array->size < ROW_BYTES) return nullptr;
  Lanes addresses = lanes_of(gang, given);
  u32 start = (u32)array->address, last = (u32)array->size - ROW_BYTES, bad = 0;
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u32 *from = warp_of(addresses, warp);
    u32 *to = offsets + warp * WARP_SIZE;
    FOR_WARP_LANES (i) {
      to[i] = from[i] - start;
      bad |= i < row_count ? (to[i] > last) | from[i] % ROW_BYTES : 0;
    }
  }
  return bad ? nullptr : array;
}

const Op *load_tiles(Gang *gang, const Op *op) {
  unsigned count = op->output_count - 1U;
  u32 offsets[GANG_LANES];
  const Object *array = gang->active_warps == gang->whole_warps
                            ? locate_rows(gang, op, count * TILE_ROWS, offsets)
                            : nullptr;
  if (!array) return execute_load_tiles(gang, op);
  for (unsigned tile = 0; tile < count; tile++) {
    Register *target = gang_register(gang, op_output(op, 1 + tile));
    u32 *result = begin_result(gang, target);
    FOR_EACH_BIT (warp, gang->active_warps) {
      const u32 *places = offsets + warp * WARP_SIZE + tile * TILE_ROWS;
      Row rows[TILE_ROWS];
      for (size_t i = 0; i < TILE_ROWS; i++) rows[i] = *(const Row *)(array->storage + places[i]);
      if (op->immediate) transpose_tile(rows);
      memcpy(result + warp * WARP_SIZE, rows, sizeof rows);
    }
    end_result(gang, target, result);
  }
  return write_affine(gang, op, true, 0);
}
