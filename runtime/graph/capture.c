// The rules of stream capture: how streams join and leave one, and what invalidates it.
#include "runtime/graph/capture.h"

#include "interp/base/containers.h"
#include "runtime/device/failed_call.h"
#include "runtime/graph/escape.h"
#include "runtime/stream/dependent.h"

static Capture **captures;

static void remove_stream(Stream *stream);

typedef struct CaptureRefusal {
  cudaError_t error;
  const char *reason, *advice;
} CaptureRefusal;

static const CaptureRefusal REFUSALS[] = {
    {cudaErrorStreamCaptureUnsupported,
     "it is not allowed while a stream is being captured, and spoils the capture",
     "make the call before the capture or after it; within it, use stream-ordered calls such as "
     "cudaMallocAsync and cudaMemcpyAsync, and do not wait"},
    {cudaErrorStreamCaptureImplicit,
     "it uses the default stream, which would have to wait for a stream that is being captured, "
     "and spoils the capture",
     "use the call's Async form in the capturing stream, or make the call outside the capture"},
    {cudaErrorStreamCaptureIsolation,
     "a capturing stream cannot wait for an event that was recorded outside its capture",
     "make the other stream join first, by waiting for an event recorded in the capture"},
    {cudaErrorStreamCaptureMerge, "it would join two separate captures",
     "begin the capture in one stream only: the others join it by waiting for its events"},
    {cudaErrorStreamCaptureUnmatched, "the capture was begun in another stream",
     "end it in the stream that began it"},
    {cudaErrorStreamCaptureWrongThread, "the capture was begun by another thread",
     "end it in that thread, or begin it with cudaStreamCaptureModeRelaxed"},
    {cudaErrorStreamCaptureUnjoined, "a stream that joined the capture has not joined back",
     "record an event after its last work, and make the first stream wait for that"},
    {cudaErrorCapturedEvent, "the event was last recorded in a capture, so it stands for no work",
     "record it outside the capture, around cudaGraphLaunch"},
    {cudaErrorInvalidValue, "the event was last recorded in a capture that has ended",
     "record it again first"},
};

// Invalidates the capture, which may be null, and says why the call fails.
static cudaError_t fail(Capture *capture, cudaError_t error) {
  for (const CaptureRefusal *each = REFUSALS; each < REFUSALS + COUNT_OF(REFUSALS); each++)
    if (each->error == error) call_fails(error, each->advice, "%s", each->reason);
  if (!capture) return error;
  call_failure_add_note(&capture->begun_at, "the capture begins here");
  if (capture->invalidated) return error;
  capture->invalidated = true;
  capture->invalidated_by_library =
      !host_thread()->in_driver && !strstr(host_thread()->call, "cuda");
  host_stack_capture(&capture->invalidated_at);
  return error;
}

// The program has seen the error of the call that did it, or is warned of that one. Only a host
// library's status is not followed.
static cudaError_t refuse_invalidated(const Capture *capture) {
  cudaError_t error =
      call_fails(cudaErrorStreamCaptureInvalidated,
                 "a call that allocates, or returns a result to the host, cannot be captured",
                 "a library's call has spoilt the capture");
  call_failure_add_note(&capture->invalidated_at, "that call is here");
  call_may_fail_in_turn(error);
  return capture->invalidated_by_library ? error : call_fails_quietly(error);
}

static void join(Capture *capture, Stream *stream) {
  stream->capture = capture;
  stream->leave_capture = remove_stream;
  arrput(capture->streams, stream);
}

static void leave(Stream *stream) {
  stream->capture = nullptr;
  stream->last_captured = nullptr;
  arrfree(stream->frontier);
  arrfree(stream->frontier_edges);
}

cudaError_t capture_begin(Stream *stream, enum cudaStreamCaptureMode mode, Graph *graph) {
  static uint64_t last_id;
  if ((unsigned)mode > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
  if (!stream->id)
    return call_fails(cudaErrorStreamCaptureUnsupported, "capture a stream from cudaStreamCreate",
                      "the default stream cannot be captured");
  if (stream->capture)
    return call_fails(cudaErrorIllegalState, "call cudaStreamEndCapture first",
                      "the stream is already being captured");
  Capture *capture = allocate_zeroed(1, sizeof *capture);
  *capture = (Capture){.id = ++last_id,
                       .graph = graph ?: graph_publish(graph_create()),
                       .owns_graph = !graph,
                       .mode = mode,
                       .thread = host_thread(),
                       .first_new_node = graph ? arrlenu(graph->nodes) : 0};
  host_stack_capture(&capture->begun_at);
  arrput(captures, capture);
  join(capture, stream);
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
  escape_end_capture(capture, keep_graph);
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
  if (!capture)
    return call_may_fail_in_turn(call_fails(cudaErrorIllegalState,
                                            "call cudaStreamBeginCapture first",
                                            "the stream is not being captured"));
  if (capture->streams[0] != stream) return fail(capture, cudaErrorStreamCaptureUnmatched);
  cudaError_t error = cudaSuccess;
  if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != host_thread())
    error = fail(capture, cudaErrorStreamCaptureWrongThread);
  else if (capture->invalidated)
    error = refuse_invalidated(capture);
  else if (!is_joined(capture))
    error = fail(capture, cudaErrorStreamCaptureUnjoined);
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

Capture *capture_of_thread(const Context *context) {
  for (size_t i = arrlenu(captures); i--;)
    if (captures[i]->thread == host_thread() && captures[i]->streams[0]->context == context)
      return captures[i];
  return nullptr;
}

static void shorten_frontier(Stream *stream, size_t count) {
  if (!stream->frontier) return;
  arrsetlen(stream->frontier, count);
  arrsetlen(stream->frontier_edges, count);
}

void capture_add(Stream *stream, const Operation *operation) {
  bool is_kernel = operation_type(operation) == cudaGraphNodeTypeKernel;
  if (is_kernel && operation->kernel.may_start_early && arrlen(stream->frontier) &&
      stream->frontier[0] == stream->last_captured &&
      node_type(stream->last_captured) == cudaGraphNodeTypeKernel)
    stream->frontier_edges[0] = PROGRAMMATIC_EDGE;
  capture_tidy_frontier(stream);
  Node *node = graph_add(stream->capture->graph, operation, stream->frontier,
                         is_kernel ? stream->frontier_edges : nullptr, arrlenu(stream->frontier));
  node->hints = stream->hints;
  shorten_frontier(stream, 0);
  capture_extend_frontier(stream, &node, nullptr, 1);
  stream->last_captured = node;
}

void capture_extend_frontier(Stream *stream, Node *const *nodes, const cudaGraphEdgeData *edges,
                             size_t count) {
  for (size_t i = 0; i < count; i++) {
    arrput(stream->frontier, nodes[i]);
    arrput(stream->frontier_edges, edge_at(edges, i));
  }
}

void capture_tidy_frontier(Stream *stream) {
  shorten_frontier(stream, nodes_drop_repeats(stream->frontier, stream->frontier_edges,
                                              arrlenu(stream->frontier)));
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
  for (size_t i = 0; i < arrlenu(event->frontier); i++)
    capture_extend_frontier(stream, &event->frontier[i], &event->edge, 1);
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
  return invalidated ? refuse_invalidated(stream->capture) : cudaSuccess;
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
