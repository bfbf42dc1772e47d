// Graph management: adding nodes, and reading and changing their parameters. Each type's own
// functions are spellings of cudaGraphAddNode, cudaGraphNodeSetParams and
// cudaGraphExecNodeSetParams.
#include "runtime/graph/node.h"

#include "runtime/api/api.h"
#include "runtime/device/handle.h"
#include "runtime/graph/graph_exec.h"
#include "runtime/stream/launch.h"

#include <string.h>

// The parameters that say where a new node goes.
#define PLACEMENT                                                                                  \
  (cudaGraphNode_t *, added), (cudaGraph_t, graph), (const cudaGraphNode_t *, dependencies),       \
      (size_t, count)

// Parameters that have been gathered, or the error that stopped it.
typedef struct Given {
  NodeParameters parameters;
  cudaError_t error;
} Given;

API(cudaGraphAddNode, (cudaGraphNode_t *, added), (cudaGraph_t, graph),
    (const cudaGraphNode_t *, dependencies), (const cudaGraphEdgeData *, edges), (size_t, count),
    (NodeParameters *, parameters)) {
  if (!added || !parameters || !handle_is(graph, HANDLE_GRAPH) ||
      !graph_has_nodes(graph, dependencies, count) ||
      !edges_are_valid(edges, dependencies, count, parameters->type == cudaGraphNodeTypeKernel))
    return cudaErrorInvalidValue;
  Operation operation;
  cudaError_t error = node_prepare(&operation, graph, parameters);
  if (!error) *added = graph_add(graph, &operation, dependencies, edges, count);
  return error;
}

API(cudaGraphNodeSetParams, (cudaGraphNode_t, node), (NodeParameters *, parameters)) {
  return handle_is(node, HANDLE_NODE) ? node_update(node, parameters) : cudaErrorInvalidValue;
}

static Node *find_instance(const GraphExec *exec, const Node *node) {
  bool valid = handle_is(exec, HANDLE_GRAPH_EXEC) && handle_is(node, HANDLE_NODE);
  return valid ? graph_find_clone(exec->graph, node->id) : nullptr;
}

API(cudaGraphExecNodeSetParams, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (NodeParameters *, parameters)) {
  Node *instance = find_instance(exec, node);
  if (!instance || !parameters || parameters->type != operation_type(&instance->operation))
    return cudaErrorInvalidValue;
  if (parameters->type != cudaGraphNodeTypeGraph) return node_update(instance, parameters);
  const Graph *child = parameters->graph.graph;
  if (!handle_is(child, HANDLE_GRAPH) || graph_update(&instance->operation.graph, child).result)
    return cudaErrorInvalidValue;
  return cudaSuccess;
}

static cudaError_t add(Node **added, Graph *graph, Node *const *dependencies, size_t count,
                       Given given) {
  return given.error
             ?: do_cudaGraphAddNode(added, graph, dependencies, nullptr, count, &given.parameters);
}

static cudaError_t set(Node *node, Given given) {
  return given.error ?: do_cudaGraphNodeSetParams(node, &given.parameters);
}

static cudaError_t set_instance(GraphExec *exec, Node *node, Given given) {
  return given.error ?: do_cudaGraphExecNodeSetParams(exec, node, &given.parameters);
}

// Each type's own structure has the layout of its member of the union in NodeParameters; a copy's
// lies a little way in.
static void *member(NodeParameters *parameters) {
  if (parameters->type == cudaGraphNodeTypeMemcpy) return &parameters->memcpy.copyParams;
  return parameters->reserved1;
}

static Given gather(enum cudaGraphNodeType type, const void *own, size_t size) {
  Given given = {{.type = type}, own ? cudaSuccess : cudaErrorInvalidValue};
  if (own) memcpy(member(&given.parameters), own, size);
  return given;
}

static cudaError_t get(Node *node, enum cudaGraphNodeType type, void *own, size_t size) {
  if (!own || !handle_is(node, HANDLE_NODE) || operation_type(&node->operation) != type)
    return cudaErrorInvalidValue;
  NodeParameters parameters = node_parameters(node);
  memcpy(own, member(&parameters), size);
  return cudaSuccess;
}

// A stream accepts a run of no bytes, but a graph does not.
static Given run_of_bytes(CopyParameters copy) {
  return gather(cudaGraphNodeTypeMemcpy, copy.extent.width ? &copy : nullptr, sizeof copy);
}

static Given linear(void *to, const void *from, size_t size, CopyKind kind) {
  return run_of_bytes(copy_linear(to, from, size, kind));
}

static Given to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                       CopyKind kind) {
  CopyParameters copy;
  cudaError_t error = copy_to_symbol(&copy, symbol, from, size, offset, kind);
  return error ? (Given){.error = error} : run_of_bytes(copy);
}

static Given from_symbol(void *to, const void *symbol, size_t size, size_t offset, CopyKind kind) {
  CopyParameters copy;
  cudaError_t error = copy_from_symbol(&copy, to, symbol, size, offset, kind);
  return error ? (Given){.error = error} : run_of_bytes(copy);
}

API(cudaGraphAddKernelNode, PLACEMENT, (const struct cudaKernelNodeParams *, own)) {
  return add(added, graph, dependencies, count, gather(cudaGraphNodeTypeKernel, own, sizeof *own));
}

API(cudaGraphKernelNodeSetParams, (cudaGraphNode_t, node),
    (const struct cudaKernelNodeParams *, own)) {
  return set(node, gather(cudaGraphNodeTypeKernel, own, sizeof *own));
}

API(cudaGraphExecKernelNodeSetParams, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (const struct cudaKernelNodeParams *, own)) {
  return set_instance(exec, node, gather(cudaGraphNodeTypeKernel, own, sizeof *own));
}

API(cudaGraphKernelNodeGetParams, (cudaGraphNode_t, node), (struct cudaKernelNodeParams *, own)) {
  return get(node, cudaGraphNodeTypeKernel, own, sizeof *own);
}

API(cudaGraphAddMemcpyNode, PLACEMENT, (const CopyParameters *, own)) {
  return add(added, graph, dependencies, count, gather(cudaGraphNodeTypeMemcpy, own, sizeof *own));
}

API(cudaGraphMemcpyNodeSetParams, (cudaGraphNode_t, node), (const CopyParameters *, own)) {
  return set(node, gather(cudaGraphNodeTypeMemcpy, own, sizeof *own));
}

API(cudaGraphExecMemcpyNodeSetParams, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (const CopyParameters *, own)) {
  return set_instance(exec, node, gather(cudaGraphNodeTypeMemcpy, own, sizeof *own));
}

API(cudaGraphMemcpyNodeGetParams, (cudaGraphNode_t, node), (CopyParameters *, own)) {
  return get(node, cudaGraphNodeTypeMemcpy, own, sizeof *own);
}

API(cudaGraphAddMemsetNode, PLACEMENT, (const struct cudaMemsetParams *, own)) {
  return add(added, graph, dependencies, count, gather(cudaGraphNodeTypeMemset, own, sizeof *own));
}

API(cudaGraphMemsetNodeSetParams, (cudaGraphNode_t, node), (const struct cudaMemsetParams *, own)) {
  return set(node, gather(cudaGraphNodeTypeMemset, own, sizeof *own));
}

API(cudaGraphExecMemsetNodeSetParams, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (const struct cudaMemsetParams *, own)) {
  return set_instance(exec, node, gather(cudaGraphNodeTypeMemset, own, sizeof *own));
}

API(cudaGraphMemsetNodeGetParams, (cudaGraphNode_t, node), (struct cudaMemsetParams *, own)) {
  return get(node, cudaGraphNodeTypeMemset, own, sizeof *own);
}

API(cudaGraphAddHostNode, PLACEMENT, (const struct cudaHostNodeParams *, own)) {
  return add(added, graph, dependencies, count, gather(cudaGraphNodeTypeHost, own, sizeof *own));
}

API(cudaGraphHostNodeSetParams, (cudaGraphNode_t, node), (const struct cudaHostNodeParams *, own)) {
  return set(node, gather(cudaGraphNodeTypeHost, own, sizeof *own));
}

API(cudaGraphExecHostNodeSetParams, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (const struct cudaHostNodeParams *, own)) {
  return set_instance(exec, node, gather(cudaGraphNodeTypeHost, own, sizeof *own));
}

API(cudaGraphHostNodeGetParams, (cudaGraphNode_t, node), (struct cudaHostNodeParams *, own)) {
  return get(node, cudaGraphNodeTypeHost, own, sizeof *own);
}

API(cudaGraphAddMemcpyNode1D, PLACEMENT, (void *, to), (const void *, from), (size_t, size),
    (CopyKind, kind)) {
  return add(added, graph, dependencies, count, linear(to, from, size, kind));
}

API(cudaGraphMemcpyNodeSetParams1D, (cudaGraphNode_t, node), (void *, to), (const void *, from),
    (size_t, size), (CopyKind, kind)) {
  return set(node, linear(to, from, size, kind));
}

API(cudaGraphExecMemcpyNodeSetParams1D, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (void *, to), (const void *, from), (size_t, size), (CopyKind, kind)) {
  return set_instance(exec, node, linear(to, from, size, kind));
}

API(cudaGraphAddMemcpyNodeToSymbol, PLACEMENT, (const void *, symbol), (const void *, from),
    (size_t, size), (size_t, offset), (CopyKind, kind)) {
  return add(added, graph, dependencies, count, to_symbol(symbol, from, size, offset, kind));
}

API(cudaGraphMemcpyNodeSetParamsToSymbol, (cudaGraphNode_t, node), (const void *, symbol),
    (const void *, from), (size_t, size), (size_t, offset), (CopyKind, kind)) {
  return set(node, to_symbol(symbol, from, size, offset, kind));
}

API(cudaGraphExecMemcpyNodeSetParamsToSymbol, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (const void *, symbol), (const void *, from), (size_t, size), (size_t, offset),
    (CopyKind, kind)) {
  return set_instance(exec, node, to_symbol(symbol, from, size, offset, kind));
}

API(cudaGraphAddMemcpyNodeFromSymbol, PLACEMENT, (void *, to), (const void *, symbol),
    (size_t, size), (size_t, offset), (CopyKind, kind)) {
  return add(added, graph, dependencies, count, from_symbol(to, symbol, size, offset, kind));
}

API(cudaGraphMemcpyNodeSetParamsFromSymbol, (cudaGraphNode_t, node), (void *, to),
    (const void *, symbol), (size_t, size), (size_t, offset), (CopyKind, kind)) {
  return set(node, from_symbol(to, symbol, size, offset, kind));
}

API(cudaGraphExecMemcpyNodeSetParamsFromSymbol, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (void *, to), (const void *, symbol), (size_t, size), (size_t, offset), (CopyKind, kind)) {
  return set_instance(exec, node, from_symbol(to, symbol, size, offset, kind));
}

API(cudaGraphAddEventRecordNode, PLACEMENT, (cudaEvent_t, event)) {
  return add(added, graph, dependencies, count,
             gather(cudaGraphNodeTypeEventRecord, &event, sizeof event));
}

API(cudaGraphEventRecordNodeSetEvent, (cudaGraphNode_t, node), (cudaEvent_t, event)) {
  return set(node, gather(cudaGraphNodeTypeEventRecord, &event, sizeof event));
}

API(cudaGraphExecEventRecordNodeSetEvent, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (cudaEvent_t, event)) {
  return set_instance(exec, node, gather(cudaGraphNodeTypeEventRecord, &event, sizeof event));
}

API(cudaGraphEventRecordNodeGetEvent, (cudaGraphNode_t, node), (cudaEvent_t *, event)) {
  return get(node, cudaGraphNodeTypeEventRecord, event, sizeof *event);
}

API(cudaGraphAddEventWaitNode, PLACEMENT, (cudaEvent_t, event)) {
  return add(added, graph, dependencies, count,
             gather(cudaGraphNodeTypeWaitEvent, &event, sizeof event));
}

API(cudaGraphEventWaitNodeSetEvent, (cudaGraphNode_t, node), (cudaEvent_t, event)) {
  return set(node, gather(cudaGraphNodeTypeWaitEvent, &event, sizeof event));
}

API(cudaGraphExecEventWaitNodeSetEvent, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (cudaEvent_t, event)) {
  return set_instance(exec, node, gather(cudaGraphNodeTypeWaitEvent, &event, sizeof event));
}

API(cudaGraphEventWaitNodeGetEvent, (cudaGraphNode_t, node), (cudaEvent_t *, event)) {
  return get(node, cudaGraphNodeTypeWaitEvent, event, sizeof *event);
}

API(cudaGraphAddChildGraphNode, PLACEMENT, (cudaGraph_t, child)) {
  return add(added, graph, dependencies, count,
             gather(cudaGraphNodeTypeGraph, &child, sizeof child));
}

API(cudaGraphExecChildGraphNodeSetParams, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (cudaGraph_t, child)) {
  return set_instance(exec, node, gather(cudaGraphNodeTypeGraph, &child, sizeof child));
}

API(cudaGraphChildGraphNodeGetGraph, (cudaGraphNode_t, node), (cudaGraph_t *, child)) {
  return get(node, cudaGraphNodeTypeGraph, child, sizeof *child);
}

API(cudaGraphAddMemFreeNode, PLACEMENT, (void *, pointer)) {
  return add(added, graph, dependencies, count,
             gather(cudaGraphNodeTypeMemFree, &pointer, sizeof pointer));
}

API(cudaGraphMemAllocNodeGetParams, (cudaGraphNode_t, node),
    (struct cudaMemAllocNodeParams *, own)) {
  return get(node, cudaGraphNodeTypeMemAlloc, own, sizeof *own);
}

API(cudaGraphMemFreeNodeGetParams, (cudaGraphNode_t, node), (void *, pointer)) {
  return get(node, cudaGraphNodeTypeMemFree, pointer, sizeof pointer);
}

API(cudaGraphAddMemAllocNode, PLACEMENT, (struct cudaMemAllocNodeParams *, own)) {
  cudaError_t error =
      add(added, graph, dependencies, count, gather(cudaGraphNodeTypeMemAlloc, own, sizeof *own));
  if (!error) own->dptr = allocation_pointer((*added)->operation.allocation);
  return error;
}

API(cudaGraphAddEmptyNode, PLACEMENT) {
  return add(added, graph, dependencies, count, (Given){.parameters.type = cudaGraphNodeTypeEmpty});
}

static bool is_kernel_node(const Node *node) {
  return handle_is(node, HANDLE_NODE) &&
         operation_type(&node->operation) == cudaGraphNodeTypeKernel;
}

API(cudaGraphKernelNodeGetAttribute, (cudaGraphNode_t, node), (cudaLaunchAttributeID, id),
    (cudaLaunchAttributeValue *, value)) {
  if (!is_kernel_node(node) || !value) return cudaErrorInvalidValue;
  const KernelCall *call = &node->operation.kernel;
  if (id == cudaLaunchAttributeCooperative)
    value->cooperative = call->cooperative;
  else if (id == cudaLaunchAttributeClusterDimension)
    value->clusterDim = (typeof(value->clusterDim)){DIM3_FIELDS(call->cluster)};
  else
    return hints_get(&node->hints, id, value);
  return cudaSuccess;
}

API(cudaGraphKernelNodeSetAttribute, (cudaGraphNode_t, node), (cudaLaunchAttributeID, id),
    (const cudaLaunchAttributeValue *, value)) {
  if (!is_kernel_node(node) || !value) return cudaErrorInvalidValue;
  KernelCall *call = &node->operation.kernel;
  if (id == cudaLaunchAttributeCooperative)
    return launch_set_attributes(call, value->cooperative, call->cluster);
  if (id == cudaLaunchAttributeClusterDimension)
    return launch_set_attributes(call, call->cooperative, cluster_in_attribute(value));
  return hints_set(&node->hints, id, value);
}

API(cudaGraphKernelNodeCopyAttributes, (cudaGraphNode_t, to), (cudaGraphNode_t, from)) {
  if (!is_kernel_node(to) || !is_kernel_node(from)) return cudaErrorInvalidValue;
  if (to->operation.context != from->operation.context) return cudaErrorDeviceUninitialized;
  to->hints = from->hints;
  const KernelCall *call = &from->operation.kernel;
  return launch_set_attributes(&to->operation.kernel, call->cooperative, call->cluster);
}

// Only kernels, copies and fills can be turned off.
static Node *find_switchable(const GraphExec *exec, const Node *node) {
  Node *instance = find_instance(exec, node);
  enum cudaGraphNodeType type =
      instance ? operation_type(&instance->operation) : cudaGraphNodeTypeEmpty;
  return type <= cudaGraphNodeTypeMemset || type == ROUTINE_NODE_TYPE ? instance : nullptr;
}

API(cudaGraphNodeSetEnabled, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (unsigned, enabled)) {
  Node *instance = find_switchable(exec, node);
  if (!instance) return cudaErrorInvalidValue;
  instance->disabled = !enabled;
  return cudaSuccess;
}

API(cudaGraphNodeGetEnabled, (cudaGraphExec_t, exec), (cudaGraphNode_t, node),
    (unsigned *, enabled)) {
  const Node *instance = find_switchable(exec, node);
  return instance ? API_RESULT(enabled, !instance->disabled) : cudaErrorInvalidValue;
}
