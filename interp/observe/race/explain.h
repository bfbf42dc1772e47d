// Turns two unordered accesses into a finding that names the missing synchronisation.
#pragma once

#include "interp/observe/race/order.h"

typedef enum Verdict {
  HARMLESS,
  RACE,
  RACE_OF_NARROW_ATOMICS,
  RACE_WITH_COPY_IN_FLIGHT,
  RACE_WITH_WORK_IN_FLIGHT,
  RACE_OF_NARROW_ARRIVAL,
  RACE_OF_VOLATILE_DATA,
  // These are warnings.
  SAME_VALUE,
  WARP_SYNCHRONOUS,
  NO_ACQUIRE,
  NO_RELEASE,
  UNFENCED_VOLATILE_DATA,
  UNLOCKED,
  ONLY_EXCHANGE_BETWEEN,
  ONLY_WGMMA_BETWEEN,
  SIGNAL_BY_EXCHANGE,
  VALUE_UNUSED,
  NARROW_WAIT,
  NO_PROXY_FENCE,
  EARLY_START,
} Verdict;

typedef struct Race {
  Verdict verdict;
  const BlockState *block;
  const Object *object;
  uint64_t offset;
  Stamp earlier, current;
  Stamp flag; // what race_signal gives, where that is already known; else 0
} Race;

typedef struct Explanation {
  const char *lack; // ends the message
  const char *advice;
} Explanation;

// The flag by which the earlier thread went on to signal the current one; or 0.
Stamp race_signal(const Race *race);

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
