// The order that streams give to work, with the rules of the legacy and per-thread default streams.
#include "runtime/stream/stream.h"

#include "interp/base/containers.h"
#include "runtime/device/handle.h"
#include "runtime/queue/wait.h"
#include "runtime/stream/dependent.h"
#include "runtime/stream/limits.h"

#include <pthread.h>

static const Hints DEFAULT_HINTS = {.synchronization = cudaSyncPolicyAuto};

static bool is_blocking(const Stream *stream) { return !(stream->flags & cudaStreamNonBlocking); }

static Stream *new_stream(Context *context, uint64_t id, unsigned flags) {
  Stream *stream = allocate_zeroed(1, sizeof *stream);
  *stream = (Stream){.id = id,
                     .device = context->device,
                     .context = context,
                     .flags = flags,
                     .hints = DEFAULT_HINTS};
  return stream;
}

Stream *stream_create(Context *context, unsigned flags) {
  static uint64_t last_id;
  return new_stream(context, ++last_id, flags);
}

Stream *stream_legacy(Context *context) {
  if (!context->legacy_stream) context->legacy_stream = new_stream(context, 0, cudaStreamDefault);
  return context->legacy_stream;
}

static void forget_early_edges(Stream *stream) {
  early_edges_free(&stream->early_edges);
  work_assign(&stream->before_early_edges, nullptr);
}

void stream_destroy(Stream *stream) {
  if (stream->capture) stream->leave_capture(stream);
  work_release(stream->last);
  forget_early_edges(stream);
  handle_remove(stream);
  free(stream);
}

static pthread_key_t thread_exit_key;

static void destroy_thread_streams(void *argument) {
  HostThread *thread = argument;
  api_lock();
  while (arrlen(thread->streams)) stream_destroy(arrpop(thread->streams));
  arrfree(thread->streams);
  api_unlock();
  // Other threads may be waiting for all queued work, and that now includes a marker.
  work_advance();
}

static void create_thread_exit_key(void) {
  pthread_key_create(&thread_exit_key, destroy_thread_streams);
}

static Stream *per_thread_stream(HostThread *thread) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  for (size_t i = arrlenu(thread->streams); i--;) {
    Stream *stream = thread->streams[i];
    if (stream->context == thread->context) return stream;
    if (stream->context->is_active) continue;
    stream_destroy(stream);
    arrdel(thread->streams, i);
  }
  pthread_once(&once, create_thread_exit_key);
  pthread_setspecific(thread_exit_key, thread);
  arrput(thread->streams, stream_create(thread->context, cudaStreamDefault));
  return arrlast(thread->streams);
}

cudaError_t stream_find(cudaStream_t handle, Stream **stream) {
  if (handle && handle != cudaStreamLegacy && handle != cudaStreamPerThread) {
    *stream = handle;
    return handle_is(handle, HANDLE_STREAM) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  }
  cudaError_t error = context_use();
  if (error) return error;
  HostThread *thread = host_thread();
  bool per_thread = handle ? handle == cudaStreamPerThread : thread->per_thread_default;
  *stream = per_thread ? per_thread_stream(thread) : stream_legacy(thread->context);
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
  forget_early_edges(stream);
  if (!stream->id) return;
  StreamGroup *group =
      is_blocking(stream) ? &stream->context->blocking : &stream->context->nonblocking;
  if (!is_listed || stream->recent_generation != group->generation) {
    if (arrlen(group->recent) == MOST_RECENT) join_group(group);
    stream->recent_generation = group->generation;
    stream->recent_index = arrlenu(group->recent);
    arrput(group->recent, nullptr);
  }
  work_assign(&group->recent[stream->recent_index], work);
}

static Work *implicit_dependency(const Stream *stream) {
  if (!stream->id) return join_group(&stream->context->blocking);
  return is_blocking(stream) ? stream_legacy(stream->context)->last : nullptr;
}

void stream_append(Stream *stream, Work *work, Work *also) {
  Work *earlier[] = {stream->last, also, implicit_dependency(stream), stream->context->awaited};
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
  limits_note_issue(operation);
  Task *task = task_create(operation, stream->id);
  if (task->work.kind == WORK_KERNEL)
    dependent_take_edges(task, stream, implicit_dependency(stream));
  stream_append(stream, &task->work, task->settled);
  work_release(&task->work);
}

// What the legacy stream waits for; or, with `all`, the whole context. Entries may be null.
typedef struct Frontier {
  Work *works[3];
} Frontier;

static Frontier frontier_of(Context *context, bool all) {
  return (Frontier){{stream_legacy(context)->last, join_group(&context->blocking),
                     all ? join_group(&context->nonblocking) : nullptr}};
}

static cudaError_t synchronize_frontier(Context *context, bool all, bool wait) {
  Device *device = context->device;
  // A poll must not queue a marker each time round. It lets go of the API lock, so it looks afresh.
  for (size_t i = 0; !wait && i < COUNT_OF((Frontier){}.works); i++) {
    Work *pending = frontier_of(context, all).works[i];
    cudaError_t error = pending && !pending->done ? device_query(device, pending) : cudaSuccess;
    if (error) return error;
  }
  Frontier frontier = frontier_of(context, all);
  Work *marker = work_join(frontier.works, COUNT_OF(frontier.works), nullptr);
  bool has_caught_up = true; // another thread may have submitted more during the polls
  for (size_t i = 0; i < COUNT_OF(frontier.works); i++)
    has_caught_up &= !frontier.works[i] || frontier.works[i]->done;
  cudaError_t error = (wait || has_caught_up ? device_wait : device_query)(device, marker);
  work_release(marker);
  return error;
}

cudaError_t stream_await(Stream *stream, bool wait) {
  if (!stream->id) return synchronize_frontier(stream->context, false, wait);
  return (wait ? device_wait : device_query)(stream->device, stream->last);
}

cudaError_t streams_synchronize(Context *context) {
  return synchronize_frontier(context, true, true);
}

cudaError_t streams_synchronize_users(uint32_t devices) {
  for (int i = 0; i < device_count(); i++) {
    if (!(devices >> i & 1)) continue;
    Work *marker = work_create(sizeof *marker, WORK_MARKER, nullptr);
    streams_submit_after_all(device_at(i), marker);
    device_wait(device_at(i), marker);
    work_release(marker);
  }
  return device_current()->sticky_error;
}

void streams_submit_after_all(Device *device, Work *work) {
  Work **earlier = nullptr;
  for (size_t i = 0; i < arrlenu(device->contexts); i++) {
    Frontier frontier = frontier_of(device->contexts[i], true);
    for (size_t k = 0; k < COUNT_OF(frontier.works); k++) arrput(earlier, frontier.works[k]);
  }
  work_submit(work, earlier, arrlenu(earlier), nullptr);
  arrfree(earlier);
}

Work *streams_join(Context *context) {
  Frontier frontier = frontier_of(context, true);
  return work_join(frontier.works, COUNT_OF(frontier.works), nullptr);
}

static void release_group(StreamGroup *group) {
  join_group(group);
  work_assign(&group->joined, nullptr);
  arrfree(group->recent);
}

void streams_release(Context *context) {
  stream_destroy(stream_legacy(context));
  context->legacy_stream = nullptr;
  release_group(&context->blocking);
  release_group(&context->nonblocking);
  work_assign(&context->awaited, nullptr);
}

void event_set(Event *event, Work *work) {
  work_assign(&event->recorded, work);
  work_assign(&event->kernel, nullptr);
  event->edge = (cudaGraphEdgeData){};
  event->capture_id = 0;
  arrfree(event->frontier);
}

void event_destroy(Event *event) {
  event_set(event, nullptr);
  handle_remove(event);
  free(event);
}
