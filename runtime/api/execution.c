// Execution control and occupancy.
#include "runtime/api/execution.h"

#include "interp/base/containers.h"
#include "interp/decode/module.h"
#include "interp/sched/device.h"
#include "runtime/api/api.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/issue.h"
#include "runtime/stream/dependent.h"
#include "runtime/stream/launch.h"
#include "runtime/stream/refused_launch.h"

static bool blocking_was_asked_for(void) {
  static int asked = -1;
  if (asked < 0) asked = strcmp(getenv("CUDA_LAUNCH_BLOCKING") ?: "", "1") == 0;
  return asked;
}

static bool may_start_early(const cudaLaunchConfig_t *configuration) {
  for (unsigned i = configuration->numAttrs; i--;)
    if (configuration->attrs[i].id == cudaLaunchAttributeProgrammaticStreamSerialization)
      return configuration->attrs[i].val.programmaticStreamSerializationAllowed;
  return false;
}

static cudaError_t launch(const void *function, const cudaLaunchConfig_t *configuration,
                          bool cooperative, void **arguments, void **extra) {
  KernelCall call = {.function = function,
                     .cluster = launch_configured_cluster(configuration),
                     .grid = from_dim3(configuration->gridDim),
                     .block = from_dim3(configuration->blockDim),
                     .cooperative = cooperative,
                     .may_start_early = may_start_early(configuration)};
  Stream *stream;
  Operation operation;
  cudaError_t error =
      stream_use(configuration->stream, &stream)
          ?: launch_prepare(&operation, call, configuration->dynamicSmemBytes, arguments, extra)
          ?: stream_enqueue(stream, &operation);
  if (error && host_thread()->in_chevrons && !call_fails_in_turn(error))
    refused_launch_note(&call, configuration->dynamicSmemBytes, error);
  if (error) return error;
  // A captured launch's node keeps those of its attributes that are hints.
  for (unsigned i = 0; stream->capture && i < configuration->numAttrs; i++)
    hints_set(&stream->frontier[0]->hints, configuration->attrs[i].id,
              &configuration->attrs[i].val);
  if (stream->capture || !blocking_was_asked_for()) return cudaSuccess;
  return stream_synchronize(stream, true);
}

API_PTSZ(cudaLaunchKernel, (const void *, function), (dim3, grid), (dim3, block),
         (void **, arguments), (size_t, shared_bytes), (cudaStream_t, stream)) {
  return launch(function, &(cudaLaunchConfig_t){grid, block, shared_bytes, stream, nullptr, 0},
                false, arguments, nullptr);
}

API_PTSZ(__cudaLaunchKernel, (cudaKernel_t, kernel), (dim3, grid), (dim3, block),
         (void **, arguments), (size_t, shared_bytes), (cudaStream_t, stream)) {
  return do_cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

API_PTSZ(cudaLaunchCooperativeKernel, (const void *, function), (dim3, grid), (dim3, block),
         (void **, arguments), (size_t, shared_bytes), (cudaStream_t, stream)) {
  return launch(function, &(cudaLaunchConfig_t){grid, block, shared_bytes, stream, nullptr, 0},
                true, arguments, nullptr);
}

// Returns the event of a programmatic or launch completion attribute, and says when it fires.
static Event *attribute_event(const cudaLaunchAttribute *attribute, cudaGraphEdgeData *edge) {
  *edge = (cudaGraphEdgeData){.from_port = cudaGraphKernelNodePortLaunchCompletion};
  if (attribute->id == cudaLaunchAttributeLaunchCompletionEvent)
    return attribute->val.launchCompletionEvent.event;
  if (attribute->id != cudaLaunchAttributeProgrammaticEvent) return nullptr;
  edge->type = cudaGraphDependencyTypeProgrammatic;
  if (!attribute->val.programmaticEvent.triggerAtBlockStart) *edge = PROGRAMMATIC_EDGE;
  return attribute->val.programmaticEvent.event;
}

// For the launch that has just been made.
static cudaError_t record_events(const cudaLaunchConfig_t *configuration) {
  Stream *stream;
  cudaError_t error = stream_find(configuration->stream, &stream);
  if (error) return error;
  Work *kernel = stream->capture ? nullptr : work_retain(stream->last);
  for (unsigned i = 0; i < configuration->numAttrs; i++) {
    cudaGraphEdgeData edge;
    Event *event = attribute_event(&configuration->attrs[i], &edge);
    if (!event) continue;
    if ((error = event_record(event, configuration->stream))) break;
    event->edge = edge;
    work_assign(&event->kernel, kernel);
  }
  work_release(kernel);
  return error;
}

cudaError_t launch_configured(const cudaLaunchConfig_t *configuration, const void *function,
                              void **arguments, void **extra) {
  if (!configuration || (configuration->numAttrs && !configuration->attrs))
    return cudaErrorInvalidValue;
  bool cooperative = false;
  for (unsigned i = 0; i < configuration->numAttrs; i++) {
    const cudaLaunchAttribute *attribute = &configuration->attrs[i];
    const cudaLaunchAttributeValue *value = &attribute->val;
    if (!hint_is_in_range(attribute->id, value)) return cudaErrorInvalidValue;
    if (attribute->id == cudaLaunchAttributeCooperative) cooperative = value->cooperative;
  }
  return launch(function, configuration, cooperative, arguments, extra)
             ?: record_events(configuration);
}

API_PTSZ(cudaLaunchKernelExC, (const cudaLaunchConfig_t *, configuration), (const void *, function),
         (void **, arguments)) {
  return launch_configured(configuration, function, arguments, nullptr);
}

API_PTSZ(cudaLaunchHostFunc, (cudaStream_t, stream), (cudaHostFn_t, function), (void *, data)) {
  if (!function) return cudaErrorInvalidValue;
  Operation operation = operation_begin(&CALLBACK_OPERATION);
  operation.host = (HostCall){.function = function, .data = data};
  return stream_enqueue_on(stream, &operation);
}

API(cudaGetKernel, (cudaKernel_t *, kernel), (const void *, function)) {
  KernelSymbol *symbol = kernel_symbol_find(function);
  return symbol ? API_RESULT(kernel, symbol) : cudaErrorInvalidDeviceFunction;
}

API_ALWAYS(__cudaGetKernel, (cudaKernel_t *, kernel), (const void *, function)) {
  return do_cudaGetKernel(kernel, function);
}

API(cudaGetFuncBySymbol, (cudaFunction_t *, handle), (const void *, function)) {
  return do_cudaGetKernel((cudaKernel_t *)handle, function);
}

API(cudaFuncGetName, (const char **, name), (const void *, function)) {
  const KernelSymbol *symbol = kernel_symbol_find(function);
  return symbol ? API_RESULT(name, symbol->name) : cudaErrorInvalidDeviceFunction;
}

API(cudaFuncGetParamInfo, (const void *, function), (size_t, index), (size_t *, offset),
    (size_t *, size)) {
  KernelInstance *instance;
  cudaError_t error = launch_find_kernel(function, &instance);
  if (error) return error;
  const Parameter *parameters = instance->kernel->parameters;
  if (index >= arrlenu(parameters)) return cudaErrorInvalidValue;
  if (size) *size = parameters[index].size;
  return API_RESULT(offset, parameters[index].offset);
}

API(cudaFuncGetAttributes, (struct cudaFuncAttributes *, attributes), (const void *, function)) {
  KernelInstance *instance;
  cudaError_t error = launch_find_kernel(function, &instance)
                          ?: API_RESULT(attributes, launch_kernel_attributes(instance));
  // An image that the driver loads registers no variables.
  if (!error)
    attributes->constSizeBytes = kernel_constant_bytes(kernel_symbol_find(function))
                                     ?: module_constant_bytes(instance->kernel->module);
  return error;
}

// What is set for a function overrides what is set for its kernel, whichever comes first.
static cudaError_t set_attribute(const void *function, const Device *device, bool as_function,
                                 enum cudaFuncAttribute attribute, int value) {
  KernelInstance *instance;
  cudaError_t error = kernel_instance_find(function, device, &instance);
  if (error) return error;
  ClusterRules *clusters = &instance->kernel->clusters;
  int *field;
  switch (attribute) {
  case cudaFuncAttributeMaxDynamicSharedMemorySize:
    if (value < 0 || (uint64_t)value + program_shared_bytes(instance->program) >
                         device_part()->block_shared_bytes)
      return call_fails(
          cudaErrorInvalidValue,
          "ask for no more than cudaDevAttrMaxSharedMemoryPerBlockOptin allows",
          "it asks for %d bytes beside the kernel's %u static ones, and a block has at most %u",
          value, program_shared_bytes(instance->program), device_part()->block_shared_bytes);
    field = &instance->max_dynamic_shared_bytes;
    break;
  case cudaFuncAttributePreferredSharedMemoryCarveout:
    if (value < cudaSharedmemCarveoutDefault || value > cudaSharedmemCarveoutMaxShared)
      return cudaErrorInvalidValue;
    field = &instance->shared_carveout;
    break;
  case cudaFuncAttributeRequiredClusterWidth ... cudaFuncAttributeRequiredClusterDepth:
    if (instance->kernel->declared_clusters.required.x)
      return call_fails(cudaErrorNotPermitted,
                        "change the size in the source, or leave it out there",
                        "the kernel's cluster size was set when it was compiled");
    if (value < 0) return cudaErrorInvalidValue;
    field = (int *)&clusters->required + (attribute - cudaFuncAttributeRequiredClusterWidth);
    break;
  case cudaFuncAttributeClusterDimMustBeSet:
    value = value || instance->kernel->declared_clusters.must_be_set;
    field = (int *)&clusters->must_be_set;
    break;
  case cudaFuncAttributeNonPortableClusterSizeAllowed:
    value = value != 0;
    field = (int *)&clusters->allows_non_portable;
    break;
  case cudaFuncAttributeClusterSchedulingPolicyPreference:
    if ((unsigned)value > cudaClusterSchedulingPolicyLoadBalancing) return cudaErrorInvalidValue;
    field = &instance->cluster_policy;
    break;
  default: return cudaErrorInvalidValue;
  }
  if (as_function) instance->set_as_function |= 1U << attribute;
  if (as_function || !(instance->set_as_function >> attribute & 1)) *field = value;
  return cudaSuccess;
}

API(cudaFuncSetAttribute, (const void *, function), (enum cudaFuncAttribute, attribute),
    (int, value)) {
  return set_attribute(function, device_current(), true, attribute, value);
}

API(cudaKernelSetAttributeForDevice, (cudaKernel_t, kernel), (enum cudaFuncAttribute, attribute),
    (int, value), (int, device)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  return set_attribute(kernel, device_at(device), false, attribute, value);
}

API(cudaFuncSetCacheConfig, (const void *, function), (enum cudaFuncCache, preference)) {
  if (!kernel_symbol_find(function)) return cudaErrorInvalidDeviceFunction;
  return (unsigned)preference > cudaFuncCachePreferEqual ? cudaErrorInvalidValue : cudaSuccess;
}

API(cudaFuncSetSharedMemConfig, (const void *, function), (enum cudaSharedMemConfig, width)) {
  if (!kernel_symbol_find(function)) return cudaErrorInvalidDeviceFunction;
  return (unsigned)width > cudaSharedMemBankSizeEightByte ? cudaErrorInvalidValue : cudaSuccess;
}

API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *, blocks),
    (const void *, function), (int, threads), (size_t, shared_bytes), (unsigned, flags)) {
  if (threads <= 0 || flags > cudaOccupancyDisableCachingOverride) return cudaErrorInvalidValue;
  KernelInstance *instance;
  cudaError_t error = launch_find_kernel(function, &instance);
  if (error) return error;
  instance->kernel->occupancy_was_asked = true;
  return API_RESULT(blocks, (int)launch_resident_blocks(instance, threads, shared_bytes));
}

API(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *, blocks), (const void *, function),
    (int, threads), (size_t, shared_bytes)) {
  return do_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                   shared_bytes, 0);
}

API(cudaOccupancyAvailableDynamicSMemPerBlock, (size_t *, shared_bytes), (const void *, function),
    (int, blocks), (int, threads)) {
  KernelInstance *instance;
  cudaError_t error = launch_find_kernel(function, &instance);
  if (error) return error;
  if (blocks <= 0 || threads <= 0 ||
      launch_resident_blocks(instance, threads, 0) < (unsigned)blocks)
    return cudaErrorInvalidValue;
  size_t fits = 0, too_much = (size_t)instance->max_dynamic_shared_bytes + 1;
  while (too_much - fits > 1) {
    size_t middle = (fits + too_much) / 2;
    *(launch_resident_blocks(instance, threads, middle) >= (unsigned)blocks ? &fits : &too_much) =
        middle;
  }
  return API_RESULT(shared_bytes, fits);
}

// The cluster queries take a whole launch, but its grid does not matter to them.
static cudaError_t find_resident_blocks(const void *function,
                                        const cudaLaunchConfig_t *configuration, Kernel **kernel,
                                        unsigned *blocks) {
  if (!configuration || (configuration->numAttrs && !configuration->attrs))
    return cudaErrorInvalidValue;
  KernelInstance *instance;
  cudaError_t error = launch_find_kernel(function, &instance);
  if (error) return error;
  *kernel = instance->kernel;
  LaunchShape shape =
      complete_shape(*kernel, (LaunchShape){.block = from_dim3(configuration->blockDim)});
  *blocks =
      launch_resident_blocks(instance, dim3_volume(shape.block), configuration->dynamicSmemBytes);
  return dim3_volume(shape.block) ? cudaSuccess : cudaErrorInvalidValue;
}

API(cudaOccupancyMaxPotentialClusterSize, (int *, size), (const void *, function),
    (const cudaLaunchConfig_t *, configuration)) {
  Kernel *kernel;
  unsigned blocks;
  cudaError_t error = find_resident_blocks(function, configuration, &kernel, &blocks);
  if (error) return error;
  uint64_t most = dim3_volume(kernel->clusters.required) ?: most_cluster_blocks(kernel);
  return API_RESULT(size, blocks ? (int)most : 0);
}

API(cudaOccupancyMaxActiveClusters, (int *, clusters), (const void *, function),
    (const cudaLaunchConfig_t *, configuration)) {
  Kernel *kernel;
  unsigned blocks;
  cudaError_t error = find_resident_blocks(function, configuration, &kernel, &blocks);
  if (error) return error;
  Dim3 given = launch_configured_cluster(configuration);
  if ((error = launch_refuse(find_broken_cluster_limit(kernel, given)))) return error;
  uint64_t size = dim3_volume(given) ?: dim3_volume(kernel->clusters.required);
  if (!size)
    return call_fails(cudaErrorInvalidClusterSize,
                      "add cudaLaunchAttributeClusterDimension to the configuration",
                      "neither the kernel nor the configuration has a cluster size");
  kernel->occupancy_was_asked = true;
  return API_RESULT(clusters, (int)device_resident_clusters(blocks, size));
}
