// The lines that have a finding, and the part that each plays in it.
#include "interp/observe/race/cause.h"

#include "interp/base/containers.h"

typedef enum Role {
  WRITE_BEFORE_READS, // a barrier just after this line would order the reads further down
  WRITE_AFTER_READS,  // one just before it would order those further up
  STEP,               // it races with itself, as v[t] += v[t + 16] does
  MENTIONED,          // any line of the race
} Role;

// It is hashed as bytes, and has no padding.
typedef struct Part {
  const char *kernel, *file;
  uint32_t line;
  uint16_t verdict, role;
} Part;

struct Cause {
  Part key;
  SourceLocation location, partner; // of the finding
};

enum { MOST_PARTS = 4 };

// A race belongs to the first finding that has one of the parts that it `seeks`.
typedef struct Parts {
  Part seeks[MOST_PARTS], plays[MOST_PARTS];
} Parts;

static Part part_of(const Race *race, const AccessSite *site, Role role) {
  return (Part){stamp_work(race->block->history, race->current)->kernel, site->location.file,
                site->location.line, (uint16_t)race->verdict, (uint16_t)role};
}

// All zero for a race that stands alone.
static Parts find_parts(const Race *race) {
  const History *history = race->block->history;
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

void race_report(const Race *race, uint64_t count) {
  World *world = race->block->work->world;
  Parts parts = find_parts(race);
  Finding finding = race_locate(race);
  finding.count = count;
  const struct Cause *cause = nullptr;
  for (unsigned i = 0; !cause && parts.seeks[i].file; i++)
    cause = hmgetp_null(world->causes, parts.seeks[i]);
  if (cause) {
    finding.location = cause->location;
    finding.partner = cause->partner;
  }
  // A finding that is suppressed becomes no cause, so that it hides no other.
  if (!finding_repeats(&finding)) {
    finding = race_describe(race);
    finding.count = count;
    finding_report(&finding);
  } else if (!cause) {
    return;
  }
  for (unsigned i = 0; parts.plays[i].file; i++)
    if (hmgeti(world->causes, parts.plays[i]) < 0)
      hmputs(world->causes, ((struct Cause){parts.plays[i], finding.location, finding.partner}));
}
