// The driver API: adding nodes to graphs, and reading and changing their parameters. These differ
// from the runtime's for kernels and copies, and in naming the context that a node runs in.
#include "runtime/graph/node.h"

#include "runtime/device/handle.h"
#include "runtime/device/unsupported.h"
#include "runtime/driver/box.h"

#include <string.h>

// The parameters that say where a new node goes.
#define PLACEMENT                                                                                  \
  (CUgraphNode *, added), (CUgraph, graph), (const CUgraphNode *, dependencies), (size_t, count)

// Parameters in the runtime's form, or the error that stopped their translation.
typedef struct Translated {
  NodeParameters parameters;
  Context *context; // null if the program names none
  cudaError_t error;
} Translated;

static const Translated INVALID = {.error = cudaErrorInvalidValue};

static cudaError_t find_module_context(CUfunction function, Context **context) {
  const KernelSymbol *symbol = kernel_symbol_find(function);
  return API_RESULT(context, symbol ? handle_owner(symbol->binary) : nullptr);
}

static Translated kernel(const CUDA_KERNEL_NODE_PARAMS *own) {
  if (!own) return INVALID;
  Translated result = {{.type = cudaGraphNodeTypeKernel,
                        .kernel = {own->func ?: (void *)own->kern,
                                   {own->gridDimX, own->gridDimY, own->gridDimZ},
                                   {own->blockDimX, own->blockDimY, own->blockDimZ},
                                   own->sharedMemBytes,
                                   own->kernelParams,
                                   own->extra}},
                       .context = own->ctx};
  if (own->func) result.error = DRIVER_LOCKED(find_module_context(own->func, &result.context));
  return result;
}

static Translated copy(const CUDA_MEMCPY3D *own, Context *context) {
  Translated result = {{.type = cudaGraphNodeTypeMemcpy}, .context = context};
  result.error = box_to_copy(own, &result.parameters.memcpy.copyParams);
  return result;
}

static Translated fill(const CUDA_MEMSET_NODE_PARAMS *own, Context *context) {
  if (!own) return INVALID;
  return (Translated){{.type = cudaGraphNodeTypeMemset,
                       .memset = {(void *)own->dst, own->pitch, own->value, own->elementSize,
                                  own->width, own->height}},
                      .context = context};
}

static Translated any_type(const CUgraphNodeParams *given) {
  if (!given) return INVALID;
  // But for the members that are translated below, the two structures have one layout.
  static_assert(sizeof *given == sizeof(NodeParameters));
  Translated result = {};
  memcpy(&result.parameters, given, sizeof *given);
  switch (given->type) {
  case CU_GRAPH_NODE_TYPE_KERNEL: {
    Translated own = kernel((const CUDA_KERNEL_NODE_PARAMS *)&given->kernel);
    result.parameters.kernel = own.parameters.kernel;
    result.context = own.context;
    result.error = own.error;
    break;
  }
  case CU_GRAPH_NODE_TYPE_MEMCPY:
    result.parameters.memcpy = (struct cudaMemcpyNodeParams){.flags = given->memcpy.flags};
    result.context = given->memcpy.copyCtx;
    result.error = box_to_copy(&given->memcpy.copyParams, &result.parameters.memcpy.copyParams);
    break;
  case CU_GRAPH_NODE_TYPE_MEMSET: result.context = given->memset.ctx; break;
  case CU_GRAPH_NODE_TYPE_CONDITIONAL: result.context = given->conditional.ctx; break;
  case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
    result.error = report_unsupported("nodes of stream memory operations", nullptr);
    break;
  default: break;
  }
  return result;
}

// The types whose work a context does.
static bool needs_context(enum cudaGraphNodeType type) {
  return type <= cudaGraphNodeTypeMemset || type == cudaGraphNodeTypeConditional;
}

static cudaError_t add_in_place(Node **added, Graph *graph, Node *const *dependencies,
                                const CUgraphEdgeData *edges, size_t count, Translated *given) {
  if (given->error) return given->error;
  if (!given->context) given->context = host_thread()->context;
  cudaError_t error =
      needs_context(given->parameters.type) ? driver_check_context(given->context) : cudaSuccess;
  return error
             ?: DRIVER_WITHIN(given->context, cudaGraphAddNode(added, graph, dependencies,
                                                               (const cudaGraphEdgeData *)edges,
                                                               count, &given->parameters));
}

static cudaError_t add(Node **added, Graph *graph, Node *const *dependencies, size_t count,
                       Translated given) {
  return add_in_place(added, graph, dependencies, nullptr, count, &given);
}

static cudaError_t context_of_node(const Node *node, Context **context) {
  return DRIVER_LOCKED(handle_is(node, HANDLE_NODE) ? API_RESULT(context, node->operation.context)
                                                    : cudaErrorInvalidValue);
}

// A node that is changed stays in its context, unless another is named.
static cudaError_t complete_change(const Node *node, Translated *given) {
  if (given->error) return given->error;
  return given->context ? driver_check_context(given->context)
                        : context_of_node(node, &given->context);
}

static cudaError_t set(Node *node, Translated given) {
  return complete_change(node, &given)
             ?: DRIVER_WITHIN(given.context, cudaGraphNodeSetParams(node, &given.parameters));
}

static cudaError_t set_instance(GraphExec *exec, Node *node, Translated given) {
  return complete_change(node, &given)
             ?: DRIVER_WITHIN(given.context,
                              cudaGraphExecNodeSetParams(exec, node, &given.parameters));
}

DRIVER(cuGraphAddNode, (CUgraphNode *, added), (CUgraph, graph),
       (const CUgraphNode *, dependencies), (const CUgraphEdgeData *, edges), (size_t, count),
       (CUgraphNodeParams *, parameters)) {
  Translated given = any_type(parameters);
  cudaError_t error = add_in_place(added, graph, dependencies, edges, count, &given);
  if (error) return error;
  if (parameters->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
    parameters->alloc.dptr = (CUdeviceptr)given.parameters.alloc.dptr;
  if (parameters->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
    parameters->conditional.phGraph_out = given.parameters.conditional.phGraph_out;
  return cudaSuccess;
}

DRIVER(cuGraphNodeSetParams, (CUgraphNode, node), (CUgraphNodeParams *, parameters)) {
  return set(node, any_type(parameters));
}

DRIVER(cuGraphExecNodeSetParams, (CUgraphExec, exec), (CUgraphNode, node),
       (CUgraphNodeParams *, parameters)) {
  return set_instance(exec, node, any_type(parameters));
}

DRIVER(cuGraphAddKernelNode, PLACEMENT, (const CUDA_KERNEL_NODE_PARAMS *, own)) {
  return add(added, graph, dependencies, count, kernel(own));
}

DRIVER(cuGraphKernelNodeSetParams, (CUgraphNode, node), (const CUDA_KERNEL_NODE_PARAMS *, own)) {
  return set(node, kernel(own));
}

DRIVER(cuGraphExecKernelNodeSetParams, (CUgraphExec, exec), (CUgraphNode, node),
       (const CUDA_KERNEL_NODE_PARAMS *, own)) {
  return set_instance(exec, node, kernel(own));
}

DRIVER(cuGraphKernelNodeGetParams, (CUgraphNode, node), (CUDA_KERNEL_NODE_PARAMS *, own)) {
  struct cudaKernelNodeParams found;
  CUkernel handle;
  Context *context;
  cudaError_t error = cudaGraphKernelNodeGetParams(node, &found) ?: cudaGetKernel(&handle, found.func) ?: context_of_node(node, &context);
  if (error) return error;
  dim3 grid = found.gridDim, block = found.blockDim;
  return API_RESULT(own,
                    ((CUDA_KERNEL_NODE_PARAMS){(CUfunction)handle, grid.x, grid.y, grid.z, block.x,
                                               block.y, block.z, found.sharedMemBytes,
                                               found.kernelParams, found.extra, handle, context}));
}

DRIVER(cuGraphAddMemcpyNode, PLACEMENT, (const CUDA_MEMCPY3D *, own), (CUcontext, context)) {
  return add(added, graph, dependencies, count, copy(own, context));
}

DRIVER(cuGraphMemcpyNodeSetParams, (CUgraphNode, node), (const CUDA_MEMCPY3D *, own)) {
  return set(node, copy(own, nullptr));
}

DRIVER(cuGraphExecMemcpyNodeSetParams, (CUgraphExec, exec), (CUgraphNode, node),
       (const CUDA_MEMCPY3D *, own), (CUcontext, context)) {
  return set_instance(exec, node, copy(own, context));
}

DRIVER(cuGraphMemcpyNodeGetParams, (CUgraphNode, node), (CUDA_MEMCPY3D *, own)) {
  CopyParameters found;
  return cudaGraphMemcpyNodeGetParams(node, &found) ?: box_from_copy(&found, own);
}

DRIVER(cuGraphAddMemsetNode, PLACEMENT, (const CUDA_MEMSET_NODE_PARAMS *, own),
       (CUcontext, context)) {
  return add(added, graph, dependencies, count, fill(own, context));
}

DRIVER(cuGraphMemsetNodeSetParams, (CUgraphNode, node), (const CUDA_MEMSET_NODE_PARAMS *, own)) {
  return set(node, fill(own, nullptr));
}

DRIVER(cuGraphExecMemsetNodeSetParams, (CUgraphExec, exec), (CUgraphNode, node),
       (const CUDA_MEMSET_NODE_PARAMS *, own), (CUcontext, context)) {
  return set_instance(exec, node, fill(own, context));
}

DRIVER(cuGraphMemsetNodeGetParams, (CUgraphNode, node), (CUDA_MEMSET_NODE_PARAMS *, own)) {
  return cudaGraphMemsetNodeGetParams(node, (struct cudaMemsetParams *)own);
}

DRIVER(cuGraphAddHostNode, PLACEMENT, (const CUDA_HOST_NODE_PARAMS *, own)) {
  return cudaGraphAddHostNode(added, graph, dependencies, count,
                              (const struct cudaHostNodeParams *)own);
}

DRIVER(cuGraphHostNodeSetParams, (CUgraphNode, node), (const CUDA_HOST_NODE_PARAMS *, own)) {
  return cudaGraphHostNodeSetParams(node, (const struct cudaHostNodeParams *)own);
}

DRIVER(cuGraphExecHostNodeSetParams, (CUgraphExec, exec), (CUgraphNode, node),
       (const CUDA_HOST_NODE_PARAMS *, own)) {
  return cudaGraphExecHostNodeSetParams(exec, node, (const struct cudaHostNodeParams *)own);
}

DRIVER(cuGraphHostNodeGetParams, (CUgraphNode, node), (CUDA_HOST_NODE_PARAMS *, own)) {
  return cudaGraphHostNodeGetParams(node, (struct cudaHostNodeParams *)own);
}

DRIVER(cuGraphAddEventRecordNode, PLACEMENT, (CUevent, event)) {
  return cudaGraphAddEventRecordNode(added, graph, dependencies, count, event);
}

DRIVER(cuGraphEventRecordNodeSetEvent, (CUgraphNode, node), (CUevent, event)) {
  return cudaGraphEventRecordNodeSetEvent(node, event);
}

DRIVER(cuGraphExecEventRecordNodeSetEvent, (CUgraphExec, exec), (CUgraphNode, node),
       (CUevent, event)) {
  return cudaGraphExecEventRecordNodeSetEvent(exec, node, event);
}

DRIVER(cuGraphEventRecordNodeGetEvent, (CUgraphNode, node), (CUevent *, event)) {
  return cudaGraphEventRecordNodeGetEvent(node, event);
}

DRIVER(cuGraphAddEventWaitNode, PLACEMENT, (CUevent, event)) {
  return cudaGraphAddEventWaitNode(added, graph, dependencies, count, event);
}

DRIVER(cuGraphEventWaitNodeSetEvent, (CUgraphNode, node), (CUevent, event)) {
  return cudaGraphEventWaitNodeSetEvent(node, event);
}

DRIVER(cuGraphExecEventWaitNodeSetEvent, (CUgraphExec, exec), (CUgraphNode, node),
       (CUevent, event)) {
  return cudaGraphExecEventWaitNodeSetEvent(exec, node, event);
}

DRIVER(cuGraphEventWaitNodeGetEvent, (CUgraphNode, node), (CUevent *, event)) {
  return cudaGraphEventWaitNodeGetEvent(node, event);
}

DRIVER(cuGraphAddChildGraphNode, PLACEMENT, (CUgraph, child)) {
  return cudaGraphAddChildGraphNode(added, graph, dependencies, count, child);
}

DRIVER(cuGraphExecChildGraphNodeSetParams, (CUgraphExec, exec), (CUgraphNode, node),
       (CUgraph, child)) {
  return cudaGraphExecChildGraphNodeSetParams(exec, node, child);
}

DRIVER(cuGraphChildGraphNodeGetGraph, (CUgraphNode, node), (CUgraph *, child)) {
  return cudaGraphChildGraphNodeGetGraph(node, child);
}

DRIVER(cuGraphAddMemAllocNode, PLACEMENT, (CUDA_MEM_ALLOC_NODE_PARAMS *, own)) {
  return cudaGraphAddMemAllocNode(added, graph, dependencies, count,
                                  (struct cudaMemAllocNodeParams *)own);
}

DRIVER(cuGraphMemAllocNodeGetParams, (CUgraphNode, node), (CUDA_MEM_ALLOC_NODE_PARAMS *, own)) {
  return cudaGraphMemAllocNodeGetParams(node, (struct cudaMemAllocNodeParams *)own);
}

DRIVER(cuGraphAddMemFreeNode, PLACEMENT, (CUdeviceptr, pointer)) {
  return cudaGraphAddMemFreeNode(added, graph, dependencies, count, (void *)pointer);
}

DRIVER(cuGraphMemFreeNodeGetParams, (CUgraphNode, node), (CUdeviceptr *, pointer)) {
  return cudaGraphMemFreeNodeGetParams(node, pointer);
}

DRIVER(cuGraphAddEmptyNode, PLACEMENT) {
  return cudaGraphAddEmptyNode(added, graph, dependencies, count);
}

DRIVER(cuGraphKernelNodeGetAttribute, (CUgraphNode, node), (CUkernelNodeAttrID, id),
       (CUkernelNodeAttrValue *, value)) {
  return cudaGraphKernelNodeGetAttribute(node, (cudaLaunchAttributeID)id,
                                         (cudaLaunchAttributeValue *)value);
}

DRIVER(cuGraphKernelNodeSetAttribute, (CUgraphNode, node), (CUkernelNodeAttrID, id),
       (const CUkernelNodeAttrValue *, value)) {
  return cudaGraphKernelNodeSetAttribute(node, (cudaLaunchAttributeID)id,
                                         (const cudaLaunchAttributeValue *)value);
}

DRIVER(cuGraphKernelNodeCopyAttributes, (CUgraphNode, to), (CUgraphNode, from)) {
  return cudaGraphKernelNodeCopyAttributes(to, from);
}

DRIVER(cuGraphNodeSetEnabled, (CUgraphExec, exec), (CUgraphNode, node), (unsigned, enabled)) {
  return cudaGraphNodeSetEnabled(exec, node, enabled);
}

DRIVER(cuGraphNodeGetEnabled, (CUgraphExec, exec), (CUgraphNode, node), (unsigned *, enabled)) {
  return cudaGraphNodeGetEnabled(exec, node, enabled);
}
