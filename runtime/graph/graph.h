// Graphs of operations. A graph that the program can name needs the API lock; the private copies
// that graph execs and tasks hold have no handles, and need none.
#pragma once

#include "runtime/stream/stream.h"

struct CUgraphNode_st {
  Graph *graph;
  uint64_t id;       // never reused
  uint64_t original; // the id of the node that this one was cloned from
  size_t index;      // in its graph
  Operation operation;
  Hints hints;
  bool disabled;
  bool has_had_dependents;  // if not, no search for an edge from it is needed
  unsigned sightings;       // only while a list is searched for repeats
  Node **dependencies;      // stb_ds array
  cudaGraphEdgeData *edges; // stb_ds array: one for each of those
  void **arguments;         // what cudaGraphKernelNodeGetParams last gave out
};

typedef struct HeldObject {
  UserObject *object;
  uint64_t references;
} HeldObject;

struct CUgraph_st {
  Node **nodes;  // stb_ds array, in the order of creation
  bool is_named; // it and its nodes have handles
  bool is_owned; // by a node
  unsigned execs;
  HeldObject *user_objects;               // stb_ds array
  cudaGraphConditionalHandle *conditions; // stb_ds array
};

struct CUuserObject_st {
  _Atomic uint64_t references;
  cudaHostFn_t destroy;
  void *data;
};

Graph *graph_create(void);
// Gives handles to it, its nodes and the graphs within them.
Graph *graph_publish(Graph *graph);
Graph *graph_clone(const Graph *graph);
void graph_destroy(Graph *graph);

// Of an array that the program may leave out.
static inline cudaGraphEdgeData edge_at(const cudaGraphEdgeData *edges, size_t index) {
  return edges ? edges[index] : (cudaGraphEdgeData){};
}

// Whether these are distinct nodes of the graph.
bool graph_has_nodes(const Graph *graph, Node *const *nodes, size_t count);
// Whether the data, which may be null, suits edges from each of these nodes to one that is a kernel
// or is not.
bool edges_are_valid(const cudaGraphEdgeData *edges, Node *const *from, size_t count,
                     bool to_kernel);
// As the program sees it, to which a host library's call is a kernel.
enum cudaGraphNodeType node_type(const Node *node);
// Takes over the operation. The edges may be null.
Node *graph_add(Graph *graph, const Operation *operation, Node *const *dependencies,
                const cudaGraphEdgeData *edges, size_t count);
void graph_remove(Node *node);
// Replaces the node's operation with one that it takes over.
void node_set_operation(Node *node, const Operation *operation);
void node_add_dependency(Node *node, Node *dependency, cudaGraphEdgeData edge);
void node_remove_dependency(Node *node, const Node *dependency); // if it has it
// Keeps the first of each, in order, and returns how many those are. The edge of one that is
// repeated becomes an ordinary one.
size_t nodes_drop_repeats(Node **nodes, cudaGraphEdgeData *edges, size_t count);
// Its index among the node's dependencies, or -1.
ptrdiff_t node_find_dependency(const Node *node, const Node *dependency);

// The clone of a node, here or in a graph within; else null.
Node *graph_find_clone(const Graph *graph, uint64_t original);
// Whether it, or a graph within, has a node whose type has a bit in `types`.
bool graph_contains(const Graph *graph, unsigned types);

// The nodes in an order that puts dependencies first, as an stb_ds array. A cycle leaves it short.
Node **graph_sort(const Graph *graph);

// Gives `holder` a reference to each user object of the graph, and of the graphs within.
void graph_share_user_objects(Graph *holder, const Graph *graph);
// The last reference has the destructor called on the callback thread.
void user_object_release(UserObject *object, uint64_t count);

enum {
  MEMORY_NODE_TYPES = 1 << cudaGraphNodeTypeMemAlloc | 1 << cudaGraphNodeTypeMemFree,
  UNCLONABLE_NODE_TYPES = MEMORY_NODE_TYPES | 1 << cudaGraphNodeTypeConditional,
};

// The operation of a node that frees this graph memory, and is to be in `graph`.
cudaError_t graph_prepare_free(Operation *operation, const Graph *graph, const void *pointer);

extern const OperationKind GRAPH_OPERATION;

// The graphs that an operation holds.
Graph *const *operation_graphs(const Operation *operation, size_t *count);
