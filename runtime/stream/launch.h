// Kernel launches: what makes one valid, and handing it to the engine.
#pragma once

#include "interp/sched/launch_limits.h"
#include "runtime/memory/binary.h"
#include "runtime/stream/operation.h"

static inline Dim3 from_dim3(dim3 size) { return (Dim3){size.x, size.y, size.z}; }
static inline dim3 to_dim3(Dim3 size) { return (dim3){size.x, size.y, size.z}; }

static inline Dim3 cluster_in_attribute(const cudaLaunchAttributeValue *value) {
  return (Dim3){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
}
// All 0 if it has no such attribute.
Dim3 launch_configured_cluster(const cudaLaunchConfig_t *configuration);

// The kernel on the current device. The caller holds the API lock.
cudaError_t launch_find_kernel(const void *function, KernelInstance **instance);

// For each multiprocessor; 0 if such a block cannot be launched.
unsigned launch_resident_blocks(const KernelInstance *instance, uint64_t threads,
                                uint64_t dynamic_shared_bytes);
struct cudaFuncAttributes launch_kernel_attributes(const KernelInstance *instance);

// Checks the shape, and the shared memory, which must not yet be narrowed into the call. Fills in
// the call's `shape`.
cudaError_t launch_check(const KernelInstance *instance, KernelCall *call, uint64_t shared_bytes);
// Makes the current call fail for that reason, which it frees.
cudaError_t launch_refuse(BrokenLimit broken);
// What launch_check finds, in words.
BrokenLimit launch_broken_limit(const KernelInstance *instance, const KernelCall *call,
                                uint64_t shared_bytes);

// Checks a launch from the host and makes it an operation. `extra` is the driver's way to pass
// packed parameters, in place of `arguments`. The caller holds the API lock.
cudaError_t launch_prepare(Operation *operation, KernelCall call, size_t shared_bytes,
                           void **arguments, void **extra);

// For the call of a graph's node, which is unchanged after an error. The caller holds the API lock.
cudaError_t launch_set_attributes(KernelCall *call, bool cooperative, Dim3 cluster);

// Whether the kernel, or a function that it can call, has such an instruction.
bool launch_may_run(Kernel *kernel, bool (*is_wanted)(const Op *));

extern const OperationKind KERNEL_OPERATION;
