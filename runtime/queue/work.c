// The dependency graph of device work: submitting a piece, and passing on that it is done.
#include "interp/base/run_clock.h"
#include "interp/base/thread.h"
#include "runtime/queue/queue.h"

#include <string.h>

WorkQueue queue = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                   .changed = PTHREAD_COND_INITIALIZER};

void work_configure(const Options *options, bool (*sees_host_faults)(void)) {
  queue.seeded = queue.defers = options->seeded;
  queue.seed = options->seed;
  queue.repeatable = options->seeded || options->checks || options->trace || options->profile;
  queue.repeatable |= options->debugger;
  queue.keeps_clocks = options->checks & (CHECK_RACE | CHECK_MEMORY);
  queue.sees_host_faults = sees_host_faults;
}

// The memory of kernels that are done is kept for later ones, which all have the same size. Were it
// freed, the heap would shrink and grow with the queue, which can cost as much as a small kernel.
static struct {
  pthread_mutex_t lock;
  size_t count;
  Work *kernels[QUEUE_LIMIT];
} spares = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

static Work *take_spare(void) {
  pthread_mutex_lock(&spares.lock);
  Work *work = spares.count ? spares.kernels[--spares.count] : nullptr;
  pthread_mutex_unlock(&spares.lock);
  return work;
}

static bool keep_spare(Work *work) {
  pthread_mutex_lock(&spares.lock);
  bool has_room = spares.count < COUNT_OF(spares.kernels);
  if (has_room) spares.kernels[spares.count++] = work;
  pthread_mutex_unlock(&spares.lock);
  return has_room;
}

Work *work_create(size_t size, WorkKind kind, void (*run)(Work *)) {
  Work *spare = kind == WORK_KERNEL ? take_spare() : nullptr;
  Work *work = spare ? memset(spare, 0, size) : allocate_zeroed(1, size);
  *work = (Work){.kind = kind, .run = run, .references = 1, .open = 1};
  return work;
}

Work *work_retain(Work *work) {
  if (work) work->references++;
  return work;
}

void work_release(Work *work) {
  if (!work || --work->references) return;
  vector_clock_clear(&work->clock);
  if (work->kind != WORK_KERNEL || !keep_spare(work)) free(work);
}

void work_assign(Work **holder, Work *work) {
  work_retain(work);
  work_release(*holder);
  *holder = work;
}

static void wake_those_waiting_for(const Work *work) {
  queue.blocked -= work->waiters;
  bool has_room = !queue.ranked_unfinished || queue.unfinished == QUEUE_LIMIT / 2;
  if (work->waiters || (queue.settlers && has_room)) queue_wake_host();
}

void close_work(Work *work) {
  while (work && --work->open == 0) {
    if (work->kind == WORK_MARKER) work->finished_at = run_clock_seconds();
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
    queue.changes++;
    queue.unfinished--;
    queue.ranked_unfinished--;
    wake_those_waiting_for(work);
    work_release(work);
    work = parent;
  }
}

void work_note_shared_memory(void) {
  queue_lock();
  queue.shares_memory = queue.needs_advance = true;
  queue_unlock();
}

void work_note_brief(Work *work) {
  queue_lock();
  work_assign(&queue.brief, work);
  queue_unlock();
}

VectorClock *work_host_clock(void) {
  VectorClock *clock = nullptr;
  queue_lock();
  vector_clock_join(&clock, queue.host_clock);
  queue_unlock();
  return clock;
}

static void add_dependency(Work *work, Work *earlier) {
  if (earlier->done) {
    vector_clock_join(&work->clock, earlier->clock);
    return;
  }
  work->unfinished_earlier++;
  work->unranked_earlier += !earlier->rank;
  if (earlier->first_dependent)
    arrput(earlier->more_dependents, work);
  else
    earlier->first_dependent = work;
}

void work_submit(Work *work, Work *const *earlier, size_t count, Work *parent) {
  work_retain(work);
  queue_lock();
  for (size_t i = 0; i < count; i++)
    if (earlier[i]) add_dependency(work, earlier[i]);
  work->submitted = ++queue.changes;
  queue.unfinished++;
  if (work->kind == WORK_CALLBACK) {
    queue.shares_memory = true;
    watch_for_silence();
  }
  work->parent = parent;
  vector_clock_join(&work->clock, parent ? parent->clock : queue.host_clock);
  if (parent) parent->open++;
  if (parent && queue.keeps_clocks) vector_clock_include(&work->clock, &parent->order);
  rank_submitted(work);
  if (!parent && (queue.repeatable || arrlen(queue.ready) || queue.unfinished >= QUEUE_LIMIT))
    queue.needs_advance = true;
  if (!parent && queue.repeatable && !this_thread_is_ours()) queue.is_issuing = true;
  queue_unlock();
}

Work *work_join(Work *const *earlier, size_t count, Work *parent) {
  Work *marker = work_create(sizeof *marker, WORK_MARKER, nullptr);
  work_submit(marker, earlier, count, parent);
  return marker;
}
