// The engine's interface.
#include "interp/base/containers.h"
#include "interp/base/random.h"
#include "interp/base/thread.h"
#include "interp/report/status_line.h"
#include "interp/sched/workers.h"

Engine *engine_create(const Options *options, Observer *const *observers, EngineClient client) {
  Engine *engine = allocate_zeroed(1, sizeof *engine);
  *engine = (Engine){.options = options, .client = client};
  if (observers && *observers) engine->observers = (const Observer *const *)observers;
  // The findings of a racy kernel repeat only if the race check sends it back to run in order.
  engine->may_spread = !options->checks;
  for (Observer *const *each = observers; each && *each; each++) {
    engine->watched_mode |= (*each)->needs | DECODE_ACCESSES;
    engine->may_spread |= (*each)->kind == OBSERVER_RACE && (*each)->settle_turn;
  }
  engine->may_spread &= options->jobs > 1 && !options->debugger;
  engine->worker_limit = options->seeded || engine->observers ? 1 : options->jobs;
  // An event may come from inside another, as when device code launches a kernel.
  engine->observer_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  // It is held so briefly that a worker does better to spin for it than to sleep.
  engine->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  pthread_cond_init(&engine->work_arrived, nullptr);
  return engine;
}

void engine_submit(Engine *engine, Launch *launch) {
  launch->fault = FAULT_NONE;
  launch->output = nullptr;
  launch->printed_bytes = 0;
  NOTIFY(engine->observers, launch_submit, launch);
  Grid *grid = grid_create(launch);
  pthread_mutex_lock(&engine->lock);
  launch->id = ++engine->launches;
  arrput(engine->grids, grid);
  grid->keeps_order = engine->observers; // until its program is known
  grid->judges_residency = engine->options->checks;
  if (arrlen(engine->grids) > 1) engine_expect_outside_help(engine);
  if (engine->options->seeded) grid_seed(grid, random_sequence(engine->options->seed, launch->id));
  engine->watch.tries = 0;
  engine->waiting_effort = 0;
  engine_wake_worker(engine);
  pthread_mutex_unlock(&engine->lock);
}

Engine *engine_create_replayer(const Engine *original, Observer *const *observers) {
  Engine *engine = engine_create(original->options, observers, (EngineClient){});
  engine->watched_mode = original->watched_mode;
  return engine;
}

DecodeMode engine_watched_mode(const Engine *engine) { return engine->watched_mode; }
uint64_t engine_clock(const Engine *engine) { return engine->clock; }

// The number chooses a seed's schedule.
void engine_replay(Engine *replayer, Launch *launch, uint64_t clock) {
  pthread_mutex_lock(&replayer->lock);
  replayer->launches = launch->id - 1;
  replayer->clock = clock;
  pthread_mutex_unlock(&replayer->lock);
  engine_submit(replayer, launch);
}

void engine_cancel(Engine *engine, int device) {
  pthread_mutex_lock(&engine->lock);
  for (size_t i = 0; i < arrlenu(engine->grids); i++) {
    Launch *launch = engine->grids[i]->launch;
    if (device < 0 || launch->device == (unsigned)device) launch_fail(launch, FAULT_CANCELLED);
  }
  pthread_mutex_unlock(&engine->lock);
}

void engine_wind_down(Engine *engine, Effort most) {
  pthread_mutex_lock(&engine->lock);
  engine->last_block_end = engine->effort;
  engine->wind_down_deadline = most ? engine->effort + most : 0;
  pthread_mutex_unlock(&engine->lock);
}

Effort engine_effort(const Engine *engine) { return engine->effort; }

void engine_halt(Engine *engine, Finding *finding) {
  // A worker may be stuck in a host library.
  enum { NAP_NANOSECONDS = 1'000'000, MOST_NAPS = 5000 };
  pthread_mutex_lock(&engine->lock);
  engine->halted = true;
  for (int naps = 0; engine->busy && naps < MOST_NAPS; naps++) {
    pthread_mutex_unlock(&engine->lock);
    thread_nap(NAP_NANOSECONDS);
    pthread_mutex_lock(&engine->lock);
  }
  status_line_clear();
  if (engine->client.flush_output) engine->client.flush_output();
  for (size_t i = 0; i < arrlenu(engine->grids); i++) {
    grid_add_whereabouts(engine->grids[i], finding);
    char *text = grid_take_output(engine->grids[i]);
    if (text) fwrite(text, 1, arrlenu(text), stdout);
    arrfree(text);
  }
  fflush(stdout);
  pthread_mutex_unlock(&engine->lock);
}

bool engine_progress(Engine *engine, Progress *progress) {
  pthread_mutex_lock(&engine->lock);
  const Grid *oldest = nullptr;
  for (size_t i = 0; i < arrlenu(engine->grids); i++)
    if (!oldest || engine->grids[i]->launch->id < oldest->launch->id) oldest = engine->grids[i];
  if (oldest)
    *progress =
        (Progress){oldest->launch->id, oldest->done, oldest->blocks, oldest->launch->kernel->name};
  pthread_mutex_unlock(&engine->lock);
  return oldest != nullptr;
}

#define NOTIFY_IN_TURN(engine, ...)                                                                \
  if ((engine)->observers) {                                                                       \
    pthread_mutex_lock(&(engine)->observer_lock);                                                  \
    NOTIFY((engine)->observers, __VA_ARGS__);                                                      \
    pthread_mutex_unlock(&(engine)->observer_lock);                                                \
  }

void engine_allocation_begin(Engine *engine, Object *object) {
  NOTIFY_IN_TURN(engine, allocation_begin, object)
}
void engine_object_end(Engine *engine, Object *object) {
  NOTIFY_IN_TURN(engine, object_end, object)
}
void engine_routine_object_use(Engine *engine, Object *object) {
  NOTIFY_IN_TURN(engine, routine_object_use, object)
}
void engine_routine(Engine *engine, const RoutineEvent *event) {
  NOTIFY_IN_TURN(engine, routine, event)
}
void engine_lifetime(Engine *engine, const LifetimeEvent *event) {
  NOTIFY_IN_TURN(engine, lifetime, event)
}
void engine_range(Engine *engine, const char *name, bool instant) {
  NOTIFY_IN_TURN(engine, range, name, instant)
}

bool engine_finish_observers(Engine *engine) {
  if (!engine->observers) return true;
  engine->halted = true;
  bool written = true;
  pthread_mutex_lock(&engine->observer_lock);
  for (const Observer *const *each = engine->observers; *each; each++)
    written &= observer_finish((Observer *)*each);
  pthread_mutex_unlock(&engine->observer_lock);
  return written;
}
