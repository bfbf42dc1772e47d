// Checks accesses against the shadow, and records them in it.
#pragma once

#include "interp/observe/race/site.h"

void check_access(KnownSites *sites, BlockState *block, const Gang *gang, const Access *access);

// Only the part of that which concerns the shadow, for an access that the backlog has put off.
void check_stamps(BlockState *block, const Access *access, uint16_t site, unsigned first_thread);

void check_region(KnownSites *sites, BlockState *block, const Region *region, AccessKind kind);
