// Fetches what an access will need next, where the processor's own prefetcher cannot tell.
#pragma once

#include "interp/base/containers.h"
#include "interp/exec/vector/runs.h"

// How far an access has moved since the operation's last one. It is likely to go on so. 0 in an
// object so small that it is in the cache anyway.
INLINE uintptr_t track_access(Gang *gang, const Op *op, const Object *object, uintptr_t start) {
  enum { CACHED_BYTES = 1 << 20 };
  if (object->size < CACHED_BYTES) return 0;
  uintptr_t *last = &gang->last_starts[(uintptr_t)op / sizeof *op % COUNT_OF(gang->last_starts)];
  uintptr_t jump = start - *last;
  *last = start;
  return jump;
}

INLINE void prefetch(uintptr_t place) { __builtin_prefetch((const void *)place, 0, 2); }

INLINE void prefetch_bytes(uintptr_t start, uintptr_t bytes) {
  _Pragma("nounroll") for (uintptr_t offset = 0; offset < bytes; offset += CACHE_LINE)
      prefetch(start + offset);
}

// For a contiguous access in a loop that strides over the grid.
INLINE void prefetch_next_trip(Gang *gang, const Op *op, const Object *object, uintptr_t start,
                               unsigned size) {
  uintptr_t jump = track_access(gang, op, object, start), bytes = (uintptr_t)gang->width * size;
  if (jump > bytes) prefetch_bytes(start + jump, bytes);
}

// For lanes that leave small gaps in a span of bytes, as over one field of an array of structures.
INLINE void prefetch_next_span(Gang *gang, const Op *op, const Object *object, uintptr_t start,
                               uintptr_t bytes) {
  enum { MOST_BYTES_FOR_A_LANE = 32 };
  if (bytes > (uintptr_t)gang->width * MOST_BYTES_FOR_A_LANE) return;
  uintptr_t jump = track_access(gang, op, object, start);
  if (jump >= bytes / 2) prefetch_bytes(start + jump, bytes);
}

// How far ahead to fetch the many rows of a block, or 0 if they hardly move. The next block's
// mostly share cache lines with these, so it aims at the one after.
INLINE uintptr_t track_rows(Gang *gang, const Op *op, const Object *object, uintptr_t start) {
  uintptr_t jump = 2 * track_access(gang, op, object, start);
  return jump < CACHE_LINE ? 0 : jump;
}

INLINE void prefetch_runs(Runs runs, uintptr_t jump) {
  for (unsigned run = 0; run < WARP_RUNS; run++) prefetch((uintptr_t)runs.places[run] + jump);
}

INLINE void prefetch_plan(Gang *gang, const Op *op, const Plan *plan, unsigned size) {
  const Object *object = plan->object;
  if (is_affine_by(plan, size))
    prefetch_next_trip(gang, op, object, plan->start, size);
  else if (plan->layout == LAYOUT_AFFINE)
    prefetch_next_span(gang, op, object, plan->start, (u64)plan->stride * gang->width);
  else if (plan->layout == LAYOUT_LISTED)
    prefetch_next_span(gang, op, object, (uintptr_t)object->storage + plan->extent.start,
                       plan->extent.end - plan->extent.start);
  uintptr_t jump =
      plan->layout == LAYOUT_WEIGHTED ? track_rows(gang, op, plan->object, plan->start) : 0;
  FOR_EACH_BIT (warp, jump ? gang->active_warps : 0)
    prefetch_runs(runs_of(warp_plan(plan, LAYOUT_WEIGHTED, warp)), jump);
}
