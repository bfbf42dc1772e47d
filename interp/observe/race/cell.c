// Adds entries to a table of stamps, and keeps its bounds true for the block that adds them.
#include "interp/observe/race/cell.h"

#include "interp/observe/race/order.h"

#include <sys/param.h>

void table_start(StampTable *table) {
  *table = (StampTable){};
  arrsetcap(table->entries, 32);
  arrput(table->entries, 0);
}

// Whether all that is in the table happens before each block that has come as far as this one.
static bool follows_all(const StampTable *table, const BlockState *block) {
  if (table->latest < block->work->horizon) return true;
  if (!table->is_in_order) return false;
  if (table->work == block->epoch.work) return table->latest_phase < block->phases_passed;
  const WorkRecord *last = &block->history->works[table->work];
  return !block->history->works[block->epoch.work].overlaps &&
         work_order_follows(&block->work->order, last->timeline, last->tick);
}

static void forget_turn(StampTable *table) {
  table->bounds.own_start = table->bounds.synced_end = table->bounds.now_start = table_end(table);
}

static void begin_turn(StampTable *table, const BlockState *block) {
  if (table->work != block->epoch.work || table->phases_passed != block->phases_passed) {
    table->is_in_order = follows_all(table, block);
    table->bounds.floor = table->is_in_order ? table_end(table) : 1 << CELL_ENTRY_SHIFT;
    table->history = block->history;
    table->work = block->epoch.work;
    table->phases_passed = block->phases_passed;
    table->latest_block = table->latest_phase = 0;
    table->lanes_seen = table->pause = 0;
  }
  bool is_first_turn = table->is_in_order && block->epoch.block > table->latest_block;
  table->bounds.others_end = is_first_turn ? table_end(table) : table->bounds.floor;
  table->block = block->epoch.block;
  table->latest_block = MAX(table->latest_block, table->block);
  forget_turn(table);
}

void table_catch_up(StampTable *table, const BlockState *block) {
  if (table->now == block->now && table->phases_passed == block->phases_passed) return;
  if (table->block != block->epoch.block || table->phases_passed != block->phases_passed)
    begin_turn(table, block);
  if (table->now < block->synced) table->bounds.synced_end = table_end(table);
  table->bounds.now_start = table_end(table);
  table->now = block->now;
  table->latest_phase = MAX(table->latest_phase, block->epoch.phase);
}

Cell table_add(StampTable *table, const BlockState *block, Stamp stamp) {
  table_catch_up(table, block);
  Cell *recent = &table->recent[(stamp + stamp_time(stamp)) % COUNT_OF(table->recent)];
  bool is_now = stamp_time(stamp) == block->now;
  if (table->entries[*recent >> CELL_ENTRY_SHIFT] == stamp &&
      (!is_now || *recent >= table->bounds.now_start))
    return *recent;
  *recent = table_end(table);
  arrput(table->entries, stamp);
  table->latest = MAX(table->latest, stamp);
  // Asynchronous work has times of its own, which neither kind of barrier orders.
  if (!is_now) {
    forget_turn(table);
    table->latest_phase = UINT32_MAX;
  }
  return *recent;
}

Cell table_find_time(const StampTable *table, uint64_t time) {
  size_t low = table->bounds.synced_end >> CELL_ENTRY_SHIFT, high = arrlenu(table->entries);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (stamp_time(table->entries[middle]) < time)
      low = middle + 1;
    else
      high = middle;
  }
  return (Cell)low << CELL_ENTRY_SHIFT;
}

StampTable table_select(const StampTable *table, uint32_t *numbers) {
  StampTable copy = *table;
  copy.entries = nullptr;
  numbers[0] = 1;
  for (size_t i = 0; i <= arrlenu(table->entries); i++) {
    bool is_kept = numbers[i];
    numbers[i] = (uint32_t)arrlenu(copy.entries);
    if (is_kept) arrput(copy.entries, table->entries[i]);
  }
  CellBounds old = table->bounds;
  copy.bounds =
      (CellBounds){cell_renumber(numbers, old.floor), cell_renumber(numbers, old.others_end),
                   cell_renumber(numbers, old.own_start), cell_renumber(numbers, old.synced_end),
                   cell_renumber(numbers, old.now_start)};
  memset(copy.recent, 0, sizeof copy.recent);
  return copy;
}
