// Checks the parameters of each type of node.
#include "runtime/graph/node.h"

#include "interp/base/containers.h"
#include "runtime/device/handle.h"
#include "runtime/device/properties.h"
#include "runtime/device/unsupported.h"
#include "runtime/graph/graph_exec.h"
#include "runtime/stream/condition.h"
#include "runtime/stream/launch.h"

#include <stdckdint.h>

static cudaError_t prepare_kernel(Operation *operation,
                                  const struct cudaKernelNodeParamsV2 *given) {
  KernelCall call = {.function = given->func,
                     .grid = from_dim3(given->gridDim),
                     .block = from_dim3(given->blockDim)};
  return launch_prepare(operation, call, given->sharedMemBytes, given->kernelParams, given->extra);
}

static cudaError_t prepare_copy(Operation *operation, const struct cudaMemcpyNodeParams *given) {
  const CopyParameters *box = &given->copyParams;
  size_t most = COMMON_PROPERTIES.memPitch;
  bool has_rows = box->extent.height > 1 || box->extent.depth > 1;
  if (given->flags || (has_rows && (box->srcPtr.pitch > most || box->dstPtr.pitch > most)))
    return cudaErrorInvalidValue;
  cudaError_t error = copy_prepare(&operation->copy, box);
  if (!error) copy_borrow_for_graph(&operation->copy, &operation->issued_at);
  return error;
}

static cudaError_t prepare_fill(Fill *fill, const struct cudaMemsetParamsV2 *given) {
  unsigned element = given->elementSize;
  Extent size = {0, given->height, 1};
  if ((element != 1 && element != 2 && element != 4) ||
      ckd_mul(&size.width, given->width, element) || extent_is_empty(size))
    return cudaErrorInvalidValue;
  struct cudaPitchedPtr to = {given->dst, given->pitch, size.width, size.height};
  return fill_prepare(fill, to, size, given->value, element);
}

static cudaError_t prepare_child(Operation *operation, const Graph *parent,
                                 const struct cudaChildGraphNodeParams *given) {
  if (!handle_is(given->graph, HANDLE_GRAPH) || given->graph == parent)
    return cudaErrorInvalidValue;
  if ((unsigned)given->ownership > cudaGraphChildGraphOwnershipMove) return cudaErrorInvalidValue;
  bool moves = given->ownership == cudaGraphChildGraphOwnershipMove;
  if (moves && given->graph->is_owned) return cudaErrorInvalidValue;
  if (!moves && graph_contains(given->graph, UNCLONABLE_NODE_TYPES)) return cudaErrorNotSupported;
  operation->graph = moves ? given->graph : graph_clone(given->graph);
  return cudaSuccess;
}

// What an allocation node was given, for the program to read back.
typedef struct AllocationRequest {
  struct cudaMemAllocNodeParamsV2 parameters;
  struct cudaMemAccessDesc accesses[];
} AllocationRequest;

static cudaError_t prepare_allocation(Operation *operation,
                                      struct cudaMemAllocNodeParamsV2 *given) {
  struct cudaMemLocation location = given->poolProps.location;
  Device *device = location.type == cudaMemLocationTypeDevice ? device_at(location.id) : nullptr;
  if (!device || !given->bytesize || given->poolProps.allocType != cudaMemAllocationTypePinned)
    return cudaErrorInvalidValue;
  size_t accesses = given->accessDescCount;
  if (given->poolProps.handleTypes || accesses > (size_t)device_count() ||
      (accesses && !given->accessDescs))
    return cudaErrorInvalidValue;
  for (size_t i = 0; i < accesses; i++) {
    Location user = given->accessDescs[i].location;
    if (user.type != cudaMemLocationTypeDevice || !device_at(user.id)) return cudaErrorInvalidValue;
  }
  operation->allocation = allocation_create(ALLOCATION_GRAPH, device, given->bytesize, nullptr);
  if (!operation->allocation) return cudaErrorMemoryAllocation;
  given->dptr = allocation_pointer(operation->allocation);
  AllocationRequest *request = operation->allocation->details =
      allocate_zeroed(1, sizeof *request + accesses * sizeof *request->accesses);
  for (size_t i = 0; i < accesses; i++) request->accesses[i] = given->accessDescs[i];
  request->parameters = *given;
  request->parameters.accessDescs = accesses ? request->accesses : nullptr;
  return cudaSuccess;
}

static cudaError_t prepare_conditional(Conditional *conditional,
                                       struct cudaConditionalNodeParams *given) {
  unsigned most = given->type == cudaGraphCondTypeIf ? 2 : 1;
  if ((unsigned)given->type > cudaGraphCondTypeSwitch || !given->size ||
      (given->type != cudaGraphCondTypeSwitch && given->size > most) ||
      !condition_exists(given->handle))
    return cudaErrorInvalidValue;
  *conditional = (Conditional){.handle = given->handle, .type = given->type};
  for (unsigned i = 0; i < given->size; i++) arrput(conditional->bodies, graph_create());
  given->phGraph_out = conditional->bodies;
  return cudaSuccess;
}

static const OperationKind *const KINDS[] = {
    [cudaGraphNodeTypeKernel] = &KERNEL_OPERATION,
    [cudaGraphNodeTypeMemcpy] = &COPY_OPERATION,
    [cudaGraphNodeTypeMemset] = &FILL_OPERATION,
    [cudaGraphNodeTypeHost] = &CALLBACK_OPERATION,
    [cudaGraphNodeTypeGraph] = &GRAPH_OPERATION,
    [cudaGraphNodeTypeEmpty] = &EMPTY_OPERATION,
    [cudaGraphNodeTypeWaitEvent] = &EVENT_WAIT_OPERATION,
    [cudaGraphNodeTypeEventRecord] = &EVENT_RECORD_OPERATION,
    [cudaGraphNodeTypeMemAlloc] = &ALLOCATE_OPERATION,
    [cudaGraphNodeTypeMemFree] = &FREE_OPERATION,
    [cudaGraphNodeTypeConditional] = &CONDITIONAL_OPERATION,
};

cudaError_t node_prepare(Operation *operation, Graph *graph, NodeParameters *parameters) {
  const int *reserved = parameters->reserved0;
  if (reserved[0] || reserved[1] || reserved[2] || parameters->reserved2)
    return cudaErrorInvalidValue;
  bool is_memory =
      parameters->type == cudaGraphNodeTypeMemAlloc || parameters->type == cudaGraphNodeTypeMemFree;
  if (is_memory && graph->is_owned) return cudaErrorNotSupported;
  bool has_kind = (size_t)parameters->type < COUNT_OF(KINDS) && KINDS[parameters->type];
  *operation = operation_begin(has_kind ? KINDS[parameters->type] : &EMPTY_OPERATION);
  switch (parameters->type) {
  case cudaGraphNodeTypeEmpty: return cudaSuccess;
  case cudaGraphNodeTypeKernel: return prepare_kernel(operation, &parameters->kernel);
  case cudaGraphNodeTypeMemcpy: return prepare_copy(operation, &parameters->memcpy);
  case cudaGraphNodeTypeMemset: return prepare_fill(&operation->fill, &parameters->memset);
  case cudaGraphNodeTypeHost:
    operation->host =
        (HostCall){.function = parameters->host.fn, .data = parameters->host.userData};
    return parameters->host.fn ? cudaSuccess : cudaErrorInvalidValue;
  case cudaGraphNodeTypeGraph: return prepare_child(operation, graph, &parameters->graph);
  case cudaGraphNodeTypeWaitEvent:
  case cudaGraphNodeTypeEventRecord:
    operation->event = parameters->eventRecord.event;
    return handle_is(operation->event, HANDLE_EVENT) ? cudaSuccess : cudaErrorInvalidValue;
  case cudaGraphNodeTypeMemAlloc: return prepare_allocation(operation, &parameters->alloc);
  case cudaGraphNodeTypeMemFree: return graph_prepare_free(operation, graph, parameters->free.dptr);
  case cudaGraphNodeTypeConditional:
    return prepare_conditional(&operation->conditional, &parameters->conditional);
  case cudaGraphNodeTypeExtSemaphoreSignal:
  case cudaGraphNodeTypeExtSemaphoreWait:
    return report_unsupported("external semaphore nodes", nullptr);
  default: return cudaErrorInvalidValue;
  }
}

static bool is_one_run(const Copy *copy) {
  return copy->size.width && copy->size.height == 1 && copy->size.depth == 1;
}

// What an instantiated node allows when it is updated on its own.
static bool instance_can_become(const Operation *was, const Operation *is) {
  if (operation_type(is) == cudaGraphNodeTypeMemcpy &&
      !(is_one_run(&was->copy) && is_one_run(&is->copy)))
    return false;
  return graph_exec_can_change(was, is);
}

cudaError_t node_update(Node *node, NodeParameters *parameters) {
  if (!parameters || parameters->type != operation_type(&node->operation))
    return cudaErrorInvalidValue;
  if (UNCLONABLE_NODE_TYPES >> parameters->type & 1) return cudaErrorNotSupported;
  Operation operation;
  cudaError_t error = node_prepare(&operation, node->graph, parameters);
  if (error) return error;
  const KernelCall *before = &node->operation.kernel;
  if (operation_type(&operation) == cudaGraphNodeTypeKernel)
    error = launch_set_attributes(&operation.kernel, before->cooperative, before->cluster);
  if (!node->graph->is_named && !instance_can_become(&node->operation, &operation))
    error = cudaErrorInvalidValue;
  if (error) {
    operation_clear(&operation);
    return error;
  }
  node_set_operation(node, &operation);
  return cudaSuccess;
}

static struct cudaKernelNodeParamsV2 kernel_parameters(Node *node) {
  const KernelCall *call = &node->operation.kernel;
  arrsetlen(node->arguments, arrlenu(call->kernel->parameters));
  for (size_t i = 0; i < arrlenu(node->arguments); i++)
    node->arguments[i] = call->parameters + call->kernel->parameters[i].offset;
  return (struct cudaKernelNodeParamsV2){(void *)call->function, to_dim3(call->grid),
                                         to_dim3(call->block),   call->shared_bytes,
                                         node->arguments,        nullptr};
}

static struct cudaMemAllocNodeParamsV2 allocation_parameters(const Allocation *allocation) {
  const AllocationRequest *request = allocation->details;
  if (request) return request->parameters;
  // It was captured.
  return (struct cudaMemAllocNodeParamsV2){
      .poolProps = {.allocType = cudaMemAllocationTypePinned,
                    .location = {cudaMemLocationTypeDevice, allocation->device->index}},
      .bytesize = allocation->object->size,
      .dptr = allocation_pointer(allocation)};
}

NodeParameters node_parameters(Node *node) {
  const Operation *operation = &node->operation;
  const Fill *fill = &operation->fill;
  NodeParameters result = {.type = operation_type(operation)};
  switch (operation_type(operation)) {
  case cudaGraphNodeTypeKernel: result.kernel = kernel_parameters(node); break;
  case cudaGraphNodeTypeMemcpy: result.memcpy.copyParams = operation->copy.parameters; break;
  case cudaGraphNodeTypeMemset:
    result.memset = (struct cudaMemsetParamsV2){(void *)fill->to.address,
                                                fill->to.row_pitch,
                                                fill->value,
                                                fill->element_bytes,
                                                fill->size.width / fill->element_bytes,
                                                fill->size.height};
    break;
  case cudaGraphNodeTypeHost:
    result.host = (struct cudaHostNodeParamsV2){operation->host.function, operation->host.data};
    break;
  case cudaGraphNodeTypeGraph: result.graph.graph = operation->graph; break;
  case cudaGraphNodeTypeWaitEvent:
  case cudaGraphNodeTypeEventRecord: result.eventRecord.event = operation->event; break;
  case cudaGraphNodeTypeMemAlloc:
    result.alloc = allocation_parameters(operation->allocation);
    break;
  case cudaGraphNodeTypeMemFree:
    result.free.dptr = allocation_pointer(operation->allocation);
    break;
  default: break;
  }
  return result;
}
