// A cluster: blocks that are admitted together, and that one worker runs in turn, so that they may
// use each other's shared memory. In a launch without clusters, each block is one by itself.
//
// The rest of the scheduler knows a cluster by its first block, whose `progress` and `activity`
// speak for all.
#pragma once

#include "interp/sched/resident.h"

#define FOR_EACH_MEMBER(member, first)                                                             \
  for (typeof(first) member = (first); member; member = member->next_in_cluster)

// The index in the grid of one block of the cluster with this number.
uint64_t cluster_block_index(const Launch *launch, uint64_t number, unsigned rank);

// Tells the blocks, which are linked in the order of their ranks, of each other.
void cluster_form(Resident *first);
// Starts the cluster with this number. Small blocks before `end` may be joined to a lone one.
void cluster_start(Resident *first, uint64_t number, uint64_t end);
// Ends each block as its threads end.
BlockStop cluster_run(Resident *first);
bool cluster_may_leave_grid_barrier(const Resident *first);
// Ends the blocks that are left, after a fault, and frees all.
void cluster_destroy(Resident *first);

// cluster_barrier.c
void arrive_at_cluster_barrier(Resident *resident, Gang *gang, const Op *op);
// Call it when threads of the cluster have ended, which its barrier may have been waiting for.
void release_complete_cluster_barrier(Resident *any);
