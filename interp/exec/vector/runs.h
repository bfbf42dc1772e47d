// Moves runs of eight neighbouring lanes between registers and memory, whatever the vectors' width.
#pragma once

#include "interp/exec/vector/plan.h"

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
  return (Runs){{lane_place(warp, 0), lane_place(warp, RUN), lane_place(warp, 2 * RUN),
                 lane_place(warp, 3 * RUN)}};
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

// Unlike memcpy it goes upwards, which the processor's stores and prefetches are quicker at.
INLINE void copy_warp(void *to, const void *from, unsigned size) {
  for (unsigned i = 0; i < WARP_CHUNKS * size / 4; i++) ((U32xN *)to)[i] = ((const U32xN *)from)[i];
}

INLINE void load_contiguous(void *to, const uint8_t *from, unsigned size) {
  if (size >= 4)
    copy_warp(to, from, size);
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

// Takes every second, third or fourth element. Two vectors of `half` elements each, which overlap,
// hold the run's span and nothing past it. PICK finds lane k's element in the pair.
INLINE void load_sparse_run(void *lanes, unsigned i, const uint8_t *from, unsigned step,
                            unsigned size) {
#define PICK(k, step, half)                                                                        \
  ((k) * (step) < (half) ? (k) * (step) : 2 * (half) - 1 - (7 - (k)) * (step))
#define LOAD(type, step, half)                                                                     \
  {                                                                                                \
    typedef type Half __attribute__((ext_vector_type(half), aligned(1)));                          \
    Half low = *(const Half *)from,                                                                \
         high = *((const Half *)((const type *)from + 7 * (step) + 1) - 1);                        \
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
