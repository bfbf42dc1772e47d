// Each thread's last exchange of values that were just loaded.
#include "interp/observe/race/exchange.h"

#include "interp/base/containers.h"

typedef struct Exchange {
  uint64_t time;
  uint32_t lanes;
} Exchange;

// Of a warp. Mostly all its lanes take part, with one mask.
typedef struct Exchanges {
  Exchange common;
  Exchange *by_lane; // null while they all have the common one
} Exchanges;

static const Exchange *last_exchange(const BlockState *block, unsigned thread) {
  const Exchanges *warp = &block->exchanges[thread / WARP_SIZE];
  return warp->by_lane ? &warp->by_lane[thread % WARP_SIZE] : &warp->common;
}

static void note_in_warp(Exchanges *exchanges, const Gang *gang, unsigned warp,
                         const Register *masks, uint64_t time) {
  if (!exchanges->by_lane && gang->active.warp[warp] == UINT32_MAX && masks->form == FORM_UNIFORM) {
    exchanges->common = (Exchange){time, (uint32_t)masks->base};
    return;
  }
  if (!exchanges->by_lane) {
    exchanges->by_lane = reallocate(nullptr, WARP_SIZE * sizeof(Exchange));
    for (unsigned bit = 0; bit < WARP_SIZE; bit++) exchanges->by_lane[bit] = exchanges->common;
  }
  FOR_EACH_BIT (bit, gang->active.warp[warp])
    exchanges->by_lane[bit] =
        (Exchange){time, (uint32_t)register_lane(masks, warp * WARP_SIZE + bit)};
}

void exchange_note_read(BlockState *block, const Gang *gang, const Access *access) {
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpState *state = &block->warps[gang->first_thread / WARP_SIZE + warp];
    uint32_t lanes = access->lanes.warp[warp];
    uint32_t exchanged = access->idioms & IDIOM_EXCHANGES ? lanes : 0;
    state->loaded |= exchanged;
    if (access->order == ORDER_PLAIN) continue;
    state->informants = (state->informants & ~lanes) | exchanged;
    state->have_informed &= ~lanes;
  }
}

void exchange_note(BlockState *block, const Gang *gang, const Register *masks) {
  uint64_t time = 0;
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpState *state = &block->warps[gang->first_thread / WARP_SIZE + warp];
    if (!state->loaded) continue;
    state->loaded &= ~gang->active.warp[warp];
    state->have_informed |= state->informants & gang->active.warp[warp];
    if (!time) time = order_tick(block);
    if (!block->exchanges) block->exchanges = allocate_zeroed(block->warp_count, sizeof(Exchanges));
    note_in_warp(&block->exchanges[gang->first_thread / WARP_SIZE + warp], gang, warp, masks, time);
  }
}

void exchanges_free(BlockState *block) {
  for (unsigned warp = 0; block->exchanges && warp < block->warp_count; warp++)
    free(block->exchanges[warp].by_lane);
  free(block->exchanges);
}

bool exchange_came_between(const BlockState *block, Stamp earlier, Stamp current) {
  if (!block->exchanges || !(stamp_site(block->history, earlier)->idioms & IDIOM_EXCHANGES) ||
      stamp_distance(block->history, earlier, current) != SAME_WARP)
    return false;
  const Exchange *last = last_exchange(block, stamp_thread(current));
  return stamp_time(earlier) < last->time && last->lanes >> stamp_thread(earlier) % WARP_SIZE & 1;
}

bool exchange_passed_signal(const BlockState *block, Stamp earlier, unsigned thread) {
  if (!block->exchanges) return false;
  const WarpState *warp = &block->warps[thread / WARP_SIZE];
  unsigned first = thread - thread % WARP_SIZE;
  // The earlier access's own thread follows it without any signal.
  if (stamp_epoch(block->history, earlier)->block == block->epoch.block &&
      stamp_thread(earlier) - first < WARP_SIZE)
    return false;
  FOR_EACH_BIT (lane, warp->have_informed & last_exchange(block, thread)->lanes)
    if (stamp_ordering(block, first + lane, earlier) != UNORDERED) return true;
  return false;
}
