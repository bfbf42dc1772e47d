// Plans accesses whose lanes go to addresses that are not affine.
#include "interp/exec/vector/plan.h"

// What a register of indices holds. It is kept in the register's unused `base` and `stride`, since
// one index often serves many accesses.
typedef struct Summary {
  i32 lowest, highest;
  uint8_t warps; // that it covers
  uint8_t contiguous_warps, broadcast_warps, unused;
} Summary;

static_assert(offsetof(Register, form) == sizeof(Summary));

// Indices are contiguous when they are `unit` apart.
INLINE Summary summarise(unsigned warps, const i32 *indices, i32 unit) {
  Summary summary = {.warps = (uint8_t)warps};
  I32xN lowest = INT32_MAX, highest = INT32_MIN;
  const U32xN steps = (U32xN)CHUNK_LANES * (u32)unit;
  FOR_EACH_BIT (warp, warps) {
    U32xN uneven = 0, scattered = 0;
    for (unsigned lane = warp * WARP_SIZE, i = 0; i < WARP_SIZE; i += CHUNK) {
      I32xN chunk = *(const I32xN *)(indices + lane + i);
      lowest = __builtin_elementwise_min(lowest, chunk);
      highest = __builtin_elementwise_max(highest, chunk);
      U32xN distances = (U32xN)chunk - (u32)indices[lane + i];
      uneven |= distances;
      scattered |= distances ^ steps;
    }
    summary.broadcast_warps |= (uint8_t)(!__builtin_reduce_or(uneven) << warp);
    summary.contiguous_warps |= (uint8_t)(!__builtin_reduce_or(scattered) << warp);
  }
  summary.lowest = __builtin_reduce_min(lowest);
  summary.highest = __builtin_reduce_max(highest);
  return summary;
}

INLINE bool adopt(Plan *plan, Summary summary, u64 address, const i32 *indices, i64 scale,
                  unsigned size, bool unit_fits) {
  const Object *object = plan->object;
  u64 offset = address - object->address, room = object->size - size;
  if (offset + (u64)(summary.lowest * scale) > room ||
      offset + (u64)(summary.highest * scale) > room)
    return false;
  *plan = (Plan){.object = plan->object,
                 .start = (uintptr_t)object->storage + offset,
                 .stride = scale,
                 .indices = indices,
                 .contiguous_warps = unit_fits ? summary.contiguous_warps : 0,
                 .broadcast_warps = summary.broadcast_warps,
                 .idle_lanes_fit = true};
  return true;
}

INLINE bool adopt_indices(const Op *op, Plan *plan, Summary summary, u64 base, const i32 *indices) {
  MemoryAccess access = op->access;
  i64 lowest = (i64)summary.lowest + access.bias, highest = (i64)summary.highest + access.bias;
  if (lowest < (access.unsigned_index ? 0 : INT32_MIN) || highest > INT32_MAX) return false;
  u64 address = base + op->immediate + (u64)((i64)access.bias * access.scale);
  return !((address | (u64)access.scale) & (access.alignment - 1U)) &&
         adopt(plan, summary, address, indices, access.scale, access.size,
               access.scale == access.size);
}

INLINE bool plan_indexed(Gang *gang, const Op *op, Plan *plan, u64 base, Register *index,
                         i32 *copy) {
  Summary summary;
  memcpy(&summary, index, sizeof summary);
  if (gang->active_warps & ~summary.warps) {
    summary = summarise(gang->active_warps, index->view, 1);
    memcpy(index, &summary, sizeof summary);
  }
  if (adopt_indices(op, plan, summary, base, index->view)) return true;
  // Idle lanes may hold anything, so they take after an active one.
  i32 typical = ((const i32 *)index->view)[first_active_lane(gang)];
  FOR_EACH_BIT (warp, gang->active_warps) {
    const i32 *from = (const i32 *)index->view + warp * WARP_SIZE;
    i32 *to = copy + warp * WARP_SIZE;
    u32 mask = gang->active.warp[warp];
    FOR_WARP_LANES (i) {
      i32 own = from[i];
      to[i] = mask & LANE_BITS[i] ? own : typical;
    }
  }
  return adopt_indices(op, plan, summarise(gang->active_warps, copy, 1), base, copy);
}

// Fills in each lane's distance from `origin`, 0 for idle lanes. False if one is far or misaligned.
INLINE bool find_distances(Gang *gang, const Op *op, Register *base, Register *index, u64 origin,
                           unsigned alignment, i32 *distances) {
  MemoryAccess access = op->access;
  Lanes bases = lanes_of(gang, base), indices = lanes_of(gang, index);
  bool narrow = index->register_class == CLASS_32, uniform = index->form == FORM_UNIFORM;
  u64 scale = (u32)access.scale, bias = (u64)(i64)access.bias, shift = op->immediate - origin;
  // Flipping the sign bit makes a signed index an unsigned one, which is quicker to multiply.
  u32 flip = narrow && !access.unsigned_index ? 1U << 31 : 0;
  shift -= flip * scale;
  if (uniform) shift += (narrow ? (u32)(index->base + bias) ^ flip : index->base + bias) * scale;
  u64 bad = 0, forbidden = ~(u64)UINT32_MAX | (alignment - 1U);
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u64 *from = warp_of(bases, warp);
    const void *numbers = warp_of(indices, warp);
    i32 *to = distances + warp * WARP_SIZE;
    u32 mask = gang->active.warp[warp];
#define FIND_DISTANCES(term)                                                                       \
  FOR_WARP_LANES (i) {                                                                             \
    u64 distance = (from[i] + (term) + shift) & -(u64)((mask & LANE_BITS[i]) != 0);                \
    bad |= distance + (1U << 31);                                                                  \
    to[i] = (i32)distance;                                                                         \
  }
    if (uniform)
      FIND_DISTANCES(0)
    else if (narrow)
      FIND_DISTANCES(((((const u32 *)numbers)[i] + (u32)bias) ^ flip) * scale)
    else
      FIND_DISTANCES((((const u64 *)numbers)[i] + bias) * scale)
  }
  return !(bad & forbidden);
}

// Turns indices into a local object into places in its interleaved storage.
INLINE void interleave(const Gang *gang, Plan *plan, unsigned size, i32 *places) {
  const Object *object = plan->object;
  u32 start = (u32)(plan->start - (uintptr_t)object->storage), scale = (u32)plan->stride,
      width = object->lanes;
  FOR_EACH_BIT (warp, gang->active_warps) {
    const i32 *from = plan->indices + warp * WARP_SIZE;
    i32 *to = places + warp * WARP_SIZE;
    FOR_WARP_LANES (i) {
      u32 offset = start + (u32)from[i] * scale;
      to[i] = (i32)((offset & ~3U) * width + (warp * WARP_SIZE + i) * 4 + (offset & 3));
    }
  }
  *plan = (Plan){.object = plan->object,
                 .start = (uintptr_t)object->storage,
                 .stride = 1,
                 .indices = places,
                 .contiguous_warps = size == 4 ? plan->broadcast_warps : 0,
                 .idle_lanes_fit = true,
                 .second_word = size == 8 ? width * 4 : 0};
}

bool plan_scattered(Gang *gang, const Op *op, Plan *plan, i32 *indices) {
  Register *base = gang_register(gang, op->in[ACCESS_BASE]),
           *index = gang_register(gang, op->in[ACCESS_INDEX]);
  MemoryAccess access = op->access;
  bool local = plan->object->lanes;
  if (local && access.alignment < (access.size < 4 ? access.size : 4)) return false;
  bool indexed = base->form == FORM_UNIFORM && index->form == FORM_VARYING &&
                 index->register_class == CLASS_32;
  if (!indexed || !plan_indexed(gang, op, plan, base->base, index, indices)) {
    // The middle of a large object is within reach of more of it than its start is.
    u64 origin = (plan->object->address + plan->object->size / 2) & ~(u64)15;
    if (plan->object->size <= INT32_MAX) origin = (plan->object->address + 15) & ~(u64)15;
    if (!find_distances(gang, op, base, index, origin, access.alignment, indices) ||
        !adopt(plan, summarise(gang->active_warps, indices, access.size), origin, indices, 1,
               access.size, true))
      return false;
  }
  if (local) interleave(gang, plan, access.size, indices);
  return true;
}
