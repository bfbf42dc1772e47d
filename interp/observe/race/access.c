// Checks accesses against the shadow, and records them in it. The lanes of an access are taken in
// batches that fall in one chunk, so that the loops over lanes are short and do one thing each.
#include "interp/observe/race/access.h"

#include "interp/base/containers.h"
#include "interp/observe/race/explain.h"
#include "interp/observe/race/flight.h"
#include "interp/observe/race/host.h"

// Lanes mostly race alike, so they are reported together.
typedef struct Pending {
  Race race;
  LaneMask lanes;
} Pending;

typedef struct LaneBatch {
  BlockState *block;
  Object *object;
  AccessSite site;
  AccessClass access_class;
  Stamp stamp;   // but for the thread
  bool observes; // a strong access whose thread uses the value that it reads
  const LaneMask *unchanged;
  unsigned first_thread;

  Chunk *chunk;
  uint64_t chunk_start;
  unsigned size, count;
  unsigned offset_bits; // all the offsets, or-ed
  uint16_t offsets[GANG_LANES], threads[GANG_LANES];
  LaneMask rewriting; // the lanes that repeat the value of a write that they race with

  Pending error, warning;
} LaneBatch;

static Stamp stamp_of(const LaneBatch *batch, unsigned entry) {
  return batch->stamp | (Stamp)batch->threads[entry] << STAMP_THREAD_SHIFT;
}

static unsigned lane_of(const LaneBatch *batch, unsigned entry) {
  return batch->threads[entry] - batch->first_thread;
}

// Visits the cells that an entry of the batch covers.
#define FOR_EACH_CELL(cell, offset, size, shift)                                                   \
  for (unsigned cell = (unsigned)(offset) >> (shift),                                              \
                cell##_last = ((offset) + (size) - 1U) >> (shift);                                 \
       cell <= cell##_last; cell++)

static void flush_race(Pending *pending) {
  if (pending->race.verdict != HARMLESS) race_report(&pending->race, mask_count(&pending->lanes));
  pending->race.verdict = HARMLESS;
}

// The error goes first, since it makes a warning on its line needless.
static void report_pending(LaneBatch *batch) {
  flush_race(&batch->error);
  flush_race(&batch->warning);
}

static bool scope_includes(const History *history, Stamp own, Stamp other) {
  const AccessSite *site = stamp_site(history, own);
  if (site->scope == SCOPE_SYSTEM) return true;
  if (site->scope == SCOPE_DEVICE)
    return stamp_work(history, own)->device == stamp_work(history, other)->device;
  return site->scope == SCOPE_BLOCK && stamp_distance(history, own, other) <= SAME_BLOCK;
}

// A strong write is ordered before what follows a strong read of it, even with no fence.
static bool has_observed(const LaneBatch *batch, unsigned thread, unsigned offset) {
  const ShadowCells *reads = &batch->chunk->cells[STRONG_READ];
  if (!reads->newest) return false;
  unsigned cell = offset >> batch->chunk->shifts[STRONG_READ];
  Stamp stamps[] = {reads->newest[cell], reads->concurrent ? reads->concurrent[cell] : 0};
  unsigned fresh = 0;
  for (int i = 0; i < 2; i++) {
    if (!stamps[i] || stamps[i] & STAMP_MARK) continue;
    if (stamp_ordering(batch->block, thread, stamps[i]) != UNORDERED) return true;
    fresh++;
  }
  // This thread's own read may be one that the shadow had no room for.
  return fresh == 2 && batch->block->has_polled;
}

// Of many writes of one value, a reader need only follow one.
static bool follows_same_value(const LaneBatch *batch, unsigned thread, unsigned offset) {
  const Stamp *firsts = batch->chunk->cells[PLAIN_WRITE].concurrent;
  return thread_rewrote(batch->block, thread) ||
         stamp_ordering(batch->block, thread,
                        firsts[offset >> batch->chunk->shifts[PLAIN_WRITE]]) == ORDERED;
}

static bool either_is(const AccessSite *first, const AccessSite *second, AccessPattern pattern) {
  return first->pattern == pattern || second->pattern == pattern;
}

static Verdict judge_strong_pair(const LaneBatch *batch, unsigned offset, Stamp earlier,
                                 Stamp current) {
  const History *history = batch->block->history;
  if (!scope_includes(history, earlier, current) || !scope_includes(history, current, earlier))
    return RACE_OF_NARROW_ATOMICS;
  const AccessSite *first = stamp_site(history, earlier);
  const AccessSite *second = &batch->site;
  if (first->order != ORDER_VOLATILE || second->order != ORDER_VOLATILE) return HARMLESS;
  // One lane that writes alone sets a flag; many at once pass data to each other.
  if (stamp_distance(history, earlier, current) == SAME_WARP)
    return either_is(first, second, IN_STEP) ? WARP_SYNCHRONOUS : HARMLESS;
  if (!either_is(first, second, VOLATILE_DATA)) return HARMLESS;
  bool in_library = first->in_library && second->in_library;
  if (!batch->block->has_polled && !in_library) return RACE_OF_VOLATILE_DATA;
  // The block may have waited for a flag, and only lack the fences.
  bool reads_again =
      batch->access_class == STRONG_READ && has_observed(batch, stamp_thread(current), offset);
  return reads_again ? HARMLESS : UNFENCED_VOLATILE_DATA;
}

static Verdict judge_copy_in_flight(const LaneBatch *batch, unsigned entry, Stamp earlier) {
  if (stamp_thread(earlier) == batch->threads[entry]) {
    if (batch->site.pattern == ASYNCHRONOUS) return HARMLESS;
  } else if (batch->access_class == PLAIN_WRITE && batch->unchanged &&
             mask_has(batch->unchanged, lane_of(batch, entry))) {
    return SAME_VALUE;
  }
  return RACE_WITH_COPY_IN_FLIGHT;
}

// Thrust's unique and remove_if compact in place: a tile overwrites what earlier tiles have read,
// once it has seen their counts. No fence orders that, and no user can add one.
static bool compacts_in_library(const LaneBatch *batch, Stamp read, Stamp write) {
  const History *history = batch->block->history;
  return !batch->site.has_user_location && !stamp_site(history, read)->has_user_location &&
         batch->block->flags && stamp_distance(history, read, write) == SAME_WORK &&
         stamp_epoch(history, read)->index < batch->block->epoch.index;
}

static Verdict judge(const LaneBatch *batch, unsigned entry, unsigned offset,
                     AccessClass access_class, Stamp earlier) {
  const History *history = batch->block->history;
  unsigned thread = batch->threads[entry];
  unsigned lane = lane_of(batch, entry);
  if (is_in_flight(batch->block, earlier) &&
      (batch->access_class == PLAIN_WRITE || !(earlier & STAMP_MARK)))
    return judge_copy_in_flight(batch, entry, earlier);
  Ordering ordering = stamp_ordering(batch->block, thread, earlier);
  if (ordering == ORDERED) return HARMLESS;
  Stamp current = stamp_of(batch, entry);
  if (access_class >= STRONG_WRITE && batch->access_class >= STRONG_WRITE)
    return judge_strong_pair(batch, offset, earlier, current);
  // Which bytes of its word a narrow atomic means cannot be told.
  const AccessSite *first = stamp_site(history, earlier);
  if (either_is(first, &batch->site, AROUND_PART) && either_is(first, &batch->site, PART_OF_WORD))
    return HARMLESS;
  // A copy is the host's way to set a flag that a kernel polls.
  if ((access_class == STRONG_READ && !stamp_work(history, current)->kernel) ||
      (batch->access_class == STRONG_READ && !stamp_work(history, earlier)->kernel))
    return HARMLESS;
  if (access_class == PLAIN_READ && compacts_in_library(batch, earlier, current)) return HARMLESS;
  if (access_class == STRONG_WRITE && has_observed(batch, thread, offset)) return HARMLESS;
  if (access_class == PLAIN_WRITE && batch->access_class == PLAIN_WRITE) {
    if (batch->unchanged && mask_has(batch->unchanged, lane)) return SAME_VALUE;
  } else if (access_class == PLAIN_WRITE && batch->site.kind == ACCESS_READ) {
    if (earlier & STAMP_MARK && follows_same_value(batch, thread, offset)) return HARMLESS;
  } else if (access_class != STRONG_WRITE && mask_has(&batch->rewriting, lane)) {
    return HARMLESS;
  }
  return ordering == UNACQUIRED ? NO_ACQUIRE : RACE;
}

// The slow path, for a stamp in this cell that the shortcut could not clear.
[[gnu::noinline]] static Verdict examine(LaneBatch *batch, unsigned entry, AccessClass access_class,
                                         unsigned cell, Stamp earlier) {
  unsigned offset = cell << batch->chunk->shifts[access_class];
  if (offset < batch->offsets[entry]) offset = batch->offsets[entry];
  Verdict verdict = judge(batch, entry, offset, access_class, earlier);
  if (verdict == HARMLESS) return verdict;
  // The user cannot act on doubts about a library's own code.
  if (verdict >= SAME_VALUE && batch->site.in_library &&
      (verdict == NO_ACQUIRE || stamp_site(batch->block->history, earlier)->in_library))
    return verdict;
  Pending *pending = verdict >= SAME_VALUE ? &batch->warning : &batch->error;
  if (verdict != pending->race.verdict || (uint16_t)earlier != (uint16_t)pending->race.earlier) {
    flush_race(pending);
    *pending = (Pending){.race = {verdict, batch->block, batch->object, batch->chunk_start + offset,
                                  earlier, stamp_of(batch, entry)}};
  }
  mask_add(&pending->lanes, lane_of(batch, entry));
  return verdict;
}

static void check_cells(LaneBatch *batch, AccessClass access_class, const Stamp *cells) {
  if (!cells) return;
  Shortcut shortcut = block_shortcut(batch->block);
  unsigned shift = batch->chunk->shifts[access_class];
  unsigned size = batch->size;
  if (shift == CHUNK_SHIFT && cells[0] < shortcut.horizon) return;
  for (unsigned entry = 0, count = batch->count; entry < count; entry++)
    FOR_EACH_CELL (cell, batch->offsets[entry], size, shift) {
      if (!shortcut_orders(shortcut, batch->threads[entry], cells[cell]))
        examine(batch, entry, access_class, cell, cells[cell]);
    }
}

static void check_class(LaneBatch *batch, AccessClass access_class) {
  check_cells(batch, access_class, batch->chunk->cells[access_class].newest);
  if (access_class != PLAIN_WRITE)
    check_cells(batch, access_class, batch->chunk->cells[access_class].concurrent);
}

static Stamp *prepare_cells(const LaneBatch *batch) {
  // The last cell of an object may reach past its end.
  bool to_the_end = batch->count == 1 && batch->offsets[0] + batch->size == batch->chunk->bytes;
  unsigned bits = batch->offset_bits | (to_the_end ? 0 : batch->size) | CHUNK_BYTES;
  unsigned shift = (unsigned)__builtin_ctz(bits);
  ShadowCells *shadow = &batch->chunk->cells[batch->access_class];
  if (!shadow->newest || shift < batch->chunk->shifts[batch->access_class])
    chunk_refine(batch->chunk, batch->access_class, shift);
  return shadow->newest;
}

// Checks and records in one pass, since lanes of one store can race with each other.
static void write_plainly(LaneBatch *batch) {
  Stamp *cells = prepare_cells(batch);
  Shortcut shortcut = block_shortcut(batch->block);
  unsigned shift = batch->chunk->shifts[PLAIN_WRITE];
  unsigned size = batch->size;
  for (unsigned entry = 0, count = batch->count; entry < count; entry++)
    FOR_EACH_CELL (cell, batch->offsets[entry], size, shift) {
      Stamp earlier = cells[cell];
      Stamp stamp = stamp_of(batch, entry);
      if (!shortcut_orders(shortcut, batch->threads[entry], earlier) &&
          examine(batch, entry, PLAIN_WRITE, cell, earlier) == SAME_VALUE) {
        if (!(earlier & STAMP_MARK)) chunk_concurrent(batch->chunk, PLAIN_WRITE)[cell] = earlier;
        thread_state(batch->block, batch->threads[entry])->clocks.rewrote = true;
        mask_add(&batch->rewriting, lane_of(batch, entry));
        stamp |= STAMP_MARK;
      }
      cells[cell] = stamp;
    }
}

// Decides whether `displaced`, which is not known to be ordered before `stamp`, is kept as the
// cell's concurrent access.
[[gnu::noinline]] static void keep_if_concurrent(const LaneBatch *batch, unsigned cell,
                                                 Stamp displaced, Stamp stamp) {
  const BlockState *block = batch->block;
  unsigned thread = stamp_thread(stamp);
  if (stamp_time(displaced) != block->now && stamp_ordering(block, thread, displaced) == ORDERED)
    return;
  Stamp *concurrent = &chunk_concurrent(batch->chunk, batch->access_class)[cell];
  if (shortcut_orders(block_shortcut(block), thread, *concurrent) ||
      stamp_distance(block->history, displaced, stamp) >
          stamp_distance(block->history, *concurrent, stamp) ||
      stamp_ordering(block, thread, *concurrent) == ORDERED)
    *concurrent = displaced;
}

static void record_shared_access(LaneBatch *batch) {
  Stamp *cells = prepare_cells(batch);
  const ShadowCells *shadow = &batch->chunk->cells[batch->access_class];
  Shortcut shortcut = block_shortcut(batch->block);
  unsigned shift = batch->chunk->shifts[batch->access_class];
  unsigned size = batch->size;
  for (unsigned entry = 0, count = batch->count; entry < count; entry++)
    FOR_EACH_CELL (cell, batch->offsets[entry], size, shift) {
      Stamp displaced = cells[cell];
      Stamp stamp = cells[cell] = stamp_of(batch, entry);
      if (shortcut_orders(shortcut, batch->threads[entry], displaced)) continue;
      // The common case: all three are of this block and this moment.
      if (!shadow->concurrent ||
          stamp_time((displaced ^ stamp) | (shadow->concurrent[cell] ^ stamp)))
        keep_if_concurrent(batch, cell, displaced, stamp);
      else if ((displaced ^ stamp) > (shadow->concurrent[cell] ^ stamp))
        shadow->concurrent[cell] = displaced;
    }
}

// An update whose result is used follows all the strong writes before it, so it stands for them.
static void record_observing_update(LaneBatch *batch) {
  Stamp *cells = prepare_cells(batch);
  Stamp *concurrent = batch->chunk->cells[STRONG_WRITE].concurrent;
  for (unsigned entry = 0; entry < batch->count; entry++)
    FOR_EACH_CELL (cell, batch->offsets[entry], batch->size, batch->chunk->shifts[STRONG_WRITE]) {
      cells[cell] = stamp_of(batch, entry);
      if (concurrent) concurrent[cell] = 0;
    }
}

static void outdate_reads(const LaneBatch *batch, Stamp *cells) {
  for (unsigned entry = 0; cells && entry < batch->count; entry++)
    FOR_EACH_CELL (cell, batch->offsets[entry], batch->size, batch->chunk->shifts[STRONG_READ]) {
      cells[cell] |= STAMP_MARK;
    }
}

static Signal signal_of(const LaneBatch *batch) {
  return (Signal){.object = batch->object,
                  .chunk = batch->chunk,
                  .offset = batch->chunk_start + batch->offsets[0],
                  .order = batch->site.order,
                  .scope = batch->site.scope,
                  .reads = batch->observes,
                  .writes = batch->access_class == STRONG_WRITE,
                  .replaces = batch->site.kind == ACCESS_WRITE && batch->size >= 4};
}

static void note_flags(const LaneBatch *batch) {
  BlockState *block = batch->block;
  const Stamp *writes = batch->chunk->cells[STRONG_WRITE].newest;
  block->has_polled |= batch->site.pattern != VOLATILE_DATA;
  if (!block->work->has_polled) host_guard_count_polling_kernels(1);
  block->work->has_polled = true;
  for (unsigned entry = 0; writes && entry < batch->count; entry++) {
    Stamp flag = writes[batch->offsets[entry] >> batch->chunk->shifts[STRONG_WRITE]];
    unsigned thread = batch->threads[entry];
    if (shortcut_orders(block_shortcut(block), thread, flag)) continue;
    if (!block->flags) block->flags = allocate_zeroed(block->warp_count * WARP_SIZE, sizeof(Stamp));
    block->flags[thread] = flag;
    if (stamp_epoch(block->history, flag)->work != block->epoch.work &&
        stamp_ordering(block, thread, flag) != ORDERED) {
      Signal signal = signal_of(batch);
      signal.offset = batch->chunk_start + batch->offsets[entry];
      order_note_foreign_flag(block, &signal);
    }
  }
}

static void send_signals(const LaneBatch *batch) {
  Signal signal = signal_of(batch);
  if (!order_may_signal(batch->block, &signal)) return;
  for (unsigned entry = 0; entry < batch->count; entry++)
    FOR_EACH_CELL (word, batch->offsets[entry], batch->size, 2) {
      signal.offset = batch->chunk_start + word * 4ULL;
      order_signal(batch->block, batch->threads[entry], &signal);
    }
}

static bool may_race_with_strong(const LaneBatch *batch) {
  if (batch->site.order == ORDER_VOLATILE) return true;
  uint32_t devices = batch->block->work->world->devices;
  MemoryScope needed = devices & (devices - 1) ? SCOPE_SYSTEM : SCOPE_DEVICE;
  return batch->site.scope < (batch->object->kind == OBJECT_SHARED ? SCOPE_BLOCK : needed);
}

static void access_strongly(LaneBatch *batch) {
  bool writes = batch->access_class == STRONG_WRITE;
  if (batch->observes) note_flags(batch);
  // What an acquire reads is ordered before the access itself.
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
  else
    record_shared_access(batch);
  if (!writes) return;
  outdate_reads(batch, batch->chunk->cells[STRONG_READ].newest);
  outdate_reads(batch, batch->chunk->cells[STRONG_READ].concurrent);
}

static void check_batch(LaneBatch *batch) {
  if (!batch->count) return;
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

static void start_batch(LaneBatch *batch, BlockState *block, Object *object,
                        const AccessSite *site) {
  batch->block = block;
  batch->object = object;
  batch->site = *site;
  if (site->order == ORDER_PLAIN)
    batch->access_class = site->kind == ACCESS_READ ? PLAIN_READ : PLAIN_WRITE;
  else
    batch->access_class = site->kind == ACCESS_READ ? STRONG_READ : STRONG_WRITE;
  batch->stamp =
      block->now << STAMP_TIME_SHIFT | history_site_number(&block->work->world->history, site);
  batch->observes = false;
  batch->unchanged = nullptr;
  batch->first_thread = 0;
  batch->count = 0;
  batch->rewriting = (LaneMask){};
  batch->error.race.verdict = batch->warning.race.verdict = HARMLESS;
}

static void enter_chunk(LaneBatch *batch, uint64_t offset) {
  if (batch->object->shadow[SHADOW_HOST]) host_guard_note_use(batch->object, offset);
  batch->chunk = shadow_chunk(batch->object, offset >> CHUNK_SHIFT);
  batch->chunk_start = offset & -(uint64_t)CHUNK_BYTES;
}

// One thread's access of any size, a chunk at a time.
static void check_span(LaneBatch *batch, unsigned thread, uint64_t offset, uint64_t size) {
  for (uint64_t end = offset + size; offset < end; offset += batch->size) {
    enter_chunk(batch, offset);
    batch->offset_bits = batch->offsets[0] = offset % CHUNK_BYTES;
    batch->threads[0] = (uint16_t)thread;
    batch->size = CHUNK_BYTES - batch->offsets[0];
    if (batch->size > end - offset) batch->size = (unsigned)(end - offset);
    batch->count = 1;
    check_batch(batch);
    if (batch->access_class == PLAIN_WRITE && batch->size == batch->chunk->bytes &&
        batch->size > 8) {
      // It has replaced everything, so one cell will do again.
      chunk_forget(batch->chunk);
      prepare_cells(batch)[0] = stamp_of(batch, 0);
    }
  }
  batch->count = 0;
}

static bool has_several_lanes_in_a_warp(const LaneMask *lanes) {
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    if (lanes->warp[warp] & (lanes->warp[warp] - 1)) return true;
  return false;
}

static AccessPattern pattern_of(const Access *access) {
  const Op *op = access->op;
  bool writes = access->kind == ACCESS_WRITE;
  if (access->order == ORDER_PLAIN) {
    bool may_copy = op->opcode == OP_store || op->opcode == OP_fill || op->opcode == OP_copy;
    if (writes && may_copy && op->access.asynchronous) return ASYNCHRONOUS;
    return access->size < 4 ? PART_OF_WORD : ORDINARY;
  }
  if (access->order > ORDER_VOLATILE) {
    bool swaps = op->opcode == OP_atomic && op->access.atomic == ATOMIC_compare_exchange;
    return access->size == 4 && (swaps || op->opcode == OP_load) ? AROUND_PART : ORDINARY;
  }
  if (writes) return has_several_lanes_in_a_warp(&access->lanes) ? IN_STEP : ORDINARY;
  // A flag in global memory is often read only to be handed to the block.
  bool is_data =
      access->object->kind == OBJECT_SHARED ? op->access.is_data : op->access.written_back;
  return is_data ? VOLATILE_DATA : ORDINARY;
}

static AccessSite site_of(const Gang *gang, const Access *access) {
  const Site *user = gang_user_site(gang, access->op);
  AccessSite site = {.location = user->location,
                     .has_user_location = user->has_user_location,
                     .kind = access->kind,
                     .order = access->order,
                     .scope = access->order <= ORDER_VOLATILE ? SCOPE_SYSTEM : access->scope,
                     .in_library = access->op->site->in_library};
  site.pattern = pattern_of(access);
  return site;
}

void check_access(BlockState *block, const Gang *gang, const Access *access) {
  AccessSite site = site_of(gang, access);
  LaneBatch batch;
  start_batch(&batch, block, access->object, &site);
  batch.observes = access->order != ORDER_PLAIN && access->kind != ACCESS_WRITE &&
                   (access->op->opcode != OP_atomic || !access->op->access.discards ||
                    access->order >= ORDER_ACQUIRE);
  batch.unchanged = access->unchanged;
  batch.first_thread = gang->first_thread;
  if (site.pattern == ASYNCHRONOUS) {
    uint16_t number = (uint16_t)batch.stamp;
    batch.stamp = flights_start(block, gang, access, number) << STAMP_TIME_SHIFT | number;
  } else if (site.order != ORDER_PLAIN) {
    flights_follow_barriers(block, gang, access);
  }

  // The batch's fields are kept in locals, since this loop is most of a checked kernel's time.
  uint64_t size = access->size;
  uint64_t last_start = size <= CHUNK_BYTES ? CHUNK_BYTES - size : 0;
  uint64_t chunk_start = UINT64_MAX / 2;
  unsigned count = 0;
  unsigned bits = 0;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, access->lanes.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit;
      uint64_t offset = access->offsets[lane];
      if (offset - chunk_start > last_start) {
        batch.count = count;
        batch.offset_bits = bits;
        check_batch(&batch);
        count = bits = 0;
        if (offset % CHUNK_BYTES + size > CHUNK_BYTES) {
          check_span(&batch, gang->first_thread + lane, offset, size);
          chunk_start = UINT64_MAX / 2;
          continue;
        }
        enter_chunk(&batch, offset);
        batch.size = (unsigned)size;
        chunk_start = batch.chunk_start;
      }
      batch.offsets[count] = (uint16_t)(offset - chunk_start);
      bits |= batch.offsets[count];
      batch.threads[count++] = (uint16_t)(gang->first_thread + lane);
    }
  batch.count = count;
  batch.offset_bits = bits;
  check_batch(&batch);
  report_pending(&batch);
}

void check_range(BlockState *block, Object *object, uint64_t offset, uint64_t size,
                 AccessKind kind) {
  LaneBatch batch;
  start_batch(&batch, block, object, &(AccessSite){.kind = kind});
  check_span(&batch, 0, offset, size);
  report_pending(&batch);
  // A copy of one word in a stream of its own may set a flag, after the data, for a running kernel.
  if (kind == ACCESS_WRITE && size <= 8 && block->work->order.stream) {
    enter_chunk(&batch, offset);
    order_signal(block, 0,
                 &(Signal){object, batch.chunk, offset, ORDER_RELEASE, SCOPE_DEVICE, .writes = true,
                           .replaces = true});
  }
}
