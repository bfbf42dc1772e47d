// The order of a generator's output, and how it goes on from one call to the next. NVIDIA's manual
// gives the first. The second is what its library is seen to do.
#include "runtime/libraries/curand/sequence.h"

#include <string.h>

static uint64_t draws_in_round(const Sequence *sequence) {
  return (uint64_t)sequence->lane_count * sequence->engine->turn;
}

DataType distribution_type(const Distribution *distribution) {
  if (distribution->shape == BITS || distribution->shape == POISSON) return CUDA_R_32U;
  return distribution->is_double ? CUDA_R_64F : CUDA_R_32F;
}

// The lanes before the cursor have had one turn more than the rest.
static void seed_lanes(const Sequence *sequence, uint8_t *lanes) {
  const Engine *engine = sequence->engine;
  uint64_t rounds = sequence->offset / draws_in_round(sequence);
  engine->seed(lanes, sequence->lane_count, sequence->seed, rounds * engine->turn);
  for (uint64_t lane = 0; lane < sequence->cursor / engine->turn; lane++)
    for (unsigned i = 0; i < engine->turn; i++) engine->next(lanes + lane * engine->lane_bytes);
}

static void store(DataType type, void *output, size_t index, double number) {
  if (type == CUDA_R_32U) ((uint32_t *)output)[index] = (uint32_t)number;
  if (type == CUDA_R_32F) ((float *)output)[index] = (float)number;
  if (type == CUDA_R_64F) ((double *)output)[index] = number;
}

void sequence_generate(const Sequence *sequence, Distribution distribution, uint8_t *lanes,
                       void *output, size_t count) {
  const Engine *engine = sequence->engine;
  if (sequence->needs_seeding) seed_lanes(sequence, lanes);
  if (distribution.shape == POISSON) distribution.histogram = poisson_histogram(distribution.mean);
  DataType type = distribution_type(&distribution);
  size_t turn = (size_t)engine->turn * numbers_per_draw(engine, distribution.shape);
  size_t index = sequence->cursor / engine->turn, place = sequence->cursor % engine->turn;
  for (size_t done = 0; done < count; place = 0) {
    // A lane moves on only when its turn is used up. Until then each call draws that turn afresh.
    alignas(max_align_t) uint8_t lane[MOST_LANE_BYTES];
    double numbers[LONGEST_TURN];
    memcpy(lane, lanes + index * engine->lane_bytes, engine->lane_bytes);
    for (size_t drawn = 0; drawn < turn;)
      drawn += distribution_draw(&distribution, engine, lane, numbers + drawn);
    while (place < turn && done < count) store(type, output, done++, numbers[place++]);
    if (place == turn) memcpy(lanes + index * engine->lane_bytes, lane, engine->lane_bytes);
    if (++index == sequence->lane_count) index = 0;
  }
  histogram_clear(&distribution.histogram);
}

// The offset grows by the turns that are finished, so a new seed does not go back to the start.
void sequence_advance(Sequence *sequence, uint64_t draws) {
  const Engine *engine = sequence->engine;
  if (engine->kind != MTGP32)
    sequence->offset += (sequence->cursor % engine->turn + draws) / engine->turn;
  sequence->cursor = (sequence->cursor + draws) % draws_in_round(sequence);
  sequence->needs_seeding = false;
}

void sequence_restart(Sequence *sequence) {
  sequence->needs_seeding = true;
  // Philox keeps its place in its very first turn.
  if (sequence->engine->kind == PHILOX && !sequence->offset && sequence->cursor < 4) return;
  sequence->cursor = sequence->offset % draws_in_round(sequence);
}
