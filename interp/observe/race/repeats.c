// Looks for cells that hold another block's read, in chunks that the launch has not written.
#include "interp/observe/race/repeats.h"

#include <sys/param.h>

// In lanes.
enum { READS_BEFORE_FIRST_LOOK = 1 << 15, READS_BETWEEN_LOOKS = 1 << 13 };

typedef struct Repeats {
  Chunk *chunks;
  const StampTable *table;
  uint32_t work;
  Cell floor, span; // other blocks' cells are less than `span` above the floor
} Repeats;

static bool are_of_other_blocks(const Repeats *repeats, const Cell *cells, size_t count) {
  Cell highest = 0, floor = repeats->floor;
  for (size_t i = 0; i < count; i++) highest = MAX(highest, cells[i] - floor);
  return highest < repeats->span;
}

// A chunk that is often found to have repeats may well have nothing else.
[[gnu::noinline]] static bool look_at_cells(const Repeats *repeats, Chunk *chunk, unsigned offset,
                                            unsigned size) {
  if (chunk->table != repeats->table ||
      (chunk_classes_above(chunk, repeats->floor) & ~(1U << STRONG_READ)) != 1U << PLAIN_READ)
    return false;
  const ShadowCells *reads = chunk_cells(chunk, PLAIN_READ);
  unsigned first = offset >> reads->shift, last = (offset + size - 1) >> reads->shift;
  if (reads->newest[first] - repeats->floor >= repeats->span ||
      (last > first && !are_of_other_blocks(repeats, reads->newest + first, last - first + 1)))
    return false;
  if (!++chunk->repeat_count &&
      are_of_other_blocks(repeats, reads->newest, chunk_cell_count(chunk, reads->shift)))
    chunk->read_whole_by = repeats->work;
  return true;
}

static inline bool is_repeat_in_chunk(const Repeats *repeats, uint64_t offset, unsigned size) {
  Chunk *chunk = &repeats->chunks[offset >> CHUNK_SHIFT];
  return chunk->read_whole_by == repeats->work ||
         look_at_cells(repeats, chunk, offset % CHUNK_BYTES, size);
}

// Whether a read of all these bytes would be a repeat.
[[gnu::always_inline]] static inline bool is_repeat(const Repeats *repeats, uint64_t offset,
                                                    uint64_t size) {
  unsigned room = CHUNK_BYTES - offset % CHUNK_BYTES;
  if (size <= room) return is_repeat_in_chunk(repeats, offset, (unsigned)size);
  return size <= CHUNK_BYTES && is_repeat_in_chunk(repeats, offset, room) &&
         is_repeat_in_chunk(repeats, offset + room, (unsigned)size - room);
}

// Rows go whole, with any gaps between their lanes.
static inline uint32_t find_in_warp(const Repeats *repeats, const Access *access, unsigned warp,
                                    uint32_t lanes) {
  uint32_t found = 0;
  unsigned width = MIN(1U << access->row_shift, WARP_SIZE);
  if (width == 1 || lanes != UINT32_MAX || access->stride < 0 || access->stride > 32) {
    FOR_EACH_BIT (bit, lanes) {
      uint64_t offset = access_offset(access, warp * WARP_SIZE + bit);
      found |= (uint32_t)is_repeat(repeats, offset, access->size) << bit;
    }
    return found;
  }
  uint64_t bytes = range_bytes(access, (LaneRange){.count = width});
  for (unsigned bit = 0; bit < WARP_SIZE; bit += width)
    if (is_repeat(repeats, access_offset(access, warp * WARP_SIZE + bit), bytes))
      found |= UINT32_MAX >> (WARP_SIZE - width) << bit;
  return found;
}

[[gnu::noinline]] static LaneMask look(const Repeats repeats, const Access *event) {
  const Access access = *event; // a copy can stay in registers
  LaneMask rest;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    uint32_t lanes = event->lanes.warp[warp];
    rest.warp[warp] = lanes ? lanes & ~find_in_warp(&repeats, &access, warp, lanes) : 0;
  }
  return rest;
}

bool drop_repeats(const BlockState *block, const Access *access, Access *rest) {
  Shadow *shadow = shadow_of(access->object);
  StampTable *table = &shadow->section.table;
  if (shadow->section.next)
    table = shadow_chunk(access->object,
                         access_offset(access, mask_next(&access->lanes, 0)) >> CHUNK_SHIFT)
                ->table;
  table_catch_up(table, block);
  if (table->reads < READS_BEFORE_FIRST_LOOK) {
    table->reads += mask_count(&access->lanes);
    return false;
  }
  if (!table->is_in_order || block->work->running_blocks > 1 || block->work->has_released)
    return false;
  const CellBounds *bounds = &table->bounds;
  *rest = *access;
  rest->lanes = look((Repeats){shadow->chunks, table, table->work, bounds->floor,
                               bounds->others_end - bounds->floor},
                     access);
  // For scattered bytes it pays in memory, as they then need no concurrent cells.
  bool saves_memory = access->size < 4 && !access->row_shift;
  if (!mask_is_empty(rest->lanes) && !saves_memory &&
      mask_count(&rest->lanes) > mask_count(&access->lanes) / 2)
    table->reads -= READS_BETWEEN_LOOKS;
  return true;
}
