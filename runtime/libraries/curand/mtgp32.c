// MTGP32, from Saito and Matsumoto's "Variants of Mersenne Twister suitable for graphic processors"
// (2013). Each lane is a different recurrence, and none can skip. Their parameters are the authors'
// own, under a BSD licence, and come with cuRAND's headers.
#include "runtime/libraries/curand/engine.h"

#include <curand_mtgp32dc_p_11213.h>
#include <string.h>

enum { WORDS = MTGPDC_N, LANES = 192 };

typedef struct Lane {
  uint32_t words[WORDS]; // a ring
  uint32_t oldest, index;
} Lane;
static_assert(sizeof(Lane) <= MOST_LANE_BYTES);

static uint32_t *word_at(Lane *lane, int age) { return &lane->words[(lane->oldest + age) % WORDS]; }

static uint32_t next(void *state) {
  Lane *lane = state;
  const mtgp32_params_fast_t *parameters = &mtgp32dc_params_fast_11213[lane->index % LANES];
  uint32_t word = (*word_at(lane, 0) & parameters->mask) ^ *word_at(lane, 1);
  word ^= word << parameters->sh1 ^ *word_at(lane, parameters->pos) >> parameters->sh2;
  word ^= parameters->tbl[word % 16];
  uint32_t tempering = *word_at(lane, parameters->pos - 1);
  tempering ^= tempering >> 16;
  tempering ^= tempering >> 8;
  *word_at(lane, 0) = word;
  lane->oldest = (lane->oldest + 1) % WORDS;
  return word ^ parameters->tmp_tbl[tempering % 16];
}

static void seed_lanes(void *lanes, unsigned count, uint64_t seed, uint64_t) {
  for (unsigned index = 0; index < count; index++) {
    const unsigned *table = mtgp32dc_params_fast_11213[index].tbl;
    uint32_t hidden = table[4] ^ table[8] << 16, filler = hidden + (hidden >> 16);
    Lane lane = {.index = index};
    memset(lane.words, (uint8_t)(filler + (filler >> 8)), sizeof lane.words);
    lane.words[0] = (uint32_t)(seed ^ seed >> 32) + index + 1;
    lane.words[1] = hidden;
    for (uint32_t i = 1; i < WORDS; i++)
      lane.words[i] ^= 1812433253 * (lane.words[i - 1] ^ lane.words[i - 1] >> 30) + i;
    ((Lane *)lanes)[index] = lane;
  }
}

const Engine MTGP32_ENGINE = {MTGP32, LANES, 64, LONGEST_TURN, sizeof(Lane), seed_lanes, next};
