// The algorithms that make random words. A cuRAND generator runs thousands of copies of one, each
// far from the others in its sequence. Here a copy is a lane. The lanes take turns to fill the
// output, so with two lanes and a turn of three it reads
//
//     a0 a1 a2  b0 b1 b2  a3 a4 a5  b3 b4 b5 ...
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LONGEST_TURN = 256, MOST_LANE_BYTES = 1536 };

// How words become numbers. Each engine differs a little; see distribution.c.
typedef enum EngineKind { XORWOW, MRG32K3A, MTGP32, PHILOX } EngineKind;

typedef struct Engine {
  EngineKind kind;
  unsigned lane_count, legacy_lane_count; // the second is for CURAND_ORDERING_PSEUDO_LEGACY
  unsigned turn;
  size_t lane_bytes;
  // Starts every lane, and moves it on by `skipped` words.
  void (*seed)(void *lanes, unsigned count, uint64_t seed, uint64_t skipped);
  uint32_t (*next)(void *lane);
} Engine;

extern const Engine XORWOW_ENGINE, MRG32K3A_ENGINE, MTGP32_ENGINE, PHILOX_ENGINE;

// The second of a pair of normal numbers, kept for the next Poisson one. A lane starts with this if
// its turn is a single draw.
typedef struct SpareNormal {
  bool is_kept;
  float value;
} SpareNormal;
