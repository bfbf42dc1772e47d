// One cause gives one finding. A missing barrier makes a write race with every read after it, and
// a reduction that lacks them races on every line. So a race between two new places is counted with
// an earlier finding of the same kernel and verdict, if the same fix would mend both.
#pragma once

#include "interp/observe/race/explain.h"

// Reports the race, as `count` occurrences.
void race_report(const Race *race, uint64_t count);
