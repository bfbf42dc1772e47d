// Judges threads that come to one barrier from different places, as every run does.
//
// A GPU only counts the warps that arrive. So programs get away with giving each warp a role, and
// each role a __syncthreads of its own; only --check warns of that (see observe/meeting/). A
// warp that is split between places is an error in every run. Under --check, so is one that skips a
// barrier and never makes up for it.
#include "interp/base/containers.h"
#include "interp/sched/resident.h"

// Whether every way on from `earlier` leads to `later`, so that whoever waits at `later` meanwhile
// has skipped a barrier. Only loops jump back, so it is enough that nothing jumps over `later`.
static bool leads_to(const Op *earlier, const Op *later) {
  for (const Op *op = earlier; op < later; op++) {
    bool jumps = op->opcode == OP_jump || op->opcode == OP_branch;
    if ((jumps && op->target > later) || op->opcode == OP_return || op->opcode == OP_exit)
      return false;
  }
  return true;
}

static bool one_skips(const Function *function, const Op *op, const Op *other) {
  if ((uintptr_t)other - (uintptr_t)function->ops >= arrlenu(function->ops) * sizeof *op)
    return false;
  return op < other ? leads_to(op, other) : leads_to(other, op);
}

static bool both_need_one_place(const Op *a, const Op *b) {
  return a != b && a->immediate & b->immediate & BARRIER_SAME_PLACE;
}

static bool report_split_warp(const Gang *gang, const Op *op) {
  for (const Group *group = gang->groups; group < gang->groups + gang->group_count; group++) {
    if (group->state != GROUP_AT_BARRIER || !both_need_one_place(op, group->op)) continue;
    unsigned split = gang->active_warps & ~mask_warps_equal_to(group->lanes, 0);
    if (!split) continue;
    unsigned start = (unsigned)__builtin_ctz(split) * WARP_SIZE;
    BarrierArrival one = arrival_in_frame(gang, gang->frame, op, mask_next(&gang->active, start));
    BarrierArrival other =
        arrival_in_frame(gang, group->frame, group->op, mask_next(&group->lanes, start));
    report_different_barriers(gang->block, one, other, false);
    return true;
  }
  return false;
}

void judge_mixed_arrival(Resident *resident, const Barrier *barrier, Gang *gang, const Op *op) {
  const Op *first = barrier->first.op;
  if ((op->immediate ^ first->immediate) & (BARRIER_GRID_ARRIVE | BARRIER_GRID_WAIT)) {
    report_different_barriers(gang->block, arrival_of(gang, op), barrier->first, false);
    return;
  }
  Divergence *divergence = &resident->divergence;
  divergence->is_split = divergence->is_split || report_split_warp(gang, op);
  bool is_checked = gang->block->shadow[SHADOW_MEETINGS];
  if (is_checked && !divergence->is_split && !divergence->skipped[0].op &&
      both_need_one_place(op, first) && one_skips(gang->frame->function, op, first)) {
    divergence->skipped[0] = arrival_of(gang, op);
    divergence->skipped[1] = barrier->first;
  }
  // The barriers that the gang could pass alone must now come to the scheduler too.
  if (divergence->is_split || divergence->skipped[0].op) gang->is_whole_block = false;
}

static bool warp_has_arrived(const Barrier *barrier, BarrierArrival arrival) {
  return barrier->arrived[arrival.thread / WARP_SIZE];
}

// A skip is a fault once the warp that skipped has ended, while the other has a barrier left.
void judge_complete_barrier(Resident *resident, const Barrier *barrier) {
  resident->divergence.is_split &= barrier->is_mixed;
  BarrierArrival *pair = resident->divergence.skipped;
  if (!pair[0].op) return;
  size_t skipper = pair[1].op > pair[0].op;
  if (!(barrier->first.op->immediate & BARRIER_SAME_PLACE) ||
      warp_has_arrived(barrier, pair[skipper]) || !warp_has_arrived(barrier, pair[!skipper]))
    return;
  report_different_barriers(&resident->block, pair[0], pair[1], false);
  pair[0].op = nullptr;
}
