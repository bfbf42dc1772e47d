// For sweep.c: the state of a sweep, and how it checks and stamps one lane.
#pragma once

#include "interp/observe/race/cell_order.h"
#include "interp/observe/race/flight.h"
#include "interp/observe/race/host.h"
#include "interp/observe/race/record.h"

#include <sys/param.h>

typedef struct Sweep {
  const BlockState *block;
  const Access *access;
  unsigned first_thread, size;
  Stamp stamp;
  Chunk *chunks;

  StampTable *table;         // the rest depends on it
  const StampTable *entered; // the same; but null if each use must be told to the host's guard
  CellOrder order;
  RankOrder ranks;
  Cell stamping_floor;
  Cell entry;   // the access's
  Cell cleared; // the number of the last entry that was found to precede the whole block
} Sweep;

// The lanes' warps may have met in __syncwarp at different times.
static void add_warp_order(Sweep *sweep) {
  uint64_t earliest = UINT64_MAX, latest = 0;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    if (!sweep->access->lanes.warp[warp]) continue;
    uint64_t synced = sweep->block->warps[sweep->first_thread / WARP_SIZE + warp].synced;
    earliest = MIN(earliest, synced);
    latest = MAX(latest, synced);
  }
  sweep->order.warp_synced_end = table_find_time(sweep->table, earliest);
  if (table_find_time(sweep->table, latest) != sweep->order.warp_synced_end)
    sweep->order.sure_start = sweep->table->bounds.now_start;
}

static void enter_table(Sweep *sweep, Chunk *chunk) {
  const BlockState *block = sweep->block;
  sweep->entry = shadow_add_entry(sweep->access->object, chunk, block, sweep->stamp);
  sweep->table = chunk->table;
  sweep->stamping_floor = stamping_floor(chunk->table);
  sweep->cleared = 0;
  CellBounds bounds = chunk->table->bounds;
  bool has_clocks = block_has_clocks(block);
  Cell floor = table_floor(chunk->table);
  sweep->order = (CellOrder){.floor = floor,
                             .others_end = has_clocks ? floor : MAX(floor, bounds.others_end),
                             .own_start = bounds.own_start,
                             .synced_end = bounds.synced_end,
                             .warp_synced_end = bounds.synced_end,
                             .sure_start = has_clocks ? bounds.now_start : bounds.own_start};
  if (block->last_warp_sync > block->synced) add_warp_order(sweep);
  sweep->ranks = rank_order(sweep->order);
}

[[gnu::noinline]] static void enter_chunk(Sweep *sweep, Chunk *chunk, uint64_t offset) {
  Object *object = sweep->access->object;
  if (!chunk->table) shadow_chunk(object, offset >> CHUNK_SHIFT);
  if (chunk->table != sweep->table) enter_table(sweep, chunk);
  if (object->shadow[SHADOW_HOST])
    host_guard_note_use(object, offset, &sweep->block->work->order);
  else
    sweep->entered = sweep->table;
}

// Null if accesses of this class cannot be swept there.
INLINE Chunk *chunk_at(Sweep *sweep, AccessClass access_class, uint64_t offset) {
  Chunk *chunk = &sweep->chunks[offset >> CHUNK_SHIFT];
  if (__builtin_expect(chunk->table != sweep->entered || !chunk->table, false))
    enter_chunk(sweep, chunk, offset);
  return chunk_suits_sweep(chunk, access_class) ? chunk : nullptr;
}

// A bit for each class whose cells must be looked at.
INLINE unsigned classes_to_check(const Sweep *sweep, const Chunk *chunk, AccessClass access_class) {
  return conflicting_classes(access_class) & chunk_classes_above(chunk, sweep->order.floor);
}

// Visits the arrays of one class that an access is held against.
#define FOR_EACH_ARRAY(array, cells, access_class)                                                 \
  for (const Cell *array = (cells)->newest; array;                                                 \
       array = array == (cells)->newest && (access_class) != PLAIN_WRITE ? (cells)->concurrent     \
                                                                         : nullptr)

// For any other cell. If its number does not settle it, its stamp does.
[[gnu::noinline]] static bool is_ordered_somehow(Sweep *sweep, Cell cell, Cell own) {
  if (cell >> CELL_ENTRY_SHIFT == sweep->cleared || !farness(&sweep->order, cell, own)) return true;
  const BlockState *block = sweep->block;
  Stamp stamp = cell_stamp(sweep->table, cell);
  if (is_in_flight(block, stamp)) return false;
  if (stamp >= block->horizon && !stamp_precedes_block(block, stamp))
    return stamp_ordering(block, cell_thread(own), stamp) == ORDERED;
  sweep->cleared = cell >> CELL_ENTRY_SHIFT;
  return true;
}

INLINE bool cell_is_ordered(Sweep *sweep, Cell cell, Cell own) {
  return is_old_or_own(&sweep->order, cell, own) || is_ordered_somehow(sweep, cell, own);
}

INLINE bool lane_is_ordered(Sweep *sweep, Chunk *chunk, unsigned classes, unsigned offset,
                            unsigned size, Cell own) {
  FOR_EACH_BIT (each, classes) {
    const ShadowCells *cells = chunk_cells(chunk, each);
    FOR_EACH_ARRAY (array, cells, each)
      FOR_EACH_CELL (index, offset, size, cells->shift)
        if (!cell_is_ordered(sweep, array[index], own)) return false;
  }
  return true;
}

// What record_in_cell does, which it calls unless the numbers are enough.
INLINE void record_cell(const Sweep *sweep, Chunk *chunk, AccessClass access_class, size_t index,
                        Cell own) {
  const CellOrder *order = &sweep->order;
  Cell *newest = &chunk->cells[access_class].newest[index], displaced = *newest;
  Cell *concurrent = chunk->cells[access_class].concurrent;
  if (access_class != PLAIN_WRITE && !is_old_or_own(order, displaced, own) &&
      !(concurrent && is_of_other_block(order, concurrent[index]))) {
    Cell kept = concurrent ? concurrent[index] : 0;
    Cell far = farness(order, displaced, own), kept_far = farness(order, kept, own);
    if (far &&
        (!concurrent || is_in_doubt(order, displaced) || (kept_far && is_in_doubt(order, kept)))) {
      record_in_cell(sweep->block, chunk, access_class, index, own);
      return;
    }
    if (concurrent) concurrent[index] = far > kept_far ? displaced : kept;
  }
  *newest = own;
}

// One thread's bytes in one chunk. If it returns false, it has left no stamp.
INLINE bool sweep_bytes(Sweep *sweep, AccessClass access_class, uint64_t place, unsigned size,
                        unsigned thread) {
  unsigned offset = place % CHUNK_BYTES;
  Chunk *chunk = chunk_at(sweep, access_class, place);
  if (!chunk) return false;
  Cell own = cell_of_thread(sweep->entry, thread);
  unsigned classes = classes_to_check(sweep, chunk, access_class);
  if (classes && !lane_is_ordered(sweep, chunk, classes, offset, size, own)) return false;
  unsigned shift = chunk_prepare(sweep->access->object, chunk, access_class, offset | size,
                                 sweep->stamping_floor)
                       ->shift;
  size_t index = offset >> shift, end = (offset + size) >> shift;
  do record_cell(sweep, chunk, access_class, index, own);
  while (__builtin_expect(++index < end, false));
  return true;
}

[[gnu::noinline]] static bool sweep_across_chunks(Sweep *sweep, AccessClass access_class,
                                                  uint64_t place, unsigned thread) {
  unsigned room = CHUNK_BYTES - place % CHUNK_BYTES;
  return sweep_bytes(sweep, access_class, place, room, thread) &&
         sweep_bytes(sweep, access_class, place + room, sweep->size - room, thread);
}
