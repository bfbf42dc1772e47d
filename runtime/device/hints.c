// Reads and writes hints by their attribute.
#include "runtime/device/hints.h"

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

cudaError_t hints_set(Hints *hints, cudaLaunchAttributeID id,
                      const cudaLaunchAttributeValue *value) {
  HintField field = hint_field(id);
  if (!value || !field.size) return cudaErrorInvalidValue;
  memcpy((char *)hints + field.offset, value, field.size);
  if (hints->priority > LEAST_PRIORITY) hints->priority = LEAST_PRIORITY;
  if (hints->priority < GREATEST_PRIORITY) hints->priority = GREATEST_PRIORITY;
  return cudaSuccess;
}
