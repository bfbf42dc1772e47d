// The worker threads: each takes a turn from a launch, runs it until it must stop, and hands it
// back.
#include "interp/sched/workers.h"

#include "interp/base/containers.h"
#include "interp/base/run_clock.h"
#include "interp/base/status.h"
#include "interp/base/thread.h"
#include "interp/decode/module.h"
#include "interp/report/status_line.h"
#include "interp/sched/device.h"
#include "interp/sched/residency.h"
#include "interp/sched/spread.h"

#include <fenv.h>
#include <string.h>
#include <unistd.h>

static const double BRIEF_SECONDS = 50e-6, LINGER_SECONDS = 50e-6;

// Set while a worker calls `finished`: it will itself take up a launch submitted from there.
static thread_local bool is_finishing;
static thread_local WorkerStates observer_states;

WorkerStates *this_workers_states(void) { return &observer_states; }

void engine_leave_lock(Engine *engine) {
  pthread_mutex_unlock(&engine->lock);
  if (engine->observers) pthread_mutex_lock(&engine->observer_lock);
}

void engine_regain_lock(Engine *engine) {
  if (engine->observers) pthread_mutex_unlock(&engine->observer_lock);
  pthread_mutex_lock(&engine->lock);
}

// A cluster is watched whole, if any of its blocks is wanted.
static bool is_watched(const Engine *engine, const Grid *grid, uint64_t cluster) {
  const Launch *launch = grid->launch;
  for (const Observer *const *each = engine->observers; each && *each; each++)
    for (unsigned rank = 0; rank < grid_cluster_size(grid); rank++) {
      if (!(*each)->wants_block) return true;
      Dim3 position = dim3_position(launch->grid, cluster_block_index(launch, cluster, rank));
      if ((*each)->wants_block((Observer *)*each, launch, position)) return true;
    }
  return false;
}

// The caller holds the lock.
static const Program *program_for(Engine *engine, Grid *grid, bool watched) {
  const Program **program = watched ? &grid->watched : &grid->plain;
  if (*program) return *program;
  DecodeMode mode =
      (engine->options->reference ? DECODE_REFERENCE : 0) | (watched ? engine->watched_mode : 0);
  Launch *launch = grid->launch;
  pthread_mutex_unlock(&engine->lock);
  const Program *decoded = kernel_program(launch->kernel, mode);
  pthread_mutex_lock(&engine->lock);
  bind_program(decoded, engine->options->seeded);
  unsigned resident = device_resident_blocks(decoded, (uint32_t)dim3_volume(launch->block),
                                             launch->dynamic_shared_bytes);
  grid->device_blocks = DEVICE_MULTIPROCESSORS * (resident ?: 1) / grid_cluster_size(grid) ?: 1;
  if (engine->observers) { // in other runs, workers read these with no lock
    grid->keeps_order = spread_suits(engine, launch, decoded);
    grid->may_spread = grid->keeps_order && engine->may_spread;
  }
  return *program = decoded;
}

static void retire_block(Engine *engine, Grid *grid, Resident *resident) {
  if (resident->grid_phase < grid->fewest_phases ||
      (resident->grid_phase == grid->fewest_phases && resident->block.index < grid->first_absent)) {
    grid->fewest_phases = resident->grid_phase;
    grid->first_absent = resident->block.index;
  }
  resident->activity = (Activity){};
  keep_spare_block(resident, engine_spare_blocks(engine) * resident->block.cluster_size);
}

// In reverse, so that each block is likely to have the same rank in its next cluster.
static void retire(Engine *engine, Grid *grid, Resident *first) {
  if (first->next_in_cluster) retire(engine, grid, first->next_in_cluster);
  retire_block(engine, grid, first);
}

Resident *engine_prepare_block(Engine *engine, Grid *grid, unsigned rank, bool watched) {
  Launch *launch = grid->launch;
  bool seeded = engine->options->seeded;
  const Program *program = program_for(engine, grid, watched);
  Resident *resident =
      take_spare_block(program, launch, seeded) ?: resident_create(launch, program, seeded);
  resident_attach(resident, launch, rank, &grid->arrivals,
                  (Conditions){.observers = watched ? engine->observers : nullptr,
                               .random = seeded ? &grid->random : nullptr,
                               .halted = &engine->halted,
                               .clock = seeded || engine->observers ? &engine->clock : nullptr,
                               .alone = engine->worker_limit == 1});
  return resident;
}

// Gives a turn that starts clusters the blocks for one, and cuts its range to clusters of one kind.
static Resident *prepare_cluster(Engine *engine, Grid *grid, BlockRange range, uint64_t *end) {
  bool watched = is_watched(engine, grid, range.first);
  *end = engine->observers ? range.first + 1 : range.end;
  while (*end < range.end && is_watched(engine, grid, *end) == watched) ++*end;
  Resident *first = engine_prepare_block(engine, grid, 0, watched), *last = first;
  for (unsigned rank = 1; rank < grid_cluster_size(grid); rank++)
    last = last->next_in_cluster = engine_prepare_block(engine, grid, rank, watched);
  cluster_form(first);
  return first;
}

static void run_turn(Engine *engine, Grid *grid) {
  Launch *launch = grid->launch;
  bool seeded = engine->options->seeded, first_turn = !grid->begun;
  grid->begun = true;
  if (first_turn) grid->started = run_clock_seconds();
  Turn turn = grid_take_turn(grid, engine->worker_limit);
  uint64_t epoch = grid->epoch, end = 0, done = 0;
  bool starting = !turn.resident;
  Resident *resident = starting ? prepare_cluster(engine, grid, turn.range, &end) : turn.resident;
  FOR_EACH_MEMBER (member, resident) member->block.worker = &observer_states;
  if (engine->workers < engine->worker_limit || engine->sleeping || engine->lingering) {
    bool brief = program_is_brief(resident->block.program) &&
                 run_clock_seconds() - grid->started < BRIEF_SECONDS;
    if ((grid_has_hopeful_turn(grid) && !brief) || arrlen(engine->grids) > 1)
      engine_wake_worker(engine);
  }
  if (starting) grid->preemptions = 0;
  engine_leave_lock(engine);
  if (first_turn) NOTIFY(engine->observers, launch_begin, launch);
  BlockOutput *outputs = nullptr;
  BlockStop stop;
  do {
    if (starting) cluster_start(resident, turn.range.first, end);
    uint64_t index = resident->block.index;
    // Under a seed a new block waits to be drawn like the others.
    stop = starting && seeded ? BLOCK_PREEMPTED : cluster_run(resident);
    uint64_t passed = resident->block.index - index;
    done += passed;
    if (starting) turn.range.first += passed + resident->block.joined;
    if (stop != BLOCK_DONE) break;
    collect_output(&outputs, resident);
    // What one block did must not decide how the next is run.
    if (grid->keeps_order) resident->activity.polled = resident->activity.ends_turn = false;
    done += (uint64_t)resident->block.joined * resident->block.cluster_size;
  } while (turn.range.first < end && !launch->fault && !engine->halted && !spread_is_due(grid));
  engine_regain_lock(engine);
  for (size_t i = 0; i < arrlenu(outputs); i++) arrput(grid->outputs, outputs[i]);
  arrfree(outputs);
  grid->done += done;
  resident->progress |= starting;
  if (stop == BLOCK_DONE || resident->progress) {
    engine->watch.tries = 0;
    // What it did may be what a stalled launch waits for.
    for (size_t i = 0; i < arrlenu(engine->grids); i++)
      if (grid_is_stalled(engine->grids[i])) grid_begin_epoch(engine->grids[i]);
  }
  Activity activity = resident->activity;
  activity.working += done * resident_effort(resident);
  if (stop == BLOCK_DONE) retire(engine, grid, resident);
  turn.resident = stop == BLOCK_DONE ? nullptr : resident;
  grid_return_turn(grid, turn, stop, epoch);
  // A launch that may be waiting for another lets that one go first.
  bool steps_back = stop == BLOCK_PREEMPTED
                        ? !seeded || grid->admissions_due
                        : stop == BLOCK_SPINNING && grid->idle >= arrlenu(grid->ready);
  for (size_t i = 0; steps_back && i + 1 < arrlenu(engine->grids); i++)
    if (engine->grids[i] == grid) {
      engine->grids[i] = engine->grids[i + 1];
      engine->grids[i + 1] = grid;
    }
  engine_count_effort(engine, grid, activity, done);
}

static void finish_launch(Engine *engine, size_t index) {
  Grid *grid = engine->grids[index];
  Launch *launch = grid->launch;
  arrdel(engine->grids, index);
  engine->watch.tries = 0;
  if (grid->plain)
    program_set_brief(grid->plain, run_clock_seconds() - grid->started < BRIEF_SECONDS);
  launch->output = grid_take_output(grid);
  while (arrlen(grid->waiting)) arrput(grid->ready, arrpop(grid->waiting));
  engine_leave_lock(engine);
  for (size_t i = 0; i < arrlenu(grid->ready); i++) {
    FOR_EACH_MEMBER (member, grid->ready[i]) member->block.worker = &observer_states;
    cluster_destroy(grid->ready[i]);
  }
  residency_judge(grid);
  if (grid->begun) NOTIFY(engine->observers, launch_end, launch);
  NOTIFY(engine->observers, launch_retire, launch);
  if (engine->observers) pthread_mutex_unlock(&engine->observer_lock);
  grid_destroy(grid);
  status_line_clear();
  is_finishing = true;
  launch->finished(launch);
  is_finishing = false;
  pthread_mutex_lock(&engine->lock);
}

static bool finish_any_launch(Engine *engine) {
  for (size_t i = 0; i < arrlenu(engine->grids); i++) {
    Grid *grid = engine->grids[i];
    if (grid->running || grid_has_turn(grid)) continue;
    if (!grid->launch->fault && grid->done < grid->blocks) grid_report_deadlock(grid);
    finish_launch(engine, i);
    return true;
  }
  return false;
}

// Blocks that have been tried in vain are left alone until something has changed.
static Grid *choose_grid(const Engine *engine) {
  for (size_t i = 0; i < arrlenu(engine->grids); i++) {
    Grid *grid = engine->grids[i];
    if (grid_has_hopeful_turn(grid)) return grid;
  }
  return nullptr;
}

// Launches tend to come in quick succession, so one worker looks on for a moment before it sleeps.
static void wait_for_work(Engine *engine, bool *lingered) {
  if (*lingered || engine->lingering || engine->halted) {
    engine->sleeping++;
    pthread_cond_wait(&engine->work_arrived, &engine->lock);
    engine->sleeping--;
    return;
  }
  uint64_t wakes = engine->wakes;
  *lingered = engine->lingering = true;
  pthread_mutex_unlock(&engine->lock);
  for (double end = run_clock_seconds() + LINGER_SECONDS;
       engine->wakes == wakes && run_clock_seconds() < end;)
    sched_yield();
  pthread_mutex_lock(&engine->lock);
  engine->lingering = false;
}

static void *work(void *argument) {
  Engine *engine = argument;
  // The host program may have set another rounding mode, or flushing to zero.
  fesetenv(FE_DFL_ENV);
  pthread_mutex_lock(&engine->lock);
  for (bool lingered = false;;) {
    if (!engine->halted && finish_any_launch(engine)) continue;
    Grid *grid = engine->halted ? nullptr : choose_grid(engine);
    if (grid) {
      lingered = false;
      engine->busy++;
      if (!spread_try_round(engine, grid)) run_turn(engine, grid);
      engine->busy--;
    } else if (!engine->halted && !engine->is_judging && engine_is_stalled(engine)) {
      engine_wait_out_stall(engine);
    } else {
      wait_for_work(engine, &lingered);
    }
  }
  return nullptr;
}

static bool start_worker(Engine *engine) {
  int error = thread_start("worker", work, engine, WORKER_STACK_BYTES);
  if (!error || engine->workers) return !error;
  fprintf(stderr, "cusim: error: cannot start a thread to run kernels: %s\n", strerror(error));
  _exit(STATUS_CANNOT_RUN);
}

void engine_wake_worker(Engine *engine) {
  engine->wakes++;
  if (engine->lingering || is_finishing) return;
  if (engine->sleeping)
    pthread_cond_signal(&engine->work_arrived);
  else if (engine->workers < engine->worker_limit && start_worker(engine))
    engine->workers++;
}
