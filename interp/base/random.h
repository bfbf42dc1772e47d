// Random numbers (SplitMix64) that are the same on every host, as the schedule of a seed must be.
#pragma once

#include <stdint.h>

static inline uint64_t random_below(uint64_t *state, uint64_t bound) {
  uint64_t x = *state += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return bound ? (x ^ x >> 31) % bound : 0;
}

// The state for the nth of many sequences from one seed. How much is drawn from one of them then
// changes nothing in the others.
static inline uint64_t random_sequence(uint64_t seed, uint64_t n) {
  uint64_t state = random_below(&seed, UINT64_MAX) + n;
  return random_below(&state, UINT64_MAX);
}
