// The attributes of streams and kernel nodes. They change nothing here, and are kept so that the
// program can read them back.
#pragma once

#include "runtime/device/types.h"

enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

typedef struct Hints {
  int priority;
  struct cudaAccessPolicyWindow window;
  enum cudaSynchronizationPolicy synchronization;
  cudaLaunchMemSyncDomain domain;
  cudaLaunchMemSyncDomainMap domain_map;
  unsigned carveout;
  enum cudaClusterSchedulingPolicy cluster_policy;
  unsigned preferred_cluster[3]; // a device may always use the regular size instead
} Hints;

// True of any attribute that is not a hint.
bool hint_is_in_range(cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value);

cudaError_t hints_get(const Hints *hints, cudaLaunchAttributeID id,
                      cudaLaunchAttributeValue *value);
cudaError_t hints_set(Hints *hints, cudaLaunchAttributeID id,
                      const cudaLaunchAttributeValue *value);
