// Atomic operations that follow a plan.
#include "interp/exec/ops/atomic.h"

#include "interp/exec/vector/plan.h"

// For a float's bits, or a vector of them.
#define IS_SUBNORMAL_OR_NAN(bits) (((bits) * 2 - 1 < (1 << 24) - 1) | ((bits) * 2 > 0xffU << 24))

// Each lane's sum waits for the last one's, so the tests for subnormals and NaNs are kept out of
// that chain. False if it meets one.
INLINE bool add_ordinary_floats(const Gang *gang, Lanes values, void *olds, u64 *total) {
  f32 sum = f32_of(*total);
  I32xN unusual = 0;
  bool is_unusual = false; // the same, for parts of warps
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u32 *terms = warp_of(values, warp);
    u32 *sums = warp_lanes(olds, warp, 4), mask = gang->active.warp[warp];
    FOR_EACH_BIT (i, mask == UINT32_MAX ? 0 : mask) {
      sums[i] = (u32)f32_bits(sum);
      is_unusual |= IS_SUBNORMAL_OR_NAN(sums[i]) | IS_SUBNORMAL_OR_NAN(terms[i]);
      sum += f32_of(terms[i]);
    }
    if (mask != UINT32_MAX) continue;
    for (unsigned i = 0; i < WARP_SIZE; i++) {
      sums[i] = (u32)f32_bits(sum);
      sum += f32_of(terms[i]);
    }
    for (unsigned i = 0; i < WARP_CHUNKS; i++)
      unusual |=
          IS_SUBNORMAL_OR_NAN(((U32xN *)sums)[i]) | IS_SUBNORMAL_OR_NAN(((const U32xN *)terms)[i]);
  }
  if (is_unusual || __builtin_reduce_or(unusual) || IS_SUBNORMAL_OR_NAN((u32)f32_bits(sum)))
    return false;
  *total = f32_bits(sum);
  return true;
}

INLINE u64 combine_in_turn(const Gang *gang, AtomicKind kind, unsigned size, Lanes values,
                           void *olds, u64 value) {
  FOR_EACH_BIT (warp, gang->active_warps) {
    const void *operands = warp_of(values, warp);
    u32 mask = gang->active.warp[warp];
    // Most lanes leave an extreme as it is, and that can be seen for all at once.
    if ((kind == ATOMIC_min || kind == ATOMIC_max) && size == 4) {
      I32xN beyond = 0;
      for (unsigned i = 0; i < WARP_CHUNKS; i++) {
        I32xN chunk = ((const I32xN *)operands)[i];
        beyond |= kind == ATOMIC_min ? (chunk < (i32)value) : (chunk > (i32)value);
      }
      for (unsigned i = 0; i < WARP_CHUNKS; i++)
        ((U32xN *)warp_lanes(olds, warp, 4))[i] = (u32)value;
      if (!__builtin_reduce_or(beyond)) continue;
    }
    FOR_EACH_BIT (i, mask) {
      set_lane(warp_lanes(olds, warp, size), i, size, value);
      value = atomic_result(kind, size, value, get_lane(operands, i, size), 0);
    }
  }
  return value;
}

// All lanes update one place, in one step for the host.
INLINE void update_one_place(const Gang *gang, const Plan *plan, AtomicKind kind, unsigned size,
                             Lanes values, void *olds) {
  uint8_t *place = (uint8_t *)plan->start;
  bool adds_floats = kind == ATOMIC_add_f32 || kind == ATOMIC_add_f32_flushed;
  u64 old, value;
  do {
    value = old = load_ordered(place, size);
    bool is_done = adds_floats && add_ordinary_floats(gang, values, olds, &value);
    if (!is_done) value = combine_in_turn(gang, kind, size, values, olds, value);
    if (!is_contended(gang, plan->object)) {
      store_bits(place, size, value);
      return;
    }
  } while (value != old && !compare_and_swap(place, size, old, value));
}

INLINE u64 update_lane(uint8_t *place, AtomicKind kind, unsigned size, u64 operand, u64 second,
                       bool contended) {
  if (contended && kind == ATOMIC_add)
    return size == 8 ? __sync_fetch_and_add((u64 *)place, operand)
                     : __sync_fetch_and_add((u32 *)place, (u32)operand);
  for (;;) {
    u64 old = contended ? load_ordered(place, size) : load_bits(place, size);
    u64 value = atomic_result(kind, size, old, operand, second);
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
  set_lane(                                                                                        \
      to, i, size,                                                                                 \
      update_lane(lane_place(places, i), kind, size, get_lane(operands, i, size), 0, contended))
    if (!contended && places.offsets && gang->whole_warps >> warp & 1)
      for (unsigned i = 0; i < WARP_SIZE; i++) UPDATE(i, false);
    else
      FOR_EACH_BIT (i, gang->active.warp[warp]) UPDATE(i, contended);
  }
}

// Counting into bins: every lane adds one amount, and none wants the old value.
INLINE bool count_in_place(const Gang *gang, const Op *op, const Plan *plan) {
  // A trace or a probe may show a value that nothing else wants.
  if (gang->block->program->mode & (DECODE_INSTRUCTIONS | DECODE_INTEGERS)) return false;
  const Register *amount = gang_register(gang, op->in[ACCESS_VALUE]);
  if (op->access.atomic != ATOMIC_add || op->access.size != 4 || !op->access.discards ||
      amount->form || !amount->base || plan->layout != LAYOUT_LISTED ||
      gang->active_warps != gang->whole_warps || is_contended(gang, plan->object))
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
  void *olds = is_input || op->access.discards ? gang->scratch : begin_result(gang, target);
  AtomicKind kind = atomic_kind_for(op, plan.object);
  // The common ones get loops of their own.
#define SPECIALISE(name, bytes)                                                                    \
  if (kind == ATOMIC_##name && size == (bytes))                                                    \
    update(gang, op, &plan, ATOMIC_##name, bytes, values, olds);                                   \
  else
  SPECIALISE(add, 4)
  SPECIALISE(add_f32, 4)
  SPECIALISE(add_f32_flushed, 4)
  SPECIALISE(min, 4)
  SPECIALISE(max, 4)
  SPECIALISE(add, 8)
  SPECIALISE(add_f64, 8)
  update(gang, op, &plan, kind, size, values, olds);
  if (!op->access.discards || gang->block->observers) end_result(gang, target, olds);
  return op + 1;
}

// To observers a comparison that fails is a read, which only the plain handler tells them.
INLINE const Op *compare_exchange(Gang *gang, const Op *op, unsigned size) {
  Plan plan;
  if (gang->probing || gang->block->observers || !plan_access(gang, op, ACCESS_UPDATE, size, &plan))
    return execute_atomic(gang, op);
  Lanes expected = lanes_of(gang, gang_register(gang, op->in[ACCESS_VALUE]));
  Lanes values = lanes_of(gang, gang_register(gang, op->in[ACCESS_SECOND_VALUE]));
  Register *target = gang_register(gang, op->out[0]);
  void *olds = begin_result(gang, target);
  bool contended = is_contended(gang, plan.object);
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpPlan places = warp_plan(&plan, plan.layout, warp);
    FOR_EACH_BIT (i, gang->active.warp[warp])
      set_lane(warp_lanes(olds, warp, size), i, size,
               update_lane(lane_place(places, i), ATOMIC_compare_exchange, size,
                           get_lane(warp_of(expected, warp), i, size),
                           get_lane(warp_of(values, warp), i, size), contended));
  }
  end_result(gang, target, olds);
  return op + 1;
}

static const Op *compare_exchange_4(Gang *gang, const Op *op) {
  return compare_exchange(gang, op, 4);
}
static const Op *compare_exchange_8(Gang *gang, const Op *op) {
  return compare_exchange(gang, op, 8);
}

Handler *atomic_handler(const Op *op) {
  if (op->access.size != 4 && op->access.size != 8) return nullptr;
  if (op->access.atomic != ATOMIC_compare_exchange) return atomic;
  return op->access.size == 4 ? compare_exchange_4 : compare_exchange_8;
}
