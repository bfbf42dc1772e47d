// Sends an access the quickest way that it can go, and cuts what is left of it into batches.
#include "interp/observe/race/access.h"

#include "interp/observe/race/async.h"
#include "interp/observe/race/backlog.h"
#include "interp/observe/race/exchange.h"
#include "interp/observe/race/flight.h"
#include "interp/observe/race/host.h"
#include "interp/observe/race/judge.h"
#include "interp/observe/race/prefetch.h"
#include "interp/observe/race/repeats.h"
#include "interp/observe/race/signal.h"
#include "interp/observe/race/volatile.h"

#include <sys/param.h>

// The chunk_start of a batch that is in no chunk. It is far from every offset.
static const uint64_t NO_CHUNK = UINT64_MAX / 2;

static void start_batch(LaneBatch *batch, BlockState *block, Object *object, const AccessSite *site,
                        uint16_t number) {
  batch->block = block;
  batch->object = object;
  batch->site = *site;
  batch->access_class = site_class(site);
  batch->stamp = block->now << STAMP_TIME_SHIFT | number;
  batch->observes = false;
  batch->cleared = 0;
  batch->unchanged = nullptr;
  batch->first_thread = 0;
  batch->chunk_start = NO_CHUNK;
  batch->count = batch->offset_bits = 0;
  batch->rewriting = (LaneMask){};
  batch->error.race.verdict = batch->warning.race.verdict = HARMLESS;
}

static void enter_chunk(LaneBatch *batch, uint64_t offset) {
  if (batch->object->shadow[SHADOW_HOST])
    host_guard_note_use(batch->object, offset, &batch->block->work->order);
  batch->chunk = shadow_chunk(batch->object, offset >> CHUNK_SHIFT);
  batch->chunk_start = offset & -(uint64_t)CHUNK_BYTES;
  batch->entry = shadow_add_entry(batch->object, batch->chunk, batch->block, batch->stamp);
}

static void add_thread(LaneBatch *batch, unsigned thread, unsigned offset) {
  batch->places[batch->count++] = (ThreadPlace){(uint16_t)thread, (uint16_t)offset};
  batch->offset_bits |= offset;
}

static void end_batch(LaneBatch *batch) {
  if (batch->count) batch_check(batch);
  batch->count = batch->offset_bits = 0;
  batch->chunk_start = NO_CHUNK;
}

// One thread's access of any size, a chunk at a time.
static void check_span(LaneBatch *batch, unsigned thread, uint64_t offset, uint64_t size) {
  for (uint64_t end = offset + size; offset < end; offset += batch->size) {
    enter_chunk(batch, offset);
    batch->size = (unsigned)MIN(CHUNK_BYTES - offset % CHUNK_BYTES, end - offset);
    add_thread(batch, thread, offset % CHUNK_BYTES);
    if (batch->access_class == PLAIN_WRITE && batch->size == batch->chunk->bytes &&
        batch->size > 8) {
      batch_replace_chunk(batch);
      batch->count = 0;
    }
    end_batch(batch);
  }
}

static void check_lanes(LaneBatch *batch, const Access *access, LaneMask lanes) {
  uint64_t size = access->size, last_start = size <= CHUNK_BYTES ? CHUNK_BYTES - size : 0;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, lanes.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit, thread = batch->first_thread + lane;
      uint64_t offset = access_offset(access, lane);
      if (offset - batch->chunk_start > last_start) {
        end_batch(batch);
        if (offset % CHUNK_BYTES + size > CHUNK_BYTES) {
          check_span(batch, thread, offset, size);
          continue;
        }
        enter_chunk(batch, offset);
        batch->size = (unsigned)size;
      }
      add_thread(batch, thread, offset % CHUNK_BYTES);
    }
  end_batch(batch);
}

// A gang may hold two warpgroups, each with an actor of its own.
static void check_work(LaneBatch *batch, const Access *access) {
  uint16_t number = (uint16_t)batch->stamp;
  for (LaneMask rest = access->lanes; !mask_is_empty(rest);) {
    unsigned thread = batch->first_thread + mask_next(&rest, 0);
    unsigned end = (thread / WARPGROUP_THREADS + 1) * WARPGROUP_THREADS - batch->first_thread;
    LaneMask lanes = mask_and(rest, mask_below(end));
    rest = mask_without(rest, lanes);
    batch->stamp = async_time(batch->block, access->work, thread) << STAMP_TIME_SHIFT | number;
    check_lanes(batch, access, lanes);
  }
}

bool access_only_stamps(const BlockState *block, const Access *access, const AccessSite *site) {
  if (site->pattern == ASYNCHRONOUS || site->pattern >= OF_MBARRIER || block->held_copies)
    return false;
  return site->order == ORDER_PLAIN ||
         (site->order == ORDER_RELAXED && site->kind == ACCESS_UPDATE && access->flags.discards &&
          !block->has_fenced && !may_race_with_strong(block, access->object, site));
}

static bool observes(const Access *access, const AccessSite *site) {
  return site->order != ORDER_PLAIN && site->kind != ACCESS_WRITE && site->pattern < OF_MBARRIER &&
         (!access->flags.discards || site->order >= ORDER_ACQUIRE);
}

[[gnu::noinline]] static void check_batches(BlockState *block, const Gang *gang,
                                            const Access *access, uint16_t number,
                                            unsigned first_thread, LaneMask lanes) {
  LaneBatch batch;
  start_batch(&batch, block, access->object, &block->history->sites[number], number);
  batch.observes = observes(access, &batch.site);
  batch.unchanged = access->unchanged;
  batch.first_thread = first_thread;
  if (batch.site.pattern == ASYNCHRONOUS)
    batch.stamp = flights_start(block, gang, access, number) << STAMP_TIME_SHIFT | number;
  if (access->work)
    check_work(&batch, access);
  else
    check_lanes(&batch, access, lanes);
  report_pending_races(&batch);
}

LaneMask stamp_lanes(BlockState *block, const Access *access, uint16_t site,
                     unsigned first_thread) {
  AccessClass access_class = site_class(&block->history->sites[site]);
  Access rest;
  if (access_class != PLAIN_WRITE && access->object->kind != OBJECT_SHARED &&
      drop_repeats(block, access, access_class, &rest)) {
    if (mask_is_empty(rest.lanes)) return rest.lanes;
    access = &rest;
  }
  unsigned first_left = block->work->world->sweep(
      block, access, access_class, block->now << STAMP_TIME_SHIFT | site, first_thread);
  return first_left == GANG_LANES ? (LaneMask){}
                                  : mask_without(access->lanes, mask_below(first_left));
}

void check_stamps(BlockState *block, const Access *access, uint16_t site, unsigned first_thread) {
  prefetch_cells(access, site_class(&block->history->sites[site]));
  LaneMask left = stamp_lanes(block, access, site, first_thread);
  if (!mask_is_empty(left)) check_batches(block, nullptr, access, site, first_thread, left);
}

void access_note(BlockState *block, const Gang *gang, const Access *access,
                 const KnownSite *known) {
  const AccessSite *site = &known->site;
  if (site->order != ORDER_PLAIN) volatile_note_site(block, site, known->number);
  if (observes(access, site) || site->idioms & IDIOM_EXCHANGES)
    exchange_note_read(block, gang, access);
}

void check_access(KnownSites *sites, BlockState *block, const Gang *gang, const Access *access) {
  const KnownSite *known = site_find(sites, block, gang, access);
  const AccessSite *site = &known->site;
  access_note(block, gang, access, known);
  bool is_shared = access->object->kind == OBJECT_SHARED;
  if (!access_only_stamps(block, access, site)) {
    if (is_shared) backlog_make_way(block, gang->block, access->object, site);
    check_batches(block, gang, access, known->number, gang->first_thread, access->lanes);
  } else if (!is_shared || !backlog_add(block, gang, access, site_class(site), known->number)) {
    check_stamps(block, access, known->number, gang->first_thread);
  }
}

// A copy of one word in a stream of its own may set a flag, after the data, for a running kernel.
static void signal_by_copy(LaneBatch *batch, uint64_t offset) {
  enter_chunk(batch, offset);
  order_signal(batch->block, 0,
               &(Signal){batch->object, batch->chunk, offset, ORDER_RELEASE, SCOPE_DEVICE,
                         .writes = true, .replaces = true});
}

void check_region(KnownSites *sites, BlockState *block, const Region *region, AccessKind kind) {
  AccessSite site = {.location = {}, .kind = kind};
  site.argument = region->argument;
  uint16_t number = history_site_number(&block->work->world->history, &sites->numbers, &site);
  bool may_signal =
      kind == ACCESS_WRITE && !region->argument && region->width <= 8 && block->work->order.stream;
  for (uint64_t row = 0; region->object && row < region_row_count(region); row++) {
    LaneBatch batch;
    start_batch(&batch, block, region->object, &site, number);
    RowPart part = region_row_part(region, row);
    uint64_t offset = region_row_offset(region, row) + part.start;
    check_span(&batch, 0, offset, part.size);
    report_pending_races(&batch);
    if (may_signal) signal_by_copy(&batch, offset);
  }
}
