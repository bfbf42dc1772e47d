// Happens-before: what streams, barriers, fences and atomics order before a thread's next access.
//
// Most order is kept as a single number, such as the time of the block's last __syncthreads. The
// rest travels in vector clocks. Take the usual way to hand data to another block:
//
//     writer                                   reader
//     data = 1;
//     __threadfence();         // 1            while (!atomicAdd(&flag, 0)) {}   // 3
//     atomicExch(&flag, 1);    // 2            __threadfence();                  // 4
//                                              x = data;
//
// 1 puts all that the writer has done or knows of into its `fenced` clock. 2 publishes that clock
// at the flag's word. 3 joins it into the reader's `seen`, and 4 moves it on to `known`, where it
// orders the read of the data. A store with release order does 1 and 2 at once, and a load with
// acquire order 3 and 4.
#pragma once

#include "interp/observe/race/sweep.h"

// The state of the whole run.
typedef struct World {
  History history;
  SweepAccess *sweep;
  // An stb_ds array of work that has begun. All other such work is ordered before one of these.
  WorkOrder *frontier;
  struct ConvertedClock *converted; // see convert_clock
  // What kernels have released through flags to the host, or to a kernel of another stream. The
  // host may act on such a flag unseen, so all work that begins later is taken to come after this.
  SparseClock *escaped;
  uint32_t devices; // a bit for each that has run a kernel
  bool is_strict;   // volatile data is judged like plain data
  bool has_volatile_accesses;
  struct RaceCause *causes; // see cause.c
} World;

// A launch or routine in flight.
typedef struct WorkState {
  World *world;
  const Launch *launch; // null for a routine
  uint32_t number;      // in History.works
  WorkOrder order;
  // Every stamp below it happens before the work. With one stream, that is all earlier work's.
  Stamp horizon;
  SparseClock *inherited; // what happens before all of its threads
  uint32_t running_blocks;
  const Program *program;         // of the last block that began
  bool has_backlogs;              // see backlog.h
  bool has_released;              // to threads outside the releasing block's cluster
  bool lists_streams;             // whether `order` has been added to `inherited`
  bool has_looked_for_signals[2]; // on using managed, and pinned, memory: see race.c
  // What its blocks had learned from other work when they came to the grid's barrier. One block may
  // be at the next barrier before another has left this, so even and odd phases have one each.
  Publication at_grid_barrier[2];
  // For advice: the last fence of block or cluster scope, unless its block has since run a wider
  // one.
  const Site *narrow_fence;
  MemoryScope narrow_fence_scope;
  uint32_t narrow_fence_block;
  struct SiteFacts *facts; // these two are volatile.c's
  struct Suspicion *suspicions;
} WorkState;

// How far a fence or a release orders memory. System scope counts as device scope.
typedef enum FenceScope { FENCE_BLOCK, FENCE_CLUSTER, FENCE_DEVICE, FENCE_SCOPE_COUNT } FenceScope;

// The vector clocks of a thread. Threads that meet at a barrier join theirs.
typedef struct ThreadClocks {
  SparseClock *known; // what happens before its next access
  // What it has read from flags without acquiring it. A fence of that scope makes it known.
  SparseClock *seen[FENCE_SCOPE_COUNT];
  SparseClock *carried[CARRIED_COUNT];
  // What its last fence of that scope covered, which its next strong write will publish.
  SparseClock *fenced[FENCE_SCOPE_COUNT];
  // Whether it raced with another thread to store one value. It is a whole word so that the
  // structure has no padding, and can be compared as bytes.
  uint64_t rewrote;
} ThreadClocks;

typedef struct ThreadState {
  ThreadClocks clocks;
  // When it last fenced, or 0. Its own accesses before then belong in `fenced`, but are added only
  // when that is used, since most threads that fence publish nothing.
  uint64_t fence_times[FENCE_SCOPE_COUNT];
} ThreadState;

typedef struct WarpState {
  uint64_t synced;      // the time of the last __syncwarp of all its lanes
  ThreadState *threads; // null while all their clocks are empty
  uint32_t lanes, exited;
  uint32_t loaded; // the lanes that have loaded a value for a shuffle or a vote still to come
  // The lanes whose last strong read goes to one, and those of them that have passed it on.
  uint32_t informants, have_informed;
  uint32_t awaited_primaries; // the lanes that have run griddepcontrol.wait
} WarpState;

enum { BARRIER_NUMBERS = 16 };

// An stb_ds map from a word to what was released there, for the threads of some scope alone.
typedef struct WordPublication {
  uint64_t key;
  Publication value;
} WordPublication;

void publications_free(WordPublication **map);

// What the arrivals at a cluster's barrier offer: all so far, and those of the phases that ended.
typedef struct ClusterBarrier {
  Publication arrived, passed;
} ClusterBarrier;

typedef struct ClusterState {
  unsigned members; // that have not ended
  ClusterBarrier barrier;
  WordPublication *published;
} ClusterState;

// A block, or a routine as a block of one thread.
typedef struct BlockState {
  WorkState *work;
  const History *history;
  Epoch epoch;
  uint64_t now, epoch_start; // its clock, and the first time of the epoch that it is in
  uint64_t synced;           // the time of the last barrier of all its threads
  uint64_t last_warp_sync;   // the latest WarpState.synced
  Stamp horizon;             // the work's; or higher, for lanes that have waited for its primaries
  uint32_t triggered_warps;  // see dependent.h
  bool has_awaited_primaries;
  uint32_t phases_passed; // grid barriers
  unsigned absentees;     // the threads that had exited by its last __syncthreads()
  unsigned warp_count;
  bool has_fenced;
  bool has_thread_states; // some warp has
  bool has_had_clocks;    // false while all its vector clocks have been empty
  bool has_polled;     // it has used the result of a strong read, and so may have waited for a flag
  ThreadClocks clocks; // common to all its threads
  SparseClock *summary;   // caches all that happens before every one of them; or null
  ThreadClocks *arrivals; // by barrier, of those that arrived without waiting; or null
  WordPublication *published;
  ClusterState *cluster;      // null for a block by itself,
  ClusterBarrier own_cluster; // which has this
  bool has_met_cluster;       // a thread of it has passed the cluster's barrier
  bool has_raced_with_work;   // which says enough, if that work is still in flight at the end
  struct Actor *actors;       // stb_ds map: see async.h
  struct Phases *mbarriers;   // stb_ds map: see mbarrier.h
  Stamp *flags; // for each thread, the last strong write of another's that it read; or null
  struct Flights *flights;                    // null until its first asynchronous copy
  struct Exchanges *exchanges;                // for each warp; or null: see exchange.c
  struct HeldRace *held_copies, *held_values; // stb_ds arrays: see unused.h
  struct Backlog *backlogs;                   // for each shared object; or null
  unsigned backlog_count;
  bool has_deferred; // one of those may hold accesses
  // These are volatile.c's.
  struct Heard *heard;
  struct Claims *claims;
  uint16_t *claimed_sites; // stb_ds array: of the volatile accesses made under those claims
  uint16_t volatile_write; // the site of its last strong write, if that was volatile
  bool has_waited;         // it has polled a flag, and seen another thread's write
  bool has_exits;          // some of its threads have exited
  WarpState warps[];
} BlockState;

static inline BlockState *block_state_of(const Block *block) { return block->shadow[SHADOW_RACE]; }

// False if barriers of the block, its warps and its grid are all that order its threads.
static inline bool block_has_clocks(const BlockState *block) {
  return block->has_thread_states || block->clocks.known;
}

static inline FenceScope fence_scope_of(const BlockState *block, MemoryScope scope) {
  if (scope > SCOPE_CLUSTER) return FENCE_DEVICE;
  return scope == SCOPE_CLUSTER && block->cluster ? FENCE_CLUSTER : FENCE_BLOCK;
}

// A vector clock has an entry for each lane of a warp, and also entries that cover many threads at
// once: a block, a grid, or the work on a timeline. An entry T means that all their accesses before
// T are covered. T is a time for a lane or a block, a phase for a grid, and a tick for a timeline.
static inline uint64_t timeline_key(uint32_t timeline) { return 1ULL << 62 | timeline; }
static inline uint64_t grid_key(uint32_t work) { return 1ULL << 61 | work; }
static inline uint64_t warp_key(uint32_t block, unsigned warp) {
  return (uint64_t)block << 6 | warp;
}
static inline uint64_t block_key(uint32_t block) { return warp_key(block, MAX_BLOCK_WARPS); }

// An actor's entry has a block's key, and a time in each of these two lanes.
enum { ACTOR_READS = 1, ACTOR_WRITES = 2 };

static inline bool order_acquires(MemoryOrder order) {
  return order >= ORDER_ACQUIRE && order != ORDER_RELEASE;
}
static inline bool order_releases(MemoryOrder order) { return order >= ORDER_RELEASE; }

void work_state_begin(WorkState *work, World *world, WorkRecord record, WorkOrder order);
void work_state_end(WorkState *work);

BlockState *block_state_create(WorkState *work, uint64_t index, unsigned thread_count);
void block_state_free(BlockState *block);

// Advances the clock. All the block's accesses so far are before the time returned; none to come
// is.
uint64_t order_tick(BlockState *block);

// A time for stamps that must not pass as ordered, even for their own thread: those of asynchronous
// copies in flight. It is the start of an epoch of this block's that no other access will use.
uint64_t reserve_unordered_time(BlockState *block);

typedef enum Ordering {
  UNORDERED,
  UNACQUIRED, // it was released and the flag was read, but nothing acquired it
  ORDERED
} Ordering;

// Whether barriers of the block or the grid, or the order of work, put the stamp before all the
// block's threads.
bool stamp_precedes_block(const BlockState *block, Stamp stamp);

// Whether the access that left the stamp happens before this thread's next one.
Ordering stamp_ordering(const BlockState *block, unsigned thread, Stamp stamp);

bool order_carries(const BlockState *block, unsigned thread, Carried carried, Stamp stamp);

// Whether the access is UNACQUIRED only through the fault of a thread in between.
bool order_was_relayed(const BlockState *block, unsigned thread, Stamp stamp);

// Three comparisons that show most stamps to be ORDERED with no look at the history. The stamp is
// from earlier work; or it is from the block's present epoch, and either older than its last
// barrier or the thread's own. If all three fail, stamp_ordering decides.
typedef struct Shortcut {
  Stamp horizon, epoch_start;
  Stamp synced_span; // from the start of the epoch to the last barrier
} Shortcut;

static inline Shortcut block_shortcut(const BlockState *block) {
  uint64_t synced = block->synced > block->epoch_start ? block->synced - block->epoch_start : 0;
  return (Shortcut){block->horizon, block->epoch_start << STAMP_TIME_SHIFT,
                    synced << STAMP_TIME_SHIFT};
}

static inline bool shortcut_orders(Shortcut shortcut, unsigned thread, Stamp stamp) {
  Stamp age = stamp - shortcut.epoch_start;
  return stamp < shortcut.horizon || age < shortcut.synced_span ||
         (age < EPOCH_TICKS << STAMP_TIME_SHIFT && stamp_thread(stamp) == thread);
}

// Makes the clock cover all the accesses of a launch.
void order_add_grid(SparseClock **clock, uint32_t work);

ThreadState *thread_state(BlockState *block, unsigned thread);
bool thread_rewrote(const BlockState *block, unsigned thread);

void order_sync_block(BlockState *block);
void order_sync_warp(BlockState *block, unsigned warp, uint32_t lanes);
void order_arrive(BlockState *block, unsigned barrier, unsigned warp, uint32_t lanes);
void order_release_barrier(BlockState *block, unsigned barrier, const uint32_t *arrived,
                           const uint32_t *waited);
void order_arrive_at_grid(BlockState *block);
void order_pass_grid(BlockState *block);
void order_fence(BlockState *block, unsigned warp, uint32_t lanes, MemoryOrder order,
                 MemoryScope scope);

// Adds all that happens before these lanes' next accesses.
void order_add_past(BlockState *block, SparseClock **into, unsigned warp, uint32_t lanes);
// Adds what a strong write by the thread offers to the threads of each scope.
void order_offer(BlockState *block, unsigned thread, MemoryOrder order,
                 Publication offers[FENCE_SCOPE_COUNT]);
static inline void offers_clear(Publication offers[FENCE_SCOPE_COUNT]) {
  for (FenceScope scope = 0; scope < FENCE_SCOPE_COUNT; scope++) publication_clear(&offers[scope]);
}
// The lanes read it with this order. If that does not acquire, a fence of that scope will.
void order_accept(BlockState *block, unsigned warp, uint32_t lanes, const Publication *publication,
                  MemoryOrder order, FenceScope scope);
// Lets each thread of the block know what any does.
void order_pool_threads(BlockState *block);

static inline bool block_is_tritons(const BlockState *block) {
  return block->work->launch && block->work->launch->kernel->is_tritons;
}
