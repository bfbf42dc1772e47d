// A thread's own world, the log of a turn, and stamping that log.
#include "interp/observe/race/spread.h"

#include "interp/observe/race/access.h"
#include "interp/observe/race/prefetch.h"
#include "interp/observe/race/repeats.h"
#include "interp/observe/race/undo.h"
#include "interp/observe/race/volatile.h"

#include <string.h>
#include <sys/param.h>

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

// The stamping thread keeps writing beside what is copied here, so each read of it is slow.
static void join_round(SpreadWorker *worker, const Launch *launch) {
  const WorkState *work = launch->shadow[SHADOW_RACE];
  World *world = &worker->world;
  History *history = &world->history;
  if (!history->works) {
    history_start(history);
    history_add_work(history, (WorkRecord){});
    arrsetcap(history->sites, UINT16_MAX + 1); // logs point to them, so they must never move
  }
  history->works[OWN_WORK] = work->world->history.works[work->number];
  world->sweep = work->world->sweep;
  world->devices = work->world->devices;
  world->is_strict = work->world->is_strict;
  worker->round = launch->round;
  worker->work_number = work->number;
  worker->has_backlogs = work->has_backlogs;
  worker->had_volatile_accesses = work->world->has_volatile_accesses;
}

WorkState *spread_block_begin(SpreadWorker *worker, const Block *block) {
  if (worker->round != block->launch->round) join_round(worker, block->launch);
  arrsetlen(worker->world.history.epochs, 1);
  worker->world.has_volatile_accesses = worker->had_volatile_accesses;
  worker->work = (WorkState){.world = &worker->world,
                             .launch = block->launch,
                             .number = OWN_WORK,
                             .horizon = EPOCH_TICKS << STAMP_TIME_SHIFT,
                             .program = block->program,
                             .has_backlogs = worker->has_backlogs};
  worker->logged_at = 0;
  return &worker->work;
}

// What volatile.c learns is for the whole launch.
void spread_block_end(SpreadWorker *worker, const Block *block) {
  if (worker->work.facts || worker->work.suspicions ||
      worker->world.has_volatile_accesses != worker->had_volatile_accesses)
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

static bool is_among_repeated(const SpreadRound *round, const Object *object) {
  for (unsigned i = 0, count = round->repeated_count; i < count; i++)
    if (round->repeated[i] == object) return true;
  return false;
}

// A log has no room for vector clocks.
void spread_access(const SpreadRound *round, SpreadWorker *worker, const Gang *gang,
                   const Access *access) {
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
  if (!is_among_repeated(round, access->object) ||
      !is_known_repeat(access, worker->work_number, site_class(&known->site)))
    log_access(worker, gang, access, &block->history->sites[known->number]);
}

// Single bytes all over a large object take far longer to stamp than to move, so other threads
// could save little time. And to undo them, a round would keep several times the object's size.
void spread_weigh_access(Launch *launch, const Access *access) {
  if (access->size >= 4 || access->row_shift ||
      access->extent.end - access->extent.start < CACHED_BYTES ||
      mask_count(&access->lanes) < WARP_SIZE)
    return;
  launch->is_best_in_order = true;
  if (launch->is_spread) launch->needs_order = true;
}

static void repeat_barriers(BlockState *block, const LoggedAccess *logged) {
  if (logged->follows_barrier) order_sync_block(block);
  FOR_EACH_BIT (warp, logged->synced_warps) order_sync_warp(block, warp, UINT32_MAX);
}

static Access access_of(const LoggedAccess *logged) {
  return (Access){.object = logged->object,
                  .size = logged->size,
                  .lanes = logged->lanes,
                  .starts = logged->starts,
                  .stride = logged->stride,
                  .extent = logged->extent,
                  .row_shift = logged->row_shift};
}

static void note_if_repeat(SpreadRound *round, const BlockState *block, const Access *access,
                           AccessClass access_class) {
  unsigned count = round->repeated_count;
  if (count == COUNT_OF(round->repeated) || is_among_repeated(round, access->object) ||
      !is_known_repeat(access, block->epoch.work, access_class) ||
      !repeats_are_sought(block, access->object))
    return;
  round->repeated[count] = access->object;
  round->repeated_count = count + 1;
}

static bool stamp_logged(SpreadRound *round, BlockState *block, const LoggedAccess *logged) {
  if (undo_begin(logged->object)) arrput(round->stamped, logged->object);
  if (!undo_has_room(logged->object)) return false;
  Access access = access_of(logged);
  uint16_t site = history_site_number(&block->work->world->history, &round->sites, logged->site);
  LaneMask left = stamp_lanes(block, &access, site, logged->first_thread);
  note_if_repeat(round, block, &access, site_class(logged->site));
  return mask_is_empty(left);
}

// Moves `at` past the access. Null at the log's end.
static const LoggedAccess *next_logged(const char *log, size_t *at) {
  if (*at == arrlenu(log)) return nullptr;
  const LoggedAccess *logged = (const LoggedAccess *)(log + *at);
  *at += sizeof *logged + logged->rows * sizeof(uint64_t);
  return logged;
}

// A log tells what will be stamped next. These are how far into it each kind of thing has been
// fetched: the log itself, which another thread wrote, is farthest, and the cells are nearest.
typedef struct Lookahead {
  size_t of_log, of_chunks, of_cells;
} Lookahead;

static void fetch_next_chunks(const char *log, Lookahead *ahead) {
  enum { LOG_LEAD_BYTES = 4096 };
  size_t end = MIN(ahead->of_chunks + LOG_LEAD_BYTES, arrlenu(log));
  for (; ahead->of_log < end; ahead->of_log += CACHE_LINE) __builtin_prefetch(log + ahead->of_log);
  const LoggedAccess *logged = next_logged(log, &ahead->of_chunks);
  if (logged) prefetch_chunk(logged->object, logged->extent.start);
}

static void fetch_next(const char *log, Lookahead *ahead) {
  fetch_next_chunks(log, ahead);
  const LoggedAccess *logged = next_logged(log, &ahead->of_cells);
  if (!logged) return;
  Access access = access_of(logged);
  prefetch_cells(&access, site_class(logged->site));
}

static Lookahead start_lookahead(const char *log) {
  enum { CHUNKS_LEAD = 3 }; // in accesses
  Lookahead ahead = {};
  for (int i = 0; i < CHUNKS_LEAD; i++) fetch_next_chunks(log, &ahead);
  fetch_next(log, &ahead);
  return ahead;
}

void spread_settle(SpreadRound *round, Launch *launch, SpreadTurn *turn) {
  char *log = turn->shadow[SHADOW_RACE];
  BlockState *block = nullptr;
  Lookahead ahead = start_lookahead(log);
  size_t at = 0;
  for (const LoggedAccess *logged; !launch->needs_order && (logged = next_logged(log, &at));) {
    fetch_next(log, &ahead);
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
  round->repeated_count = 0;
}
