// Admits a launch's blocks, and admits more when those that are resident only wait.
//
// Blocks start in order, as they mostly do on a GPU. CUDA promises no order, so a seed starts them
// from all over the grid. But a block may wait for earlier ones, as in CUB's scan, which holds on
// every GPU: once the resident blocks wait, the rest start in order.
#include "interp/sched/grid.h"

#include "interp/base/containers.h"
#include "interp/base/random.h"
#include "interp/sched/device.h"
#include "interp/sched/residency.h"

#include <string.h>

// Programs that make their own grid barrier count on a real GPU's size, which is this many times
// ours.
enum { LARGE_DEVICE_FACTOR = 16, LARGEST_BATCH = 64 };

Grid *grid_create(Launch *launch) {
  Grid *grid = allocate_zeroed(1, sizeof *grid);
  *grid = (Grid){.launch = launch,
                 .blocks = dim3_volume(launch->grid),
                 .clusters = dim3_volume(launch->grid) / dim3_volume(launch_cluster_shape(launch)),
                 .one_by_one = launch->cooperative,
                 .epoch = 1,
                 .fewest_phases = UINT64_MAX};
  arrput(grid->unstarted, ((BlockRange){0, grid->clusters}));
  return grid;
}

// The grid is cut into parts, which start in a random order. So any two blocks can be swapped, with
// no list of all blocks.
void grid_seed(Grid *grid, uint64_t random) {
  enum { MOST_PARTS = 64, ONE_IN_ORDER = 4 };
  grid->random = random;
  grid->seeded = grid->one_by_one = true;
  grid->shuffled = random_below(&grid->random, ONE_IN_ORDER);
  if (!grid->shuffled) return;
  grid->descending = random_below(&grid->random, 2);
  uint64_t size = (grid->clusters - 1) / MOST_PARTS + 1;
  arrfree(grid->unstarted);
  for (uint64_t first = 0; first < grid->clusters; first += size) {
    BlockRange part = {first, size < grid->clusters - first ? first + size : grid->clusters};
    size_t place = random_below(&grid->random, arrlenu(grid->unstarted) + 1);
    arrins(grid->unstarted, place, part);
  }
}

static int compare_outputs(const void *a, const void *b) {
  return ((const BlockOutput *)a)->index < ((const BlockOutput *)b)->index ? -1 : 1;
}

void collect_output(BlockOutput **outputs, Resident *first) {
  FOR_EACH_MEMBER (member, first) {
    Block *block = &member->block;
    if (block->output) arrput(*outputs, ((BlockOutput){block->index, block->output}));
    block->output = nullptr;
  }
}

static void collect_outputs(Grid *grid, Resident **residents) {
  for (size_t i = 0; i < arrlenu(residents); i++) collect_output(&grid->outputs, residents[i]);
}

char *grid_take_output(Grid *grid) {
  collect_outputs(grid, grid->ready);
  collect_outputs(grid, grid->waiting);
  char *output = nullptr;
  if (grid->outputs)
    qsort(grid->outputs, arrlenu(grid->outputs), sizeof *grid->outputs, compare_outputs);
  for (size_t i = 0; i < arrlenu(grid->outputs); i++) {
    char *text = grid->outputs[i].text;
    if (arrlen(text)) memcpy(arraddnptr(output, arrlenu(text)), text, arrlenu(text));
    arrfree(text);
  }
  arrfree(grid->outputs);
  return output;
}

void grid_destroy(Grid *grid) {
  arrfree(grid->unstarted);
  arrfree(grid->ready);
  arrfree(grid->waiting);
  free(grid);
}

static size_t resident_count(const Grid *grid) {
  return arrlenu(grid->ready) + arrlenu(grid->waiting) + grid->running;
}

static bool should_admit(const Grid *grid) {
  if (!arrlen(grid->unstarted)) return false;
  if (!arrlen(grid->ready)) return true;
  size_t room = (size_t)grid->device_blocks *
                    (grid->running && !grid->admissions_due ? 1 : LARGE_DEVICE_FACTOR) +
                grid->started_early;
  return (grid->admissions_due || grid->idle >= arrlenu(grid->ready)) &&
         resident_count(grid) < room;
}

bool grid_has_turn(const Grid *grid) {
  return !grid->launch->fault && (arrlen(grid->ready) || arrlen(grid->unstarted));
}

// Under a seed the device is kept full, so that there are blocks to shuffle.
static bool seed_admits(const Grid *grid) {
  enum { MOST_SHUFFLED = 32 };
  size_t room = grid->launch->cooperative || grid->device_blocks < MOST_SHUFFLED
                    ? grid->device_blocks
                    : MOST_SHUFFLED;
  return grid->seeded && arrlen(grid->unstarted) &&
         resident_count(grid) < room + grid->started_early;
}

static int highest_first(const void *a, const void *b) {
  return ((const BlockRange *)a)->first > ((const BlockRange *)b)->first ? -1 : 1;
}

static void stop_shuffling(Grid *grid) {
  qsort(grid->unstarted, arrlenu(grid->unstarted), sizeof *grid->unstarted, highest_first);
  grid->shuffled = grid->descending = false;
  grid->started_early = (unsigned)resident_count(grid);
}

// A batch is measured in gangs' worth of threads, so that small blocks come in enough to join.
static BlockRange take_range(Grid *grid, unsigned workers) {
  uint64_t threads = dim3_volume(grid->launch->block),
           unit = threads < GANG_LANES ? GANG_LANES / threads : 1;
  BlockRange *range = &arrlast(grid->unstarted), taken = *range;
  uint64_t count =
      workers == 1 ? LARGEST_BATCH : (taken.end - taken.first) / (unit * workers * 4) + 1;
  if (count > LARGEST_BATCH) count = LARGEST_BATCH;
  uint64_t fair_share = (grid->clusters + workers - 1) / workers;
  count = grid->one_by_one ? 1 : count * unit < fair_share ? count * unit : fair_share;
  if (grid->keeps_order && !grid->one_by_one)
    count = next_joined_start(grid->launch, (unsigned)unit, taken.first + count) - taken.first;
  if (count >= taken.end - taken.first)
    arrsetlen(grid->unstarted, arrlenu(grid->unstarted) - 1);
  else if (grid->descending)
    taken.first = range->end -= count;
  else
    taken.end = range->first += count;
  return taken;
}

// After a grid barrier a worker first takes the blocks that its own cache still holds.
static size_t prefer_own(const Grid *grid) {
  for (size_t i = 0; i < arrlenu(grid->ready) && grid->ready[i]->waits_for_grid; i++)
    if (pthread_equal(grid->ready[i]->last_worker, pthread_self())) return i;
  return 0;
}

// One that has not been tried in vain, if there is any.
static size_t draw_ready_block(Grid *grid) {
  size_t count = arrlenu(grid->ready), chosen = random_below(&grid->random, count);
  while (grid->idle < count && grid->ready[chosen]->idle_epoch == grid->epoch)
    chosen = (chosen + 1) % count;
  return chosen;
}

// A seed's order is not a GPU's, so the blocks that it started early do not count.
static bool is_full_and_stuck(const Grid *grid) {
  return !grid->shuffled && !grid->running && arrlen(grid->ready) &&
         grid->idle >= arrlenu(grid->ready) &&
         resident_count(grid) >= grid->device_blocks + grid->started_early;
}

Turn grid_take_turn(Grid *grid, unsigned workers) {
  Turn turn = {};
  bool fills_device = seed_admits(grid);
  if (fills_device || should_admit(grid)) {
    if (grid->shuffled && !fills_device && arrlen(grid->ready)) stop_shuffling(grid);
    if (is_full_and_stuck(grid)) residency_note_excess(grid);
    turn.range = take_range(grid, workers);
    if (grid->admissions_due) grid->admissions_due--;
  } else {
    size_t chosen = grid->seeded ? draw_ready_block(grid) : prefer_own(grid);
    turn.resident = grid->ready[chosen];
    arrdel(grid->ready, chosen);
    if (turn.resident->idle_epoch == grid->epoch) grid->idle--;
  }
  grid->running++;
  return turn;
}

void grid_begin_epoch(Grid *grid) {
  grid->epoch++;
  grid->idle = 0;
}

static int by_index(const void *a, const void *b) {
  return (*(Resident *const *)a)->block.index < (*(Resident *const *)b)->block.index ? -1 : 1;
}

void grid_rewind(Grid *grid, bool is_first_try) {
  if (is_first_try) grid->random_at_stall = grid->random;
  grid->random = grid->random_at_stall;
  if (grid->seeded && grid->ready)
    qsort(grid->ready, arrlenu(grid->ready), sizeof *grid->ready, by_index);
}

static void return_range(Grid *grid, BlockRange range) {
  size_t place = arrlenu(grid->unstarted);
  while (place && grid->unstarted[place - 1].first < range.first) place--;
  arrins(grid->unstarted, place, range);
}

static void return_resident(Grid *grid, Resident *resident, BlockStop stop,
                            uint64_t epoch_at_start) {
  bool was_idle = resident->idle_epoch == grid->epoch;
  resident->idle_epoch = 0;
  if (stop == BLOCK_AT_GRID_BARRIER) {
    resident->last_worker = pthread_self();
    arrput(grid->waiting, resident);
    return;
  }
  arrput(grid->ready, resident);
  if (stop == BLOCK_SPINNING || resident->activity.polled) grid->one_by_one = true;
  if (was_idle ||
      (stop == BLOCK_SPINNING && (resident->progress || epoch_at_start == grid->epoch))) {
    resident->idle_epoch = grid->epoch;
    grid->idle++;
  }
  if (stop != BLOCK_PREEMPTED) return;
  if (++grid->preemptions > grid->most_preemptions) grid->most_preemptions = grid->preemptions;
  if (grid->keeps_order && grid->preemptions >= PREEMPTIONS_IN_ORDER)
    grid->keeps_order = grid->may_spread = false;
  // It may be waiting for a later block, in a loop that does not look like spinning.
  if (!grid->admissions_due &&
      (resident->activity.polled ||
       (!grid->seeded && !grid->keeps_order && resident_count(grid) < grid->device_blocks)))
    grid->admissions_due = 1;
}

void grid_return_turn(Grid *grid, Turn turn, BlockStop stop, uint64_t epoch_at_start) {
  grid->running--;
  if (turn.range.first < turn.range.end) return_range(grid, turn.range);
  if (!turn.resident || turn.resident->progress) grid_begin_epoch(grid);
  if (turn.resident) {
    return_resident(grid, turn.resident, stop, epoch_at_start);
    turn.resident->progress = false;
    turn.resident->activity = (Activity){};
  }
  size_t released = 0;
  for (;
       released < arrlenu(grid->waiting) && cluster_may_leave_grid_barrier(grid->waiting[released]);
       released++)
    arrput(grid->ready, grid->waiting[released]);
  if (released) arrdeln(grid->waiting, 0, released);
  // With a split barrier, a block may come to wait after others have gone on to the next one.
  if (arrlen(grid->waiting) && cluster_may_leave_grid_barrier(arrlast(grid->waiting)))
    arrput(grid->ready, arrpop(grid->waiting));
}

void grid_skip_to(Grid *grid, uint64_t first) {
  grid->done = first;
  arrfree(grid->unstarted);
  if (first < grid->blocks) arrput(grid->unstarted, ((BlockRange){first, grid->blocks}));
}

bool grid_has_hopeful_turn(const Grid *grid) {
  return grid_has_turn(grid) && (grid->idle < arrlenu(grid->ready) || should_admit(grid));
}

bool grid_is_stalled(const Grid *grid) {
  return grid->idle >= arrlenu(grid->ready) && !grid->running && !should_admit(grid);
}

DoingSet grid_add_whereabouts(const Grid *grid, Finding *finding) {
  DoingSet seen = add_whereabouts(finding, grid->ready, arrlenu(grid->ready));
  seen |= add_whereabouts(finding, grid->waiting, arrlenu(grid->waiting));
  const Kernel *kernel = grid->launch->kernel;
  if (grid->running)
    finding_add_note(finding, kernel->declared,
                     "%u %s of this kernel did not stop in time to say where: a thread may be in a "
                     "host function",
                     grid->running, grid->running == 1 ? "block" : "blocks");
  if (!resident_count(grid) && arrlen(grid->unstarted)) {
    BlockRange next = arrlast(grid->unstarted);
    uint64_t number = grid->descending ? next.end - 1 : next.first;
    Dim3 block = dim3_position(grid->launch->grid, cluster_block_index(grid->launch, number, 0));
    finding_add_note(finding, kernel->declared,
                     "the threads of block " DIM3_FORMAT " are about to start here",
                     DIM3_FIELDS(block));
  }
  if (!finding->location.file && !finding->has_thread) finding->location = kernel->declared;
  return seen;
}

Finding grid_locate(const Grid *grid) {
  Finding where = {};
  grid_add_whereabouts(grid, &where);
  finding_discard(&where);
  return where;
}
