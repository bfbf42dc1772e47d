// The offers of each mbarrier's phases.
#include "interp/observe/race/mbarrier.h"

#include "interp/base/containers.h"
#include "interp/observe/race/async.h"

typedef struct Offers {
  Publication near; // for any wait
  Publication far;  // from other blocks, for a wait of cluster scope
} Offers;

typedef struct Phases {
  uint64_t key; // the mbarrier's address
  Offers present, ended;
} Phases;

// They are kept by the block that has the mbarrier.
static Phases *phases_of(ObjectPlace place) {
  BlockState *owner = block_state_of(place.object->owner);
  uint64_t address = object_place_address(place);
  if (hmgeti(owner->mbarriers, address) < 0) hmputs(owner->mbarriers, (Phases){.key = address});
  return hmgetp(owner->mbarriers, address);
}

static void clear_phases(Phases *phases) {
  publication_clear(&phases->present.near);
  publication_clear(&phases->present.far);
  publication_clear(&phases->ended.near);
  publication_clear(&phases->ended.far);
}

static void add_as_too_narrow(Publication *into, Publication offer) {
  sparse_clock_join(&into->carried[TOO_NARROW], offer.released);
  offer.released = nullptr;
  publication_join(into, &offer);
}

static void arrive(BlockState *block, unsigned thread, const MbarrierEvent *event, Offers *phase) {
  Publication offers[FENCE_SCOPE_COUNT] = {};
  order_offer(block, thread, event->order, offers);
  if (block_state_of(event->place.object->owner) == block) {
    publication_join(&phase->near, &offers[FENCE_BLOCK]);
  } else {
    add_as_too_narrow(&phase->near, offers[FENCE_BLOCK]);
    if (event->scope >= SCOPE_CLUSTER) publication_join(&phase->far, &offers[FENCE_CLUSTER]);
  }
  offers_clear(offers);
}

static void pass(BlockState *block, const Gang *gang, const MbarrierEvent *event, Offers *ended) {
  MemoryOrder far_order = event->scope >= SCOPE_CLUSTER ? event->order : ORDER_RELAXED;
  for (unsigned i = 0; i < GANG_WARPS; i++) {
    unsigned warp = gang->first_thread / WARP_SIZE + i;
    order_accept(block, warp, event->lanes.warp[i], &ended->near, event->order, FENCE_BLOCK);
    if (ended->far.released)
      order_accept(block, warp, event->lanes.warp[i], &ended->far, far_order, FENCE_CLUSTER);
  }
}

void mbarrier_follow(BlockState *block, const Gang *gang, const MbarrierEvent *event) {
  if (event->place.object->freed) return;
  Phases *phases = phases_of(event->place);
  if (event->action == MBARRIER_PASS)
    pass(block, gang, event, &phases->ended);
  else if (event->action <= MBARRIER_INVALIDATE)
    clear_phases(phases);
  else if (event->work)
    async_add_done(&phases->present.near.released,
                   block_state_of(event->place.object->owner)->history, event->work->ticket);
  else
    arrive(block, gang->first_thread + mask_next(&event->lanes, 0), event, &phases->present);
  if (event->before.parity == event->after.parity) return;
  publication_join(&phases->ended.near, &phases->present.near);
  publication_join(&phases->ended.far, &phases->present.far);
}

void mbarrier_follow_start(BlockState *block, unsigned thread, ObjectPlace barrier) {
  Publication offers[FENCE_SCOPE_COUNT] = {};
  order_offer(block, thread, ORDER_RELEASE, offers);
  publication_join(&phases_of(barrier)->present.near, &offers[FENCE_BLOCK]);
  offers_clear(offers);
}

void mbarriers_free(BlockState *block) {
  for (size_t i = 0; i < hmlenu(block->mbarriers); i++) clear_phases(&block->mbarriers[i]);
  hmfree(block->mbarriers);
}
