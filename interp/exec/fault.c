// Ends a launch with a finding.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/frame.h"
#include "interp/exec/observer.h"
#include "interp/report/own_line.h"

// A function of a header's that was not inlined is reached from its call.
static SourceLocation with_own_caller(const Gang *gang, SourceLocation location) {
  for (const Frame *frame = gang->frame; frame->caller; frame = frame->caller) {
    if (location.reached_from || !source_is_header(location)) break;
    const Site *call = frame->call->site;
    if (call->location.reached_from)
      location.reached_from = call->location.reached_from;
    else if (call->has_user_location && !source_is_header(call->location))
      location = source_reached_from(location, call->location);
  }
  return location;
}

SourceLocation gang_user_location(const Gang *gang, const Op *op) {
  const Site *site = gang_user_site(gang, op);
  if (site->has_user_location) return with_own_caller(gang, site->location);
  SourceLocation launch = host_stack_locate(&gang->block->launch->launched_at);
  return launch.file ? launch : site->location;
}

Finding gang_finding(const Gang *gang, const Op *op, unsigned lane, FindingKind kind) {
  return (Finding){.kind = kind,
                   .location = gang_user_location(gang, op),
                   .kernel = gang->block->launch->kernel->name,
                   .is_in_numba = gang->block->launch->kernel->is_numbas,
                   .launched_at = &gang->block->launch->launched_at,
                   .op = op,
                   .has_thread = true,
                   .block = gang_block_position(gang, lane),
                   .thread = gang_thread(gang, lane)};
}

void gang_add_launch_note(const Gang *gang, Finding *finding) {
  const HostStack *launch = &gang->block->launch->launched_at;
  if (launch->frames[0])
    finding_add_note(finding, host_stack_locate(launch), "the kernel is launched here");
}

const Op *gang_fail(Gang *gang, const Op *op, Finding *finding, Fault fault) {
  NOTIFY(gang->block->observers, fault, gang, op);
  finding->ends_launch = true;
  finding_report(finding);
  launch_fail(gang->block->launch, fault);
  gang->stop = GANG_FAULTED;
  gang->next = op;
  return nullptr;
}

const Op *gang_fail_unless_kept_going(Gang *gang, const Op *op, Finding *finding, Fault fault) {
  if (!findings_keep_going()) return gang_fail(gang, op, finding, fault);
  finding_report(finding);
  return op;
}

const Op *execute_trap(Gang *gang, const Op *op) {
  Finding finding = gang_finding(gang, op, mask_next(&gang->active, 0), FINDING_TRAP);
  finding.message = format_string("thread " DIM3_FORMAT " %s", DIM3_FIELDS(finding.thread),
                                  op->detail ? (const char *)op->detail : "executes a trap");
  finding.advice = "find the condition that leads here; a GPU aborts the kernel at a trap";
  return gang_fail(gang, op, &finding, FAULT_TRAP);
}

const Op *execute_unsupported(Gang *gang, const Op *op) {
  Finding finding = gang_finding(gang, op, mask_next(&gang->active, 0), FINDING_UNSUPPORTED);
  finding.message = format_string("cusim does not support %s", (const char *)op->detail);
  return gang_fail(gang, op, &finding, FAULT_UNSUPPORTED);
}
