// Goes through an access row by row, and through each row's cells line by line.
#include "interp/observe/race/prefetch.h"

#include <sys/param.h>

enum { LINE_CELLS = CACHE_LINE / sizeof(Cell), WIDEST_STRIDE = 32 };

// Null if so many bytes of it are likely to be in the cache.
static const Chunk *distant_chunks(const Object *object, uint64_t bytes) {
  const Shadow *shadow = object->shadow[SHADOW_RACE];
  return shadow && bytes >= CACHED_BYTES ? shadow->chunks : nullptr;
}

void prefetch_chunk(const Object *object, uint64_t offset) {
  const Chunk *chunks = distant_chunks(object, object->size);
  for (size_t at = 0; chunks && at < sizeof(Chunk); at += CACHE_LINE)
    __builtin_prefetch((const char *)&chunks[offset >> CHUNK_SHIFT] + at);
}

// Those of the bytes that are in the first one's chunk.
static void prefetch_range(const ShadowCells *cells, unsigned offset, uint64_t size) {
  size_t last = MIN(offset + size - 1, CHUNK_BYTES - 1) >> cells->shift;
  for (size_t i = offset >> cells->shift; cells->newest && i <= last; i += LINE_CELLS) {
    __builtin_prefetch(cells->newest + i);
    if (cells->concurrent) __builtin_prefetch(cells->concurrent + i);
  }
}

// Rows with wide gaps or many holes would cost more than they save.
static void prefetch_rows(const Access *access, AccessClass access_class) {
  const Chunk *chunks = distant_chunks(access->object, access->object->size);
  if (!chunks || (uint64_t)access->stride > WIDEST_STRIDE || mask_count_runs(&access->lanes) > 2)
    return;
  for (LaneRange range = {}; access_next_range(access, &range);)
    prefetch_range(&chunks[range.offset >> CHUNK_SHIFT].cells[access_class],
                   range.offset % CHUNK_BYTES, range_bytes(access, range));
}

static void prefetch_lanes(const Access *access, AccessClass access_class) {
  const Chunk *chunks = distant_chunks(access->object, access->extent.end - access->extent.start);
  for (unsigned warp = 0; chunks && warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, access->lanes.warp[warp]) {
      uint64_t offset = access->starts[warp * WARP_SIZE + bit];
      const ShadowCells *cells = &chunks[offset >> CHUNK_SHIFT].cells[access_class];
      if (cells->newest) __builtin_prefetch(&cells->newest[offset % CHUNK_BYTES >> cells->shift]);
    }
}

void prefetch_cells(const Access *access, AccessClass access_class) {
  if (access->row_shift)
    prefetch_rows(access, access_class);
  else
    prefetch_lanes(access, access_class);
}
