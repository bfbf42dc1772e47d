// Starts the run when the library is loaded, and ends it after the program's last destructor.
#include "runtime/process/process.h"

#include "interp/base/files.h"
#include "interp/base/status.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/debugger/debugger.h"
#include "interp/memory/host_copies.h"
#include "interp/run/overdue.h"
#include "interp/run/run.h"
#include "runtime/device/device.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/output.h"
#include "runtime/device/python.h"
#include "runtime/jit/image.h"
#include "runtime/memory/host_heap.h"
#include "runtime/memory/leaks.h"
#include "runtime/process/crash.h"
#include "runtime/process/nvidia_libraries.h"
#include "runtime/process/nvtx.h"
#include "runtime/process/sudden_exit.h"
#include "runtime/queue/drain.h"
#include "runtime/queue/stall.h"
#include "runtime/queue/work.h"
#include "runtime/stream/refused_launch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Options options;
static _Atomic pid_t owner;
static _Atomic bool in_use, inherited_use;

// After vfork a child shares its parent's memory, and no handler has told it so.
static bool owns_run(void) { return getpid() == owner; }

static void report_what_is_held(void) {
  output_flush();
  failed_calls_report();
  refused_launches_report();
}

int process_conclude_suddenly(int program_status) {
  if (!owns_run()) return program_status;
  overdue_watch(run_engine(), program_status, 0);
  work_drain(DRAIN_BRIEFLY);
  return run_conclude(program_status);
}

static void drain_at_exit(void) {
  if (owns_run()) work_drain(DRAIN_AT_LENGTH);
}

static void exit_on_error(const char *error) {
  if (!error) return;
  fprintf(stderr, "cusim: error: %s\n", error);
  _exit(STATUS_CANNOT_RUN);
}

// The handler runs before the destructors of the objects that exist by now.
static void begin_use(void) {
  in_use = true;
  findings_note_use();
  if (!owns_run()) exit_on_error(run_restart_in_child());
  owner = getpid();
  atexit(drain_at_exit);
  debugger_open_for_program(image_for_debugger);
}

bool process_note_use(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (inherited_use) return false;
  pthread_once(&once, begin_use);
  return true;
}

bool process_has_used_device(void) { return in_use; }

static void note_fork(void) {
  inherited_use = in_use;
  api_lock_reset();
}

// A program that has used CUDA cannot fork a child that does, so it runs itself again, as
// GoogleTest's "threadsafe" death tests do.
static bool was_started_by_itself(void) {
  const char *own = resolved_path("/proc/self/exe");
  const char *parents = resolved_path(text("/proc/%d/exe", getppid()));
  if (!own || !parents || strcmp(own, parents) != 0) return false;
  // An interpreter such as Python may start another of its kind without having loaded cusim.
  const char *mappings = read_file(text("/proc/%d/maps", getppid())).data;
  return mappings && strstr(mappings, "/libcusim.so");
}

static void end_run(int program_status, void *) {
  if (!owns_run()) return;
  work_drain(DRAIN_AT_LENGTH);
  if (options.checks & CHECK_LEAK) leaks_report();
  int status = run_conclude(program_status);
  if (status != program_status) run_exit(status);
}

// exit runs the destructors of its thread's thread-local objects before those of any global.
int at_thread_exit(void (*function)(void *), void *argument,
                   void *module) __asm__("__cxa_thread_atexit_impl");

static void begin_exit(void *) {
  if (in_use && owns_run()) leaks_note_what_is_held();
}

// Exit handlers run in reverse order, so the one registered here follows all of the program's.
[[gnu::constructor]] static void start_run(void) {
  options = options_default();
  char *error = options_parse_text(&options, getenv("CUSIM_OPTIONS") ?: "");
  if (!error && options.devices > MAX_DEVICES)
    error = format_string("--devices is at most %d", MAX_DEVICES);
  exit_on_error(error);
  // Python's packages keep memory in pools, and leave the rest to the end of the process.
  if (python_start() && !options.names_leaks) options.checks &= ~CHECK_LEAK;
  if (was_started_by_itself()) findings_join_parent();
  run_start(&options,
            (EngineClient){.judge_stall = work_judge_stall,
                           .long_wait = work_note_long_wait,
                           .flush_output = output_flush},
            &error);
  exit_on_error(error);
  run_set_last_words(report_what_is_held);
  owner = getpid();
  devices_create(options.devices);
  work_configure(&options, crash_handler_is_installed);
  crash_install_handlers();
  if (options.checks & CHECK_MEMORY) host_copies_watch();
  sudden_exit_install_handler();
  if (options.trace || options.checks & CHECK_MEMORY) nvtx_attach();
  pthread_atfork(nullptr, nullptr, note_fork);
  on_exit(end_run, nullptr);
  if (options.checks) host_heap_start();
  if (options.checks & CHECK_LEAK && gettid() == getpid())
    at_thread_exit(begin_exit, nullptr, &options);
  driver_stand_in_load();
  nvidia_libraries_refuse();
}
