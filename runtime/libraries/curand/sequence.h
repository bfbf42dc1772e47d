// Deals the lanes' turns out into a generator's output.
#pragma once

#include "runtime/libraries/curand/distribution.h"
#include "runtime/libraries/number.h"

// All that one call needs to know of its generator. Places in the sequence are counted in draws: a
// draw is one number, or a pair where a lane must give both at once.
typedef struct Sequence {
  const Engine *engine;
  unsigned lane_count;
  uint64_t cursor; // the next draw, modulo those in a turn of every lane
  bool needs_seeding;
  uint64_t seed, offset;
} Sequence;

// 2 where a turn is too short to share a pair between calls.
static inline unsigned numbers_per_draw(const Engine *engine, Shape shape) {
  return engine->turn == 1 && (shape == NORMAL || shape == LOG_NORMAL) ? 2 : 1;
}

DataType distribution_type(const Distribution *distribution);

void sequence_generate(const Sequence *sequence, Distribution distribution, uint8_t *lanes,
                       void *output, size_t count);
// Notes that so many draws have been asked for.
void sequence_advance(Sequence *sequence, uint64_t draws);
// The lanes will be seeded again, for the current offset.
void sequence_restart(Sequence *sequence);
