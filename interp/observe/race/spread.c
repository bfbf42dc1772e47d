// A thread's own world, the log of a turn, and stamping that log.
#include "interp/observe/race/spread.h"

#include "interp/observe/race/access.h"
#include "interp/observe/race/undo.h"
#include "interp/observe/race/volatile.h"

#include <string.h>

enum { OWN_WORK = 1, FIRST_LOG_BYTES = 32 << 10, MOST_LOG_BYTES = 64 << 20 };

// A log is an stb_ds array of bytes, with one of these after another.
typedef struct LoggedAccess {
  Object *object;
  const AccessSite *site; // in its thread's history
  LaneMask lanes;
  ByteRange extent;
  int64_t stride;
  uint32_t size, block_index;
  // Since the block's last logged access: whether all its threads have met, and after that, a bit
  // for each warp whose lanes have.
  bool follows_barrier;
  uint32_t synced_warps;
  uint16_t thread_count, first_thread, rows;
  uint8_t row_shift;
  uint64_t starts[];
} LoggedAccess;

WorkState *spread_block_begin(SpreadWorker *worker, const WorkState *work) {
  World *world = &worker->world;
  History *history = &world->history;
  if (!history->works) {
    history_start(history);
    history_add_work(history, (WorkRecord){});
    arrsetcap(history->sites, UINT16_MAX + 1); // logs point to them, so they must never move
  }
  history->works[OWN_WORK] = work->world->history.works[work->number];
  arrsetlen(history->epochs, 1);
  world->sweep = work->world->sweep;
  world->devices = work->world->devices;
  world->is_strict = work->world->is_strict;
  world->has_volatile_accesses = work->world->has_volatile_accesses;
  worker->work = (WorkState){.world = world,
                             .launch = work->launch,
                             .number = OWN_WORK,
                             .horizon = EPOCH_TICKS << STAMP_TIME_SHIFT,
                             .program = work->program,
                             .has_backlogs = work->has_backlogs};
  worker->logged_at = 0;
  return &worker->work;
}

// What volatile.c learns is for the whole launch.
void spread_block_end(SpreadWorker *worker, const Block *block) {
  const WorkState *work = block->launch->shadow[SHADOW_RACE];
  if (worker->work.facts || worker->work.suspicions ||
      worker->world.has_volatile_accesses != work->world->has_volatile_accesses)
    block->launch->needs_order = true;
  volatile_work_end(&worker->work);
  work_state_end(&worker->work);
}

void spread_worker_end(SpreadWorker *worker) { history_free(&worker->world.history); }

static uint32_t warps_synced_since(const BlockState *block, uint64_t time) {
  uint32_t warps = 0;
  for (unsigned warp = 0; block->last_warp_sync > time && warp < block->warp_count; warp++)
    warps |= (uint32_t)(block->warps[warp].synced > time) << warp;
  return warps;
}

static void log_access(SpreadWorker *worker, const Gang *gang, const Access *access,
                       const AccessSite *site) {
  const BlockState *block = block_state_of(gang->block);
  char **log = (char **)&gang->block->turn->shadow[SHADOW_RACE];
  if (!*log) arrsetcap(*log, FIRST_LOG_BYTES);
  unsigned first = mask_next(&access->lanes, 0) >> access->row_shift;
  unsigned rows = (mask_last(&access->lanes) >> access->row_shift) + 1;
  LoggedAccess *logged = (LoggedAccess *)arraddnptr(*log, sizeof *logged + rows * sizeof(uint64_t));
  bool follows_barrier = block->synced > worker->logged_at;
  *logged =
      (LoggedAccess){.object = access->object,
                     .site = site,
                     .lanes = access->lanes,
                     .extent = access->extent,
                     .stride = access->stride,
                     .size = (uint32_t)access->size,
                     .block_index = block->epoch.index,
                     .follows_barrier = follows_barrier,
                     .synced_warps = warps_synced_since(block, follows_barrier ? block->synced
                                                                               : worker->logged_at),
                     .thread_count = (uint16_t)(gang->block->thread_count * gang->block->joined),
                     .first_thread = (uint16_t)gang->first_thread,
                     .rows = (uint16_t)rows,
                     .row_shift = access->row_shift};
  memcpy(logged->starts + first, access->starts + first, (rows - first) * sizeof(uint64_t));
  worker->logged_at = block->now;
  if (arrlenu(*log) > MOST_LOG_BYTES) gang->block->launch->needs_order = true;
}

// A log has no room for vector clocks.
void spread_access(SpreadWorker *worker, const Gang *gang, const Access *access) {
  BlockState *block = block_state_of(gang->block);
  if (access->object->kind == OBJECT_SHARED) {
    check_access(&worker->sites, block, gang, access);
    return;
  }
  const KnownSite *known = site_find(&worker->sites, block, gang, access);
  if (!access_only_stamps(block, access, &known->site) || block_has_clocks(block) ||
      access->size >= CHUNK_BYTES) {
    gang->block->launch->needs_order = true;
    return;
  }
  access_note(block, gang, access, known);
  log_access(worker, gang, access, &block->history->sites[known->number]);
}

static void repeat_barriers(BlockState *block, const LoggedAccess *logged) {
  if (logged->follows_barrier) order_sync_block(block);
  FOR_EACH_BIT (warp, logged->synced_warps) order_sync_warp(block, warp, UINT32_MAX);
}

static bool stamp_logged(SpreadRound *round, BlockState *block, const LoggedAccess *logged) {
  if (undo_begin(logged->object)) arrput(round->stamped, logged->object);
  if (!undo_has_room(logged->object)) return false;
  Access access = {.object = logged->object,
                   .size = logged->size,
                   .lanes = logged->lanes,
                   .starts = logged->starts,
                   .stride = logged->stride,
                   .extent = logged->extent,
                   .row_shift = logged->row_shift};
  uint16_t site = history_site_number(&block->work->world->history, &round->sites, logged->site);
  return mask_is_empty(stamp_lanes(block, &access, site, logged->first_thread));
}

void spread_settle(SpreadRound *round, Launch *launch, SpreadTurn *turn) {
  char *log = turn->shadow[SHADOW_RACE];
  BlockState *block = nullptr;
  for (size_t at = 0; at < arrlenu(log) && !launch->needs_order;) {
    const LoggedAccess *logged = (const LoggedAccess *)(log + at);
    at += sizeof *logged + logged->rows * sizeof(uint64_t);
    if (!block || block->epoch.index != logged->block_index) {
      if (block) block_state_free(block);
      block = block_state_create(launch->shadow[SHADOW_RACE], logged->block_index,
                                 logged->thread_count);
    }
    repeat_barriers(block, logged);
    if (block->history->exhausted || !stamp_logged(round, block, logged))
      launch->needs_order = true;
  }
  if (block) block_state_free(block);
  arrfree(log);
}

void spread_round_end(SpreadRound *round, bool is_kept) {
  for (size_t i = 0; i < arrlenu(round->stamped); i++) undo_end(round->stamped[i], is_kept);
  arrsetlen(round->stamped, 0);
}
