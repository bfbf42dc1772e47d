// Weighs the two earlier accesses of a cell by their stamps. sweep.c has the same rule for cells
// that it can weigh by their numbers.
#include "interp/observe/race/record.h"

static bool is_before(const BlockState *block, Stamp earlier, Stamp own) {
  unsigned thread = stamp_thread(own);
  return shortcut_orders(block_shortcut(block), thread, earlier) ||
         (stamp_time(earlier) != block->now && stamp_ordering(block, thread, earlier) == ORDERED);
}

// Within a block, the higher the bit in which two threads' numbers differ, the farther they are.
static unsigned farness(const BlockState *block, Stamp earlier, Stamp own) {
  const Epoch *epoch = stamp_epoch(block->history, earlier);
  if (epoch->block == block->epoch.block) return stamp_thread(earlier ^ own);
  return epoch->work == block->epoch.work ? MAX_BLOCK_THREADS : 2 * MAX_BLOCK_THREADS;
}

void record_in_cell(const BlockState *block, Chunk *chunk, AccessClass access_class, size_t index,
                    Cell own) {
  ShadowCells *cells = &chunk->cells[access_class];
  Cell displaced = cells->newest[index];
  cells->newest[index] = own;
  Stamp earlier = cell_stamp(chunk->table, displaced), stamp = cell_stamp(chunk->table, own);
  if (is_before(block, earlier, stamp)) return;
  uint32_t actor = stamp_epoch(block->history, earlier)->actor;
  if (actor && actor == stamp_epoch(block->history, stamp)->actor) return; // its work ends in order
  Cell *concurrent = &chunk_concurrent(chunk, access_class)[index];
  Stamp kept = cell_stamp(chunk->table, *concurrent);
  if (farness(block, earlier, stamp) > farness(block, kept, stamp) || is_before(block, kept, stamp))
    *concurrent = displaced;
}
