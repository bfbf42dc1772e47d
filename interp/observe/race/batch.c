// Holds a batch against the cells of its chunk, a thread at a time.
#include "interp/observe/race/batch.h"

#include "interp/base/containers.h"
#include "interp/observe/race/judge.h"
#include "interp/observe/race/record.h"
#include "interp/observe/race/signal.h"
#include "interp/observe/race/unused.h"
#include "interp/observe/race/volatile.h"

static Cell cell_of(const LaneBatch *batch, const ThreadPlace *place) {
  return cell_of_thread(batch->entry, place->thread);
}

// For a stamp in this cell that the shortcut could not clear.
static Verdict examine(LaneBatch *batch, const ThreadPlace *place, AccessClass access_class,
                       unsigned index, Stamp earlier) {
  unsigned start = index << batch->chunk->cells[access_class].shift;
  return judge_conflict(batch, place->thread, place->offset > start ? place->offset : start,
                        access_class, earlier);
}

static void check_cells(LaneBatch *batch, AccessClass access_class, const Cell *cells) {
  Shortcut shortcut = batch_shortcut(batch);
  const StampTable *table = batch->chunk->table;
  unsigned shift = batch->chunk->cells[access_class].shift;
  FOR_EACH_PLACE (place, batch)
    FOR_EACH_CELL (index, place->offset, batch->size, shift) {
      Stamp earlier = cell_stamp(table, cells[index]);
      if (!shortcut_orders(shortcut, place->thread, earlier))
        examine(batch, place, access_class, index, earlier);
    }
}

// A bit for each class whose cells may not all be ordered before the batch. Asynchronous work may
// need a proxy fence after an earlier phase of its launch.
static unsigned classes_to_check(const LaneBatch *batch) {
  bool trusts_floor = !batch_is_asynchronous(batch) || !batch->block->phases_passed;
  return chunk_classes_above(batch->chunk, trusts_floor ? batch->chunk->table->bounds.floor : 1);
}

static void check_class(LaneBatch *batch, AccessClass access_class) {
  if (!(classes_to_check(batch) >> access_class & 1)) return;
  const ShadowCells *cells = chunk_cells(batch->chunk, access_class);
  check_cells(batch, access_class, cells->newest);
  if (cells->concurrent && access_class != PLAIN_WRITE)
    check_cells(batch, access_class, cells->concurrent);
}

// Returns the cells of the batch's class, none of which a thread covers only in part.
static ShadowCells *prepare_cells(const LaneBatch *batch) {
  // The last cell of an object may reach past its end.
  bool to_the_end = batch->count == 1 && batch->places->offset + batch->size == batch->chunk->bytes;
  return chunk_prepare(batch->object, batch->chunk, batch->access_class,
                       batch->offset_bits | (to_the_end ? 0 : batch->size),
                       stamping_floor(batch->chunk->table));
}

// Checks a plain write against the one in this cell. Returns the mark, if any, for its own.
static Cell examine_write(LaneBatch *batch, const ThreadPlace *place, unsigned index, Cell cell) {
  Stamp earlier = cell_stamp(batch->chunk->table, cell);
  if (shortcut_orders(batch_shortcut(batch), place->thread, earlier) ||
      examine(batch, place, PLAIN_WRITE, index, earlier) != SAME_VALUE)
    return 0;
  if (!(cell & CELL_MARK)) chunk_concurrent(batch->chunk, PLAIN_WRITE)[index] = cell;
  thread_state(batch->block, place->thread)->clocks.rewrote = true;
  mask_add(&batch->rewriting, place->thread - batch->first_thread);
  return CELL_MARK;
}

// Checks and records in one pass, since lanes of one store can race with each other.
static void write_plainly(LaneBatch *batch) {
  const ShadowCells *cells = prepare_cells(batch);
  FOR_EACH_PLACE (place, batch)
    FOR_EACH_CELL (index, place->offset, batch->size, cells->shift)
      cells->newest[index] =
          cell_of(batch, place) | examine_write(batch, place, index, cells->newest[index]);
}

// Records an access of a class that many threads may make at once without a race.
static void record_shared_access(const LaneBatch *batch) {
  bool is_first = batch->count == 1 && !batch_is_asynchronous(batch) &&
                  !(classes_to_check(batch) >> batch->access_class & 1);
  unsigned shift = prepare_cells(batch)->shift;
  if (is_first) { // as when a copy reads the whole chunk
    Cell *newest = batch->chunk->cells[batch->access_class].newest,
         own = cell_of(batch, batch->places);
    FOR_EACH_CELL (index, batch->places->offset, batch->size, shift) newest[index] = own;
    return;
  }
  FOR_EACH_PLACE (place, batch)
    FOR_EACH_CELL (index, place->offset, batch->size, shift)
      record_in_cell(batch->block, batch->chunk, batch->access_class, index, cell_of(batch, place));
}

// Marks the strong reads of the bytes that are written: they did not see this write.
static void outdate_reads(const LaneBatch *batch, Cell *cells) {
  if (!cells) return;
  FOR_EACH_PLACE (place, batch)
    FOR_EACH_CELL (index, place->offset, batch->size, batch->chunk->cells[STRONG_READ].shift)
      cells[index] |= CELL_MARK;
}

static Signal signal_of(const LaneBatch *batch, unsigned offset) {
  return (Signal){.object = batch->object,
                  .chunk = batch->chunk,
                  .offset = batch->chunk_start + offset,
                  .order = batch->site.order,
                  .scope = batch->site.scope,
                  .reads = batch->observes,
                  .writes = batch->access_class == STRONG_WRITE,
                  .replaces = batch->site.kind == ACCESS_WRITE && batch->size >= 4};
}

static void note_flag(const LaneBatch *batch, unsigned thread, unsigned offset, Stamp flag) {
  BlockState *block = batch->block;
  if (!block->flags) block->flags = allocate_zeroed(block->warp_count * WARP_SIZE, sizeof(Stamp));
  if (!batch->site.is_data || !block->flags[thread]) block->flags[thread] = flag;
  if (batch->site.idioms & IDIOM_STEERS)
    volatile_note_signal(block, batch_stamp(batch, thread), flag);
  if (stamp_epoch(block->history, flag)->work != block->epoch.work &&
      stamp_ordering(block, thread, flag) != ORDERED) {
    Signal signal = signal_of(batch, offset);
    order_note_foreign_flag(block, &signal);
  }
}

// Remembers whose strong writes the threads have read, as flags that they may have waited for.
static void note_flags(const LaneBatch *batch) {
  BlockState *block = batch->block;
  const ShadowCells *writes = &batch->chunk->cells[STRONG_WRITE];
  block->has_polled |= batch->site.pattern != VOLATILE_DATA;
  if (!writes->newest) return;
  Shortcut shortcut = block_shortcut(block);
  FOR_EACH_PLACE (place, batch) {
    Stamp flag = cell_stamp(batch->chunk->table, writes->newest[place->offset >> writes->shift]);
    if (!shortcut_orders(shortcut, place->thread, flag))
      note_flag(batch, place->thread, place->offset, flag);
  }
}

// Whether some thread left the stamp by the batch's instruction, at its time.
static bool is_of_batch(const LaneBatch *batch, Stamp stamp) {
  return stamp == batch_stamp(batch, stamp_thread(stamp));
}

// An atomic whose result is used has seen the strong writes before it. Whatever follows it follows
// them too, so no second stamp is kept.
static void record_observing_update(LaneBatch *batch) {
  const ShadowCells *cells = prepare_cells(batch);
  bool steers = batch->site.idioms & IDIOM_STEERS;
  FOR_EACH_PLACE (place, batch)
    FOR_EACH_CELL (index, place->offset, batch->size, cells->shift) {
      // The lanes of one instruction take turns, so one may signal the next.
      Stamp seen = steers ? cell_stamp(batch->chunk->table, cells->newest[index]) : 0;
      if (is_of_batch(batch, seen) && stamp_thread(seen) != place->thread)
        note_flag(batch, place->thread, place->offset, seen);
      cells->newest[index] = cell_of(batch, place);
      if (cells->concurrent) cells->concurrent[index] = 0;
    }
}

// Checks and records in one pass, since lanes of one store can race with each other.
static void write_volatile_data(LaneBatch *batch) {
  const ShadowCells *cells = prepare_cells(batch);
  FOR_EACH_PLACE (place, batch)
    FOR_EACH_CELL (index, place->offset, batch->size, cells->shift) {
      Stamp earlier = cell_stamp(batch->chunk->table, cells->newest[index]);
      if (is_of_batch(batch, earlier)) examine(batch, place, STRONG_WRITE, index, earlier);
      record_in_cell(batch->block, batch->chunk, STRONG_WRITE, index, cell_of(batch, place));
    }
}

static void send_signals(const LaneBatch *batch) {
  Signal signal = signal_of(batch, 0);
  if (batch->site.pattern >= OF_MBARRIER || !order_may_signal(batch->block, &signal)) return;
  FOR_EACH_PLACE (place, batch)
    FOR_EACH_CELL (word, place->offset, batch->size, 2) {
      signal.offset = batch->chunk_start + word * 4ULL;
      order_signal(batch->block, place->thread, &signal);
    }
}

bool may_race_with_strong(const BlockState *block, const Object *object, const AccessSite *site) {
  if (site->order == ORDER_VOLATILE) return true;
  uint32_t devices = block->work->world->devices;
  MemoryScope needed = devices & (devices - 1) ? SCOPE_SYSTEM : SCOPE_DEVICE;
  if (object->kind == OBJECT_SHARED) needed = block->cluster ? SCOPE_CLUSTER : SCOPE_BLOCK;
  return site->scope < needed;
}

static bool is_judged_as_data(const LaneBatch *batch) {
  return batch->site.order == ORDER_VOLATILE &&
         (batch->site.is_claimed || batch->block->work->world->is_strict);
}

static void access_strongly(LaneBatch *batch) {
  bool writes = batch->access_class == STRONG_WRITE;
  chunk_forget_repeats(batch->chunk);
  if (batch->observes) note_flags(batch);
  // This comes before the checks, since what an acquire picks up happens before the access itself.
  send_signals(batch);
  check_class(batch, PLAIN_WRITE);
  if (writes) check_class(batch, PLAIN_READ);
  batch->chunk->strong_may_race |= may_race_with_strong(batch->block, batch->object, &batch->site);
  if (batch->chunk->strong_may_race) {
    check_class(batch, STRONG_WRITE);
    if (writes) check_class(batch, STRONG_READ);
  }
  if (writes && batch->observes)
    record_observing_update(batch);
  else if (writes && is_judged_as_data(batch))
    write_volatile_data(batch);
  else
    record_shared_access(batch);
  if (!writes) return;
  outdate_reads(batch, batch->chunk->cells[STRONG_READ].newest);
  outdate_reads(batch, batch->chunk->cells[STRONG_READ].concurrent);
}

void batch_check(LaneBatch *batch) {
  if (batch->block->held_copies) unused_note_reads(batch);
  if (batch->access_class == PLAIN_WRITE) {
    write_plainly(batch);
    for (AccessClass access_class = PLAIN_READ; access_class < ACCESS_CLASS_COUNT; access_class++)
      check_class(batch, access_class);
  } else if (batch->access_class == PLAIN_READ) {
    check_class(batch, PLAIN_WRITE);
    check_class(batch, STRONG_WRITE);
    record_shared_access(batch);
  } else {
    access_strongly(batch);
  }
}

void batch_replace_chunk(LaneBatch *batch) {
  if (classes_to_check(batch)) batch_check(batch);
  chunk_forget(batch->chunk);
  prepare_cells(batch)->newest[0] = cell_of(batch, batch->places);
}
