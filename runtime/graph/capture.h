// Stream capture: recording the operations of some streams as a graph. The caller holds the API
// lock.
#pragma once

#include "runtime/graph/graph.h"

typedef struct SideWork SideWork;

struct Capture {
  uint64_t id;
  Graph *graph;
  bool owns_graph, invalidated, invalidated_by_library;
  enum cudaStreamCaptureMode mode;
  const HostThread *thread;
  Stream **streams;      // stb_ds array; the first began it
  size_t first_new_node; // those before it were in the graph already
  Node **dropped; // stb_ds array: what the program took out of a frontier, which needs no join
  HostStack begun_at, invalidated_at;
  SideWork *side_work; // belongs to escape.c
};

// Into a new graph when `graph` is null.
cudaError_t capture_begin(Stream *stream, enum cudaStreamCaptureMode mode, Graph *graph);
cudaError_t capture_end(Stream *stream, Graph **graph);
bool capture_uses_graph(const Graph *graph);
// The latest that the calling thread has begun in this context, or null.
Capture *capture_of_thread(const Context *context);

// Takes over the operation.
void capture_add(Stream *stream, const Operation *operation);
// A frontier may name a node more than once, until it is tidied. The edges may be null.
void capture_extend_frontier(Stream *stream, Node *const *nodes, const cudaGraphEdgeData *edges,
                             size_t count);
void capture_tidy_frontier(Stream *stream);

void capture_record_event(Stream *stream, Event *event);
// For a stream that is capturing, or an event that was recorded in a capture.
cudaError_t capture_wait_event(Stream *stream, const Event *event);
// The error for waiting for or querying the event on the host.
cudaError_t capture_check_event(const Event *event);

// Returns cudaErrorStreamCaptureUnsupported.
cudaError_t capture_invalidate(Capture *capture);

// Whether using this legacy stream would depend on a stream that is capturing.
bool capture_blocks_legacy(const Stream *stream);
// These return the error for using a stream, for a call that a graph cannot replay (cudaMalloc,
// or a wait for an event or a stream), and for waiting for a whole context. An error invalidates
// the captures concerned.
cudaError_t capture_check_stream(const Stream *stream);
cudaError_t capture_check_unsafe_call(void);
cudaError_t capture_check_context(const Context *context);
