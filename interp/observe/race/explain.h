// Turns two unordered accesses into a finding that names the missing synchronisation.
#pragma once

#include "interp/observe/race/order.h"

typedef enum Verdict {
  HARMLESS,
  RACE,
  RACE_OF_NARROW_ATOMICS,
  RACE_WITH_COPY_IN_FLIGHT,
  RACE_OF_VOLATILE_DATA,
  // These are warnings.
  SAME_VALUE,
  WARP_SYNCHRONOUS,
  NO_ACQUIRE,
  UNFENCED_VOLATILE_DATA,
} Verdict;

typedef struct Race {
  Verdict verdict;
  const BlockState *block;
  const Object *object;
  uint64_t offset;
  Stamp earlier, current;
} Race;

// Reports the race, as `count` occurrences.
void race_report(const Race *race, uint64_t count);

// For a signal handler: the host code that it interrupted has touched what `earlier` did.
void host_race_report(const History *history, const Object *object, uint64_t offset, Stamp earlier,
                      bool is_write);

// Warns if threads of the block have exited where the others waited for them at `op`.
void warn_of_skipped_barrier(const BlockState *block, const Op *op);
