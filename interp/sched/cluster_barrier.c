// The barrier of a cluster. A thread arrives and goes on, and later waits until all have arrived.
// A thread that has ended counts as having arrived.
#include "interp/base/text.h"
#include "interp/sched/cluster.h"

static void notify(Gang *gang, const Op *op, ClusterStep step, LaneMask lanes) {
  if (!mask_is_empty(lanes))
    NOTIFY(gang->block->observers, cluster_barrier, gang, op, step, &lanes);
}

static bool has_fully_arrived(const Resident *member) {
  FOR_EACH_BIT (i, member->live_gangs)
    if (!mask_is_empty(mask_without(member->gangs[i].alive, member->gangs[i].cluster_arrived)))
      return false;
  return true;
}

static void release_gang(Resident *member, unsigned index) {
  Gang *gang = &member->gangs[index];
  gang->cluster_may_pass = mask_or(gang->cluster_may_pass, gang->cluster_arrived);
  gang->cluster_arrived = (LaneMask){};
  LaneMask released = {};
  for (const Group *group = gang->groups; group < gang->groups + gang->group_count; group++) {
    if (group->state != GROUP_AT_BARRIER || !(group->op->immediate & BARRIER_CLUSTER_WAIT))
      continue;
    LaneMask lanes = mask_and(group->lanes, gang->cluster_may_pass);
    notify(gang, group->op, CLUSTER_PASS, lanes);
    released = mask_or(released, lanes);
  }
  if (mask_is_empty(released)) return;
  gang->cluster_may_pass = mask_without(gang->cluster_may_pass, released);
  groups_release(gang, released, GROUP_AT_BARRIER);
  member->ready_gangs |= 1U << index;
  member->progress = true;
}

void release_complete_cluster_barrier(Resident *any) {
  Resident *first = any->first_in_cluster;
  if (!first->has_cluster_arrivals) return;
  FOR_EACH_MEMBER (member, first)
    if (!has_fully_arrived(member)) return;
  first->has_cluster_arrivals = false;
  NOTIFY(any->block.observers, cluster_complete, &any->block);
  FOR_EACH_MEMBER (member, first)
    FOR_EACH_BIT (i, member->live_gangs) release_gang(member, i);
}

static void fail_second_arrival(Gang *gang, const Op *op, LaneMask lanes) {
  Finding finding = gang_finding(gang, op, mask_next(&lanes, 0), FINDING_BARRIER_DIVERGENCE);
  finding.message =
      format_string("thread " DIM3_FORMAT " arrives at the cluster's barrier a second "
                    "time, with no wait since its first",
                    DIM3_FIELDS(finding.thread));
  finding.advice = "follow each arrival with a wait, as cluster.sync() does";
  gang_fail(gang, op, &finding, FAULT_ILLEGAL_INSTRUCTION);
}

void arrive_at_cluster_barrier(Resident *resident, Gang *gang, const Op *op) {
  LaneMask lanes = gang->active;
  if (op->immediate & BARRIER_CLUSTER_WAIT) {
    LaneMask passing = mask_and(lanes, gang->cluster_may_pass);
    gang->cluster_may_pass = mask_without(gang->cluster_may_pass, passing);
    notify(gang, op, CLUSTER_PASS, passing);
    groups_suspend(gang, op, GROUP_AT_BARRIER);
    if (!mask_is_empty(passing)) groups_release(gang, passing, GROUP_AT_BARRIER);
    return;
  }
  LaneMask again = mask_and(lanes, gang->cluster_arrived);
  if (!mask_is_empty(again)) {
    fail_second_arrival(gang, op, again);
    return;
  }
  notify(gang, op, CLUSTER_ARRIVE, lanes);
  gang->cluster_arrived = mask_or(gang->cluster_arrived, lanes);
  gang->cluster_may_pass = mask_without(gang->cluster_may_pass, lanes);
  resident->first_in_cluster->has_cluster_arrivals = true;
  groups_suspend(gang, op + 1, GROUP_READY);
  release_complete_cluster_barrier(resident);
}
