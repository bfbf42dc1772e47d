// Moves the lanes of a register from or to the places that a plan gives them.
#pragma once

#include "interp/exec/vector/prefetch.h"

// Above this many, reading for idle lanes too is quicker than finding the active ones.
enum { FEW_LANES = 6 };

// Lets the result of a contiguous load be memory itself, with no copy.
INLINE bool borrow(Gang *gang, const Op *op, const void *start, unsigned size) {
  if (LANE_BY_LANE || size < 4 || !op->access.may_borrow || !gang->may_borrow ||
      op->access.alignment < size)
    return false;
  register_set_view(gang_register(gang, op->out[0]), start);
  return true;
}

INLINE u64 read_place(unsigned second_word, const uint8_t *place, unsigned size) {
  if (size < 8 || !second_word) return load_bits(place, size);
  return load_bits(place, 4) | load_bits(place + second_word, 4) << 32;
}

INLINE void write_place(unsigned second_word, uint8_t *place, unsigned size, u64 value) {
  if (size < 8 || !second_word) {
    store_bits(place, size, value);
    return;
  }
  store_bits(place, 4, value);
  store_bits(place + second_word, 4, value >> 32);
}

// Whether neighbours are `step` bytes apart within each run of a warp that is not affine.
INLINE bool runs_step_by(const Plan *plan, Layout layout, WarpPlan warp, u32 step) {
  if (layout == LAYOUT_WEIGHTED) return plan->row_shift >= RUN_SHIFT && plan->stride == step;
  const u32 *offsets = warp.offsets;
  if (offsets[WARP_SIZE - 1] - offsets[WARP_SIZE - RUN] != (RUN - 1) * step) return false;
  // A run cannot wrap, since the last bytes that offsets can reach are left unused.
  U32Run steps = (U32Run){0, 1, 2, 3, 4, 5, 6, 7} * step, differences = 0;
  for (unsigned i = 0; i < WARP_SIZE; i += RUN)
    differences |= (*(const U32Run *)(offsets + i) - offsets[i]) ^ steps;
  return !__builtin_reduce_or(differences);
}

// Likewise within each warp, as far as the plan knows without a look at its offsets.
INLINE bool warps_step_by(const Plan *plan, Layout layout, u32 step) {
  return layout != LAYOUT_LISTED && plan->stride == step &&
         (layout == LAYOUT_AFFINE || 1U << plan->row_shift == WARP_SIZE);
}

// 2, 3 or 4 if each run of a load takes elements that are so far apart. Else 0.
INLINE unsigned sparse_step(const Plan *plan, Layout layout, unsigned size) {
  if (LANE_BY_LANE || size == 8 || layout == LAYOUT_LISTED || !plan->idle_lanes_fit ||
      (layout == LAYOUT_WEIGHTED && plan->row_shift < RUN_SHIFT))
    return 0;
  bool is_small = plan->stride >= 2 * size && plan->stride <= 4 * size;
  return is_small && plan->stride % size == 0 ? (unsigned)plan->stride / size : 0;
}

INLINE void gather_warp(WarpPlan from, void *to, unsigned size) {
  NOT_VECTORISED
  for (unsigned i = 0; i < WARP_SIZE; i += RUN) {
    if (size == 8) {
      for (unsigned k = i; k < i + RUN; k++)
        set_lane(to, k, size, load_bits(lane_place(from, k), size));
      continue;
    }
    // One store for the run is quicker than one for each lane.
    U32Run words = 0;
    U16Run halves = 0;
    U8Run bytes = 0;
#pragma unroll
    for (unsigned k = 0; k < RUN; k++) {
      words[k] = (u32)load_bits(lane_place(from, i + k), size);
      halves[k] = (uint16_t)words[k];
      bytes[k] = (uint8_t)words[k];
    }
    load_run(to, i,
             size == 4   ? (uint8_t *)&words
             : size == 2 ? (uint8_t *)&halves
                         : (uint8_t *)&bytes,
             size);
  }
}

INLINE void load_warp(const Plan *plan, Layout layout, WarpPlan from, u32 mask, void *to,
                      unsigned size) {
  unsigned second_word = plan->second_word;
  bool affine = layout == LAYOUT_AFFINE;
  bool may_read_all = !LANE_BY_LANE && (!affine || plan->idle_lanes_fit || mask == UINT32_MAX);
  if (may_read_all && affine && from.stride == size) {
    load_contiguous(to, lane_place(from, 0), size);
  } else if (may_read_all && affine && size == 8 && second_word) {
    FOR_WARP_LANES (i)
      set_lane(to, i, size, read_place(second_word, (uint8_t *)from.start + i * 4, size));
  } else if (!may_read_all || __builtin_popcount(mask) <= FEW_LANES || (size == 8 && second_word)) {
    FOR_EACH_BIT (i, mask)
      set_lane(to, i, size, read_place(second_word, lane_place(from, i), size));
  } else if (!affine && runs_step_by(plan, layout, from, size)) {
    load_runs(runs_of(from), to, false, size);
  } else if (!affine && runs_step_by(plan, layout, from, 0)) {
    load_runs(runs_of(from), to, true, size);
  } else {
    gather_warp(from, to, size);
  }
}

INLINE void load_lanes(const Gang *gang, const Plan *plan, Layout layout, void *restrict result,
                       unsigned size) {
  unsigned sparse = sparse_step(plan, layout, size);
#pragma unroll
  for (unsigned step = 2; step <= 4; step++) {
    if (sparse != step) continue;
    FOR_EACH_BIT (warp, gang->active_warps)
      for (unsigned i = 0; i < WARP_SIZE; i += RUN)
        load_sparse_run(warp_lanes(result, warp, size), i,
                        lane_place(warp_plan(plan, layout, warp), i), step, size);
    return;
  }
  FOR_EACH_BIT (warp, gang->active_warps)
    load_warp(plan, layout, warp_plan(plan, layout, warp), gang->active.warp[warp],
              warp_lanes(result, warp, size), size);
}

// Only one worker touches shared or local memory, so there idle lanes may rewrite what they find,
// which is quicker than to leave them out.
INLINE void store_contiguous(uint8_t *to, const void *values, u32 mask, bool may_rewrite,
                             unsigned size) {
  if (!LANE_BY_LANE && __builtin_expect(mask == UINT32_MAX, true)) {
    if (size >= 4)
      copy_warp(to, values, size);
    else
      for (unsigned i = 0; i < WARP_SIZE; i += RUN) store_run(to + i * size, values, i, size);
  } else if (LANE_BY_LANE || size < 4 ||
             (!may_rewrite && __builtin_popcount(mask) < WARP_SIZE / 2)) {
    FOR_EACH_BIT (i, mask) store_bits(to + i * size, size, get_lane(values, i, size));
  } else if (may_rewrite) {
    blend_warp(to, values, mask, size);
  } else {
    FOR_WARP_LANES (i) {
      u64 value = get_lane(values, i, size);
      if (mask & LANE_BITS[i]) store_bits(to + i * size, size, value);
    }
  }
}

// Where lanes go to one place, the last of them wins.
INLINE void store_warp(const Plan *plan, Layout layout, WarpPlan to, u32 mask, const void *values,
                       unsigned size) {
  unsigned second_word = plan->second_word;
  if (warps_step_by(plan, layout, size)) {
    store_contiguous(lane_place(to, 0), values, mask,
                     plan->idle_lanes_fit && plan->object->kind >= OBJECT_SHARED, size);
  } else if (mask != UINT32_MAX || LANE_BY_LANE || (size == 8 && second_word)) {
    FOR_EACH_BIT (i, mask)
      write_place(second_word, lane_place(to, i), size, get_lane(values, i, size));
  } else if (layout != LAYOUT_AFFINE && runs_step_by(plan, layout, to, size)) {
    store_runs(runs_of(to), values, size);
  } else {
    NOT_VECTORISED
    for (unsigned i = 0; i < WARP_SIZE; i++)
      store_bits(lane_place(to, i), size, get_lane(values, i, size));
  }
}

INLINE void store_lanes(const Gang *gang, const Plan *restrict plan, Layout layout, Lanes values,
                        unsigned size) {
  FOR_EACH_BIT (warp, gang->active_warps)
    store_warp(plan, layout, warp_plan(plan, layout, warp), gang->active.warp[warp],
               warp_of(values, warp), size);
}
