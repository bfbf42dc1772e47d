// The race detector's findings.
#pragma once

#include "interp/observe/race/explain.h"

// The race's finding with no words yet: enough to tell whether it is a repeat.
Finding race_locate(const Race *race);
// The whole finding, to report or to discard.
Finding race_describe(const Race *race);

// For a signal handler: the host code that it interrupted has touched what `earlier` did.
void host_race_report(const History *history, const Object *object, uint64_t offset, Stamp earlier,
                      bool is_write);

// The block ends, and nothing orders this use of its shared memory before that.
void report_use_past_end(const BlockState *block, const Object *object, uint64_t offset, Stamp use);

// Warns if threads of the block have exited where the others waited for them at `op`.
void warn_of_skipped_barrier(BlockState *block, const Op *op);
