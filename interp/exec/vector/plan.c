// Plans accesses whose addresses vary. Most must be listed one by one.
#include "interp/exec/vector/plan.h"

#include <sys/param.h>

// Lane l goes to `address` + indices[l] * scale.
typedef struct List {
  Lanes indices;
  u64 address;
  u32 scale;
  i64 least, most; // that an index may be
} List;

// Idle lanes may hold anything. With `replaces_idle` they take after an active one.
INLINE bool list_offsets(const Gang *gang, List list, bool replaces_idle, unsigned size,
                         Plan *plan) {
  unsigned lane = first_active_lane(gang);
  i32 typical = ((const i32 *)warp_of(list.indices, lane / WARP_SIZE))[lane % WARP_SIZE];
  u64 offset = list.address - plan->object->address, room = plan->object->size - size;
  // Offsets have 32 bits, so in a huge object they count from somewhere below the typical lane.
  u64 middle = offset + (u64)((i64)typical * list.scale);
  u64 origin = middle > INT32_MAX ? middle - INT32_MAX : 0;
  I32xN lowest = typical, highest = typical;
  FOR_EACH_BIT (warp, gang->active_warps) {
    const I32xN *from = warp_of(list.indices, warp);
    U32xN *to = (U32xN *)(plan->offsets + warp * WARP_SIZE);
    u32 mask = gang->active.warp[warp];
    for (unsigned i = 0; i < WARP_CHUNKS; i++) {
      I32xN chunk = from[i];
      if (replaces_idle) chunk = chunk_mask(mask, i * CHUNK) ? chunk : typical;
      lowest = __builtin_elementwise_min(lowest, chunk);
      highest = __builtin_elementwise_max(highest, chunk);
      to[i] = (U32xN)chunk * list.scale + (u32)(offset - origin);
    }
  }
  i64 low = __builtin_reduce_min(lowest), high = __builtin_reduce_max(highest);
  u64 first = offset + (u64)(low * list.scale), last = offset + (u64)(high * list.scale);
  if (low < list.least || high > list.most || first > room || last > room || first < origin ||
      last - origin > UINT32_MAX - WARP_SIZE * sizeof(u64))
    return false;
  if (low == high) return adopt_affine(plan, first, 0, size);
  plan->layout = LAYOUT_LISTED;
  plan->extent = (ByteRange){first, last + size};
  plan->start = (uintptr_t)plan->object->storage + origin;
  return true;
}

// Observers look for rows, which idle lanes mostly continue.
static bool plan_listed(const Gang *gang, const List *list, unsigned size, Plan *plan) {
  bool all_active = gang->active_warps == gang->whole_warps;
  if ((all_active || gang->block->observers) && list_offsets(gang, *list, false, size, plan))
    return true;
  return !all_active && list_offsets(gang, *list, true, size, plan);
}

// For one base and an index of 32 bits.
INLINE bool plan_indexed(const Gang *gang, const Op *op, u64 base, Register *index, unsigned size,
                         Plan *plan) {
  MemoryAccess access = op->access;
  List list = {.indices = lanes_of(gang, index),
               .address = base + op->immediate + (u64)((i64)access.bias * access.scale),
               .scale = (u32)access.scale,
               .least = (access.unsigned_index ? 0 : (i64)INT32_MIN) - access.bias,
               .most = (i64)INT32_MAX - access.bias};
  return !((list.address | list.scale) & (access.alignment - 1U)) &&
         plan_listed(gang, &list, size, plan);
}

// For a pointer that varies only from warp to warp, as where each warp works on a row of its own.
[[gnu::noinline]] static bool plan_by_warps(const Gang *gang, const Op *op, const Register *base,
                                            const Register *index, unsigned size, Plan *plan) {
  u64 lowest = UINT64_MAX, highest = 0;
  Weights starts = 0;
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u64 *lanes = register_warp(base, warp), first = lanes[0];
    if (first != lanes[1]) return false;
    U64xN differences = 0;
    for (unsigned i = 0; i < WARP_CHUNKS; i++) differences |= ((const U64xN *)lanes)[i] ^ first;
    if (__builtin_reduce_or(differences) || first & (op->access.alignment - 1U)) return false;
    lowest = MIN(lowest, first);
    highest = MAX(highest, first);
    starts[warp] = (i32)first;
  }
  // The lowest warp's plan is made long enough to cover the highest.
  if (highest - lowest >= SMALL_INDEX || size + highest - lowest > plan->object->size ||
      !plan_weighted(gang, op, &(Register){.base = lowest}, index, size + (u32)(highest - lowest),
                     plan))
    return false;
  plan->warp_offsets =
      (Weights)((WrappingWeights)plan->warp_offsets + (WrappingWeights)starts - (u32)lowest);
  return true;
}

// For any address: it lists each lane's distance from the first active one's.
[[gnu::noinline]] static bool plan_distances(const Gang *gang, const Op *op, Register *base,
                                             Register *index, unsigned size, Plan *plan) {
  MemoryAccess access = op->access;
  unsigned lane = first_active_lane(gang);
  u64 scale = (u32)access.scale, bias = (u64)(i64)access.bias;
  u64 first_base = register_lane(base, lane);
  u64 first_term = biased_index(access, index, register_lane(index, lane)) * scale;
  Lanes bases = lanes_of(gang, base), indices = lanes_of(gang, index);
  bool narrow = index->register_class == CLASS_32, uniform = index->form == FORM_UNIFORM;
  // Flipping the sign bit makes a signed index an unsigned one, which is quicker to multiply.
  u32 flip = narrow && !access.unsigned_index ? 1U << 31 : 0;
  u64 shift = -first_base - (uniform ? 0 : first_term + flip * scale);
  List list = {{(const char *)plan->offsets, WARP_SIZE * sizeof(u32)},
               first_base + first_term + op->immediate,
               1,
               INT32_MIN,
               INT32_MAX};
  u64 bad = (u32)list.address, forbidden = ~(u64)UINT32_MAX | (access.alignment - 1U);
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u64 *from = warp_of(bases, warp);
    const void *numbers = warp_of(indices, warp);
    u32 *to = plan->offsets + warp * WARP_SIZE, mask = gang->active.warp[warp];
#define FIND_DISTANCES(term)                                                                       \
  FOR_WARP_LANES (i) {                                                                             \
    u64 distance = (from[i] + (term) + shift) & -(u64)((mask & LANE_BITS[i]) != 0);                \
    bad |= distance + (1U << 31);                                                                  \
    to[i] = (u32)distance;                                                                         \
  }
    if (uniform)
      FIND_DISTANCES(0)
    else if (narrow)
      FIND_DISTANCES(((((const u32 *)numbers)[i] + (u32)bias) ^ flip) * scale)
    else
      FIND_DISTANCES((((const u64 *)numbers)[i] + bias) * scale)
  }
  return !(bad & forbidden) && list_offsets(gang, list, false, size, plan);
}

// Turns offsets in a local object into places in its interleaved storage.
INLINE void interleave(const Gang *gang, Plan *plan) {
  u32 width = plan->object->lanes;
  FOR_EACH_BIT (warp, gang->active_warps) {
    u32 *offsets = plan->offsets + warp * WARP_SIZE;
    FOR_WARP_LANES (i)
      offsets[i] = (offsets[i] & ~3U) * width + (warp * WARP_SIZE + i) * 4 + (offsets[i] & 3);
  }
}

bool plan_scattered(Gang *gang, const Op *op, unsigned size, Plan *plan) {
  Register *base = gang_register(gang, op->in[ACCESS_BASE]),
           *index = gang_register(gang, op->in[ACCESS_INDEX]);
  bool local = plan->object->lanes;
  plan->idle_lanes_fit = true;
  if (local && op->access.alignment < (size < 4 ? size : 4)) return false;
  if (base->form == FORM_VARYING && index->form != FORM_VARYING &&
      plan_by_warps(gang, op, base, index, size, plan))
    return true;
  bool indexed = base->form == FORM_UNIFORM && index->register_class == CLASS_32;
  if (!(indexed && plan_indexed(gang, op, base->base, index, size, plan)) &&
      !plan_distances(gang, op, base, index, size, plan))
    return false;
  if (local && plan->layout == LAYOUT_LISTED) interleave(gang, plan);
  return true;
}
