// The driver API: whole graphs, their edges, graph execs and user objects.
#include "runtime/driver/driver.h"

DRIVER(cuGraphCreate, (CUgraph *, graph), (unsigned, flags)) {
  return cudaGraphCreate(graph, flags);
}

DRIVER(cuGraphDestroy, (CUgraph, graph)) { return cudaGraphDestroy(graph); }

DRIVER(cuGraphClone, (CUgraph *, clone), (CUgraph, graph)) { return cudaGraphClone(clone, graph); }

DRIVER(cuGraphNodeFindInClone, (CUgraphNode *, found), (CUgraphNode, node), (CUgraph, clone)) {
  return cudaGraphNodeFindInClone(found, node, clone);
}

DRIVER(cuGraphNodeGetType, (CUgraphNode, node), (CUgraphNodeType *, type)) {
  return cudaGraphNodeGetType(node, (enum cudaGraphNodeType *)type);
}

DRIVER(cuGraphDestroyNode, (CUgraphNode, node)) { return cudaGraphDestroyNode(node); }

DRIVER(cuGraphGetNodes, (CUgraph, graph), (CUgraphNode *, nodes), (size_t *, count)) {
  return cudaGraphGetNodes(graph, nodes, count);
}

DRIVER(cuGraphGetRootNodes, (CUgraph, graph), (CUgraphNode *, nodes), (size_t *, count)) {
  return cudaGraphGetRootNodes(graph, nodes, count);
}

DRIVER(cuGraphNodeGetDependentNodes, (CUgraphNode, node), (CUgraphNode *, nodes),
       (CUgraphEdgeData *, edges), (size_t *, count)) {
  return cudaGraphNodeGetDependentNodes(node, nodes, (cudaGraphEdgeData *)edges, count);
}

DRIVER(cuGraphNodeGetDependencies, (CUgraphNode, node), (CUgraphNode *, nodes),
       (CUgraphEdgeData *, edges), (size_t *, count)) {
  return cudaGraphNodeGetDependencies(node, nodes, (cudaGraphEdgeData *)edges, count);
}

DRIVER(cuGraphGetEdges, (CUgraph, graph), (CUgraphNode *, from), (CUgraphNode *, to),
       (CUgraphEdgeData *, edges), (size_t *, count)) {
  return cudaGraphGetEdges(graph, from, to, (cudaGraphEdgeData *)edges, count);
}

DRIVER(cuGraphAddDependencies, (CUgraph, graph), (const CUgraphNode *, from),
       (const CUgraphNode *, to), (const CUgraphEdgeData *, edges), (size_t, count)) {
  return cudaGraphAddDependencies(graph, from, to, (const cudaGraphEdgeData *)edges, count);
}

DRIVER(cuGraphRemoveDependencies, (CUgraph, graph), (const CUgraphNode *, from),
       (const CUgraphNode *, to), (const CUgraphEdgeData *, edges), (size_t, count)) {
  return cudaGraphRemoveDependencies(graph, from, to, (const cudaGraphEdgeData *)edges, count);
}

DRIVER(cuGraphConditionalHandleCreate, (CUgraphConditionalHandle *, handle), (CUgraph, graph),
       (CUcontext, context), (unsigned, default_value), (unsigned, flags)) {
  return driver_resolve_context(&context)
             ?: cudaGraphConditionalHandleCreate((cudaGraphConditionalHandle *)handle, graph,
                                                 default_value, flags);
}

DRIVER(cuGraphDebugDotPrint, (CUgraph, graph), (const char *, path), (unsigned, flags)) {
  return cudaGraphDebugDotPrint(graph, path, flags);
}

DRIVER(cuGraphInstantiateWithFlags, (CUgraphExec *, exec), (CUgraph, graph),
       (unsigned long long, flags)) {
  return cudaGraphInstantiateWithFlags(exec, graph, flags);
}

DRIVER_PTSZ(cuGraphInstantiateWithParams, (CUgraphExec *, exec), (CUgraph, graph),
            (CUDA_GRAPH_INSTANTIATE_PARAMS *, parameters)) {
  return cudaGraphInstantiateWithParams(exec, graph, (cudaGraphInstantiateParams *)parameters);
}

DRIVER(cuGraphExecGetFlags, (CUgraphExec, exec), (cuuint64_t *, flags)) {
  return cudaGraphExecGetFlags(exec, (unsigned long long *)flags);
}

DRIVER(cuGraphExecDestroy, (CUgraphExec, exec)) { return cudaGraphExecDestroy(exec); }

DRIVER(cuGraphExecUpdate, (CUgraphExec, exec), (CUgraph, graph),
       (CUgraphExecUpdateResultInfo *, result)) {
  return cudaGraphExecUpdate(exec, graph, (cudaGraphExecUpdateResultInfo *)result);
}

DRIVER_PTSZ(cuGraphUpload, (CUgraphExec, exec), (CUstream, stream)) {
  return cudaGraphUpload(exec, stream);
}

DRIVER_PTSZ(cuGraphLaunch, (CUgraphExec, exec), (CUstream, stream)) {
  return cudaGraphLaunch(exec, stream);
}

DRIVER(cuDeviceGraphMemTrim, (CUdevice, device)) { return cudaDeviceGraphMemTrim(device); }

DRIVER(cuDeviceGetGraphMemAttribute, (CUdevice, device), (CUgraphMem_attribute, attribute),
       (void *, value)) {
  return cudaDeviceGetGraphMemAttribute(device, (enum cudaGraphMemAttributeType)attribute, value);
}

DRIVER(cuDeviceSetGraphMemAttribute, (CUdevice, device), (CUgraphMem_attribute, attribute),
       (void *, value)) {
  return cudaDeviceSetGraphMemAttribute(device, (enum cudaGraphMemAttributeType)attribute, value);
}

DRIVER(cuUserObjectCreate, (CUuserObject *, object), (void *, data), (CUhostFn, destroy),
       (unsigned, count), (unsigned, flags)) {
  return cudaUserObjectCreate(object, data, destroy, count, flags);
}

DRIVER(cuUserObjectRetain, (CUuserObject, object), (unsigned, count)) {
  return cudaUserObjectRetain(object, count);
}

DRIVER(cuUserObjectRelease, (CUuserObject, object), (unsigned, count)) {
  return cudaUserObjectRelease(object, count);
}

DRIVER(cuGraphRetainUserObject, (CUgraph, graph), (CUuserObject, object), (unsigned, count),
       (unsigned, flags)) {
  return cudaGraphRetainUserObject(graph, object, count, flags);
}

DRIVER(cuGraphReleaseUserObject, (CUgraph, graph), (CUuserObject, object), (unsigned, count)) {
  return cudaGraphReleaseUserObject(graph, object, count);
}
