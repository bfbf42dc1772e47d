// Event management, and making a stream wait for an event.
#include "interp/base/containers.h"
#include "runtime/api/api.h"
#include "runtime/device/handle.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/issue.h"
#include "runtime/stream/dependent.h"

static cudaError_t check_event(const Event *event) {
  return handle_is(event, HANDLE_EVENT) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

API(cudaEventCreateWithFlags, (cudaEvent_t *, handle), (unsigned, flags)) {
  unsigned known = cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
  bool timed_across_processes =
      (flags & cudaEventInterprocess) && !(flags & cudaEventDisableTiming);
  if (!handle || (flags & ~known) || timed_across_processes) return cudaErrorInvalidValue;
  Event *event = *handle = allocate_zeroed(1, sizeof *event);
  *event = (Event){.device = device_current(), .context = context_current(), .flags = flags};
  handle_add(event, HANDLE_EVENT, event->device->index);
  return cudaSuccess;
}

API(cudaEventCreate, (cudaEvent_t *, handle)) {
  return do_cudaEventCreateWithFlags(handle, cudaEventDefault);
}

API(cudaEventDestroy, (cudaEvent_t, event)) {
  cudaError_t error = check_event(event);
  if (!error) event_destroy(event);
  return error;
}

static cudaError_t capture_as_node(Stream *stream, const OperationKind *kind, Event *event) {
  if (!stream->capture) return cudaErrorIllegalState;
  Operation operation = operation_begin(kind);
  operation.event = event;
  return stream_enqueue(stream, &operation);
}

API_PTSZ(cudaEventRecordWithFlags, (cudaEvent_t, event), (cudaStream_t, handle),
         (unsigned, flags)) {
  if (flags > cudaEventRecordExternal) return cudaErrorInvalidValue;
  if (!flags) return event_record(event, handle);
  Stream *stream;
  cudaError_t error = check_event(event) ?: stream_use(handle, &stream);
  return error ?: capture_as_node(stream, &EVENT_RECORD_OPERATION, event);
}

API_PTSZ(cudaEventRecord, (cudaEvent_t, event), (cudaStream_t, handle)) {
  return event_record(event, handle);
}

API_PTSZ(cudaStreamWaitEvent, (cudaStream_t, handle), (cudaEvent_t, event), (unsigned, flags)) {
  if (flags > cudaEventWaitExternal) return cudaErrorInvalidValue;
  Stream *stream;
  cudaError_t error = check_event(event) ?: stream_use(handle, &stream);
  if (error) return error;
  if (flags) return capture_as_node(stream, &EVENT_WAIT_OPERATION, event);
  if (stream->capture || event->capture_id) return capture_wait_event(stream, event);
  if (event->recorded) dependent_await_event(stream, event);
  return cudaSuccess;
}

static cudaError_t check_awaitable(const Event *event) {
  return check_event(event) ?: capture_check_event(event) ?: capture_check_unsafe_call();
}

API(cudaEventQuery, (cudaEvent_t, event)) {
  return check_awaitable(event) ?: device_query(event->device, event->recorded);
}

API(cudaEventSynchronize, (cudaEvent_t, event)) {
  return check_awaitable(event) ?: device_wait(event->device, event->recorded);
}

static cudaError_t check_timed(const Event *event) {
  cudaError_t error = check_event(event) ?: capture_check_event(event);
  if (error) return error;
  if (event->flags & cudaEventDisableTiming)
    return call_fails(cudaErrorInvalidResourceHandle, "create it without that flag",
                      "an event was created with cudaEventDisableTiming");
  if (event->recorded) return cudaSuccess;
  return call_may_fail_in_turn(call_fails(cudaErrorInvalidResourceHandle,
                                          "call cudaEventRecord for both events first",
                                          "an event has never been recorded"));
}

API(cudaEventElapsedTime, (float *, milliseconds), (cudaEvent_t, start), (cudaEvent_t, end)) {
  if (!milliseconds) return cudaErrorInvalidValue;
  cudaError_t error = check_timed(start) ?: check_timed(end);
  if (error) return error;
  if (start->context != end->context) return cudaErrorInvalidResourceHandle;
  Device *device = start->device;
  Work *first = work_retain(start->recorded), *last = work_retain(end->recorded);
  error = device_query(device, first) ?: device_query(device, last);
  if (!error) *milliseconds = (float)((last->finished_at - first->finished_at) * 1e3);
  work_release(first);
  work_release(last);
  return error;
}
