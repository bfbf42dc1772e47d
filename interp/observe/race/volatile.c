// The flags that a block has seen, the locks that its threads hold, and a launch's suspicions.
#include "interp/observe/race/volatile.h"

#include "interp/base/containers.h"
#include "interp/observe/race/cause.h"
#include "interp/observe/race/exchange.h"

// The latest flag that a block has seen from another block, or one of its warps from a warp.
struct Heard {
  uint64_t key; // see parties
  Stamp flag, read;
};

// A word that a thread has changed by a compare-and-swap or an exchange. It is a lock if the thread
// then stores the old value again.
struct Claim {
  uint64_t address, old, time;
};

typedef struct Claims {
  unsigned count;
  struct Claim threads[];
} Claims;

struct SiteFacts {
  uint16_t key;
  bool is_lock_free; // a read that a later write did not wait for
  bool is_locked;    // an access between a claim and its release
};

struct Suspicion {
  uint32_t key; // the two sites
  uint16_t site;
  Verdict verdict;
  Parts parts;
  Finding finding;
};

static struct SiteFacts *facts_of(WorkState *work, uint16_t site) {
  if (hmgeti(work->facts, site) < 0) hmputs(work->facts, (struct SiteFacts){.key = site});
  return hmgetp(work->facts, site);
}

static unsigned thread_count(const BlockState *block) { return block->warp_count * WARP_SIZE; }

static bool claims_word(const Access *access) {
  return access->kind == ACCESS_UPDATE && !access->flags.discards &&
         (access->flags.compares || access->flags.exchanges);
}

static void claim(BlockState *block, const Gang *gang, const Access *access) {
  if (!block->claims)
    block->claims = allocate_zeroed(1, sizeof(Claims) + thread_count(block) * sizeof(struct Claim));
  FOR_EACH_LANE (lane, &access->lanes) {
    if (mask_has(access->unchanged, lane)) continue;
    struct Claim *own = &block->claims->threads[gang->first_thread + lane];
    block->claims->count += !own->address;
    *own = (struct Claim){.address = access->object->address + access_offset(access, lane),
                          .old = access_expected(gang, access, lane),
                          .time = block->now};
  }
}

static void release(BlockState *block, const Gang *gang, const Access *access) {
  FOR_EACH_LANE (lane, &access->lanes) {
    struct Claim *own = &block->claims->threads[gang->first_thread + lane];
    if (own->address != access->object->address + access_offset(access, lane)) continue;
    if (access->size <= sizeof own->old && access_bits(access, lane) == own->old)
      for (size_t i = 0; i < arrlenu(block->claimed_sites); i++)
        facts_of(block->work, block->claimed_sites[i])->is_locked = true;
    own->address = 0;
    if (!--block->claims->count) arrsetlen(block->claimed_sites, 0);
  }
}

// A thread may take a lock for its block, which then meets at a barrier.
static bool holds_claim(const BlockState *block, const Gang *gang, const Access *access) {
  const struct Claim *threads = block->claims->threads;
  FOR_EACH_LANE (lane, &access->lanes)
    if (threads[gang->first_thread + lane].address) return true;
  return threads[0].address && threads[0].time < block->synced;
}

bool volatile_follow_access(BlockState *block, const Gang *gang, const Access *access) {
  block->work->world->has_volatile_accesses |= access->order == ORDER_VOLATILE;
  if (claims_word(access)) {
    claim(block, gang, access);
    return false;
  }
  if (!block->claims || !block->claims->count) return false;
  if (access->kind != ACCESS_READ) release(block, gang, access);
  return access->order == ORDER_VOLATILE && holds_claim(block, gang, access);
}

void volatile_note_site(BlockState *block, const AccessSite *site, uint16_t number) {
  if (site->is_claimed) {
    size_t i = 0;
    while (i < arrlenu(block->claimed_sites) && block->claimed_sites[i] != number) i++;
    if (i == arrlenu(block->claimed_sites)) arrput(block->claimed_sites, number);
  }
  if (site->kind == ACCESS_READ) return;
  // A flag must be later than its data, to tell it from one that was set first.
  if (block->volatile_write && block->volatile_write != number) order_tick(block);
  block->volatile_write = site->order == ORDER_VOLATILE ? number : 0;
}

// Who passes a signal to whom. A thread may signal or listen for its block; or, if both are of one
// block, for its warp.
static uint64_t parties(const BlockState *block, Stamp from, Stamp to) {
  uint32_t sender = stamp_epoch(block->history, from)->block;
  if (sender != block->epoch.block) return (uint64_t)sender << 32;
  return stamp_thread(from) / WARP_SIZE * MAX_BLOCK_WARPS + stamp_thread(to) / WARP_SIZE;
}

void volatile_note_signal(BlockState *block, Stamp read, Stamp flag) {
  block->has_waited |= stamp_site(block->history, read)->idioms & IDIOM_POLLS;
  if (!block->work->world->has_volatile_accesses) return;
  struct Heard heard = {parties(block, flag, read), flag, read};
  if (stamp_time(hmgets(block->heard, heard.key).flag) <= stamp_time(flag))
    hmputs(block->heard, heard);
}

// The signal, not before `time`, that has reached the thread of `current` from that of `earlier`.
static const struct Heard *find_signal(BlockState *block, Stamp earlier, Stamp current,
                                       uint64_t time) {
  const History *history = block->history;
  const struct Heard *heard = hmgetp_null(block->heard, parties(block, earlier, current));
  if (!heard || stamp_time(heard->flag) < time || (uint16_t)heard->flag == (uint16_t)earlier ||
      (uint16_t)heard->read == (uint16_t)current)
    return nullptr;
  bool has_reached = stamp_distance(history, heard->read, current) == SAME_WARP ||
                     stamp_ordering(block, stamp_thread(current), heard->read) == ORDERED;
  return has_reached ? heard : nullptr;
}

bool volatile_follows_atomic(BlockState *block, Stamp earlier, Stamp current) {
  const struct Heard *heard = find_signal(block, earlier, current, stamp_time(earlier) + 1);
  return heard && stamp_site(block->history, heard->flag)->order > ORDER_VOLATILE;
}

// The programming guide's reduction has each block fence and then count itself, and the last one
// read the volatile results with no fence of its own.
static bool is_last_block_of_guide(const BlockState *block, const struct Heard *heard) {
  const AccessSite *read = stamp_site(block->history, heard->read);
  return read->kind == ACCESS_UPDATE && !read->synchronises && !block->work->narrow_fence;
}

static void hold(const Race *race, uint16_t site) {
  WorkState *work = race->block->work;
  uint32_t key = (uint32_t)(uint16_t)race->earlier << 16 | (uint16_t)race->current;
  struct Suspicion *known = hmgetp_null(work->suspicions, key);
  if (known)
    known->finding.count++;
  else
    hmputs(work->suspicions,
           ((struct Suspicion){key, site, race->verdict, race_parts(race), race_describe(race)}));
}

static bool suspect_signal(BlockState *block, Race race, Ordering ordering) {
  const struct Heard *heard =
      find_signal(block, race.earlier, race.current, stamp_time(race.earlier) + 1);
  if (!heard) return false;
  if (exchange_passed_signal(block, race.earlier, stamp_thread(race.current)))
    ordering = UNACQUIRED;
  if (ordering == UNACQUIRED && is_last_block_of_guide(block, heard)) return false;
  race.verdict = ordering == UNACQUIRED ? NO_ACQUIRE : NO_RELEASE;
  race.flag = heard->flag;
  hold(&race, (uint16_t)race.current);
  return true;
}

// A look at guarded data without the lock is usual, as long as it only decides whether to take it.
static bool needs_lock(const AccessSite *site) {
  return site->kind != ACCESS_READ || site->is_data;
}

void volatile_suspect(const LaneBatch *batch, unsigned offset, Ordering ordering, Stamp earlier,
                      Stamp current) {
  BlockState *block = batch->block;
  const AccessSite *first = stamp_site(block->history, earlier), *second = &batch->site;
  if (first->in_library || second->in_library ||
      (first->idioms | second->idioms) & (IDIOM_POLLS | IDIOM_RETRIES) ||
      stamp_distance(block->history, earlier, current) == OTHER_WORK)
    return;
  Race race = {UNLOCKED, block,   batch->object, batch->chunk_start + offset,
               earlier,  current, .flag = 0};
  bool are_both_claimed = first->is_claimed && second->is_claimed;
  if ((second->kind == ACCESS_READ || are_both_claimed) && suspect_signal(block, race, ordering))
    return;
  if (first->kind == ACCESS_READ && !block->has_waited &&
      !find_signal(block, earlier, current, stamp_time(earlier)))
    facts_of(block->work, (uint16_t)earlier)->is_lock_free = true;
  bool repeats_value =
      first->kind != ACCESS_READ && batch_left_unchanged(batch, stamp_thread(current));
  if ((first->is_claimed || second->is_claimed) && needs_lock(first) && needs_lock(second) &&
      !repeats_value)
    hold(&race, (uint16_t)(first->is_claimed ? earlier : current));
}

void volatile_block_end(BlockState *block) {
  hmfree(block->heard);
  free(block->claims);
  arrfree(block->claimed_sites);
}

void volatile_work_end(WorkState *work) {
  for (size_t i = 0; i < hmlenu(work->suspicions); i++) {
    struct Suspicion *suspicion = &work->suspicions[i];
    const struct SiteFacts *facts = facts_of(work, suspicion->site);
    if (suspicion->verdict == UNLOCKED ? facts->is_locked : !facts->is_lock_free)
      race_report_described(work->world, &suspicion->parts, &suspicion->finding);
    else
      finding_discard(&suspicion->finding);
  }
  hmfree(work->suspicions);
  hmfree(work->facts);
}
