// A batch of copies or prefetches has groups of settings. Each holds from its first index on.
#pragma once

#include <stddef.h>

static inline bool batch_is_valid(const size_t *first_indices, size_t groups, size_t count) {
  if (!first_indices || !groups || first_indices[0]) return false;
  for (size_t i = 1; i < groups; i++)
    if (first_indices[i] <= first_indices[i - 1]) return false;
  return first_indices[groups - 1] < count;
}

// The group of an item, given that of the one before it.
static inline size_t batch_group(const size_t *first_indices, size_t groups, size_t group,
                                 size_t item) {
  return group + (group + 1 < groups && first_indices[group + 1] == item);
}
