// Cuts an access into spans of neighbouring places.
#include "interp/observe/init/spans.h"

#include <sys/param.h>

#define INLINE [[gnu::always_inline]] static inline

// A span has those places from `place` up to `end` whose bits in the map's words are in the
// pattern. Returns whether to go on.
typedef bool Visit(void *context, uint64_t place, uint64_t end, uint64_t pattern);

// For `count` pieces that are `stride` apart. They leave no gaps, or the stride divides a map word.
INLINE bool visit_pieces(uint64_t place, uint64_t size, uint64_t stride, unsigned count,
                         Visit *visit, void *context) {
  uint64_t pattern = stride > size ? (1ULL << size) - 1 : UINT64_MAX;
  for (uint64_t period = stride; stride > size && period < MAP_WORD_BITS; period *= 2)
    pattern |= pattern << period;
  return visit(context, place, place + stride * (count - 1) + size,
               __builtin_rotateleft64(pattern, place));
}

// In local memory, the words that neighbouring lanes have at one offset are neighbours too.
INLINE bool visit_local_ranges(const Access *access, Visit *visit, void *context) {
  const Object *object = access->object;
  for (LaneRange range = {}; access_next_range(access, &range);)
    for (uint64_t at = range.offset, end = at + access->size, run; at < end; at += run) {
      run = contents_run(object, at, end - at);
      if (!visit_pieces(contents_place(object, range.first, at), run, 4, range.count, visit,
                        context))
        return false;
    }
  return true;
}

// Of a warp's lanes, those that reach past this offset. Scattered lanes would make the processor
// guess wrong at every branch, so it has none.
static uint32_t lanes_past(const Access *access, unsigned warp, uint64_t offset) {
  uint32_t lanes = access->lanes.warp[warp], past = 0;
  if (!offset || access->row_shift) return lanes;
  FOR_EACH_BIT (bit, lanes)
    past |= (uint32_t)(access->starts[warp * WARP_SIZE + bit] + access->size > offset) << bit;
  return past;
}

INLINE bool visit_lanes(const Access *event, uint64_t known, bool is_local, Visit *visit,
                        void *context) {
  const Access access = *event; // copies can stay in registers
  const Object object = {.lanes = is_local ? event->object->lanes : 0};
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, lanes_past(event, warp, known)) {
      unsigned lane = warp * WARP_SIZE + bit;
      uint64_t offset = access_offset(&access, lane), end = offset + access.size;
      do {
        uint64_t place = contents_place(&object, lane, offset);
        uint64_t run = contents_run(&object, offset, end - offset);
        if (!visit(context, place, place + run, UINT64_MAX)) return false;
        offset += run;
      } while (is_local && offset < end);
    }
  return true;
}

// The offset up to which the access's extent is defined, for all lanes; or 0. One look at all that
// lies between the lanes is the quickest, if that is not much.
static uint64_t defined_up_to(const Access *access, const Contents *contents) {
  enum { MOST_BYTES = GANG_LANES * MAP_WORD_BITS };
  uint64_t start = access->extent.start, end = access->extent.end, lanes = access->object->lanes;
  if (lanes) {
    start = (start - start % 4) * lanes;
    end = roundup(end, 4) * lanes;
  }
  if (end - start > MOST_BYTES) return 0;
  uint64_t place = contents_find(contents, start, end, false);
  return lanes ? (uint32_t)place / (uint32_t)(4 * lanes) * 4ULL : place;
}

// It may leave out spans that are defined. Returns whether it came to the end.
INLINE bool visit_spans(const Access *access, const Contents *contents, Visit *visit,
                        void *context) {
  uint64_t known = defined_up_to(access, contents);
  if (known && known >= access->extent.end) return true;
  uint64_t stride = (uint64_t)access->stride;
  if (access->object->lanes)
    return access->row_shift && !stride ? visit_local_ranges(access, visit, context)
                                        : visit_lanes(access, known, true, visit, context);
  bool is_regular = access->row_shift && powerof2(stride) && stride <= MAP_WORD_BITS;
  if (!is_regular && !access_is_dense(access))
    return visit_lanes(access, known, false, visit, context);
  for (LaneRange range = {}; access_next_range(access, &range);)
    if (!visit_pieces(range.offset, access->size, stride, range.count, visit, context))
      return false;
  return true;
}

INLINE bool look(void *contents, uint64_t place, uint64_t end, uint64_t pattern) {
  return map_has_all(contents, place, end, pattern);
}

bool access_is_defined(const Access *access, const Contents *contents) {
  return visit_spans(access, contents, look, (void *)contents);
}

// Gathers the bits for one word of the map, until a span lies in another.
typedef struct Definer {
  Contents *contents;
  uint64_t place, bits, added;
} Definer;

INLINE bool gather(void *context, uint64_t place, uint64_t end, uint64_t pattern) {
  Definer *definer = context;
  for (; place < end; place = next_map_word(place)) {
    if ((place ^ definer->place) >= MAP_WORD_BITS) {
      definer->added += map_add(definer->contents, definer->place, definer->bits);
      definer->place = place;
      definer->bits = 0;
    }
    definer->bits |= map_mask(place, end) & pattern;
  }
  return true;
}

void define_access(const Access *access, Contents *contents) {
  // Scattered lanes mostly write over defined bytes, and only to look takes no unforeseeable
  // branch.
  if (!access->row_shift && access_is_defined(access, contents)) return;
  Definer definer = {.contents = contents};
  visit_spans(access, contents, gather, &definer);
  contents_count_defined(contents, definer.added + map_add(contents, definer.place, definer.bits));
}
