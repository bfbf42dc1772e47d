// The lines that have a finding, and the part that each plays in it.
#include "interp/observe/race/cause.h"

#include "interp/base/containers.h"
#include "interp/report/tentative.h"

typedef enum Role {
  WRITE_BEFORE_READS, // a barrier just after this line would order the reads further down
  WRITE_AFTER_READS,  // one just before it would order those further up
  STEP,               // it races with itself, as v[t] += v[t + 16] does
  MENTIONED,          // any line of the race
  SIGNAL,             // a flag or lock whose fence would order all the data that it guards
  LOCK,               // no line: some of the kernel's accesses go without the lock
} Role;

struct RaceCause {
  Part key;
  SourceLocation location, partner; // of the finding
};

static Part part_of(const Race *race, const AccessSite *site, Role role) {
  return (Part){stamp_work(race->block->history, race->current)->kernel, site->location.file,
                site->location.line, (uint16_t)race->verdict, (uint16_t)role};
}

static Parts only_part(Part part) { return (Parts){{part}, {part}}; }

static Parts signal_parts(const Race *race) {
  Verdict verdict = race->verdict;
  bool wants_fence = verdict == RACE || verdict == RACE_OF_VOLATILE_DATA || verdict == NO_ACQUIRE ||
                     verdict == NO_RELEASE || verdict == UNFENCED_VOLATILE_DATA;
  Stamp flag = wants_fence ? race_signal(race) : 0;
  const AccessSite *site = stamp_site(race->block->history, flag);
  if (!site->has_user_location) return (Parts){};
  Part part = part_of(race, site, SIGNAL);
  if (verdict == UNFENCED_VOLATILE_DATA) part.verdict = NO_RELEASE;
  return only_part(part);
}

Parts race_parts(const Race *race) {
  const History *history = race->block->history;
  if (race->verdict == UNLOCKED)
    return only_part((Part){stamp_work(history, race->current)->kernel, "", 0, UNLOCKED, LOCK});
  // One fence or wait mends all the races of one asynchronous instruction.
  if (race->verdict == NO_PROXY_FENCE)
    return only_part(part_of(race, stamp_site(history, race->current), MENTIONED));
  if (race->verdict == RACE_WITH_WORK_IN_FLIGHT)
    return only_part(part_of(race, stamp_site(history, race->earlier), MENTIONED));
  Parts signal = signal_parts(race);
  if (signal.seeks[0].file) return signal;
  const AccessSite *write = stamp_site(history, race->earlier);
  const AccessSite *other = stamp_site(history, race->current);
  if (write->kind == ACCESS_READ) {
    other = write;
    write = stamp_site(history, race->current);
  }
  if (!write->has_user_location || !other->has_user_location ||
      stamp_distance(history, race->earlier, race->current) > SAME_BLOCK)
    return (Parts){};
  Part lines[] = {part_of(race, write, MENTIONED), part_of(race, other, MENTIONED)};
  if (race->verdict == WARP_SYNCHRONOUS) return (Parts){{lines[0], lines[1]}, {lines[0], lines[1]}};
  if (other->kind != ACCESS_READ || lines[0].file != lines[1].file) return (Parts){};
  if (lines[0].line == lines[1].line)
    return (Parts){{lines[0]}, {lines[0], part_of(race, write, STEP)}};
  Part side =
      part_of(race, write, lines[0].line < lines[1].line ? WRITE_BEFORE_READS : WRITE_AFTER_READS);
  return (Parts){{side, part_of(race, write, STEP), part_of(race, other, STEP)},
                 {side, lines[0], lines[1]}};
}

// Counts the finding with its cause's, or with its own earlier one. False if it is to be reported.
static bool has_been_reported(World *world, const Parts *parts, Finding finding) {
  const struct RaceCause *cause = nullptr;
  for (unsigned i = 0; !cause && parts->seeks[i].file; i++)
    cause = hmgetp_null(world->causes, parts->seeks[i]);
  bool repeats = cause ? finding_repeats_cause(&finding, cause->location, cause->partner)
                       : finding_repeats(&finding);
  if (repeats && cause) {
    finding.location = cause->location;
    finding.partner = cause->partner;
  }
  // A finding that is suppressed becomes no cause, so that it hides no other.
  if (repeats && !cause) return true;
  for (unsigned i = 0; parts->plays[i].file; i++)
    if (hmgeti(world->causes, parts->plays[i]) < 0)
      hmputs(world->causes,
             ((struct RaceCause){parts->plays[i], finding.location, finding.partner}));
  return repeats;
}

void race_report(const Race *race, uint64_t count) {
  if (tentative_drops_report()) return;
  Parts parts = race_parts(race);
  Finding finding = race_locate(race);
  finding.count = count;
  if (has_been_reported(race->block->work->world, &parts, finding)) return;
  finding = race_describe(race);
  finding.count = count;
  finding_report(&finding);
}

void race_report_described(World *world, const Parts *parts, Finding *finding) {
  if (tentative_drops_report() || has_been_reported(world, parts, *finding))
    finding_discard(finding);
  else
    finding_report(finding);
}
