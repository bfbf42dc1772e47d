// Builds, clones, searches and sorts graphs.
#include "runtime/graph/graph.h"

#include "interp/base/containers.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/handle.h"

Graph *const *operation_graphs(const Operation *operation, size_t *count) {
  if (operation_type(operation) == cudaGraphNodeTypeConditional) {
    *count = arrlenu(operation->conditional.bodies);
    return operation->conditional.bodies;
  }
  *count = operation_type(operation) == cudaGraphNodeTypeGraph;
  return &operation->graph;
}

static void own_graph(Operation *copy) { copy->graph = graph_clone(copy->graph); }
static void clear_graph(Operation *operation) { graph_destroy(operation->graph); }

const OperationKind GRAPH_OPERATION = {"child graph", cudaGraphNodeTypeGraph, .own = own_graph,
                                       .clear = clear_graph};

Graph *graph_create(void) { return allocate_zeroed(1, sizeof(Graph)); }

static void publish_node(Node *node) {
  handle_add(node, HANDLE_NODE, HANDLE_NO_DEVICE);
  size_t count;
  Graph *const *inner = operation_graphs(&node->operation, &count);
  for (size_t i = 0; i < count; i++) graph_publish(inner[i])->is_owned = true;
}

Graph *graph_publish(Graph *graph) {
  graph->is_named = true;
  handle_add(graph, HANDLE_GRAPH, HANDLE_NO_DEVICE);
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) publish_node(graph->nodes[i]);
  return graph;
}

Node *graph_add(Graph *graph, const Operation *operation, Node *const *dependencies,
                const cudaGraphEdgeData *edges, size_t count) {
  static _Atomic uint64_t last_id;
  Node *node = allocate_zeroed(1, sizeof *node);
  *node = (Node){
      .graph = graph, .id = ++last_id, .index = arrlenu(graph->nodes), .operation = *operation};
  for (size_t i = 0; i < count; i++) node_add_dependency(node, dependencies[i], edge_at(edges, i));
  arrput(graph->nodes, node);
  if (graph->is_named) publish_node(node);
  return node;
}

void node_set_operation(Node *node, const Operation *operation) {
  operation_clear(&node->operation);
  node->operation = *operation;
  if (node->graph->is_named) publish_node(node);
}

static void copy_user_objects(Graph *to, const Graph *from) {
  for (size_t i = 0; i < arrlenu(from->user_objects); i++) {
    HeldObject held = from->user_objects[i];
    held.object->references += held.references;
    arrput(to->user_objects, held);
  }
}

void graph_share_user_objects(Graph *holder, const Graph *graph) {
  copy_user_objects(holder, graph);
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    size_t count;
    Graph *const *inner = operation_graphs(&graph->nodes[i]->operation, &count);
    for (size_t k = 0; k < count; k++) graph_share_user_objects(holder, inner[k]);
  }
}

Graph *graph_clone(const Graph *graph) {
  Graph *clone = graph_create();
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    const Node *node = graph->nodes[i];
    Operation operation = operation_clone(&node->operation);
    Node *copy = graph_add(clone, &operation, nullptr, nullptr, 0);
    copy->original = node->id;
    copy->hints = node->hints;
    copy->disabled = node->disabled;
  }
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    const Node *node = graph->nodes[i];
    for (size_t k = 0; k < arrlenu(node->dependencies); k++)
      node_add_dependency(clone->nodes[i], clone->nodes[node->dependencies[k]->index],
                          node->edges[k]);
  }
  copy_user_objects(clone, graph);
  for (size_t i = 0; i < arrlenu(graph->conditions); i++)
    arrput(clone->conditions, graph->conditions[i]);
  return clone;
}

static void free_node(Node *node) {
  if (node->graph->is_named) handle_remove(node);
  operation_clear(&node->operation);
  arrfree(node->dependencies);
  arrfree(node->edges);
  arrfree(node->arguments);
  free(node);
}

void graph_destroy(Graph *graph) {
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) free_node(graph->nodes[i]);
  for (size_t i = 0; i < arrlenu(graph->user_objects); i++)
    user_object_release(graph->user_objects[i].object, graph->user_objects[i].references);
  if (graph->is_named) handle_remove(graph);
  arrfree(graph->nodes);
  arrfree(graph->user_objects);
  arrfree(graph->conditions);
  free(graph);
}

void node_add_dependency(Node *node, Node *dependency, cudaGraphEdgeData edge) {
  arrput(node->dependencies, dependency);
  arrput(node->edges, edge);
  dependency->has_had_dependents = true;
}

ptrdiff_t node_find_dependency(const Node *node, const Node *dependency) {
  for (ptrdiff_t i = 0; dependency->has_had_dependents && i < arrlen(node->dependencies); i++)
    if (node->dependencies[i] == dependency) return i;
  return -1;
}

void node_remove_dependency(Node *node, const Node *dependency) {
  ptrdiff_t index = node_find_dependency(node, dependency);
  if (index < 0) return;
  arrdel(node->dependencies, index);
  arrdel(node->edges, index);
}

void graph_remove(Node *node) {
  Graph *graph = node->graph;
  arrdel(graph->nodes, node->index);
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    graph->nodes[i]->index = i;
    node_remove_dependency(graph->nodes[i], node);
  }
  free_node(node);
}

size_t nodes_drop_repeats(Node **nodes, cudaGraphEdgeData *edges, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (nodes[i]->sightings++) continue;
    edges[kept] = edges[i];
    nodes[kept++] = nodes[i];
  }
  for (size_t i = 0; i < kept; i++) {
    if (nodes[i]->sightings > 1) edges[i] = (cudaGraphEdgeData){};
    nodes[i]->sightings = 0;
  }
  return kept;
}

bool graph_has_nodes(const Graph *graph, Node *const *nodes, size_t count) {
  if (count && !nodes) return false;
  size_t good = 0;
  for (; good < count; good++) {
    Node *node = nodes[good];
    if (!handle_is(node, HANDLE_NODE) || node->graph != graph || node->sightings) break;
    node->sightings = 1;
  }
  for (size_t i = 0; i < good; i++) nodes[i]->sightings = 0;
  return good == count;
}

enum cudaGraphNodeType node_type(const Node *node) {
  enum cudaGraphNodeType type = operation_type(&node->operation);
  return type == ROUTINE_NODE_TYPE ? cudaGraphNodeTypeKernel : type;
}

static bool edge_is_valid(const cudaGraphEdgeData *edge, bool from_kernel, bool to_kernel) {
  if (edge->to_port ||
      memcmp(edge->reserved, (cudaGraphEdgeData){}.reserved, sizeof edge->reserved) != 0)
    return false;
  bool is_early = from_kernel && edge->from_port == cudaGraphKernelNodePortLaunchCompletion;
  if (edge->type == cudaGraphDependencyTypeDefault) return is_early || !edge->from_port;
  return edge->type == cudaGraphDependencyTypeProgrammatic && from_kernel && to_kernel &&
         (is_early || edge->from_port == cudaGraphKernelNodePortProgrammatic);
}

bool edges_are_valid(const cudaGraphEdgeData *edges, Node *const *from, size_t count,
                     bool to_kernel) {
  for (size_t i = 0; edges && i < count; i++)
    if (!edge_is_valid(&edges[i], node_type(from[i]) == cudaGraphNodeTypeKernel, to_kernel))
      return false;
  return true;
}

// Ids grow in the order of creation, which a clone keeps. Nodes that were added to it come last.
static int compare_original(const void *id, const void *element) {
  uint64_t wanted = *(const uint64_t *)id, original = (*(Node *const *)element)->original;
  return !original || wanted < original ? -1 : wanted > original;
}

Node *graph_find_clone(const Graph *graph, uint64_t original) {
  size_t nodes = arrlenu(graph->nodes);
  Node **own =
      nodes ? bsearch(&original, graph->nodes, nodes, sizeof *own, compare_original) : nullptr;
  Node *found = own ? *own : nullptr;
  for (size_t i = 0; i < nodes && !found; i++) {
    size_t count;
    Graph *const *inner = operation_graphs(&graph->nodes[i]->operation, &count);
    for (size_t k = 0; k < count && !found; k++) found = graph_find_clone(inner[k], original);
  }
  return found;
}

bool graph_contains(const Graph *graph, unsigned types) {
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    const Operation *operation = &graph->nodes[i]->operation;
    if (types >> operation_type(operation) & 1) return true;
    size_t count;
    Graph *const *inner = operation_graphs(operation, &count);
    for (size_t k = 0; k < count; k++)
      if (graph_contains(inner[k], types)) return true;
  }
  return false;
}

// A depth-first walk with its own stack, since a captured chain may be very long.
Node **graph_sort(const Graph *graph) {
  struct Visit {
    size_t next_dependency;
    bool entered, sorted;
  } *visits = allocate_zeroed(arrlenu(graph->nodes), sizeof *visits);
  Node **sorted = nullptr, **path = nullptr;
  bool cyclic = false;
  for (size_t i = 0; i < arrlenu(graph->nodes) && !cyclic; i++) {
    if (!visits[i].sorted) arrput(path, graph->nodes[i]);
    while (arrlen(path) && !cyclic) {
      Node *node = arrlast(path);
      struct Visit *visit = &visits[node->index];
      visit->entered = true;
      if (visit->next_dependency == arrlenu(node->dependencies)) {
        visit->sorted = true;
        arrput(sorted, arrpop(path));
        continue;
      }
      Node *dependency = node->dependencies[visit->next_dependency++];
      if (visits[dependency->index].sorted) continue;
      cyclic = visits[dependency->index].entered;
      arrput(path, dependency);
    }
  }
  arrfree(path);
  free(visits);
  return sorted;
}

void user_object_release(UserObject *object, uint64_t count) {
  // The record stays, with no references, since a worker cannot remove its handle.
  if ((object->references -= count) != 0) return;
  Operation operation = {.kind = &CALLBACK_OPERATION,
                         .device = device_at(0),
                         .host = {.function = object->destroy, .data = object->data}};
  Task *task = task_create(&operation, 0);
  work_submit(&task->work, nullptr, 0, nullptr);
  work_release(&task->work);
}

static bool has_memory_node(const Graph *graph, enum cudaGraphNodeType type,
                            const Allocation *allocation) {
  for (size_t i = arrlenu(graph->nodes); i--;) {
    const Operation *operation = &graph->nodes[i]->operation;
    if (operation_type(operation) == type && operation->allocation == allocation) return true;
  }
  return false;
}

// Memory is freed once in the graph that allocates it, or else once in each of some others.
cudaError_t graph_prepare_free(Operation *operation, const Graph *graph, const void *pointer) {
  Allocation *allocation = allocation_or_reservation_at(pointer);
  if (!allocation || allocation_pointer(allocation) != pointer) return cudaErrorInvalidValue;
  if (allocation->kind != ALLOCATION_GRAPH)
    return call_fails(cudaErrorInvalidValue, "free it outside the graph, or allocate it within",
                      "a graph can free only what a graph has allocated");
  bool own = has_memory_node(graph, cudaGraphNodeTypeMemAlloc, allocation);
  if (allocation->freed_by_own_graph ||
      (allocation->freed_by_other_graph &&
       (own || has_memory_node(graph, cudaGraphNodeTypeMemFree, allocation))))
    return cudaErrorInvalidValue;
  *(own ? &allocation->freed_by_own_graph : &allocation->freed_by_other_graph) = true;
  *operation = operation_begin(&FREE_OPERATION);
  operation->allocation = allocation_retain(allocation);
  return cudaSuccess;
}
