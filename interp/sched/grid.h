// The blocks of one launch: which are admitted, and which runs next. The engine's lock guards it.
//
// Where the launch has clusters, those are what is admitted, numbered and counted as resident.
#pragma once

#include "interp/sched/cluster.h"

typedef struct BlockRange {
  uint64_t first, end;
} BlockRange;

typedef struct BlockOutput {
  uint64_t index;
  char *text; // stb_ds array
} BlockOutput;

// A block that has been preempted so often may be waiting after all.
enum { PREEMPTIONS_IN_ORDER = 1024 };

// Arrays are stb_ds arrays.
typedef struct Grid {
  Launch *launch;
  const Program *plain, *watched; // each decoded when first needed
  uint64_t blocks, done;
  uint64_t clusters;
  BlockRange *unstarted;       // the last comes first
  Resident **ready, **waiting; // to run, and at the grid barrier
  unsigned running;
  unsigned device_blocks; // how many the simulated device holds at once
  unsigned admissions_due;
  bool one_by_one; // how blocks are handed out under a seed, and once they wait for each other
  bool seeded, shuffled, descending; // the last two are the order of unstarted blocks
  unsigned started_early; // blocks that a seed started ahead of those that they turned out to need
  uint64_t random;
  uint64_t random_at_stall; // see grid_rewind
  // A block is idle once it has spun in vain since the last progress, which ends an epoch.
  uint64_t epoch;
  unsigned idle;
  GridArrivals arrivals;
  uint64_t first_absent; // the lowest block that has ended after fewer grid barriers than another
  uint64_t fewest_phases;
  bool judges_residency; // under --check, until anyone but its own blocks could have released it
  Finding excess;        // where it first waited with the device full; no kernel if it has not
  // Each block runs to its end before the next starts, unless it seems to wait. See spread.h.
  bool keeps_order, may_spread;
  unsigned preemptions, most_preemptions; // of the latest block, and of any
  uint64_t in_order_until;
  BlockOutput *outputs;
  double started;
  bool begun;
} Grid;

// In blocks.
static inline unsigned grid_cluster_size(const Grid *grid) {
  return (unsigned)(grid->blocks / grid->clusters);
}

// What a worker does next: go on with a block, or start these.
typedef struct Turn {
  Resident *resident;
  BlockRange range;
} Turn;

Grid *grid_create(Launch *launch);
// Gives it a random schedule.
void grid_seed(Grid *grid, uint64_t random);
void grid_destroy(Grid *grid);

// Moves what a cluster has printed to an stb_ds array.
void collect_output(BlockOutput **outputs, Resident *first);
// What has been printed, in block order: an stb_ds array. Blocks that are running are left out.
char *grid_take_output(Grid *grid);

// That the device holds at once.
static inline unsigned grid_most_blocks(const Grid *grid) {
  return grid->device_blocks * grid_cluster_size(grid);
}

bool grid_has_turn(const Grid *grid);
// One that has not been tried in vain since the last progress.
bool grid_has_hopeful_turn(const Grid *grid);
Turn grid_take_turn(Grid *grid, unsigned workers);
// Takes back what is left of a turn. The resident is null if no block of it remains.
void grid_return_turn(Grid *grid, Turn turn, BlockStop stop, uint64_t epoch_at_start);
// All blocks before this one have run, in a round.
void grid_skip_to(Grid *grid, uint64_t first);

// Every block that is left has been tried in vain, and no more can be admitted.
bool grid_is_stalled(const Grid *grid);
void grid_begin_epoch(Grid *grid);
// Makes a stalled grid's next try the same as its first was, so that the schedule of a seed does
// not depend on how often it was tried in vain.
void grid_rewind(Grid *grid, bool is_first_try);

// Adds notes that say where its threads are, and gives a finding with no location the first of
// them.
DoingSet grid_add_whereabouts(const Grid *grid, Finding *finding);
// That first place alone, in a finding that owns nothing.
Finding grid_locate(const Grid *grid);

// deadlock.c. Ends the launch. No block of it may be running.
void grid_report_deadlock(Grid *grid);
