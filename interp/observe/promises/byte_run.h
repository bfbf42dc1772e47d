// Goes through the bytes of an access in as few steps as its shape allows.
#pragma once

#include "interp/exec/access_event.h"

// Bytes without a gap, and the lanes that touch them: a range of a dense access, or else one lane.
typedef struct ByteRun {
  LaneRange lanes;
  uint64_t start, end;
} ByteRun;

// Moves on to the next run, and is false if there is none. Begin with a zeroed one.
static inline bool access_next_run(const Access *access, ByteRun *run) {
  LaneRange *lanes = &run->lanes;
  if (access_is_dense(access)) {
    if (!access_next_range(access, lanes)) return false;
  } else {
    unsigned lane = mask_next(&access->lanes, lanes->first + lanes->count);
    if (lane == GANG_LANES) return false;
    *lanes = (LaneRange){lane, 1, access_offset(access, lane)};
  }
  run->start = lanes->offset;
  run->end = lanes->offset + range_bytes(access, *lanes);
  return true;
}

// The first lane of the run that touches this byte.
static inline unsigned run_lane_at(const Access *access, const ByteRun *run, uint64_t offset) {
  return run->lanes.first + (unsigned)((offset - run->start) / access->size);
}
