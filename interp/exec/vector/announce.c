// Tells observers of an access that follows a plan, in rows that they judge as one range each. A
// list of offsets may have rows too: a[y * n + x] does in a block that is 24 threads wide.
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
    // A scattered access mostly shows itself in its first warp.
    if (warp == (unsigned)__builtin_ctz(gang->active_warps) && __builtin_reduce_or(breaks) & 1)
      break;
  }
  return (unsigned)__builtin_ctz(__builtin_reduce_or(breaks));
}

static void find_rows(const Gang *gang, const Plan *plan, Access *access, uint64_t *starts) {
  uintptr_t storage = (uintptr_t)plan->object->storage;
  const u32 *sample =
      warp_plan(plan, plan->layout, (unsigned)__builtin_ctz(gang->active_warps)).offsets;
  i32 step = (i32)(sample[1] - sample[0]);
  // In a larger object the difference of two offsets could wrap.
  unsigned shift = plan->layout == LAYOUT_WEIGHTED   ? plan->row_shift
                   : plan->object->size <= INT32_MAX ? find_row_shift(gang, plan->offsets, step)
                                                     : 0;
  if (shift < SHORTEST_ROW_SHIFT) shift = 0;
  access->stride = step;
  access->row_shift = (uint8_t)shift;
  if (shift && plan->layout == LAYOUT_WEIGHTED) {
    for (unsigned row = 0, rows = WARP_SIZE >> shift; row < rows; row++) {
      u64 start = plan->start - storage + plan->offsets[row << shift];
      for (unsigned warp = 0; warp < GANG_WARPS; warp++)
        starts[warp * rows + row] = start + (u64)plan->warp_offsets[warp];
    }
    return;
  }
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpPlan from = warp_plan(plan, plan->layout, warp);
    uint64_t *to = starts + (warp * WARP_SIZE >> shift), start = from.start - storage;
    if (shift)
      for (unsigned i = 0; i < WARP_SIZE; i += 1U << shift) *to++ = start + from.offsets[i];
    else
      FOR_WARP_LANES (i) to[i] = start + from.offsets[i];
  }
}

// From a place in a local object's interleaved storage back to the offset. A float divides it
// closely enough, since a thread has less than 2^20 bytes.
INLINE u32 local_offset(u32 place, unsigned lane, f32 lanes_inverse) {
  return (u32)(i32)((f32)(i32)(place / 4 - lane) * lanes_inverse + 0.5F) * 4 + place % 4;
}

static void list_local_offsets(const Gang *gang, const Plan *plan, uint64_t *starts) {
  f32 inverse = 1.0F / plan->object->lanes;
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u32 *from = plan->offsets + warp * WARP_SIZE;
    uint64_t *to = starts + warp * WARP_SIZE;
    FOR_WARP_LANES (i) to[i] = local_offset(from[i], warp * WARP_SIZE + i, inverse);
  }
}

INLINE void describe_affine(const Gang *gang, const Plan *plan, Access *access, uint64_t *start) {
  const Object *object = plan->object;
  u64 place = plan->start - (uintptr_t)object->storage;
  *start = object->lanes ? local_offset((u32)place, 0, 1.0F / object->lanes) : place;
  access->stride = object->lanes ? 0 : plan->stride;
  access->row_shift = WHOLE_GANG;
  u64 first = *start + (u64)(access->stride * first_active_lane(gang));
  u64 last = *start + (u64)(access->stride * last_active_lane(gang));
  access->extent = access->stride < 0 ? (ByteRange){last, first + access->size}
                                      : (ByteRange){first, last + access->size};
}

INLINE Access describe_plan(const Gang *gang, const Op *op, AccessKind kind, const Plan *plan,
                            uint64_t *starts) {
  Access access = access_of_register(gang, op, kind);
  access.object = plan->object;
  access.lanes = gang->active;
  access.starts = starts;
  if (plan->layout == LAYOUT_AFFINE) {
    describe_affine(gang, plan, &access, starts);
  } else {
    access.extent = plan->extent;
    if (plan->object->lanes)
      list_local_offsets(gang, plan, starts);
    else
      find_rows(gang, plan, &access, starts);
  }
  return access;
}

void announce_plan(Gang *gang, const Op *op, AccessKind kind, const Plan *plan,
                   const LaneMask *unchanged) {
  if (!gang->block->listeners[plan->object->kind]) return;
  uint64_t starts[GANG_LANES];
  Access access = describe_plan(gang, op, kind, plan, starts);
  access.unchanged = unchanged;
  notify_access(gang, &access);
}

void announce_spread_write(const Gang *gang, const Op *op, AccessKind kind, const Plan *plan) {
  uint64_t starts[GANG_LANES];
  Access access = describe_plan(gang, op, kind, plan, starts);
  spread_write_begin(gang, &access);
}
