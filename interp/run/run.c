// One run of a program: the findings, observers, engine and watchdog that its options ask for.
#include "interp/run/run.h"

#include "interp/base/containers.h"
#include "interp/base/part.h"
#include "interp/coverage/coverage.h"
#include "interp/debugger/debugger.h"
#include "interp/exec/library/host_call.h"
#include "interp/observe/arithmetic/arithmetic.h"
#include "interp/observe/bounds/bounds.h"
#include "interp/observe/init/init.h"
#include "interp/observe/lifetime/lifetime.h"
#include "interp/observe/mbarrier/mbarrier.h"
#include "interp/observe/meeting/meeting.h"
#include "interp/observe/profile/profile.h"
#include "interp/observe/promises/promises.h"
#include "interp/observe/race/race.h"
#include "interp/observe/scope/scope.h"
#include "interp/observe/trace/trace.h"
#include "interp/report/console.h"
#include "interp/report/output_path.h"
#include "interp/run/watchdog.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static struct {
  const Options *options;
  EngineClient client;
  Engine *engine;
  Observer **observers; // stb_ds array, null-terminated
  size_t trace_index, profile_index;
  void (*last_words)(void);
  pthread_mutex_t lock; // the program and the watchdog may both try to finish
  bool finished, output_lost;
} run = {.lock = PTHREAD_MUTEX_INITIALIZER};

static char *create_observers(const Options *options) {
  if (options->debugger) arrput(run.observers, debugger_create(options));
  if (options->checks & CHECK_RACE) {
    arrput(run.observers, meeting_observer_create());
    arrput(run.observers, race_observer_create(options));
  }
  if (options->checks & (CHECK_RACE | CHECK_INIT))
    arrput(run.observers, mbarrier_observer_create());
  if (options->checks & CHECK_INIT) arrput(run.observers, init_observer_create());
  if (options->checks & CHECK_MEMORY) {
    arrput(run.observers, bounds_observer_create());
    arrput(run.observers, promises_observer_create());
    arrput(run.observers, scope_observer_create());
    arrput(run.observers, lifetime_observer_create());
  }
  if (options->checks & (CHECK_ARITHMETIC | CHECK_FLOAT))
    arrput(run.observers, arithmetic_observer_create(options->checks));
  char *error = nullptr;
  run.trace_index = arrlenu(run.observers);
  if (options->trace) arrput(run.observers, trace_create(options, &error));
  run.profile_index = arrlenu(run.observers);
  if (options->profile && !error) arrput(run.observers, profile_create(options, &error));
  arrput(run.observers, nullptr);
  return error;
}

static char *start_engine(void) {
  run.engine = engine_create(run.options, run.observers, run.client);
  if (run.options->debugger) debugger_attach(run.engine, run_conclude);
  return watchdog_start(run.engine, run.options, run_finish);
}

Engine *run_start(const Options *options, EngineClient client, char **error) {
  run.options = options;
  run.client = client;
  if (options->capability) device_part_choose(options->capability);
  *error = findings_start(options);
  for (ptrdiff_t i = 0; !*error && i < arrlen(options->host_libraries); i++)
    *error = host_library_open(options->host_libraries[i]);
  if (!*error) *error = create_observers(options);
  if (!*error) *error = coverage_start(options->coverage_file);
  if (!*error) *error = start_engine();
  return *error ? nullptr : run.engine;
}

// The child has none of its parent's threads, one of which may have held the engine's lock.
char *run_restart_in_child(void) {
  const Options *options = run.options;
  findings_join_parent();
  debugger_detach();
  char *error = findings_open_report(options);
  if (!error && options->trace && output_path_is_for_each_process(options->trace_file))
    run.observers[run.trace_index] = trace_create(options, &error);
  if (!error && options->profile && output_path_is_for_each_process(options->profile_file))
    run.observers[run.profile_index] = profile_create(options, &error);
  if (!error) error = coverage_start(options->coverage_file);
  return error ?: start_engine();
}

const Options *run_options(void) { return run.options; }
Engine *run_engine(void) { return run.engine; }

int run_finish(int program_status) {
  watchdog_stand_down();
  console_release();
  pthread_mutex_lock(&run.lock);
  if (!run.finished) {
    run.finished = true;
    run.output_lost = !engine_finish_observers(run.engine);
    run.output_lost |= !coverage_finish();
  }
  int status = findings_finish(program_status, run.output_lost);
  pthread_mutex_unlock(&run.lock);
  debugger_close(status);
  return status;
}

void run_set_last_words(void (*last_words)(void)) { run.last_words = last_words; }

int run_conclude(int program_status) {
  if (run.last_words) run.last_words();
  return run_finish(program_status);
}

// Closing the streams, as exit does, waits for no thread that is blocked in reading one.
void run_exit(int status) {
  fcloseall();
  _exit(status);
}
