// A block that has been admitted to the device: its gangs, shared memory and barriers.
#pragma once

#include "interp/exec/dispatch.h"
#include "interp/exec/observer.h"
#include "interp/exec/spin.h"
#include "interp/sched/meeting_faults.h"

#include <pthread.h>

typedef struct Barrier {
  uint32_t arrived[MAX_BLOCK_WARPS], waiting[MAX_BLOCK_WARPS], true_lanes[MAX_BLOCK_WARPS];
  uint32_t expected; // threads; 0 for all
  unsigned repeats;  // arrivals of whole warps that have since come again
  BarrierArrival first;
  bool is_mixed; // others have come through another operation
} Barrier;

// How a block's threads have fallen out of step at its barriers.
typedef struct Divergence {
  bool is_split; // a warp was, and all have not met at one place since
  BarrierArrival
      skipped[2]; // two warps, of which one has skipped the other's barrier; else no operations
} Divergence;

// The arrivals of all blocks at all grid barriers so far.
typedef _Atomic uint64_t GridArrivals;

typedef struct Resident {
  Block block; // first, so that a pointer to it is one to the Resident
  Gang *gangs;
  unsigned gang_count, gang_lanes;
  unsigned capacity; // how many blocks it can join
  Dim3 shape;
  uint64_t run_on_until; // it may go on to the blocks before this one by itself
  uint8_t *shared_storage;
  size_t shared_capacity, shared_used;

  Barrier barriers[BARRIERS_IN_BLOCK];
  unsigned open_barriers; // a bit for each that has arrivals
  Divergence divergence;
  uint32_t at_wgmma[MAX_BLOCK_WARPS]; // by warp: the lanes that wait for their warpgroup
  GridArrivals *grid_arrivals;
  uint64_t grid_phase; // how often it has arrived at the grid barrier
  bool waits_for_grid;

  struct Resident *first_in_cluster, *next_in_cluster;
  Block *members[MAX_CLUSTER_BLOCKS]; // these two are the first's
  bool has_cluster_arrivals;
  bool has_ended;

  uint32_t live_gangs, ready_gangs; // a bit for each
  uint32_t parked_gangs;            // see may_park
  uint32_t spinning_gangs;          // since anything in the block last made progress
  unsigned next_gang;
  const _Atomic bool *halted;
  bool progress;         // as in Gang; the engine clears it
  Activity activity;     // likewise
  uint64_t idle_epoch;   // the engine's
  pthread_t last_worker; // likewise
} Resident;

// Why a block has stopped running. A cluster stops for the first reason that any of its blocks has.
typedef enum BlockStop {
  BLOCK_FAULTED,
  BLOCK_PREEMPTED,
  BLOCK_SPINNING, // each thread that could run only waits for memory to change
  BLOCK_AT_GRID_BARRIER,
  BLOCK_STUCK, // each thread waits for others, at a barrier or a warp operation
  BLOCK_DONE
} BlockStop;

// What the engine decides for all blocks.
typedef struct Conditions {
  const Observer *const *observers;
  uint64_t *random, *clock;
  const _Atomic bool *halted; // the run is ending, so blocks stop as soon as they can
  bool alone;
} Conditions;

// resident.c. A resident serves one block after another, of any launch that it fits.
Resident *resident_create(Launch *launch, const Program *program, bool seeded);
void resident_destroy(Resident *resident);
bool resident_fits(const Resident *resident, const Launch *launch, bool seeded);
void resident_attach(Resident *resident, Launch *launch, unsigned rank, GridArrivals *arrivals,
                     Conditions conditions);
// Starts the block with this index. It may join others before `end` to it, and its first run may
// finish some of them and stop in a later one.
void resident_start(Resident *resident, uint64_t index, uint64_t end);
// How many blocks may run as one.
unsigned joinable_blocks(const Launch *launch, const Program *program, bool seeded);
// Observers see the same blocks joined wherever a grid is cut, if it is cut only at such an index.
// Returns the first from this one on.
uint64_t next_joined_start(const Launch *launch, unsigned capacity, uint64_t index);
// Of a block's code outside its loops, and of starting it.
Effort resident_effort(const Resident *resident);
BlockStop resident_run(Resident *resident);
// Ends the block, whether or not its threads have ended.
void resident_end(Resident *resident);

// barrier.c
void arrive_at_barrier(Resident *resident, Gang *gang);
// Mostly each gang comes whole to the same __syncthreads, one after another. Such a gang is only
// parked there, and the barrier hears of it once another gang stops for any other reason.
bool may_park(const Resident *resident, const Gang *gang);
void park_at_barrier(Resident *resident, Gang *gang);
void record_parked_arrivals(Resident *resident);
// Call it when threads have ended, which a barrier may have been waiting for.
void release_complete_barriers(Resident *resident);
bool grid_barrier_is_complete(const Resident *resident);
void release_from_grid_barrier(Resident *resident);

// divergence.c
// The active lanes come to a barrier that not all threads have reached through this operation.
void judge_mixed_arrival(Resident *resident, const Barrier *barrier, Gang *gang, const Op *op);
// The barrier is complete, in a block whose threads have fallen out of step.
void judge_complete_barrier(Resident *resident, const Barrier *barrier);

// whereabouts.c
// What a thread is doing. When nothing goes on, the earlier ones are more likely to be the cause.
typedef enum Doing {
  LOOPING,     // it spins in a loop that no other thread could end
  AT_MBARRIER, // it spins on a test of one
  LOCKING,     // it spins on an exchange or a compare-and-swap
  POLLING,     // on another atomic or volatile access
  REREADING,   // on ordinary loads
  AT_WARP_OPERATION,
  AT_WGMMA,
  AT_BARRIER,
  AT_CLUSTER_BARRIER,
  AT_GRID_BARRIER,
  RUNNING
} Doing;
typedef unsigned DoingSet; // a bit for each

// Adds a note for each place where threads of these clusters are, and gives a finding that has no
// location the first of them, with its thread.
DoingSet add_whereabouts(Finding *finding, Resident *const *residents, size_t count);

// deadlock.c. Ends the launch, since each thread of the cluster waits for another.
void cluster_report_deadlock(Resident *first);
