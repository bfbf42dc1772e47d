// Sets of lanes. A lane is a thread's place within its gang.
#pragma once

#include <stdint.h>

enum { GANG_WARPS = 8, GANG_LANES = GANG_WARPS * 32 };

typedef uint32_t WarpWords __attribute__((ext_vector_type(GANG_WARPS), aligned(8)));
typedef bool WarpBits __attribute__((ext_vector_type(GANG_WARPS)));

// One word for each warp: mask.warp[w].
typedef union LaneMask {
  uint32_t warp[GANG_WARPS];
  uint64_t pair[GANG_WARPS / 2];
  WarpWords all;
} LaneMask;

static inline bool mask_has(const LaneMask *mask, unsigned lane) {
  return mask->warp[lane / 32] >> lane % 32 & 1;
}

static inline void mask_add(LaneMask *mask, unsigned lane) {
  mask->warp[lane / 32] |= 1U << lane % 32;
}

static inline bool mask_is_empty(LaneMask mask) { return !__builtin_reduce_or(mask.all); }

static inline LaneMask mask_and(LaneMask a, LaneMask b) { return (LaneMask){.all = a.all & b.all}; }
static inline LaneMask mask_or(LaneMask a, LaneMask b) { return (LaneMask){.all = a.all | b.all}; }
static inline LaneMask mask_xor(LaneMask a, LaneMask b) { return (LaneMask){.all = a.all ^ b.all}; }
static inline LaneMask mask_without(LaneMask a, LaneMask b) {
  return (LaneMask){.all = a.all & ~b.all};
}

// The lanes from 0 up to, but without, `count`.
static inline LaneMask mask_below(unsigned count) {
  const WarpWords warps = {0, 1, 2, 3, 4, 5, 6, 7};
  WarpWords partial = (WarpWords)(warps == count / 32) & ((1U << count % 32) - 1);
  return (LaneMask){.all = (WarpWords)(warps < count / 32) | partial};
}

// A bit for each warp whose word is this one.
static inline unsigned mask_warps_equal_to(LaneMask mask, uint32_t word) {
  return __builtin_bit_cast(uint8_t, __builtin_convertvector(mask.all == word, WarpBits));
}

static inline bool mask_equals(LaneMask a, LaneMask b) { return mask_is_empty(mask_xor(a, b)); }

static inline unsigned mask_count(const LaneMask *mask) {
  unsigned count = 0;
  for (int i = 0; i < GANG_WARPS / 2; i++) count += (unsigned)__builtin_popcountll(mask->pair[i]);
  return count;
}

// The lowest lane at or above `from`, or GANG_LANES.
static inline unsigned mask_next(const LaneMask *mask, unsigned from) {
  for (unsigned i = from / 64; i < GANG_WARPS / 2; i++, from = 0) {
    uint64_t rest = mask->pair[i] >> from % 64 << from % 64;
    if (rest) return i * 64 + (unsigned)__builtin_ctzll(rest);
  }
  return GANG_LANES;
}

// The highest lane of a mask that is not empty.
static inline unsigned mask_last(const LaneMask *mask) {
  unsigned i = GANG_WARPS / 2 - 1;
  while (!mask->pair[i]) i--;
  return i * 64 + 63 - (unsigned)__builtin_clzll(mask->pair[i]);
}

#define FOR_EACH_LANE(lane, mask)                                                                  \
  for (unsigned lane = mask_next(mask, 0); lane < GANG_LANES; lane = mask_next(mask, lane + 1))

// Visits the set bits of a 32-bit word, lowest first.
#define FOR_EACH_BIT(index, word)                                                                  \
  for (unsigned index##_rest = (word), index;                                                      \
       index##_rest && (index = (unsigned)__builtin_ctz(index##_rest), true);                      \
       index##_rest &= index##_rest - 1)

// How many runs of neighbouring lanes it has.
static inline unsigned mask_count_runs(const LaneMask *lanes) {
  unsigned count = 0;
  for (uint64_t i = 0, carry = 0; i < GANG_LANES / 64; carry = lanes->pair[i++] >> 63)
    count += (unsigned)__builtin_popcountll(lanes->pair[i] & ~(lanes->pair[i] << 1 | carry));
  return count;
}
