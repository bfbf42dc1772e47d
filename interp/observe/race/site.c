// Tells the idioms that an access follows, and remembers the answer for its operation.
#include "interp/observe/race/site.h"

#include "interp/observe/race/dependent.h"
#include "interp/observe/race/volatile.h"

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

static AccessSite site_of(const Access *access, const Site *user, AccessPattern pattern) {
  return (AccessSite){.location = user->location,
                      .has_user_location = user->has_user_location,
                      .kind = access->kind,
                      .order = access->order,
                      .scope = access->order <= ORDER_VOLATILE ? SCOPE_SYSTEM : access->scope,
                      .in_library = access->op->site->in_library,
                      .pattern = pattern,
                      .idioms = pattern >= OF_MBARRIER ? 0 : access->idioms,
                      .is_data = access->flags.is_data,
                      .swaps = access->flags.compares,
                      .synchronises = synchronises(access)};
}

const KnownSite *site_find(KnownSites *sites, BlockState *block, const Gang *gang,
                           const Access *access) {
  const Op *op = access->op;
  const Site *user = op->site->has_user_location ? op->site : gang_user_site(gang, op);
  AccessPattern pattern = pattern_of(access);
  bool follows_trigger = (block->triggered_warps || block->has_awaited_primaries) &&
                         dependent_note_access(block, gang);
  bool is_claimed = access->order != ORDER_PLAIN && pattern < OF_MBARRIER &&
                    volatile_follow_access(block, gang, access);
  uint64_t variant = gang->block->launch->id << 32 | (uint32_t)pattern << 24 | access->kind << 16 |
                     access->order << 8 | access->scope << 2 | follows_trigger << 1 | is_claimed;
  KnownSite *known =
      &sites->known[((uintptr_t)op / sizeof *op + access->kind) % COUNT_OF(sites->known)];
  if (known->op == op && known->user == user && known->variant == variant) return known;
  *known = (KnownSite){op, user, variant, site_of(access, user, pattern), 0};
  known->site.follows_trigger = follows_trigger;
  known->site.is_claimed = is_claimed;
  known->number = history_site_number(&block->work->world->history, &sites->numbers, &known->site);
  return known;
}
