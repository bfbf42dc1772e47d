// The time, for deadlines and durations.
#pragma once

#include <time.h>

static const clockid_t SECONDS_CLOCK = CLOCK_MONOTONIC;

static inline double seconds_now(void) {
  struct timespec time;
  clock_gettime(SECONDS_CLOCK, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// A deadline, for the functions that wait on SECONDS_CLOCK.
static inline struct timespec seconds_as_timespec(double seconds) {
  time_t whole = (time_t)seconds;
  return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}
