// Philox4x32-10, from Salmon and others' "Parallel random numbers: as easy as 1, 2, 3" (2011). It
// enciphers a counter, four words at a time, with the seed as its key.
#include "runtime/libraries/curand/engine.h"

#include <string.h>

typedef struct Lane {
  uint64_t key, position; // in words
  uint32_t index;
  uint32_t block[4]; // that the position is in, unless it is at the start of one
} Lane;

static void encipher(Lane *lane) {
  uint64_t counter = lane->position / 4;
  uint32_t a = (uint32_t)counter, b = counter >> 32, c = lane->index, d = 0;
  uint32_t low_key = (uint32_t)lane->key, high_key = lane->key >> 32;
  for (int round = 0; round < 10; round++, low_key += 0x9e3779b9, high_key += 0xbb67ae85) {
    uint64_t from_a = a * 0xd2511f53UL, from_c = c * 0xcd9e8d57UL;
    a = from_c >> 32 ^ b ^ low_key;
    b = (uint32_t)from_c;
    c = from_a >> 32 ^ d ^ high_key;
    d = (uint32_t)from_a;
  }
  memcpy(lane->block, (uint32_t[]){a, b, c, d}, sizeof lane->block);
}

static uint32_t next(void *state) {
  Lane *lane = state;
  if (lane->position % 4 == 0) encipher(lane);
  return lane->block[lane->position++ % 4];
}

// What is skipped is whole turns, and so whole blocks.
static void seed_lanes(void *lanes, unsigned count, uint64_t seed, uint64_t skipped) {
  for (unsigned i = 0; i < count; i++) ((Lane *)lanes)[i] = (Lane){seed, skipped, .index = i};
}

const Engine PHILOX_ENGINE = {PHILOX, 65536, 65536, 4, sizeof(Lane), seed_lanes, next};
