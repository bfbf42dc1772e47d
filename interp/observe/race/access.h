// Checks accesses against the shadow, and records them in it.
#pragma once

#include "interp/observe/race/site.h"

void check_access(KnownSites *sites, BlockState *block, const Gang *gang, const Access *access);

void check_region(KnownSites *sites, BlockState *block, const Region *region, AccessKind kind);

// The steps of check_access, for accesses that are stamped later than they run.

// Tells those parts of the check that follow flags and shuffles.
void access_note(BlockState *block, const Gang *gang, const Access *access, const KnownSite *known);
// Whether the access does no more than that and leave its stamps, if it does not race.
bool access_only_stamps(const BlockState *block, const Access *access, const AccessSite *site);
// For such an access, with the number of its site. It needs only the object and where lanes go.
// The first returns the lanes that a sweep cannot clear, and the second checks those too.
LaneMask stamp_lanes(BlockState *block, const Access *access, uint16_t site, unsigned first_thread);
void check_stamps(BlockState *block, const Access *access, uint16_t site, unsigned first_thread);
