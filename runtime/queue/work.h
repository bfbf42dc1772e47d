// Device work and what it waits for. Streams, events, graphs and launches from the device all come
// down to this one dependency graph. All functions are thread-safe. queue.h says how it is
// scheduled.
#pragma once

#include "runtime/queue/vector_clock.h"

typedef enum WorkKind : uint8_t {
  WORK_MARKER,   // nothing to run
  WORK_INLINE,   // run by whichever thread finds it ready
  WORK_KERNEL,   // likewise, but it goes on until work_finish
  WORK_CALLBACK, // the program's own code, which may block: it has a thread to itself
} WorkKind;

typedef struct Work Work;
struct Work {
  WorkKind kind;
  bool may_signal_host; // so a host that makes no more calls may be waiting for it
  void (*run)(Work *work);
  WorkOrder order;    // complete when it runs; the submitter sets the stream
  double finished_at; // seconds; of a marker that is done
  uint64_t rank;      // its place in the schedule, when it runs

  // The queue's.
  _Atomic unsigned references;
  _Atomic bool done;
  bool is_set_aside;
  unsigned waiters; // host threads
  unsigned unfinished_earlier, unranked_earlier;
  unsigned open;      // its own run and its children
  uint64_t submitted; // grows with each submission
  uint64_t offered;   // counts the work that became ready before it
  uint64_t started;   // and that started before it
  Work *parent, *first_dependent, **more_dependents;
  Work *older, *newer; // among the running
  Work *next_callback;
  VectorClock *clock;
};

// The race check closes pages to host code only while `sees_host_faults` says that it may.
void work_configure(const Options *options, bool (*sees_host_faults)(void));

// A zeroed structure of `size` bytes that begins with a Work. The caller holds one reference. The
// size must be the same for every WORK_KERNEL.
Work *work_create(size_t size, WorkKind kind, void (*run)(Work *));
Work *work_retain(Work *work);
void work_release(Work *work);
// Makes *holder, which may be null, refer to `work`, which may be too.
void work_assign(Work **holder, Work *work);

// Queues the work to follow `earlier`, whose null entries are ignored. With a parent, which must be
// running, it follows the parent's own run, and the parent is not done until it is.
void work_submit(Work *work, Work *const *earlier, size_t count, Work *parent);
// Submits and returns a marker.
Work *work_join(Work *const *earlier, size_t count, Work *parent);

// A kernel has ended. It may run other work, so the caller must not hold the API lock.
void work_finish(Work *work);

bool work_in_callback(void);

// A GPU would be done with this work almost at once. So the host counts as having waited for it
// once it has waited for any that was submitted later. That holds until the next such work.
void work_note_brief(Work *work);

// What the host has waited for, which only the checks keep track of. The caller clears it.
VectorClock *work_host_clock(void);

// Calls `release` once all that is running now, but the caller's own work, has ended.
void work_when_unused(void (*release)(void *), void *argument);

// The host can now watch or steer the device without an API call, through shared memory.
void work_note_shared_memory(void);
