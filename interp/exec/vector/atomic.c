// Atomic operations that follow a plan.
#include "interp/exec/ops/atomic.h"

#include "interp/exec/vector/plan.h"

// Neither subnormal nor NaN.
INLINE bool is_ordinary(f32 value) {
  u32 size = (u32)f32_bits(value) & INT32_MAX;
  return size - 1 >= (1 << 23) - 1 && size <= 0xff << 23;
}

// Each lane's sum waits for the last one's, so the tests for subnormals and NaNs go in a branch,
// which the processor runs ahead of.
INLINE void add_floats_in_turn(const Gang *gang, AtomicKind kind, Lanes values, void *olds,
                               u64 *total) {
  f32 sum = f32_of(*total);
  FOR_EACH_BIT (warp, gang->active_warps) {
    FOR_EACH_BIT (i, gang->active.warp[warp]) {
      f32 old = ((f32 *)warp_lanes(olds, warp, 4))[i] = sum;
      f32 term = ((const f32 *)warp_of(values, warp))[i];
      sum += term;
      if (__builtin_expect(!is_ordinary(old) || !is_ordinary(term) || !is_ordinary(sum), false))
        sum = f32_of(atomic_result(kind, 4, f32_bits(old), f32_bits(term), 0));
    }
  }
  *total = f32_bits(sum);
}

// All lanes update one place, in one step for the host.
INLINE void update_one_place(const Gang *gang, const Plan *plan, AtomicKind kind, unsigned size,
                             Lanes values, void *olds) {
  uint8_t *place = (uint8_t *)plan->start;
  bool adds_floats = kind == ATOMIC_add_f32 || kind == ATOMIC_add_f32_flushed;
  u64 old, value;
  do {
    value = old = load_ordered(place, size);
    if (adds_floats) add_floats_in_turn(gang, kind, values, olds, &value);
    FOR_EACH_BIT (warp, adds_floats ? 0 : gang->active_warps) {
      FOR_EACH_BIT (i, gang->active.warp[warp]) {
        set_lane(warp_lanes(olds, warp, size), i, size, value);
        value = atomic_result(kind, size, value, get_lane(warp_of(values, warp), i, size), 0);
      }
    }
    if (!is_contended(gang, plan->object)) {
      store_bits(place, size, value);
      return;
    }
  } while (value != old && !compare_and_swap(place, size, old, value));
}

INLINE u64 update_lane(uint8_t *place, AtomicKind kind, unsigned size, u64 operand,
                       bool contended) {
  if (contended && kind == ATOMIC_add)
    return size == 8 ? __sync_fetch_and_add((u64 *)place, operand)
                     : __sync_fetch_and_add((u32 *)place, (u32)operand);
  for (;;) {
    u64 old = contended ? load_ordered(place, size) : load_bits(place, size);
    u64 value = atomic_result(kind, size, old, operand, 0);
    if (!contended) store_bits(place, size, value);
    if (!contended || value == old || compare_and_swap(place, size, old, value)) return old;
  }
}

INLINE void update_places(const Gang *gang, const Plan *plan, AtomicKind kind, unsigned size,
                          Lanes values, void *olds) {
  if (is_affine_by(plan, 0)) {
    update_one_place(gang, plan, kind, size, values, olds);
    return;
  }
  bool contended = is_contended(gang, plan->object);
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpPlan places = warp_plan(plan, plan->layout, warp);
    const void *operands = warp_of(values, warp);
    void *to = warp_lanes(olds, warp, size);
#define UPDATE(i, contended)                                                                       \
  set_lane(to, i, size,                                                                            \
           update_lane(lane_place(places, i), kind, size, get_lane(operands, i, size), contended))
    if (!contended && places.offsets && gang->whole_warps >> warp & 1)
      for (unsigned i = 0; i < WARP_SIZE; i++) UPDATE(i, false);
    else
      FOR_EACH_BIT (i, gang->active.warp[warp]) UPDATE(i, contended);
  }
}

// Counting into bins: every lane adds one amount, and none wants the old value.
INLINE bool count_in_place(const Gang *gang, const Op *op, const Plan *plan) {
  const Register *amount = gang_register(gang, op->in[ACCESS_VALUE]);
  if (op->access.atomic != ATOMIC_add || op->access.size != 4 || !op->access.discards ||
      amount->form || !amount->base || plan->layout != LAYOUT_LISTED || gang->active_warps != gang->whole_warps ||
      is_contended(gang, plan->object))
    return false;
  u32 step = (u32)amount->base;
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpPlan bins = warp_plan(plan, LAYOUT_LISTED, warp);
    NOT_VECTORISED
    for (unsigned i = 0; i < WARP_SIZE; i++) *(u32 *)lane_place(bins, i) += step;
  }
  return true;
}

INLINE void announce_update(Gang *gang, const Op *op, const Plan *plan, AtomicKind kind,
                            unsigned size, Lanes values, void *olds) {
  LaneMask unchanged = {};
  FOR_EACH_BIT (warp, gang->active_warps)
    FOR_EACH_BIT (i, gang->active.warp[warp]) {
      u64 old = get_lane(warp_lanes(olds, warp, size), i, size);
      u64 value = atomic_result(kind, size, old, get_lane(warp_of(values, warp), i, size), 0);
      unchanged.warp[warp] |= (u32)(value == old) << i;
    }
  announce_plan(gang, op, ACCESS_UPDATE, plan, &unchanged);
}

INLINE void update(Gang *gang, const Op *op, const Plan *plan, AtomicKind kind, unsigned size,
                   Lanes values, void *olds) {
  update_places(gang, plan, kind, size, values, olds);
  if (gang->block->observers) announce_update(gang, op, plan, kind, size, values, olds);
}

static const Op *atomic(Gang *gang, const Op *op) {
  Plan plan;
  unsigned size = op->access.size;
  if (gang->probing || !plan_access(gang, op, ACCESS_UPDATE, size, &plan))
    return execute_atomic(gang, op);
  if (write_is_spread(gang, plan.object)) announce_spread_write(gang, op, ACCESS_UPDATE, &plan);
  if (count_in_place(gang, op, &plan)) {
    if (gang->block->observers) announce_plan(gang, op, ACCESS_UPDATE, &plan, &(LaneMask){});
    return op + 1;
  }
  Lanes values = lanes_of(gang, gang_register(gang, op->in[ACCESS_VALUE]));
  Register *target = gang_register(gang, op->out[0]);
  // An update that is tried again needs its operands again, and observers may read the root.
  bool is_input = values.data == target->lanes || op->out[0] == op->in[ACCESS_ROOT];
  void *olds = is_input ? gang->scratch : begin_result(gang, target);
  AtomicKind kind = atomic_kind_for(op, plan.object);
  if (kind == ATOMIC_add && size == 4)
    update(gang, op, &plan, ATOMIC_add, 4, values, olds);
  else if (kind == ATOMIC_add_f32)
    update(gang, op, &plan, ATOMIC_add_f32, 4, values, olds);
  else if (kind == ATOMIC_add_f32_flushed)
    update(gang, op, &plan, ATOMIC_add_f32_flushed, 4, values, olds);
  else if (size == 4)
    update(gang, op, &plan, kind, 4, values, olds);
  else
    update(gang, op, &plan, kind, 8, values, olds);
  end_result(gang, target, olds);
  return op + 1;
}

Handler *atomic_handler(const Op *op) {
  bool one_operand = op->access.atomic != ATOMIC_compare_exchange;
  return one_operand && (op->access.size == 4 || op->access.size == 8) ? atomic : nullptr;
}
