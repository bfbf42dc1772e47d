// Happens-before. Barriers of whole blocks, warps and grids only move a time; every other kind of
// order passes Knowledge from thread to thread.
#include "interp/observe/race/order.h"

#include "interp/base/containers.h"

#include <string.h>

struct Publication {
  uint64_t key;
  Knowledge *value;
};

// The keys of Knowledge. Under each stands the first tick, phase or time that is not yet known.
static uint64_t timeline_key(uint32_t timeline) { return 1ULL << 62 | timeline; }
static uint64_t grid_key(uint32_t work) { return 1ULL << 61 | work; }
static uint64_t warp_key(uint32_t block, unsigned warp) { return (uint64_t)block << 6 | warp; }
static uint64_t block_key(uint32_t block) { return warp_key(block, MAX_BLOCK_WARPS); }

static bool acquires(MemoryOrder order) { return order >= ORDER_ACQUIRE && order != ORDER_RELEASE; }
static bool releases(MemoryOrder order) { return order >= ORDER_RELEASE; }
static Reach reach_of(MemoryScope scope) {
  return scope > SCOPE_BLOCK ? REACH_DEVICE : REACH_BLOCK;
}

static void view_join(View *into, const View *other) {
  knowledge_join(&into->known, other->known);
  for (Reach reach = 0; reach < REACH_COUNT; reach++) {
    knowledge_join(&into->seen[reach], other->seen[reach]);
    knowledge_join(&into->fenced[reach], other->fenced[reach]);
  }
  into->rewrote |= other->rewrote;
}

static void view_clear(View *view) {
  knowledge_clear(&view->known);
  for (Reach reach = 0; reach < REACH_COUNT; reach++) {
    knowledge_clear(&view->seen[reach]);
    knowledge_clear(&view->fenced[reach]);
  }
  view->rewrote = false;
}

static void add_view(Knowledge **into, const View *view) {
  knowledge_join(into, view->known);
  for (Reach reach = 0; reach < REACH_COUNT; reach++) knowledge_join(into, view->seen[reach]);
}

static bool order_follows(const WorkOrder *order, uint32_t timeline, uint64_t tick) {
  if (timeline == order->timeline) return tick <= order->tick;
  return tick <= (timeline < order->after_count ? order->after[timeline] : 0);
}

void task_begin(Task *task, World *world, Work work, WorkOrder order) {
  work.timeline = order.timeline;
  work.tick = order.tick;
  work.stream = order.stream;
  *task = (Task){.world = world, .work = history_add_work(&world->history, work), .order = order};
  knowledge_join(&task->inherited, world->escaped);
  bool follows_all = true;
  for (uint32_t timeline = 0; follows_all && timeline < arrlenu(world->last_ticks); timeline++)
    follows_all = order_follows(&order, timeline, world->last_ticks[timeline]);
  task->horizon = (follows_all ? arrlenu(world->history.leases) : 1) * LEASE_TICKS
                  << STAMP_TIME_SHIFT;
  while (arrlenu(world->last_ticks) <= order.timeline) arrput(world->last_ticks, 0);
  if (order.tick > world->last_ticks[order.timeline])
    world->last_ticks[order.timeline] = order.tick;
  if (work.kernel) world->devices |= 1U << work.device % 32;
}

void task_end(Task *task) { knowledge_clear(&task->inherited); }

static void take_lease(Actor *actor) {
  actor->now = actor->lease_start = history_add_lease(&actor->task->world->history, actor->lease);
}

// Returns a time that is after all the actor's accesses so far, and before none to come.
static uint64_t tick(Actor *actor) {
  if (++actor->now % LEASE_TICKS == 0) take_lease(actor);
  return actor->now;
}

uint64_t actor_spare_time(Actor *actor) {
  take_lease(actor);
  uint64_t time = actor->now;
  take_lease(actor);
  return time;
}

void actor_begin(Actor *actor, Task *task, uint64_t index, unsigned thread_count) {
  History *history = &task->world->history;
  *actor = (Actor){.task = task,
                   .history = history,
                   .lease = {task->work, ++history->block_count, (uint32_t)index, 0},
                   .warp_count = (thread_count + WARP_SIZE - 1) / WARP_SIZE};
  for (unsigned warp = 0; warp < actor->warp_count; warp++) actor->warps[warp].lanes = ~0U;
  actor->warps[actor->warp_count - 1].lanes >>= -thread_count % WARP_SIZE;
  take_lease(actor);
}

static void forget_threads(Warp *warp) {
  if (!warp->threads) return;
  for (unsigned lane = 0; lane < WARP_SIZE; lane++) view_clear(&warp->threads[lane].view);
  free(warp->threads);
  warp->threads = nullptr;
}

void actor_end(Actor *actor) {
  for (unsigned warp = 0; warp < actor->warp_count; warp++) forget_threads(&actor->warps[warp]);
  for (unsigned barrier = 0; barrier < BARRIER_NUMBERS; barrier++)
    view_clear(&actor->arrivals[barrier]);
  for (size_t i = 0; i < hmlenu(actor->published); i++) knowledge_clear(&actor->published[i].value);
  hmfree(actor->published);
  free(actor->flags);
  view_clear(&actor->view);
  knowledge_clear(&actor->summary);
}

Thread *actor_thread(Actor *actor, unsigned thread) {
  Warp *warp = &actor->warps[thread / WARP_SIZE];
  if (!warp->threads) warp->threads = allocate_zeroed(WARP_SIZE, sizeof(Thread));
  return &warp->threads[thread % WARP_SIZE];
}

static const View *own_view(const Actor *actor, unsigned thread) {
  static const View EMPTY;
  const Thread *threads = actor->warps[thread / WARP_SIZE].threads;
  return threads ? &threads[thread % WARP_SIZE].view : &EMPTY;
}

bool actor_rewrote(const Actor *actor, unsigned thread) {
  return actor->view.rewrote || own_view(actor, thread)->rewrote;
}

static bool covers(const Knowledge *knowledge, const History *history, Stamp stamp) {
  if (!knowledge) return false;
  const Lease *lease = stamp_lease(history, stamp);
  const Work *work = stamp_work(history, stamp);
  unsigned thread = stamp_thread(stamp);
  return stamp_time(stamp) < knowledge_time(knowledge, warp_key(lease->block, thread / WARP_SIZE),
                                            thread % WARP_SIZE) ||
         stamp_time(stamp) < knowledge_time(knowledge, block_key(lease->block), 0) ||
         lease->phase < knowledge_time(knowledge, grid_key(lease->work), 0) ||
         work->tick < knowledge_time(knowledge, timeline_key(work->timeline), 0);
}

Ordering actor_ordering(const Actor *actor, unsigned thread, Stamp stamp) {
  const History *history = actor->history;
  const Lease *lease = stamp_lease(history, stamp);
  if (lease->block == actor->lease.block) {
    unsigned other = stamp_thread(stamp);
    if (other == thread || stamp_time(stamp) < actor->synced) return ORDERED;
    if ((other ^ thread) < WARP_SIZE && stamp_time(stamp) < actor->warps[thread / WARP_SIZE].synced)
      return ORDERED;
  } else if (lease->work == actor->lease.work) {
    if (lease->phase < actor->phases_passed) return ORDERED;
  } else {
    const Work *work = stamp_work(history, stamp);
    if (order_follows(&actor->task->order, work->timeline, work->tick) ||
        covers(actor->task->inherited, history, stamp))
      return ORDERED;
  }
  const View *own = own_view(actor, thread);
  if (covers(own->known, history, stamp) || covers(actor->view.known, history, stamp))
    return ORDERED;
  for (Reach reach = 0; reach < REACH_COUNT; reach++)
    if (covers(own->seen[reach], history, stamp) || covers(actor->view.seen[reach], history, stamp))
      return UNACQUIRED;
  return UNORDERED;
}

// All that is ordered before every thread of the actor.
static Knowledge *summary(Actor *actor) {
  if (actor->summary) return actor->summary;
  Task *task = actor->task;
  const WorkOrder *order = &task->order;
  if (!task->lists_streams) {
    task->lists_streams = true;
    for (uint32_t timeline = 0; timeline < order->after_count; timeline++)
      if (order->after[timeline] && timeline != order->timeline)
        knowledge_add(&task->inherited, timeline_key(timeline), 1, order->after[timeline] + 1);
    knowledge_add(&task->inherited, timeline_key(order->timeline), 1, order->tick);
  }
  knowledge_join(&actor->summary, task->inherited);
  knowledge_add(&actor->summary, grid_key(task->work), 1, actor->phases_passed);
  knowledge_add(&actor->summary, block_key(actor->lease.block), 1, actor->synced);
  add_view(&actor->summary, &actor->view);
  return actor->summary;
}

// Moves the threads' own fences into a view that they share.
static void add_fences(const Actor *actor, View *into, unsigned warp, uint32_t lanes) {
  Thread *threads = actor->warps[warp].threads;
  for (Reach reach = 0; reach < REACH_COUNT; reach++) {
    for (uint32_t rest = lanes; rest;) {
      uint64_t time = threads[__builtin_ctz(rest)].fence_times[reach];
      uint32_t together = 0;
      FOR_EACH_BIT (lane, rest)
        together |= (uint32_t)(threads[lane].fence_times[reach] == time) << lane;
      knowledge_add(&into->fenced[reach], warp_key(actor->lease.block, warp), together, time);
      rest &= ~together;
    }
  }
}

static void gather_views(const Actor *actor, View *into, unsigned warp, uint32_t lanes) {
  const Thread *threads = actor->warps[warp].threads;
  if (!threads) return;
  const View *previous = &(View){};
  FOR_EACH_BIT (lane, lanes) {
    const View *view = &threads[lane].view;
    if (memcmp(view, previous, sizeof *view) != 0) view_join(into, view);
    previous = view;
  }
  if (actor->has_fenced) add_fences(actor, into, warp, lanes);
}

// Likewise, with the threads' own accesses before `time`.
static void gather_arrivals(Actor *actor, View *into, unsigned warp, uint32_t lanes,
                            uint64_t time) {
  if (!lanes) return;
  uint64_t key = warp_key(actor->lease.block, warp);
  gather_views(actor, into, warp, lanes);
  knowledge_add(&into->known, key, ~0U, actor->warps[warp].synced);
  knowledge_add(&into->known, key, lanes, time);
}

// The view was gathered from these threads among others, so it replaces theirs.
static void scatter_view(Actor *actor, const View *view, unsigned warp, uint32_t lanes) {
  FOR_EACH_BIT (lane, lanes) {
    Thread *thread = actor_thread(actor, warp * WARP_SIZE + lane);
    view_clear(&thread->view);
    *thread = (Thread){};
    view_join(&thread->view, view);
  }
}

void actor_sync_warp(Actor *actor, unsigned warp, uint32_t lanes) {
  Warp *state = &actor->warps[warp];
  View met = {};
  lanes &= state->lanes;
  if (lanes == state->lanes) {
    state->synced = tick(actor);
    if (!state->threads) return;
    gather_views(actor, &met, warp, lanes);
  } else {
    gather_arrivals(actor, &met, warp, lanes, tick(actor));
  }
  scatter_view(actor, &met, warp, lanes);
  view_clear(&met);
}

void actor_arrive(Actor *actor, unsigned barrier, unsigned warp, uint32_t lanes) {
  gather_arrivals(actor, &actor->arrivals[barrier % BARRIER_NUMBERS], warp, lanes, tick(actor));
}

void actor_release_barrier(Actor *actor, unsigned barrier, const uint32_t *waited) {
  View *met = &actor->arrivals[barrier % BARRIER_NUMBERS];
  uint64_t time = tick(actor);
  bool whole = true;
  for (unsigned warp = 0; warp < actor->warp_count; warp++)
    whole &= (waited[warp] | actor->warps[warp].exited) == actor->warps[warp].lanes;
  if (whole) {
    for (unsigned warp = 0; warp < actor->warp_count; warp++) {
      gather_views(actor, &actor->view, warp, actor->warps[warp].lanes);
      forget_threads(&actor->warps[warp]);
    }
    actor->synced = time;
    knowledge_clear(&actor->summary);
  } else {
    for (unsigned warp = 0; warp < actor->warp_count; warp++)
      gather_arrivals(actor, met, warp, waited[warp], time);
    for (unsigned warp = 0; warp < actor->warp_count; warp++)
      scatter_view(actor, met, warp, waited[warp]);
  }
  view_clear(met);
}

void actor_arrive_at_grid(Actor *actor) {
  actor->lease.phase++;
  take_lease(actor);
}

void actor_pass_grid(Actor *actor) {
  actor->phases_passed = actor->lease.phase;
  knowledge_clear(&actor->summary);
}

// Adds all that is ordered before the thread, but for its own accesses.
static void add_context(Actor *actor, Knowledge **into, unsigned thread) {
  unsigned warp = thread / WARP_SIZE;
  knowledge_join(into, summary(actor));
  add_view(into, own_view(actor, thread));
  if (actor->warps[warp].synced > actor->synced)
    knowledge_add(into, warp_key(actor->lease.block, warp), ~0U, actor->warps[warp].synced);
}

static void acquire_seen(const Actor *actor, View *view, Reach reach) {
  for (Reach each = 0; each <= reach; each++) {
    knowledge_join(&view->known, view->seen[each]);
    knowledge_join(&view->known, actor->view.seen[each]);
    knowledge_clear(&view->seen[each]);
  }
}

void actor_fence(Actor *actor, unsigned warp, uint32_t lanes, MemoryOrder order,
                 MemoryScope scope) {
  if (scope == SCOPE_THREAD) return;
  Reach reach = reach_of(scope);
  uint64_t time = tick(actor);
  actor->has_fenced |= releases(order);
  FOR_EACH_BIT (lane, lanes) {
    unsigned index = warp * WARP_SIZE + lane;
    Thread *thread = actor_thread(actor, index);
    if (acquires(order)) acquire_seen(actor, &thread->view, reach);
    if (!releases(order)) continue;
    add_context(actor, &thread->view.fenced[reach], index);
    thread->fence_times[reach] = time;
  }
}

bool actor_may_signal(const Actor *actor, const Signal *signal) {
  if (signal->scope == SCOPE_THREAD) return false;
  if (signal->writes && (actor->has_fenced || releases(signal->order))) return true;
  return (signal->reads || signal->replaces) && (signal->chunk->published || actor->published);
}

static size_t word_in_chunk(const Signal *signal) { return signal->offset % CHUNK_BYTES / 4; }
static uint64_t word_address(const Signal *signal) {
  return (signal->object->address + signal->offset) / 4;
}

static void subscribe(Actor *actor, unsigned thread, const Signal *signal) {
  Knowledge *found[REACH_COUNT] = {};
  if (actor->published) found[REACH_BLOCK] = hmget(actor->published, word_address(signal));
  if (signal->chunk->published && signal->scope > SCOPE_BLOCK)
    found[REACH_DEVICE] = signal->chunk->published[word_in_chunk(signal)];
  for (Reach reach = 0; reach < REACH_COUNT; reach++) {
    if (!found[reach]) continue;
    View *view = &actor_thread(actor, thread)->view;
    knowledge_join(acquires(signal->order) ? &view->known : &view->seen[reach], found[reach]);
  }
}

// What a write by the thread publishes to its block, and to the rest.
static void collect_released(Actor *actor, unsigned thread, MemoryOrder order,
                             Knowledge *released[REACH_COUNT]) {
  unsigned warp = thread / WARP_SIZE;
  uint32_t lane = 1U << thread % WARP_SIZE;
  if (releases(order)) {
    add_context(actor, &released[REACH_DEVICE], thread);
    knowledge_add(&released[REACH_DEVICE], warp_key(actor->lease.block, warp), lane, tick(actor));
  } else if (actor->has_fenced) {
    Thread *state = actor_thread(actor, thread);
    add_fences(actor, &state->view, warp, lane);
    for (Reach reach = 0; reach < REACH_COUNT; reach++) {
      state->fence_times[reach] = 0;
      knowledge_join(&state->view.fenced[reach], actor->view.fenced[reach]);
      knowledge_join(&released[reach], state->view.fenced[reach]);
    }
  }
  knowledge_join(&released[REACH_BLOCK], released[REACH_DEVICE]);
}

static void publish(Actor *actor, unsigned thread, const Signal *signal) {
  Knowledge *released[REACH_COUNT] = {};
  collect_released(actor, thread, signal->order, released);
  ObjectKind kind = signal->object->kind;

  Knowledge *near = actor->published ? hmget(actor->published, word_address(signal)) : nullptr;
  if (near || released[REACH_BLOCK]) {
    if (signal->replaces) knowledge_clear(&near);
    knowledge_join(&near, released[REACH_BLOCK]);
    hmput(actor->published, word_address(signal), near);
  }
  if (signal->replaces && signal->chunk->published)
    knowledge_clear(&signal->chunk->published[word_in_chunk(signal)]);
  if (released[REACH_DEVICE] && signal->scope > SCOPE_BLOCK && kind != OBJECT_SHARED) {
    knowledge_join(&chunk_published(signal->chunk)[word_in_chunk(signal)], released[REACH_DEVICE]);
    if (signal->scope == SCOPE_SYSTEM && (kind == OBJECT_PINNED || kind == OBJECT_MANAGED))
      knowledge_join(&actor->task->world->escaped, released[REACH_DEVICE]);
  }
  for (Reach reach = 0; reach < REACH_COUNT; reach++) knowledge_clear(&released[reach]);
}

void actor_signal(Actor *actor, unsigned thread, const Signal *signal) {
  if (signal->reads) subscribe(actor, thread, signal);
  if (signal->writes) publish(actor, thread, signal);
}

void actor_note_foreign_flag(Actor *actor, const Signal *signal) {
  if (signal->chunk->published)
    knowledge_join(&actor->task->world->escaped, signal->chunk->published[word_in_chunk(signal)]);
}
