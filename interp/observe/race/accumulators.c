// PTX leaves all of these undefined, but they are warnings. ptxas adds a missing fence, and a wait
// before a use of the accumulators; and only it knows which registers hold a.
#include "interp/observe/race/accumulators.h"

#include "interp/base/text.h"

// What follows the wait that ptxas adds cannot race with the wgmma's reads.
static void add_wait(Observer *self, Gang *gang) {
  Op op = {.opcode = OP_commit_group,
           .immediate = groups_immediate((AsyncGroups){.kind = ASYNC_PRODUCT})};
  self->async_group(self, gang, &op);
  op.opcode = OP_await_groups;
  self->async_group(self, gang, &op);
}

void report_register_race(Observer *self, Gang *gang, const RegisterRace *race) {
  static const struct {
    const char *deed, *note, *advice;
  } TEXTS[] = {
      [RACE_USES_SUM] = {"uses an accumulator of a wgmma that it has not waited for",
                         "the wgmma is here",
                         "wait with wgmma.wait_group first; ptxas adds a wait of its own, and may "
                         "then let none of the kernel's wgmmas overlap"},
      [RACE_REWRITES_FACTOR] = {"rewrites a register that an unfinished wgmma reads as operand A",
                                "the wgmma is here",
                                "wait with wgmma.wait_group first, or take turns between two sets "
                                "of registers; ptxas adds no wait for this"},
      [RACE_NO_FENCE] = {"starts a wgmma with no wgmma.fence since its registers were written",
                         "one of them is written here",
                         "put wgmma.fence after the writes and before the wgmma; ptxas adds one of "
                         "its own, but PTX does not promise that"}};
  if (race->kind == RACE_USES_SUM) add_wait(self, gang);
  if (gang->block->launch->kernel->is_tritons) return; // its compiler chose the registers
  Finding finding = gang_finding(gang, race->op, race->lane, FINDING_DATA_RACE);
  finding.warning = true;
  if (race->earlier) finding.partner = gang_user_location(gang, race->earlier);
  if (finding_repeats(&finding)) return;
  finding.message = format_string("thread " DIM3_FORMAT " %s", DIM3_FIELDS(finding.thread),
                                  race->earlier ? TEXTS[race->kind].deed
                                                : "starts its first wgmma before any wgmma.fence");
  finding.advice = TEXTS[race->kind].advice;
  if (race->earlier)
    finding_add_note(&finding, finding.partner, "%s%s", TEXTS[race->kind].note,
                     race->is_uncommitted ? ", and no wgmma.commit_group has followed it" : "");
  finding_report(&finding);
}
