// Keeps each thread's refused launches until the thread asks for its last error.
#include "runtime/stream/refused_launch.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/run/run.h"
#include "runtime/stream/launch.h"

#include <pthread.h>

enum { MOST_KEPT = 100 };

typedef struct Refusal {
  HostStack launched_at;
  char *message;
  const char *advice;
  uint64_t count;
} Refusal;

typedef struct Refusals {
  Refusal *unread; // stb_ds array
} Refusals;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Refusals **all; // one for each thread that has had any
static thread_local Refusals *own;

// For a launch that breaks none of the device's limits.
static BrokenLimit explain_error(cudaError_t error) {
  switch (error) {
  case cudaErrorInvalidResourceHandle:
    return (BrokenLimit){
        .reason =
            format_string("its stream is destroyed, was never created, or is another device's"),
        .advice = "launch in a live stream, after cudaSetDevice to the device that created it"};
  case cudaErrorStreamCaptureInvalidated:
    return (BrokenLimit){
        .reason = format_string("an earlier call has spoilt the capture of its stream"),
        .advice = "check the calls since cudaStreamBeginCapture, and move the one that fails out "
                  "of the capture"};
  case cudaErrorStreamCaptureImplicit:
    return (BrokenLimit){
        .reason =
            format_string("the default stream would wait for a stream that is being captured"),
        .advice = "launch in the captured stream, as in <<<grid, block, 0, stream>>>"};
  default:
    return (BrokenLimit){.reason = format_string("%s", cudaGetErrorString(error)),
                         .advice = "call cudaGetLastError after a launch"};
  }
}

static bool is_about_capture(cudaError_t error) {
  return error == cudaErrorStreamCaptureInvalidated || error == cudaErrorStreamCaptureImplicit;
}

static Refusal describe(const KernelInstance *instance, const KernelCall *call, size_t shared_bytes,
                        cudaError_t error) {
  BrokenLimit broken = launch_broken_limit(instance, call, shared_bytes);
  if (!broken.reason || is_about_capture(error) || error == cudaErrorInvalidResourceHandle) {
    free(broken.reason);
    broken = explain_error(error);
  }
  if (!memcmp(&call->grid, &(Dim3){}, sizeof(Dim3)) &&
      !memcmp(&call->block, &(Dim3){}, sizeof(Dim3))) {
    free(broken.reason);
    broken = (BrokenLimit){
        .reason = format_string("it has neither a grid nor a block"),
        .advice = "a kernel that is called through a pointer needs <<<grid, block>>> too"};
  }
  Refusal refusal = {.advice = broken.advice, .count = 1};
  refusal.message = format_string(
      "%s<<<" DIM3_FORMAT ", " DIM3_FORMAT ", %zu>>> never runs: %s, and the program does not "
      "check for the %s",
      instance->kernel->name, DIM3_FIELDS(call->grid), DIM3_FIELDS(call->block), shared_bytes,
      broken.reason, cudaGetErrorName(error));
  free(broken.reason);
  return refusal;
}

static void keep_refusal(const KernelInstance *instance, const KernelCall *call,
                         size_t shared_bytes, cudaError_t error) {
  HostStack stack = {};
  host_stack_capture(&stack);
  for (size_t i = 0; i < arrlenu(own->unread); i++) {
    if (memcmp(&own->unread[i].launched_at, &stack, sizeof stack) != 0) continue;
    own->unread[i].count++;
    return;
  }
  // Every launch in a spoilt capture fails for the one cause.
  if (arrlen(own->unread) == MOST_KEPT ||
      (arrlen(own->unread) && error == cudaErrorStreamCaptureInvalidated))
    return;
  arrput(own->unread, describe(instance, call, shared_bytes, error));
  arrlast(own->unread).launched_at = stack;
}

void refused_launch_note(const KernelCall *call, size_t shared_bytes, cudaError_t error) {
  KernelInstance *instance;
  if (launch_find_kernel(call->function, &instance)) return;
  if (!run_options()->checks && !run_options()->strict &&
      !instance->program->entry->on_gpu.measured)
    return;
  pthread_mutex_lock(&lock);
  if (!own) arrput(all, own = allocate_zeroed(1, sizeof *own));
  keep_refusal(instance, call, shared_bytes, error);
  pthread_mutex_unlock(&lock);
}

void refused_launch_forgive(void) {
  if (!own) return;
  pthread_mutex_lock(&lock);
  while (arrlen(own->unread)) free(arrpop(own->unread).message);
  pthread_mutex_unlock(&lock);
}

void refused_launches_report(void) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < arrlenu(all); i++) {
    const Refusal *unread = all[i]->unread;
    for (size_t k = 0; k < arrlenu(unread); k++)
      finding_report(&(Finding){.kind = FINDING_FAILED_LAUNCH,
                                .warning = true,
                                .location = host_stack_locate(&unread[k].launched_at),
                                .message = unread[k].message,
                                .advice = unread[k].advice,
                                .count = unread[k].count});
    arrfree(all[i]->unread);
  }
  pthread_mutex_unlock(&lock);
}
