// What becomes of launches that do not end: they are deadlocked, or wait for someone outside, or
// are cut short when the process ends. Nothing here asks the time, so a slow or stopped machine
// gets the same verdict.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/exec/recording.h"
#include "interp/report/notice.h"
#include "interp/sched/workers.h"

enum {
  SHORTEST_NAP = 50'000,
  LONGEST_NAP = 1'000'000,
  NAPS_BEFORE_NOTE = 500'000'000, // all in nanoseconds
  MOST_WATCHED_BYTES = 1 << 20,
};
// A loop that does not look as if it waits may do so all the same, on a flag that is not volatile.
static const Effort LONG_WAIT = EFFORT_SECOND, LONG_BLOCK = 64 * EFFORT_SECOND;
static const Effort LONGEST_BLOCK_AT_EXIT = 8 * EFFORT_SECOND;

bool engine_is_stalled(const Engine *engine) {
  for (size_t i = 0; i < arrlenu(engine->grids); i++)
    if (!grid_is_stalled(engine->grids[i])) return false;
  return arrlen(engine->grids) > 0;
}

void engine_expect_outside_help(Engine *engine) {
  for (size_t i = 0; i < arrlenu(engine->grids); i++) {
    engine->grids[i]->judges_residency = false;
    recording_spoil(engine->grids[i]->launch, "it has waited for the host or for another launch");
  }
}

// Such as "kernel serve at serve.cu:12". The caller frees it.
static char *describe_launch(const Grid *grid) {
  Finding where = grid_locate(grid);
  const char *name = grid->launch->kernel->name;
  if (!where.location.file) return format_string("kernel %s", name);
  char *path = source_shown_path(where.location);
  char *description = format_string("kernel %s at %s:%u", name, path, where.location.line);
  free(path);
  return description;
}

static void cut_short(Engine *engine, const Grid *grid, const char *doing) {
  if (grid->launch->fault) return;
  char *launch = describe_launch(grid);
  notice_once("%s was still %s when the program ended, and is cut short; the rest of it, and all "
              "later work, is neither run nor checked",
              launch, doing);
  free(launch);
  for (size_t i = 0; i < arrlenu(engine->grids); i++)
    launch_fail(engine->grids[i]->launch, FAULT_CUT_SHORT);
}

void engine_count_effort(Engine *engine, const Grid *grid, Activity activity, bool blocks_ended) {
  Effort effort = engine->effort + activity.waiting + activity.working;
  atomic_store_explicit(&engine->effort, effort, memory_order_relaxed);
  if (blocks_ended) engine->last_block_end = effort;
  if (engine->wind_down_deadline && grid->done < grid->blocks &&
      (effort > engine->wind_down_deadline ||
       effort - engine->last_block_end > LONGEST_BLOCK_AT_EXIT))
    cut_short(engine, grid, "running");
  engine->waiting_effort = activity.working ? 0 : engine->waiting_effort + activity.waiting;
  engine->unending_effort = blocks_ended ? 0 : engine->unending_effort + activity.working;
  if ((engine->waiting_effort < LONG_WAIT && engine->unending_effort < LONG_BLOCK) ||
      !engine->client.long_wait)
    return;
  engine->waiting_effort = engine->unending_effort = 0;
  engine_expect_outside_help(engine);
  const char *kernel = grid->launch->kernel->name;
  pthread_mutex_unlock(&engine->lock);
  engine->client.long_wait(kernel);
  pthread_mutex_lock(&engine->lock);
}

// Moves a block's list of the host memory that it has used to the stall's.
static void take_host_objects(Stall *stall, Block *block) {
  stall->reads_more |= block->host_objects[RECENT_HOST_OBJECTS - 1] != nullptr;
  for (size_t i = 0; i < RECENT_HOST_OBJECTS && block->host_objects[i]; i++) {
    size_t known = 0;
    while (known < arrlenu(stall->host_objects) &&
           stall->host_objects[known] != block->host_objects[i])
      known++;
    if (known == arrlenu(stall->host_objects)) arrput(stall->host_objects, block->host_objects[i]);
  }
  memset(block->host_objects, 0, sizeof block->host_objects);
}

static bool is_small_enough_to_watch(const Stall *stall) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < arrlenu(stall->host_objects); i++) bytes += stall->host_objects[i]->size;
  return !stall->reads_more && bytes <= MOST_WATCHED_BYTES;
}

// It reads what the host may be writing, which is its purpose.
[[clang::no_sanitize("thread")]] static uint64_t fingerprint(const Stall *stall) {
  uint64_t hash = 0;
  for (size_t i = 0; i < arrlenu(stall->host_objects); i++) {
    const Object *object = stall->host_objects[i];
    for (uint64_t at = 0; !object->freed && at < object->size; at += sizeof hash) {
      uint64_t word = 0;
      if (object->size - at >= sizeof word)
        __builtin_memcpy_inline(&word, object->storage + at, sizeof word);
      else
        for (uint64_t k = at; k < object->size; k++) word = word << 8 | object->storage[k];
      hash = __builtin_rotateleft64(hash ^ word, 29) * 0x9e3779b97f4a7c15;
    }
  }
  return hash;
}

// A run that must repeat tries its blocks only when their memory has changed. Else a write of the
// host's could fall in the middle of a try, and which block saw it first would be a matter of luck.
static bool watches_memory(const Engine *engine) {
  return (engine->options->seeded || engine->observers) &&
         is_small_enough_to_watch(&engine->watch.stall);
}

static int by_launch(const void *a, const void *b) {
  return (*(Grid *const *)a)->launch->id < (*(Grid *const *)b)->launch->id ? -1 : 1;
}

static void begin_try(Engine *engine) {
  StallWatch *watch = &engine->watch;
  bool is_first = !watch->tries++;
  arrfree(watch->stall.host_objects);
  watch->stall.reads_more = false;
  if (is_first) *watch = (StallWatch){.tries = 1, .clock = engine->clock};
  engine->clock = watch->clock;
  qsort(engine->grids, arrlenu(engine->grids), sizeof *engine->grids, by_launch);
  for (size_t i = 0; i < arrlenu(engine->grids); i++) {
    Grid *grid = engine->grids[i];
    for (size_t k = 0; k < arrlenu(grid->ready); k++)
      FOR_EACH_MEMBER (member, grid->ready[k]) take_host_objects(&watch->stall, &member->block);
    grid_rewind(grid, is_first);
    grid_begin_epoch(grid);
  }
  if (watches_memory(engine)) watch->fingerprint = fingerprint(&watch->stall);
}

static void note_waiting(const Engine *engine) {
  char *launch = describe_launch(engine->grids[0]);
  notice_once("%s waits for a host thread, a signal handler or another process; if none of them "
              "acts it waits for ever, unless --timeout is given",
              launch);
  free(launch);
  if (engine->options->seeded && !watches_memory(engine))
    notice_once("it polls too much host memory for cusim to watch, so this seed may not repeat");
}

// Only the worker that is judging changes more of the watch than its count of tries.
static StallVerdict ask_client(Engine *engine) {
  StallWatch *watch = &engine->watch;
  engine_expect_outside_help(engine);
  engine->is_judging = true;
  watch->stall.launches = arrlenu(engine->grids);
  pthread_mutex_unlock(&engine->lock);
  StallVerdict verdict =
      engine->client.judge_stall ? engine->client.judge_stall(&watch->stall) : STALL_DEADLOCK;
  if (verdict == STALL_WAIT) {
    watch->nap += SHORTEST_NAP / 4;
    if (watch->nap > LONGEST_NAP - SHORTEST_NAP) watch->nap = LONGEST_NAP - SHORTEST_NAP;
    thread_nap(SHORTEST_NAP + watch->nap);
    watch->napped += SHORTEST_NAP + watch->nap;
  } else {
    watch->nap = 0;
  }
  pthread_mutex_lock(&engine->lock);
  engine->is_judging = false;
  return verdict;
}

void engine_wait_out_stall(Engine *engine) {
  // The first try shows what the spinning alone reads, and the second that it is in vain while that
  // memory has a known fingerprint.
  enum { TRIES_BEFORE_ASKING = 2 };
  StallWatch *watch = &engine->watch;
  if (watch->tries < TRIES_BEFORE_ASKING) {
    begin_try(engine);
    return;
  }
  StallVerdict verdict = ask_client(engine);
  if (!watch->tries || !engine_is_stalled(engine)) return;
  // What the last of the others wrote, before it too came to wait, has yet to be seen.
  bool is_final = verdict == STALL_DEADLOCK || verdict == STALL_CUT_SHORT;
  if (is_final && watch->suspected) {
    if (verdict == STALL_DEADLOCK)
      grid_report_deadlock(engine->grids[0]);
    else
      cut_short(engine, engine->grids[0], "waiting");
    return;
  }
  watch->suspected = is_final;
  if (watch->napped > NAPS_BEFORE_NOTE) {
    note_waiting(engine);
    watch->napped = 0;
  }
  if (verdict != STALL_WAIT || !watches_memory(engine) ||
      fingerprint(&watch->stall) != watch->fingerprint)
    begin_try(engine);
}
