// A launch unfolds a graph into tasks, one for each node, which depend on each other as the nodes
// do. A conditional node unfolds its body only when it runs.
#include "runtime/graph/graph_exec.h"

#include "interp/base/containers.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/handle.h"
#include "runtime/stream/condition.h"
#include "runtime/stream/dependent.h"
#include "runtime/stream/limits.h"

typedef struct ConditionReset {
  Work work;
  cudaGraphConditionalHandle handle;
} ConditionReset;

static void reset_condition(Work *work) {
  condition_begin_launch(((ConditionReset *)work)->handle);
}

typedef struct Unfolding {
  uint64_t stream;
  Work *parent;
} Unfolding;

// Submits the work after *latest, and makes it that.
static void chain(Work **latest, Work *work, const Unfolding *unfolding) {
  work_submit(work, latest, 1, unfolding->parent);
  work_release(*latest);
  *latest = work;
}

static Work *unfold(const Graph *graph, Work *start, const Unfolding *unfolding);

// `earlier` begins with the work of each of the node's dependencies.
static void take_early_edges(Task *task, const Node *node, Work ***earlier, Work *parent) {
  Work **others = nullptr;
  for (size_t i = 0; i < arrlenu(node->edges); i++)
    if (!early_edges_add(&task->early_edges, (*earlier)[i], node->edges[i]))
      arrput(others, (*earlier)[i]);
  if (task->early_edges) {
    task->settled = work_join(others, arrlenu(others), parent);
    arrput(*earlier, task->settled);
  }
  arrfree(others);
}

static Work *unfold_node(const Node *node, Work ***earlier, const Unfolding *unfolding) {
  const Operation *operation = &node->operation;
  enum cudaGraphNodeType type = node->disabled ? cudaGraphNodeTypeEmpty : operation_type(operation);
  bool has_event = (type == cudaGraphNodeTypeWaitEvent || type == cudaGraphNodeTypeEventRecord) &&
                   handle_is(operation->event, HANDLE_EVENT);
  if (has_event && type == cudaGraphNodeTypeWaitEvent) arrput(*earlier, operation->event->recorded);
  switch (type) {
  case cudaGraphNodeTypeEmpty:
  case cudaGraphNodeTypeWaitEvent:
  case cudaGraphNodeTypeEventRecord:
  case cudaGraphNodeTypeGraph: {
    Work *marker = work_join(*earlier, arrlenu(*earlier), unfolding->parent);
    if (has_event && type == cudaGraphNodeTypeEventRecord) event_set(operation->event, marker);
    if (type != cudaGraphNodeTypeGraph) return marker;
    Work *end = unfold(operation->graph, marker, unfolding);
    work_release(marker);
    return end;
  }
  default: {
    Operation clone = operation_clone(operation);
    Task *task = task_create(&clone, unfolding->stream);
    if (type == cudaGraphNodeTypeKernel) take_early_edges(task, node, earlier, unfolding->parent);
    work_submit(&task->work, *earlier, arrlenu(*earlier), unfolding->parent);
    return &task->work;
  }
  }
}

// Returns a marker for the graph's end.
static Work *unfold(const Graph *graph, Work *start, const Unfolding *unfolding) {
  work_retain(start);
  for (size_t i = 0; i < arrlenu(graph->conditions); i++) {
    Work *reset = work_create(sizeof(ConditionReset), WORK_INLINE, reset_condition);
    ((ConditionReset *)reset)->handle = graph->conditions[i];
    chain(&start, reset, unfolding);
  }
  size_t count = arrlenu(graph->nodes);
  Work **works = (Work **)allocate_zeroed(count + 1, sizeof *works);
  works[count] = start;
  Node **sorted = graph_sort(graph);
  Work **earlier = nullptr;
  for (size_t i = 0; i < arrlenu(sorted); i++) {
    const Node *node = sorted[i];
    size_t dependencies = arrlenu(node->dependencies);
    arrsetlen(earlier, dependencies ?: 1);
    earlier[0] = start;
    for (size_t k = 0; k < dependencies; k++) earlier[k] = works[node->dependencies[k]->index];
    works[node->index] = unfold_node(node, &earlier, unfolding);
  }
  Work *end = work_join(works, count + 1, unfolding->parent);
  for (size_t i = 0; i <= count; i++) work_release(works[i]);
  arrfree(earlier);
  arrfree(sorted);
  free((void *)works);
  return end;
}

// Submits the body that the condition selects, as children of the task.
static void run_conditional(Task *task) {
  if (!task_is_live(task)) return;
  Conditional *conditional = &task->operation.conditional;
  unsigned value = condition_value(conditional->handle);
  size_t choice = conditional->type == cudaGraphCondTypeSwitch ? value : !value;
  if (choice >= arrlenu(conditional->bodies)) return;
  // All rounds of a loop are children of its first, so that each is freed when it ends.
  Unfolding unfolding = {task->work.order.stream, task->repeats ? task->work.parent : &task->work};
  Work *latest =
      unfold(conditional->bodies[choice], task->repeats ? &task->work : nullptr, &unfolding);
  if (conditional->type == cudaGraphCondTypeWhile) {
    Task *again = task_create(&task->operation, unfolding.stream);
    again->repeats = true;
    conditional->bodies = nullptr;
    chain(&latest, &again->work, &unfolding);
  }
  work_release(latest);
}

static void own_bodies(Operation *copy) {
  Graph **bodies = copy->conditional.bodies;
  copy->conditional.bodies = nullptr;
  for (size_t i = 0; i < arrlenu(bodies); i++)
    arrput(copy->conditional.bodies, graph_clone(bodies[i]));
}

static void clear_bodies(Operation *operation) {
  for (size_t i = 0; i < arrlenu(operation->conditional.bodies); i++)
    graph_destroy(operation->conditional.bodies[i]);
  arrfree(operation->conditional.bodies);
}

const OperationKind CONDITIONAL_OPERATION = {"conditional",     cudaGraphNodeTypeConditional,
                                             WORK_INLINE,       .run = run_conditional,
                                             .own = own_bodies, .clear = clear_bodies};

// A node that lies on a cycle, or null.
static Node *find_cycle(const Graph *graph) {
  Node **sorted = graph_sort(graph);
  size_t count = arrlenu(graph->nodes), first = 0;
  bool *is_sorted = allocate_zeroed(count + 1, sizeof *is_sorted);
  for (size_t i = 0; i < arrlenu(sorted); i++) is_sorted[sorted[i]->index] = true;
  while (is_sorted[first]) first++;
  // This is the way that the sort took, so it ends in the cycle and stays there.
  Node *node = first < count ? graph->nodes[first] : nullptr;
  for (size_t step = 0; node && step < count; step++) {
    Node **dependency = node->dependencies;
    while (is_sorted[(*dependency)->index]) dependency++;
    node = *dependency;
  }
  free(is_sorted);
  arrfree(sorted);
  return node;
}

// Bodies of conditional nodes, and graphs for launch on the device, may hold only a device's work.
static cudaGraphInstantiateResult check_nodes(const Graph *graph, bool restricted, Node **culprit) {
  if ((*culprit = find_cycle(graph))) return cudaGraphInstantiateInvalidStructure;
  unsigned forbidden = MEMORY_NODE_TYPES | 1 << cudaGraphNodeTypeHost |
                       1 << cudaGraphNodeTypeWaitEvent | 1 << cudaGraphNodeTypeEventRecord;
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    const Operation *operation = &graph->nodes[i]->operation;
    if (restricted && (forbidden >> operation_type(operation) & 1)) {
      *culprit = graph->nodes[i];
      return cudaGraphInstantiateNodeOperationNotSupported;
    }
    size_t count;
    Graph *const *inner = operation_graphs(operation, &count);
    for (size_t k = 0; k < count; k++) {
      bool is_body = operation_type(operation) == cudaGraphNodeTypeConditional;
      cudaGraphInstantiateResult result = check_nodes(inner[k], restricted || is_body, culprit);
      if (result) return result;
    }
  }
  return cudaGraphInstantiateSuccess;
}

cudaGraphInstantiateResult graph_exec_check(const Graph *graph, bool for_device, Node **culprit) {
  unsigned work = 1 << cudaGraphNodeTypeKernel | 1 << cudaGraphNodeTypeMemcpy |
                  1 << cudaGraphNodeTypeMemset | 1 << ROUTINE_NODE_TYPE;
  cudaGraphInstantiateResult result = check_nodes(graph, for_device, culprit);
  return !result && for_device && !graph_contains(graph, work) ? cudaGraphInstantiateError : result;
}

// Follows, in the order of the host's calls, which graph memory will be allocated.
// False if an earlier launch's allocation is yet to be freed.
static bool track_memory(const Graph *graph, bool frees_on_launch) {
  Node **sorted = graph_sort(graph);
  bool valid = true;
  for (size_t i = 0; i < arrlenu(sorted) && valid; i++) {
    const Operation *operation = &sorted[i]->operation;
    if (operation_type(operation) == cudaGraphNodeTypeGraph)
      valid = track_memory(operation->graph, frees_on_launch);
    if (!(MEMORY_NODE_TYPES >> operation_type(operation) & 1)) continue;
    bool frees = operation_type(operation) == cudaGraphNodeTypeMemFree;
    valid = operation->allocation->free_is_queued != frees || (!frees && frees_on_launch);
    if (valid) operation->allocation->free_is_queued = frees;
  }
  arrfree(sorted);
  return valid;
}

typedef struct GraphHold {
  Work work;
  Graph *graph;
} GraphHold;

static void release_hold(Work *work) { graph_destroy(((GraphHold *)work)->graph); }

// Keeps the graph's user objects alive until the launch has ended.
static void hold_user_objects(const Graph *graph, Work **end, const Unfolding *unfolding) {
  Graph holder = {};
  graph_share_user_objects(&holder, graph);
  if (!holder.user_objects) return;
  Work *hold = work_create(sizeof(GraphHold), WORK_INLINE, release_hold);
  *(((GraphHold *)hold)->graph = graph_create()) = holder;
  chain(end, hold, unfolding);
}

static void note_issue(const Graph *graph) {
  for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
    const Operation *operation = &graph->nodes[i]->operation;
    if (!graph->nodes[i]->disabled) limits_note_issue(operation);
    size_t count;
    Graph *const *inner = operation_graphs(operation, &count);
    for (size_t k = 0; k < count; k++) note_issue(inner[k]);
  }
}

cudaError_t graph_exec_launch(GraphExec *exec, Stream *stream) {
  const Graph *graph = exec->graph;
  if (graph_contains(graph, MEMORY_NODE_TYPES) &&
      !track_memory(graph, exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch))
    return call_fails(
        cudaErrorInvalidValue,
        "free the graph's memory once for each launch that allocates it, or instantiate with "
        "cudaGraphInstantiateFlagAutoFreeOnLaunch",
        "the graph allocates memory that is still allocated, or frees some that is not");
  note_issue(graph);
  Unfolding unfolding = {.stream = stream->id};
  Work *end = unfold(graph, stream_mark(stream, exec->last_launch), &unfolding);
  hold_user_objects(graph, &end, &unfolding);
  work_assign(&exec->last_launch, end);
  stream_set_last(stream, end);
  work_release(end);
  return cudaSuccess;
}

// Managed memory passes for the host's and for any device's, and so does memory that has gone.
static bool is_same_place(const Region *was, const Region *is) {
  const Region *regions[] = {was, is};
  const Device *owners[2] = {};
  for (int i = 0; i < 2; i++) {
    if (regions[i]->address && !regions[i]->object) continue;
    const Allocation *allocation = allocation_or_reservation_at((void *)regions[i]->address);
    if (!allocation || allocation->object->kind == OBJECT_MANAGED) return true;
    if (!object_is_on_host(allocation->object)) owners[i] = allocation->device;
  }
  return owners[0] == owners[1];
}

bool graph_exec_can_change(const Operation *was, const Operation *is) {
  if (operation_type(is) == cudaGraphNodeTypeMemcpy) {
    const Copy *old = &was->copy, *new = &is->copy;
    return is_same_place(&old->to, &new->to) && is_same_place(&old->from, &new->from) &&
           !old->parameters.dstArray == !new->parameters.dstArray &&
           !old->parameters.srcArray == !new->parameters.srcArray;
  }
  if (operation_type(is) != cudaGraphNodeTypeMemset) return true;
  const Fill *old = &was->fill, *new = &is->fill;
  bool same_rows = old->size.width == new->size.width && old->to.row_pitch == new->to.row_pitch &&
                   old->element_bytes == new->element_bytes;
  return is_same_place(&old->to, &new->to) && old->size.height == new->size.height &&
         (new->size.height == 1 || same_rows);
}

static cudaGraphExecUpdateResultInfo compare(const Graph *old, const Graph *new) {
  typedef cudaGraphExecUpdateResultInfo Result;
  if (arrlen(old->nodes) != arrlen(new->nodes))
    return (Result){.result = cudaGraphExecUpdateErrorTopologyChanged};
  for (size_t i = 0; i < arrlenu(new->nodes); i++) {
    const Node *before = old->nodes[i];
    Node *after = new->nodes[i];
    if (arrlen(before->dependencies) != arrlen(after->dependencies))
      return (Result){cudaGraphExecUpdateErrorTopologyChanged, after, nullptr};
    for (size_t k = 0; k < arrlenu(after->dependencies); k++)
      if (before->dependencies[k]->index != after->dependencies[k]->index ||
          memcmp(&before->edges[k], &after->edges[k], sizeof *after->edges) != 0)
        return (Result){cudaGraphExecUpdateErrorTopologyChanged, after, after->dependencies[k]};
    const Operation *was = &before->operation, *is = &after->operation;
    if (was->kind != is->kind)
      return (Result){cudaGraphExecUpdateErrorNodeTypeChanged, after, nullptr};
    if (operation_type(is) == cudaGraphNodeTypeKernel &&
        was->kernel.cooperative != is->kernel.cooperative)
      return (Result){cudaGraphExecUpdateErrorAttributesChanged, after, nullptr};
    size_t old_count, new_count;
    Graph *const *old_inner = operation_graphs(was, &old_count);
    Graph *const *new_inner = operation_graphs(is, &new_count);
    if (old_count != new_count || !graph_exec_can_change(was, is))
      return (Result){cudaGraphExecUpdateErrorParametersChanged, after, nullptr};
    for (size_t k = 0; k < new_count; k++) {
      Result inner = compare(old_inner[k], new_inner[k]);
      if (inner.result) return inner;
    }
  }
  return (Result){.result = cudaGraphExecUpdateSuccess};
}

// The program goes on naming nodes by the graph that it instantiated.
static void inherit_identity(Graph *new, const Graph *old) {
  for (size_t i = 0; i < arrlenu(new->nodes); i++) {
    new->nodes[i]->original = old->nodes[i]->original;
    new->nodes[i]->disabled = old->nodes[i]->disabled;
    size_t count;
    Graph *const *old_inner = operation_graphs(&old->nodes[i]->operation, &count);
    Graph *const *new_inner = operation_graphs(&new->nodes[i]->operation, &count);
    for (size_t k = 0; k < count; k++) inherit_identity(new_inner[k], old_inner[k]);
  }
}

cudaGraphExecUpdateResultInfo graph_update(Graph **instance, const Graph *graph) {
  cudaGraphExecUpdateResultInfo result = compare(*instance, graph);
  if (result.result) return result;
  Graph *updated = graph_clone(graph);
  inherit_identity(updated, *instance);
  graph_destroy(*instance);
  *instance = updated;
  return result;
}
