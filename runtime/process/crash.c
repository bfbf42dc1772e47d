// Turns a host dereference of device memory, or a copy of memory that is not there, into a finding,
// and keeps the findings of a program that crashes. The process is ending, so the handler risks
// calls that are not async-signal-safe.
#include "runtime/process/crash.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/memory/host_copies.h"
#include "interp/observe/race/host.h"
#include "interp/run/overdue.h"
#include "interp/run/run.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/routine.h"
#include "runtime/process/process.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { SIGNAL_STATUS_BASE = 128, HANDLER_STACK_BYTES = 1 << 20 };

static struct sigaction previous_actions[NSIG];

static bool is_cuda_memory(uint64_t address) {
  if (address_is_on_device(address)) return true;
  const Object *object = allocation_object_at(address);
  return object && object->freed;
}

static void report_host_access(uint64_t address) {
  const Object *object = allocation_object_at(address);
  bool on_device = address_is_on_device(address);
  HostStack stack;
  host_stack_capture(&stack);
  Finding finding = {.kind = on_device ? FINDING_HOST_ACCESS : FINDING_USE_AFTER_FREE,
                     .location = host_stack_locate(&stack),
                     .advice = on_device ? "copy it with cudaMemcpy, or allocate it with "
                                           "cudaMallocManaged"
                                         : "free the memory after its last use"};
  char *place = object ? object_describe_place(object, (int64_t)(address - object->address))
                       : format_string("address %#lx", address);
  finding.message = format_string("host code accesses %s, which %s", place,
                                  on_device ? "is in device memory" : "was freed");
  free(place);
  if (object) object_add_notes(object, &finding);
  finding_report(&finding);
}

// A handler from before cusim was loaded, such as a virtual machine's, may expect the signal.
static bool pass_on(int number, siginfo_t *information, void *context) {
  const struct sigaction *previous = &previous_actions[number];
  if (previous->sa_handler == SIG_DFL || previous->sa_handler == SIG_IGN) return false;
  if (previous->sa_flags & SA_SIGINFO)
    previous->sa_sigaction(number, information, context);
  else
    previous->sa_handler(number);
  return true;
}

static void report_bad_copy(uint64_t address, const HostStack *issued_at) {
  finding_report(&(Finding){
      .kind = FINDING_INVALID_ADDRESS,
      .location = host_stack_locate(issued_at),
      .message = format_string("a copy reaches host address %#lx, which it cannot access", address),
      .advice = "check the host's pointer, and the size against its buffer"});
}

// The checks close pages to see host code touch them, and the program then goes on.
static bool is_guard_fault(uint64_t address) {
  int error = errno;
  Object *object = allocation_object_at(address);
  bool handled = object && !object->freed && host_guard_fault(object, address);
  handled = handled || host_copy_fault(address);
  errno = error;
  return handled;
}

static void handle_crash(int number, siginfo_t *information, void *context) {
  uint64_t address = (uint64_t)information->si_addr;
  bool is_access = number == SIGSEGV && information->si_code > 0;
  if (is_access && is_guard_fault(address)) return;
  bool is_host_access = is_access && is_cuda_memory(address);
  if (!is_host_access && pass_on(number, information, context)) return;

  // The first thread to crash ends the process; at once, if it crashes again in here.
  static _Atomic pid_t first;
  pid_t earlier = 0;
  if (!atomic_compare_exchange_strong(&first, &earlier, gettid()) && earlier != gettid())
    for (;;) pause();
  if (!earlier) {
    overdue_watch(run_engine(), SIGNAL_STATUS_BASE + number, number);
    if (is_host_access)
      report_host_access(address);
    else if (is_access && routine_in_progress())
      report_bad_copy(address, routine_in_progress());
    int status = process_conclude_suddenly(SIGNAL_STATUS_BASE + number);
    if (is_host_access || status != SIGNAL_STATUS_BASE + number) fflush(stdout);
    if (status != SIGNAL_STATUS_BASE + number) _exit(status);
  }
  signal(number, SIG_DFL);
  raise(number);
}

bool crash_handler_is_installed(void) {
  struct sigaction action;
  return sigaction(SIGSEGV, nullptr, &action) == 0 && action.sa_sigaction == handle_crash;
}

void crash_install_handlers(void) {
  // The main thread may have overflowed its own stack. A sanitizer's spare one is too small for
  // reading line tables.
  stack_t stack;
  if (sigaltstack(nullptr, &stack) == 0 &&
      (stack.ss_flags & SS_DISABLE || stack.ss_size < HANDLER_STACK_BYTES)) {
    static char storage[HANDLER_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = storage, .ss_size = sizeof storage}, nullptr);
  }
  struct sigaction action = {.sa_sigaction = handle_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  for (size_t i = 0; i < COUNT_OF(fatal); i++)
    sigaction(fatal[i], &action, &previous_actions[fatal[i]]);
}
