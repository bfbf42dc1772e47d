// Reads and writes hints by their attribute.
#include "runtime/device/hints.h"

#include "runtime/device/properties.h"

#include <stddef.h>
#include <string.h>

// Where a hint is kept; its size is 0 if there is no such hint.
typedef struct HintField {
  size_t offset, size;
} HintField;

static HintField hint_field(cudaLaunchAttributeID id) {
#define FIELD(name) ((HintField){offsetof(Hints, name), sizeof(((Hints *)nullptr)->name)})
  switch (id) {
  case cudaLaunchAttributePriority: return FIELD(priority);
  case cudaLaunchAttributeAccessPolicyWindow: return FIELD(window);
  case cudaLaunchAttributeSynchronizationPolicy: return FIELD(synchronization);
  case cudaLaunchAttributeMemSyncDomain: return FIELD(domain);
  case cudaLaunchAttributeMemSyncDomainMap: return FIELD(domain_map);
  case cudaLaunchAttributePreferredSharedMemoryCarveout: return FIELD(carveout);
  case cudaLaunchAttributeClusterSchedulingPolicyPreference: return FIELD(cluster_policy);
  case cudaLaunchAttributePreferredClusterDimension: return FIELD(preferred_cluster);
  default: return (HintField){};
  }
#undef FIELD
}

cudaError_t hints_get(const Hints *hints, cudaLaunchAttributeID id,
                      cudaLaunchAttributeValue *value) {
  HintField field = hint_field(id);
  if (!value || !field.size) return cudaErrorInvalidValue;
  memcpy(value, (const char *)hints + field.offset, field.size);
  if (id == cudaLaunchAttributeSynchronizationPolicy && !hints->synchronization)
    value->syncPolicy = cudaSyncPolicyAuto;
  return cudaSuccess;
}

static bool is_valid_window(const struct cudaAccessPolicyWindow *window) {
  return window->num_bytes <= (size_t)COMMON_PROPERTIES.accessPolicyMaxWindowSize &&
         window->hitRatio >= 0 && window->hitRatio <= 1 &&
         (unsigned)window->hitProp <= cudaAccessPropertyPersisting &&
         (unsigned)window->missProp <= cudaAccessPropertyStreaming;
}

bool hint_is_in_range(cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value) {
  switch (id) {
  case cudaLaunchAttributeAccessPolicyWindow: return is_valid_window(&value->accessPolicyWindow);
  case cudaLaunchAttributeSynchronizationPolicy:
    return (unsigned)value->syncPolicy <= cudaSyncPolicyBlockingSync;
  case cudaLaunchAttributeMemSyncDomain:
    return (unsigned)value->memSyncDomain <= cudaLaunchMemSyncDomainRemote;
  case cudaLaunchAttributePreferredSharedMemoryCarveout:
    return value->sharedMemCarveout <= cudaSharedmemCarveoutMaxShared ||
           (int)value->sharedMemCarveout == cudaSharedmemCarveoutDefault;
  case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    return (unsigned)value->clusterSchedulingPolicyPreference <=
           cudaClusterSchedulingPolicyLoadBalancing;
  default: return true;
  }
}

cudaError_t hints_set(Hints *hints, cudaLaunchAttributeID id,
                      const cudaLaunchAttributeValue *value) {
  HintField field = hint_field(id);
  if (!value || !field.size || !hint_is_in_range(id, value)) return cudaErrorInvalidValue;
  memcpy((char *)hints + field.offset, value, field.size);
  if (hints->priority > LEAST_PRIORITY) hints->priority = LEAST_PRIORITY;
  if (hints->priority < GREATEST_PRIORITY) hints->priority = GREATEST_PRIORITY;
  return cudaSuccess;
}
