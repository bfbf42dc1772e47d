// Says which synchronisation two unordered accesses lack, and how to add it.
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
  NO_COMMIT,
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

// It may add notes to the finding.
Explanation race_explain(const Race *race, Finding *finding, Distance distance);
