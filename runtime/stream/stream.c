// The order that streams give to work, with the rules of the legacy and per-thread default streams.
#include "runtime/stream/stream.h"

#include "interp/base/containers.h"
#include "runtime/device/handle.h"
#include "runtime/graph/capture.h"
#include "runtime/queue/wait.h"

#include <pthread.h>

static const Hints DEFAULT_HINTS = {.synchronization = cudaSyncPolicyAuto};

static bool is_blocking(const Stream *stream) { return !(stream->flags & cudaStreamNonBlocking); }

Stream *stream_create(Device *device, unsigned flags) {
  static uint64_t last_id;
  Stream *stream = allocate_zeroed(1, sizeof *stream);
  *stream = (Stream){.id = ++last_id, .device = device, .flags = flags, .hints = DEFAULT_HINTS};
  arrput(device->streams, stream);
  return stream;
}

Stream *stream_legacy(Device *device) {
  if (!device->legacy_stream) {
    device->legacy_stream = allocate_zeroed(1, sizeof(Stream));
    *device->legacy_stream = (Stream){.device = device, .hints = DEFAULT_HINTS};
  }
  return device->legacy_stream;
}

void stream_destroy(Stream *stream) {
  Device *device = stream->device;
  if (stream->capture) capture_remove_stream(stream);
  if (stream->last) {
    Work **retired = is_blocking(stream) ? &device->retired_blocking : &device->retired_unblocking;
    Work *both = work_join((Work *[]){*retired, stream->last}, 2, nullptr);
    work_release(*retired);
    *retired = both;
    work_release(stream->last);
  }
  size_t index = 0;
  while (device->streams[index] != stream) index++;
  arrdel(device->streams, index);
  handle_remove(stream);
  free(stream);
}

static pthread_key_t thread_exit_key;

static void destroy_thread_streams(void *argument) {
  HostThread *thread = argument;
  api_lock();
  for (int i = 0; i < device_count(); i++) {
    if (thread->streams[i]) stream_destroy(thread->streams[i]);
    thread->streams[i] = nullptr;
  }
  api_unlock();
  // Other threads may be waiting for all queued work, and that now includes a marker.
  work_advance();
}

static void create_thread_exit_key(void) {
  pthread_key_create(&thread_exit_key, destroy_thread_streams);
}

static Stream *per_thread_stream(HostThread *thread) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  Stream **stream = &thread->streams[thread->device];
  if (!*stream) {
    *stream = stream_create(device_current(), cudaStreamDefault);
    pthread_once(&once, create_thread_exit_key);
    pthread_setspecific(thread_exit_key, thread);
  }
  return *stream;
}

cudaError_t stream_find(cudaStream_t handle, Stream **stream) {
  HostThread *thread = host_thread();
  if (handle == cudaStreamPerThread || (!handle && thread->per_thread_default))
    *stream = per_thread_stream(thread);
  else if (!handle || handle == cudaStreamLegacy)
    *stream = stream_legacy(device_current());
  else if (handle_is(handle, HANDLE_STREAM))
    *stream = handle;
  else
    return cudaErrorInvalidResourceHandle;
  return cudaSuccess;
}

cudaError_t stream_use(cudaStream_t handle, Stream **stream) {
  return stream_find(handle, stream) ?: capture_check_stream(*stream);
}

// What the legacy stream waits for; or, with `all`, the whole device. An stb_ds array.
static Work **device_frontier(Device *device, bool all) {
  Work **frontier = nullptr;
  arrput(frontier, stream_legacy(device)->last);
  arrput(frontier, device->retired_blocking);
  if (all) arrput(frontier, device->retired_unblocking);
  for (size_t i = 0; i < arrlenu(device->streams); i++)
    if (all || is_blocking(device->streams[i])) arrput(frontier, device->streams[i]->last);
  return frontier;
}

void stream_append(Stream *stream, Work *work, Work *also) {
  Device *device = stream->device;
  if (!stream->id && arrlen(device->streams)) {
    Work **earlier = device_frontier(device, false);
    arrput(earlier, also);
    work_submit(work, earlier, arrlenu(earlier), nullptr);
    arrfree(earlier);
  } else {
    Work *implicit = stream->id ? stream_legacy(device)->last : device->retired_blocking;
    Work *earlier[] = {stream->last, also, is_blocking(stream) ? implicit : nullptr};
    work_submit(work, earlier, COUNT_OF(earlier), nullptr);
  }
  work_assign(&stream->last, work);
}

Work *stream_mark(Stream *stream, Work *also) {
  Work *marker = work_create(sizeof *marker, WORK_MARKER, nullptr);
  stream_append(stream, marker, also);
  work_release(marker);
  return marker;
}

cudaError_t stream_enqueue(Stream *stream, Operation *operation) {
  if (operation->type == cudaGraphNodeTypeKernel && operation->device != stream->device) {
    operation_clear(operation);
    return cudaErrorInvalidResourceHandle;
  }
  operation->device = stream->device;
  if (stream->capture) {
    capture_add(stream, operation);
    return cudaSuccess;
  }
  Task *task = task_create(operation, stream->id);
  stream_append(stream, &task->work, nullptr);
  work_release(&task->work);
  return cudaSuccess;
}

cudaError_t stream_enqueue_on(cudaStream_t handle, Operation *operation) {
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (!error) return stream_enqueue(stream, operation);
  operation_clear(operation);
  return error;
}

static cudaError_t synchronize_frontier(Device *device, bool all, bool wait) {
  Work **frontier = device_frontier(device, all);
  Work *pending = nullptr;
  if (wait) {
    pending = work_join(frontier, arrlenu(frontier), nullptr);
  } else {
    // A poll must not queue a marker each time round.
    for (size_t i = 0; i < arrlenu(frontier) && !pending; i++)
      if (frontier[i] && !frontier[i]->done) pending = work_retain(frontier[i]);
  }
  arrfree(frontier);
  if (!pending) return synchronize_frontier(device, all, true);
  cudaError_t error = wait ? device_wait(device, pending) : device_query(device, pending);
  work_release(pending);
  return wait || error ? error : synchronize_frontier(device, all, false);
}

cudaError_t stream_synchronize(Stream *stream, bool wait) {
  if (stream->capture) return capture_invalidate(stream->capture);
  if (!stream->id) return synchronize_frontier(stream->device, false, wait);
  return (wait ? device_wait : device_query)(stream->device, stream->last);
}

cudaError_t streams_synchronize(Device *device) { return synchronize_frontier(device, true, true); }

cudaError_t streams_synchronize_users(uint32_t devices) {
  for (int i = 0; i < device_count(); i++)
    if (devices >> i & 1) streams_synchronize(device_at(i));
  return device_current()->sticky_error;
}

void streams_enqueue_after_all(Device *device, const Operation *operation) {
  Work **earlier = device_frontier(device, true);
  Task *task = task_create(operation, 0);
  work_submit(&task->work, earlier, arrlenu(earlier), nullptr);
  work_release(&task->work);
  arrfree(earlier);
}

void streams_reset(Device *device) {
  Stream **streams = (Stream **)handles_of_device(HANDLE_STREAM, device->index);
  for (size_t i = 0; i < arrlenu(streams); i++) stream_destroy(streams[i]);
  arrfree(streams);
  Event **events = (Event **)handles_of_device(HANDLE_EVENT, device->index);
  for (size_t i = 0; i < arrlenu(events); i++) event_destroy(events[i]);
  arrfree(events);
}

void event_set(Event *event, Work *work) {
  work_assign(&event->recorded, work);
  event->capture_id = 0;
  arrfree(event->frontier);
}

cudaError_t event_record(Event *event, cudaStream_t handle) {
  Stream *stream;
  cudaError_t error = stream_use(handle, &stream);
  if (error) return error;
  if (!handle_is(event, HANDLE_EVENT) || event->device != stream->device)
    return cudaErrorInvalidResourceHandle;
  if (stream->capture)
    capture_record_event(stream, event);
  else
    event_set(event, stream_mark(stream, nullptr));
  return cudaSuccess;
}

void event_destroy(Event *event) {
  event_set(event, nullptr);
  handle_remove(event);
  free(event);
}
