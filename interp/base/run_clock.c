// The run's one clock.
#include "interp/base/run_clock.h"

#include <time.h>

// While the clock runs, this is how far it lags behind real time. While it is paused, it is its
// reading with the PAUSED bit. One word lets readers go without a lock.
static _Atomic uint64_t state;
static const uint64_t PAUSED = 1ULL << 63;

static uint64_t real_nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t run_clock_nanoseconds(void) {
  uint64_t known = state;
  return known & PAUSED ? known & ~PAUSED : real_nanoseconds() - known;
}

void run_clock_pause(void) { state = run_clock_nanoseconds() | PAUSED; }

void run_clock_resume(void) { state = real_nanoseconds() - run_clock_nanoseconds(); }
