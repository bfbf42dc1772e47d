// Starts work that is ready, lowest rank first, and keeps track of what is running.
#include "interp/observe/race/host.h"
#include "runtime/queue/queue.h"

// In a plain run. It is as many kernels as a GPU runs at once.
enum { MOST_RUNNING = 128 };

static thread_local Work *running_here;

static bool comes_before(const Work *a, const Work *b) {
  return a->rank != b->rank ? a->rank < b->rank : a->offered < b->offered;
}

void offer(Work *work) {
  static uint64_t offers;
  if (work->unfinished_earlier || !work->rank) return;
  work->offered = ++offers;
  size_t place = arraddnindex(queue.ready, 1);
  for (; place && comes_before(work, queue.ready[(place - 1) / 2]); place = (place - 1) / 2)
    queue.ready[place] = queue.ready[(place - 1) / 2];
  queue.ready[place] = work;
}

static Work *take_ready(void) {
  Work **heap = queue.ready, *first = heap[0], *last = arrpop(queue.ready);
  size_t count = arrlenu(heap), place = 0;
  for (size_t child; (child = 2 * place + 1) < count; place = child) {
    if (child + 1 < count && comes_before(heap[child + 1], heap[child])) child++;
    if (!comes_before(heap[child], last)) break;
    heap[place] = heap[child];
  }
  heap[place] = last;
  return first;
}

static void begin_run(Work *work) {
  if (work->kind == WORK_CALLBACK)
    host_guard_open(OTHERS_MAY_ACT);
  else
    host_guard_begin_work();
  work->started = ++queue.starts;
  work->older = queue.newest_running;
  *(work->older ? &work->older->newer : &queue.oldest_running) = work;
  queue.newest_running = work;
  queue.running[work->kind]++;
  queue.kernels += work->kind == WORK_KERNEL;
  queue.callbacks += work->kind == WORK_CALLBACK;
  if (queue.keeps_clocks)
    vector_clock_place(work->clock, &work->order);
  else
    work->order.tick = work->started;
}

static void end_run(Work *work) {
  *(work->older ? &work->older->newer : &queue.oldest_running) = work->newer;
  *(work->newer ? &work->newer->older : &queue.newest_running) = work->older;
  --*(work->is_set_aside ? &queue.set_aside : &queue.running[work->kind]);
  queue.kernels -= work->kind == WORK_KERNEL;
  queue.callbacks -= work->kind == WORK_CALLBACK;
  if (queue.keeps_clocks) vector_clock_include(&work->clock, &work->order);
  close_work(work);
  run_due_releases();
}

void run_here(Work *work) {
  // A kernel may be done and freed by the time that its start returns.
  bool ends_later = work->kind == WORK_KERNEL;
  queue_unlock();
  running_here = work;
  work->run(work);
  running_here = nullptr;
  queue_lock();
  if (!ends_later) end_run(work);
}

bool is_running_here(void) { return running_here; }

// Returns whether it was more than a marker.
static bool start_next(void) {
  Work *work = take_ready();
  if (work->kind == WORK_MARKER) {
    close_work(work);
    return false;
  }
  begin_run(work);
  if (work->kind == WORK_CALLBACK)
    callback_start(work);
  else
    run_here(work);
  return true;
}

void run_ready(void) {
  while (arrlen(queue.ready) && queue_busy() < (queue.repeatable ? 1 : MOST_RUNNING)) start_next();
  // Settlers do not wait for what is set aside.
  if (queue.settlers && queue.set_aside && !queue_busy()) queue_wake_host();
}

bool overtake(void) {
  uint64_t changes = queue.changes;
  do {
    while (arrlen(queue.ready))
      if (start_next()) return true;
  } while (rank_next());
  return queue.changes != changes;
}

void set_aside(WorkKind kind) {
  for (Work *work = queue.oldest_running; work; work = work->newer)
    work->is_set_aside |= work->kind == kind;
  queue.set_aside += queue.running[kind];
  queue.running[kind] = 0;
  rank_all();
  run_ready();
}

void work_finish(Work *work) {
  // One that ends as it starts leaves the next to its starter, or a long queue would nest deeply.
  bool is_starting = running_here == work;
  queue_lock();
  end_run(work);
  if (!is_starting) run_ready();
  queue_unlock();
}
