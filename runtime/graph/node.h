// The parameters that the API gives for graph nodes, turned into operations and back. The caller
// holds the API lock.
#pragma once

#include "runtime/graph/graph.h"

typedef struct cudaGraphNodeParams NodeParameters;

// The operation of a node that is to be in `graph`. Fills in the parameters that are results.
cudaError_t node_prepare(Operation *operation, Graph *graph, NodeParameters *parameters);

// For a node that is to keep its place but do something else.
cudaError_t node_update(Node *node, NodeParameters *parameters);

// The pointers within them last until the node changes.
NodeParameters node_parameters(Node *node);
