// Checks a new limit. The heap and the buffer for printf cannot change once a kernel that uses them
// has been launched. A launch only marks its kernel, whose code is searched if a limit is set
// later.
#include "runtime/stream/limits.h"

#include "interp/base/containers.h"
#include "interp/base/part.h"
#include "interp/base/text.h"
#include "interp/code/draft.h"
#include "runtime/stream/launch.h"

enum {
  MAX_STACK_BYTES = 512 << 10,
  MAX_FETCH_BYTES = 128,
  MAX_LAUNCH_DEPTH = 24,
  FIRST_WITHOUT_SYNC_DEPTH = 90, // a capability
};

void limits_note_issue(const Operation *operation) {
  if (operation_type(operation) != cudaGraphNodeTypeKernel) return;
  KernelSymbol *symbol = kernel_symbol_find(operation->kernel.function);
  if (symbol) symbol->instances[operation->device->index].launched_in = operation->context->id;
}

static bool is_heap_function(const char *name) {
  // The last four begin each form of operator new, new[], delete and delete[].
  static const char *const prefixes[] = {"__nv_aligned_device_malloc", "_Znw", "_Zna", "_Zdl",
                                         "_Zda"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (starts_with(name, prefixes[i])) return true;
  return strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0;
}

static bool uses_printf(const Op *op) {
  return op->opcode == OP_external &&
         strcmp(((const ExternalCall *)op->detail)->name, "vprintf") == 0;
}

static bool uses_heap(const Op *op) {
  return op->opcode == OP_external && is_heap_function(((const ExternalCall *)op->detail)->name);
}

static bool has_launched(bool (*is_wanted)(const Op *)) {
  Kernel **launched = kernels_launched_in(context_current());
  bool found = false;
  for (size_t i = 0; i < arrlenu(launched) && !found; i++)
    found = launch_may_run(launched[i], is_wanted);
  arrfree(launched);
  return found;
}

static bool may_become(enum cudaLimit limit, size_t value) {
  switch (limit) {
  case cudaLimitStackSize: return value <= MAX_STACK_BYTES;
  case cudaLimitPrintfFifoSize: return !has_launched(uses_printf);
  case cudaLimitMallocHeapSize: return !has_launched(uses_heap);
  case cudaLimitDevRuntimeSyncDepth: return value <= MAX_LAUNCH_DEPTH;
  case cudaLimitMaxL2FetchGranularity: return value <= MAX_FETCH_BYTES;
  default: return true;
  }
}

cudaError_t limits_set(enum cudaLimit limit, size_t value) {
  if ((unsigned)limit >= LIMIT_COUNT || (limit == cudaLimitDevRuntimeSyncDepth &&
                                         device_part()->capability >= FIRST_WITHOUT_SYNC_DEPTH))
    return cudaErrorUnsupportedLimit;
  if (!may_become(limit, value)) return cudaErrorInvalidValue;
  if (value > DEVICE_MEMORY_BYTES) return cudaErrorMemoryAllocation;
  context_current()->limits[limit] = value;
  return cudaSuccess;
}
