// Goes through the bytes of an access in as few steps as its shape allows.
#pragma once

#include "interp/exec/access_event.h"

// Bytes without a gap, and the lanes that touch them: a range of a dense access, or else one lane.
typedef struct Span {
  LaneRange lanes;
  uint64_t start, end;
} Span;

// Moves on to the next span, and is false if there is none. Begin with a zeroed one.
static inline bool access_next_span(const Access *access, Span *span) {
  LaneRange *lanes = &span->lanes;
  if (access_is_dense(access)) {
    if (!access_next_range(access, lanes)) return false;
  } else {
    unsigned lane = mask_next(&access->lanes, lanes->first + lanes->count);
    if (lane == GANG_LANES) return false;
    *lanes = (LaneRange){lane, 1, access_offset(access, lane)};
  }
  span->start = lanes->offset;
  span->end = lanes->offset + range_bytes(access, *lanes);
  return true;
}

// The first lane of the span that touches this byte.
static inline unsigned span_lane_at(const Access *access, const Span *span, uint64_t offset) {
  return span->lanes.first + (unsigned)((offset - span->start) / access->size);
}
