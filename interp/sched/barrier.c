// A block's barriers, and its part in the grid's. A thread that has ended counts as having arrived.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/registers.h"
#include "interp/sched/cluster.h"

#include <string.h>

static unsigned warp_count(const Resident *resident) {
  return (resident->block.thread_count + WARP_SIZE - 1) / WARP_SIZE;
}

// Gathers a gang's words from an array with one for each warp of the block.
static LaneMask gang_part(const Gang *gang, const uint32_t *words) {
  LaneMask mask = {};
  for (unsigned warp = 0; warp < gang->width / WARP_SIZE; warp++)
    mask.warp[warp] = words[gang->first_thread / WARP_SIZE + warp];
  return mask;
}

static void write_reductions(Gang *gang, LaneMask lanes, unsigned true_count, unsigned count) {
  for (const Group *group = gang->groups; group < gang->groups + gang->group_count; group++) {
    if (group->state != GROUP_AT_BARRIER || !group->op->output_count) continue;
    uint64_t kind = group->op->immediate, values[GANG_LANES];
    uint64_t value = kind & BARRIER_COUNT ? true_count
                     : kind & BARRIER_AND ? true_count == count
                                          : true_count != 0;
    LaneMask own = mask_and(group->lanes, lanes);
    FOR_EACH_LANE (lane, &own) values[lane] = value;
    group_output(gang, group, 0, &own, values);
  }
}

// Releases the warps in `warps`; the lanes of the others stay for the barrier's next use.
static void release(Resident *resident, unsigned number, uint32_t warps) {
  Barrier *barrier = &resident->barriers[number];
  uint32_t arrived[MAX_BLOCK_WARPS] = {}, waiting[MAX_BLOCK_WARPS] = {}, left = 0;
  unsigned true_count = 0, count = 0;
  for (unsigned warp = 0; warp < warp_count(resident); warp++) {
    if (!(warps >> warp & 1)) {
      left |= barrier->arrived[warp];
      continue;
    }
    arrived[warp] = barrier->arrived[warp];
    waiting[warp] = barrier->waiting[warp];
    if (barrier->first.op->output_count) {
      count += (unsigned)__builtin_popcount(arrived[warp]);
      true_count += (unsigned)__builtin_popcount(barrier->true_lanes[warp]);
    }
    barrier->arrived[warp] = barrier->waiting[warp] = barrier->true_lanes[warp] = 0;
  }
  barrier->repeats = 0;
  if (!left) resident->open_barriers &= ~(1U << number);
  NOTIFY(resident->block.observers, barrier_release, &resident->block, barrier->first.op, number,
         arrived, waiting);
  for (unsigned i = 0; i < resident->gang_count; i++) {
    Gang *gang = &resident->gangs[i];
    LaneMask lanes = gang_part(gang, waiting);
    if (mask_is_empty(lanes)) continue;
    write_reductions(gang, lanes, true_count, count);
    groups_release(gang, lanes, GROUP_AT_BARRIER);
    resident->ready_gangs |= 1U << i;
  }
  resident->next_gang = 0;
}

bool grid_barrier_is_complete(const Resident *resident) {
  return *resident->grid_arrivals >=
         resident->grid_phase * dim3_volume(resident->block.launch->grid);
}

void release_from_grid_barrier(Resident *resident) {
  resident->waits_for_grid = false;
  NOTIFY(resident->block.observers, grid_release, &resident->block, resident->grid_phase - 1);
  release(resident, 0, UINT32_MAX);
}

static void meet_grid(Resident *resident, uint64_t kind) {
  if (kind & BARRIER_GRID_ARRIVE) {
    NOTIFY(resident->block.observers, grid_arrive, &resident->block, resident->grid_phase);
    resident->grid_phase++;
    ++*resident->grid_arrivals;
  }
  if (kind & BARRIER_GRID_WAIT)
    resident->waits_for_grid = true;
  else
    release(resident, 0, UINT32_MAX);
}

// A warp counts as 32 threads, once all of its lanes have come.
static void release_if_complete(Resident *resident, unsigned number) {
  const Barrier *barrier = &resident->barriers[number];
  uint32_t whole_warps = 0, missing = 0;
  bool some_ended = false;
  for (const Gang *gang = resident->gangs; gang < resident->gangs + resident->gang_count; gang++)
    for (unsigned i = 0, warp = gang->first_thread / WARP_SIZE; i < gang->width / WARP_SIZE;
         i++, warp++) {
      uint32_t absent = gang->alive.warp[i] & ~barrier->arrived[warp];
      whole_warps |= (uint32_t)(!absent && barrier->arrived[warp]) << warp;
      some_ended |= !gang->alive.warp[i];
      missing |= absent;
    }
  bool enough =
      barrier->expected &&
      (__builtin_popcount(whole_warps) + barrier->repeats) * WARP_SIZE >= barrier->expected;
  if (!enough && (missing || (barrier->expected && !some_ended))) return;
  if (resident->divergence.is_split || resident->divergence.skipped[0].op)
    judge_complete_barrier(resident, barrier);
  uint64_t grid_kind = barrier->first.op->immediate & (BARRIER_GRID_ARRIVE | BARRIER_GRID_WAIT);
  if (grid_kind)
    meet_grid(resident, grid_kind);
  else
    release(resident, number, whole_warps);
}

void release_complete_barriers(Resident *resident) {
  if (resident->waits_for_grid) return;
  FOR_EACH_BIT (number, resident->open_barriers) release_if_complete(resident, number);
}

static void fail_ordinary_launch(Gang *gang, const Op *op) {
  Finding finding = gang_finding(gang, op, mask_next(&gang->active, 0), FINDING_GRID_SYNC);
  finding.message = format_string(
      "the grid barrier needs a cooperative launch, and %s had an ordinary one", finding.kernel);
  finding.advice = "start the kernel with cudaLaunchCooperativeKernel";
  gang_add_launch_note(gang, &finding);
  gang_fail(gang, op, &finding, FAULT_TRAP);
}

// The active lanes, which all name one barrier, arrive there.
static void arrive(Resident *resident, Gang *gang, const Op *op) {
  unsigned first = mask_next(&gang->active, 0);
  unsigned number = (unsigned)gang_input(gang, op, BARRIER_NUMBER, first) % BARRIERS_IN_BLOCK;
  Barrier *barrier = &resident->barriers[number];
  NOTIFY(resident->block.observers, barrier_arrive, gang, op, number);
  if (!(resident->open_barriers >> number & 1)) {
    resident->open_barriers |= 1U << number;
    barrier->first = arrival_of(gang, op);
    barrier->is_mixed = false;
  } else if (op != barrier->first.op || barrier->is_mixed) {
    barrier->is_mixed = true;
    judge_mixed_arrival(resident, barrier, gang, op);
  }
  barrier->expected = (uint32_t)gang_input(gang, op, BARRIER_THREADS, first);
  bool waits = !(op->immediate & BARRIER_ARRIVE_ONLY);
  LaneMask true_lanes =
      mask_and(register_mask(gang_register(gang, op->in[BARRIER_PREDICATE])), gang->active);
  FOR_EACH_BIT (i, gang->active_warps) {
    unsigned warp = gang->first_thread / WARP_SIZE + i;
    // A GPU only counts. FlashAttention lets warps past a barrier by their own earlier bar.arrive.
    if (barrier->expected && !(gang->alive.warp[i] & ~barrier->arrived[warp])) {
      barrier->repeats++;
      barrier->arrived[warp] = 0;
    }
    barrier->arrived[warp] |= gang->active.warp[i];
    barrier->true_lanes[warp] |= true_lanes.warp[i];
    if (waits) barrier->waiting[warp] |= gang->active.warp[i];
  }
  groups_suspend(gang, waits ? op : op + 1, waits ? GROUP_AT_BARRIER : GROUP_READY);
  release_if_complete(resident, number);
}

// A warp that has ended, or that the block lacks, never comes: the others then wait for ever.
static void release_complete_warpgroup(Resident *resident, unsigned warpgroup) {
  size_t first = (size_t)warpgroup * WARPGROUP_WARPS;
  uint32_t waiting[MAX_BLOCK_WARPS] = {};
  for (size_t warp = first; warp < first + WARPGROUP_WARPS; warp++)
    if (!(waiting[warp] = resident->at_wgmma[warp])) return;
  memset(&resident->at_wgmma[first], 0, WARPGROUP_WARPS * sizeof *resident->at_wgmma);
  NOTIFY(resident->block.observers, warpgroup_meet, &resident->block, warpgroup);
  for (unsigned i = 0; i < resident->gang_count; i++) {
    LaneMask lanes = gang_part(&resident->gangs[i], waiting);
    if (mask_is_empty(lanes)) continue;
    groups_release(&resident->gangs[i], lanes, GROUP_AT_BARRIER);
    resident->ready_gangs |= 1U << i;
  }
}

static void arrive_at_wgmma(Resident *resident, Gang *gang, const Op *op) {
  unsigned warpgroups = 0;
  FOR_EACH_BIT (i, gang->active_warps) {
    unsigned warp = gang->first_thread / WARP_SIZE + i;
    resident->at_wgmma[warp] |= gang->active.warp[i];
    warpgroups |= 1U << warp / WARPGROUP_WARPS;
  }
  groups_suspend(gang, op, GROUP_AT_BARRIER);
  FOR_EACH_BIT (warpgroup, warpgroups) release_complete_warpgroup(resident, warpgroup);
}

static bool counts_whole_block(const Gang *gang, const Op *op) {
  const Register *count = gang_register(gang, op->in[BARRIER_THREADS]);
  return !gang_register(gang, op->in[BARRIER_NUMBER])->form && !count->form && !count->base;
}

void arrive_at_barrier(Resident *resident, Gang *gang) {
  const Op *op = gang->next;
  if (op->immediate & (BARRIER_GRID_ARRIVE | BARRIER_GRID_WAIT) &&
      !resident->block.launch->cooperative) {
    fail_ordinary_launch(gang, op);
    return;
  }
  if (op->immediate & BARRIER_WARPGROUP) {
    arrive_at_wgmma(resident, gang, op);
  } else if (op->immediate & (BARRIER_CLUSTER_ARRIVE | BARRIER_CLUSTER_WAIT)) {
    arrive_at_cluster_barrier(resident, gang, op);
  } else if (counts_whole_block(gang, op)) {
    arrive(resident, gang, op);
  } else {
    // Each warp may name its own barrier, or complete one.
    LaneMask lanes = gang->active;
    FOR_EACH_BIT (warp, gang->active_warps) {
      LaneMask one = {};
      one.warp[warp] = lanes.warp[warp];
      gang_set_active(gang, one);
      arrive(resident, gang, op);
    }
  }
  if (!groups_any(gang, GROUP_READY) && !groups_any(gang, GROUP_YIELDED))
    resident->ready_gangs &= ~(1U << (gang - resident->gangs));
}

bool may_park(const Resident *resident, const Gang *gang) {
  const Op *op = gang->next;
  uint32_t parked = resident->parked_gangs;
  if (resident->block.observers || resident->block.random || gang->group_count ||
      op->immediate != BARRIER_SAME_PLACE || !counts_whole_block(gang, op))
    return false;
  return !resident->open_barriers && !resident->spinning_gangs &&
         (resident->ready_gangs | parked) == resident->live_gangs &&
         !resident->divergence.is_split && !resident->divergence.skipped[0].op &&
         (!parked || resident->gangs[__builtin_ctz(parked)].next == op);
}

void park_at_barrier(Resident *resident, Gang *gang) {
  uint32_t bit = 1U << (gang - resident->gangs);
  resident->parked_gangs |= bit;
  resident->ready_gangs &= ~bit;
  if (resident->ready_gangs) return;
  FOR_EACH_BIT (i, resident->parked_gangs) resident->gangs[i].next++;
  resident->ready_gangs = resident->parked_gangs;
  resident->parked_gangs = resident->next_gang = 0;
}

void record_parked_arrivals(Resident *resident) {
  FOR_EACH_BIT (i, resident->parked_gangs) arrive_at_barrier(resident, &resident->gangs[i]);
  resident->parked_gangs = 0;
}
