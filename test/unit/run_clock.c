// The run's clock stands still while it is paused, and goes on from the same reading.
// RUN: %unit
#include "interp/base/run_clock.h"
#include "interp/base/thread.h"

int main(void) {
  enum { PAUSE = 900'000'000, NAP = 1'000'000 };
  run_clock_pause();
  uint64_t paused = run_clock_nanoseconds();
  thread_nap(PAUSE);
  if (run_clock_nanoseconds() != paused) return 1;
  run_clock_resume();
  thread_nap(NAP);
  uint64_t passed = run_clock_nanoseconds() - paused;
  return passed < NAP || passed >= PAUSE ? 2 : 0;
}
