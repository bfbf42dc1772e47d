// Keeps the reason for the call in progress, and the failures that no one has noticed yet.
#include "runtime/device/failed_call.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/run/run.h"
#include "runtime/device/call_statement.h"
#include "runtime/device/device.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

typedef struct Reason {
  char text[256]; // empty if none was given
  const char *advice;
  const char *note; // or null
  HostStack noted_at;
  bool may_be_in_turn, is_quiet, is_null;
} Reason;

typedef struct Failure {
  pid_t thread;
  bool sets_last_error;
  Finding finding; // with no message if it is quiet
} Failure;

typedef struct CallSite {
  const char *file, *function;
  uint32_t line, column;
} CallSite;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Failure *unnoticed; // stb_ds array
static struct {
  CallSite key;
  const char *value; // see find_discarding_name
} *known_sites;
static _Atomic bool context_has_ended;
static thread_local Reason reason;
static thread_local size_t own_unnoticed;

static void clear_reason(void) {
  reason.text[0] = 0;
  reason.advice = reason.note = nullptr;
  reason.may_be_in_turn = reason.is_quiet = reason.is_null = false;
}

cudaError_t call_fails(cudaError_t error, const char *advice, const char *format, ...) {
  if (!run_options()->checks) return error;
  clear_reason();
  reason.advice = advice;
  va_list values;
  va_start(values, format);
  vsnprintf(reason.text, sizeof reason.text, format, values);
  va_end(values);
  return error;
}

cudaError_t call_may_fail_in_turn(cudaError_t error) {
  reason.may_be_in_turn = true;
  return error;
}

cudaError_t call_fails_quietly(cudaError_t error) {
  reason.is_quiet = true;
  return error;
}

cudaError_t call_is_given_null(cudaError_t error, const char *what) {
  call_fails(error, "give it a value first, and check the call that should have done so",
             "its %s is null", what);
  reason.is_null = true;
  return call_may_fail_in_turn(error);
}

void call_failure_add_note(const HostStack *place, const char *text) {
  reason.note = text;
  reason.noted_at = *place;
}

bool call_fails_in_turn(cudaError_t error) {
  return own_unnoticed && (reason.text[0] ? reason.may_be_in_turn : error == cudaErrorInvalidValue);
}

static bool is_part_of_teardown(const char *call) {
  static const char *const VERBS[] = {"Destroy", "Free",    "Unregister",
                                      "Unload",  "Release", "Synchronize"};
  for (size_t i = 0; i < COUNT_OF(VERBS); i++)
    if (strstr(call, VERBS[i])) return true;
  return false;
}

// An answer to a question, a request for what is already so, or a fault that has its own finding.
static bool is_harmless(cudaError_t error, const char *call) {
  switch (error) {
  case cudaErrorNotReady:
  case cudaErrorGraphExecUpdateFailure:
  case cudaErrorPeerAccessAlreadyEnabled:
  case cudaErrorPeerAccessNotEnabled:
  case cudaErrorHostMemoryAlreadyRegistered:
  case cudaErrorHostMemoryNotRegistered:
  case cudaErrorSetOnActiveProcess:
  case cudaErrorCudartUnloading: return true;
  default: break;
  }
  for (int i = 0; i < device_count(); i++)
    if (device_at(i)->fault == error) return true;
  if (reason.is_null && strstr(call, "Destroy")) return true;
  return context_has_ended && is_part_of_teardown(call);
}

// The name by which a statement at this place calls the function and discards its result, or null.
static const char *find_discarding_name(SourceLocation location, const char *function) {
  // The overloads in cuda_runtime.h that call a function of another name.
  static const char *const OVERLOADS[][2] = {
      {"cudaMallocHost", "cudaHostAlloc"},
      {"cudaMallocAsync", "cudaMallocFromPoolAsync"},
      {"cudaEventCreate", "cudaEventCreateWithFlags"},
      {"cudaLaunchKernelEx", "cudaLaunchKernelExC"},
      {"cudaOccupancyMaxActiveBlocksPerMultiprocessor",
       "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"}};
  if (call_result_is_discarded(location, function)) return function;
  for (size_t i = 0; i < COUNT_OF(OVERLOADS); i++)
    if (!strcmp(OVERLOADS[i][1], function) && call_result_is_discarded(location, OVERLOADS[i][0]))
      return OVERLOADS[i][0];
  return nullptr;
}

static const char *discarding_name(SourceLocation location, const char *function) {
  if (!location.file) return nullptr;
  CallSite site = {location.file, function, location.line, location.column};
  pthread_mutex_lock(&lock);
  if (hmgeti(known_sites, site) < 0) {
    const char *name = find_discarding_name(location, function);
    hmput(known_sites, site, name);
  }
  const char *name = hmget(known_sites, site);
  pthread_mutex_unlock(&lock);
  return name;
}

static bool is_repeat(const Failure *known, const Failure *failure) {
  return known->thread == failure->thread &&
         same_place(known->finding.location, failure->finding.location) &&
         !known->finding.message == !failure->finding.message;
}

static void remember(Finding finding) {
  Failure failure = {gettid(), !host_thread()->in_driver, finding};
  pthread_mutex_lock(&lock);
  Failure *same = nullptr;
  for (Failure *each = unnoticed; each && each < unnoticed + arrlen(unnoticed); each++)
    if (is_repeat(each, &failure)) same = each;
  if (same) {
    same->finding.count++;
    finding_discard(&finding);
  } else {
    arrput(unnoticed, failure);
    own_unnoticed++;
  }
  pthread_mutex_unlock(&lock);
}

static void note_failure(cudaError_t error, const char *error_name) {
  const HostThread *thread = host_thread();
  const char *call = thread->in_driver ?: thread->call;
  if (is_harmless(error, call) || call_fails_in_turn(error)) return;
  // A refused launch has a warning of its own, but may spoil a capture for the calls after it.
  if (thread->in_chevrons) {
    if (error == cudaErrorStreamCaptureImplicit) remember((Finding){});
    return;
  }
  HostStack stack;
  host_stack_capture(&stack);
  SourceLocation location = host_stack_locate(&stack);
  const char *name = discarding_name(location, call);
  if (!name) return;
  Finding finding = {.kind = FINDING_FAILED_CALL,
                     .warning = true,
                     .location = location,
                     .advice = reason.advice ?: "test what each call returns, and stop if it fails",
                     .count = 1};
  if (!reason.is_quiet)
    finding.message =
        format_string("%s fails with %s, which the program does not check: %s", name, error_name,
                      reason.text[0] ? reason.text : cudaGetErrorString(error));
  if (reason.note)
    finding_add_note(&finding, host_stack_locate(&reason.noted_at), "%s", reason.note);
  remember(finding);
}

void call_returns(cudaError_t error, const char *error_name) {
  if (!run_options()->checks) return;
  if (error) note_failure(error, error_name);
  clear_reason();
}

void failed_calls_forgive(void) {
  if (!own_unnoticed) return;
  pid_t thread = gettid();
  pthread_mutex_lock(&lock);
  for (size_t i = arrlenu(unnoticed); i--;) {
    if (unnoticed[i].thread != thread || !unnoticed[i].sets_last_error) continue;
    finding_discard(&unnoticed[i].finding);
    arrdel(unnoticed, i);
    own_unnoticed--;
  }
  pthread_mutex_unlock(&lock);
}

void failed_calls_note_context_end(void) { context_has_ended = true; }

void failed_calls_report(void) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < arrlenu(unnoticed); i++)
    if (unnoticed[i].finding.message) finding_report(&unnoticed[i].finding);
  pthread_mutex_unlock(&lock);
}
