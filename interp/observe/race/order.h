// Happens-before: what streams, barriers, fences and atomics order before a thread's next access.
#pragma once

#include "interp/observe/race/shadow.h"

// The state of the whole run.
typedef struct World {
  History history;
  uint64_t *last_ticks; // stb_ds array: of the work that has begun on each timeline
  // What has left a kernel through a flag, to the host or to a kernel of another stream. All work
  // that begins later is taken to know it.
  Knowledge *escaped;
  uint32_t devices; // a bit for each that has run a kernel
} World;

// A launch or transfer in flight.
typedef struct Task {
  World *world;
  uint32_t work;
  WorkOrder order;
  Stamp horizon; // every stamp below it is ordered before the task
  Knowledge *inherited;
  bool lists_streams; // whether `order` has been added to `inherited`
  bool has_polled;    // in any block
  // The last fence of block scope, unless its block has since run a wider one.
  const Site *narrow_fence;
  uint32_t narrow_fence_block;
} Task;

typedef enum Reach { REACH_BLOCK, REACH_DEVICE, REACH_COUNT } Reach;

// What threads pass on to each other when they meet.
typedef struct View {
  Knowledge *known;
  Knowledge *seen[REACH_COUNT];   // through relaxed reads: a fence of that reach makes it known
  Knowledge *fenced[REACH_COUNT]; // what a relaxed write now publishes that far
  uint64_t rewrote;               // non-zero if it took part in writing one value twice
} View;

typedef struct Thread {
  View view;
  uint64_t fence_times[REACH_COUNT]; // its own share of `fenced`, while that is not yet added
} Thread;

typedef struct Warp {
  uint64_t synced; // the time of the last __syncwarp of all its lanes
  Thread *threads; // null while all their views are empty
  uint32_t lanes, exited;
} Warp;

enum { BARRIER_NUMBERS = 16 };

// A block, or a transfer as a block of one thread.
typedef struct Actor {
  Task *task;
  const History *history;
  Lease lease;
  uint64_t now, lease_start;
  uint64_t synced;        // the time of the last barrier of all its threads
  uint32_t phases_passed; // grid barriers
  unsigned warp_count;
  bool has_fenced;
  bool has_polled;    // it has used what a strong access read, other than as VOLATILE_DATA
  View view;          // common to all its threads
  Knowledge *summary; // all that they have in common, or null if it is stale
  View arrivals[BARRIER_NUMBERS]; // of those that arrived at a barrier without waiting
  struct Publication *published;  // by address: what acquiring it tells this block
  Stamp *flags; // for each thread, the last strong write of another's that it read; or null
  struct Flights *flights; // null until its first asynchronous copy
  Warp warps[MAX_BLOCK_WARPS];
} Actor;

void task_begin(Task *task, World *world, Work work, WorkOrder order);
void task_end(Task *task);

void actor_begin(Actor *actor, Task *task, uint64_t index, unsigned thread_count);
void actor_end(Actor *actor);

// A time of the actor's that its clock never shows, and that no Shortcut orders.
uint64_t actor_spare_time(Actor *actor);

typedef enum Ordering {
  UNORDERED,
  UNACQUIRED, // it was released and the flag was read, but nothing acquired it
  ORDERED
} Ordering;

Ordering actor_ordering(const Actor *actor, unsigned thread, Stamp stamp);

// The cases of ORDERED that take no table to tell, copied out for a loop to keep in registers.
typedef struct Shortcut {
  Stamp horizon, lease_start, synced_span;
} Shortcut;

static inline Shortcut actor_shortcut(const Actor *actor) {
  uint64_t synced = actor->synced > actor->lease_start ? actor->synced - actor->lease_start : 0;
  return (Shortcut){actor->task->horizon, actor->lease_start << STAMP_TIME_SHIFT,
                    synced << STAMP_TIME_SHIFT};
}

static inline bool shortcut_orders(Shortcut shortcut, unsigned thread, Stamp stamp) {
  Stamp age = stamp - shortcut.lease_start;
  return stamp < shortcut.horizon || age < shortcut.synced_span ||
         (age < LEASE_TICKS << STAMP_TIME_SHIFT && stamp_thread(stamp) == thread);
}

Thread *actor_thread(Actor *actor, unsigned thread);
bool actor_rewrote(const Actor *actor, unsigned thread);

void actor_sync_warp(Actor *actor, unsigned warp, uint32_t lanes);
void actor_arrive(Actor *actor, unsigned barrier, unsigned warp, uint32_t lanes);
void actor_release_barrier(Actor *actor, unsigned barrier, const uint32_t *waited);
void actor_arrive_at_grid(Actor *actor);
void actor_pass_grid(Actor *actor);
void actor_fence(Actor *actor, unsigned warp, uint32_t lanes, MemoryOrder order, MemoryScope scope);

// One thread's strong access to one word.
typedef struct Signal {
  const Object *object;
  Chunk *chunk;
  uint64_t offset;
  MemoryOrder order;
  MemoryScope scope;
  bool reads; // and uses what it read
  bool writes;
  bool replaces; // the whole word, without reading it: that ends a release sequence
} Signal;

// False when actor_signal would do nothing, whichever word of the chunk it is.
bool actor_may_signal(const Actor *actor, const Signal *signal);
void actor_signal(Actor *actor, unsigned thread, const Signal *signal);

// The word was written by work of another stream.
void actor_note_foreign_flag(Actor *actor, const Signal *signal);
