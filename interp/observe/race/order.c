// Happens-before. Barriers of whole blocks, warps and grids only move a time; every other kind of
// order passes vector clocks from thread to thread.
#include "interp/observe/race/order.h"

#include "interp/base/containers.h"
#include "interp/observe/race/backlog.h"
#include "interp/observe/race/dependent.h"

#include <string.h>

static void clocks_join(ThreadClocks *into, const ThreadClocks *other) {
  sparse_clock_join(&into->known, other->known);
  carried_join(into->carried, other->carried);
  for (FenceScope scope = 0; scope < FENCE_SCOPE_COUNT; scope++) {
    sparse_clock_join(&into->seen[scope], other->seen[scope]);
    sparse_clock_join(&into->fenced[scope], other->fenced[scope]);
  }
  into->rewrote |= other->rewrote;
}

static void clocks_clear(ThreadClocks *clocks) {
  sparse_clock_clear(&clocks->known);
  carried_clear(clocks->carried);
  for (FenceScope scope = 0; scope < FENCE_SCOPE_COUNT; scope++) {
    sparse_clock_clear(&clocks->seen[scope]);
    sparse_clock_clear(&clocks->fenced[scope]);
  }
  clocks->rewrote = false;
}

static void add_unacquired(SparseClock **into, const ThreadClocks *clocks) {
  sparse_clock_join(into, clocks->carried[RELAYED]);
  for (FenceScope scope = 0; scope < FENCE_SCOPE_COUNT; scope++)
    sparse_clock_join(into, clocks->seen[scope]);
}

void work_state_begin(WorkState *work, World *world, WorkRecord record, WorkOrder order) {
  record.timeline = order.timeline;
  record.tick = order.tick;
  record.stream = order.stream;
  *work = (WorkState){
      .world = world, .number = history_add_work(&world->history, record), .order = order};
  sparse_clock_join(&work->inherited, world->escaped);
  while (arrlen(world->frontier) && work_order_follows(&order, arrlast(world->frontier).timeline,
                                                       arrlast(world->frontier).tick))
    arrsetlen(world->frontier, arrlenu(world->frontier) - 1);
  bool follows_all = !arrlen(world->frontier);
  arrput(world->frontier, ((WorkOrder){.timeline = order.timeline, .tick = order.tick}));
  work->horizon = (follows_all ? arrlenu(world->history.epochs) : 1) * EPOCH_TICKS
                  << STAMP_TIME_SHIFT;
  if (record.kernel) world->devices |= 1U << record.device % 32;
}

void work_state_end(WorkState *work) {
  work->world->history.works[work->number].acts_as_one = !work->has_released;
  sparse_clock_clear(&work->inherited);
  for (size_t i = 0; i < COUNT_OF(work->at_grid_barrier); i++)
    publication_clear(&work->at_grid_barrier[i]);
}

static void begin_epoch(BlockState *block) {
  if (block->has_deferred) backlog_stamp(block);
  block->now = block->epoch_start = history_add_epoch(&block->work->world->history, block->epoch);
}

uint64_t order_tick(BlockState *block) {
  if (block->has_deferred) backlog_stamp(block);
  if (++block->now % EPOCH_TICKS == 0) begin_epoch(block);
  return block->now;
}

uint64_t reserve_unordered_time(BlockState *block) {
  begin_epoch(block);
  uint64_t time = block->now;
  begin_epoch(block);
  return time;
}

BlockState *block_state_create(WorkState *work, uint64_t index, unsigned thread_count) {
  History *history = &work->world->history;
  unsigned warp_count = (thread_count + WARP_SIZE - 1) / WARP_SIZE;
  BlockState *block = reallocate(nullptr, sizeof *block + warp_count * sizeof(WarpState));
  *block = (BlockState){.work = work,
                        .history = history,
                        .horizon = work->horizon,
                        .epoch = {work->number, ++history->block_count, (uint32_t)index, 0, 0},
                        .warp_count = warp_count};
  for (unsigned warp = 0; warp < warp_count; warp++) block->warps[warp] = (WarpState){.lanes = ~0U};
  block->warps[block->warp_count - 1].lanes >>= -thread_count % WARP_SIZE;
  work->running_blocks++;
  begin_epoch(block);
  return block;
}

static void forget_threads(WarpState *warp) {
  if (!warp->threads) return;
  for (unsigned lane = 0; lane < WARP_SIZE; lane++) clocks_clear(&warp->threads[lane].clocks);
  free(warp->threads);
  warp->threads = nullptr;
}

void publications_free(WordPublication **map) {
  for (size_t i = 0; i < hmlenu(*map); i++) publication_clear(&(*map)[i].value);
  hmfree(*map);
}

void block_state_free(BlockState *block) {
  block->work->running_blocks--;
  for (unsigned warp = 0; warp < block->warp_count; warp++) forget_threads(&block->warps[warp]);
  for (unsigned barrier = 0; block->arrivals && barrier < BARRIER_NUMBERS; barrier++)
    clocks_clear(&block->arrivals[barrier]);
  free(block->arrivals);
  publications_free(&block->published);
  free(block->flags);
  if (block->has_had_clocks) clocks_clear(&block->clocks);
  sparse_clock_clear(&block->summary);
  free(block);
}

ThreadState *thread_state(BlockState *block, unsigned thread) {
  WarpState *warp = &block->warps[thread / WARP_SIZE];
  if (!warp->threads) warp->threads = allocate_zeroed(WARP_SIZE, sizeof(ThreadState));
  block->has_thread_states = block->has_had_clocks = true;
  return &warp->threads[thread % WARP_SIZE];
}

static const ThreadClocks *own_clocks(const BlockState *block, unsigned thread) {
  static const ThreadClocks EMPTY;
  const ThreadState *threads = block->warps[thread / WARP_SIZE].threads;
  return threads ? &threads[thread % WARP_SIZE].clocks : &EMPTY;
}

bool thread_rewrote(const BlockState *block, unsigned thread) {
  return block->clocks.rewrote || own_clocks(block, thread)->rewrote;
}

// A phase later than any. Unlike the others, it also covers asynchronous work.
static const uint64_t GRID_HAS_ENDED = UINT32_MAX;

void order_add_grid(SparseClock **clock, uint32_t work) {
  sparse_clock_add(clock, grid_key(work), 1, GRID_HAS_ENDED);
}

static bool covers(const SparseClock *clock, const BlockState *block, Stamp stamp) {
  if (!clock) return false;
  const Epoch *epoch = stamp_epoch(block->history, stamp);
  const WorkRecord *work = stamp_work(block->history, stamp);
  unsigned thread = stamp_thread(stamp);
  if (epoch->work != block->epoch.work &&
      (sparse_clock_time(clock, grid_key(epoch->work), 0) == GRID_HAS_ENDED ||
       (work->tick < sparse_clock_time(clock, timeline_key(work->timeline), 0) &&
        !dependent_overlaps(block, stamp))))
    return true;
  if (epoch->actor)
    return stamp_time(stamp) <
           sparse_clock_time(clock, block_key(epoch->actor),
                             stamp_site(block->history, stamp)->kind != ACCESS_READ);
  return stamp_time(stamp) < sparse_clock_time(clock, warp_key(epoch->block, thread / WARP_SIZE),
                                               thread % WARP_SIZE) ||
         stamp_time(stamp) < sparse_clock_time(clock, block_key(epoch->block), 0) ||
         epoch->phase < sparse_clock_time(clock, grid_key(epoch->work), 0);
}

static bool has_seen(const BlockState *block, unsigned thread, Stamp stamp) {
  for (FenceScope scope = 0; scope < FENCE_SCOPE_COUNT; scope++)
    if (covers(own_clocks(block, thread)->seen[scope], block, stamp) ||
        covers(block->clocks.seen[scope], block, stamp))
      return true;
  return false;
}

bool order_carries(const BlockState *block, unsigned thread, Carried carried, Stamp stamp) {
  if (!block->has_had_clocks) return false;
  return covers(own_clocks(block, thread)->carried[carried], block, stamp) ||
         covers(block->clocks.carried[carried], block, stamp);
}

bool order_was_relayed(const BlockState *block, unsigned thread, Stamp stamp) {
  return order_carries(block, thread, RELAYED, stamp) && !has_seen(block, thread, stamp);
}

bool stamp_precedes_block(const BlockState *block, Stamp stamp) {
  const Epoch *epoch = stamp_epoch(block->history, stamp);
  if (epoch->work == block->epoch.work)
    return !epoch->actor &&
           (epoch->block == block->epoch.block ? stamp_time(stamp) < block->synced
                                               : epoch->phase < block->phases_passed);
  const WorkRecord *work = stamp_work(block->history, stamp);
  return (work_order_follows(&block->work->order, work->timeline, work->tick) &&
          !dependent_overlaps(block, stamp)) ||
         covers(block->work->inherited, block, stamp);
}

Ordering stamp_ordering(const BlockState *block, unsigned thread, Stamp stamp) {
  if (stamp_precedes_block(block, stamp)) return ORDERED;
  const Epoch *epoch = stamp_epoch(block->history, stamp);
  if (epoch->block == block->epoch.block && !epoch->actor) {
    unsigned other = stamp_thread(stamp);
    if (other == thread) return ORDERED;
    if ((other ^ thread) < WARP_SIZE && stamp_time(stamp) < block->warps[thread / WARP_SIZE].synced)
      return ORDERED;
  }
  if (!block->has_had_clocks) return UNORDERED;
  const ThreadClocks *own = own_clocks(block, thread);
  if (covers(own->known, block, stamp) || covers(block->clocks.known, block, stamp)) return ORDERED;
  return has_seen(block, thread, stamp) || order_was_relayed(block, thread, stamp) ? UNACQUIRED
                                                                                   : UNORDERED;
}

struct ConvertedClock {
  uint64_t key; // the serial of a node of a VectorClock
  SparseClock *value;
};

// The streams' clock, from timeline `first` on, in the form that threads pass on. Launches share
// most of their clocks' nodes, so each node is converted once. The result is borrowed.
static SparseClock *convert_clock(World *world, const VectorClock *node, uint64_t first) {
  if (!node) return nullptr;
  SparseClock *converted = hmget(world->converted, node->serial);
  if (converted) return converted;
  for (unsigned n = 0; n < CLOCK_FANOUT; n++) {
    uint64_t start = first + n * vector_clock_share(node);
    if (node->level)
      sparse_clock_join(&converted, convert_clock(world, node->children[n], start));
    else if (node->ticks[n])
      sparse_clock_add(&converted, timeline_key((uint32_t)start), 1, node->ticks[n] + 1);
  }
  hmput(world->converted, node->serial, converted);
  return converted;
}

static void trim_converted_clocks(World *world) {
  enum { MOST_CONVERTED = 1 << 17 };
  if (hmlen(world->converted) < MOST_CONVERTED) return;
  for (size_t i = 0; i < hmlenu(world->converted); i++)
    sparse_clock_clear(&world->converted[i].value);
  hmfree(world->converted);
}

// All that is ordered before every thread of the block.
static SparseClock *summary(BlockState *block) {
  if (block->summary) return block->summary;
  WorkState *work = block->work;
  const WorkOrder *order = &work->order;
  if (!work->lists_streams) {
    work->lists_streams = true;
    trim_converted_clocks(work->world);
    sparse_clock_join(&work->inherited, convert_clock(work->world, order->after, 0));
    sparse_clock_add(&work->inherited, timeline_key(order->timeline), 1, order->tick);
  }
  sparse_clock_join(&block->summary, work->inherited);
  sparse_clock_add(&block->summary, grid_key(work->number), 1, block->phases_passed);
  sparse_clock_add(&block->summary, block_key(block->epoch.block), 1, block->synced);
  sparse_clock_join(&block->summary, block->clocks.known);
  return block->summary;
}

// Moves the threads' own fences into clocks that they share.
static void add_fences(const BlockState *block, ThreadClocks *into, unsigned warp, uint32_t lanes) {
  ThreadState *threads = block->warps[warp].threads;
  for (FenceScope scope = 0; scope < FENCE_SCOPE_COUNT; scope++) {
    for (uint32_t rest = lanes; rest;) {
      uint64_t time = threads[__builtin_ctz(rest)].fence_times[scope];
      uint32_t together = 0;
      FOR_EACH_BIT (lane, rest)
        together |= (uint32_t)(threads[lane].fence_times[scope] == time) << lane;
      sparse_clock_add(&into->fenced[scope], warp_key(block->epoch.block, warp), together, time);
      rest &= ~together;
    }
  }
}

static void gather_clocks(const BlockState *block, ThreadClocks *into, unsigned warp,
                          uint32_t lanes) {
  const ThreadState *threads = block->warps[warp].threads;
  if (!threads) return;
  const ThreadClocks *previous = &(ThreadClocks){};
  FOR_EACH_BIT (lane, lanes) {
    const ThreadClocks *clocks = &threads[lane].clocks;
    if (memcmp(clocks, previous, sizeof *clocks) != 0) clocks_join(into, clocks);
    previous = clocks;
  }
  if (block->has_fenced) add_fences(block, into, warp, lanes);
}

// Joins the clocks of threads that come to a barrier, and adds their own accesses before `time`.
static void gather_arrivals(BlockState *block, ThreadClocks *into, unsigned warp, uint32_t lanes,
                            uint64_t time) {
  if (!lanes) return;
  uint64_t key = warp_key(block->epoch.block, warp);
  gather_clocks(block, into, warp, lanes);
  sparse_clock_add(&into->known, key, ~0U, block->warps[warp].synced);
  sparse_clock_add(&into->known, key, lanes, time);
}

// The clocks were gathered from these threads among others, so they replace the threads' own.
static void scatter_clocks(BlockState *block, const ThreadClocks *clocks, unsigned warp,
                           uint32_t lanes) {
  FOR_EACH_BIT (lane, lanes) {
    ThreadState *thread = thread_state(block, warp * WARP_SIZE + lane);
    clocks_clear(&thread->clocks);
    *thread = (ThreadState){};
    clocks_join(&thread->clocks, clocks);
  }
}

void order_sync_warp(BlockState *block, unsigned warp, uint32_t lanes) {
  WarpState *state = &block->warps[warp];
  ThreadClocks met = {};
  lanes &= state->lanes;
  if (lanes == state->lanes) {
    state->synced = block->last_warp_sync = order_tick(block);
    if (!state->threads) return;
    gather_clocks(block, &met, warp, lanes);
  } else {
    gather_arrivals(block, &met, warp, lanes, order_tick(block));
  }
  scatter_clocks(block, &met, warp, lanes);
  clocks_clear(&met);
}

static ThreadClocks *arrivals_at(BlockState *block, unsigned barrier) {
  if (!block->arrivals) block->arrivals = allocate_zeroed(BARRIER_NUMBERS, sizeof(ThreadClocks));
  return &block->arrivals[barrier % BARRIER_NUMBERS];
}

void order_arrive(BlockState *block, unsigned barrier, unsigned warp, uint32_t lanes) {
  gather_arrivals(block, arrivals_at(block, barrier), warp, lanes, order_tick(block));
}

void order_pool_threads(BlockState *block) {
  if (!block->has_thread_states) return;
  block->has_thread_states = false;
  for (unsigned warp = 0; warp < block->warp_count; warp++) {
    gather_clocks(block, &block->clocks, warp, block->warps[warp].lanes);
    forget_threads(&block->warps[warp]);
  }
}

void order_sync_block(BlockState *block) {
  backlog_drop(block);
  order_pool_threads(block);
  block->synced = order_tick(block);
  sparse_clock_clear(&block->summary);
}

void order_release_barrier(BlockState *block, unsigned barrier, const uint32_t *arrived,
                           const uint32_t *waited) {
  // A thread that has exited counts as having waited, unless it arrived and went on before it did.
  bool whole = true;
  for (unsigned warp = 0; warp < block->warp_count; warp++)
    whole &=
        (waited[warp] | (block->warps[warp].exited & ~arrived[warp])) == block->warps[warp].lanes;
  if (whole) {
    order_sync_block(block);
  } else {
    uint64_t time = order_tick(block);
    ThreadClocks *met = arrivals_at(block, barrier);
    for (unsigned warp = 0; warp < block->warp_count; warp++)
      gather_arrivals(block, met, warp, waited[warp], time);
    for (unsigned warp = 0; warp < block->warp_count; warp++)
      scatter_clocks(block, met, warp, waited[warp]);
  }
  if (block->arrivals) clocks_clear(arrivals_at(block, barrier));
}

// The barrier includes a fence, which acquires what the block has seen.
void order_arrive_at_grid(BlockState *block) {
  Publication *common = &block->work->at_grid_barrier[++block->epoch.phase % 2];
  for (unsigned warp = 0; warp < block->warp_count; warp++)
    gather_clocks(block, &block->clocks, warp, block->warps[warp].lanes);
  sparse_clock_clear(&block->summary);
  sparse_clock_join(&common->released, block->clocks.known);
  sparse_clock_join(&common->released, block->clocks.seen[FENCE_DEVICE]);
  sparse_clock_join(&common->carried[PROXIED_GLOBAL], block->clocks.carried[PROXIED_GLOBAL]);
  begin_epoch(block);
}

void order_pass_grid(BlockState *block) {
  block->phases_passed = block->epoch.phase;
  block->has_had_clocks = true;
  const Publication *common = &block->work->at_grid_barrier[block->epoch.phase % 2];
  sparse_clock_join(&block->clocks.known, common->released);
  carried_join(block->clocks.carried, common->carried);
  sparse_clock_clear(&block->summary);
}

// Adds all that happens before the thread, except its own accesses, which the caller adds.
static void add_context(BlockState *block, SparseClock **into, unsigned thread) {
  unsigned warp = thread / WARP_SIZE;
  sparse_clock_join(into, summary(block));
  sparse_clock_join(into, own_clocks(block, thread)->known);
  if (block->warps[warp].synced > block->synced)
    sparse_clock_add(into, warp_key(block->epoch.block, warp), ~0U, block->warps[warp].synced);
}

static void acquire_seen(const BlockState *block, ThreadClocks *clocks, FenceScope scope) {
  for (FenceScope each = 0; each <= scope; each++) {
    sparse_clock_join(&clocks->known, clocks->seen[each]);
    sparse_clock_join(&clocks->known, block->clocks.seen[each]);
    sparse_clock_clear(&clocks->seen[each]);
  }
}

void order_fence(BlockState *block, unsigned warp, uint32_t lanes, MemoryOrder order,
                 MemoryScope scope) {
  if (scope == SCOPE_THREAD) return;
  FenceScope fence_scope = fence_scope_of(block, scope);
  uint64_t time = order_tick(block);
  block->has_fenced |= order_releases(order);
  FOR_EACH_BIT (lane, lanes) {
    unsigned index = warp * WARP_SIZE + lane;
    ThreadState *thread = thread_state(block, index);
    if (order_acquires(order)) acquire_seen(block, &thread->clocks, fence_scope);
    if (!order_releases(order)) continue;
    add_context(block, &thread->clocks.fenced[fence_scope], index);
    // One that is too narrow to acquire these is given the benefit of the doubt.
    add_unacquired(&thread->clocks.fenced[fence_scope], &thread->clocks);
    add_unacquired(&thread->clocks.fenced[fence_scope], &block->clocks);
    thread->fence_times[fence_scope] = time;
  }
}

void order_add_past(BlockState *block, SparseClock **into, unsigned warp, uint32_t lanes) {
  const SparseClock *previous = nullptr;
  bool is_first = true;
  FOR_EACH_BIT (lane, lanes) {
    const SparseClock *known = own_clocks(block, warp * WARP_SIZE + lane)->known;
    if (is_first || known != previous) add_context(block, into, warp * WARP_SIZE + lane);
    previous = known;
    is_first = false;
  }
  sparse_clock_add(into, warp_key(block->epoch.block, warp), lanes, order_tick(block));
}

void order_offer(BlockState *block, unsigned thread, MemoryOrder order,
                 Publication offers[FENCE_SCOPE_COUNT]) {
  unsigned warp = thread / WARP_SIZE;
  uint32_t lane = 1U << thread % WARP_SIZE;
  Publication *wide = &offers[FENCE_DEVICE];
  if (order_releases(order)) {
    order_add_past(block, &wide->released, warp, lane);
    add_unacquired(&wide->carried[RELAYED], own_clocks(block, thread));
    add_unacquired(&wide->carried[RELAYED], &block->clocks);
  } else if (block->has_fenced) {
    ThreadState *state = thread_state(block, thread);
    add_fences(block, &state->clocks, warp, lane);
    for (FenceScope scope = 0; scope < FENCE_SCOPE_COUNT; scope++) {
      state->fence_times[scope] = 0;
      sparse_clock_join(&state->clocks.fenced[scope], block->clocks.fenced[scope]);
      sparse_clock_join(&offers[scope].released, state->clocks.fenced[scope]);
    }
  }
  for (Carried each = RELAYED + 1; each < CARRIED_COUNT; each++) {
    sparse_clock_join(&wide->carried[each], own_clocks(block, thread)->carried[each]);
    sparse_clock_join(&wide->carried[each], block->clocks.carried[each]);
  }
  publication_join(&offers[FENCE_CLUSTER], wide);
  publication_join(&offers[FENCE_BLOCK], &offers[FENCE_CLUSTER]);
}

void order_accept(BlockState *block, unsigned warp, uint32_t lanes, const Publication *publication,
                  MemoryOrder order, FenceScope scope) {
  // Lanes whose clocks are alike stay so, and share them.
  ThreadClocks before, *previous = nullptr;
  FOR_EACH_BIT (lane, lanes) {
    ThreadClocks *clocks = &thread_state(block, warp * WARP_SIZE + lane)->clocks;
    if (previous && memcmp(clocks, &before, sizeof before) == 0) {
      if (memcmp(clocks, previous, sizeof before) == 0) continue;
      clocks_clear(clocks);
      clocks_join(clocks, previous);
      continue;
    }
    before = *clocks;
    previous = clocks;
    sparse_clock_join(order_acquires(order) ? &clocks->known : &clocks->seen[scope],
                      publication->released);
    carried_join(clocks->carried, publication->carried);
  }
}
