// ldmatrix, and wmma's loads of a and b, in one step: where no thread is missing, and every row is
// aligned and in bounds.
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

INLINE void write_tile(Row rows[TILE_ROWS], bool transposed, u32 *lanes) {
  if (transposed) transpose_tile(rows);
  memcpy(lanes, rows, TILE_ROWS * sizeof *rows);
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
      write_tile(rows, op->immediate, result + warp * WARP_SIZE);
    }
    end_result(gang, target, result);
  }
  return write_affine(gang, op, true, 0);
}

typedef struct Matrix {
  const uint8_t *start;
  size_t pitch;
} Matrix;

INLINE bool are_alike(const u64 *addresses, const u32 *strides) {
  U32xN differences = 0;
  for (unsigned i = 0; i < WARP_CHUNKS; i++) {
    union {
      U64xN whole;
      U32xN halves[2];
    } apart = {((const U64xN *)addresses)[i] ^ addresses[0]};
    differences |= apart.halves[0] | apart.halves[1] | (((const U32xN *)strides)[i] ^ strides[0]);
  }
  return !__builtin_reduce_or(differences);
}

// False unless the warp's lanes agree on a matrix that may be read.
INLINE bool locate_matrix(const Gang *gang, FragmentLoad load, const u64 *addresses,
                          const u32 *strides, Matrix *matrix) {
  u64 address = addresses[0], pitch = (u64)strides[0] * load.element_bytes;
  u64 size = (load.down * TILE_ROWS - 1U) * pitch + (u64)load.across * ROW_BYTES;
  // In a larger matrix the ordinary accesses' indices would wrap.
  if ((address | pitch) % ROW_BYTES || size > UINT32_MAX || !are_alike(addresses, strides))
    return false;
  const Object *object = find_object_quickly(gang, address) ?: gang_find_object(gang, address);
  if (!object || object->lanes || !object_allows(gang, object, ACCESS_READ) ||
      is_out_of_space(load.global_only, object) || !object_holds(object, address, size))
    return false;
  *matrix = (Matrix){object->storage + (address - object->address), pitch};
  return true;
}

const Op *load_fragment(Gang *gang, const Op *op) {
  if (gang->active_warps != gang->whole_warps) return execute_load_fragment(gang, op);
  FragmentLoad load = __builtin_bit_cast(FragmentLoad, op->immediate);
  Lanes addresses = lanes_of(gang, gang_register(gang, op->in[0]));
  Lanes strides = lanes_of(gang, gang_register(gang, op->in[1]));
  Matrix matrices[GANG_WARPS];
  FOR_EACH_BIT (warp, gang->active_warps)
    if (!locate_matrix(gang, load, warp_of(addresses, warp), warp_of(strides, warp),
                       &matrices[warp]))
      return execute_load_fragment(gang, op);
  for (size_t down = 0; down < load.down; down++)
    for (size_t across = 0; across < load.across; across++) {
      size_t tile = load.runs_down ? across * load.down + down : down * load.across + across;
      Register *target = gang_register(gang, op_output(op, 1 + tile));
      u32 *result = begin_result(gang, target);
      FOR_EACH_BIT (warp, gang->active_warps) {
        Matrix matrix = matrices[warp];
        const uint8_t *corner = matrix.start + down * TILE_ROWS * matrix.pitch + across * ROW_BYTES;
        Row rows[TILE_ROWS];
        for (size_t i = 0; i < TILE_ROWS; i++) rows[i] = *(const Row *)(corner + i * matrix.pitch);
        write_tile(rows, load.transposed, result + warp * WARP_SIZE);
      }
      end_result(gang, target, result);
    }
  return write_affine(gang, op, true, 0);
}
