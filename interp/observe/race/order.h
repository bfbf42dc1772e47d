// Happens-before: what streams, barriers, fences and atomics order before a thread's next access.
#pragma once

#include "interp/observe/race/shadow.h"

// The state of the whole run.
typedef struct World {
  History history;
  uint64_t *last_ticks; // stb_ds array: of the work that has begun on each timeline
  // What has left a kernel through a flag, to the host or to a kernel of another stream. All work
  // that begins later is taken to know it.
  SparseClock *escaped;
  uint32_t devices; // a bit for each that has run a kernel
} World;

// A launch or transfer in flight.
typedef struct WorkState {
  World *world;
  uint32_t number; // in History.works
  WorkOrder order;
  Stamp horizon; // every stamp below it is ordered before the work
  SparseClock *inherited;
  bool lists_streams; // whether `order` has been added to `inherited`
  bool has_polled;    // in any block
  // The last fence of block scope, unless its block has since run a wider one.
  const Site *narrow_fence;
  uint32_t narrow_fence_block;
} WorkState;

typedef enum FenceScope { FENCE_BLOCK, FENCE_DEVICE, FENCE_SCOPE_COUNT } FenceScope;

// What threads pass on to each other when they meet.
typedef struct ThreadClocks {
  SparseClock *known;
  SparseClock
      *seen[FENCE_SCOPE_COUNT]; // through relaxed reads: a fence of that scope makes it known
  SparseClock *fenced[FENCE_SCOPE_COUNT]; // what a relaxed write now publishes that far
  uint64_t rewrote;                       // non-zero if it took part in writing one value twice
} ThreadClocks;

typedef struct ThreadState {
  ThreadClocks clocks;
  uint64_t fence_times[FENCE_SCOPE_COUNT]; // its own share of `fenced`, while that is not yet added
} ThreadState;

typedef struct WarpState {
  uint64_t synced;      // the time of the last __syncwarp of all its lanes
  ThreadState *threads; // null while all their clocks are empty
  uint32_t lanes, exited;
} WarpState;

enum { BARRIER_NUMBERS = 16 };

// A block, or a transfer as a block of one thread.
typedef struct BlockState {
  WorkState *work;
  const History *history;
  Epoch epoch;
  uint64_t now, epoch_start;
  uint64_t synced;        // the time of the last barrier of all its threads
  uint32_t phases_passed; // grid barriers
  unsigned warp_count;
  bool has_fenced;
  bool has_polled;      // it has used what a strong access read, other than as VOLATILE_DATA
  ThreadClocks clocks;  // common to all its threads
  SparseClock *summary; // all that they have in common, or null if it is stale
  ThreadClocks arrivals[BARRIER_NUMBERS]; // of those that arrived at a barrier without waiting
  struct Publication *published;          // by address: what acquiring it tells this block
  Stamp *flags; // for each thread, the last strong write of another's that it read; or null
  struct Flights *flights; // null until its first asynchronous copy
  WarpState warps[MAX_BLOCK_WARPS];
} BlockState;

void work_state_begin(WorkState *work, World *world, WorkRecord record, WorkOrder order);
void work_state_end(WorkState *work);

void block_state_begin(BlockState *block, WorkState *work, uint64_t index, unsigned thread_count);
void block_state_end(BlockState *block);

// A time of the block's that its clock never shows, and that no Shortcut orders.
uint64_t reserve_unordered_time(BlockState *block);

typedef enum Ordering {
  UNORDERED,
  UNACQUIRED, // it was released and the flag was read, but nothing acquired it
  ORDERED
} Ordering;

Ordering stamp_ordering(const BlockState *block, unsigned thread, Stamp stamp);

// The cases of ORDERED that take no table to tell, copied out for a loop to keep in registers.
typedef struct Shortcut {
  Stamp horizon, epoch_start, synced_span;
} Shortcut;

static inline Shortcut block_shortcut(const BlockState *block) {
  uint64_t synced = block->synced > block->epoch_start ? block->synced - block->epoch_start : 0;
  return (Shortcut){block->work->horizon, block->epoch_start << STAMP_TIME_SHIFT,
                    synced << STAMP_TIME_SHIFT};
}

static inline bool shortcut_orders(Shortcut shortcut, unsigned thread, Stamp stamp) {
  Stamp age = stamp - shortcut.epoch_start;
  return stamp < shortcut.horizon || age < shortcut.synced_span ||
         (age < EPOCH_TICKS << STAMP_TIME_SHIFT && stamp_thread(stamp) == thread);
}

ThreadState *thread_state(BlockState *block, unsigned thread);
bool thread_rewrote(const BlockState *block, unsigned thread);

void order_sync_warp(BlockState *block, unsigned warp, uint32_t lanes);
void order_arrive(BlockState *block, unsigned barrier, unsigned warp, uint32_t lanes);
void order_release_barrier(BlockState *block, unsigned barrier, const uint32_t *waited);
void order_arrive_at_grid(BlockState *block);
void order_pass_grid(BlockState *block);
void order_fence(BlockState *block, unsigned warp, uint32_t lanes, MemoryOrder order,
                 MemoryScope scope);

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
bool order_may_signal(const BlockState *block, const Signal *signal);
void order_signal(BlockState *block, unsigned thread, const Signal *signal);

// The word was written by work of another stream.
void order_note_foreign_flag(BlockState *block, const Signal *signal);
