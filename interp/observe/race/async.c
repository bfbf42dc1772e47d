// The actors of a block, their groups, and proxy fences.
#include "interp/observe/race/async.h"

#include "interp/base/containers.h"

typedef struct Actor {
  uint64_t key; // the address of an mbarrier, or from group_key
  uint32_t number;
  uint64_t now, committed; // its time, and what that was at the last commit
  // What a wait for all its work so far would learn: [0] of only the reads, and [1] of all.
  SparseClock *started[2];
  // stb_ds arrays, oldest first: `started` at each commit that nothing has waited out. A
  // warpgroup has one for each warp, and a thread uses the first.
  struct Commit {
    SparseClock *started[2];
  } *commits[WARPGROUP_WARPS];
} Actor;

static uint64_t group_key(AsyncKind kind, unsigned thread) {
  return (uint64_t)kind << 32 | (kind == ASYNC_PRODUCT ? thread / WARPGROUP_THREADS : thread);
}

static Actor *find_actor(BlockState *block, uint64_t key) {
  return block->actors ? hmgetp_null(block->actors, key) : nullptr;
}

static void start_epoch(BlockState *block, Actor *actor) {
  Epoch epoch = block->epoch;
  epoch.actor = actor->number;
  actor->now = history_add_epoch(&block->work->world->history, epoch);
}

static void tick(BlockState *block, Actor *actor) {
  if (++actor->now % EPOCH_TICKS == 0) start_epoch(block, actor);
}

static Actor *actor_for(BlockState *block, uint64_t key) {
  if (!find_actor(block, key)) {
    hmputs(block->actors, ((Actor){key, ++block->work->world->history.block_count, .now = 0}));
    start_epoch(block, find_actor(block, key));
  }
  return find_actor(block, key);
}

static void add_accesses(SparseClock **into, uint32_t actor, uint32_t kinds, uint64_t ticket) {
  sparse_clock_add(into, block_key(actor), kinds, ticket + 1);
}

void async_add_done(SparseClock **into, const History *history, uint64_t ticket) {
  add_accesses(into, history->epochs[ticket / EPOCH_TICKS].actor, ACTOR_READS | ACTOR_WRITES,
               ticket);
}

static void close_ticket(BlockState *block, Actor *actor) {
  add_accesses(&actor->started[0], actor->number, ACTOR_READS, actor->now);
  add_accesses(&actor->started[1], actor->number, ACTOR_READS | ACTOR_WRITES, actor->now);
  tick(block, actor);
}

// A warp starts a wgmma as one, whatever its lanes knew before.
static void begin_product(BlockState *block, const Gang *gang, const AsyncWork *work) {
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    if (!work->lanes.warp[warp]) continue;
    unsigned first = gang->first_thread + warp * WARP_SIZE;
    actor_for(block, group_key(ASYNC_PRODUCT, first));
    order_sync_warp(block, first / WARP_SIZE, work->lanes.warp[warp]);
  }
}

void async_begin_work(BlockState *block, const Gang *gang, AsyncWork *work) {
  if (work->kind == ASYNC_PRODUCT) {
    begin_product(block, gang, work);
    return;
  }
  unsigned thread = gang->first_thread + mask_next(&work->lanes, 0);
  Actor *actor = actor_for(block, work->kind == ASYNC_BULK ? group_key(ASYNC_BULK, thread)
                                                           : object_place_address(work->barrier));
  work->ticket = actor->now;
  if (work->kind == ASYNC_BULK)
    close_ticket(block, actor);
  else
    tick(block, actor);
}

uint64_t async_time(BlockState *block, const AsyncWork *work, unsigned thread) {
  if (work->kind != ASYNC_PRODUCT) return work->ticket;
  return actor_for(block, group_key(ASYNC_PRODUCT, thread))->now;
}

// A wgmma takes registers from all four warps, so whoever waits for it also follows the loads that
// filled those. Kernels count on that when one thread frees a stage for its whole warpgroup.
void async_meet_warpgroup(BlockState *block, unsigned warpgroup) {
  Actor *actor = actor_for(block, group_key(ASYNC_PRODUCT, warpgroup * WARPGROUP_THREADS));
  for (unsigned warp = 0; warp < WARPGROUP_WARPS; warp++)
    order_add_past(block, &actor->started[1], warpgroup * WARPGROUP_WARPS + warp, UINT32_MAX);
  close_ticket(block, actor);
}

static void drop_oldest(struct Commit *commits, size_t count) {
  for (size_t i = 0; i < count; i++)
    for (int all = 0; all < 2; all++) sparse_clock_clear(&commits[i].started[all]);
  if (count) arrdeln(commits, 0, count);
}

// CuTe's own tests wait for a bulk copy that they never commit, so that is only a warning.
static void await_uncommitted(BlockState *block, const Actor *actor, AsyncGroups groups,
                              unsigned warp, uint32_t lane) {
  Publication meant = {.carried[UNCOMMITTED] = actor->started[!groups.only_reads]};
  order_accept(block, warp, lane, &meant, ORDER_ACQUIRE, FENCE_BLOCK);
}

// For one thread's bulk groups, or one warp's of wgmma.
static void follow_groups(BlockState *block, const Op *op, unsigned warp, uint32_t lanes) {
  AsyncGroups groups = groups_named_by(op->immediate);
  Actor *actor =
      find_actor(block, group_key(groups.kind, warp * WARP_SIZE + (unsigned)__builtin_ctz(lanes)));
  if (!actor) return;
  struct Commit **commits =
      &actor->commits[groups.kind == ASYNC_PRODUCT ? warp % WARPGROUP_WARPS : 0];
  if (op->opcode == OP_commit_group) {
    struct Commit commit = {};
    for (int all = 0; all < 2; all++) sparse_clock_join(&commit.started[all], actor->started[all]);
    arrput(*commits, commit);
    actor->committed = actor->now;
    return;
  }
  if (groups.kind == ASYNC_BULK && !groups.pending && actor->committed != actor->now)
    await_uncommitted(block, actor, groups, warp, lanes);
  if (arrlenu(*commits) > groups.pending) {
    size_t done = arrlenu(*commits) - groups.pending;
    Publication ended = {.released = (*commits)[done - 1].started[!groups.only_reads]};
    order_accept(block, warp, lanes, &ended, ORDER_ACQUIRE, FENCE_BLOCK);
    drop_oldest(*commits, groups.only_reads ? 0 : done);
  }
}

void async_follow_groups(BlockState *block, const Gang *gang, const Op *op) {
  AsyncKind kind = groups_named_by(op->immediate).kind;
  if (!block->actors || kind == ASYNC_COPY) return;
  FOR_EACH_BIT (i, gang->active_warps) {
    unsigned warp = gang->first_thread / WARP_SIZE + i;
    if (kind == ASYNC_PRODUCT)
      follow_groups(block, op, warp, gang->active.warp[i]);
    else
      FOR_EACH_BIT (lane, gang->active.warp[i]) follow_groups(block, op, warp, 1U << lane);
  }
}

// The lanes pool what they fence. That orders nothing new, and keeps their clocks alike.
void async_fence_proxy(BlockState *block, unsigned warp, uint32_t lanes, AddressSpace space) {
  Publication fenced = {};
  if (space != SPACE_GLOBAL) order_add_past(block, &fenced.carried[PROXIED_SHARED], warp, lanes);
  if (space != SPACE_SHARED) order_add_past(block, &fenced.carried[PROXIED_GLOBAL], warp, lanes);
  order_accept(block, warp, lanes, &fenced, ORDER_ACQUIRE, FENCE_BLOCK);
  publication_clear(&fenced);
}

bool async_lacks_fence(const BlockState *block, unsigned thread, const Object *object,
                       Stamp stamp) {
  const AccessSite *site = stamp_site(block->history, stamp);
  return stamp_epoch(block->history, stamp)->work == block->epoch.work && !uses_async_proxy(site) &&
         site->pattern != OF_MBARRIER &&
         !order_carries(block, thread,
                        object->kind == OBJECT_SHARED ? PROXIED_SHARED : PROXIED_GLOBAL, stamp);
}

void async_free(BlockState *block) {
  for (Actor *actor = block->actors; actor < block->actors + hmlen(block->actors); actor++) {
    for (int all = 0; all < 2; all++) sparse_clock_clear(&actor->started[all]);
    for (size_t i = 0; i < COUNT_OF(actor->commits); i++) {
      drop_oldest(actor->commits[i], arrlenu(actor->commits[i]));
      arrfree(actor->commits[i]);
    }
  }
  hmfree(block->actors);
}
