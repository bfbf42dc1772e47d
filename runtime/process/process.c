// Starts the run when the library is loaded, and ends it after the program's last destructor.
#include "runtime/process/process.h"

#include "interp/base/containers.h"
#include "interp/base/status.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/run/run.h"
#include "runtime/device/output.h"
#include "runtime/memory/allocation.h"
#include "runtime/process/crash.h"
#include "runtime/process/nvtx.h"
#include "runtime/process/sudden_exit.h"
#include "runtime/queue/work.h"
#include "runtime/stream/refused_launch.h"

#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_DRAIN_ROUNDS = 12, SUDDEN_END_SECONDS = 20 };

static Options options;
static Engine *engine;
static _Atomic pid_t owner;
static _Atomic bool in_use, inherited_use;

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

// After vfork a child shares its parent's memory, and no handler has told it so.
static bool owns_run(void) { return getpid() == owner; }

static int conclude(int program_status) {
  output_flush();
  refused_launches_report();
  return run_finish(engine, program_status);
}

// Closing the streams, as exit does, waits for no thread that is blocked in reading one.
[[noreturn]] static void exit_now(int status) {
  fcloseall();
  _exit(status);
}

static _Atomic int overdue_status;
static void exit_overdue(int) { _exit(overdue_status); }

int process_conclude_suddenly(int program_status) {
  if (!owns_run()) return program_status;
  overdue_status = program_status;
  signal(SIGALRM, exit_overdue);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  alarm(SUDDEN_END_SECONDS);
  work_drain(1);
  return conclude(program_status);
}

void process_abandon(void) { exit_now(conclude(STATUS_CANNOT_RUN)); }

void process_unsupported(const char *what, const char *advice) {
  HostStack stack;
  host_stack_capture(&stack);
  finding_report(&(Finding){.kind = FINDING_UNSUPPORTED,
                            .location = host_stack_locate(&stack),
                            .message = format_string("cusim does not support %s", what),
                            .advice = advice});
  work_drain(1);
  process_abandon();
}

static void drain_at_exit(void) {
  if (owns_run()) work_drain(EXIT_DRAIN_ROUNDS);
}

// The handler runs before the destructors of the objects that exist by now.
static void begin_use(void) {
  in_use = true;
  owner = getpid();
  atexit(drain_at_exit);
}

bool process_note_use(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (inherited_use) return false;
  pthread_once(&once, begin_use);
  return true;
}

static void note_fork(void) {
  inherited_use = in_use;
  api_lock_reset();
}

static void end_run(int program_status, void *) {
  if (!owns_run()) return;
  work_drain(EXIT_DRAIN_ROUNDS);
  if (options.checks & CHECK_LEAK) allocations_report_leaks();
  int status = conclude(program_status);
  if (status != program_status) exit_now(status);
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
  owner = getpid();
  devices_create(options.devices);
  work_configure(&options);
  crash_install_handlers();
  sudden_exit_install_handler();
  if (options.trace) nvtx_attach();
  pthread_atfork(nullptr, nullptr, note_fork);
  on_exit(end_run, nullptr);
}
