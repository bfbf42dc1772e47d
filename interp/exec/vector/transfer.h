// Moves the lanes of a register from or to the places that a plan gives them.
#pragma once

#include "interp/exec/vector/plan.h"
#include "interp/exec/vector/prefetch.h"

// Above this many, reading for idle lanes too is quicker than finding the active ones.
enum { FEW_LANES = 6 };

// Blocks are seldom narrower than this, so such a run of lanes mostly lies in one row.
enum { RUN_SHIFT = 3, RUN = 1 << RUN_SHIFT, WARP_RUNS = WARP_SIZE / RUN };
typedef uint8_t U8Run __attribute__((ext_vector_type(RUN), aligned(1)));
typedef uint16_t U16Run __attribute__((ext_vector_type(RUN), aligned(1)));
typedef u32 U32Run __attribute__((ext_vector_type(RUN), aligned(1)));
typedef u64 U64Run __attribute__((ext_vector_type(RUN), aligned(1)));

// Where the runs of a warp begin.
typedef struct Runs {
  uint8_t *places[WARP_RUNS];
} Runs;

INLINE Runs runs_of(WarpPlan warp) {
  return (Runs){{lane_place(warp, 0), lane_place(warp, RUN), lane_place(warp, 2 * RUN), lane_place(warp, 3 * RUN)}};
}

INLINE void prefetch_runs(Runs runs, uintptr_t jump) {
  for (unsigned run = 0; run < WARP_RUNS; run++) prefetch((uintptr_t)runs.places[run] + jump);
}

INLINE void prefetch_plan(Gang *gang, const Op *op, const Plan *plan, unsigned size) {
  if (is_affine_by(plan, size)) prefetch_next_trip(gang, op, plan->object, plan->start, size);
  uintptr_t jump = plan->layout == LAYOUT_WEIGHTED ? track_rows(gang, op, plan->object, plan->start) : 0;
  FOR_EACH_BIT (warp, jump ? gang->active_warps : 0)
    prefetch_runs(runs_of(warp_plan(plan, LAYOUT_WEIGHTED, warp)), jump);
}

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

INLINE void load_run(void *lanes, unsigned i, const uint8_t *from, unsigned size) {
  U32Run *narrow = (U32Run *)((u32 *)lanes + i);
  if (size == 8)
    *(U64Run *)((u64 *)lanes + i) = *(const U64Run *)from;
  else if (size == 4)
    *narrow = *(const U32Run *)from;
  else if (size == 2)
    *narrow = __builtin_convertvector(*(const U16Run *)from, U32Run);
  else
    *narrow = __builtin_convertvector(*(const U8Run *)from, U32Run);
}

INLINE void store_run(uint8_t *to, const void *lanes, unsigned i, unsigned size) {
  const U32Run *narrow = (const U32Run *)((const u32 *)lanes + i);
  if (size == 8)
    *(U64Run *)to = *(const U64Run *)((const u64 *)lanes + i);
  else if (size == 4)
    *(U32Run *)to = *narrow;
  else if (size == 2)
    *(U16Run *)to = __builtin_convertvector(*narrow, U16Run);
  else
    *(U8Run *)to = __builtin_convertvector(*narrow, U8Run);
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

INLINE void load_contiguous(void *to, const uint8_t *from, unsigned size) {
  if (size >= 4)
    memcpy(to, from, WARP_SIZE * size);
  else
    for (unsigned i = 0; i < WARP_SIZE; i += RUN) load_run(to, i, from + i * size, size);
}

// Each run is contiguous, or with `repeats` reads one place.
INLINE void load_runs(Runs runs, void *to, bool repeats, unsigned size) {
  for (unsigned i = 0; i < WARP_SIZE; i += RUN) {
    if (!repeats)
      load_run(to, i, runs.places[i / RUN], size);
    else if (size == 8)
      *(U64Run *)((u64 *)to + i) = load_bits(runs.places[i / RUN], size);
    else
      *(U32Run *)((u32 *)to + i) = (u32)load_bits(runs.places[i / RUN], size);
  }
}

INLINE void store_runs(Runs runs, const void *values, unsigned size) {
  for (unsigned i = 0; i < WARP_SIZE; i += RUN) store_run(runs.places[i / RUN], values, i, size);
}

// 2, 3 or 4 if each run of a load takes elements that are so far apart. Else 0.
INLINE unsigned sparse_step(const Plan *plan, Layout layout, unsigned size) {
  if (LANE_BY_LANE || size == 8 || layout == LAYOUT_LISTED || !plan->idle_lanes_fit ||
      (layout == LAYOUT_WEIGHTED && plan->row_shift < RUN_SHIFT))
    return 0;
  bool is_small = plan->stride >= 2 * size && plan->stride <= 4 * size;
  return is_small && plan->stride % size == 0 ? (unsigned)plan->stride / size : 0;
}

// Takes every second, third or fourth element. Two vectors that overlap hold just the run's span.
INLINE void load_sparse_run(void *lanes, unsigned i, const uint8_t *from, unsigned step, unsigned size) {
#define PICK(k, step, half) ((k) * (step) < (half) ? (k) * (step) : 2 * (half) - 1 - (7 - (k)) * (step))
#define LOAD(type, step, half)                                                                     \
  {                                                                                                \
    typedef type Half __attribute__((ext_vector_type(half), aligned(1)));                          \
    Half low = *(const Half *)from, high = *((const Half *)((const type *)from + 7 * (step) + 1) - 1); \
    *(U32Run *)((u32 *)lanes + i) = __builtin_convertvector(                                       \
        __builtin_shufflevector(low, high, 0, PICK(1, step, half), PICK(2, step, half),            \
                                PICK(3, step, half), PICK(4, step, half), PICK(5, step, half),     \
                                PICK(6, step, half), PICK(7, step, half)),                         \
        U32Run);                                                                                   \
  }
#define LOAD_BY_STEP(type)                                                                         \
  if (step == 2)                                                                                   \
    LOAD(type, 2, 8)                                                                               \
  else if (step == 3)                                                                              \
    LOAD(type, 3, 16)                                                                              \
  else                                                                                             \
    LOAD(type, 4, 16)
  if (size == 1) {
    LOAD_BY_STEP(uint8_t)
  } else if (size == 2) {
    LOAD_BY_STEP(uint16_t)
  } else {
    LOAD_BY_STEP(u32)
  }
#undef LOAD_BY_STEP
#undef LOAD
#undef PICK
}

INLINE void gather_warp(WarpPlan from, void *to, unsigned size) {
  NOT_VECTORISED
  for (unsigned i = 0; i < WARP_SIZE; i += RUN) {
    if (size == 8) {
      for (unsigned k = i; k < i + RUN; k++) set_lane(to, k, size, load_bits(lane_place(from, k), size));
      continue;
    }
    // One store for the run is quicker than one for each lane.
    U32Run words; U16Run halves; U8Run bytes;
#pragma unroll
    for (unsigned k = 0; k < RUN; k++) {
      u64 value = load_bits(lane_place(from, i + k), size);
      words[k] = (u32)value, halves[k] = (uint16_t)value, bytes[k] = (uint8_t)value;
    }
    load_run(to, i, size == 4 ? (uint8_t *)&words : size == 2 ? (uint8_t *)&halves : (uint8_t *)&bytes, size);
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
    FOR_EACH_BIT (i, mask) set_lane(to, i, size, read_place(second_word, lane_place(from, i), size));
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
        load_sparse_run(warp_lanes(result, warp, size), i, lane_place(warp_plan(plan, layout, warp), i), step, size);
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
  if (LANE_BY_LANE || (mask != UINT32_MAX && (size < 4 || (!may_rewrite && __builtin_popcount(mask) < WARP_SIZE / 2)))) {
    FOR_EACH_BIT (i, mask) store_bits(to + i * size, size, get_lane(values, i, size));
  } else if (mask == UINT32_MAX && size >= 4) {
    memcpy(to, values, WARP_SIZE * size);
  } else if (mask == UINT32_MAX) {
    for (unsigned i = 0; i < WARP_SIZE; i += RUN) store_run(to + i * size, values, i, size);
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
    FOR_EACH_BIT (i, mask) write_place(second_word, lane_place(to, i), size, get_lane(values, i, size));
  } else if (layout != LAYOUT_AFFINE && runs_step_by(plan, layout, to, size)) {
    store_runs(runs_of(to), values, size);
  } else {
    NOT_VECTORISED
    for (unsigned i = 0; i < WARP_SIZE; i++) store_bits(lane_place(to, i), size, get_lane(values, i, size));
  }
}

INLINE void store_lanes(const Gang *gang, const Plan *restrict plan, Layout layout, Lanes values,
                        unsigned size) {
  FOR_EACH_BIT (warp, gang->active_warps)
    store_warp(plan, layout, warp_plan(plan, layout, warp), gang->active.warp[warp],
               warp_of(values, warp), size);
}
