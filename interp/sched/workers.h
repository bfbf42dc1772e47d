// The inside of the engine, shared by its interface and its workers.
#pragma once

#include "interp/sched/engine.h"
#include "interp/sched/grid.h"

#include <pthread.h>

// What is known of the present stall. A try gives every block a turn.
typedef struct StallWatch {
  unsigned tries;       // 0 after any progress, which voids the rest
  Stall stall;          // as it was before the last try
  uint64_t fingerprint; // of that memory's contents, then
  uint64_t clock;       // the engine's, before the first try
  bool suspected;       // the client has called it a deadlock, which one more try must confirm
  long nap, napped; // nanoseconds: how much the pause between questions has grown, and their sum
} StallWatch;

// Arrays are stb_ds arrays.
struct Engine {
  const Options *options;
  EngineClient client;
  const Observer *const *observers; // null when there are none
  DecodeMode watched_mode;
  unsigned worker_limit;
  bool may_spread;               // see spread.h
  uint64_t rounds;               // so far
  uint64_t clock;                // what kernels read for the time, when the run must be repeatable
  pthread_mutex_t observer_lock; // held for every event, and taken before `lock`

  pthread_mutex_t lock; // guards the rest, and each Program's spare blocks
  pthread_cond_t work_arrived;
  Grid **grids;
  _Atomic uint64_t launches, wakes;
  unsigned workers, sleeping, busy;
  bool lingering;  // a worker is looking for work
  bool is_judging; // a worker is finding out whether a stall is a deadlock
  _Atomic bool halted;
  StallWatch watch;
  _Atomic Effort effort;
  Effort waiting_effort;  // since any thread did anything but wait
  Effort unending_effort; // of other work, since a block ended or the client heard of a long wait
  Effort last_block_end;  // the effort when a block last ended
  Effort wind_down_deadline; // an effort; 0 until the process is ending
};

// Gets one more worker going, unless one is already looking for work. The caller holds the lock.
void engine_wake_worker(Engine *engine);

enum { WORKER_STACK_BYTES = 16 << 20 };

// What the observers keep for the calling thread.
WorkerStates *this_workers_states(void);
// These exchange the engine's lock for the observers' and back, since observers may take long.
void engine_leave_lock(Engine *engine);
void engine_regain_lock(Engine *engine);
// A block of this rank in its cluster, not yet started. The caller holds the lock.
Resident *engine_prepare_block(Engine *engine, Grid *grid, unsigned rank, bool watched);

// How many a program keeps.
static inline unsigned engine_spare_blocks(const Engine *engine) {
  return 4 + engine->options->jobs;
}

// What spread.c knows of a program. Only the one worker of a watched run uses it.
typedef struct SpreadMemo {
  bool is_known, needs_order, has_strong_loads, is_eager;
  unsigned pause_factor; // how many times a failed round's time goes by before the next
  double retry_at;
} SpreadMemo;

// pool.c: blocks are costly to set up, so each program keeps a few. The caller holds the lock.
Resident *take_spare_block(const Program *program, const Launch *launch, bool seeded);
void keep_spare_block(Resident *resident, unsigned most);
SpreadMemo *program_spread_memo(const Program *program);
// Whether the program's last launch was over before another worker could have helped.
bool program_is_brief(const Program *program);
void program_set_brief(const Program *program, bool brief);

// stall.c. The caller holds the lock, which the last two let go of for a while.
bool engine_is_stalled(const Engine *engine);
// From now on the host, or another launch, may be what releases the launches in flight.
void engine_expect_outside_help(Engine *engine);
// Finds out whether a stall is a deadlock, and otherwise waits a little for it to end.
void engine_wait_out_stall(Engine *engine);
// Accounts for a block's turn, or for a turn in which blocks ended.
void engine_count_effort(Engine *engine, const Grid *grid, Activity activity, bool blocks_ended);
