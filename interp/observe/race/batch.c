// Holds a batch against the cells of its chunk. Each loop over the threads is short and does one
// thing, since these loops are most of a checked kernel's time.
#include "interp/observe/race/batch.h"

#include "interp/base/containers.h"
#include "interp/observe/race/host.h"
#include "interp/observe/race/judge.h"
#include "interp/observe/race/signal.h"
#include "interp/observe/race/unused.h"
#include "interp/observe/race/volatile.h"

// Whether each range is one thread within one cell, so that a single loop will do.
static bool is_cell_by_cell(const LaneBatch *batch, unsigned shift) {
  unsigned size = batch->size;
  return batch->is_scattered && size <= 1U << shift && !((batch->offset_bits | size) & (size - 1));
}

// Whether the range's threads touch neighbouring cells, one whole cell each.
static bool has_cell_each(const LaneBatch *batch, const ThreadRange *range, unsigned shift) {
  return batch->stride == 1 << shift && batch->size == 1U << shift &&
         !(range->offset % batch->size);
}

// Whether the shortcut clears all the cells of a range that leaves no gaps. That is the usual case,
// and it takes one look at each cell however many threads share it.
static inline bool range_is_ordered(const LaneBatch *batch, const ThreadRange *range,
                                    Shortcut shortcut, const Stamp *cells, unsigned shift) {
  unsigned others = range->end - range->first - 1U;
  if (!others || (batch->stride && batch->stride != (int)batch->size)) return false;
  // A stamp of a thread's own is cleared only where no other thread touches its cell.
  unsigned owner = has_cell_each(batch, range, shift) ? range->first : MAX_BLOCK_THREADS;
  FOR_EACH_CELL (cell, range->offset, others * (unsigned)batch->stride + batch->size, shift) {
    if (!shortcut_orders(shortcut, owner++, cells[cell])) return false;
  }
  return true;
}

// Records a range at one stroke, if it has a cell for each thread and follows all that is in them.
static inline bool overwrite_range(const LaneBatch *batch, const ThreadRange *range,
                                   Shortcut shortcut, Stamp *cells, unsigned shift) {
  if (range->end - range->first == 1 || !has_cell_each(batch, range, shift) ||
      !range_is_ordered(batch, range, shortcut, cells, shift))
    return false;
  Stamp stamp = batch_stamp(batch, range->first);
  cells += range->offset >> shift;
  for (size_t i = 0, count = range->end - range->first; i < count; i++)
    cells[i] = stamp + (i << STAMP_THREAD_SHIFT);
  return true;
}

// The slow path, for a stamp in this cell that the shortcut could not clear.
[[gnu::noinline]] static Verdict examine(LaneBatch *batch, unsigned thread, unsigned offset,
                                         AccessClass access_class, unsigned cell, Stamp earlier) {
  unsigned cell_start = cell << batch->chunk->shifts[access_class];
  return judge_conflict(batch, thread, offset > cell_start ? offset : cell_start, access_class,
                        earlier);
}

static void check_cells(LaneBatch *batch, AccessClass access_class, const Stamp *cells) {
  Shortcut shortcut = batch_shortcut(batch);
  unsigned shift = batch->chunk->shifts[access_class];
  if (shift == CHUNK_SHIFT && cells[0] < shortcut.horizon) return;
  if (is_cell_by_cell(batch, shift)) {
    FOR_EACH_RANGE (range, batch) {
      unsigned cell = range->offset >> shift;
      if (!shortcut_orders(shortcut, range->first, cells[cell]))
        examine(batch, range->first, range->offset, access_class, cell, cells[cell]);
    }
    return;
  }
  FOR_EACH_RANGE (range, batch) {
    if (range_is_ordered(batch, range, shortcut, cells, shift)) continue;
    FOR_EACH_THREAD (thread, offset, range, batch)
      FOR_EACH_CELL (cell, offset, batch->size, shift) {
        if (!shortcut_orders(shortcut, thread, cells[cell]))
          examine(batch, thread, offset, access_class, cell, cells[cell]);
      }
  }
}

static inline void check_class(LaneBatch *batch, AccessClass access_class) {
  const ShadowCells *shadow = &batch->chunk->cells[access_class];
  if (shadow->newest) check_cells(batch, access_class, shadow->newest);
  if (shadow->concurrent && access_class != PLAIN_WRITE)
    check_cells(batch, access_class, shadow->concurrent);
}

// Returns the newest stamps of the batch's class, in cells that no thread covers only in part.
static inline Stamp *prepare_cells(const LaneBatch *batch) {
  // The last cell of an object may reach past its end.
  const ThreadRange *range = batch->ranges;
  bool to_the_end = range->offset + batch->size == batch->chunk->bytes && batch->range_count == 1 &&
                    range->end - range->first == 1;
  unsigned bits = batch->offset_bits | (to_the_end ? 0 : batch->size) | CHUNK_BYTES;
  unsigned shift = (unsigned)__builtin_ctz(bits);
  ShadowCells *shadow = &batch->chunk->cells[batch->access_class];
  if (!shadow->newest || shift < batch->chunk->shifts[batch->access_class])
    chunk_refine(batch->chunk, batch->access_class, shift);
  return shadow->newest;
}

// Checks a plain write against one that the shortcut could not clear. Returns the mark, if any, for
// its stamp.
static Stamp examine_write(LaneBatch *batch, unsigned thread, unsigned offset, unsigned cell,
                           Stamp earlier) {
  if (examine(batch, thread, offset, PLAIN_WRITE, cell, earlier) != SAME_VALUE) return 0;
  if (!(earlier & STAMP_MARK)) chunk_concurrent(batch->chunk, PLAIN_WRITE)[cell] = earlier;
  thread_state(batch->block, thread)->clocks.rewrote = true;
  mask_add(&batch->rewriting, thread - batch->first_thread);
  return STAMP_MARK;
}

static inline void write_cell(LaneBatch *batch, Shortcut shortcut, Stamp *cells, unsigned cell,
                              unsigned thread, unsigned offset) {
  Stamp stamp = batch_stamp(batch, thread);
  if (!shortcut_orders(shortcut, thread, cells[cell]))
    stamp |= examine_write(batch, thread, offset, cell, cells[cell]);
  cells[cell] = stamp;
}

// Checks and records in one pass, since lanes of one store can race with each other.
static void write_plainly(LaneBatch *batch) {
  Stamp *cells = prepare_cells(batch);
  Shortcut shortcut = batch_shortcut(batch);
  unsigned shift = batch->chunk->shifts[PLAIN_WRITE];
  if (is_cell_by_cell(batch, shift)) {
    FOR_EACH_RANGE (range, batch)
      write_cell(batch, shortcut, cells, range->offset >> shift, range->first, range->offset);
    return;
  }
  FOR_EACH_RANGE (range, batch) {
    if (overwrite_range(batch, range, shortcut, cells, shift)) continue;
    FOR_EACH_THREAD (thread, offset, range, batch)
      FOR_EACH_CELL (cell, offset, batch->size, shift)
        write_cell(batch, shortcut, cells, cell, thread, offset);
  }
}

// Decides whether `displaced`, which is not known to be ordered before `stamp`, is kept as the
// cell's concurrent access.
[[gnu::noinline]] static void keep_if_concurrent(const LaneBatch *batch, unsigned cell,
                                                 Stamp displaced, Stamp stamp) {
  const BlockState *block = batch->block;
  unsigned thread = stamp_thread(stamp);
  uint32_t actor = stamp_epoch(block->history, displaced)->actor;
  if (actor && actor == stamp_epoch(block->history, stamp)->actor) return; // its work ends in order
  if (stamp_time(displaced) != block->now && stamp_ordering(block, thread, displaced) == ORDERED)
    return;
  Stamp *concurrent = &chunk_concurrent(batch->chunk, batch->access_class)[cell];
  if (shortcut_orders(block_shortcut(block), thread, *concurrent) ||
      stamp_distance(block->history, displaced, stamp) >
          stamp_distance(block->history, *concurrent, stamp) ||
      stamp_ordering(block, thread, *concurrent) == ORDERED)
    *concurrent = displaced;
}

static inline void record_in_cell(const LaneBatch *batch, Shortcut shortcut, ShadowCells *shadow,
                                  unsigned cell, unsigned thread) {
  Stamp displaced = shadow->newest[cell];
  Stamp stamp = shadow->newest[cell] = batch_stamp(batch, thread);
  if (shortcut_orders(shortcut, thread, displaced)) return;
  // Mostly all three stamps have one time. Then the thread that is farther away is kept.
  if (!shadow->concurrent || stamp_time((displaced ^ stamp) | (shadow->concurrent[cell] ^ stamp)))
    keep_if_concurrent(batch, cell, displaced, stamp);
  else if ((displaced ^ stamp) > (shadow->concurrent[cell] ^ stamp))
    shadow->concurrent[cell] = displaced;
}

// Records an access of a class that many threads may make at once without a race.
static void record_shared_access(LaneBatch *batch) {
  Stamp *cells = prepare_cells(batch);
  ShadowCells *shadow = &batch->chunk->cells[batch->access_class];
  Shortcut shortcut = batch_shortcut(batch);
  unsigned shift = batch->chunk->shifts[batch->access_class];
  if (is_cell_by_cell(batch, shift)) {
    FOR_EACH_RANGE (range, batch)
      record_in_cell(batch, shortcut, shadow, range->offset >> shift, range->first);
    return;
  }
  FOR_EACH_RANGE (range, batch) {
    if (overwrite_range(batch, range, shortcut, cells, shift)) continue;
    FOR_EACH_THREAD (thread, offset, range, batch)
      FOR_EACH_CELL (cell, offset, batch->size, shift)
        record_in_cell(batch, shortcut, shadow, cell, thread);
  }
}

// Marks the strong reads of the bytes that are written: they did not see this write.
static void outdate_reads(const LaneBatch *batch, Stamp *cells) {
  if (!cells) return;
  FOR_EACH_RANGE (range, batch)
    FOR_EACH_THREAD (thread, offset, range, batch)
      FOR_EACH_CELL (cell, offset, batch->size, batch->chunk->shifts[STRONG_READ]) {
        cells[cell] |= STAMP_MARK;
      }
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
  const Stamp *writes = batch->chunk->cells[STRONG_WRITE].newest;
  block->has_polled |= batch->site.pattern != VOLATILE_DATA;
  if (!writes) return;
  Shortcut shortcut = block_shortcut(block);
  FOR_EACH_RANGE (range, batch)
    FOR_EACH_THREAD (thread, offset, range, batch) {
      Stamp flag = writes[offset >> batch->chunk->shifts[STRONG_WRITE]];
      if (!shortcut_orders(shortcut, thread, flag)) note_flag(batch, thread, offset, flag);
    }
}

// Whether some thread left the stamp by the batch's instruction, at its time.
static bool is_of_batch(const LaneBatch *batch, Stamp stamp) {
  return stamp == batch_stamp(batch, stamp_thread(stamp));
}

// An atomic whose result is used has seen the strong writes before it. Whatever follows it follows
// them too, so no second stamp is kept.
static void record_observing_update(LaneBatch *batch) {
  Stamp *cells = prepare_cells(batch);
  Stamp *concurrent = batch->chunk->cells[STRONG_WRITE].concurrent;
  bool steers = batch->site.idioms & IDIOM_STEERS;
  FOR_EACH_RANGE (range, batch)
    FOR_EACH_THREAD (thread, offset, range, batch)
      FOR_EACH_CELL (cell, offset, batch->size, batch->chunk->shifts[STRONG_WRITE]) {
        Stamp stamp = batch_stamp(batch, thread), seen = cells[cell];
        // The lanes of one instruction take turns, so one may signal the next.
        if (steers && seen != stamp && is_of_batch(batch, seen))
          note_flag(batch, thread, offset, seen);
        cells[cell] = stamp;
        if (concurrent) concurrent[cell] = 0;
      }
}

// Checks and records in one pass, since lanes of one store can race with each other.
static void write_volatile_data(LaneBatch *batch) {
  prepare_cells(batch);
  ShadowCells *shadow = &batch->chunk->cells[STRONG_WRITE];
  Shortcut shortcut = batch_shortcut(batch);
  FOR_EACH_RANGE (range, batch)
    FOR_EACH_THREAD (thread, offset, range, batch)
      FOR_EACH_CELL (cell, offset, batch->size, batch->chunk->shifts[STRONG_WRITE]) {
        Stamp earlier = shadow->newest[cell];
        if (is_of_batch(batch, earlier))
          examine(batch, thread, offset, STRONG_WRITE, cell, earlier);
        record_in_cell(batch, shortcut, shadow, cell, thread);
      }
}

static void send_signals(const LaneBatch *batch) {
  Signal signal = signal_of(batch, 0);
  if (batch->site.pattern >= OF_MBARRIER || !order_may_signal(batch->block, &signal)) return;
  FOR_EACH_RANGE (range, batch)
    FOR_EACH_THREAD (thread, offset, range, batch)
      FOR_EACH_CELL (word, offset, batch->size, 2) {
        signal.offset = batch->chunk_start + word * 4ULL;
        order_signal(batch->block, thread, &signal);
      }
}

static bool may_race_with_strong(const LaneBatch *batch) {
  if (batch->site.order == ORDER_VOLATILE) return true;
  uint32_t devices = batch->block->work->world->devices;
  MemoryScope needed = devices & (devices - 1) ? SCOPE_SYSTEM : SCOPE_DEVICE;
  if (batch->object->kind == OBJECT_SHARED)
    needed = batch->block->cluster ? SCOPE_CLUSTER : SCOPE_BLOCK;
  return batch->site.scope < needed;
}

static bool is_judged_as_data(const LaneBatch *batch) {
  return batch->site.order == ORDER_VOLATILE &&
         (batch->site.is_claimed || batch->block->work->world->is_strict);
}

static void access_strongly(LaneBatch *batch) {
  bool writes = batch->access_class == STRONG_WRITE;
  if (batch->observes) note_flags(batch);
  // This comes before the checks, since what an acquire picks up happens before the access itself.
  send_signals(batch);
  check_class(batch, PLAIN_WRITE);
  if (writes) check_class(batch, PLAIN_READ);
  batch->chunk->strong_may_race |= may_race_with_strong(batch);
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

void batch_replace_chunk(const LaneBatch *batch) {
  chunk_forget(batch->chunk);
  prepare_cells(batch)[0] = batch_stamp(batch, batch->ranges[0].first);
}
