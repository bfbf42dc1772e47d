// Takes turns among the blocks of a cluster.
#include "interp/sched/cluster.h"

#include "interp/base/random.h"
#include "interp/exec/ops/late_copies.h"

uint64_t cluster_block_index(const Launch *launch, uint64_t number, unsigned rank) {
  if (!launch->cluster.x) return number;
  Dim3 grid = launch->grid, shape = launch->cluster, within = dim3_position(shape, rank);
  Dim3 cluster =
      dim3_position((Dim3){grid.x / shape.x, grid.y / shape.y, grid.z / shape.z}, number);
  uint64_t x = cluster.x * shape.x + within.x, y = cluster.y * shape.y + within.y,
           z = cluster.z * shape.z + within.z;
  return (z * grid.y + y) * grid.x + x;
}

void cluster_form(Resident *first) {
  uint32_t size = 0;
  FOR_EACH_MEMBER (member, first) first->members[size++] = &member->block;
  FOR_EACH_MEMBER (member, first) {
    member->first_in_cluster = first;
    member->block.cluster = first->members;
    member->block.cluster_size = size;
  }
}

void cluster_start(Resident *first, uint64_t number, uint64_t end) {
  FOR_EACH_MEMBER (member, first) {
    uint64_t index = cluster_block_index(member->block.launch, number, member->block.rank);
    resident_start(member, index, first->next_in_cluster ? index + 1 : index + end - number);
  }
}

static bool is_held_by_grid(const Resident *member) {
  return member->waits_for_grid && !grid_barrier_is_complete(member);
}

bool cluster_may_leave_grid_barrier(const Resident *first) {
  FOR_EACH_MEMBER (member, first)
    if (member->waits_for_grid && grid_barrier_is_complete(member)) return true;
  return false;
}

static BlockStop run_member(Resident *member) {
  if (member->has_ended) return BLOCK_DONE;
  if (is_held_by_grid(member)) return BLOCK_AT_GRID_BARRIER;
  BlockStop stop = resident_run(member);
  if (stop == BLOCK_DONE) resident_end(member);
  return stop;
}

// Gives each block a turn. Returns a bit for each way in which one stopped.
static unsigned run_round(Resident *first, bool *has_moved) {
  unsigned stops = 0, size = first->block.cluster_size;
  // Under a seed, any block may be the one that gets ahead.
  uint64_t *random = first->block.random;
  unsigned start = random && size > 1 ? (unsigned)random_below(random, size) : 0;
  for (unsigned i = 0; i < size && !(stops >> BLOCK_FAULTED & 1); i++)
    stops |= 1U << run_member((Resident *)first->members[(start + i) % size]);
  *has_moved = false;
  FOR_EACH_MEMBER (member, first) {
    *has_moved |= member->progress;
    member->progress = false;
    if (member == first) continue;
    activity_add(&first->activity, member->activity);
    member->activity = (Activity){};
  }
  return stops;
}

BlockStop cluster_run(Resident *first) {
  enum { MOST_ROUNDS = 64 };
  bool had_progress = first->progress, has_moved = false;
  unsigned stops, rounds = first->next_in_cluster ? MOST_ROUNDS : 1;
  // One block's move may be what another waits for.
  do {
    stops = run_round(first, &has_moved);
    had_progress |= has_moved;
  } while (has_moved && stops != 1U << BLOCK_DONE &&
           !(stops & (1U << BLOCK_FAULTED | 1U << BLOCK_PREEMPTED)) && --rounds);
  first->progress = had_progress;
  BlockStop stop = (BlockStop)__builtin_ctz(stops);
  if (first->next_in_cluster && has_moved && stop != BLOCK_FAULTED && stop != BLOCK_DONE)
    return BLOCK_PREEMPTED;
  if (stop == BLOCK_SPINNING && late_copies_finish(&first->block)) {
    first->progress = true;
    return BLOCK_PREEMPTED;
  }
  if (stop != BLOCK_STUCK) return stop;
  cluster_report_deadlock(first);
  return BLOCK_FAULTED;
}

void cluster_destroy(Resident *first) {
  FOR_EACH_MEMBER (member, first)
    if (!member->has_ended) resident_end(member);
  for (Resident *member = first, *next; member; member = next) {
    next = member->next_in_cluster;
    resident_destroy(member);
  }
}
