// The rules of stream capture: how streams join and leave one, and what invalidates it.
#include "runtime/graph/capture.h"

#include "interp/base/containers.h"

static Capture **captures;

static void remove_stream(Stream *stream);

static void join(Capture *capture, Stream *stream) {
  stream->capture = capture;
  stream->leave_capture = remove_stream;
  arrput(capture->streams, stream);
}

static void leave(Stream *stream) {
  stream->capture = nullptr;
  arrfree(stream->frontier);
  arrfree(stream->frontier_edges);
}

cudaError_t capture_begin(Stream *stream, enum cudaStreamCaptureMode mode, Graph *graph,
                          Node *const *dependencies, size_t count) {
  static uint64_t last_id;
  if ((unsigned)mode > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
  if (!stream->id) return cudaErrorStreamCaptureUnsupported;
  if (stream->capture) return cudaErrorIllegalState;
  Capture *capture = allocate_zeroed(1, sizeof *capture);
  *capture = (Capture){.id = ++last_id,
                       .graph = graph ?: graph_publish(graph_create()),
                       .owns_graph = !graph,
                       .mode = mode,
                       .thread = host_thread(),
                       .first_new_node = graph ? arrlenu(graph->nodes) : 0};
  arrput(captures, capture);
  join(capture, stream);
  capture_extend_frontier(stream, dependencies, count);
  return cudaSuccess;
}

// Whether the work of every other stream leads to the first one's.
static bool is_joined(const Capture *capture) {
  bool *reached = allocate_zeroed(arrlenu(capture->graph->nodes), sizeof *reached);
  Node **pending = nullptr;
  const Stream *origin = capture->streams[0];
  for (size_t i = 0; i < arrlenu(origin->frontier); i++) arrput(pending, origin->frontier[i]);
  for (size_t i = 0; i < arrlenu(capture->dropped); i++) arrput(pending, capture->dropped[i]);
  while (arrlen(pending)) {
    const Node *node = arrpop(pending);
    if (reached[node->index]) continue;
    reached[node->index] = true;
    for (size_t i = 0; i < arrlenu(node->dependencies); i++) arrput(pending, node->dependencies[i]);
  }
  bool joined = true;
  for (size_t i = 1; i < arrlenu(capture->streams); i++) {
    Node **frontier = capture->streams[i]->frontier;
    for (size_t k = 0; k < arrlenu(frontier); k++)
      joined &= reached[frontier[k]->index] || frontier[k]->index < capture->first_new_node;
  }
  arrfree(pending);
  free(reached);
  return joined;
}

static void close_capture(Capture *capture, bool keep_graph) {
  for (size_t i = 0; i < arrlenu(capture->streams); i++) leave(capture->streams[i]);
  if (!keep_graph && capture->owns_graph) graph_destroy(capture->graph);
  size_t index = 0;
  while (captures[index] != capture) index++;
  arrdel(captures, index);
  arrfree(capture->streams);
  arrfree(capture->dropped);
  free(capture);
}

cudaError_t capture_end(Stream *stream, Graph **graph) {
  Capture *capture = stream->capture;
  if (graph) *graph = nullptr;
  if (!capture) return cudaErrorIllegalState;
  if (capture->streams[0] != stream) {
    capture->invalidated = true;
    return cudaErrorStreamCaptureUnmatched;
  }
  cudaError_t error = cudaSuccess;
  if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != host_thread())
    error = cudaErrorStreamCaptureWrongThread;
  else if (capture->invalidated)
    error = cudaErrorStreamCaptureInvalidated;
  else if (!is_joined(capture))
    error = cudaErrorStreamCaptureUnjoined;
  if (graph && !error) *graph = capture->graph;
  close_capture(capture, !error);
  return error;
}

static void remove_stream(Stream *stream) {
  Capture *capture = stream->capture;
  size_t index = 0;
  while (capture->streams[index] != stream) index++;
  if (index == 0) {
    close_capture(capture, false);
    return;
  }
  arrdel(capture->streams, index);
  leave(stream);
}

bool capture_uses_graph(const Graph *graph) {
  for (size_t i = 0; i < arrlenu(captures); i++)
    if (captures[i]->graph == graph) return true;
  return false;
}

void capture_add(Stream *stream, const Operation *operation) {
  capture_tidy_frontier(stream);
  Node *node =
      graph_add(stream->capture->graph, operation, stream->frontier, arrlenu(stream->frontier));
  node->hints = stream->hints;
  arrsetlen(stream->frontier, 1);
  stream->frontier[0] = node;
}

void capture_extend_frontier(Stream *stream, Node *const *nodes, size_t count) {
  for (size_t i = 0; i < count; i++) arrput(stream->frontier, nodes[i]);
}

void capture_tidy_frontier(Stream *stream) {
  size_t count = nodes_drop_repeats(stream->frontier, arrlenu(stream->frontier));
  if (stream->frontier) arrsetlen(stream->frontier, count);
}

void capture_record_event(Stream *stream, Event *event) {
  event_set(event, nullptr);
  capture_tidy_frontier(stream);
  event->capture_id = stream->capture->id;
  for (size_t i = 0; i < arrlenu(stream->frontier); i++)
    arrput(event->frontier, stream->frontier[i]);
}

static Capture *capture_of_event(const Event *event) {
  for (size_t i = 0; i < arrlenu(captures); i++)
    if (captures[i]->id == event->capture_id) return captures[i];
  return nullptr;
}

static cudaError_t fail(Capture *capture, cudaError_t error) {
  if (capture) capture->invalidated = true;
  return error;
}

cudaError_t capture_wait_event(Stream *stream, const Event *event) {
  Capture *source = capture_of_event(event);
  if (!source) {
    if (event->capture_id) return fail(stream->capture, cudaErrorInvalidValue);
    return event->recorded ? fail(stream->capture, cudaErrorStreamCaptureIsolation) : cudaSuccess;
  }
  if (!stream->id) return fail(source, cudaErrorStreamCaptureImplicit);
  if (stream->capture && stream->capture != source)
    return fail(source, fail(stream->capture, cudaErrorStreamCaptureMerge));
  if (!stream->capture) join(source, stream);
  capture_extend_frontier(stream, event->frontier, arrlenu(event->frontier));
  return cudaSuccess;
}

cudaError_t capture_check_event(const Event *event) {
  return event->capture_id ? fail(capture_of_event(event), cudaErrorCapturedEvent) : cudaSuccess;
}

cudaError_t capture_invalidate(Capture *capture) {
  return fail(capture, cudaErrorStreamCaptureUnsupported);
}

// A capture on one of the context's streams, or of its blocking streams.
static Capture *capture_in_context(const Context *context, bool blocking_only) {
  for (size_t i = 0; i < arrlenu(captures); i++)
    for (size_t k = 0; k < arrlenu(captures[i]->streams); k++) {
      const Stream *stream = captures[i]->streams[k];
      if (stream->context == context && !(blocking_only && (stream->flags & cudaStreamNonBlocking)))
        return captures[i];
    }
  return nullptr;
}

bool capture_blocks_legacy(const Stream *stream) {
  return !stream->id && capture_in_context(stream->context, true);
}

cudaError_t capture_check_stream(const Stream *stream) {
  if (capture_blocks_legacy(stream))
    return fail(capture_in_context(stream->context, true), cudaErrorStreamCaptureImplicit);
  bool invalidated = stream->capture && stream->capture->invalidated;
  return invalidated ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

cudaError_t capture_check_unsafe_call(void) {
  const HostThread *thread = host_thread();
  if (thread->capture_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
  cudaError_t error = cudaSuccess;
  for (size_t i = 0; i < arrlenu(captures); i++) {
    Capture *capture = captures[i];
    bool forbids = capture->thread == thread
                       ? capture->mode != cudaStreamCaptureModeRelaxed
                       : capture->mode == cudaStreamCaptureModeGlobal &&
                             thread->capture_mode == cudaStreamCaptureModeGlobal;
    if (forbids) error = capture_invalidate(capture);
  }
  return error;
}

cudaError_t capture_check_context(const Context *context) {
  Capture *capture = capture_in_context(context, false);
  return capture ? capture_invalidate(capture) : cudaSuccess;
}
