// The time, for deadlines and durations.
#pragma once

#include <stdint.h>
#include <time.h>

static const clockid_t SECONDS_CLOCK = CLOCK_MONOTONIC;

static inline uint64_t nanoseconds_now(void) {
  struct timespec time;
  clock_gettime(SECONDS_CLOCK, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline double seconds_now(void) { return (double)nanoseconds_now() * 1e-9; }

// A deadline, for the functions that wait on SECONDS_CLOCK.
static inline struct timespec seconds_as_timespec(double seconds) {
  time_t whole = (time_t)seconds;
  return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}
