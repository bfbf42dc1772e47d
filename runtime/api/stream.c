// Stream management, capture included.
#include "interp/base/containers.h"
#include "runtime/api/api.h"
#include "runtime/device/handle.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/issue.h"

API(cudaStreamCreateWithPriority, (cudaStream_t *, handle), (unsigned, flags), (int, priority)) {
  if (!handle || (flags & ~cudaStreamNonBlocking)) return cudaErrorInvalidValue;
  Stream *stream = *handle = stream_create(context_current(), flags);
  handle_add(stream, HANDLE_STREAM, stream->device->index);
  return hints_set(&stream->hints, cudaLaunchAttributePriority,
                   &(cudaLaunchAttributeValue){.priority = priority});
}

API(cudaStreamCreateWithFlags, (cudaStream_t *, handle), (unsigned, flags)) {
  return do_cudaStreamCreateWithPriority(handle, flags, LEAST_PRIORITY);
}

API(cudaStreamCreate, (cudaStream_t *, handle)) {
  return do_cudaStreamCreateWithFlags(handle, cudaStreamDefault);
}

API(cudaStreamDestroy, (cudaStream_t, handle)) {
  if (!handle_is(handle, HANDLE_STREAM)) return cudaErrorInvalidResourceHandle;
  stream_destroy(handle);
  return cudaSuccess;
}

API_PTSZ(cudaStreamGetPriority, (cudaStream_t, handle), (int *, priority)) {
  Stream *stream;
  return stream_find(handle, &stream) ?: API_RESULT(priority, stream->hints.priority);
}

API_PTSZ(cudaStreamGetFlags, (cudaStream_t, handle), (unsigned *, flags)) {
  Stream *stream;
  return stream_find(handle, &stream) ?: API_RESULT(flags, stream->flags);
}

API_PTSZ(cudaStreamGetDevice, (cudaStream_t, handle), (int *, device)) {
  Stream *stream;
  return stream_find(handle, &stream) ?: API_RESULT(device, stream->device->index);
}

// A legacy stream has no number of its own, so those take the odd ones from their contexts.
API_PTSZ(cudaStreamGetId, (cudaStream_t, handle), (unsigned long long *, id)) {
  Stream *stream;
  return stream_find(handle, &stream)
             ?: API_RESULT(id, stream->id ? 2 * stream->id : 2 * stream->context->id - 1);
}

API_PTSZ(cudaStreamGetAttribute, (cudaStream_t, handle), (cudaLaunchAttributeID, id),
         (cudaLaunchAttributeValue *, value)) {
  Stream *stream;
  return stream_find(handle, &stream) ?: hints_get(&stream->hints, id, value);
}

API_PTSZ(cudaStreamSetAttribute, (cudaStream_t, handle), (cudaLaunchAttributeID, id),
         (const cudaLaunchAttributeValue *, value)) {
  Stream *stream;
  return stream_find(handle, &stream) ?: hints_set(&stream->hints, id, value);
}

API_PTSZ(cudaStreamCopyAttributes, (cudaStream_t, to_handle), (cudaStream_t, from_handle)) {
  Stream *to, *from;
  cudaError_t error = stream_find(to_handle, &to) ?: stream_find(from_handle, &from);
  if (!error && to->device != from->device) error = cudaErrorNotSupported;
  if (!error) to->hints = from->hints;
  return error;
}

API_PTSZ(cudaStreamSynchronize, (cudaStream_t, handle)) {
  Stream *stream;
  return stream_use(handle, &stream) ?: capture_check_unsafe_call() ?: stream_synchronize(stream, true);
}

API_PTSZ(cudaStreamQuery, (cudaStream_t, handle)) {
  Stream *stream;
  return stream_use(handle, &stream) ?: capture_check_unsafe_call() ?: stream_synchronize(stream, false);
}

API_PTSZ(cudaStreamAddCallback, (cudaStream_t, handle), (cudaStreamCallback_t, callback),
         (void *, data), (unsigned, flags)) {
  if (!callback || flags) return cudaErrorInvalidValue;
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (error) return error;
  if (stream->capture) return capture_invalidate(stream->capture);
  Operation operation = operation_begin(&CALLBACK_OPERATION);
  operation.host = (HostCall){.stream_callback = callback, .stream = handle, .data = data};
  return stream_enqueue(stream, &operation);
}

// Host and device may always use managed memory at once, so attaching it changes nothing.
API_PTSZ(cudaStreamAttachMemAsync, (cudaStream_t, handle), (void *, pointer), (size_t, size),
         (unsigned, flags)) {
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (error) return error;
  const Allocation *allocation = allocation_at(pointer);
  bool valid_flags = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
                     (flags == cudaMemAttachSingle && stream->id);
  bool whole = allocation && allocation->object->kind == OBJECT_MANAGED &&
               (!size || size == allocation->object->size);
  return valid_flags && whole ? cudaSuccess : cudaErrorInvalidValue;
}

API_PTSZ(cudaStreamBeginCapture, (cudaStream_t, handle), (enum cudaStreamCaptureMode, mode)) {
  Stream *stream;
  return stream_find(handle, &stream) ?: capture_begin(stream, mode, nullptr);
}

API_PTSZ(cudaStreamBeginCaptureToGraph, (cudaStream_t, handle), (cudaGraph_t, graph),
         (const cudaGraphNode_t *, dependencies), (const cudaGraphEdgeData *, edges),
         (size_t, count), (enum cudaStreamCaptureMode, mode)) {
  if (!handle_is(graph, HANDLE_GRAPH) || !graph_has_nodes(graph, dependencies, count) ||
      !edges_are_valid(edges, dependencies, count, true))
    return cudaErrorInvalidValue;
  Stream *stream;
  cudaError_t error = stream_find(handle, &stream) ?: capture_begin(stream, mode, graph);
  if (!error) capture_extend_frontier(stream, dependencies, edges, count);
  return error;
}

API_PTSZ(cudaStreamEndCapture, (cudaStream_t, handle), (cudaGraph_t *, graph)) {
  Stream *stream;
  return stream_find(handle, &stream) ?: capture_end(stream, graph);
}

API_ALWAYS(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode *, mode)) {
  if (!mode || (unsigned)*mode > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
  enum cudaStreamCaptureMode previous = host_thread()->capture_mode;
  host_thread()->capture_mode = *mode;
  *mode = previous;
  return cudaSuccess;
}

API_PTSZ(cudaStreamGetCaptureInfo, (cudaStream_t, handle), (enum cudaStreamCaptureStatus *, status),
         (unsigned long long *, id), (cudaGraph_t *, graph),
         (const cudaGraphNode_t **, dependencies), (const cudaGraphEdgeData **, edges),
         (size_t *, count)) {
  if (edges && !dependencies) return cudaErrorInvalidValue;
  Stream *stream;
  cudaError_t error =
      stream_find(handle, &stream) ?: API_RESULT(status, cudaStreamCaptureStatusNone);
  if (error) return error;
  if (capture_blocks_legacy(stream)) return cudaErrorStreamCaptureImplicit;
  const Capture *capture = stream->capture;
  if (!capture) return cudaSuccess;
  *status =
      capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
  if (id) *id = capture->id;
  if (graph) *graph = capture->graph;
  capture_tidy_frontier(stream);
  if (dependencies) *dependencies = stream->frontier;
  if (count) *count = arrlenu(stream->frontier);
  if (edges) *edges = stream->frontier_edges;
  return cudaSuccess;
}

API_PTSZ(cudaStreamIsCapturing, (cudaStream_t, handle), (enum cudaStreamCaptureStatus *, status)) {
  return do_cudaStreamGetCaptureInfo(handle, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

API_PTSZ(cudaStreamUpdateCaptureDependencies, (cudaStream_t, handle),
         (cudaGraphNode_t *, dependencies), (const cudaGraphEdgeData *, edges), (size_t, count),
         (unsigned, flags)) {
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (error) return error;
  if (!stream->capture) return cudaErrorIllegalState;
  if (flags > cudaStreamSetCaptureDependencies ||
      !graph_has_nodes(stream->capture->graph, dependencies, count) ||
      !edges_are_valid(edges, dependencies, count, true))
    return cudaErrorInvalidValue;
  // The new set may be the old one's own arrays.
  Node **old = nullptr;
  cudaGraphEdgeData *old_edges = nullptr;
  if (flags == cudaStreamSetCaptureDependencies) {
    old = stream->frontier;
    for (size_t i = 0; i < arrlenu(old); i++) arrput(stream->capture->dropped, old[i]);
    stream->frontier = nullptr;
    old_edges = stream->frontier_edges;
    stream->frontier_edges = nullptr;
  }
  capture_extend_frontier(stream, dependencies, edges, count);
  arrfree(old);
  arrfree(old_edges);
  return cudaSuccess;
}
