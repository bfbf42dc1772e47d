// Which AccessSite an access has. Mostly it is the one that its operation had the last time.
#pragma once

#include "interp/observe/race/order.h"

// The site of an operation, within one launch.
typedef struct KnownSite {
  const Op *op;
  const Site *user;
  uint64_t variant; // all else that the site depends on
  AccessSite site;
  uint16_t number;
} KnownSite;

// Of one host thread. A zeroed one is ready for use.
typedef struct KnownSites {
  KnownSite known[512];
  SiteCache numbers;
} KnownSites;

// Call it once for each access, since it also follows locks and dependent launches.
const KnownSite *site_find(KnownSites *sites, BlockState *block, const Gang *gang,
                           const Access *access);
