// For sweep.c: how it checks and stamps many lanes at once. Where one of these ways returns false,
// it has left no stamp, and the lanes must go one by one.
#pragma once

#include "interp/observe/race/sweep_lane.h"

// Neighbouring threads, whose bytes are in one chunk and one stride of the access apart.
typedef struct Strip {
  Chunk *chunk;
  unsigned offset, thread, count;
  bool has_holes; // some of them are idle
} Strip;

// Many lanes at one address.

// Whether a class's cells from the strip's lowest byte to its highest are before all its threads.
INLINE bool precede_all_lanes(const Sweep *sweep, AccessClass access_class, Strip strip) {
  const ShadowCells *cells = chunk_cells(strip.chunk, access_class);
  int span = (int)sweep->access->stride * (int)(strip.count - 1);
  unsigned start = strip.offset + (unsigned)MIN(span, 0), size = sweep->size + (unsigned)abs(span);
  FOR_EACH_ARRAY (array, cells, access_class)
    FOR_EACH_CELL (index, start, size, cells->shift)
      if (!precedes_all_lanes(&sweep->order, array[index]) &&
          array[index] >> CELL_ENTRY_SHIFT != sweep->cleared)
        return false;
  return true;
}

// Only four of the threads decide what a cell keeps: the first, the last, and the two neighbours
// whose numbers differ in the highest bit.
INLINE void record_broadcast(const Sweep *sweep, AccessClass access_class, Strip strip,
                             size_t index) {
  const ShadowCells *cells = &strip.chunk->cells[access_class];
  unsigned last = strip.thread + strip.count - 1;
  if (!cells->concurrent || !is_of_other_block(&sweep->order, cells->concurrent[index])) {
    unsigned middle = last & -(1U << (31 - __builtin_clz(strip.thread ^ last)));
    record_cell(sweep, strip.chunk, access_class, index,
                cell_of_thread(sweep->entry, strip.thread));
    cells->newest[index] = cell_of_thread(sweep->entry, middle - 1);
    record_cell(sweep, strip.chunk, access_class, index, cell_of_thread(sweep->entry, middle));
  }
  cells->newest[index] = cell_of_thread(sweep->entry, last);
}

INLINE bool sweep_broadcast(Sweep *sweep, AccessClass access_class, Strip strip) {
  const CellOrder *order = &sweep->order;
  if (access_class == PLAIN_WRITE || order->sure_start != order->own_start) return false;
  FOR_EACH_BIT (each, classes_to_check(sweep, strip.chunk, access_class))
    if (!precede_all_lanes(sweep, each, strip)) return false;
  const ShadowCells *cells = chunk_prepare(sweep->access->object, strip.chunk, access_class,
                                           strip.offset | sweep->size, sweep->stamping_floor);
  FOR_EACH_CELL (index, strip.offset, sweep->size, cells->shift)
    record_broadcast(sweep, access_class, strip, index);
  return true;
}

// Many lanes with bytes of their own.

// Cells that are `step` apart. Each thread has 1 << cells_shift of them in a row.
typedef struct Run {
  ptrdiff_t first, step;
  unsigned count, cells_shift;
  Cell own;       // of the first thread
  bool has_holes; // as its strip
} Run;

// The last vector may overlap the one before. It does no harm to check or record a cell twice.
#define FOR_EACH_VECTOR(i, run)                                                                    \
  for (unsigned next_ = 0, i = 0; next_ < (run).count;                                             \
       next_ += VECTOR_CELLS, i = MIN(next_, (run).count - VECTOR_CELLS))

INLINE Cells load_cells(const Cell *array, Run run, unsigned i) {
  const Cell *from = array + run.first + i * run.step;
  if (run.step == 1) return *(const Cells *)from;
  Cells cells;
  for (int k = 0; k < VECTOR_CELLS; k++) cells[k] = from[k * run.step];
  return cells;
}

INLINE void store_cells(Cell *array, Run run, unsigned i, Cells cells) {
  Cell *to = array + run.first + i * run.step;
  if (run.step == 1)
    *(Cells *)to = cells;
  else
    for (int k = 0; k < VECTOR_CELLS; k++) to[k * run.step] = cells[k];
}

INLINE Cells own_cells(Run run, unsigned i) {
  static const Cell NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return run.own + ((*(const Cells *)NUMBERS + i) >> run.cells_shift << CELL_THREAD_SHIFT);
}

// Which of the cells are those of active lanes.
INLINE Ranks are_active(const Sweep *sweep, Run run, Cells own) {
  if (!run.has_holes) return -1;
  const uint32_t *warps = sweep->access->lanes.warp;
  Cells lanes = ((own & CELL_THREAD_BITS) >> CELL_THREAD_SHIFT) - sweep->first_thread;
  unsigned warp = lanes[0] / WARP_SIZE;
  Cells words =
      lanes / WARP_SIZE == warp ? (Cells)warps[warp] : (Cells)warps[(warp + 1) % GANG_WARPS];
  return (words >> lanes % WARP_SIZE & 1) != 0;
}

[[gnu::noinline]] static bool are_ordered_singly(Sweep *sweep, Cells cells, Cells own) {
  for (int k = 0; k < VECTOR_CELLS; k++)
    if (!cell_is_ordered(sweep, cells[k], own[k])) return false;
  return true;
}

INLINE bool run_is_ordered(Sweep *sweep, const Cell *array, Run run) {
  FOR_EACH_VECTOR (i, run) {
    Cells cells = load_cells(array, run, i), own = own_cells(run, i);
    if (holds_for_all(ranks_of(cells) < sweep->ranks.floor)) continue;
    cells &= (Cells)are_active(sweep, run, own);
    Ranks far = farnesses(&sweep->ranks, ranks_of(cells), own);
    if (holds_for_any((far > 0) & (cells >> CELL_ENTRY_SHIFT != sweep->cleared)) &&
        !are_ordered_singly(sweep, cells, own))
      return false;
  }
  return true;
}

// As record_cell for the concurrent cells. False if it has to leave them as they are.
INLINE bool keep_farthest(const RankOrder *order, Cell *concurrent, Run run, unsigned i,
                          Cells displaced) {
  if (holds_for_all(ranks_of(displaced) < order->floor)) return true;
  Cells own = own_cells(run, i);
  Ranks far = farnesses(order, ranks_of(displaced), own);
  if (!concurrent) return !holds_for_any(far > 0);
  Cells kept = load_cells(concurrent, run, i);
  Ranks kept_far = farnesses(order, ranks_of(kept), own);
  if (order->has_doubts &&
      holds_for_any((far > 0) & (are_in_doubt(order, ranks_of(displaced)) |
                                 (are_in_doubt(order, ranks_of(kept)) & (kept_far > 0)))))
    return false;
  store_cells(concurrent, run, i, far > kept_far ? displaced : kept);
  return true;
}

// Idle lanes have 0 for their own.
[[gnu::noinline]] static void record_singly(const Sweep *sweep, Chunk *chunk,
                                            AccessClass access_class, ptrdiff_t first,
                                            ptrdiff_t step, Cells own) {
  for (int k = 0; k < VECTOR_CELLS; k++)
    if (own[k]) record_cell(sweep, chunk, access_class, (size_t)(first + k * step), own[k]);
}

INLINE void record_run(const Sweep *sweep, Chunk *chunk, AccessClass access_class, Run run) {
  ShadowCells cells = chunk->cells[access_class];
  const RankOrder order = sweep->ranks; // a copy can stay in registers
  FOR_EACH_VECTOR (i, run) {
    Cells own = own_cells(run, i), displaced = load_cells(cells.newest, run, i);
    Ranks active = are_active(sweep, run, own);
    if (access_class == PLAIN_WRITE ||
        keep_farthest(&order, cells.concurrent, run, i, displaced & (Cells)active)) {
      store_cells(cells.newest, run, i, active ? own : displaced);
      continue;
    }
    record_singly(sweep, chunk, access_class, run.first + i * run.step, run.step,
                  own & (Cells)active);
    cells = chunk->cells[access_class];
  }
}

// The strip's cells make one run if it leaves no gaps. Else there is a run for each part of an
// element: for the first cell of each thread, for the second, and so on.
INLINE Run run_of(const Sweep *sweep, Strip strip, bool is_dense, unsigned shift, unsigned part) {
  Run run = {(strip.offset >> shift) + part,
             sweep->access->stride >> shift,
             strip.count,
             0,
             cell_of_thread(sweep->entry, strip.thread),
             strip.has_holes};
  if (!is_dense) return run;
  unsigned cells_shift = (unsigned)__builtin_ctz(sweep->size) - shift;
  return (Run){run.first, 1, strip.count << cells_shift, cells_shift, run.own, strip.has_holes};
}

#define FOR_EACH_PART(part, sweep, is_dense, shift)                                                \
  for (unsigned part = 0; part < ((is_dense) ? 1 : (sweep)->size >> (shift)); part++)

// `bits` has the strip's offset, stride and size, or-ed. Several threads may share a wider cell.
INLINE bool class_is_ordered(Sweep *sweep, AccessClass access_class, Strip strip, bool is_dense,
                             unsigned bits) {
  const ShadowCells *cells = chunk_cells(strip.chunk, access_class);
  unsigned shift = cells->shift;
  if (bits & ((1U << shift) - 1)) return precede_all_lanes(sweep, access_class, strip);
  FOR_EACH_ARRAY (array, cells, access_class)
    FOR_EACH_PART (part, sweep, is_dense, shift)
      if (!run_is_ordered(sweep, array, run_of(sweep, strip, is_dense, shift, part))) return false;
  return true;
}

INLINE bool sweep_runs(Sweep *sweep, AccessClass access_class, Strip strip, bool is_dense) {
  unsigned bits = strip.offset | (unsigned)sweep->access->stride | sweep->size;
  FOR_EACH_BIT (each, classes_to_check(sweep, strip.chunk, access_class))
    if (!class_is_ordered(sweep, each, strip, is_dense, bits)) return false;
  unsigned shift =
      chunk_prepare(sweep->access->object, strip.chunk, access_class, bits, sweep->stamping_floor)
          ->shift;
  FOR_EACH_PART (part, sweep, is_dense, shift)
    record_run(sweep, strip.chunk, access_class, run_of(sweep, strip, is_dense, shift, part));
  return true;
}
