// Device work and what it waits for. Streams, events, graphs and launches from the device all come
// down to this one dependency graph. All functions are thread-safe; those that run work or wait
// must be called without the API lock.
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
  void (*run)(Work *work);
  WorkOrder order;    // complete when it runs; the submitter sets the stream
  double finished_at; // seconds; of a marker that is done
  uint64_t rank;      // its place in the schedule, when it runs

  // The scheduler's.
  _Atomic unsigned references;
  _Atomic bool done;
  bool awaited;
  unsigned unfinished_earlier, unranked_earlier;
  unsigned open; // its own run and its children
  uint64_t started;
  Work *parent, *next, *first_dependent;
  Work **more_dependents;
  VectorClock clock;
};

void work_configure(const Options *options);

// A zeroed structure of `size` bytes that begins with a Work. The caller holds one reference.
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

// A kernel has ended.
void work_finish(Work *work);

// Lets submitted work go ahead. The host calls it after each API call.
void work_advance(void);

// Both order all later submissions after the work, once it is done.
void work_wait(Work *work);
bool work_query(Work *work);

// In a repeatable run, does all queued work now, so that a host event has a fixed place after it.
void work_catch_up(void);

// For the end of the process: waits for all work, in rounds of a few seconds for as long as each
// brings progress, then cancels the rest.
void work_drain(unsigned rounds);
// While the process ends, the program's callbacks are dropped and so is cancelled work.
bool work_is_draining(void);
bool work_is_cancelled(void);
bool work_in_callback(void);

// Calls `release` once all that is running now, but the caller's own work, has ended.
void work_when_unused(void (*release)(void *), void *argument);

// The host can now watch or steer the device without an API call, through shared memory.
void work_note_shared_memory(void);

// See EngineClient.
bool work_may_unblock(void *context);
