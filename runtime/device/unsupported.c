// Reports what the program needs and cusim lacks.
#include "runtime/device/unsupported.h"

#include "interp/base/status.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/run/run.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/python.h"
#include "runtime/queue/drain.h"

[[noreturn]] static void *end_process(void *) { run_exit(run_conclude(STATUS_CANNOT_RUN)); }

static void report(const char *what, const char *advice) {
  HostStack stack;
  host_stack_capture(&stack);
  finding_report(&(Finding){.kind = FINDING_UNSUPPORTED,
                            .location = host_stack_locate(&stack),
                            .message = format_string("cusim does not support %s", what),
                            .advice = advice});
}

void end_as_unsupported(const char *what, const char *advice) {
  report(what, advice);
  work_drain(DRAIN_BRIEFLY);
  end_process(nullptr);
}

int report_unsupported(const char *what, const char *advice) {
  if (!python_is_running()) end_as_unsupported(what, advice);
  // A function that is only a stub has not entered the API.
  bool entered = python_enter_call();
  report(what, advice);
  if (entered) python_leave_call();
  return call_fails_quietly(cudaErrorNotSupported);
}

void end_soon_as_unsupported(void) { thread_start_or_exit("exit", end_process); }
