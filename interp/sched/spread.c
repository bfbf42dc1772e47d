// Begins and ends rounds, and runs their turns.
#include "interp/sched/spread.h"

#include "interp/base/containers.h"
#include "interp/base/run_clock.h"
#include "interp/coverage/counters.h"
#include "interp/exec/spread_write.h"
#include "interp/memory/journal.h"
#include "interp/report/tentative.h"
#include "interp/sched/crew.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

// Rounds are long enough to pay for their journal's pages and for the wait at their end.
static const double FIRST_ROUND_AT = 100e-6, TURN_SECONDS = 150e-6, ROUND_SECONDS = 10e-3,
                    SECONDS_FOR_PAGE = 0.25e-6, TURNS_IN_ROUND = 16;

enum { PAUSE_AT = 4, RESUME_AT = 2 }; // see is_far_ahead

typedef struct QueuedTurn {
  SpreadTurn turn;
  bool is_done;
} QueuedTurn;

// Arrays are stb_ds arrays.
typedef struct Round {
  Engine *engine;
  Grid *grid;
  Resident **residents; // one for each thread
  double started;
  bool is_eager; // for tests: turns and rounds are short

  pthread_mutex_t lock; // guards the rest
  uint64_t next;        // the first block that no turn has
  QueuedTurn **turns;   // in the order of their blocks
  size_t settled;
  bool is_settling;
  pthread_cond_t backlog_shrank;
  double longest_turn;
  Effort effort;
} Round;

static bool any_operation(const Program *program, bool (*test)(const Op *op)) {
  for (size_t i = 0; i < program->function_count; i++)
    for (size_t k = 0; program->functions[i] && k < arrlenu(program->functions[i]->ops); k++)
      if (test(&program->functions[i]->ops[k])) return true;
  return false;
}

static bool needs_order(const Op *op) { return OPCODE_INFO[op->opcode].flags & NEEDS_ORDER; }

static bool is_strong_load(const Op *op) {
  return op->opcode == OP_load && op->access.order != ORDER_PLAIN;
}

static bool launch_suits(const Engine *engine, const Launch *launch) {
  return engine->observers && !engine->options->seeded && !engine->options->trace &&
         !launch->cooperative && !launch->cluster.x && !arrlen(launch->primaries);
}

static bool may_wait(const Op *op) {
  return needs_order(op) || (op->opcode == OP_loop && op->immediate & (LOOP_MAY_WAIT | LOOP_POLLS));
}

bool blocks_run_in_turn(const Engine *engine, const Launch *launch, const Program *program) {
  return launch_suits(engine, launch) && !any_operation(program, may_wait);
}

bool spread_suits(const Engine *engine, const Launch *launch, const Program *program) {
  if (!launch_suits(engine, launch)) return false;
  SpreadMemo *memo = program_spread_memo(program);
  if (!memo->is_known)
    *memo = (SpreadMemo){.is_known = true,
                         .needs_order = any_operation(program, needs_order),
                         .has_strong_loads = any_operation(program, is_strong_load),
                         .is_eager = getenv("CUSIM_SPREAD_EAGERLY")};
  return !memo->needs_order;
}

bool spread_is_due(const Grid *grid) {
  if (!grid->may_spread || grid->launch->is_best_in_order) return false;
  const SpreadMemo *memo = program_spread_memo(grid->watched);
  return memo->is_eager ||
         run_clock_seconds() > MAX(grid->started + FIRST_ROUND_AT, memo->retry_at);
}

static bool is_over(const Round *round) {
  const Launch *launch = round->grid->launch;
  return launch->needs_order || launch->fault || round->engine->halted;
}

static bool has_had_its_time(const Round *round) {
  enum { EAGER_TURNS = 8 };
  if (round->is_eager) return arrlen(round->turns) >= EAGER_TURNS;
  double allowed = ROUND_SECONDS + round->longest_turn * TURNS_IN_ROUND +
                   (double)journal_page_count() * SECONDS_FOR_PAGE;
  return run_clock_seconds() - round->started > allowed;
}

// Turns that wait to be settled hold memory, and to run more of them would not end the round
// sooner.
static bool is_far_ahead(const Round *round, unsigned turns_for_each_thread) {
  return round->is_settling &&
         arrlenu(round->turns) - round->settled > turns_for_each_thread * arrlenu(round->residents);
}

// Null if there is none to take. The caller holds the round's lock.
static QueuedTurn *take_turn(Round *round, uint64_t wanted, BlockRange *range) {
  const Grid *grid = round->grid;
  while (is_far_ahead(round, PAUSE_AT)) pthread_cond_wait(&round->backlog_shrank, &round->lock);
  if (round->next == grid->blocks || is_over(round) || has_had_its_time(round)) return nullptr;
  uint64_t fair_share = (grid->blocks - round->next) / (4ULL * round->engine->options->jobs) + 1;
  range->first = round->next;
  range->end = round->next = next_joined_start(grid->launch, round->residents[0]->capacity,
                                               round->next + MIN(wanted, fair_share));
  return arrput(round->turns, allocate_zeroed(1, sizeof(QueuedTurn)));
}

// A block that is far longer than those before it may never end, and its findings must not wait.
static bool run_block(Round *round, Resident *resident, Effort *effort) {
  enum { MARGIN = 16 };
  unsigned most = MIN((round->grid->most_preemptions + 1) * MARGIN, PREEMPTIONS_IN_ORDER);
  for (unsigned preemptions = 1;; preemptions++) {
    BlockStop stop = cluster_run(resident);
    Activity activity = resident->activity;
    resident->activity = (Activity){};
    *effort += activity.waiting + activity.working;
    if (stop == BLOCK_DONE) return true;
    if (stop != BLOCK_PREEMPTED || activity.polled || preemptions >= most)
      round->grid->launch->needs_order = true;
    if (is_over(round)) return false;
  }
}

static Effort run_turn(Round *round, Resident *resident, BlockRange range) {
  Effort effort = 0;
  for (; range.first < range.end && !is_over(round); range.first += resident->block.joined) {
    cluster_start(resident, range.first, range.end);
    if (run_block(round, resident, &effort))
      effort += resident->block.joined * resident_effort(resident);
  }
  return effort;
}

// One thread at a time does it, for all. The caller holds the round's lock.
static void settle_turns(Round *round) {
  if (round->is_settling) return;
  round->is_settling = true;
  while (round->settled < arrlenu(round->turns) && round->turns[round->settled]->is_done) {
    QueuedTurn *queued = round->turns[round->settled++];
    pthread_mutex_unlock(&round->lock);
    NOTIFY(round->engine->observers, settle_turn, round->grid->launch, &queued->turn);
    pthread_mutex_lock(&round->lock);
    if (!is_far_ahead(round, RESUME_AT)) pthread_cond_broadcast(&round->backlog_shrank);
  }
  round->is_settling = false;
  pthread_cond_broadcast(&round->backlog_shrank);
}

static void take_part(void *context, unsigned member) {
  Round *round = context;
  Resident *resident = round->residents[member];
  resident->block.worker = this_workers_states();
  tentative_begin(&round->grid->launch->needs_order);
  pthread_mutex_lock(&round->lock);
  BlockRange range;
  uint64_t wanted = 1;
  for (QueuedTurn *queued; (queued = take_turn(round, wanted, &range));) {
    pthread_mutex_unlock(&round->lock);
    double start = run_clock_seconds();
    resident->block.turn = &queued->turn;
    Effort effort = run_turn(round, resident, range);
    // When the run is halted, the block stays as it is, to say where its threads are.
    if (!resident->has_ended && !round->engine->halted) resident_end(resident);
    double seconds = run_clock_seconds() - start;
    if (!round->is_eager)
      wanted = seconds < TURN_SECONDS ? 2 * (range.end - range.first) : howmany(wanted, 2);
    pthread_mutex_lock(&round->lock);
    round->effort += effort;
    round->longest_turn = MAX(round->longest_turn, seconds);
    queued->is_done = true;
    settle_turns(round);
  }
  pthread_mutex_unlock(&round->lock);
  tentative_begin(nullptr);
}

// Returns whether it is kept. The caller holds the observers' lock.
static bool run_round(Round *round) {
  Launch *launch = round->grid->launch;
  const Observer *const *observers = round->engine->observers;
  NOTIFY(observers, round_begin, launch);
  launch->is_spread = true;
  launch->has_strong_loads = program_spread_memo(round->grid->watched)->has_strong_loads;
  launch->round = ++round->engine->rounds;
  journal_open();
  crew_run((unsigned)arrlen(round->residents), take_part, round);
  bool is_kept = !launch->needs_order;
  size_t count = arrlenu(round->turns);
  for (size_t i = 0; is_kept && i < count; i++) take_back_listed_updates(&round->turns[i]->turn);
  for (size_t i = 0; i < count; i++) {
    if (is_kept) make_listed_updates(&round->turns[i]->turn);
    free_listed_updates(&round->turns[i]->turn);
    free(round->turns[i]);
  }
  journal_close(!is_kept);
  counters_end_round(is_kept);
  launch->is_spread = launch->needs_order = false;
  NOTIFY(observers, round_end, launch, is_kept);
  return is_kept;
}

// A kernel whose rounds fail is tried ever more seldom, so that little time is lost on it.
static void pause_after_failure(const Round *round) {
  enum { LEAST_FACTOR = 4, MOST_FACTOR = 256 };
  SpreadMemo *memo = program_spread_memo(round->grid->watched);
  memo->pause_factor = MIN(MAX(2 * memo->pause_factor, LEAST_FACTOR), MOST_FACTOR);
  double now = run_clock_seconds();
  memo->retry_at = now + (now - round->started) * memo->pause_factor;
  round->grid->in_order_until = round->next;
}

// Observers take their first steps in a launch in order, so its first block is never spread.
static bool can_begin(const Engine *engine, const Grid *grid) {
  return grid->done && grid->done >= grid->in_order_until && grid->blocks - grid->done > 1 &&
         !arrlen(grid->ready) && !grid->admissions_due && !grid->one_by_one &&
         arrlen(engine->grids) == 1 && !engine->wind_down_deadline;
}

bool spread_try_round(Engine *engine, Grid *grid) {
  if (!spread_is_due(grid) || !can_begin(engine, grid)) return false;
  SpreadMemo *memo = program_spread_memo(grid->watched);
  Round round = {.engine = engine,
                 .grid = grid,
                 .started = run_clock_seconds(),
                 .is_eager = memo->is_eager,
                 .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                 .backlog_shrank = PTHREAD_COND_INITIALIZER,
                 .next = grid->done};
  while (arrlenu(round.residents) < MIN(engine->options->jobs, grid->blocks - grid->done)) {
    Resident *resident = arrput(round.residents, engine_prepare_block(engine, grid, 0, true));
    cluster_form(resident);
    resident->block.alone = false;
    resident->has_ended = true;
  }
  engine_leave_lock(engine);
  bool is_kept = run_round(&round);
  engine_regain_lock(engine);
  if (getenv("CUSIM_VERBOSE"))
    fprintf(stderr, "+ blocks %" PRIu64 " to %" PRIu64 " of %s %s\n", grid->done, round.next - 1,
            grid->launch->kernel->name, is_kept ? "ran side by side" : "must run in order");
  for (size_t i = 0; i < arrlenu(round.residents); i++) {
    Resident *resident = round.residents[i];
    resident->block.turn = nullptr;
    if (resident->has_ended)
      keep_spare_block(resident, engine_spare_blocks(engine));
    else
      arrput(grid->ready, resident);
  }
  arrfree(round.residents);
  arrfree(round.turns);
  if (!is_kept) {
    pause_after_failure(&round);
    return true;
  }
  memo->pause_factor /= 2;
  grid_skip_to(grid, round.next);
  engine->watch.tries = 0;
  engine_count_effort(engine, grid, (Activity){.working = round.effort}, true);
  return true;
}
