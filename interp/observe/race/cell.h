// A cell of the shadow holds a stamp in half the room:
//
//      31                    11 10         1    0
//     +------------------------+------------+------+
//     |         entry          |   thread   | mark |
//     +------------------------+------------+------+
//
// The threads of one instruction leave stamps with the same time and site. So those two are kept
// once, as an entry of the object's StampTable, and the cells of neighbouring threads count up.
//
// Entries are added in the order in which the accesses run. So what they mean to the block that is
// running follows from their numbers, and a cell can mostly be judged without its stamp:
//
//     0            floor        others_end    own_start      synced_end        now_start
//     +--------------+--------------+------------+---------------+-----------------+-----------+
//     | earlier work | other blocks |  anything  | this block's, | this block's,   | its       |
//     | and phases   | of this work |            | before its    | since then      | present   |
//     |              |              |            | last barrier  |                 | time      |
//     +--------------+--------------+------------+---------------+-----------------+-----------+
//
// The part that may hold anything is empty unless blocks take turns with the object, or its work
// does not follow all that used the object before.
#pragma once

#include "interp/base/containers.h"
#include "interp/observe/race/stamp.h"

// 0 stands for no access.
typedef uint32_t Cell;

enum : uint32_t {
  CELL_MARK = 1,
  CELL_THREAD_SHIFT = 1,
  CELL_THREAD_BITS = (MAX_BLOCK_THREADS - 1) << CELL_THREAD_SHIFT,
  CELL_ENTRY_SHIFT = 11,
  MAX_ENTRIES = (1 << (32 - CELL_ENTRY_SHIFT)) - 1,
};

// Each is the first cell of an entry.
typedef struct CellBounds {
  Cell floor, others_end, own_start, synced_end, now_start;
} CellBounds;

typedef struct StampTable {
  const History *history;
  Stamp *entries; // stb_ds array: stamps of thread 0
  CellBounds bounds;
  struct Undo *undo; // null but in a round of spread blocks: see undo.h
  Cell recent[8];    // entries that may well be wanted again

  // Whom the bounds are for.
  uint64_t now;
  uint32_t block, work, phases_passed;
  bool is_in_order; // all that was there when the work or its phase began is below the floor

  uint32_t lanes_seen, pause; // repeats.c's, since then

  // The highest of each among the entries.
  Stamp latest;
  uint32_t latest_block, latest_phase;
} StampTable;

static inline Cell table_end(const StampTable *table) {
  return (Cell)arrlenu(table->entries) << CELL_ENTRY_SHIFT;
}

// All below it happen before the block. Where no other has been, that goes up to its last barrier.
static inline Cell table_floor(const StampTable *table) {
  const CellBounds *bounds = &table->bounds;
  return bounds->own_start == bounds->floor ? bounds->synced_end : bounds->floor;
}

static inline Stamp cell_stamp(const StampTable *table, Cell cell) {
  return table->entries[cell >> CELL_ENTRY_SHIFT] | cell % (1 << CELL_ENTRY_SHIFT) * STAMP_MARK;
}

static inline Cell cell_of_thread(Cell entry, unsigned thread) {
  return entry + (thread << CELL_THREAD_SHIFT);
}

static inline unsigned cell_thread(Cell cell) {
  return (cell & CELL_THREAD_BITS) >> CELL_THREAD_SHIFT;
}

struct BlockState;

void table_start(StampTable *table);

// Makes the bounds true for the block as it is now.
void table_catch_up(StampTable *table, const struct BlockState *block);

// The first cell of an entry for a stamp of the block's, with thread 0. It moves the bounds too.
// There must be fewer than MAX_ENTRIES.
Cell table_add(StampTable *table, const struct BlockState *block, Stamp stamp);

// Where the block's entries of this time and later begin, among those since its last barrier.
Cell table_find_time(const StampTable *table, uint64_t time);

// A copy that has only some of the entries. `numbers` has one element for each entry and one more.
// Those of the entries to keep are 1 and the rest 0, and they become the entries' new numbers.
StampTable table_select(const StampTable *table, uint32_t *numbers);

static inline Cell cell_renumber(const uint32_t *numbers, Cell cell) {
  return numbers[cell >> CELL_ENTRY_SHIFT] << CELL_ENTRY_SHIFT | cell % (1 << CELL_ENTRY_SHIFT);
}
