// Schedules device work.
//
// In a plain run, work starts as soon as all before it is done, on the thread that notices.
//
// A run with a seed or an observer must repeat exactly. There, each piece first gets a rank, in an
// order that depends only on the seed and the program's API calls. Pieces run one at a time by
// rank, and the host waits for ranked work before it goes on. Without a seed, work is ranked on
// submission; with one, at random moments and in a random legal order. Three escapes keep programs
// live: spinning kernels let the next piece overtake them and release the host; a host that shares
// memory with the device waits only so long; and work is ranked when such a host falls silent.
#include "runtime/queue/work.h"

#include "interp/base/containers.h"
#include "interp/base/seconds.h"
#include "interp/observe/race/host.h"
#include "runtime/process/crash.h"
#include "runtime/process/process.h"

#include <pthread.h>
#include <time.h>

// The host blocks when this much is queued, as it does on a GPU.
enum { QUEUE_LIMIT = 2048 };

static const double HOST_PATIENCE_SECONDS = 1;
enum { RACE_CHECK_PATIENCE_ROUNDS = 60 };
// Processor time shows a busy host sooner, and a machine under load does not inflate it.
static const double BUSY_SILENCE_SECONDS = 0.25, SILENCE_SECONDS = 1;
static const double DEADLOCK_GRACE_SECONDS = 10;
static const double DRAIN_ROUND_SECONDS = 5;
static const double LINGER_SECONDS = 50e-6;
static const double FOREVER = 0;

typedef struct Queue {
  Work *first, *last;
} Queue;

typedef struct PendingRelease {
  uint64_t after_start;
  void (*release)(void *);
  void *argument;
} PendingRelease;

static struct {
  pthread_mutex_t lock;
  pthread_cond_t changed, callback_queued;
  bool repeatable, seeded, keeps_clocks;
  unsigned short random_state[3];

  Queue ready, callbacks;
  Work **running;  // in the order of their starts
  Work **rankable; // unranked, with all earlier work ranked
  PendingRelease *releases;
  size_t unfinished, ranked_unfinished;
  uint64_t ranks, starts;
  uint64_t changes;       // submissions and completions
  VectorClock host_clock; // one for all host threads, whose own synchronisation cusim cannot see

  unsigned waiters, settlers, held_back;
  uint64_t stalls, queries;
  bool overtake, defers, shares_memory, has_callback_thread, has_silence_thread;
  _Atomic bool needs_advance, draining, cancelled;
} scheduler = {.lock = PTHREAD_MUTEX_INITIALIZER,
               .changed = PTHREAD_COND_INITIALIZER,
               .callback_queued = PTHREAD_COND_INITIALIZER};

static thread_local bool in_callback;
static thread_local Work *running_here;

static void lock(void) { pthread_mutex_lock(&scheduler.lock); }
static void unlock(void) { pthread_mutex_unlock(&scheduler.lock); }

// False once the deadline has passed.
static bool await_change(double deadline) {
  if (deadline == FOREVER) return pthread_cond_wait(&scheduler.changed, &scheduler.lock) == 0;
  struct timespec time = seconds_as_timespec(deadline);
  return pthread_cond_clockwait(&scheduler.changed, &scheduler.lock, SECONDS_CLOCK, &time) == 0;
}

static size_t random_below(size_t limit) { return (size_t)nrand48(scheduler.random_state) % limit; }

void work_configure(const Options *options) {
  scheduler.seeded = scheduler.defers = options->seeded;
  scheduler.repeatable = options->seeded || options->checks || options->trace || options->profile;
  scheduler.keeps_clocks = options->checks & CHECK_RACE;
  uint64_t state = stbds_hash_bytes((void *)&options->seed, sizeof options->seed, 0);
  memcpy(scheduler.random_state, &state, sizeof scheduler.random_state);
}

Work *work_create(size_t size, WorkKind kind, void (*run)(Work *)) {
  Work *work = allocate_zeroed(1, size);
  *work = (Work){.kind = kind, .run = run, .references = 1, .open = 1};
  return work;
}

Work *work_retain(Work *work) {
  if (work) work->references++;
  return work;
}

void work_release(Work *work) {
  if (!work || --work->references) return;
  arrfree(work->clock);
  free(work);
}

void work_assign(Work **holder, Work *work) {
  work_retain(work);
  work_release(*holder);
  *holder = work;
}

static void queue_push(Queue *queue, Work *work) {
  work->next = nullptr;
  *(queue->first ? &queue->last->next : &queue->first) = work;
  queue->last = work;
}

static Work *queue_pop(Queue *queue) {
  Work *work = queue->first;
  if (work) queue->first = work->next;
  return work;
}

// Most work has one dependent, which then costs no allocation.
static size_t dependent_count(const Work *work) {
  return work->first_dependent ? 1 + arrlenu(work->more_dependents) : 0;
}

static Work *dependent_at(const Work *work, size_t index) {
  return index ? work->more_dependents[index - 1] : work->first_dependent;
}

static void offer(Work *work) {
  if (work->unfinished_earlier || !work->rank) return;
  Queue *ready = &scheduler.ready;
  if (!scheduler.repeatable || !ready->first || ready->last->rank <= work->rank) {
    queue_push(ready, work);
    return;
  }
  Work **link = &ready->first;
  while ((*link)->rank <= work->rank) link = &(*link)->next;
  work->next = *link;
  *link = work;
}

static void give_rank(Work *work, uint64_t rank) {
  work->rank = rank;
  scheduler.ranked_unfinished++;
  offer(work);
}

static bool rank_next(void) {
  if (!arrlen(scheduler.rankable)) return false;
  size_t index = random_below(arrlenu(scheduler.rankable));
  Work *work = scheduler.rankable[index];
  arrdelswap(scheduler.rankable, index);
  give_rank(work, ++scheduler.ranks);
  for (size_t i = 0; i < dependent_count(work); i++) {
    Work *dependent = dependent_at(work, i);
    if (--dependent->unranked_earlier == 0) arrput(scheduler.rankable, dependent);
  }
  return true;
}

static void rank_all(void) {
  while (rank_next()) {
  }
}

static void close_work(Work *work) {
  while (work && --work->open == 0) {
    if (work->kind == WORK_MARKER) work->finished_at = seconds_now();
    for (size_t i = 0; i < dependent_count(work); i++) {
      Work *dependent = dependent_at(work, i);
      vector_clock_join(&dependent->clock, work->clock);
      dependent->unfinished_earlier--;
      offer(dependent);
    }
    arrfree(work->more_dependents);
    Work *parent = work->parent;
    if (parent) vector_clock_join(&parent->clock, work->clock);
    work->done = true;
    scheduler.changes++;
    scheduler.unfinished--;
    scheduler.ranked_unfinished--;
    bool has_room = !scheduler.ranked_unfinished || scheduler.unfinished == QUEUE_LIMIT / 2;
    if (work->awaited || (scheduler.settlers && has_room))
      pthread_cond_broadcast(&scheduler.changed);
    work_release(work);
    work = parent;
  }
}

static void run_due_releases(void) {
  while (arrlen(scheduler.releases)) {
    PendingRelease due = scheduler.releases[0];
    if (arrlen(scheduler.running) && scheduler.running[0]->started <= due.after_start) return;
    arrdel(scheduler.releases, 0);
    unlock();
    due.release(due.argument);
    lock();
  }
}

static void end_run(Work *work) {
  size_t index = 0;
  while (scheduler.running[index] != work) index++;
  arrdel(scheduler.running, index);
  if (scheduler.keeps_clocks) vector_clock_include(&work->clock, &work->order);
  close_work(work);
  run_due_releases();
}

static void run_unlocked(Work *work) {
  // A kernel may be done and freed by the time that its start returns.
  bool ends_later = work->kind == WORK_KERNEL;
  unlock();
  running_here = work;
  work->run(work);
  running_here = nullptr;
  lock();
  if (!ends_later) end_run(work);
}

static void run_ready(void);

static void *serve_callbacks(void *) {
  lock();
  for (;;) {
    Work *work = queue_pop(&scheduler.callbacks);
    if (!work) {
      pthread_cond_wait(&scheduler.callback_queued, &scheduler.lock);
      continue;
    }
    // A callback may tell any host thread that the work before it is done.
    vector_clock_join(&scheduler.host_clock, work->clock);
    in_callback = true;
    run_unlocked(work);
    in_callback = false;
    run_ready();
  }
}

static void start(Work *work) {
  if (work->kind == WORK_MARKER) {
    close_work(work);
    return;
  }
  host_guard_open();
  scheduler.overtake = false;
  work->started = ++scheduler.starts;
  arrput(scheduler.running, work);
  if (scheduler.keeps_clocks)
    vector_clock_place(work->clock, &work->order);
  else
    work->order.tick = work->started;
  if (work->kind != WORK_CALLBACK) {
    run_unlocked(work);
    return;
  }
  if (!scheduler.has_callback_thread) process_start_thread("callback", serve_callbacks);
  scheduler.has_callback_thread = true;
  queue_push(&scheduler.callbacks, work);
  pthread_cond_signal(&scheduler.callback_queued);
}

static void run_ready(void) {
  while (scheduler.ready.first &&
         (!scheduler.repeatable || !arrlen(scheduler.running) || scheduler.overtake))
    start(queue_pop(&scheduler.ready));
}

// Starts the next piece beside those that are running. False if there is none.
static bool overtake(void) {
  uint64_t starts = scheduler.starts, changes = scheduler.changes;
  scheduler.overtake = true;
  do run_ready();
  while (scheduler.starts == starts && rank_next());
  scheduler.overtake = false;
  return scheduler.starts != starts || scheduler.changes != changes;
}

static bool is_running(WorkKind kind) {
  for (size_t i = 0; i < arrlenu(scheduler.running); i++)
    if (scheduler.running[i]->kind == kind) return true;
  return false;
}

static void *watch_for_silence(void *) {
  lock();
  for (;;) {
    uint64_t changes = scheduler.changes;
    unlock();
    double deadline = seconds_now() + SILENCE_SECONDS;
    clock_t busy_deadline = clock() + (clock_t)(BUSY_SILENCE_SECONDS * CLOCKS_PER_SEC);
    while (seconds_now() < deadline && clock() < busy_deadline)
      nanosleep(&(struct timespec){.tv_nsec = 50'000'000}, nullptr);
    lock();
    if (scheduler.changes != changes) continue;
    if (is_running(WORK_CALLBACK)) overtake();
    if (arrlen(scheduler.rankable) && !arrlen(scheduler.running)) {
      // This host may well be polling, and would pay the delay each time.
      scheduler.defers = false;
      rank_all();
      run_ready();
    }
  }
}

static void note_shared_memory(void) {
  scheduler.shares_memory = true;
  scheduler.needs_advance = true;
}

void work_note_shared_memory(void) {
  lock();
  note_shared_memory();
  unlock();
}

void work_submit(Work *work, Work *const *earlier, size_t count, Work *parent) {
  work_retain(work);
  lock();
  for (size_t i = 0; i < count; i++) {
    Work *other = earlier[i];
    if (!other) continue;
    if (other->done) {
      vector_clock_join(&work->clock, other->clock);
      continue;
    }
    work->unfinished_earlier++;
    work->unranked_earlier += !other->rank;
    if (other->first_dependent)
      arrput(other->more_dependents, work);
    else
      other->first_dependent = work;
  }
  scheduler.changes++;
  scheduler.unfinished++;
  if (work->kind == WORK_CALLBACK) note_shared_memory();
  if (parent) {
    work->parent = parent;
    parent->open++;
    vector_clock_join(&work->clock, parent->clock);
    if (scheduler.keeps_clocks) vector_clock_include(&work->clock, &parent->order);
    give_rank(work, parent->rank);
  } else {
    vector_clock_join(&work->clock, scheduler.host_clock);
    if (!scheduler.seeded)
      give_rank(work, ++scheduler.ranks);
    else if (!work->unranked_earlier)
      arrput(scheduler.rankable, work);
    if (scheduler.repeatable || scheduler.ready.first || scheduler.unfinished >= QUEUE_LIMIT)
      scheduler.needs_advance = true;
  }
  unlock();
}

Work *work_join(Work *const *earlier, size_t count, Work *parent) {
  Work *marker = work_create(sizeof *marker, WORK_MARKER, nullptr);
  work_submit(marker, earlier, count, parent);
  return marker;
}

void work_finish(Work *work) {
  // One that ends as it starts leaves the next to its starter, or a long queue would nest deeply.
  bool is_starting = running_here == work;
  lock();
  end_run(work);
  if (!is_starting) run_ready();
  unlock();
}

// Waits until at most `remaining` pieces are unfinished, unless they may be waiting for the host.
static void settle(size_t remaining) {
  run_ready();
  uint64_t stalls = scheduler.stalls;
  double deadline = scheduler.shares_memory ? seconds_now() + HOST_PATIENCE_SECONDS : FOREVER;
  scheduler.settlers++;
  for (int rounds = 1; scheduler.ranked_unfinished > remaining && scheduler.stalls == stalls;) {
    if (await_change(deadline)) continue;
    // The race check sees host code only while no work runs, so it is worth a longer wait.
    if (++rounds > RACE_CHECK_PATIENCE_ROUNDS || is_running(WORK_CALLBACK) ||
        host_guard_kernel_polls())
      break;
    deadline += HOST_PATIENCE_SECONDS;
  }
  scheduler.settlers--;
}

static void advance(void) {
  lock();
  // A thread that went on issuing work would hold up the exit.
  scheduler.held_back++;
  while (scheduler.draining) await_change(FOREVER);
  scheduler.held_back--;
  scheduler.needs_advance = false;
  if (scheduler.repeatable) {
    if (scheduler.shares_memory && !scheduler.has_silence_thread) {
      process_start_thread("silence", watch_for_silence);
      scheduler.has_silence_thread = true;
    }
    if (!scheduler.defers || scheduler.unfinished >= QUEUE_LIMIT) rank_all();
    while (arrlen(scheduler.rankable) && random_below(4) == 0) rank_next();
    settle(0);
  } else if (scheduler.unfinished >= QUEUE_LIMIT) {
    settle(QUEUE_LIMIT / 2);
  } else {
    run_ready();
  }
  unlock();
}

static void guard_shared_memory(void) {
  lock();
  if (scheduler.shares_memory && !arrlen(scheduler.running) && crash_handler_is_installed())
    host_guard_close(scheduler.host_clock, arrlenu(scheduler.host_clock));
  else
    host_guard_open();
  unlock();
}

void work_advance(void) {
  if (in_callback) return;
  if (scheduler.needs_advance || scheduler.draining) advance();
  if (scheduler.keeps_clocks) guard_shared_memory();
}

void work_catch_up(void) {
  if (!scheduler.repeatable || in_callback) return;
  lock();
  rank_all();
  settle(0);
  unlock();
}

// A small kernel ends sooner than a thread can fall asleep and be woken.
static void linger(const Work *work) {
  unlock();
  for (double end = seconds_now() + LINGER_SECONDS; !work->done && seconds_now() < end;)
    sched_yield();
  lock();
}

void work_wait(Work *work) {
  lock();
  while (!work->rank) rank_next();
  run_ready();
  if (!work->done) linger(work);
  work->awaited = true;
  scheduler.waiters++;
  while (!work->done) await_change(FOREVER);
  scheduler.waiters--;
  vector_clock_join(&scheduler.host_clock, work->clock);
  unlock();
}

bool work_query(Work *work) {
  lock();
  scheduler.queries++;
  if (scheduler.repeatable) {
    while (!work->rank && random_below(4) != 0) rank_next();
    settle(0);
  } else {
    run_ready();
  }
  bool done = work->done;
  if (done) vector_clock_join(&scheduler.host_clock, work->clock);
  unlock();
  if (!done) sched_yield();
  return done;
}

// True if work remains, but some has ended meanwhile, if only a block.
static bool drain_for_a_round(void) {
  Progress before = {}, after = {};
  engine_progress(process_engine(), &before);
  lock();
  uint64_t changes = scheduler.changes;
  double deadline = seconds_now() + DRAIN_ROUND_SECONDS;
  scheduler.settlers++;
  while (scheduler.ranked_unfinished && !scheduler.cancelled && await_change(deadline)) {
  }
  scheduler.settlers--;
  bool remains = scheduler.unfinished && !scheduler.cancelled,
       changed = scheduler.changes != changes;
  unlock();
  engine_progress(process_engine(), &after);
  return remains && (changed || after.blocks_done != before.blocks_done);
}

void work_drain(unsigned rounds) {
  if (running_here) return;
  lock();
  scheduler.draining = true;
  rank_all();
  run_ready();
  unlock();
  while (rounds-- && drain_for_a_round()) {
  }
  lock();
  bool stuck = scheduler.unfinished;
  scheduler.cancelled |= stuck;
  scheduler.draining = false;
  pthread_cond_broadcast(&scheduler.changed);
  unlock();
  if (stuck) engine_cancel(process_engine(), -1);
}

bool work_is_draining(void) { return scheduler.draining || scheduler.cancelled; }
bool work_is_cancelled(void) { return scheduler.cancelled; }
bool work_in_callback(void) { return in_callback; }

void work_when_unused(void (*release)(void *), void *argument) {
  lock();
  arrput(scheduler.releases, ((PendingRelease){scheduler.starts, release, argument}));
  run_due_releases();
  unlock();
}

// Whether the host may yet write what the kernels poll, or submit work that does.
static bool host_may_act(void) {
  static uint64_t seen_changes, seen_queries;
  static double quiet_since;
  if (scheduler.draining) {
    // Kernels that wait for a host which has left are no fault of theirs: they are cancelled.
    bool awaits_host = scheduler.shares_memory || scheduler.held_back;
    scheduler.cancelled |= awaits_host;
    return awaits_host;
  }
  bool watching = scheduler.waiters || scheduler.queries != seen_queries;
  if (scheduler.changes != seen_changes || !watching) {
    seen_changes = scheduler.changes;
    seen_queries = scheduler.queries;
    quiet_since = seconds_now();
  }
  if (scheduler.waiters && scheduler.waiters >= process_program_threads()) return false;
  // Other threads may only be waiting for this one, which cannot be seen from here.
  return seconds_now() - quiet_since < DEADLOCK_GRACE_SECONDS;
}

bool work_may_unblock(void *) {
  lock();
  bool possible = overtake();
  if (!possible) {
    possible = is_running(WORK_INLINE) || is_running(WORK_CALLBACK) || host_may_act();
    scheduler.stalls++;
    if (scheduler.settlers) pthread_cond_broadcast(&scheduler.changed);
  }
  unlock();
  return possible;
}
