// The verdict on two accesses, and the gathering of lanes that race alike.
#include "interp/observe/race/judge.h"

#include "interp/observe/race/async.h"
#include "interp/observe/race/cause.h"
#include "interp/observe/race/dependent.h"
#include "interp/observe/race/exchange.h"
#include "interp/observe/race/flight.h"
#include "interp/observe/race/unused.h"
#include "interp/observe/race/volatile.h"

static void flush_race(PendingRace *pending) {
  if (pending->race.verdict != HARMLESS) race_report(&pending->race, mask_count(&pending->lanes));
  pending->race.verdict = HARMLESS;
}

// The error goes first, since it makes a warning on its line needless.
void report_pending_races(LaneBatch *batch) {
  flush_race(&batch->error);
  flush_race(&batch->warning);
}

static bool scope_includes(const History *history, Stamp own, Stamp other) {
  return stamp_scope_includes(history, stamp_site(history, own)->scope, own, other);
}

// Whether the thread follows a strong read that saw the word's last strong write. That orders the
// write itself even with no fence: after waiting for a flag, a thread may reset it with a plain
// store.
static bool has_observed(const LaneBatch *batch, unsigned thread, unsigned offset) {
  ByteStamps reads = chunk_stamps(batch->chunk, STRONG_READ, offset);
  Stamp stamps[] = {reads.newest, reads.concurrent};
  unsigned fresh = 0;
  for (int i = 0; i < 2; i++) {
    if (!stamps[i] || stamps[i] & STAMP_MARK) continue;
    if (stamp_ordering(batch->block, thread, stamps[i]) != UNORDERED) return true;
    fresh++;
  }
  // Both places hold others' reads, so this thread's own may have been dropped. Assume that it was.
  return fresh == 2 && batch->block->has_polled;
}

// If many threads store found = 1, a reader gets 1 as long as one of those stores happens before
// it.
static bool follows_same_value(const LaneBatch *batch, unsigned thread, unsigned offset) {
  Stamp first = chunk_stamps(batch->chunk, PLAIN_WRITE, offset).concurrent;
  return thread_rewrote(batch->block, thread) ||
         stamp_ordering(batch->block, thread, first) == ORDERED;
}

static bool either_is(const AccessSite *first, const AccessSite *second, AccessPattern pattern) {
  return first->pattern == pattern || second->pattern == pattern;
}

static bool guesses_for_swap(const AccessSite *first, const AccessSite *second) {
  return (first->idioms & IDIOM_GUESSES && second->swaps) ||
         (second->idioms & IDIOM_GUESSES && first->swaps);
}

// Whether the word has been read in the way that flags and locks are.
static bool is_flag_word(const LaneBatch *batch, unsigned offset) {
  ByteStamps reads = chunk_stamps(batch->chunk, STRONG_READ, offset);
  return stamp_site(batch->block->history, reads.newest)->synchronises ||
         stamp_site(batch->block->history, reads.concurrent)->synchronises;
}

static bool is_users_volatile(const AccessSite *site) {
  return site->order == ORDER_VOLATILE && !site->in_library;
}

// Under --check=volatile, only flags and locks may be volatile and unordered.
static Verdict judge_strictly(const LaneBatch *batch, unsigned offset, Ordering ordering,
                              const AccessSite *first, unsigned thread) {
  const AccessSite *second = &batch->site;
  const AccessSite *read = first->kind == ACCESS_READ    ? first
                           : second->kind == ACCESS_READ ? second
                                                         : nullptr;
  if (read ? read->synchronises
           : first->synchronises || second->synchronises || is_flag_word(batch, offset))
    return HARMLESS;
  if (guesses_for_swap(first, second)) return HARMLESS;
  if (!read && first->order == second->order && batch_left_unchanged(batch, thread))
    return SAME_VALUE;
  return ordering == UNACQUIRED ? NO_ACQUIRE : RACE_OF_VOLATILE_DATA;
}

// Within a warp, a volatile write by one lane is taken for a flag. One by several lanes at once is
// taken for data, as in an old reduction that trusts the lanes to run in step. Lock-free code also
// writes so, but it retries; or it works in global memory, and tests what it reads.
static bool trusts_lanes_in_step(const LaneBatch *batch, const AccessSite *first, unsigned thread) {
  const AccessSite *second = &batch->site;
  if (!either_is(first, second, IN_STEP) ||
      (first->idioms | second->idioms) & (IDIOM_POLLS | IDIOM_RETRIES))
    return false;
  if (batch->object->kind != OBJECT_SHARED) return first->is_data || second->is_data;
  return first->kind == ACCESS_READ || !batch_left_unchanged(batch, thread);
}

static Verdict judge_volatile_data(const LaneBatch *batch, unsigned offset, const AccessSite *first,
                                   unsigned thread) {
  bool in_library = first->in_library && batch->site.in_library;
  if (!batch->block->has_polled && !in_library) return RACE_OF_VOLATILE_DATA;
  // The block may have waited for a flag, and only lack the fences.
  bool reads_again = batch->access_class == STRONG_READ && has_observed(batch, thread, offset);
  return reads_again ? HARMLESS : UNFENCED_VOLATILE_DATA;
}

static Verdict judge_strong_pair(const LaneBatch *batch, unsigned offset, Ordering ordering,
                                 Stamp earlier, Stamp current) {
  const History *history = batch->block->history;
  if (!scope_includes(history, earlier, current) || !scope_includes(history, current, earlier))
    return RACE_OF_NARROW_ATOMICS;
  const AccessSite *first = stamp_site(history, earlier);
  const AccessSite *second = &batch->site;
  unsigned thread = stamp_thread(current);
  if (batch->block->work->world->is_strict &&
      (is_users_volatile(first) || is_users_volatile(second)))
    return judge_strictly(batch, offset, ordering, first, thread);
  if (first->order != ORDER_VOLATILE || second->order != ORDER_VOLATILE) return HARMLESS;
  if (stamp_distance(history, earlier, current) == SAME_WARP) {
    if (trusts_lanes_in_step(batch, first, thread) &&
        !volatile_follows_atomic(batch->block, earlier, current))
      return WARP_SYNCHRONOUS;
  } else if (either_is(first, second, VOLATILE_DATA)) {
    return judge_volatile_data(batch, offset, first, thread);
  }
  volatile_suspect(batch, offset, ordering, earlier, current);
  return HARMLESS;
}

static Verdict judge_copy_in_flight(const LaneBatch *batch, unsigned thread, Stamp earlier) {
  if (stamp_thread(earlier) == thread) {
    if (batch->site.pattern == ASYNCHRONOUS) return HARMLESS;
  } else if (batch->access_class == PLAIN_WRITE && batch_left_unchanged(batch, thread)) {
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

static Verdict judge_ordered(const LaneBatch *batch, unsigned thread, Stamp earlier) {
  return uses_async_proxy(&batch->site) &&
                 async_lacks_fence(batch->block, thread, batch->object, earlier)
             ? NO_PROXY_FENCE
             : HARMLESS;
}

// The access came through another block's mbarrier, at block scope on one side or both. NVIDIA's
// libraries free a pipeline's stages so. Only to hand written data over does that need more.
static Verdict judge_narrow_scope(const LaneBatch *batch, unsigned thread, Stamp earlier,
                                  Ordering ordering) {
  const AccessSite *first = stamp_site(batch->block->history, earlier);
  if (first->kind == ACCESS_READ || first->pattern >= OF_MBARRIER ||
      batch->site.kind == ACCESS_WRITE)
    return judge_ordered(batch, thread, earlier);
  if (first->order > ORDER_VOLATILE && batch->site.order > ORDER_VOLATILE) return HARMLESS;
  return ordering == UNACQUIRED ? NARROW_WAIT : RACE_OF_NARROW_ARRIVAL;
}

static Verdict judge(const LaneBatch *batch, unsigned thread, unsigned offset,
                     AccessClass earlier_class, Stamp earlier) {
  const History *history = batch->block->history;
  unsigned lane = thread - batch->first_thread;
  if (is_in_flight(batch->block, earlier) &&
      (batch->access_class == PLAIN_WRITE || !(earlier & STAMP_MARK)))
    return judge_copy_in_flight(batch, thread, earlier);
  Ordering ordering = stamp_ordering(batch->block, thread, earlier);
  if (ordering == ORDERED) return judge_ordered(batch, thread, earlier);
  if (order_carries(batch->block, thread, TOO_NARROW, earlier))
    return judge_narrow_scope(batch, thread, earlier, ordering);
  if (order_carries(batch->block, thread, UNCOMMITTED, earlier)) return NO_COMMIT;
  Stamp current = batch_stamp(batch, thread);
  if (earlier_class >= STRONG_WRITE && batch->access_class >= STRONG_WRITE)
    return judge_strong_pair(batch, offset, ordering, earlier, current);
  if (ordering == UNORDERED && stamp_epoch(history, earlier)->actor &&
      stamp_distance(history, earlier, current) != OTHER_WORK)
    return earlier_class == PLAIN_WRITE && batch_left_unchanged(batch, thread)
               ? SAME_VALUE
               : RACE_WITH_WORK_IN_FLIGHT;
  // A 16-bit atomic swaps the whole word, so it only seems to conflict with the other half's user.
  const AccessSite *first = stamp_site(history, earlier);
  if (either_is(first, &batch->site, AROUND_PART) && either_is(first, &batch->site, PART_OF_WORD))
    return HARMLESS;
  if (guesses_for_swap(first, &batch->site)) return HARMLESS;
  // A copy is the host's way to set a flag that a kernel polls.
  if ((earlier_class == STRONG_READ && !stamp_work(history, current)->kernel) ||
      (batch->access_class == STRONG_READ && !stamp_work(history, earlier)->kernel))
    return HARMLESS;
  if (earlier_class == PLAIN_READ && compacts_in_library(batch, earlier, current)) return HARMLESS;
  if (earlier_class == STRONG_WRITE && has_observed(batch, thread, offset)) return HARMLESS;
  if (earlier_class == PLAIN_WRITE && batch->access_class == PLAIN_WRITE) {
    if (batch_left_unchanged(batch, thread)) return SAME_VALUE;
  } else if (earlier_class == PLAIN_WRITE && batch->site.kind == ACCESS_READ) {
    if (earlier & STAMP_MARK && follows_same_value(batch, thread, offset)) return HARMLESS;
  } else if (earlier_class != STRONG_WRITE && mask_has(&batch->rewriting, lane)) {
    return HARMLESS;
  }
  if (batch->site.pattern == BY_PRODUCT &&
      stamp_distance(history, earlier, current) <= SAME_BLOCK &&
      stamp_thread(earlier) / WARPGROUP_THREADS == thread / WARPGROUP_THREADS)
    return ONLY_WGMMA_BETWEEN;
  // Triton's warps never part, and it reduces a short block with the spare lanes' copies.
  if (block_is_tritons(batch->block) && (first->idioms | batch->site.idioms) & IDIOM_EXCHANGES &&
      stamp_distance(history, earlier, current) == SAME_WARP)
    return HARMLESS;
  if (exchange_came_between(batch->block, earlier, current)) return ONLY_EXCHANGE_BETWEEN;
  if (ordering == UNACQUIRED) return NO_ACQUIRE;
  return exchange_passed_signal(batch->block, earlier, thread) ? SIGNAL_BY_EXCHANGE : RACE;
}

Verdict judge_conflict(LaneBatch *batch, unsigned thread, unsigned offset,
                       AccessClass earlier_class, Stamp earlier) {
  // The lanes of a wgmma know alike, and meet the stamp of one copy again and again.
  if (earlier == batch->cleared && thread / WARP_SIZE == batch->cleared_warp) return HARMLESS;
  Verdict verdict = judge(batch, thread, offset, earlier_class, earlier);
  if (verdict == HARMLESS && batch->site.pattern == BY_PRODUCT) {
    batch->cleared = earlier;
    batch->cleared_warp = thread / WARP_SIZE;
  }
  if (verdict == HARMLESS) return verdict;
  if (verdict < SAME_VALUE && dependent_may_well_work(batch->block, earlier)) verdict = EARLY_START;
  // The user cannot act on doubts about a library's own code.
  if (verdict >= SAME_VALUE && batch->site.in_library &&
      (verdict == NO_ACQUIRE || verdict == SIGNAL_BY_EXCHANGE ||
       stamp_site(batch->block->history, earlier)->in_library))
    return verdict;
  Race race = {verdict,       batch->block,
               batch->object, batch->chunk_start + offset,
               earlier,       batch_stamp(batch, thread),
               .flag = 0};
  batch->block->has_raced_with_work |= verdict == RACE_WITH_WORK_IN_FLIGHT;
  if (unused_hold(batch, &race)) return verdict;
  PendingRace *pending = verdict >= SAME_VALUE ? &batch->warning : &batch->error;
  if (verdict != pending->race.verdict || (uint16_t)earlier != (uint16_t)pending->race.earlier) {
    flush_race(pending);
    *pending = (PendingRace){.race = race};
  }
  mask_add(&pending->lanes, thread - batch->first_thread);
  return verdict;
}
