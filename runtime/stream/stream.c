// The order that streams give to work, with the rules of the legacy and per-thread default streams.
#include "runtime/stream/stream.h"

#include "interp/base/containers.h"
#include "runtime/device/handle.h"
#include "runtime/queue/wait.h"

#include <pthread.h>

static const Hints DEFAULT_HINTS = {.synchronization = cudaSyncPolicyAuto};

static bool is_blocking(const Stream *stream) { return !(stream->flags & cudaStreamNonBlocking); }

Stream *stream_create(Device *device, unsigned flags) {
  static uint64_t last_id;
  Stream *stream = allocate_zeroed(1, sizeof *stream);
  *stream = (Stream){.id = ++last_id, .device = device, .flags = flags, .hints = DEFAULT_HINTS};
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
  if (stream->capture) stream->leave_capture(stream);
  work_release(stream->last);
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

// Returns, borrowed, a marker that follows all of the group's work; or null if it has had none.
static Work *join_group(StreamGroup *group) {
  if (!arrlen(group->recent)) return group->joined;
  arrput(group->recent, group->joined);
  group->joined = work_join(group->recent, arrlenu(group->recent), nullptr);
  while (arrlen(group->recent)) work_release(arrpop(group->recent));
  group->generation++;
  return group->joined;
}

void stream_set_last(Stream *stream, Work *work) {
  // It bounds what is kept of streams that come and go with no wait for the whole device.
  enum { MOST_RECENT = 1024 };
  bool is_listed = stream->last;
  work_assign(&stream->last, work);
  if (!stream->id) return;
  StreamGroup *group =
      is_blocking(stream) ? &stream->device->blocking : &stream->device->nonblocking;
  if (!is_listed || stream->recent_generation != group->generation) {
    if (arrlen(group->recent) == MOST_RECENT) join_group(group);
    stream->recent_generation = group->generation;
    stream->recent_index = arrlenu(group->recent);
    arrput(group->recent, nullptr);
  }
  work_assign(&group->recent[stream->recent_index], work);
}

void stream_append(Stream *stream, Work *work, Work *also) {
  Device *device = stream->device;
  Work *implicit = !stream->id           ? join_group(&device->blocking)
                   : is_blocking(stream) ? stream_legacy(device)->last
                                         : nullptr;
  Work *earlier[] = {stream->last, also, implicit};
  work_submit(work, earlier, COUNT_OF(earlier), nullptr);
  stream_set_last(stream, work);
}

Work *stream_mark(Stream *stream, Work *also) {
  Work *marker = work_create(sizeof *marker, WORK_MARKER, nullptr);
  stream_append(stream, marker, also);
  work_release(marker);
  return marker;
}

void stream_submit(Stream *stream, const Operation *operation) {
  Task *task = task_create(operation, stream->id);
  stream_append(stream, &task->work, nullptr);
  work_release(&task->work);
}

// What the legacy stream waits for; or, with `all`, the whole device. Entries may be null.
typedef struct DeviceFrontier {
  Work *works[3];
} DeviceFrontier;

static DeviceFrontier device_frontier(Device *device, bool all) {
  return (DeviceFrontier){{stream_legacy(device)->last, join_group(&device->blocking),
                           all ? join_group(&device->nonblocking) : nullptr}};
}

static cudaError_t synchronize_frontier(Device *device, bool all, bool wait) {
  // A poll must not queue a marker each time round. It lets go of the API lock, so it looks afresh.
  for (size_t i = 0; !wait && i < COUNT_OF((DeviceFrontier){}.works); i++) {
    Work *pending = device_frontier(device, all).works[i];
    cudaError_t error = pending && !pending->done ? device_query(device, pending) : cudaSuccess;
    if (error) return error;
  }
  DeviceFrontier frontier = device_frontier(device, all);
  Work *marker = work_join(frontier.works, COUNT_OF(frontier.works), nullptr);
  bool has_caught_up = true; // another thread may have submitted more during the polls
  for (size_t i = 0; i < COUNT_OF(frontier.works); i++)
    has_caught_up &= !frontier.works[i] || frontier.works[i]->done;
  cudaError_t error = (wait || has_caught_up ? device_wait : device_query)(device, marker);
  work_release(marker);
  return error;
}

cudaError_t stream_await(Stream *stream, bool wait) {
  if (!stream->id) return synchronize_frontier(stream->device, false, wait);
  return (wait ? device_wait : device_query)(stream->device, stream->last);
}

cudaError_t streams_synchronize(Device *device) { return synchronize_frontier(device, true, true); }

cudaError_t streams_synchronize_users(uint32_t devices) {
  for (int i = 0; i < device_count(); i++)
    if (devices >> i & 1) streams_synchronize(device_at(i));
  return device_current()->sticky_error;
}

void streams_submit_after_all(Device *device, Work *work) {
  DeviceFrontier frontier = device_frontier(device, true);
  work_submit(work, frontier.works, COUNT_OF(frontier.works), nullptr);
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

void event_destroy(Event *event) {
  event_set(event, nullptr);
  handle_remove(event);
  free(event);
}
