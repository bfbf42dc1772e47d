// The inside of the queue, shared by the files of this folder.
//
// In a plain run, work starts as soon as all before it is done, on the thread that notices.
//
// A run with a seed or an observer must repeat exactly. There, each piece first gets a rank, in an
// order that depends only on the seed and the program's API calls (rank.c). Pieces run one at a
// time by rank (start.c), and the host waits for ranked work before it goes on (wait.c). Without a
// seed, work is ranked when it is submitted. With one, it may be put off, and is ranked in a random
// legal order.
//
// That alone would hang a program whose pieces wait for each other, or for the host. So there are
// three escapes, and none of them goes by the time of day:
//
// - When kernels spin, the next piece starts beside them; if there is none, the host goes on
// (stall.c).
// - A kernel or a callback that has long seemed to wait is set aside: it runs on, but holds up
//   only what depends on it (stall.c, silence.c).
// - When the host has long made no call, it may be polling, and work that was put off starts
// (silence.c).
#pragma once

#include "interp/base/containers.h"
#include "runtime/queue/work.h"

#include <pthread.h>

// The host blocks when this much is queued, as it does on a GPU.
enum { QUEUE_LIMIT = 2048 };

// Arrays are stb_ds arrays. The lock guards all that is not atomic or set once.
typedef struct WorkQueue {
  pthread_mutex_t lock;
  pthread_cond_t changed; // wakes the host's threads
  bool repeatable, seeded, keeps_clocks;
  bool (*sees_host_faults)(void);

  size_t unfinished, ranked_unfinished;
  _Atomic uint64_t changes; // counts submissions and completions

  // Work that is not ranked yet.
  bool defers; // a seed may put work off
  uint64_t seed, random;
  Work **rankable; // all before it is ranked
  size_t unranked_signallers;

  // Work that is ranked, and waits for nothing.
  Work **ready; // a heap, with the lowest rank first
  Work *oldest_running, *newest_running;
  unsigned running[WORK_CALLBACK + 1]; // by kind, without what is set aside
  unsigned set_aside;
  unsigned kernels, callbacks; // that run, with those that are set aside
  uint64_t starts;

  // The host.
  Work *brief;             // see work_note_brief
  VectorClock *host_clock; // one for all its threads, whose own synchronisation cusim cannot see
  bool shares_memory;
  bool is_issuing;   // a thread is in a call that has submitted work, and may submit more
  unsigned blocked;  // threads that wait for work that is not done
  unsigned settlers; // threads that wait only to keep the run repeatable, or the queue short
  uint64_t waits;    // counts the times that a thread began either
  uint64_t stalls;   // counts the times that settlers were let go
  _Atomic bool needs_advance, draining, cancelled;
} WorkQueue;

extern WorkQueue queue;

static inline void queue_lock(void) { pthread_mutex_lock(&queue.lock); }
static inline void queue_unlock(void) { pthread_mutex_unlock(&queue.lock); }
static inline void queue_await_change(void) { pthread_cond_wait(&queue.changed, &queue.lock); }
static inline void queue_wake_host(void) { pthread_cond_broadcast(&queue.changed); }

// Most work has one dependent, which then costs no allocation.
static inline size_t dependent_count(const Work *work) {
  return work->first_dependent ? 1 + arrlenu(work->more_dependents) : 0;
}

static inline Work *dependent_at(const Work *work, size_t index) {
  return index ? work->more_dependents[index - 1] : work->first_dependent;
}

// How many pieces run that others must wait their turn behind.
static inline unsigned queue_busy(void) {
  return queue.running[WORK_INLINE] + queue.running[WORK_KERNEL] + queue.running[WORK_CALLBACK];
}

// The caller of all that follows holds the lock. What runs work lets go of it for a while.

// work.c: the work's own run, or one of its children, is over.
void close_work(Work *work);

// rank.c
void rank_submitted(Work *work);
bool rank_next(void); // false if nothing is left to rank
void rank_all(void);
bool rank_by_chance(unsigned in_four); // likewise, but only so many times in four

// start.c
void offer(Work *work); // makes it ready, if it is ranked and waits for nothing
void run_ready(void);
bool overtake(void); // starts the next piece beside those that are running; false if there is none
void run_here(Work *work);
bool is_running_here(void);
void set_aside(WorkKind kind);

// callback.c
void callback_start(Work *work);
pid_t callback_thread(void); // 0 until there is one

// release.c
void run_due_releases(void);

// silence.c
void watch_for_silence(void);
