// Turns a plan into the rows that observers judge as one range each. A list of offsets may have
// rows too: a[y * n + x] does in a block that is 24 threads wide.
#include "interp/exec/vector/plan.h"

// Shorter rows cost observers more than they save.
enum { SHORTEST_ROW_SHIFT = 2 };

// The logarithm of the longest rows, up to a warp, in which all neighbours are `step` apart.
INLINE unsigned find_row_shift(const Gang *gang, const u32 *offsets, i32 step) {
  U32xN breaks = WARP_SIZE; // the numbers of the lanes that must begin a row, or-ed
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u32 *from = offsets + warp * WARP_SIZE;
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK) {
      unsigned lane = i ? i : 1; // a warp's first lane has none before it
      U32xN steps = *(const U32xN *)(from + lane) - *(const U32xN *)(from + lane - 1);
      breaks |= (U32xN)(steps != (u32)step) & ((U32xN)CHUNK_LANES + lane);
    }
  }
  return (unsigned)__builtin_ctz(__builtin_reduce_or(breaks));
}

void find_rows(const Gang *gang, const Plan *plan, Access *access, uint64_t starts[GANG_LANES]) {
  uintptr_t storage = (uintptr_t)plan->object->storage;
  access->starts = starts;
  if (plan->layout == LAYOUT_AFFINE) {
    starts[0] = plan->start - storage;
    access->stride = plan->stride;
    access->row_shift = WHOLE_GANG;
    return;
  }
  const u32 *sample = warp_plan(plan, plan->layout, (unsigned)__builtin_ctz(gang->active_warps)).offsets;
  i32 step = (i32)(sample[1] - sample[0]);
  // In a larger object the difference of two offsets could wrap.
  unsigned shift = plan->layout == LAYOUT_WEIGHTED      ? plan->row_shift
                   : plan->object->size <= INT32_MAX ? find_row_shift(gang, plan->offsets, step)
                                                     : 0;
  if (shift < SHORTEST_ROW_SHIFT) shift = 0;
  access->stride = step;
  access->row_shift = (uint8_t)shift;
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpPlan from = warp_plan(plan, plan->layout, warp);
    uint64_t *to = starts + (warp * WARP_SIZE >> shift), start = from.start - storage;
    if (shift)
      for (unsigned i = 0; i < WARP_SIZE; i += 1U << shift) *to++ = start + from.offsets[i];
    else
      FOR_WARP_LANES (i) to[i] = start + from.offsets[i];
  }
}
