// Cuts an access into spans of neighbouring places.
#include "interp/observe/init/spans.h"

#include <sys/param.h>

#define INLINE [[gnu::always_inline]] static inline

// Returns whether to go on.
typedef bool Visit(void *context, uint64_t place, uint64_t end);

// In local memory, the words that neighbouring lanes have at one offset are neighbours too.
INLINE bool visit_local_ranges(const Access *access, Visit *visit, void *context) {
  for (LaneRange range = {}; access_next_range(access, &range);)
    for (uint64_t at = 0; at < access->size; at += 4) {
      uint64_t place = contents_place(access->object, range.first, range.offset + at);
      if (!visit(context, place, place + 4ULL * range.count)) return false;
    }
  return true;
}

INLINE bool visit_lanes(const Access *event, bool is_local, Visit *visit, void *context) {
  const Access access = *event; // copies can stay in registers
  const Object object = {.lanes = is_local ? event->object->lanes : 0};
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, event->lanes.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit;
      uint64_t offset = access_offset(&access, lane), end = offset + access.size;
      do {
        uint64_t place = contents_place(&object, lane, offset);
        uint64_t run = contents_run(&object, offset, end - offset);
        if (!visit(context, place, place + run)) return false;
        offset += run;
      } while (is_local && offset < end);
    }
  return true;
}

// Returns whether it came to the end.
INLINE bool visit_spans(const Access *access, Visit *visit, void *context) {
  if (access->object->lanes) {
    bool shares_words = access->row_shift == WHOLE_GANG && !access->stride &&
                        (access->starts[0] | access->size) % 4 == 0;
    return shares_words ? visit_local_ranges(access, visit, context)
                        : visit_lanes(access, true, visit, context);
  }
  if (!access_is_dense(access)) return visit_lanes(access, false, visit, context);
  for (LaneRange range = {}; access_next_range(access, &range);)
    if (!visit(context, range.offset, range.offset + range_bytes(access, range))) return false;
  return true;
}

// One look at all that lies between the lanes is the quickest, if that is not much.
static bool extent_is_defined(const Access *access, const Contents *contents) {
  enum { MOST_BYTES = GANG_LANES * MAP_WORD_BITS };
  uint64_t start = access->extent.start, end = access->extent.end;
  if (access->object->lanes) {
    start = contents_place(access->object, 0, start - start % 4);
    end = contents_place(access->object, 0, roundup(end, 4));
  }
  return end && end - start <= MOST_BYTES && map_has_all(contents, start, end);
}

INLINE bool look(void *contents, uint64_t place, uint64_t end) {
  return map_has_all(contents, place, end);
}

bool access_is_defined(const Access *access, const Contents *contents) {
  return extent_is_defined(access, contents) || visit_spans(access, look, (void *)contents);
}

// Gathers the bits for one word of the map, until a span lies in another.
typedef struct Definer {
  Contents *contents;
  uint64_t place, bits, added;
} Definer;

INLINE bool gather(void *context, uint64_t place, uint64_t end) {
  Definer *definer = context;
  for (; place < end; place = next_map_word(place)) {
    if ((place ^ definer->place) >= MAP_WORD_BITS) {
      definer->added += map_add(definer->contents, definer->place, definer->bits);
      definer->place = place;
      definer->bits = 0;
    }
    definer->bits |= map_mask(place, end);
  }
  return true;
}

// Scattered lanes leave nothing to gather, and would make the processor guess wrong at each branch.
// With no other worker about, a lane needs none unless only some of its bytes are new.
INLINE bool mark(void *context, uint64_t place, uint64_t end) {
  Definer *definer = context;
  if (__builtin_expect(place % MAP_WORD_BITS + (end - place) > MAP_WORD_BITS, false))
    return gather(context, place, end);
  uint64_t *word = &definer->contents->map[place / MAP_WORD_BITS];
  uint64_t bits = map_mask(place, end), fresh = bits & ~*word;
  *word |= bits;
  bool all = fresh == bits;
  definer->added += (end - place) * all;
  if (__builtin_expect((fresh != 0) != all, false))
    definer->added += (unsigned)__builtin_popcountll(fresh);
  return true;
}

void define_access(const Access *access, Contents *contents) {
  if (extent_is_defined(access, contents)) return;
  Definer definer = {.contents = contents};
  if (contents->is_private && !access->row_shift)
    visit_spans(access, mark, &definer);
  else
    visit_spans(access, gather, &definer);
  contents_count_defined(contents, definer.added + map_add(contents, definer.place, definer.bits));
}
