// Ends the process when the program needs something that cusim lacks.
#include "runtime/device/unsupported.h"

#include "interp/base/status.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/run/run.h"
#include "runtime/queue/drain.h"

[[noreturn]] static void *end_process(void *) { run_exit(run_conclude(STATUS_CANNOT_RUN)); }

void end_as_unsupported(const char *what, const char *advice) {
  HostStack stack;
  host_stack_capture(&stack);
  finding_report(&(Finding){.kind = FINDING_UNSUPPORTED,
                            .location = host_stack_locate(&stack),
                            .message = format_string("cusim does not support %s", what),
                            .advice = advice});
  work_drain(DRAIN_BRIEFLY);
  end_process(nullptr);
}

void end_soon_as_unsupported(void) { thread_start_or_exit("exit", end_process); }
