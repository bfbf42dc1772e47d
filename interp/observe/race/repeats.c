// Looks for cells that hold another block's access, in chunks where the launch has made no other
// class of access, and marks what it finds.
#include "interp/observe/race/repeats.h"

#include <sys/param.h>

enum {
  LANES_BEFORE_FIRST_LOOK = 1 << 15,
  ACCESSES_BETWEEN_LOOKS = 32,
  WIDEST_GAP = 32,  // in a row that is taken whole
  MOST_CHUNKS = 64, // of an access that is taken whole
  WORD_BYTES = 4,
  GROUP_WORDS = 64, // that share an element of Chunk.repeat_words
  GROUP_BYTES = GROUP_WORDS * WORD_BYTES,
};

typedef struct Repeats {
  Chunk *chunks;
  const StampTable *table;
  AccessClass access_class;
  uint32_t key;     // as in Chunk.all_repeat
  Cell floor, span; // other blocks' cells are less than `span` above the floor
} Repeats;

// Whether the newest or the concurrent access of each of these cells is another block's.
static inline bool are_of_other_blocks(const Repeats *repeats, const ShadowCells *cells,
                                       size_t first, size_t end) {
  const Cell *newest = cells->newest, *concurrent = cells->concurrent ?: newest;
  Cell highest = 0, floor = repeats->floor;
  for (size_t i = first; i < end; i++)
    highest = MAX(highest, MIN(newest[i] - floor, concurrent[i] - floor));
  return highest < repeats->span;
}

static void look_at_whole_chunk(const Repeats *repeats, Chunk *chunk) {
  const ShadowCells *cells = &chunk->cells[repeats->access_class];
  if (are_of_other_blocks(repeats, cells, 0, chunk_cell_count(chunk, cells->shift)))
    __atomic_store_n(&chunk->all_repeat, repeats->key, __ATOMIC_RELAXED);
}

// After every 256 repeats in a chunk, it looks whether any access there would be one.
[[gnu::noinline]] static bool look_at_cells(const Repeats *repeats, Chunk *chunk, unsigned offset,
                                            unsigned size) {
  if (chunk->table != repeats->table || !chunk_suits_sweep(chunk, repeats->access_class) ||
      chunk_classes_above(chunk, repeats->floor) != 1U << repeats->access_class)
    return false;
  const ShadowCells *cells = chunk_cells(chunk, repeats->access_class);
  unsigned first = offset >> cells->shift, last = (offset + size - 1) >> cells->shift;
  if (!are_of_other_blocks(repeats, cells, first, first + 1) ||
      (last > first && !are_of_other_blocks(repeats, cells, first + 1, last + 1)))
    return false;
  if (!++chunk->repeat_count) look_at_whole_chunk(repeats, chunk);
  return true;
}

static inline bool is_repeat_in_chunk(const Repeats *repeats, uint64_t offset, unsigned size) {
  Chunk *chunk = &repeats->chunks[offset >> CHUNK_SHIFT];
  return chunk->all_repeat == repeats->key ||
         look_at_cells(repeats, chunk, offset % CHUNK_BYTES, size);
}

// Whether an access to all these bytes would be a repeat.
[[gnu::always_inline]] static inline bool is_repeat(const Repeats *repeats, uint64_t offset,
                                                    uint64_t size) {
  unsigned room = CHUNK_BYTES - offset % CHUNK_BYTES;
  if (size <= room) return is_repeat_in_chunk(repeats, offset, (unsigned)size);
  return size <= CHUNK_BYTES && is_repeat_in_chunk(repeats, offset, room) &&
         is_repeat_in_chunk(repeats, offset + room, (unsigned)size - room);
}

// The bits of the words that these bytes touch, in their group; 0 if they lie in several groups.
static inline uint64_t word_bits(uint64_t offset, uint64_t size) {
  uint64_t first = offset % GROUP_BYTES / WORD_BYTES;
  uint64_t last = (offset % GROUP_BYTES + size - 1) / WORD_BYTES;
  return last < GROUP_WORDS ? (2ULL << last) - (1ULL << first) : 0;
}

static inline uint64_t *group_at(const Chunk *chunk, uint64_t offset) {
  return &chunk->repeat_words[offset % CHUNK_BYTES / GROUP_BYTES];
}

static inline bool are_marked_words(const Chunk *chunks, uint32_t key, uint64_t offset,
                                    uint64_t size) {
  const Chunk *chunk = &chunks[offset >> CHUNK_SHIFT];
  uint64_t bits = word_bits(offset, size);
  if (!bits) return false;
  return __atomic_load_n(&chunk->all_repeat, __ATOMIC_RELAXED) == key ||
         (__atomic_load_n(&chunk->some_repeat, __ATOMIC_ACQUIRE) == key &&
          !(bits & ~__atomic_load_n(group_at(chunk, offset), __ATOMIC_RELAXED)));
}

static void start_marks(Chunk *chunk, uint32_t key) {
  enum { GROUPS = CHUNK_BYTES / GROUP_BYTES };
  if (!chunk->repeat_words) chunk->repeat_words = allocate_zeroed(GROUPS, sizeof(uint64_t));
  for (int i = 0; i < GROUPS; i++) __atomic_store_n(&chunk->repeat_words[i], 0, __ATOMIC_RELAXED);
  __atomic_store_n(&chunk->some_repeat, key, __ATOMIC_RELEASE);
}

// For bytes that have just been found to be repeats. The rest of their words may not be.
static void mark_words(const Repeats *repeats, uint64_t offset, uint64_t size) {
  Chunk *chunk = &repeats->chunks[offset >> CHUNK_SHIFT];
  uint64_t bits = word_bits(offset, size);
  if (!bits || chunk->all_repeat == repeats->key) return;
  if ((offset | size) % WORD_BYTES) {
    const ShadowCells *cells = &chunk->cells[repeats->access_class];
    size_t start = offset % CHUNK_BYTES, end = MIN(roundup(start + size, WORD_BYTES), chunk->bytes);
    if (!are_of_other_blocks(repeats, cells, (start - start % WORD_BYTES) >> cells->shift,
                             ((end - 1) >> cells->shift) + 1))
      return;
  }
  if (chunk->some_repeat != repeats->key) start_marks(chunk, repeats->key);
  uint64_t *group = group_at(chunk, offset);
  __atomic_store_n(group, *group | bits, __ATOMIC_RELAXED);
  if (*group == UINT64_MAX) look_at_whole_chunk(repeats, chunk);
}

[[gnu::noinline]] static bool look_at_lane(const Repeats *repeats, uint64_t offset, uint64_t size) {
  if (!is_repeat(repeats, offset, size)) return false;
  mark_words(repeats, offset, size);
  return true;
}

// Rows go whole, with any gaps between their lanes.
static inline uint32_t find_in_warp(const Repeats *repeats, const Access *access, unsigned warp,
                                    uint32_t lanes) {
  uint32_t found = 0;
  unsigned width = MIN(1U << access->row_shift, WARP_SIZE);
  if (width == 1 || lanes != UINT32_MAX || access->stride < 0 || access->stride > WIDEST_GAP) {
    FOR_EACH_BIT (bit, lanes) {
      uint64_t offset = access_offset(access, warp * WARP_SIZE + bit);
      if (are_marked_words(repeats->chunks, repeats->key, offset, access->size) ||
          look_at_lane(repeats, offset, access->size))
        found |= 1U << bit;
    }
    return found;
  }
  uint64_t bytes = range_bytes(access, (LaneRange){.count = width});
  for (unsigned bit = 0; bit < WARP_SIZE; bit += width)
    if (is_repeat(repeats, access_offset(access, warp * WARP_SIZE + bit), bytes))
      found |= UINT32_MAX >> (WARP_SIZE - width) << bit;
  return found;
}

static uint32_t key_of(uint32_t work, AccessClass access_class) {
  return work * ACCESS_CLASS_COUNT + access_class;
}

static bool are_marked_chunks(const Chunk *chunks, uint32_t key, ByteRange extent) {
  if (!extent.end || extent.end - extent.start > MOST_CHUNKS * CHUNK_BYTES) return false;
  for (uint64_t i = extent.start >> CHUNK_SHIFT; i <= (extent.end - 1) >> CHUNK_SHIFT; i++)
    if (__atomic_load_n(&chunks[i].all_repeat, __ATOMIC_RELAXED) != key) return false;
  return true;
}

static bool are_marked_lanes(const Chunk *chunks, uint32_t key, const Access *access) {
  const uint64_t *starts = access->starts, size = access->size;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, access->lanes.warp[warp])
      if (!are_marked_words(chunks, key, starts[warp * WARP_SIZE + bit], size)) return false;
  return true;
}

bool is_known_repeat(const Access *access, uint32_t work, AccessClass access_class) {
  const Chunk *chunks = shadow_of(access->object)->chunks;
  uint32_t key = key_of(work, access_class);
  return are_marked_chunks(chunks, key, access->extent) ||
         (!access->row_shift && are_marked_lanes(chunks, key, access));
}

// It gives up early. The last lane is the likeliest to be somewhere new.
static bool has_only_repeats(const Repeats *repeats, const Access *access) {
  if (!is_repeat(repeats, access_offset(access, mask_last(&access->lanes)), access->size))
    return false;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    uint32_t lanes = access->lanes.warp[warp];
    if (lanes && find_in_warp(repeats, access, warp, lanes) != lanes) return false;
  }
  return true;
}

[[gnu::noinline]] static LaneMask other_lanes(const Repeats repeats, const Access *event) {
  const Access access = *event; // a copy can stay in registers
  LaneMask rest;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    uint32_t lanes = event->lanes.warp[warp];
    rest.warp[warp] = lanes ? lanes & ~find_in_warp(&repeats, &access, warp, lanes) : 0;
  }
  return rest;
}

// For scattered bytes it pays in memory, as they then need no concurrent cells.
static bool has_paid(const Access *access, const LaneMask *rest) {
  return (access->size < 4 && !access->row_shift) ||
         mask_count(rest) <= mask_count(&access->lanes) / 2;
}

// What a block does after it has let a dependent launch start may race where the same did not
// before.
static bool earlier_blocks_stand_for(const BlockState *block, const StampTable *table) {
  return table->is_in_order && block->work->running_blocks == 1 && !block->work->has_released &&
         !block->triggered_warps;
}

bool repeats_are_sought(const BlockState *block, const Object *object) {
  const Section *first = &((const Shadow *)object->shadow[SHADOW_RACE])->section;
  return !first->next && first->table.lanes_seen >= LANES_BEFORE_FIRST_LOOK &&
         earlier_blocks_stand_for(block, &first->table);
}

// That of the first lane speaks for all.
static StampTable *table_of(const Access *access) {
  Section *first = &shadow_of(access->object)->section;
  if (!first->next) return &first->table;
  uint64_t offset = access_offset(access, mask_next(&access->lanes, 0));
  return shadow_chunk(access->object, offset >> CHUNK_SHIFT)->table;
}

bool drop_repeats(const BlockState *block, const Access *access, AccessClass access_class,
                  Access *rest) {
  StampTable *table = table_of(access);
  table_catch_up(table, block);
  if (table->lanes_seen < LANES_BEFORE_FIRST_LOOK) {
    table->lanes_seen += mask_count(&access->lanes);
    return false;
  }
  if (!earlier_blocks_stand_for(block, table)) return false;
  Repeats repeats = {shadow_of(access->object)->chunks,
                     table,
                     access_class,
                     key_of(table->work, access_class),
                     table->bounds.floor,
                     table->bounds.others_end - table->bounds.floor};
  if (is_known_repeat(access, table->work, access_class) ||
      (table->pause && has_only_repeats(&repeats, access))) {
    rest->lanes = (LaneMask){};
    return true;
  }
  if (table->pause) {
    table->pause--;
    return false;
  }
  *rest = *access;
  rest->lanes = other_lanes(repeats, access);
  if (!mask_is_empty(rest->lanes) && !has_paid(access, &rest->lanes))
    table->pause = ACCESSES_BETWEEN_LOOKS;
  return true;
}
