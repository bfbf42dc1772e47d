// The race check's side of a launch that is spread over several threads: see sched/spread.h.
//
// A thread checks its block's shared memory itself, in a World of its own. Any race there has the
// round undone, so its stamps never reach a finding. The block's other accesses go into the log of
// its turn, with the barriers between them. The logs are then stamped in the order of the blocks,
// which leaves the shadow just as running the blocks in that order would. Whatever a sweep cannot
// clear has the round undone too.
#pragma once

#include "interp/observe/race/site.h"

// Of one thread. A zeroed one is ready for use.
typedef struct SpreadWorker {
  World world;
  WorkState work;
  KnownSites sites;
  uint64_t logged_at; // the block's time at its last logged access

  // Of the launch, as they were when this thread joined its round.
  uint64_t round;
  uint32_t work_number;
  bool has_backlogs, had_volatile_accesses;
} SpreadWorker;

// Of the whole run. A zeroed one is ready for use.
typedef struct SpreadRound {
  Object **stamped; // stb_ds array
  SiteCache sites;
  // Objects where this round has met known repeats (repeats.h). Those would change nothing, so
  // threads leave them out of their logs.
  const Object *repeated[8];
  _Atomic unsigned repeated_count;
} SpreadRound;

// The work that a spread block is to be part of, in place of its launch's.
WorkState *spread_block_begin(SpreadWorker *worker, const Block *block);
void spread_block_end(SpreadWorker *worker, const Block *block);
void spread_worker_end(SpreadWorker *worker);

void spread_access(const SpreadRound *round, SpreadWorker *worker, const Gang *gang,
                   const Access *access);

// Keeps the launch in order from here on, if this access shows that it should be.
void spread_weigh_access(Launch *launch, const Access *access);

void spread_settle(SpreadRound *round, Launch *launch, SpreadTurn *turn);
void spread_round_end(SpreadRound *round, bool is_kept);
