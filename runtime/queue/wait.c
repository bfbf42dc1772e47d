// What a host thread waits for, when it asks to and when the run must be repeatable.
#include "runtime/queue/wait.h"

#include "interp/base/run_clock.h"
#include "interp/observe/race/host.h"
#include "runtime/queue/queue.h"

static void begin_wait(void) {
  queue.is_issuing = false;
  queue.waits++;
}

// A small kernel ends sooner than a thread can fall asleep and be woken. So this waits for a moment
// without sleeping: until the work is done, or if that is null, until any is.
static void linger(const Work *work) {
  static const double LINGER_SECONDS = 50e-6;
  // On a busy machine a yield gives away a whole time slice, and the next waits just sleep.
  enum { BUSY_FACTOR = 10, SKIPS_WHEN_BUSY = 1000 };
  static unsigned skips;
  if (skips) {
    skips--;
    return;
  }
  uint64_t changes = queue.changes;
  queue_unlock();
  double start = run_clock_seconds(), spent = 0;
  while ((work ? !work->done : queue.changes == changes) && spent < LINGER_SECONDS) {
    sched_yield();
    spent = run_clock_seconds() - start;
  }
  queue_lock();
  if (spent > BUSY_FACTOR * LINGER_SECONDS) skips = SKIPS_WHEN_BUSY;
}

// Waits until at most `remaining` ranked pieces are unfinished, or they may be waiting for the
// host.
static void settle(size_t remaining) {
  begin_wait();
  run_ready();
  uint64_t stalls = queue.stalls;
  queue.settlers++;
  if (queue.ranked_unfinished == remaining + 1 && !queue.set_aside) linger(nullptr);
  while (queue.ranked_unfinished > remaining && queue.stalls == stalls &&
         (!queue.set_aside || queue_busy() || arrlen(queue.ready)))
    queue_await_change();
  queue.settlers--;
}

// A kernel that was waiting for the host may or may not have ended by the time of this call. The
// seed's next choice must not depend on that.
static void settle_before_choosing(void) {
  if (queue.seeded && queue.ranked_unfinished) settle(0);
}

static void advance(void) {
  queue_lock();
  // A thread that went on issuing work would hold up the exit.
  if (queue.draining) {
    queue.is_issuing = false;
    queue_wake_host(); // the drain has this thread's last work to start
  }
  while (queue.draining) queue_await_change();
  queue.needs_advance = false;
  // Not sooner: a __managed__ variable is shared from the start, and a child forked then lacks the
  // thread.
  if (queue.seeded && queue.shares_memory) watch_for_silence();
  if (queue.repeatable) {
    settle_before_choosing();
    if (!queue.defers || queue.set_aside || queue.unfinished >= QUEUE_LIMIT) rank_all();
    while (rank_by_chance(1)) {
    }
    settle(0);
    if (queue.oldest_running && !queue.draining) host_guard_open(HOST_GOES_ON);
  } else if (queue.unfinished >= QUEUE_LIMIT) {
    settle(QUEUE_LIMIT / 2);
  } else {
    run_ready();
  }
  queue_unlock();
}

static void guard_shared_memory(void) {
  static VectorClock *guards_clock;
  queue_lock();
  if (!queue.shares_memory) {
    queue_unlock();
    return;
  }
  if (queue.oldest_running) {
    host_guard_open(OTHERS_MAY_ACT); // another thread's work, or what this one has been let go past
  } else if (!queue.sees_host_faults()) {
    host_guard_open(FAULTS_ARE_UNSEEN);
  } else {
    host_guard_close(queue.host_clock);
    // The guard borrows it until the next time.
    vector_clock_clear(&guards_clock);
    vector_clock_join(&guards_clock, queue.host_clock);
  }
  queue_unlock();
}

void work_advance(void) {
  if (work_in_callback()) return;
  if (queue.needs_advance || queue.draining) advance();
  if (queue.keeps_clocks) guard_shared_memory();
}

void work_catch_up(void) {
  if (!queue.repeatable || work_in_callback()) return;
  queue_lock();
  settle_before_choosing();
  rank_all();
  settle(0);
  queue_unlock();
}

static void note_awaited(const Work *work) {
  vector_clock_join(&queue.host_clock, work->clock);
  const Work *brief = queue.brief;
  if (brief && brief->done && brief->submitted < work->submitted)
    vector_clock_join(&queue.host_clock, brief->clock);
}

void work_wait(Work *work) {
  queue_lock();
  if (!work->rank) settle_before_choosing();
  begin_wait();
  while (!work->rank) rank_next();
  run_ready();
  if (!work->done) linger(work);
  if (!work->done) {
    work->waiters++;
    queue.blocked++;
  }
  while (!work->done) queue_await_change();
  note_awaited(work);
  queue_unlock();
}

bool work_query(Work *work) {
  queue_lock();
  if (queue.repeatable) {
    if (!work->rank) settle_before_choosing();
    while (!work->rank && rank_by_chance(3)) {
    }
    settle(0);
  } else {
    run_ready();
  }
  bool done = work->done;
  if (done) note_awaited(work);
  queue_unlock();
  if (!done) sched_yield();
  return done;
}
