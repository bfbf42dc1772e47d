// What an observer can watch. Any function may be null. Events never overlap, so an observer needs
// no locks, unless a launch is spread over several workers: see blocks_are_in_order.
#pragma once

#include "interp/exec/access_event.h"
#include "interp/exec/lifetime_event.h"
#include "interp/exec/routine_event.h"

// What the observers keep for one worker. The worker owns it, zeroed at first, and it must last
// until the observers have finished.
typedef struct WorkerStates {
  void *by_kind[OBSERVER_KIND_COUNT];
  struct Tally *tally; // of --device-coverage, which is no observer, so that all workers may run
} WorkerStates;

typedef struct Observer Observer;
struct Observer {
  ObserverKind kind;
  DecodeMode needs;
  // It can do with one Block that stands for several. Those have whole warps and no shared memory,
  // and make only plain accesses.
  bool follows_joined_blocks;
  // Whether to watch this block; null means all. A block that no one watches runs at full speed.
  bool (*wants_block)(Observer *self, const Launch *launch, Dim3 position);
  // A bit for each ObjectKind whose accesses it wants to hear of, in this program; null means all.
  unsigned (*wanted_objects)(Observer *self, const Program *program);

  // Scratch space and caches that only one worker uses: see worker_state. A block may move from one
  // worker to another between its turns, so nothing that belongs to a block can stay there.
  void *(*worker_begin)(Observer *self);
  // Called before `finish`, for each state that worker_begin made.
  void (*worker_end)(Observer *self, void *state);
  WorkerStates **workers; // stb_ds array: those that have one; observer.c keeps it

  // On the submitter's thread, before any worker sees the launch. It may overlap other events.
  void (*launch_submit)(Observer *self, Launch *launch);
  void (*launch_begin)(Observer *self, Launch *launch);
  void (*launch_end)(Observer *self, Launch *launch);
  // After every observer's launch_end, which may still report findings.
  void (*launch_retire)(Observer *self, Launch *launch);
  // A launch is spread for a round: see sched/spread.h. Unless the round is kept, all that its
  // events did must be forgotten. What has gone into the journal (memory/journal.h) is put back.
  void (*round_begin)(Observer *self, Launch *launch);
  void (*round_end)(Observer *self, Launch *launch, bool is_kept);
  // For each turn of the round, one at a time and in the order of their blocks, while others run.
  void (*settle_turn)(Observer *self, Launch *launch, SpreadTurn *turn);
  void (*block_begin)(Observer *self, Block *block);
  void (*block_end)(Observer *self, Block *block);
  // An object that has no name. Variables are left out, since they are placed under their module's
  // lock, which a worker may want while it holds the observers'.
  void (*allocation_begin)(Observer *self, Object *object);
  // Every object: allocations, variables, a block's shared variables and a call's local ones.
  void (*object_end)(Observer *self, Object *object);
  // The block is about to use managed or pinned memory. This comes at least once for each object.
  void (*host_object_use)(Observer *self, const Block *block, Object *object);
  // A host library was given the object's storage, and may have written any of it.
  void (*object_lent)(Observer *self, Object *object);

  // These concern the gang's active lanes, unless they name others.
  void (*access)(Observer *self, Gang *gang, const Access *access);
  void (*fence)(Observer *self, Gang *gang, const Op *op);
  void (*proxy_fence)(Observer *self, Gang *gang, const Op *op);
  void (*mbarrier)(Observer *self, Gang *gang, const MbarrierEvent *event);
  // Sent before the accesses of the work.
  void (*async_begin)(Observer *self, Gang *gang, AsyncWork *work);
  // OP_commit_group or OP_await_groups.
  void (*async_group)(Observer *self, Gang *gang, const Op *op);
  void (*register_race)(Observer *self, Gang *gang, const RegisterRace *race);
  // OP_launch_dependents or OP_await_primaries.
  void (*dependency)(Observer *self, Gang *gang, const Op *op);
  // Does the work of an EFFECT of ops/undefined.def.
  void (*shadow)(Observer *self, Gang *gang, const Op *op);
  // An OP_probe that the decoder emitted for this observer.
  void (*probe)(Observer *self, Gang *gang, const Op *op);
  // Sent after an instruction and its accesses; but before one that branches, calls, returns or
  // waits at a barrier, and then with no result.
  void (*instruction)(Observer *self, Gang *gang, const Op *op);
  void (*diverge)(Observer *self, Gang *gang, const Op *op, const LaneMask *taken);
  // The active lanes, about to run `op`, have just met others.
  void (*reconverge)(Observer *self, Gang *gang, const Op *op, const LaneMask *joined);
  void (*threads_exit)(Observer *self, Gang *gang, const Op *op);
  void (*warp_sync)(Observer *self, Gang *gang, const Op *op, unsigned warp, uint32_t lanes);
  void (*barrier_arrive)(Observer *self, Gang *gang, const Op *op, unsigned barrier);
  // For each warp of the block, the lanes that arrived and those of them that waited. Under
  // BARRIER_GRID_WAIT it follows grid_release.
  void (*barrier_release)(Observer *self, Block *block, const Op *op, unsigned barrier,
                          const uint32_t *arrived, const uint32_t *waited);
  // All four warps have started a wgmma.
  void (*warpgroup_meet)(Observer *self, Block *block, unsigned warpgroup);
  void (*cluster_barrier)(Observer *self, Gang *gang, const Op *op, ClusterStep step,
                          const LaneMask *lanes);
  // The whole of the block's cluster has arrived. It comes before any thread passes.
  void (*cluster_complete)(Observer *self, Block *block);
  void (*grid_arrive)(Observer *self, Block *block, uint64_t phase);
  void (*grid_release)(Observer *self, Block *block, uint64_t phase);
  // The active lanes end the launch at `op`.
  void (*fault)(Observer *self, Gang *gang, const Op *op);

  // A copy or a fill is about to use this object.
  void (*routine_object_use)(Observer *self, Object *object);
  void (*routine)(Observer *self, const RoutineEvent *event);
  void (*lifetime)(Observer *self, const LifetimeEvent *event);
  // A named range of the host's begins, or ends when the name is null.
  void (*range)(Observer *self, const char *name, bool instant);
  // The run ends: write everything out. Returns false if that failed.
  bool (*finish)(Observer *self);
};

void *begin_worker_state(Observer *observer, WorkerStates *worker);

// The observer's state for the worker that runs this block. It is made when first asked for.
static inline void *worker_state(Observer *observer, const Block *block) {
  return block->worker->by_kind[observer->kind] ?: begin_worker_state(observer, block->worker);
}

// Ends the observer's states for workers, and returns what its `finish` does.
bool observer_finish(Observer *observer);

// The blocks of a spread launch run on several workers at once. An event may then change what
// blocks share only in ways that are safe from several threads, and come to the same in any order.
// Before it does anything else, it asks this. If the answer is no, it gives up, and the launch will
// be undone and run again in order.
static inline bool blocks_are_in_order(const Block *block) {
  if (block->launch->is_spread) block->launch->needs_order = true;
  return !block->launch->is_spread;
}

// Sets Block.listeners: for each ObjectKind, a bit for each of the block's observers that wants it.
// Also sets Block.may_join.
void choose_listeners(Block *block);

static inline void notify_access(Gang *gang, const Access *access) {
  const Block *block = gang->block;
  FOR_EACH_BIT (i, block->listeners[access->object->kind])
    block->observers[i]->access((Observer *)block->observers[i], gang, access);
}

#define NOTIFY(observers, event, ...)                                                              \
  for (const Observer *const *each_ = (observers); each_ && *each_; each_++)                       \
    if ((*each_)->event) (*each_)->event((Observer *)*each_, __VA_ARGS__)
