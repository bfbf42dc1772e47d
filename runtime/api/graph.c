// Graph management: whole graphs, their edges, graph execs and user objects.
#include "interp/base/containers.h"
#include "runtime/api/api.h"
#include "runtime/device/handle.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/escape.h"
#include "runtime/graph/graph_exec.h"
#include "runtime/graph/issue.h"
#include "runtime/stream/condition.h"
#include "runtime/stream/launch.h"

#include <stdio.h>

static bool is_graph(const Graph *graph) { return handle_is(graph, HANDLE_GRAPH); }
static bool is_node(const Node *node) { return handle_is(node, HANDLE_NODE); }

API(cudaGraphCreate, (cudaGraph_t *, graph), (unsigned, flags)) {
  return flags ? cudaErrorInvalidValue : API_RESULT(graph, graph_publish(graph_create()));
}

API(cudaGraphDestroy, (cudaGraph_t, graph)) {
  if (!is_graph(graph) || graph->is_owned) return cudaErrorInvalidValue;
  if (capture_uses_graph(graph)) return cudaErrorIllegalState;
  graph_destroy(graph);
  return cudaSuccess;
}

API(cudaGraphClone, (cudaGraph_t *, clone), (cudaGraph_t, graph)) {
  if (!is_graph(graph)) return cudaErrorInvalidValue;
  if (graph_contains(graph, UNCLONABLE_NODE_TYPES)) return cudaErrorNotSupported;
  return API_RESULT(clone, graph_publish(graph_clone(graph)));
}

API(cudaGraphNodeFindInClone, (cudaGraphNode_t *, found), (cudaGraphNode_t, node),
    (cudaGraph_t, clone)) {
  Node *copy = is_node(node) && is_graph(clone) ? graph_find_clone(clone, node->id) : nullptr;
  return copy ? API_RESULT(found, copy) : cudaErrorInvalidValue;
}

API(cudaGraphNodeGetType, (cudaGraphNode_t, node), (enum cudaGraphNodeType *, type)) {
  return is_node(node) ? API_RESULT(type, node_type(node)) : cudaErrorInvalidValue;
}

API(cudaGraphDestroyNode, (cudaGraphNode_t, node)) {
  if (!is_node(node) || graph_contains(node->graph, MEMORY_NODE_TYPES))
    return cudaErrorInvalidValue;
  if (capture_uses_graph(node->graph)) return cudaErrorIllegalState;
  graph_remove(node);
  return cudaSuccess;
}

// Gives the count when `nodes` is null; otherwise as many as fit, with null in the rest.
static cudaError_t give_nodes(Node **all, const cudaGraphEdgeData *all_edges, Node **nodes,
                              cudaGraphEdgeData *edges, size_t *count) {
  if (!count || (edges && !nodes)) return cudaErrorInvalidValue;
  for (size_t i = 0; nodes && i < *count; i++) {
    nodes[i] = i < arrlenu(all) ? all[i] : nullptr;
    if (edges) edges[i] = edge_at(nodes[i] ? all_edges : nullptr, i);
  }
  if (!nodes || *count > arrlenu(all)) *count = arrlenu(all);
  return cudaSuccess;
}

API(cudaGraphGetNodes, (cudaGraph_t, graph), (cudaGraphNode_t *, nodes), (size_t *, count)) {
  return is_graph(graph) ? give_nodes(graph->nodes, nullptr, nodes, nullptr, count)
                         : cudaErrorInvalidValue;
}

// Those that depend on `dependency`; or, if it is null, on nothing.
static cudaError_t give_dependents(const Graph *graph, const Node *dependency, Node **nodes,
                                   cudaGraphEdgeData *edges, size_t *count) {
  Node **found = nullptr;
  cudaGraphEdgeData *found_edges = nullptr;
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    Node *node = graph->nodes[i];
    ptrdiff_t edge = dependency ? node_find_dependency(node, dependency) : -1;
    if (dependency ? edge >= 0 : !arrlen(node->dependencies)) arrput(found, node);
    if (edge >= 0) arrput(found_edges, node->edges[edge]);
  }
  cudaError_t error = give_nodes(found, found_edges, nodes, edges, count);
  arrfree(found_edges);
  arrfree(found);
  return error;
}

API(cudaGraphGetRootNodes, (cudaGraph_t, graph), (cudaGraphNode_t *, nodes), (size_t *, count)) {
  return is_graph(graph) ? give_dependents(graph, nullptr, nodes, nullptr, count)
                         : cudaErrorInvalidValue;
}

API(cudaGraphNodeGetDependentNodes, (cudaGraphNode_t, node), (cudaGraphNode_t *, nodes),
    (cudaGraphEdgeData *, edges), (size_t *, count)) {
  return is_node(node) ? give_dependents(node->graph, node, nodes, edges, count)
                       : cudaErrorInvalidValue;
}

API(cudaGraphNodeGetDependencies, (cudaGraphNode_t, node), (cudaGraphNode_t *, nodes),
    (cudaGraphEdgeData *, edges), (size_t *, count)) {
  return is_node(node) ? give_nodes(node->dependencies, node->edges, nodes, edges, count)
                       : cudaErrorInvalidValue;
}

API(cudaGraphGetEdges, (cudaGraph_t, graph), (cudaGraphNode_t *, from), (cudaGraphNode_t *, to),
    (cudaGraphEdgeData *, edges), (size_t *, count)) {
  if (!is_graph(graph) || !count || !from != !to || (edges && !from)) return cudaErrorInvalidValue;
  Node **sources = nullptr, **targets = nullptr;
  cudaGraphEdgeData *data = nullptr;
  for (size_t i = 0; i < arrlenu(graph->nodes); i++)
    for (size_t k = 0; k < arrlenu(graph->nodes[i]->dependencies); k++) {
      arrput(sources, graph->nodes[i]->dependencies[k]);
      arrput(targets, graph->nodes[i]);
      arrput(data, graph->nodes[i]->edges[k]);
    }
  give_nodes(sources, data, from, edges, &(size_t){*count});
  give_nodes(targets, nullptr, to, nullptr, count);
  arrfree(data);
  arrfree(sources);
  arrfree(targets);
  return cudaSuccess;
}

static cudaError_t change_edges(const Graph *graph, Node *const *from, Node *const *to,
                                const cudaGraphEdgeData *edges, size_t count, bool add) {
  if (!is_graph(graph) || (count && (!from || !to))) return cudaErrorInvalidValue;
  if (!add && graph_contains(graph, MEMORY_NODE_TYPES)) return cudaErrorInvalidValue;
  for (size_t i = 0; i < count; i++)
    if (!graph_has_nodes(graph, (Node *[]){from[i], to[i]}, 2) ||
        (node_find_dependency(to[i], from[i]) >= 0) == add ||
        !edges_are_valid(edges ? &edges[i] : nullptr, &from[i], 1,
                         node_type(to[i]) == cudaGraphNodeTypeKernel))
      return cudaErrorInvalidValue;
  for (size_t i = 0; i < count; i++) {
    if (!add)
      node_remove_dependency(to[i], from[i]);
    else if (node_find_dependency(to[i], from[i]) < 0)
      node_add_dependency(to[i], from[i], edge_at(edges, i));
  }
  return cudaSuccess;
}

API(cudaGraphAddDependencies, (cudaGraph_t, graph), (const cudaGraphNode_t *, from),
    (const cudaGraphNode_t *, to), (const cudaGraphEdgeData *, edges), (size_t, count)) {
  return change_edges(graph, from, to, edges, count, true);
}

API(cudaGraphRemoveDependencies, (cudaGraph_t, graph), (const cudaGraphNode_t *, from),
    (const cudaGraphNode_t *, to), (const cudaGraphEdgeData *, edges), (size_t, count)) {
  return change_edges(graph, from, to, edges, count, false);
}

API(cudaGraphConditionalHandleCreate, (cudaGraphConditionalHandle *, handle), (cudaGraph_t, graph),
    (unsigned, default_value), (unsigned, flags)) {
  if (!handle || !is_graph(graph) || flags > cudaGraphCondAssignDefault)
    return cudaErrorInvalidValue;
  *handle = condition_create(default_value, flags);
  arrput(graph->conditions, *handle);
  return cudaSuccess;
}

static const char *label_of(const Operation *operation) {
  if (operation->kind == &KERNEL_OPERATION) return operation->kernel.kernel->linkage_name;
  return operation->kind == &ROUTINE_OPERATION ? operation->routine.name : operation->kind->label;
}

static void print_nodes(FILE *file, const Graph *graph) {
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    const Node *node = graph->nodes[i];
    const Operation *operation = &node->operation;
    fprintf(file, "n%lu [label=\"%s\"];\n", node->id, label_of(operation));
    for (size_t k = 0; k < arrlenu(node->dependencies); k++)
      fprintf(file, "n%lu -> n%lu;\n", node->dependencies[k]->id, node->id);
    size_t count;
    Graph *const *inner = operation_graphs(operation, &count);
    for (size_t k = 0; k < count; k++) {
      fprintf(file, "subgraph cluster_%lu_%zu {\n", node->id, k);
      print_nodes(file, inner[k]);
      fputs("}\n", file);
    }
  }
}

API(cudaGraphDebugDotPrint, (cudaGraph_t, graph), (const char *, path), (unsigned, flags)) {
  if (!is_graph(graph) || !path) return cudaErrorInvalidValue;
  FILE *file = fopen(path, "we");
  if (!file) return cudaErrorOperatingSystem;
  fputs("digraph cuda {\n", file);
  print_nodes(file, graph);
  fputs("}\n", file);
  return fclose(file) ? cudaErrorOperatingSystem : cudaSuccess;
}

static bool is_graph_exec(const GraphExec *exec) { return handle_is(exec, HANDLE_GRAPH_EXEC); }

API_PTSZ(cudaGraphInstantiateWithParams, (cudaGraphExec_t *, handle), (cudaGraph_t, graph),
         (cudaGraphInstantiateParams *, parameters)) {
  if (!parameters) return cudaErrorInvalidValue;
  parameters->errNode_out = nullptr;
  parameters->result_out = cudaGraphInstantiateError;
  unsigned exclusive =
      cudaGraphInstantiateFlagDeviceLaunch | cudaGraphInstantiateFlagAutoFreeOnLaunch;
  if (!handle || !is_graph(graph) || (parameters->flags & exclusive) == exclusive ||
      parameters->flags >= cudaGraphInstantiateFlagUseNodePriority << 1)
    return cudaErrorInvalidValue;
  // Two executables would share one graph allocation or condition.
  if (graph->execs && graph_contains(graph, UNCLONABLE_NODE_TYPES)) return cudaErrorNotSupported;
  parameters->result_out = graph_exec_check(
      graph, parameters->flags & cudaGraphInstantiateFlagDeviceLaunch, &parameters->errNode_out);
  if (parameters->result_out) return cudaErrorInvalidValue;
  GraphExec *exec = *handle = allocate_zeroed(1, sizeof *exec);
  *exec = (GraphExec){.graph = graph_clone(graph), .source = graph, .flags = parameters->flags};
  graph->execs++;
  handle_add(exec, HANDLE_GRAPH_EXEC, HANDLE_NO_DEVICE);
  return cudaSuccess;
}

API(cudaGraphInstantiate, (cudaGraphExec_t *, handle), (cudaGraph_t, graph),
    (unsigned long long, flags)) {
  return do_cudaGraphInstantiateWithParams(handle, graph,
                                           &(cudaGraphInstantiateParams){.flags = flags});
}

API(cudaGraphInstantiateWithFlags, (cudaGraphExec_t *, handle), (cudaGraph_t, graph),
    (unsigned long long, flags)) {
  return do_cudaGraphInstantiate(handle, graph, flags);
}

API(cudaGraphExecGetFlags, (cudaGraphExec_t, exec), (unsigned long long *, flags)) {
  if (!is_graph_exec(exec)) return cudaErrorInvalidValue;
  return API_RESULT(flags, exec->flags & ~cudaGraphInstantiateFlagUpload);
}

API(cudaGraphExecDestroy, (cudaGraphExec_t, exec)) {
  if (!is_graph_exec(exec)) return cudaErrorInvalidValue;
  if (is_graph(exec->source) && exec->source->execs) exec->source->execs--;
  graph_destroy(exec->graph);
  work_release(exec->last_launch);
  handle_remove(exec);
  free(exec);
  return cudaSuccess;
}

API(cudaGraphExecUpdate, (cudaGraphExec_t, exec), (cudaGraph_t, graph),
    (cudaGraphExecUpdateResultInfo *, result)) {
  if (!result) return cudaErrorInvalidValue;
  *result = (cudaGraphExecUpdateResultInfo){.result = cudaGraphExecUpdateError};
  if (!is_graph_exec(exec) || !is_graph(graph)) return cudaErrorInvalidValue;
  *result = graph_update(&exec->graph, graph);
  return result->result ? cudaErrorGraphExecUpdateFailure : cudaSuccess;
}

// There is nowhere to upload to, but an upload still follows the graph exec's earlier launches.
API_PTSZ(cudaGraphUpload, (cudaGraphExec_t, exec), (cudaStream_t, handle)) {
  Stream *stream;
  cudaError_t error = is_graph_exec(exec) ? stream_use(handle, &stream) : cudaErrorInvalidValue;
  if (!error && !stream->capture) stream_mark(stream, exec->last_launch);
  return error;
}

API_PTSZ(cudaGraphLaunch, (cudaGraphExec_t, exec), (cudaStream_t, handle)) {
  Stream *stream;
  cudaError_t error = is_graph_exec(exec) ? stream_use(handle, &stream) : cudaErrorInvalidValue;
  if (error) return error;
  if (!stream->capture) {
    escape_check_graph_launch(stream);
    return graph_exec_launch(exec, stream);
  }
  if (graph_contains(exec->graph, UNCLONABLE_NODE_TYPES))
    return capture_invalidate(stream->capture);
  Operation operation = operation_begin(&GRAPH_OPERATION);
  operation.graph = graph_clone(exec->graph);
  return stream_enqueue(stream, &operation);
}

// Graph memory is released when it is freed, so none is reserved beyond what is used.
API(cudaDeviceGraphMemTrim, (int, device)) {
  return device_at(device) ? cudaSuccess : cudaErrorInvalidDevice;
}

static bool is_high_mark(enum cudaGraphMemAttributeType attribute) {
  return attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
}

API(cudaDeviceGetGraphMemAttribute, (int, device), (enum cudaGraphMemAttributeType, attribute),
    (void *, value)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  if ((unsigned)attribute > cudaGraphMemAttrReservedMemHigh) return cudaErrorInvalidValue;
  const Usage *usage = &device_at(device)->graph_memory;
  return API_RESULT((uint64_t *)value, is_high_mark(attribute) ? usage->high : usage->current);
}

API(cudaDeviceSetGraphMemAttribute, (int, device), (enum cudaGraphMemAttributeType, attribute),
    (void *, value)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  if (!is_high_mark(attribute)) return cudaErrorInvalidValue;
  return usage_reset_high(&device_at(device)->graph_memory, value);
}

static bool is_reference_count(unsigned count) { return count && count <= INT32_MAX; }

static bool has_references(const UserObject *object, uint64_t count) {
  return handle_is(object, HANDLE_USER_OBJECT) && object->references >= count;
}

API(cudaUserObjectCreate, (cudaUserObject_t *, handle), (void *, data), (cudaHostFn_t, destroy),
    (unsigned, count), (unsigned, flags)) {
  if (!handle || !destroy || !is_reference_count(count) || flags != cudaUserObjectNoDestructorSync)
    return cudaErrorInvalidValue;
  UserObject *object = *handle = allocate_zeroed(1, sizeof *object);
  *object = (UserObject){.references = count, .destroy = destroy, .data = data};
  handle_add(object, HANDLE_USER_OBJECT, HANDLE_NO_DEVICE);
  return cudaSuccess;
}

API(cudaUserObjectRetain, (cudaUserObject_t, object), (unsigned, count)) {
  if (!is_reference_count(count) || !has_references(object, 1)) return cudaErrorInvalidValue;
  object->references += count;
  return cudaSuccess;
}

API(cudaUserObjectRelease, (cudaUserObject_t, object), (unsigned, count)) {
  if (!is_reference_count(count) || !has_references(object, count)) return cudaErrorInvalidValue;
  user_object_release(object, count);
  return cudaSuccess;
}

static HeldObject *find_held(const Graph *graph, const UserObject *object) {
  for (size_t i = 0; i < arrlenu(graph->user_objects); i++)
    if (graph->user_objects[i].object == object) return &graph->user_objects[i];
  return nullptr;
}

API(cudaGraphRetainUserObject, (cudaGraph_t, graph), (cudaUserObject_t, object), (unsigned, count),
    (unsigned, flags)) {
  if (!is_graph(graph) || !is_reference_count(count) || flags > cudaGraphUserObjectMove ||
      !has_references(object, flags ? count : 1))
    return cudaErrorInvalidValue;
  if (!flags) object->references += count;
  HeldObject *held = find_held(graph, object);
  if (held)
    held->references += count;
  else
    arrput(graph->user_objects, ((HeldObject){object, count}));
  return cudaSuccess;
}

API(cudaGraphReleaseUserObject, (cudaGraph_t, graph), (cudaUserObject_t, object),
    (unsigned, count)) {
  if (!is_graph(graph) || !is_reference_count(count)) return cudaErrorInvalidValue;
  HeldObject *held = find_held(graph, object);
  if (!held || held->references < count) return cudaErrorInvalidValue;
  if (!(held->references -= count)) *held = arrpop(graph->user_objects);
  user_object_release(object, count);
  return cudaSuccess;
}
