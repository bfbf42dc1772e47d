// Finds the cache lines of a chunk, and of the cells of scattered lanes.
#include "interp/observe/race/prefetch.h"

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

void prefetch_cells(const Access *access, AccessClass access_class) {
  if (access->row_shift) return;
  const Chunk *chunks = distant_chunks(access->object, access->extent.end - access->extent.start);
  for (unsigned warp = 0; chunks && warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, access->lanes.warp[warp]) {
      uint64_t offset = access->starts[warp * WARP_SIZE + bit];
      const ShadowCells *cells = &chunks[offset >> CHUNK_SHIFT].cells[access_class];
      if (cells->newest) __builtin_prefetch(&cells->newest[offset % CHUNK_BYTES >> cells->shift]);
    }
}
