// How a library's function enters the runtime, keeps its handles, and issues its work.
#include "runtime/libraries/library.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/run/run.h"
#include "runtime/device/unsupported.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/issue.h"
#include "runtime/libraries/matrix.h"

#include <stdarg.h>
#include <stdio.h>

// An stb_ds map, which the API lock guards.
static struct {
  const void *key;
  const HandleType *value;
} *handles;

static thread_local cudaError_t entry_error;

// NVIDIA's headers rename cublasSgemm to cublasSgemm_v2, and cublasSgemm_64 to cublasSgemm_v2_64.
static const char *name_in_manual(const char *symbol) {
  const char *version = strstr(symbol, "_v2");
  if (!version) return symbol;
  char name[128];
  snprintf(name, sizeof name, "%.*s%s", (int)(version - symbol), symbol, version + strlen("_v2"));
  return intern_string(name);
}

cudaError_t library_enter(const char *name) {
  return entry_error = api_enter(name_in_manual(name), CALL_NEEDS_DEVICE);
}

// A library has its own statuses, and leaves the runtime's last error alone.
void library_leave(const cudaError_t *error) {
  cudaError_t last_error = host_thread()->last_error;
  api_leave(*error);
  host_thread()->last_error = last_error;
}

static void report_at_call(Finding finding) {
  HostStack stack;
  host_stack_capture(&stack);
  finding.location = host_stack_locate(&stack);
  finding_report(&finding);
}

int library_refuse(int status, const char *reason, ...) {
  if (!run_options()->checks) return status;
  char words[256];
  va_list values;
  va_start(values, reason);
  vsnprintf(words, sizeof words, reason, values);
  va_end(values);
  report_at_call((Finding){
      .kind = FINDING_FAILED_CALL,
      .warning = true,
      .message = format_string("%s fails with status %d: %s", host_thread()->call, status, words),
      .advice = "the call does nothing, as on a GPU: correct the argument, and check the status"});
  return status;
}

int library_lacks(int status, const char *what, ...) {
  char words[256];
  va_list values;
  va_start(values, what);
  vsnprintf(words, sizeof words, what, values);
  va_end(values);
  char *lack = format_string("%s with %s", host_thread()->call, words);
  (void)report_unsupported(lack, nullptr);
  free(lack);
  return status;
}

void *library_create(const HandleType *type) {
  const void *object = allocate_zeroed(1, type->size);
  hmput(handles, object, type);
  return (void *)object;
}

bool library_has(const HandleType *type, const void *object) {
  return hmget(handles, object) == type;
}

bool library_destroy(const HandleType *type, void *object) {
  if (!library_has(type, object)) return false;
  const void *key = object;
  (void)hmdel(handles, key);
  free(object);
  return true;
}

cudaError_t library_issue(cudaStream_t handle, Compute *compute, const void *arguments,
                          size_t size) {
  Stream *stream;
  cudaError_t error = entry_error ?: stream_use(handle, &stream);
  if (error) return error;
  if (stream->device != device_current()) return cudaErrorInvalidResourceHandle;
  Operation operation = operation_for_routine(&(Routine){.name = host_thread()->call,
                                                         .effect = ROUTINE_COMPUTES,
                                                         .compute = compute,
                                                         .arguments = (void *)arguments,
                                                         .argument_bytes = size});
  return stream_enqueue(stream, &operation);
}

cudaError_t library_issue_and_wait(cudaStream_t handle, Compute *compute, const void *arguments,
                                   size_t size) {
  Stream *stream;
  cudaError_t error = entry_error ?: stream_use(handle, &stream);
  if (error) return error;
  // A stream that is being captured cannot be waited for, and the attempt spoils the capture.
  if (!stream->capture) error = library_issue(handle, compute, arguments, size);
  return error ?: stream_synchronize(stream, true);
}

void library_await_device(void) {
  if (!entry_error && !capture_check_context(context_current()))
    streams_synchronize(context_current());
}

bool library_is_captured(cudaStream_t handle) {
  Stream *stream;
  return !entry_error && !stream_use(handle, &stream) && stream->capture;
}

bool library_host_can_use(const char *name, const void *pointer) {
  if (!address_is_on_device((uint64_t)pointer)) return true;
  report_at_call((Finding){
      .kind = FINDING_HOST_ACCESS,
      .message = format_string("%s uses argument %s on the host, but it points to device memory",
                               host_thread()->call, name),
      .advice = "pass a host pointer; or for a scalar, set the pointer mode of the device"});
  return false;
}

bool scalar_take(Scalar *scalar, const char *name, const void *pointer, DataType type,
                 bool is_on_device) {
  *scalar = (Scalar){name, is_on_device ? pointer : nullptr, .type = type};
  if (is_on_device || !pointer) return pointer;
  if (!library_host_can_use(name, pointer)) return false;
  scalar->value = number_load(type, pointer);
  return true;
}

Number scalar_value(Computation *run, const Scalar *scalar) {
  if (!scalar->on_device) return scalar->value;
  Matrix cell = vector(scalar->name, scalar->on_device, scalar->type, 1, 1);
  return matrix_use(run, &cell, READ) ? matrix_get(&cell, 0, 0) : 0;
}
