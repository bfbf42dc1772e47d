// One run of a program: the findings, observers, engine and watchdog that its options ask for.
#include "interp/run/run.h"

#include "interp/base/containers.h"
#include "interp/exec/library/host_call.h"
#include "interp/observe/init/init.h"
#include "interp/observe/profile/profile.h"
#include "interp/observe/race/race.h"
#include "interp/observe/trace/trace.h"
#include "interp/run/watchdog.h"

#include <pthread.h>

// A process has one run.
static struct {
  Observer **observers; // stb_ds array, null-terminated
  pthread_mutex_t lock; // the program and the watchdog may both try to finish
  bool finished, output_lost;
} run = {.lock = PTHREAD_MUTEX_INITIALIZER};

static char *create_observers(const Options *options) {
  if (options->checks & CHECK_RACE) arrput(run.observers, race_observer_create());
  if (options->checks & CHECK_INIT) arrput(run.observers, init_observer_create());
  char *error = nullptr;
  if (options->trace) arrput(run.observers, trace_create(options, &error));
  if (options->profile && !error) arrput(run.observers, profile_create(options, &error));
  arrput(run.observers, nullptr);
  return error;
}

Engine *run_start(const Options *options, EngineClient client, char **error) {
  *error = findings_start(options);
  for (ptrdiff_t i = 0; !*error && i < arrlen(options->host_libraries); i++)
    *error = host_library_open(options->host_libraries[i]);
  if (!*error) *error = create_observers(options);
  if (*error) return nullptr;
  Engine *engine = engine_create(options, run.observers, client);
  *error = watchdog_start(engine, options, run_finish);
  return *error ? nullptr : engine;
}

int run_finish(Engine *engine, int program_status) {
  watchdog_stand_down();
  pthread_mutex_lock(&run.lock);
  if (!run.finished) {
    run.finished = true;
    run.output_lost = !engine_finish_observers(engine);
  }
  int status = findings_finish(program_status, run.output_lost);
  pthread_mutex_unlock(&run.lock);
  return status;
}
