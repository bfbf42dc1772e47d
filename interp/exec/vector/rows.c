// Finds the rows in a plan's indices. In a block of two dimensions, a[y * n + x] is not affine in
// the lane number, but it is in each row of the block, and observers judge a row as one range.
#include "interp/exec/vector/plan.h"

// Shorter rows cost observers more than they save.
enum { SHORTEST_ROW_SHIFT = 2 };

// The logarithm of the longest rows, up to a warp, in which all neighbours are `step` apart.
INLINE unsigned find_row_shift(const Gang *gang, const i32 *indices, i32 step) {
  U32xN breaks = WARP_SIZE; // the numbers of the lanes that must begin a row, or-ed
  FOR_EACH_BIT (warp, gang->active_warps) {
    const i32 *from = indices + warp * WARP_SIZE;
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK) {
      unsigned lane = i ? i : 1; // a warp's first lane has none before it
      U32xN steps = *(const U32xN *)(from + lane) - *(const U32xN *)(from + lane - 1);
      breaks |= (U32xN)(steps != (u32)step) & ((U32xN)CHUNK_LANES + lane);
    }
  }
  return (unsigned)__builtin_ctz(__builtin_reduce_or(breaks));
}

void find_rows(const Gang *gang, const Plan *plan, Access *access, uint64_t starts[GANG_LANES]) {
  u64 start = plan->start - (uintptr_t)plan->object->storage;
  i32 scale = (i32)plan->stride;
  const i32 *indices = plan->indices;
  const i32 *sample = indices + __builtin_ctz(gang->active_warps) * WARP_SIZE;
  i32 step = (i32)((u32)sample[1] - (u32)sample[0]);
  // In a larger object the difference of two indices could wrap.
  unsigned shift = plan->object->size <= INT32_MAX ? find_row_shift(gang, indices, step) : 0;
  if (shift < SHORTEST_ROW_SHIFT) shift = 0;
  access->starts = starts;
  access->stride = (i64)step * scale;
  access->row_shift = (uint8_t)shift;
  FOR_EACH_BIT (warp, gang->active_warps) {
    unsigned first = warp * WARP_SIZE;
    if (shift) {
      for (unsigned lane = first; lane < first + WARP_SIZE; lane += 1U << shift)
        starts[lane >> shift] = start + (u64)((i64)indices[lane] * scale);
    } else {
      const i32 *from = indices + first;
      uint64_t *to = starts + first;
      FOR_WARP_LANES (i) to[i] = start + (u64)((i64)from[i] * scale);
    }
  }
}
