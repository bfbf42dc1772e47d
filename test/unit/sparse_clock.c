// The race detector's tries agree with plain vector clocks, whatever they share.
// RUN: %unit
#undef NDEBUG
#include "interp/observe/race/sparse_clock.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MAPS = 6, KEYS = 24, LANES = 32, STEPS = 4000 };

static uint64_t key_of(unsigned number) { return (uint64_t)(number % 3) << 61 | number * number; }
static unsigned below(unsigned limit) { return (unsigned)lrand48() % limit; }

static void raise_to(uint64_t *time, uint64_t other) {
  if (other > *time) *time = other;
}

int main(void) {
  static uint64_t clocks[MAPS][KEYS][LANES];
  SparseClock *maps[MAPS] = {};
  for (unsigned step = 0; step < STEPS; step++) {
    unsigned to = below(MAPS), from = below(MAPS), action = below(10);
    if (action == 0) {
      sparse_clock_clear(&maps[to]);
      memset(clocks[to], 0, sizeof clocks[to]);
    } else if (action < 5) {
      sparse_clock_join(&maps[to], maps[from]);
      for (unsigned i = 0; i < KEYS * LANES; i++)
        raise_to(&clocks[to][i / LANES][i % LANES], clocks[from][i / LANES][i % LANES]);
    } else {
      unsigned key = below(KEYS);
      uint32_t lanes = below(2) ? ~0U << below(LANES) : 1U << below(LANES);
      uint64_t time = step / 200 + below(3);
      sparse_clock_add(&maps[to], key_of(key), lanes, time);
      for (unsigned lane = 0; lane < LANES; lane++)
        if (lanes >> lane & 1) raise_to(&clocks[to][key][lane], time);
    }
    for (unsigned i = 0; i < KEYS * LANES; i++)
      assert(sparse_clock_time(maps[from], key_of(i / LANES), i % LANES) ==
             clocks[from][i / LANES][i % LANES]);
  }
  for (unsigned map = 0; map < MAPS; map++) sparse_clock_clear(&maps[map]);
  return 0;
}
