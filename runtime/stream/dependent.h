// Kernels that may start before an earlier one has ended: programmatic dependent launches, and
// launch completion events. cusim runs them in turn, and tells the race check what a GPU may do.
// The caller holds the API lock, or owns the task.
#pragma once

#include "runtime/stream/stream.h"

// A dependency on a kernel that has been submitted, in the terms of a graph's edge.
struct EarlyEdge {
  Work *kernel;
  cudaGraphEdgeData data;
};

// That of cudaLaunchAttributeProgrammaticStreamSerialization.
static const cudaGraphEdgeData PROGRAMMATIC_EDGE = {
    .from_port = cudaGraphKernelNodePortProgrammatic, .type = cudaGraphDependencyTypeProgrammatic};

// Appends the edge to an stb_ds array, which then holds the kernel. False if it is as good as an
// ordinary dependency, or no check would tell it from one.
bool early_edges_add(EarlyEdge **edges, Work *kernel, cudaGraphEdgeData data);
void early_edges_free(EarlyEdge **edges);

// Makes the stream wait for an event that has been recorded.
void dependent_await_event(Stream *stream, const Event *event);

// Gives the task of a kernel, just before it is appended, the early edges that its stream has for
// it. `implicit` is what the rules of the default stream make it wait for.
void dependent_take_edges(Task *task, Stream *stream, Work *implicit);

// As the task runs, and as it ends.
void dependent_describe(Task *task);
void dependent_release(Task *task);
