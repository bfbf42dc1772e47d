// Instantiated graphs: launching and updating them, and their conditional nodes.
#pragma once

#include "runtime/graph/graph.h"

struct CUgraphExec_st {
  Graph *graph;  // a private clone
  Graph *source; // may since have been destroyed
  unsigned long long flags;
  Work *last_launch;
};

// These need the API lock.

// On failure it gives a node that is at fault, unless the graph as a whole is.
cudaGraphInstantiateResult graph_exec_check(const Graph *graph, bool for_device, Node **culprit);
cudaError_t graph_exec_launch(GraphExec *exec, Stream *stream);
// Whether an instantiated operation may be replaced by this other one of its type.
bool graph_exec_can_change(const Operation *was, const Operation *is);
// Gives a graph exec's graph the parameters of another of the same shape.
cudaGraphExecUpdateResultInfo graph_update(Graph **instance, const Graph *graph);

extern const OperationKind CONDITIONAL_OPERATION;
