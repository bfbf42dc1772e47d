// Each thread's last exchange of values that were just loaded.
#include "interp/observe/race/exchange.h"

#include "interp/base/containers.h"

typedef struct Exchange {
  uint64_t time;
  uint32_t lanes;
} Exchange;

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
    if (!block->exchanges)
      block->exchanges = allocate_zeroed(block->warp_count * WARP_SIZE, sizeof(Exchange));
    FOR_EACH_BIT (bit, gang->active.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit;
      block->exchanges[gang->first_thread + lane] =
          (Exchange){time, (uint32_t)register_lane(masks, lane)};
    }
  }
}

bool exchange_came_between(const BlockState *block, Stamp earlier, Stamp current) {
  if (!block->exchanges || !(stamp_site(block->history, earlier)->idioms & IDIOM_EXCHANGES) ||
      stamp_distance(block->history, earlier, current) != SAME_WARP)
    return false;
  const Exchange *last = &block->exchanges[stamp_thread(current)];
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
  FOR_EACH_BIT (lane, warp->have_informed & block->exchanges[thread].lanes)
    if (stamp_ordering(block, first + lane, earlier) != UNORDERED) return true;
  return false;
}
