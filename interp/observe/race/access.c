// Says what kind of access an event or a routine is, and cuts it into batches.
#include "interp/observe/race/access.h"

#include "interp/observe/race/async.h"
#include "interp/observe/race/dependent.h"
#include "interp/observe/race/exchange.h"
#include "interp/observe/race/flight.h"
#include "interp/observe/race/host.h"
#include "interp/observe/race/judge.h"
#include "interp/observe/race/signal.h"
#include "interp/observe/race/volatile.h"

#include <stdlib.h>

// The chunk_start of a batch that is in no chunk. It is far from every offset.
static const uint64_t NO_CHUNK = UINT64_MAX / 2;

static LaneBatch *start_batch(RaceScratch *scratch, BlockState *block, Object *object,
                              const AccessSite *site) {
  LaneBatch *batch = &scratch->batch;
  batch->block = block;
  batch->object = object;
  batch->site = *site;
  if (site->order == ORDER_PLAIN)
    batch->access_class = site->kind == ACCESS_READ ? PLAIN_READ : PLAIN_WRITE;
  else
    batch->access_class = site->kind == ACCESS_READ ? STRONG_READ : STRONG_WRITE;
  uint16_t number = history_site_number(&block->work->world->history, &scratch->sites, site);
  if (site->order != ORDER_PLAIN) volatile_note_site(block, site, number);
  batch->stamp = block->now << STAMP_TIME_SHIFT | number;
  batch->observes = false;
  batch->cleared = 0;
  batch->unchanged = nullptr;
  batch->first_thread = 0;
  batch->chunk_start = NO_CHUNK;
  batch->stride = 0;
  batch->is_scattered = true;
  batch->range_count = batch->offset_bits = 0;
  batch->rewriting = (LaneMask){};
  batch->error.race.verdict = batch->warning.race.verdict = HARMLESS;
  return batch;
}

static void enter_chunk(LaneBatch *batch, uint64_t offset) {
  if (batch->object->shadow[SHADOW_HOST])
    host_guard_note_use(batch->object, offset, &batch->block->work->order);
  batch->chunk = shadow_chunk(batch->object, offset >> CHUNK_SHIFT);
  batch->chunk_start = offset & -(uint64_t)CHUNK_BYTES;
}

static void add_threads(LaneBatch *batch, unsigned first, unsigned count, unsigned offset) {
  batch->ranges[batch->range_count++] =
      (ThreadRange){(uint16_t)first, (uint16_t)(first + count), (uint16_t)offset};
  batch->offset_bits |= offset | (count > 1 ? (unsigned)batch->stride : 0);
}

static void end_batch(LaneBatch *batch) {
  if (batch->range_count) batch_check(batch);
  batch->range_count = batch->offset_bits = 0;
}

// One thread's access of any size, a chunk at a time.
static void check_span(LaneBatch *batch, unsigned thread, uint64_t offset, uint64_t size) {
  for (uint64_t end = offset + size; offset < end; offset += batch->size) {
    enter_chunk(batch, offset);
    batch->size = CHUNK_BYTES - offset % CHUNK_BYTES;
    if (batch->size > end - offset) batch->size = (unsigned)(end - offset);
    add_threads(batch, thread, 1, offset % CHUNK_BYTES);
    batch_check(batch);
    if (batch->access_class == PLAIN_WRITE && batch->size == batch->chunk->bytes && batch->size > 8)
      batch_replace_chunk(batch);
    batch->range_count = batch->offset_bits = 0;
  }
  batch->chunk_start = NO_CHUNK;
}

// Ends the batch, and begins one in the chunk of this thread's bytes. If they lie in several, it
// checks them at once instead, and returns false.
static inline bool move_to_chunk(LaneBatch *batch, unsigned thread, uint64_t offset,
                                 uint64_t size) {
  end_batch(batch);
  if (offset % CHUNK_BYTES + size > CHUNK_BYTES) {
    check_span(batch, thread, offset, size);
    return false;
  }
  enter_chunk(batch, offset);
  batch->size = (unsigned)size;
  return true;
}

// The highest offset in a chunk at which an access of this size fits.
static uint64_t last_start(uint64_t size) { return size <= CHUNK_BYTES ? CHUNK_BYTES - size : 0; }

static void add_lanes_singly(LaneBatch *batch, const Access *event) {
  const Access access = *event; // a copy can stay in registers
  uint64_t last = last_start(access.size);
  unsigned first_thread = batch->first_thread;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, event->lanes.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit;
      uint64_t offset = access_offset(&access, lane);
      if (offset - batch->chunk_start <= last ||
          move_to_chunk(batch, first_thread + lane, offset, access.size))
        add_threads(batch, first_thread + lane, 1, offset % CHUNK_BYTES);
    }
}

// How many lanes of the range, from its first on, are in that lane's chunk.
static unsigned lanes_in_chunk(const Access *access, LaneRange range) {
  uint64_t last = last_start(access->size), first = range.offset % CHUNK_BYTES;
  if (first + (uint64_t)(access->stride * (range.count - 1)) <= last) return range.count;
  uint64_t room = access->stride > 0 ? last - first : first;
  return (unsigned)room / (unsigned)llabs(access->stride) + 1;
}

static void add_range(LaneBatch *batch, const Access *access, LaneRange range) {
  while (range.count) {
    unsigned thread = batch->first_thread + range.first, count = 1;
    if (range.offset - batch->chunk_start <= last_start(access->size) ||
        move_to_chunk(batch, thread, range.offset, access->size)) {
      count = lanes_in_chunk(access, range);
      add_threads(batch, thread, count, range.offset % CHUNK_BYTES);
    }
    range = (LaneRange){range.first + count, range.count - count,
                        range.offset + (uint64_t)(access->stride * count)};
  }
}

// Ranges pay only if several lanes of each share a chunk. The first range speaks for the rest.
static void add_lanes(LaneBatch *batch, const Access *access) {
  LaneRange range = {};
  if (!access->row_shift || llabs(access->stride) > CHUNK_BYTES / 4 ||
      !access_next_range(access, &range) || range.count == 1) {
    add_lanes_singly(batch, access);
    return;
  }
  batch->is_scattered = false;
  batch->stride = (int)access->stride;
  do add_range(batch, access, range);
  while (access_next_range(access, &range));
}

static bool has_several_lanes_in_a_warp(const LaneMask *lanes) {
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    if (lanes->warp[warp] & (lanes->warp[warp] - 1)) return true;
  return false;
}

static AccessPattern pattern_of_work(const AsyncWork *work) {
  if (work->kind == ASYNC_SIGNALLING)
    return work->uses_proxy ? BY_SIGNALLING_COPY : BY_SIGNALLING_STORE;
  return work->kind == ASYNC_BULK ? BY_COPY_IN_GROUP : BY_PRODUCT;
}

static AccessPattern pattern_of(const Access *access) {
  if (access->work) return pattern_of_work(access->work);
  if (access->flags.of_mbarrier) return OF_MBARRIER;
  AccessFlags flags = access->flags;
  bool writes = access->kind == ACCESS_WRITE;
  if (access->order == ORDER_PLAIN) {
    if (writes && flags.asynchronous) return ASYNCHRONOUS;
    return access->size < 4 ? PART_OF_WORD : ORDINARY;
  }
  if (access->order > ORDER_VOLATILE) {
    bool loads = access->kind == ACCESS_READ && !flags.atomic;
    return access->size == 4 && (flags.compares || loads) ? AROUND_PART : ORDINARY;
  }
  if (writes) return has_several_lanes_in_a_warp(&access->lanes) ? IN_STEP : ORDINARY;
  // In global memory, a read that decides no branch may still be of a flag, which one thread
  // fetches for its block. There it counts as data only if it is also written back.
  bool is_data = access->object->kind == OBJECT_SHARED ? flags.is_data : flags.written_back;
  if (access->idioms & (IDIOM_POLLS | IDIOM_RETRIES)) is_data = flags.written_back;
  return is_data ? VOLATILE_DATA : ORDINARY;
}

static bool synchronises(const Access *access) {
  if (access->order == ORDER_PLAIN || access->work) return false;
  return access->idioms & IDIOM_POLLS || access->flags.compares || access->flags.exchanges ||
         (access->order >= ORDER_RELAXED && access->kind == ACCESS_READ);
}

static AccessSite site_of(const Gang *gang, const Access *access) {
  const Site *user = gang_user_site(gang, access->op);
  AccessSite site = {.location = user->location,
                     .has_user_location = user->has_user_location,
                     .kind = access->kind,
                     .order = access->order,
                     .scope = access->order <= ORDER_VOLATILE ? SCOPE_SYSTEM : access->scope,
                     .in_library = access->op->site->in_library,
                     .idioms = access->idioms,
                     .is_data = access->flags.is_data,
                     .swaps = access->flags.compares};
  site.pattern = pattern_of(access);
  site.synchronises = synchronises(access);
  return site;
}

// A gang may hold two warpgroups, each with an actor of its own.
static void check_work(LaneBatch *batch, const Access *access) {
  uint16_t number = (uint16_t)batch->stamp;
  for (LaneMask rest = access->lanes; !mask_is_empty(rest);) {
    unsigned thread = batch->first_thread + mask_next(&rest, 0);
    unsigned end = (thread / WARPGROUP_THREADS + 1) * WARPGROUP_THREADS - batch->first_thread;
    Access part = *access;
    part.lanes = mask_and(rest, mask_below(end));
    rest = mask_without(rest, part.lanes);
    batch->stamp = async_time(batch->block, access->work, thread) << STAMP_TIME_SHIFT | number;
    add_lanes(batch, &part);
    end_batch(batch);
  }
}

// An mbarrier or asynchronous work, which have their own ways of ordering threads.
static void check_special_access(LaneBatch *batch, const Gang *gang, const Access *access) {
  batch->first_thread = gang->first_thread;
  batch->unchanged = access->unchanged;
  if (access->work) {
    check_work(batch, access);
  } else {
    add_lanes(batch, access);
    end_batch(batch);
  }
  report_pending_races(batch);
}

void check_access(RaceScratch *scratch, BlockState *block, const Gang *gang, const Access *access) {
  AccessSite site = site_of(gang, access);
  if (block->triggered_warps || block->has_awaited_primaries)
    site.follows_trigger = dependent_note_access(block, gang);
  if (site.pattern >= OF_MBARRIER) {
    site.idioms = 0;
    check_special_access(start_batch(scratch, block, access->object, &site), gang, access);
    return;
  }
  if (site.order != ORDER_PLAIN) site.is_claimed = volatile_follow_access(block, gang, access);
  LaneBatch *batch = start_batch(scratch, block, access->object, &site);
  batch->observes = access->order != ORDER_PLAIN && access->kind != ACCESS_WRITE &&
                    (!access->flags.discards || access->order >= ORDER_ACQUIRE);
  if (batch->observes || site.idioms & IDIOM_EXCHANGES) exchange_note_read(block, gang, access);
  batch->unchanged = access->unchanged;
  batch->first_thread = gang->first_thread;
  if (site.pattern == ASYNCHRONOUS) {
    uint16_t number = (uint16_t)batch->stamp;
    batch->stamp = flights_start(block, gang, access, number) << STAMP_TIME_SHIFT | number;
  }

  add_lanes(batch, access);
  end_batch(batch);
  report_pending_races(batch);
}

// A copy of one word in a stream of its own may set a flag, after the data, for a running kernel.
static void signal_by_copy(LaneBatch *batch, uint64_t offset) {
  enter_chunk(batch, offset);
  order_signal(batch->block, 0,
               &(Signal){batch->object, batch->chunk, offset, ORDER_RELEASE, SCOPE_DEVICE,
                         .writes = true, .replaces = true});
}

void check_region(RaceScratch *scratch, BlockState *block, const Region *region, AccessKind kind) {
  AccessSite site = {.location = {}, .kind = kind};
  site.argument = region->argument;
  bool may_signal =
      kind == ACCESS_WRITE && !region->argument && region->width <= 8 && block->work->order.stream;
  for (uint64_t row = 0; region->object && row < region_row_count(region); row++) {
    LaneBatch *batch = start_batch(scratch, block, region->object, &site);
    RowPart part = region_row_part(region, row);
    uint64_t offset = region_row_offset(region, row) + part.start;
    check_span(batch, 0, offset, part.size);
    report_pending_races(batch);
    if (may_signal) signal_by_copy(batch, offset);
  }
}
