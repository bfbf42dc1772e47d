// Works out where in storage each lane of an access goes, with one bounds check for all of them.
// A plan exists only when all lanes are within one object; else the plain handler sorts it out.
#pragma once

#include "interp/exec/access.h"
#include "interp/exec/spread_write.h"
#include "interp/exec/vector/weights.h"

// ThreadSanitizer does not see a vector's access, and would take what an idle lane reads and
// discards for a race. Under it, each active lane makes its own access and no other lane makes any.
enum { LANE_BY_LANE = __has_feature(thread_sanitizer) };

// Where lane l goes, which is lane i of warp w.
typedef enum Layout : uint8_t {
  LAYOUT_AFFINE,   // start + l * stride
  LAYOUT_WEIGHTED, // start + warp_offsets[w] + offsets[i]
  LAYOUT_LISTED    // start + offsets[l]
} Layout;

typedef struct Plan {
  Object *object;
  uintptr_t start;
  i64 stride;
  Layout layout;
  uint8_t row_shift;    // if weighted: lanes are `stride` apart within rows of 1 << row_shift
  bool idle_lanes_fit;  // idle lanes of the active warps are within bounds too
  unsigned second_word; // for 8 bytes of local memory: how far off the upper half is; else 0
  ByteRange extent;     // as in Access, unless it is affine
  Weights warp_offsets;
  alignas(CHUNK_BYTES) u32 offsets[GANG_LANES];
} Plan;

// One warp's part of a plan. It has offsets unless it is affine.
typedef struct WarpPlan {
  uintptr_t start;
  i64 stride;
  const u32 *offsets;
} WarpPlan;

// A caller that passes a constant for the plan's layout gets code for that one alone.
INLINE WarpPlan warp_plan(const Plan *plan, Layout layout, unsigned warp) {
  if (layout == LAYOUT_AFFINE)
    return (WarpPlan){plan->start + (u64)(plan->stride * warp * WARP_SIZE), plan->stride, nullptr};
  const u32 *offsets = plan->offsets + (layout == LAYOUT_LISTED ? warp * WARP_SIZE : 0);
  __builtin_assume(offsets);
  return (WarpPlan){plan->start + (layout == LAYOUT_LISTED ? 0 : (u64)plan->warp_offsets[warp]), 0,
                    offsets};
}

INLINE uint8_t *lane_place(WarpPlan warp, unsigned i) {
  return (uint8_t *)(warp.start + (warp.offsets ? warp.offsets[i] : (u64)(warp.stride * i)));
}

// Runs `function(gang, plan, layout, ...)` with the plan's layout as a constant.
#define FOR_LAYOUT(function, gang, plan, ...)                                                      \
  ((plan)->layout == LAYOUT_AFFINE     ? function(gang, plan, LAYOUT_AFFINE, __VA_ARGS__)          \
   : (plan)->layout == LAYOUT_WEIGHTED ? function(gang, plan, LAYOUT_WEIGHTED, __VA_ARGS__)        \
                                       : function(gang, plan, LAYOUT_LISTED, __VA_ARGS__))

INLINE bool is_affine_by(const Plan *plan, i64 stride) {
  return plan->layout == LAYOUT_AFFINE && plan->stride == stride;
}

// A register's lanes are 8 bytes wide for an access of 8, and otherwise 4.
INLINE u64 get_lane(const void *lanes, unsigned i, unsigned size) {
  return size == 8 ? ((const u64 *)lanes)[i] : ((const u32 *)lanes)[i];
}

INLINE void set_lane(void *lanes, unsigned i, unsigned size, u64 value) {
  if (size == 8)
    ((u64 *)lanes)[i] = value;
  else
    ((u32 *)lanes)[i] = (u32)value;
}

INLINE void *warp_lanes(void *lanes, unsigned warp, unsigned size) {
  return (char *)lanes + (size_t)warp * WARP_SIZE * (size == 8 ? 8 : 4);
}

// Gathers and scatters are quicker one lane at a time.
#define NOT_VECTORISED _Pragma("clang loop vectorize(disable) unroll(full)")

// For addresses of any form. The plan has its object.
bool plan_scattered(Gang *gang, const Op *op, unsigned size, Plan *plan);

// Tells observers of the access. `unchanged` is as in Access.
void announce_plan(Gang *gang, const Op *op, AccessKind kind, const Plan *plan,
                   const LaneMask *unchanged);
// Before a write, if write_is_spread.
void announce_spread_write(const Gang *gang, const Op *op, AccessKind kind, const Plan *plan);

INLINE unsigned first_active_lane(const Gang *gang) {
  unsigned warp = (unsigned)__builtin_ctz(gang->active_warps);
  return warp * WARP_SIZE + (unsigned)__builtin_ctz(gang->active.warp[warp]);
}

INLINE unsigned last_active_lane(const Gang *gang) {
  unsigned warp = 31 - (unsigned)__builtin_clz(gang->active_warps);
  return warp * WARP_SIZE + 31 - (unsigned)__builtin_clz(gang->active.warp[warp]);
}

// The lanes up to the end of the last active warp.
INLINE unsigned lanes_in_use(const Gang *gang) {
  return (32 - (unsigned)__builtin_clz(gang->active_warps)) * WARP_SIZE;
}

// An index with the access's bias added, as a number.
INLINE u64 biased_index(MemoryAccess access, const Register *index, u64 value) {
  value += (u64)(i64)access.bias;
  if (index->register_class == CLASS_64) return value;
  return access.unsigned_index ? (u32)value : (u64)(i64)(i32)value;
}

INLINE bool lanes_fit(const Object *object, u64 offset, i64 stride, unsigned first, unsigned last,
                      unsigned size) {
  u64 room = object->size - size;
  return offset + (u64)(stride * first) <= room && offset + (u64)(stride * last) <= room;
}

// For lanes that are known to fit. False for a local object, unless all go to one aligned place.
INLINE bool adopt_affine(Plan *plan, u64 offset, i64 stride, unsigned size) {
  const Object *object = plan->object;
  plan->layout = LAYOUT_AFFINE;
  plan->start = (uintptr_t)object->storage + offset;
  plan->stride = stride;
  if (!object->lanes) return true;
  // The threads' copies of one local word lie side by side.
  plan->start = (uintptr_t)lane_byte(object, 0, offset);
  plan->stride = 4;
  return !stride && offset % (size < 4 ? size : 4) == 0;
}

INLINE bool plan_affine(Gang *gang, const Op *op, const Register *base, const Register *index,
                        unsigned size, Plan *plan) {
  MemoryAccess access = op->access;
  u64 number = biased_index(access, index, index->base);
  u64 span = (u64)((i64)index->stride * (gang->width - 1));
  if (number + span != biased_index(access, index, index->base + span)) return false;
  u64 address = base->base + number * (u64)access.scale + op->immediate;
  i64 stride = base->stride + (i64)index->stride * access.scale;
  const Object *object = plan->object;
  if (stride != (i32)stride || (address | (u64)stride) & (access.alignment - 1U)) return false;
  u64 offset = address - object->address;
  plan->idle_lanes_fit =
      lanes_fit(object, offset, stride, (unsigned)__builtin_ctz(gang->active_warps) * WARP_SIZE,
                lanes_in_use(gang) - 1, size);
  return (plan->idle_lanes_fit || lanes_fit(object, offset, stride, first_active_lane(gang),
                                            last_active_lane(gang), size)) &&
         adopt_affine(plan, offset, stride, size);
}

INLINE bool plan_weighted(const Gang *gang, const Op *op, const Register *base,
                          const Register *index, unsigned size, Plan *plan) {
  MemoryAccess access = op->access;
  const Object *object = plan->object;
  if (object->lanes || !has_weighting(index)) return false;
  Weighting steps = find_weighting(gang, index);
  u64 number = biased_index(access, index, index->base), scale = (u32)access.scale;
  if (number + (u64)steps.least >= SMALL_INDEX) return false;
  u64 lowest = base->base + (number + (u64)steps.least) * scale + op->immediate - object->address;
  u64 span = (u64)(steps.most - steps.least) * scale, misaligned = scale;
  // From the lowest lane to lane 0.
  u32 rise = (u32)-steps.least * (u32)scale;
  Weights bytes = (Weights)((WrappingWeights)steps.weights * (u32)scale);
  if (base->form) {
    if (!has_weighting(base)) return false;
    Weighting rows = find_weighting(gang, base);
    lowest += (u64)rows.least;
    rise -= (u32)rows.least;
    span += (u64)(rows.most - rows.least);
    misaligned |= (u32)__builtin_reduce_or(rows.weights);
    bytes += rows.weights;
  }
  u64 room = object->size - size;
  if (lowest > room || span > room - lowest || span >= SMALL_INDEX ||
      (misaligned | (object->address + lowest)) & (access.alignment - 1U))
    return false;
  plan->layout = LAYOUT_WEIGHTED;
  plan->idle_lanes_fit = true;
  plan->start = (uintptr_t)object->storage + lowest;
  plan->extent = (ByteRange){lowest, lowest + span + size};
  plan->warp_offsets = spread_over_warps(bytes);
  spread_over_lanes(bytes, (i32)rise, plan->offsets);
  plan->stride = bytes[0];
  const WrappingWeights bits = {0, 1, 2, 3, 4, 5, 6, 7};
  unsigned breaks = true_bits((WrappingWeights)bytes != (WrappingWeights)(u32)bytes[0] << bits);
  plan->row_shift = (uint8_t)__builtin_ctz(breaks | WARP_SIZE);
  return true;
}

// Plans `size` bytes from each lane's address on.
INLINE bool plan_access(Gang *gang, const Op *op, AccessKind kind, unsigned size, Plan *plan) {
  const Register *base = gang_register(gang, op->in[ACCESS_BASE]);
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  const Register *root = gang_register(gang, op->in[ACCESS_ROOT]);
  u64 address = root->form ? register_lane(root, first_active_lane(gang)) : root->base;
  Object *object = find_object_quickly(gang, address) ?: gang_find_object(gang, address);
  if (!object || !object_is_ready(gang, object, kind) || object->size < size ||
      is_out_of_space(op->access.global_only, object))
    return false;
  plan->object = object;
  plan->second_word = size == 8 ? object->lanes * 4U : 0;
  RegisterForm form = base->form | index->form;
  return (form <= FORM_AFFINE && plan_affine(gang, op, base, index, size, plan)) ||
         (form == FORM_WEIGHTED && plan_weighted(gang, op, base, index, size, plan)) ||
         plan_scattered(gang, op, size, plan);
}
