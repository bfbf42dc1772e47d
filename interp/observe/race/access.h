// Checks accesses against the shadow, and records them in it.
#pragma once

#include "interp/observe/race/batch.h"

// What one host thread needs to check accesses. A zeroed one is ready for use.
typedef struct RaceScratch {
  LaneBatch batch;
  SiteCache sites;
} RaceScratch;

void check_access(RaceScratch *scratch, BlockState *block, const Gang *gang, const Access *access);

void check_region(RaceScratch *scratch, BlockState *block, const Region *region, AccessKind kind);
