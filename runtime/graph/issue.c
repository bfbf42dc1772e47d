// Sends work to its stream, or to the graph that the stream is being captured in.
#include "runtime/graph/issue.h"

#include "runtime/device/failed_call.h"
#include "runtime/device/handle.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/escape.h"

cudaError_t stream_use(cudaStream_t handle, Stream **stream) {
  return stream_find(handle, stream) ?: capture_check_stream(*stream);
}

static cudaError_t refuse_foreign_stream(const char *other) {
  return call_fails(cudaErrorInvalidResourceHandle,
                    "a stream or an event belongs to the device that was current when it was made",
                    "the stream belongs to another device or context than %s", other);
}

cudaError_t stream_enqueue(Stream *stream, Operation *operation) {
  if (operation_type(operation) == cudaGraphNodeTypeKernel &&
      operation->context != stream->context) {
    operation_clear(operation);
    return refuse_foreign_stream("the kernel's launch");
  }
  operation->device = stream->device;
  operation->context = stream->context;
  if (stream->capture) {
    capture_add(stream, operation);
    return cudaSuccess;
  }
  escape_check_operation(stream, operation);
  stream_submit(stream, operation);
  return cudaSuccess;
}

cudaError_t stream_enqueue_on(cudaStream_t handle, Operation *operation) {
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (!error) return stream_enqueue(stream, operation);
  operation_clear(operation);
  return error;
}

cudaError_t stream_synchronize(Stream *stream, bool wait) {
  return stream->capture ? capture_invalidate(stream->capture) : stream_await(stream, wait);
}

cudaError_t event_record(Event *event, cudaStream_t handle) {
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (error) return error;
  if (!handle_is(event, HANDLE_EVENT)) return cudaErrorInvalidResourceHandle;
  if (event->context != stream->context) return refuse_foreign_stream("the event");
  if (stream->capture)
    capture_record_event(stream, event);
  else
    event_set(event, stream_mark(stream, nullptr));
  return cudaSuccess;
}
