// Checks launches, gives them to the engine, and turns their faults into CUDA's errors.
#include "runtime/stream/launch.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/decode/module.h"
#include "interp/run/run.h"
#include "interp/sched/device.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/output.h"
#include "runtime/device/python.h"
#include "runtime/device/unsupported.h"
#include "runtime/queue/drain.h"
#include "runtime/stream/dependent.h"
#include "runtime/stream/device_runtime.h"

#include <cuda.h>

Dim3 launch_configured_cluster(const cudaLaunchConfig_t *configuration) {
  for (unsigned i = configuration->numAttrs; i--;)
    if (configuration->attrs[i].id == cudaLaunchAttributeClusterDimension)
      return cluster_in_attribute(&configuration->attrs[i].val);
  return (Dim3){};
}

cudaError_t launch_find_kernel(const void *function, KernelInstance **instance) {
  return kernel_instance_find(function, device_current(), instance);
}

unsigned launch_resident_blocks(const KernelInstance *instance, uint64_t threads,
                                uint64_t dynamic_shared_bytes) {
  if (threads > most_block_threads(instance->kernel, instance->program) ||
      dynamic_shared_bytes > (uint64_t)instance->max_dynamic_shared_bytes)
    return 0;
  return device_resident_blocks(instance->program, (uint32_t)threads, dynamic_shared_bytes);
}

struct cudaFuncAttributes launch_kernel_attributes(const KernelInstance *instance) {
  int architecture = (int)module_architecture(instance->kernel->module);
  const Function *entry = instance->program->entry;
  const ClusterRules *clusters = &instance->kernel->clusters;
  return (struct cudaFuncAttributes){
      .sharedSizeBytes = program_shared_bytes(instance->program),
      .localSizeBytes = entry->on_gpu.registers ? entry->on_gpu.frame_bytes : entry->local_bytes,
      .maxThreadsPerBlock = (int)most_block_threads(instance->kernel, instance->program),
      .numRegs = (int)entry->on_gpu.registers ?: THREAD_REGISTERS,
      .ptxVersion = architecture,
      .binaryVersion = architecture,
      .maxDynamicSharedSizeBytes = instance->max_dynamic_shared_bytes,
      .preferredShmemCarveout = instance->shared_carveout,
      .clusterDimMustBeSet = (int)clusters->must_be_set,
      .requiredClusterWidth = (int)clusters->required.x,
      .requiredClusterHeight = (int)clusters->required.y,
      .requiredClusterDepth = (int)clusters->required.z,
      .clusterSchedulingPolicyPreference = instance->cluster_policy,
      .nonPortableClusterSizeAllowed = (int)clusters->allows_non_portable};
}

static LaunchShape given_shape(const KernelCall *call) {
  return (LaunchShape){call->grid, call->block, call->cluster};
}

BrokenLimit launch_broken_limit(const KernelInstance *instance, const KernelCall *call,
                                uint64_t shared_bytes) {
  return find_broken_limit(&(LaunchRequest){instance->kernel, instance->program, given_shape(call),
                                            shared_bytes, instance->max_dynamic_shared_bytes,
                                            call->cooperative});
}

cudaError_t launch_refuse(BrokenLimit broken) {
  static const cudaError_t ERRORS[] = {[LIMIT_NONE] = cudaSuccess,
                                       [LIMIT_OF_SHAPE] = cudaErrorInvalidConfiguration,
                                       [LIMIT_OF_KERNEL] = cudaErrorInvalidValue,
                                       [LIMIT_OF_CLUSTER] = cudaErrorInvalidClusterSize,
                                       [LIMIT_OF_RESOURCES] = cudaErrorLaunchOutOfResources,
                                       [LIMIT_OF_RESIDENCE] = cudaErrorCooperativeLaunchTooLarge};
  if (broken.kind) call_fails(ERRORS[broken.kind], broken.advice, "%s", broken.reason);
  free(broken.reason);
  return ERRORS[broken.kind];
}

cudaError_t launch_check(const KernelInstance *instance, KernelCall *call, uint64_t shared_bytes) {
  call->shape = complete_shape(instance->kernel, given_shape(call));
  return launch_refuse(launch_broken_limit(instance, call, shared_bytes));
}

static bool pack_extra(const Kernel *kernel, void **extra, uint8_t *parameters) {
  const void *buffer = nullptr;
  size_t size = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = extra[1];
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *(size_t *)extra[1];
  }
  if (buffer)
    memcpy(parameters, buffer, size < kernel->parameter_bytes ? size : kernel->parameter_bytes);
  return buffer;
}

static bool pack_arguments(const Kernel *kernel, void **arguments, uint8_t *parameters) {
  for (size_t i = 0; i < arrlenu(kernel->parameters); i++) {
    if (!arguments || !arguments[i]) return false;
    memcpy(parameters + kernel->parameters[i].offset, arguments[i], kernel->parameters[i].size);
  }
  return true;
}

cudaError_t launch_prepare(Operation *operation, KernelCall call, size_t shared_bytes,
                           void **arguments, void **extra) {
  KernelInstance *instance;
  cudaError_t error =
      launch_find_kernel(call.function, &instance) ?: launch_check(instance, &call, shared_bytes);
  if (error) return error;
  call.kernel = instance->kernel;
  call.shared_bytes = (uint32_t)shared_bytes;
  call.parameters = allocate_zeroed(call.kernel->parameter_bytes, 1);
  if (extra ? arguments || !pack_extra(call.kernel, extra, call.parameters)
            : !pack_arguments(call.kernel, arguments, call.parameters)) {
    free(call.parameters);
    return cudaErrorInvalidValue;
  }
  *operation = operation_begin(&KERNEL_OPERATION);
  call.code = device_code_retain(instance->code);
  operation->kernel = call;
  return cudaSuccess;
}

cudaError_t launch_set_attributes(KernelCall *call, bool cooperative, Dim3 cluster) {
  KernelCall changed = *call;
  changed.cooperative = cooperative;
  changed.cluster = cluster;
  KernelInstance *instance;
  cudaError_t error = launch_find_kernel(call->function, &instance)
                          ?: launch_check(instance, &changed, call->shared_bytes);
  if (!error) *call = changed;
  return error;
}

static bool may_reach_host(const Op *op) {
  if (op->opcode != OP_store && op->opcode != OP_atomic && op->opcode != OP_fence) return false;
  return op->access.order == ORDER_VOLATILE ||
         (op->access.order != ORDER_PLAIN && op->access.scope == SCOPE_SYSTEM);
}

bool launch_may_run(Kernel *kernel, bool (*is_wanted)(const Op *)) {
  const Program *program = kernel_program(kernel, DECODE_PLAIN);
  for (size_t i = 0; i < program->function_count; i++) {
    const Op *ops = program->functions[i] ? program->functions[i]->ops : nullptr;
    for (size_t k = 0; k < arrlenu(ops); k++)
      if (is_wanted(&ops[k])) return true;
  }
  return false;
}

static bool may_signal_host(const Operation *operation) {
  return launch_may_run(operation->kernel.kernel, may_reach_host);
}

static cudaError_t fault_error(Fault fault) {
  switch (fault) {
  case FAULT_NONE:
  case FAULT_CANCELLED:
  case FAULT_CUT_SHORT: return cudaSuccess;
  case FAULT_ILLEGAL_ADDRESS: return cudaErrorIllegalAddress;
  case FAULT_MISALIGNED: return cudaErrorMisalignedAddress;
  case FAULT_ADDRESS_SPACE: return cudaErrorInvalidAddressSpace;
  case FAULT_STACK: return cudaErrorHardwareStackError;
  case FAULT_ASSERT: return cudaErrorAssert;
  case FAULT_ILLEGAL_INSTRUCTION: return cudaErrorIllegalInstruction;
  case FAULT_DEADLOCK: return cudaErrorLaunchTimeout;
  case FAULT_UNSUPPORTED: return cudaErrorNotSupported;
  default: return cudaErrorLaunchFailure;
  }
}

static void end_task(Task *task) {
  device_runtime_submit(task);
  dependent_release(task);
  operation_clear(&task->operation);
  work_finish(&task->work);
}

static void launch_finished(Launch *launch) {
  Task *task = launch->context;
  output_add(task->work.rank, launch->output);
  if (launch->fault == FAULT_UNSUPPORTED && !python_is_running()) {
    // The task stays unfinished, so a host that waits for it goes no further.
    end_soon_as_unsupported();
    return;
  }
  if (launch->fault == FAULT_CUT_SHORT) work_cancel_all();
  cudaError_t error = fault_error(launch->fault);
  if (error) device_fail(task->operation.device, error);
  end_task(task);
}

static void run_kernel(Task *task) {
  const KernelCall *call = &task->operation.kernel;
  const Context *context = task->operation.context;
  if (!task_is_live(task)) {
    end_task(task);
    return;
  }
  task->launch = (Launch){.kernel = call->kernel,
                          .grid = call->shape.grid,
                          .block = call->shape.block,
                          .cluster = call->shape.cluster,
                          .dynamic_shared_bytes = call->shared_bytes,
                          .parameters = call->parameters,
                          .cooperative = call->cooperative,
                          .device = (unsigned)context->device->index,
                          .stack_limit = context->limits[cudaLimitStackSize],
                          .heap_limit = context->limits[cudaLimitMallocHeapSize],
                          .print_limit = context->limits[cudaLimitPrintfFifoSize],
                          .warns_of_stack = run_options()->checks,
                          .order = task->work.order,
                          .launched_at = task->operation.issued_at,
                          .finished = launch_finished,
                          .call_external = device_runtime_call,
                          .context = task};
  dependent_describe(task);
  engine_submit(run_engine(), &task->launch);
}

static void own_kernel_call(Operation *copy) {
  KernelCall *call = &copy->kernel;
  call->parameters =
      (uint8_t *)copy_string((const char *)call->parameters, call->kernel->parameter_bytes);
  device_code_retain(call->code);
}

static void clear_kernel_call(Operation *operation) {
  free(operation->kernel.parameters);
  device_code_release(operation->kernel.code);
}

const OperationKind KERNEL_OPERATION = {"kernel",
                                        cudaGraphNodeTypeKernel,
                                        WORK_KERNEL,
                                        .run = run_kernel,
                                        .own = own_kernel_call,
                                        .clear = clear_kernel_call,
                                        .may_signal_host = may_signal_host};
