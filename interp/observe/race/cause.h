// One cause gives one finding. A missing barrier makes a write race with every read after it, and
// a reduction that lacks them races on every line. So a race between two new places is counted with
// an earlier finding of the same kernel and verdict, if the same fix would mend both.
#pragma once

#include "interp/observe/race/report.h"

// The role that a line plays in a race. It is hashed as bytes, and has no padding.
typedef struct Part {
  const char *kernel, *file;
  uint32_t line;
  uint16_t verdict, role;
} Part;

// A race belongs to the first finding that `plays` one of the parts that it `seeks`. Each list ends
// with a part that has no file.
typedef struct Parts {
  Part seeks[4], plays[4];
} Parts;

// Reports the race, as `count` occurrences.
void race_report(const Race *race, uint64_t count);

// For a race that is reported after its block has ended: keep its parts and its description.
Parts race_parts(const Race *race);
void race_report_described(World *world, const Parts *parts, Finding *finding);
