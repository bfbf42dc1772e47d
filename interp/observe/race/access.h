// Checks accesses against the shadow, and records them in it.
#pragma once

#include "interp/observe/race/batch.h"

// What one host thread needs to check accesses. A zeroed one is ready for use.
typedef struct RaceScratch {
  LaneBatch batch;
  SiteCache sites;
} RaceScratch;

void check_access(RaceScratch *scratch, BlockState *block, const Gang *gang, const Access *access);

// One row of a routine's region.
void check_range(RaceScratch *scratch, BlockState *block, Object *object, uint64_t offset,
                 uint64_t size, AccessKind kind);
