// Works out where in storage each lane of an access goes, with one bounds check for all of them.
// A plan exists only when all lanes are within one object; else the plain handler sorts it out.
#pragma once

#include "interp/exec/access.h"
#include "interp/exec/vector/vector.h"

// Lane l goes to start + l * stride, or to start + indices[l] * stride when there are indices.
typedef struct Plan {
  Object *object;
  uintptr_t start;
  i64 stride;
  const i32 *indices; // within bounds for every lane of the active warps
  // A bit for each warp whose chunks are each contiguous, or each at one address.
  unsigned contiguous_warps, broadcast_warps;
  bool idle_lanes_fit;  // idle lanes of the active warps are within bounds too
  unsigned second_word; // for 8 bytes of local memory: how far off the upper half is; else 0
} Plan;

INLINE uint8_t *plan_place(const Plan *plan, unsigned lane) {
  return (uint8_t *)(plan->start +
                     (u64)((plan->indices ? plan->indices[lane] : (i64)lane) * plan->stride));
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
#define NOT_VECTORISED _Pragma("clang loop vectorize(disable) unroll_count(8)")

// For addresses that are not affine. `indices` is room for the plan's.
bool plan_scattered(Gang *gang, const Op *op, Plan *plan, i32 *indices);

// Fills in where the lanes of an access go, from a plan with indices into an object that is not
// local. `starts` is room for the access's.
void find_rows(const Gang *gang, const Plan *plan, Access *access, uint64_t starts[GANG_LANES]);

INLINE unsigned first_active_lane(const Gang *gang) {
  unsigned warp = (unsigned)__builtin_ctz(gang->active_warps);
  return warp * WARP_SIZE + (unsigned)__builtin_ctz(gang->active.warp[warp]);
}

INLINE unsigned last_active_lane(const Gang *gang) {
  unsigned warp = 31 - (unsigned)__builtin_clz(gang->active_warps);
  return warp * WARP_SIZE + 31 - (unsigned)__builtin_clz(gang->active.warp[warp]);
}

INLINE bool lanes_fit(const Object *object, u64 address, i64 stride, unsigned first, unsigned last,
                      unsigned size) {
  u64 offset = address - object->address, room = object->size - size;
  return offset + (u64)(stride * first) <= room && offset + (u64)(stride * last) <= room;
}

INLINE bool plan_affine(Gang *gang, const Op *op, const Register *base, const Register *index,
                        unsigned size, Plan *plan) {
  MemoryAccess access = op->access;
  u64 number = index->base + (u64)(i64)access.bias;
  if (index->register_class == CLASS_32) {
    number = access.unsigned_index ? (u32)number : (u64)(i64)(i32)number;
    u64 end = number + (u64)((i64)index->stride * (gang->width - 1));
    if (end != (access.unsigned_index ? (u32)end : (u64)(i64)(i32)end)) return false;
  }
  u64 address = base->base + number * (u64)access.scale + op->immediate;
  i64 stride = base->stride + (i64)index->stride * access.scale;
  const Object *object = plan->object;
  if (stride != (i32)stride || (address | (u64)stride) & (access.alignment - 1U)) return false;
  plan->idle_lanes_fit =
      lanes_fit(object, address, stride, (unsigned)__builtin_ctz(gang->active_warps) * WARP_SIZE,
                (32 - (unsigned)__builtin_clz(gang->active_warps)) * WARP_SIZE - 1, size);
  if (!plan->idle_lanes_fit &&
      !lanes_fit(object, address, stride, first_active_lane(gang), last_active_lane(gang), size))
    return false;
  u64 offset = address - object->address;
  plan->indices = nullptr;
  plan->start = (uintptr_t)object->storage + offset;
  plan->stride = stride;
  if (!object->lanes) return true;
  // The threads' copies of one local word lie side by side.
  if (stride || offset % (size < 4 ? size : 4)) return false;
  plan->start = (uintptr_t)lane_byte(object, 0, offset);
  plan->stride = 4;
  plan->second_word = size == 8 ? object->lanes * 4U : 0;
  return true;
}

// The commonest accesses in few instructions: to shared or device memory, at a small index that is
// uniform or counts up by one, with whole warps in bounds.
INLINE bool plan_quickly(Gang *gang, const Op *op, AccessKind kind, unsigned size, Plan *plan) {

  const Register *base = gang_register(gang, op->in[ACCESS_BASE]);
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  const Register *root = gang_register(gang, op->in[ACCESS_ROOT]);
  u64 number = index->base + (u64)(i64)op->access.bias;
  if (base->form | root->form || index->form == FORM_VARYING || number >= SMALL_INDEX) return false;
  Object *object = find_object_quickly(gang, root->base);
  if (!object ||
      (object->kind == OBJECT_SHARED ? op->access.global_only : !object_allows(gang, object, kind)))
    return false;
  u64 address = base->base + number * (u64)op->access.scale + op->immediate;
  u64 offset = address - object->address, span = size;
  if (index->form) {
    if (index->stride != 1 || op->access.scale != (i32)size || op->access.alignment > size)
      return false;
    span = (32 - (u64)__builtin_clz(gang->active_warps)) * WARP_SIZE * size;
  }
  if (offset > object->size || span > object->size - offset ||
      address & (op->access.alignment - 1U))
    return false;
  *plan = (Plan){.object = object,
                 .start = (uintptr_t)object->storage + offset,
                 .stride = index->form ? size : 0,
                 .idle_lanes_fit = true};
  return true;
}

INLINE bool plan_access(Gang *gang, const Op *op, AccessKind kind, unsigned size, Plan *plan,
                        i32 *indices) {
  const Register *base = gang_register(gang, op->in[ACCESS_BASE]);
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  const Register *root = gang_register(gang, op->in[ACCESS_ROOT]);
  u64 address = root->form ? register_lane(root, first_active_lane(gang)) : root->base;
  plan->object = find_object_quickly(gang, address) ?: gang_find_object(gang, address);
  if (!plan->object || !object_allows(gang, plan->object, kind) || plan->object->size < size ||
      is_out_of_space(op->access.global_only, plan->object))
    return false;
  plan->second_word = 0;
  if ((base->form | index->form) != FORM_VARYING && plan_affine(gang, op, base, index, size, plan))
    return true;
  // A copy, so that the affine plan can stay in registers.
  Plan scattered = {.object = plan->object};
  bool planned = plan_scattered(gang, op, &scattered, indices);
  *plan = scattered;
  return planned;
}
