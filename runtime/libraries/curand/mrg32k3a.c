// MRG32k3a, from L'Ecuyer's "Good parameters and implementations for combined multiple recursive
// random number generators" (1999). It is the difference of two recurrences, and its words run from
// 1 to the first one's modulus. Lanes start 2^76 words apart.
#include "runtime/libraries/curand/engine.h"

#include <string.h>

enum { LANE_DISTANCE_LOG = 76 };
static constexpr uint32_t FIRST_MODULUS = 4294967087, SECOND_MODULUS = 4294944443;

// A recurrence's last three terms, oldest first; or the weights that give a later term from them.
typedef struct Terms {
  uint32_t at[3];
} Terms;

typedef struct Lane {
  SpareNormal spare;
  Terms recurrences[2];
} Lane;

static const Terms WEIGHTS[2] = {{{FIRST_MODULUS - 810728, 1403580, 0}},
                                 {{SECOND_MODULUS - 1370589, 0, 527612}}};

static uint32_t reduce(int recurrence, uint64_t value) {
  return recurrence ? value % SECOND_MODULUS : value % FIRST_MODULUS;
}

static uint32_t weigh(int recurrence, Terms weights, Terms terms) {
  uint64_t sum = 0;
  for (int i = 0; i < 3; i++) sum = reduce(recurrence, sum + (uint64_t)weights.at[i] * terms.at[i]);
  return (uint32_t)sum;
}

static uint32_t step(int recurrence, Lane *lane) {
  Terms *terms = &lane->recurrences[recurrence];
  *terms = (Terms){{terms->at[1], terms->at[2], weigh(recurrence, WEIGHTS[recurrence], *terms)}};
  return terms->at[2];
}

static uint32_t next(void *lane) {
  uint32_t first = step(0, lane), second = step(1, lane);
  return first - second + (first > second ? 0 : FIRST_MODULUS);
}

// A matrix that moves a recurrence on by some number of steps.
typedef struct Jump {
  Terms rows[3];
} Jump;

static Terms apply(int recurrence, const Jump *jump, Terms from) {
  Terms to;
  for (int i = 0; i < 3; i++) to.at[i] = weigh(recurrence, jump->rows[i], from);
  return to;
}

static Jump twice(int recurrence, Jump jump) {
  Jump square;
  for (int j = 0; j < 3; j++) {
    Terms column = {{jump.rows[0].at[j], jump.rows[1].at[j], jump.rows[2].at[j]}};
    for (int i = 0; i < 3; i++) square.rows[i].at[j] = weigh(recurrence, jump.rows[i], column);
  }
  return square;
}

static void seed_lanes(void *lanes, unsigned count, uint64_t seed, uint64_t skipped) {
  // As in curand_init, the halves of the seed take turns to scale L'Ecuyer's starting value.
  uint64_t halves[2] = {(uint32_t)seed ^ 0x55555555, seed >> 32 ^ 0xaaaaaaaa};
  memset(lanes, 0, count * sizeof(Lane));
  for (int recurrence = 0; recurrence < 2; recurrence++) {
    Terms terms;
    for (int i = 0; i < 3; i++)
      terms.at[i] = reduce(recurrence, 12345 * (seed ? halves[(recurrence + i) % 2] : 1));
    Jump jump = {{{{0, 1, 0}}, {{0, 0, 1}}, WEIGHTS[recurrence]}};
    for (int bit = 0; bit < LANE_DISTANCE_LOG; bit++) {
      if (bit < 64 && skipped >> bit & 1) terms = apply(recurrence, &jump, terms);
      jump = twice(recurrence, jump);
    }
    for (unsigned i = 0; i < count; i++) {
      ((Lane *)lanes)[i].recurrences[recurrence] = terms;
      terms = apply(recurrence, &jump, terms);
    }
  }
}

const Engine MRG32K3A_ENGINE = {MRG32K3A, 81920, 4096, 1, sizeof(Lane), seed_lanes, next};
