// Holds lanes against cells: a strip of them at once where it can, and else one by one. These loops
// are most of a checked kernel's time.
#include "interp/observe/race/sweep.h"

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

// Neighbouring threads, whose bytes are in one chunk and one stride of the access apart.
typedef struct Strip {
  Chunk *chunk;
  unsigned offset, thread, count;
} Strip;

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
  bool is_unfit =
      access_class == STRONG_WRITE && (chunk->strong_may_race || chunk->floors[STRONG_READ]);
  return is_unfit ? nullptr : chunk;
}

// A bit for each class whose cells must be looked at.
INLINE unsigned classes_to_check(const Sweep *sweep, const Chunk *chunk, AccessClass access_class) {
  return conflicting_classes(access_class) & chunk_classes_above(chunk, sweep->order.floor);
}

// Visits the arrays that the access may conflict with, and declares their shift.
#define FOR_EACH_ARRAY(array, shift, chunk, classes)                                               \
  FOR_EACH_BIT (each, classes)                                                                     \
    for (const ShadowCells *cells_ = chunk_cells(chunk, each); cells_; cells_ = nullptr)           \
      for (unsigned shift = cells_->shift, once_ = 1; once_; once_ = 0)                            \
        for (const Cell *array = cells_->newest; array;                                            \
             array = array == cells_->newest && each != PLAIN_WRITE ? cells_->concurrent           \
                                                                    : nullptr)

// One lane.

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
  FOR_EACH_ARRAY (array, shift, chunk, classes)
    FOR_EACH_CELL (index, offset, size, shift)
      if (!cell_is_ordered(sweep, array[index], own)) return false;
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

// Many lanes at one address.

// Whether all the cells from the strip's lowest byte to its highest are before each of its threads.
INLINE bool precede_all_lanes(const Sweep *sweep, const Cell *array, unsigned shift, Strip strip) {
  int span = (int)sweep->access->stride * (int)(strip.count - 1);
  FOR_EACH_CELL (index, strip.offset + MIN(span, 0), sweep->size + (unsigned)abs(span), shift)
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
  FOR_EACH_ARRAY (array, shift, strip.chunk, classes_to_check(sweep, strip.chunk, access_class))
    if (!precede_all_lanes(sweep, array, shift, strip)) return false;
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
  Cell own; // of the first thread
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
  return run.own + (((Cells){0, 1, 2, 3, 4, 5, 6, 7} + i) >> run.cells_shift << CELL_THREAD_SHIFT);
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
    Ranks far = farnesses(&sweep->ranks, ranks_of(cells), own);
    if (holds_for_any((far > 0) & (cells >> CELL_ENTRY_SHIFT != sweep->cleared)) &&
        !are_ordered_singly(sweep, cells, own))
      return false;
  }
  return true;
}

// As record_cell for the concurrent cells. False if it has to leave them as they are.
INLINE bool keep_farthest(const RankOrder *order, const ShadowCells *cells, Run run, unsigned i) {
  Cells displaced = load_cells(cells->newest, run, i), own = own_cells(run, i);
  if (holds_for_all(ranks_of(displaced) < order->floor)) return true;
  Ranks far = farnesses(order, ranks_of(displaced), own);
  if (!cells->concurrent) return !holds_for_any(far > 0);
  Cells kept = load_cells(cells->concurrent, run, i);
  Ranks kept_far = farnesses(order, ranks_of(kept), own);
  if (holds_for_any((far > 0) & (are_in_doubt(order, ranks_of(displaced)) |
                                 (are_in_doubt(order, ranks_of(kept)) & (kept_far > 0)))))
    return false;
  store_cells(cells->concurrent, run, i, far > kept_far ? displaced : kept);
  return true;
}

[[gnu::noinline]] static void record_singly(const Sweep *sweep, Chunk *chunk,
                                            AccessClass access_class, ptrdiff_t first,
                                            ptrdiff_t step, Cells own) {
  for (int k = 0; k < VECTOR_CELLS; k++)
    record_cell(sweep, chunk, access_class, (size_t)(first + k * step), own[k]);
}

INLINE void record_run(const Sweep *sweep, Chunk *chunk, AccessClass access_class, Run run) {
  ShadowCells cells = chunk->cells[access_class];
  FOR_EACH_VECTOR (i, run) {
    if (access_class == PLAIN_WRITE || keep_farthest(&sweep->ranks, &cells, run, i)) {
      store_cells(cells.newest, run, i, own_cells(run, i));
      continue;
    }
    record_singly(sweep, chunk, access_class, run.first + i * run.step, run.step,
                  own_cells(run, i));
    cells = chunk->cells[access_class];
  }
}

// The strip's cells make one run if it leaves no gaps. Else there is a run for each part of an
// element: for the first cell of each thread, for the second, and so on.
INLINE Run run_of(const Sweep *sweep, Strip strip, bool is_dense, unsigned shift, unsigned part) {
  Run run = {(strip.offset >> shift) + part, sweep->access->stride >> shift, strip.count, 0,
             cell_of_thread(sweep->entry, strip.thread)};
  if (!is_dense) return run;
  unsigned cells_shift = (unsigned)__builtin_ctz(sweep->size) - shift;
  return (Run){run.first, 1, strip.count << cells_shift, cells_shift, run.own};
}

#define FOR_EACH_PART(part, sweep, is_dense, shift)                                                \
  for (unsigned part = 0; part < ((is_dense) ? 1 : (sweep)->size >> (shift)); part++)

INLINE bool sweep_runs(Sweep *sweep, AccessClass access_class, Strip strip, bool is_dense) {
  unsigned bits = strip.offset | (unsigned)sweep->access->stride | sweep->size;
  FOR_EACH_ARRAY (array, shift, strip.chunk, classes_to_check(sweep, strip.chunk, access_class)) {
    if (bits & ((1U << shift) - 1)) {
      if (!precede_all_lanes(sweep, array, shift, strip)) return false;
      continue;
    }
    FOR_EACH_PART (part, sweep, is_dense, shift)
      if (!run_is_ordered(sweep, array, run_of(sweep, strip, is_dense, shift, part))) return false;
  }
  unsigned shift =
      chunk_prepare(sweep->access->object, strip.chunk, access_class, bits, sweep->stamping_floor)
          ->shift;
  FOR_EACH_PART (part, sweep, is_dense, shift)
    record_run(sweep, strip.chunk, access_class, run_of(sweep, strip, is_dense, shift, part));
  return true;
}

// The whole access.

typedef enum Shape { SCATTERED, BROADCAST, DENSE, STRIDED } Shape;

// Ranges pay only if several lanes of each share a chunk.
static Shape shape_of(const Access *access) {
  uint64_t size = access->size, stride = (uint64_t)llabs(access->stride);
  if (!access->row_shift) return SCATTERED;
  if (!stride) return BROADCAST;
  if (stride < size || stride > CHUNK_BYTES / VECTOR_CELLS) return SCATTERED;
  return access->stride == (int64_t)size && !(size & (size - 1)) ? DENSE : STRIDED;
}

// Scattered lanes often stay in one chunk, and are the first to touch their cells since the floor.
// This is such a chunk, if it has a cell for each element and nothing else to look at.
typedef struct QuietChunk {
  uint64_t start; // far from every offset, if there is none
  Cell *newest;
} QuietChunk;

INLINE QuietChunk quiet_chunk_at(const Sweep *sweep, AccessClass access_class, uint64_t place) {
  const Chunk *chunk = &sweep->chunks[place >> CHUNK_SHIFT];
  const ShadowCells *cells = &chunk->cells[access_class];
  if (classes_to_check(sweep, chunk, access_class) & ~(1U << access_class) ||
      sweep->size != 1U << cells->shift)
    return (QuietChunk){UINT64_MAX / 2, nullptr};
  return (QuietChunk){place & -(uint64_t)CHUNK_BYTES, cells->newest};
}

INLINE unsigned sweep_lanes_of_class(Sweep *sweep, AccessClass access_class,
                                     const LaneMask *lanes) {
  const Access access = *sweep->access; // a copy can stay in registers
  unsigned size_shift = (unsigned)__builtin_ctz(sweep->size);
  uint64_t outside = ~(uint64_t)(CHUNK_BYTES - sweep->size);
  QuietChunk quiet = {UINT64_MAX / 2, nullptr};
  for (unsigned first = 0; first < GANG_LANES; first += 64)
    for (uint64_t rest = lanes->pair[first / 64]; rest; rest &= rest - 1) {
      unsigned lane = first + (unsigned)__builtin_ctzll(rest), thread = sweep->first_thread + lane;
      uint64_t place = access_offset(&access, lane), offset = place - quiet.start;
      if (!(offset & outside) && quiet.newest[offset >> size_shift] < sweep->order.floor) {
        quiet.newest[offset >> size_shift] = cell_of_thread(sweep->entry, thread);
        continue;
      }
      if (place % CHUNK_BYTES + sweep->size > CHUNK_BYTES
              ? !sweep_across_chunks(sweep, access_class, place, thread)
              : !sweep_bytes(sweep, access_class, place, sweep->size, thread))
        return lane;
      quiet = quiet_chunk_at(sweep, access_class, place);
    }
  return GANG_LANES;
}

[[gnu::noinline]] static unsigned sweep_lanes(Sweep *sweep, AccessClass access_class,
                                              const LaneMask *lanes) {
  if (access_class == PLAIN_READ) return sweep_lanes_of_class(sweep, PLAIN_READ, lanes);
  return access_class == PLAIN_WRITE ? sweep_lanes_of_class(sweep, PLAIN_WRITE, lanes)
                                     : sweep_lanes_of_class(sweep, STRONG_WRITE, lanes);
}

// How many of these lanes are in the first one's chunk; or 1, if that lies in two.
INLINE unsigned lanes_in_chunk(const Sweep *sweep, unsigned offset, unsigned count) {
  int stride = (int)sweep->access->stride;
  unsigned last = CHUNK_BYTES - sweep->size;
  if (offset > last) return 1;
  if (offset + (unsigned)(stride * (int)(count - 1)) <= last) return count;
  return (stride > 0 ? last - offset : offset) / (unsigned)abs(stride) + 1;
}

INLINE bool sweep_strip(Sweep *sweep, AccessClass access_class, Shape shape, Strip strip) {
  if (!strip.chunk || strip.count < (shape == BROADCAST ? 2 : VECTOR_CELLS)) return false;
  return shape == BROADCAST ? sweep_broadcast(sweep, access_class, strip)
                            : sweep_runs(sweep, access_class, strip, shape == DENSE);
}

INLINE unsigned sweep_rows(Sweep *sweep, AccessClass access_class, Shape shape) {
  const Access *access = sweep->access;
  const LaneMask idle = {.all = ~access->lanes.all};
  unsigned row_lanes = 1U << access->row_shift;
  for (unsigned lane = mask_next(&access->lanes, 0); lane < GANG_LANES;
       lane = mask_next(&access->lanes, lane))
    for (unsigned end = mask_next(&idle, lane), count; lane < end; lane += count) {
      uint64_t place = access_offset(access, lane);
      count = MIN(end - lane, row_lanes - (lane & (row_lanes - 1)));
      count = lanes_in_chunk(sweep, place % CHUNK_BYTES, count);
      Strip strip = {chunk_at(sweep, access_class, place), place % CHUNK_BYTES,
                     sweep->first_thread + lane, count};
      if (sweep_strip(sweep, access_class, shape, strip)) continue;
      LaneMask lanes = mask_without(mask_below(lane + count), mask_below(lane));
      unsigned left = sweep_lanes(sweep, access_class, &lanes);
      if (left < GANG_LANES) return left;
    }
  return GANG_LANES;
}

#define DEFINE_SWEEP(name, access_class, shape)                                                    \
  static unsigned name(Sweep *sweep) { return sweep_rows(sweep, access_class, shape); }

DEFINE_SWEEP(read_broadcast, PLAIN_READ, BROADCAST)
DEFINE_SWEEP(read_dense, PLAIN_READ, DENSE)
DEFINE_SWEEP(read_strided, PLAIN_READ, STRIDED)
DEFINE_SWEEP(write_dense, PLAIN_WRITE, DENSE)
DEFINE_SWEEP(write_strided, PLAIN_WRITE, STRIDED)
DEFINE_SWEEP(update_broadcast, STRONG_WRITE, BROADCAST)
DEFINE_SWEEP(update_dense, STRONG_WRITE, DENSE)

// Null where the lanes go one by one.
static unsigned (*const SWEEPS[ACCESS_CLASS_COUNT][STRIDED + 1])(Sweep *) = {
    [PLAIN_READ] = {[BROADCAST] = read_broadcast, [DENSE] = read_dense, [STRIDED] = read_strided},
    [PLAIN_WRITE] = {[DENSE] = write_dense, [STRIDED] = write_strided},
    [STRONG_WRITE] = {[BROADCAST] = update_broadcast, [DENSE] = update_dense}};

#define JOIN(name, set) name##_##set
#define FOR_SET(name, set) JOIN(name, set)

unsigned FOR_SET(sweep_access, INSTRUCTION_SET)(const BlockState *block, const Access *access,
                                                AccessClass access_class, Stamp stamp,
                                                unsigned first_thread) {
  if (access->size >= CHUNK_BYTES) return 0;
  Sweep sweep; // most of it is filled in at the first chunk
  sweep.block = block;
  sweep.access = access;
  sweep.first_thread = first_thread;
  sweep.size = (unsigned)access->size;
  sweep.stamp = stamp;
  sweep.chunks = shadow_of(access->object)->chunks;
  sweep.entered = sweep.table = nullptr;
  typeof(**SWEEPS) by_rows = SWEEPS[access_class][shape_of(access)];
  return by_rows ? by_rows(&sweep) : sweep_lanes(&sweep, access_class, &access->lanes);
}
