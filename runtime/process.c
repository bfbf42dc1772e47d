// Starts the run when the library is loaded, and ends it after the program's last destructor.
#include "runtime/process.h"

#include "interp/base/containers.h"
#include "interp/base/status.h"
#include "interp/base/thread.h"
#include "interp/observe/run.h"
#include "runtime/allocation.h"
#include "runtime/crash.h"
#include "runtime/nvtx.h"
#include "runtime/output.h"
#include "runtime/unchecked.h"
#include "runtime/work.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_DRAIN_ROUNDS = 12 };

static Options options;
static Engine *engine;
static _Atomic bool idle_child, lost_workers;

const Options *process_options(void) { return &options; }
Engine *process_engine(void) { return engine; }

void process_start_thread(const char *name, void *(*body)(void *)) {
  int error = thread_start(name, body, nullptr, 0);
  if (!error) return;
  fprintf(stderr, "cusim: error: cannot start a thread: %s\n", strerror(error));
  _exit(STATUS_CANNOT_RUN);
}

unsigned process_program_threads(void) {
  glob_t names;
  if (glob("/proc/self/task/*/comm", GLOB_NOSORT, nullptr, &names)) return UINT32_MAX;
  unsigned count = 0;
  for (size_t i = 0; i < names.gl_pathc; i++) {
    FILE *file = fopen(names.gl_pathv[i], "re");
    if (!file) continue;
    char start[sizeof THREAD_NAME_PREFIX];
    count += !fgets(start, sizeof start, file) || strcmp(start, THREAD_NAME_PREFIX) != 0;
    fclose(file);
  }
  globfree(&names);
  return count;
}

int process_conclude(int program_status, bool drain) {
  if (idle_child) return program_status;
  if (drain) work_drain(1);
  output_flush();
  unchecked_report();
  return run_finish(engine, program_status);
}

[[noreturn]] static void exit_now(int status) {
  fflush(stdout);
  _exit(status);
}

void process_abandon(void) { exit_now(process_conclude(STATUS_CANNOT_RUN, false)); }

void process_unsupported(const char *what, const char *advice) {
  HostStack stack;
  host_stack_capture(&stack);
  finding_report(&(Finding){.kind = FINDING_UNSUPPORTED,
                            .location = host_stack_locate(&stack),
                            .message = format_string("cusim does not support %s", what),
                            .advice = advice});
  exit_now(process_conclude(STATUS_CANNOT_RUN, true));
}

static void drain_before_destructors(void) {
  if (!idle_child) work_drain(EXIT_DRAIN_ROUNDS);
}

static void register_drain(void) { atexit(drain_before_destructors); }

bool process_note_use(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (lost_workers) return false;
  pthread_once(&once, register_drain);
  if (idle_child) idle_child = false;
  return true;
}

static void note_fork(void) {
  idle_child = true;
  lost_workers = work_has_begun();
}

static void end_run(int program_status, void *) {
  if (idle_child) return;
  work_drain(EXIT_DRAIN_ROUNDS);
  if (options.checks & CHECK_LEAK) allocations_report_leaks();
  int status = process_conclude(program_status, false);
  if (status == program_status) return;
  fflush(nullptr);
  _exit(status);
}

// Exit handlers run in reverse order, so the one registered here follows all of the program's.
[[gnu::constructor]] static void start_run(void) {
  options = options_default();
  const char *text = getenv("CUSIM_OPTIONS");
  char *error = text ? options_parse_text(&options, text) : nullptr;
  if (!error && options.devices > MAX_DEVICES)
    error = format_string("--devices is at most %d", MAX_DEVICES);
  if (!error)
    engine = run_start(
        &options, (EngineClient){.may_unblock = work_may_unblock, .flush_output = output_flush},
        &error);
  if (!engine) {
    fprintf(stderr, "cusim: error: %s\n", error);
    _exit(STATUS_CANNOT_RUN);
  }
  devices_create(options.devices);
  work_configure(&options);
  crash_install_handlers();
  if (options.trace) nvtx_attach();
  pthread_atfork(nullptr, nullptr, note_fork);
  on_exit(end_run, nullptr);
}
