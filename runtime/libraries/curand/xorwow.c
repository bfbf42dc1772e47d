// XORWOW, from Marsaglia's "Xorshift RNGs" (2003). Lanes start 2^67 words apart.
#include "runtime/libraries/curand/engine.h"

enum { WORDS = 5, BITS = 32 * WORDS, LANE_DISTANCE_LOG = 67, COUNTER_STEP = 362437 };

typedef struct Shifter {
  uint32_t words[WORDS];
} Shifter;

typedef struct Lane {
  SpareNormal spare;
  Shifter shifter;
  uint32_t counter;
} Lane;

static Shifter shift(Shifter old) {
  const uint32_t *w = old.words;
  uint32_t mixed = w[0] ^ w[0] >> 2;
  return (Shifter){{w[1], w[2], w[3], w[4], w[4] ^ w[4] << 4 ^ mixed ^ mixed << 1}};
}

static uint32_t next(void *state) {
  Lane *lane = state;
  lane->shifter = shift(lane->shifter);
  lane->counter += COUNTER_STEP;
  return lane->shifter.words[WORDS - 1] + lane->counter;
}

// Shifting is linear in the bits, so any number of shifts is known by what it makes of each bit.
typedef struct Jump {
  Shifter of_bit[BITS];
} Jump;

static Shifter apply(const Jump *jump, Shifter from) {
  Shifter to = {};
  for (int word = 0; word < WORDS; word++)
    for (uint32_t bits = from.words[word]; bits; bits &= bits - 1)
      for (int i = 0; i < WORDS; i++)
        to.words[i] ^= jump->of_bit[32 * word + __builtin_ctz(bits)].words[i];
  return to;
}

// Marsaglia's starting values, changed by the seed as curand_init changes them.
static Lane first_lane(uint64_t seed) {
  uint32_t low = ((uint32_t)seed ^ 0xaad26b49) * 1099087573;
  uint32_t high = ((uint32_t)(seed >> 32) ^ 0xf7dcefdd) * 2591861531U;
  return (Lane){.shifter = {{123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high,
                             5783321 + low}},
                .counter = 6615241 + low + high};
}

static void seed_lanes(void *lanes, unsigned count, uint64_t seed, uint64_t skipped) {
  Lane lane = first_lane(seed);
  lane.counter += COUNTER_STEP * (uint32_t)skipped;
  Jump jump = {};
  for (int bit = 0; bit < BITS; bit++) {
    jump.of_bit[bit].words[bit / 32] = 1U << bit % 32;
    jump.of_bit[bit] = shift(jump.of_bit[bit]);
  }
  for (int doublings = 0; doublings < LANE_DISTANCE_LOG; doublings++, skipped >>= 1) {
    if (skipped & 1) lane.shifter = apply(&jump, lane.shifter);
    Jump half = jump;
    for (int bit = 0; bit < BITS; bit++) jump.of_bit[bit] = apply(&half, half.of_bit[bit]);
  }
  for (unsigned i = 0; i < count; i++) {
    ((Lane *)lanes)[i] = lane;
    lane.shifter = apply(&jump, lane.shifter);
  }
}

const Engine XORWOW_ENGINE = {XORWOW, 4096, 4096, 1, sizeof(Lane), seed_lanes, next};
