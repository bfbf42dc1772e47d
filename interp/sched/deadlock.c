// Reports deadlocks, in words that fit what the threads are doing.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/ops/mbarrier.h"
#include "interp/exec/ops/waits.h"
#include "interp/sched/cluster.h"
#include "interp/sched/grid.h"

#include <inttypes.h>

static bool some_are(DoingSet seen, Doing doing) { return seen >> doing & 1; }

// A group that can never go on may be at fault itself, which is then the finding.
static bool report_cause(Gang *gang, const Group *group) {
  gang_set_active(gang, group->lanes);
  groups_enter_frame(gang, group->frame, group->op);
  if (group->state == GROUP_AT_BARRIER)
    return group->op->immediate < BARRIER_WARPGROUP && report_bad_barrier(gang, group->op, true);
  const char *instruction = matrix_instruction_at(group->op);
  if (!instruction || !has_partial_warp(gang)) return false;
  Finding finding = partial_warp_finding(gang, group->op, instruction);
  finding.ends_launch = true;
  finding_report(&finding);
  return true;
}

static bool report_any_cause(const Resident *first) {
  FOR_EACH_MEMBER (member, first)
    for (Gang *gang = member->gangs; gang < member->gangs + member->gang_count; gang++)
      for (unsigned i = 0; i < gang->group_count; i++)
        if (report_cause(gang, &gang->groups[i])) return true;
  return false;
}

static void add_barrier_counts(const Resident *resident, Finding *finding) {
  FOR_EACH_BIT (number, resident->open_barriers) {
    const Barrier *barrier = &resident->barriers[number];
    if (!barrier->expected) continue;
    unsigned arrived = 0;
    for (unsigned warp = 0; warp < MAX_BLOCK_WARPS; warp++)
      arrived += (unsigned)__builtin_popcount(barrier->arrived[warp]);
    finding_add_note(finding, barrier->first.site->location,
                     "barrier %u counts %u threads, and %u arrived", number, barrier->expected,
                     arrived);
  }
}

static const char *advice_for_waiting(DoingSet seen) {
  if (some_are(seen, AT_WARP_OPERATION))
    return "every lane that a warp operation's mask names must come to it: move it out of the "
           "branch, or take the mask from __ballot_sync before the branch";
  if (some_are(seen, AT_WGMMA))
    return "all four warps of a warpgroup must run each wgmma: threads 0 to 127, 128 to 255 and so "
           "on";
  if (some_are(seen, AT_CLUSTER_BARRIER))
    return "every thread of every block of the cluster must arrive at its barrier, and then wait";
  return "every thread that a barrier counts must come to it, with the same barrier number";
}

void cluster_report_deadlock(Resident *first) {
  Launch *launch = first->block.launch;
  if (!report_any_cause(first)) {
    Finding finding = {.kind = FINDING_DEADLOCK,
                       .kernel = launch->kernel->name,
                       .launched_at = &launch->launched_at,
                       .ends_launch = true};
    finding.message = format_string(
        "the threads of %sblock " DIM3_FORMAT " wait for each other at different places",
        first->next_in_cluster ? "the cluster of " : "", DIM3_FIELDS(first->block.position));
    finding.advice = advice_for_waiting(add_whereabouts(&finding, &first, 1));
    FOR_EACH_MEMBER (member, first) add_barrier_counts(member, &finding);
    finding_report(&finding);
  }
  launch_fail(launch, FAULT_DEADLOCK);
}

static void explain_endless_loop(Finding *finding) {
  finding->message = format_string(
      "this loop never ends: the values that its condition depends on no longer change");
  finding->advice =
      "check the loop's step: it may be zero, or have wrapped round to zero in a type "
      "that is too narrow, as a product of two 32-bit numbers can";
}

static void explain_full_device(const Grid *grid, Finding *finding) {
  finding->message = format_string("threads spin for ever, and no later block can start: %" PRIu64
                                   " blocks were launched, and the device holds %u at once",
                                   grid->blocks, grid_most_blocks(grid));
  finding->advice =
      "blocks that wait for later ones must all be resident: use fewer blocks and a "
      "cooperative launch. If they wait for an earlier one, set its flag on every path";
}

static const char *advice_for_spinning(DoingSet seen) {
  if (some_are(seen, LOCKING))
    return "release the lock on every path, early returns included, and before any barrier; and "
           "check that it starts out free";
  if (!some_are(seen, POLLING))
    return "check that the loop's step is not zero, and that the data that it follows has an end; "
           "if it waits for another thread, that thread never writes";
  if (some_are(seen, AT_BARRIER))
    return "set the flag or count on every path, and before any barrier that the spinning threads "
           "must also reach";
  return "set the flag or count on every path, early returns included, and check that it can reach "
         "the value that is waited for";
}

static void explain_missed_grid_barrier(const Grid *grid, Finding *finding) {
  Dim3 absent = dim3_position(grid->launch->grid, grid->first_absent);
  finding->message = format_string(
      "block " DIM3_FORMAT " has ended without reaching the grid barrier that the others wait at",
      DIM3_FIELDS(absent));
  finding->advice =
      "every thread of the grid must reach each grid barrier: do not return before it";
}

static const StaleWait *find_stale_wait(const Grid *grid) {
  for (size_t i = 0; i < arrlenu(grid->ready); i++)
    FOR_EACH_MEMBER (member, grid->ready[i])
      if (block_stale_wait(&member->block)) return block_stale_wait(&member->block);
  return nullptr;
}

static void explain_endless_phase(const Grid *grid, Finding *finding) {
  finding->advice = "check that the parity flips each time round the stages, that each phase gets "
                    "as many arrivals as mbarrier.init asked for, and that expect_tx counts "
                    "exactly the bytes that are copied";
  const StaleWait *stale = find_stale_wait(grid);
  if (!stale) {
    finding->message = format_string("threads wait for ever for a phase of an mbarrier to end");
    return;
  }
  char *name = mbarrier_name(stale->place);
  finding->message = format_string("threads wait for ever for a phase of an mbarrier to end, after "
                                   "some have passed one phase of %s twice here",
                                   name);
  finding->location = stale->location;
  finding->has_thread = false;
  free(name);
}

void grid_report_deadlock(Grid *grid) {
  Finding finding = {
      .kind = FINDING_DEADLOCK, .launched_at = &grid->launch->launched_at, .ends_launch = true};
  DoingSet seen = grid_add_whereabouts(grid, &finding);
  if (!arrlen(grid->ready)) {
    explain_missed_grid_barrier(grid, &finding);
  } else if (some_are(seen, LOOPING)) {
    explain_endless_loop(&finding);
  } else if (some_are(seen, AT_MBARRIER)) {
    explain_endless_phase(grid, &finding);
  } else if (arrlen(grid->unstarted) && some_are(seen, POLLING) && !some_are(seen, LOCKING)) {
    explain_full_device(grid, &finding);
  } else {
    finding.message = format_string(
        "threads spin for ever: nothing is left that could change what they wait for");
    finding.advice = advice_for_spinning(seen);
  }
  finding_report(&finding);
  launch_fail(grid->launch, FAULT_DEADLOCK);
}
