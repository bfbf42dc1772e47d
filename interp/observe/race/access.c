// Checks accesses against the shadow, and records them in it. The lanes of an access are taken in
// runs that fall in one chunk, so that the loops over lanes are short and do one thing each.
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

typedef struct Run {
  Actor *actor;
  Object *object;
  Origin origin;
  Sort sort;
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
} Run;

static Stamp stamp_of(const Run *run, unsigned entry) {
  return run->stamp | (Stamp)run->threads[entry] << STAMP_THREAD_SHIFT;
}

static unsigned lane_of(const Run *run, unsigned entry) {
  return run->threads[entry] - run->first_thread;
}

// Visits the cells of a track that an entry of the run covers.
#define FOR_EACH_CELL(cell, offset, size, shift)                                                   \
  for (unsigned cell = (unsigned)(offset) >> (shift),                                              \
                cell##_last = ((offset) + (size) - 1U) >> (shift);                                 \
       cell <= cell##_last; cell++)

static void flush_race(Pending *pending) {
  if (pending->race.verdict != HARMLESS) race_report(&pending->race, mask_count(&pending->lanes));
  pending->race.verdict = HARMLESS;
}

// The error goes first, since it makes a warning on its line needless.
static void end_run(Run *run) {
  flush_race(&run->error);
  flush_race(&run->warning);
}

static bool scope_includes(const History *history, Stamp own, Stamp other) {
  const Origin *origin = stamp_origin(history, own);
  if (origin->scope == SCOPE_SYSTEM) return true;
  if (origin->scope == SCOPE_DEVICE)
    return stamp_work(history, own)->device == stamp_work(history, other)->device;
  return origin->scope == SCOPE_BLOCK && stamp_distance(history, own, other) <= SAME_BLOCK;
}

// A strong write is ordered before what follows a strong read of it, even with no fence.
static bool has_observed(const Run *run, unsigned thread, unsigned offset) {
  const Track *reads = &run->chunk->tracks[STRONG_READ];
  if (!reads->newest) return false;
  unsigned cell = offset >> run->chunk->shifts[STRONG_READ];
  Stamp stamps[] = {reads->newest[cell], reads->witness ? reads->witness[cell] : 0};
  unsigned fresh = 0;
  for (int i = 0; i < 2; i++) {
    if (!stamps[i] || stamps[i] & STAMP_MARK) continue;
    if (actor_ordering(run->actor, thread, stamps[i]) != UNORDERED) return true;
    fresh++;
  }
  // This thread's own read may be one that the shadow had no room for.
  return fresh == 2 && run->actor->has_polled;
}

// Of many writes of one value, a reader need only follow one.
static bool follows_same_value(const Run *run, unsigned thread, unsigned offset) {
  const Stamp *firsts = run->chunk->tracks[PLAIN_WRITE].witness;
  return actor_rewrote(run->actor, thread) ||
         actor_ordering(run->actor, thread, firsts[offset >> run->chunk->shifts[PLAIN_WRITE]]) ==
             ORDERED;
}

static bool either_is(const Origin *first, const Origin *second, Manner manner) {
  return first->manner == manner || second->manner == manner;
}

static Verdict judge_strong_pair(const Run *run, unsigned offset, Stamp earlier, Stamp current) {
  const History *history = run->actor->history;
  if (!scope_includes(history, earlier, current) || !scope_includes(history, current, earlier))
    return RACE_OF_NARROW_ATOMICS;
  const Origin *first = stamp_origin(history, earlier);
  const Origin *second = &run->origin;
  if (first->order != ORDER_VOLATILE || second->order != ORDER_VOLATILE) return HARMLESS;
  // One lane that writes alone sets a flag; many at once pass data to each other.
  if (stamp_distance(history, earlier, current) == SAME_WARP)
    return either_is(first, second, IN_STEP) ? WARP_SYNCHRONOUS : HARMLESS;
  if (!either_is(first, second, VOLATILE_DATA)) return HARMLESS;
  bool in_library = first->in_library && second->in_library;
  if (!run->actor->has_polled && !in_library) return RACE_OF_VOLATILE_DATA;
  // The block may have waited for a flag, and only lack the fences.
  bool reads_again = run->sort == STRONG_READ && has_observed(run, stamp_thread(current), offset);
  return reads_again ? HARMLESS : UNFENCED_VOLATILE_DATA;
}

static Verdict judge_copy_in_flight(const Run *run, unsigned entry, Stamp earlier) {
  if (stamp_thread(earlier) == run->threads[entry]) {
    if (run->origin.manner == ASYNCHRONOUS) return HARMLESS;
  } else if (run->sort == PLAIN_WRITE && run->unchanged &&
             mask_has(run->unchanged, lane_of(run, entry))) {
    return SAME_VALUE;
  }
  return RACE_WITH_COPY_IN_FLIGHT;
}

// Thrust's unique and remove_if compact in place: a tile overwrites what earlier tiles have read,
// once it has seen their counts. No fence orders that, and no user can add one.
static bool compacts_in_library(const Run *run, Stamp read, Stamp write) {
  const History *history = run->actor->history;
  return !run->origin.has_user_location && !stamp_origin(history, read)->has_user_location &&
         run->actor->flags && stamp_distance(history, read, write) == SAME_WORK &&
         stamp_lease(history, read)->index < run->actor->lease.index;
}

static Verdict judge(const Run *run, unsigned entry, unsigned offset, Sort sort, Stamp earlier) {
  const History *history = run->actor->history;
  unsigned thread = run->threads[entry];
  unsigned lane = lane_of(run, entry);
  if (is_in_flight(run->actor, earlier) && (run->sort == PLAIN_WRITE || !(earlier & STAMP_MARK)))
    return judge_copy_in_flight(run, entry, earlier);
  Ordering ordering = actor_ordering(run->actor, thread, earlier);
  if (ordering == ORDERED) return HARMLESS;
  Stamp current = stamp_of(run, entry);
  if (sort >= STRONG_WRITE && run->sort >= STRONG_WRITE)
    return judge_strong_pair(run, offset, earlier, current);
  // Which bytes of its word a narrow atomic means cannot be told.
  const Origin *first = stamp_origin(history, earlier);
  if (either_is(first, &run->origin, AROUND_PART) && either_is(first, &run->origin, PART_OF_WORD))
    return HARMLESS;
  // A copy is the host's way to set a flag that a kernel polls.
  if ((sort == STRONG_READ && !stamp_work(history, current)->kernel) ||
      (run->sort == STRONG_READ && !stamp_work(history, earlier)->kernel))
    return HARMLESS;
  if (sort == PLAIN_READ && compacts_in_library(run, earlier, current)) return HARMLESS;
  if (sort == STRONG_WRITE && has_observed(run, thread, offset)) return HARMLESS;
  if (sort == PLAIN_WRITE && run->sort == PLAIN_WRITE) {
    if (run->unchanged && mask_has(run->unchanged, lane)) return SAME_VALUE;
  } else if (sort == PLAIN_WRITE && run->origin.kind == ACCESS_READ) {
    if (earlier & STAMP_MARK && follows_same_value(run, thread, offset)) return HARMLESS;
  } else if (sort != STRONG_WRITE && mask_has(&run->rewriting, lane)) {
    return HARMLESS;
  }
  return ordering == UNACQUIRED ? NO_ACQUIRE : RACE;
}

// The slow path, for a stamp in this cell that the shortcut could not clear.
[[gnu::noinline]] static Verdict examine(Run *run, unsigned entry, Sort sort, unsigned cell,
                                         Stamp earlier) {
  unsigned offset = cell << run->chunk->shifts[sort];
  if (offset < run->offsets[entry]) offset = run->offsets[entry];
  Verdict verdict = judge(run, entry, offset, sort, earlier);
  if (verdict == HARMLESS) return verdict;
  // The user cannot act on doubts about a library's own code.
  if (verdict >= SAME_VALUE && run->origin.in_library &&
      (verdict == NO_ACQUIRE || stamp_origin(run->actor->history, earlier)->in_library))
    return verdict;
  Pending *pending = verdict >= SAME_VALUE ? &run->warning : &run->error;
  if (verdict != pending->race.verdict || (uint16_t)earlier != (uint16_t)pending->race.earlier) {
    flush_race(pending);
    *pending = (Pending){.race = {verdict, run->actor, run->object, run->chunk_start + offset,
                                  earlier, stamp_of(run, entry)}};
  }
  mask_add(&pending->lanes, lane_of(run, entry));
  return verdict;
}

static void check_cells(Run *run, Sort sort, const Stamp *cells) {
  if (!cells) return;
  Shortcut shortcut = actor_shortcut(run->actor);
  unsigned shift = run->chunk->shifts[sort];
  unsigned size = run->size;
  if (shift == CHUNK_SHIFT && cells[0] < shortcut.horizon) return;
  for (unsigned entry = 0, count = run->count; entry < count; entry++)
    FOR_EACH_CELL (cell, run->offsets[entry], size, shift) {
      if (!shortcut_orders(shortcut, run->threads[entry], cells[cell]))
        examine(run, entry, sort, cell, cells[cell]);
    }
}

static void check_track(Run *run, Sort sort) {
  check_cells(run, sort, run->chunk->tracks[sort].newest);
  if (sort != PLAIN_WRITE) check_cells(run, sort, run->chunk->tracks[sort].witness);
}

static Stamp *prepare_cells(const Run *run) {
  // The last cell of an object may reach past its end.
  bool to_the_end = run->count == 1 && run->offsets[0] + run->size == run->chunk->bytes;
  unsigned bits = run->offset_bits | (to_the_end ? 0 : run->size) | CHUNK_BYTES;
  unsigned shift = (unsigned)__builtin_ctz(bits);
  Track *track = &run->chunk->tracks[run->sort];
  if (!track->newest || shift < run->chunk->shifts[run->sort])
    chunk_refine(run->chunk, run->sort, shift);
  return track->newest;
}

// Checks and records in one pass, since lanes of one store can race with each other.
static void write_plainly(Run *run) {
  Stamp *cells = prepare_cells(run);
  Shortcut shortcut = actor_shortcut(run->actor);
  unsigned shift = run->chunk->shifts[PLAIN_WRITE];
  unsigned size = run->size;
  for (unsigned entry = 0, count = run->count; entry < count; entry++)
    FOR_EACH_CELL (cell, run->offsets[entry], size, shift) {
      Stamp earlier = cells[cell];
      Stamp stamp = stamp_of(run, entry);
      if (!shortcut_orders(shortcut, run->threads[entry], earlier) &&
          examine(run, entry, PLAIN_WRITE, cell, earlier) == SAME_VALUE) {
        if (!(earlier & STAMP_MARK)) chunk_witnesses(run->chunk, PLAIN_WRITE)[cell] = earlier;
        actor_thread(run->actor, run->threads[entry])->view.rewrote = true;
        mask_add(&run->rewriting, lane_of(run, entry));
        stamp |= STAMP_MARK;
      }
      cells[cell] = stamp;
    }
}

// Decides whether `displaced`, which is not known to be ordered before `stamp`, becomes the
// witness.
[[gnu::noinline]] static void offer_witness(const Run *run, unsigned cell, Stamp displaced,
                                            Stamp stamp) {
  const Actor *actor = run->actor;
  unsigned thread = stamp_thread(stamp);
  if (stamp_time(displaced) != actor->now && actor_ordering(actor, thread, displaced) == ORDERED)
    return;
  Stamp *witness = &chunk_witnesses(run->chunk, run->sort)[cell];
  if (shortcut_orders(actor_shortcut(actor), thread, *witness) ||
      stamp_distance(actor->history, displaced, stamp) >
          stamp_distance(actor->history, *witness, stamp) ||
      actor_ordering(actor, thread, *witness) == ORDERED)
    *witness = displaced;
}

static void record_shared_access(Run *run) {
  Stamp *cells = prepare_cells(run);
  const Track *track = &run->chunk->tracks[run->sort];
  Shortcut shortcut = actor_shortcut(run->actor);
  unsigned shift = run->chunk->shifts[run->sort];
  unsigned size = run->size;
  for (unsigned entry = 0, count = run->count; entry < count; entry++)
    FOR_EACH_CELL (cell, run->offsets[entry], size, shift) {
      Stamp displaced = cells[cell];
      Stamp stamp = cells[cell] = stamp_of(run, entry);
      if (shortcut_orders(shortcut, run->threads[entry], displaced)) continue;
      // The common case: all three are of this block and this moment.
      if (!track->witness || stamp_time((displaced ^ stamp) | (track->witness[cell] ^ stamp)))
        offer_witness(run, cell, displaced, stamp);
      else if ((displaced ^ stamp) > (track->witness[cell] ^ stamp))
        track->witness[cell] = displaced;
    }
}

// An update whose result is used follows all the strong writes before it, so it stands for them.
static void record_observing_update(Run *run) {
  Stamp *cells = prepare_cells(run);
  Stamp *witnesses = run->chunk->tracks[STRONG_WRITE].witness;
  for (unsigned entry = 0; entry < run->count; entry++)
    FOR_EACH_CELL (cell, run->offsets[entry], run->size, run->chunk->shifts[STRONG_WRITE]) {
      cells[cell] = stamp_of(run, entry);
      if (witnesses) witnesses[cell] = 0;
    }
}

static void outdate_reads(const Run *run, Stamp *cells) {
  for (unsigned entry = 0; cells && entry < run->count; entry++)
    FOR_EACH_CELL (cell, run->offsets[entry], run->size, run->chunk->shifts[STRONG_READ]) {
      cells[cell] |= STAMP_MARK;
    }
}

static Signal signal_of(const Run *run) {
  return (Signal){.object = run->object,
                  .chunk = run->chunk,
                  .offset = run->chunk_start + run->offsets[0],
                  .order = run->origin.order,
                  .scope = run->origin.scope,
                  .reads = run->observes,
                  .writes = run->sort == STRONG_WRITE,
                  .replaces = run->origin.kind == ACCESS_WRITE && run->size >= 4};
}

static void note_flags(const Run *run) {
  Actor *actor = run->actor;
  const Stamp *writes = run->chunk->tracks[STRONG_WRITE].newest;
  actor->has_polled |= run->origin.manner != VOLATILE_DATA;
  if (!actor->task->has_polled) host_guard_count_polling_kernels(1);
  actor->task->has_polled = true;
  for (unsigned entry = 0; writes && entry < run->count; entry++) {
    Stamp flag = writes[run->offsets[entry] >> run->chunk->shifts[STRONG_WRITE]];
    unsigned thread = run->threads[entry];
    if (shortcut_orders(actor_shortcut(actor), thread, flag)) continue;
    if (!actor->flags) actor->flags = allocate_zeroed(actor->warp_count * WARP_SIZE, sizeof(Stamp));
    actor->flags[thread] = flag;
    if (stamp_lease(actor->history, flag)->work != actor->lease.work &&
        actor_ordering(actor, thread, flag) != ORDERED) {
      Signal signal = signal_of(run);
      signal.offset = run->chunk_start + run->offsets[entry];
      actor_note_foreign_flag(actor, &signal);
    }
  }
}

static void send_signals(const Run *run) {
  Signal signal = signal_of(run);
  if (!actor_may_signal(run->actor, &signal)) return;
  for (unsigned entry = 0; entry < run->count; entry++)
    FOR_EACH_CELL (word, run->offsets[entry], run->size, 2) {
      signal.offset = run->chunk_start + word * 4ULL;
      actor_signal(run->actor, run->threads[entry], &signal);
    }
}

static bool may_race_with_strong(const Run *run) {
  if (run->origin.order == ORDER_VOLATILE) return true;
  uint32_t devices = run->actor->task->world->devices;
  MemoryScope needed = devices & (devices - 1) ? SCOPE_SYSTEM : SCOPE_DEVICE;
  return run->origin.scope < (run->object->kind == OBJECT_SHARED ? SCOPE_BLOCK : needed);
}

static void access_strongly(Run *run) {
  bool writes = run->sort == STRONG_WRITE;
  if (run->observes) note_flags(run);
  // What an acquire reads is ordered before the access itself.
  send_signals(run);
  check_track(run, PLAIN_WRITE);
  if (writes) check_track(run, PLAIN_READ);
  run->chunk->strong_may_race |= may_race_with_strong(run);
  if (run->chunk->strong_may_race) {
    check_track(run, STRONG_WRITE);
    if (writes) check_track(run, STRONG_READ);
  }
  if (writes && run->observes)
    record_observing_update(run);
  else
    record_shared_access(run);
  if (!writes) return;
  outdate_reads(run, run->chunk->tracks[STRONG_READ].newest);
  outdate_reads(run, run->chunk->tracks[STRONG_READ].witness);
}

static void check_run(Run *run) {
  if (!run->count) return;
  if (run->sort == PLAIN_WRITE) {
    write_plainly(run);
    for (Sort sort = PLAIN_READ; sort < SORT_COUNT; sort++) check_track(run, sort);
  } else if (run->sort == PLAIN_READ) {
    check_track(run, PLAIN_WRITE);
    check_track(run, STRONG_WRITE);
    record_shared_access(run);
  } else {
    access_strongly(run);
  }
}

static void start_run(Run *run, Actor *actor, Object *object, const Origin *origin) {
  run->actor = actor;
  run->object = object;
  run->origin = *origin;
  if (origin->order == ORDER_PLAIN)
    run->sort = origin->kind == ACCESS_READ ? PLAIN_READ : PLAIN_WRITE;
  else
    run->sort = origin->kind == ACCESS_READ ? STRONG_READ : STRONG_WRITE;
  run->stamp =
      actor->now << STAMP_TIME_SHIFT | history_origin_number(&actor->task->world->history, origin);
  run->observes = false;
  run->unchanged = nullptr;
  run->first_thread = 0;
  run->count = 0;
  run->rewriting = (LaneMask){};
  run->error.race.verdict = run->warning.race.verdict = HARMLESS;
}

static void enter_chunk(Run *run, uint64_t offset) {
  if (run->object->shadow[SHADOW_HOST]) host_guard_note_use(run->object, offset);
  run->chunk = shadow_chunk(run->object, offset >> CHUNK_SHIFT);
  run->chunk_start = offset & -(uint64_t)CHUNK_BYTES;
}

// One thread's access of any size, a chunk at a time.
static void check_span(Run *run, unsigned thread, uint64_t offset, uint64_t size) {
  for (uint64_t end = offset + size; offset < end; offset += run->size) {
    enter_chunk(run, offset);
    run->offset_bits = run->offsets[0] = offset % CHUNK_BYTES;
    run->threads[0] = (uint16_t)thread;
    run->size = CHUNK_BYTES - run->offsets[0];
    if (run->size > end - offset) run->size = (unsigned)(end - offset);
    run->count = 1;
    check_run(run);
    if (run->sort == PLAIN_WRITE && run->size == run->chunk->bytes && run->size > 8) {
      // It has replaced everything, so one cell will do again.
      chunk_forget(run->chunk);
      prepare_cells(run)[0] = stamp_of(run, 0);
    }
  }
  run->count = 0;
}

static bool has_several_lanes_in_a_warp(const LaneMask *lanes) {
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    if (lanes->warp[warp] & (lanes->warp[warp] - 1)) return true;
  return false;
}

static Manner manner_of(const Access *access) {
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

static Origin origin_of(const Gang *gang, const Access *access) {
  const Site *site = gang_user_site(gang, access->op);
  Origin origin = {.location = site->location,
                   .has_user_location = site->has_user_location,
                   .kind = access->kind,
                   .order = access->order,
                   .scope = access->order <= ORDER_VOLATILE ? SCOPE_SYSTEM : access->scope,
                   .in_library = access->op->site->in_library};
  origin.manner = manner_of(access);
  return origin;
}

void check_access(Actor *actor, const Gang *gang, const Access *access) {
  Origin origin = origin_of(gang, access);
  Run run;
  start_run(&run, actor, access->object, &origin);
  run.observes = access->order != ORDER_PLAIN && access->kind != ACCESS_WRITE &&
                 (access->op->opcode != OP_atomic || !access->op->access.discards ||
                  access->order >= ORDER_ACQUIRE);
  run.unchanged = access->unchanged;
  run.first_thread = gang->first_thread;
  if (origin.manner == ASYNCHRONOUS) {
    uint16_t number = (uint16_t)run.stamp;
    run.stamp = flights_start(actor, gang, access, number) << STAMP_TIME_SHIFT | number;
  } else if (origin.order != ORDER_PLAIN) {
    flights_follow_barriers(actor, gang, access);
  }

  // The run's fields are kept in locals, since this loop is most of a checked kernel's time.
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
        run.count = count;
        run.offset_bits = bits;
        check_run(&run);
        count = bits = 0;
        if (offset % CHUNK_BYTES + size > CHUNK_BYTES) {
          check_span(&run, gang->first_thread + lane, offset, size);
          chunk_start = UINT64_MAX / 2;
          continue;
        }
        enter_chunk(&run, offset);
        run.size = (unsigned)size;
        chunk_start = run.chunk_start;
      }
      run.offsets[count] = (uint16_t)(offset - chunk_start);
      bits |= run.offsets[count];
      run.threads[count++] = (uint16_t)(gang->first_thread + lane);
    }
  run.count = count;
  run.offset_bits = bits;
  check_run(&run);
  end_run(&run);
}

void check_range(Actor *actor, Object *object, uint64_t offset, uint64_t size, AccessKind kind) {
  Run run;
  start_run(&run, actor, object, &(Origin){.kind = kind});
  check_span(&run, 0, offset, size);
  end_run(&run);
  // A copy of one word in a stream of its own may set a flag, after the data, for a running kernel.
  if (kind == ACCESS_WRITE && size <= 8 && actor->task->order.stream) {
    enter_chunk(&run, offset);
    actor_signal(actor, 0,
                 &(Signal){object, run.chunk, offset, ORDER_RELEASE, SCOPE_DEVICE, .writes = true,
                           .replaces = true});
  }
}
