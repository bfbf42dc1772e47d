// Probes loops for spinning.
#include "interp/exec/spin.h"

#include "interp/base/containers.h"
#include "interp/base/random.h"
#include "interp/code/passes/flow.h"
#include "interp/exec/groups.h"

enum {
  TRIPS_IN_FIRST_PROBE = 12,
  TRIPS_AFTER_SPINNING = 256,
  // A loop that never repeats itself may still be waiting, with a counter or a deadline. It yields
  // in the end, but late, because that costs the lanes their reconvergence.
  PATIENCE = 256,
  POLLING_IMPATIENCE = 16,
  // Lanes that pass a lock among themselves make the gang stop after about so many writes.
  SIGNALS_IN_TURN = 2048,
  SIGNAL_EFFORT = 128, // in ordinary operations
  POLL_EFFORT = 16,
  // A long loop is likely to skip most of its operations.
  MOST_COUNTED_OPERATIONS = 64,
};

Effort effort_of(const Block *block, uint64_t operations, unsigned warps) {
  enum { OBSERVED_SLOWDOWN = 8 };
  return operations * (1 + warps) * (block->observers ? OBSERVED_SLOWDOWN : 1);
}

static void count_effort(Gang *gang, uint64_t operations, bool waiting) {
  Activity *activity = &gang->spin->activity;
  *(waiting ? &activity->waiting : &activity->working) +=
      effort_of(gang->block, operations, (unsigned)__builtin_popcount(gang->active_warps));
}

static bool is_in_waiting_loop(const Function *function, const Op *op) {
  for (const Op *loop = op; loop < function->ops + arrlen(function->ops); loop++)
    if (loop->opcode == OP_loop && loop->target <= op) return loop->immediate & LOOP_MAY_WAIT;
  return false;
}

static bool may_be_waiting(const Gang *gang, const Op *loop) {
  bool waiting = loop->immediate & LOOP_MAY_WAIT;
  for (const Frame *frame = gang->frame; !waiting && frame->caller; frame = frame->caller)
    waiting = is_in_waiting_loop(frame->caller->function, frame->call);
  return waiting;
}

static uint64_t hash_state(const Gang *gang, const Op *loop) {
  uint64_t hash = loop->immediate & LOOP_READS_TIME ? gang->spin->clock_reads : 0;
  for (size_t k = 1; k < loop->input_count; k++) {
    const Register *state = gang_register(gang, op_input(loop, k));
    FOR_EACH_LANE (lane, &gang->active) {
      hash = __builtin_rotateleft64(hash ^ register_lane(state, lane), 29) * 0x9e3779b97f4a7c15;
      if (state->form == FORM_UNIFORM) break;
    }
  }
  return hash;
}

// Going round a loop starts the loops inside it afresh, so their records go.
static LoopRecord *find_record(Gang *gang, const Op *loop) {
  Spin *spin = gang->spin;
  for (; spin->record_count; spin->record_count--) {
    LoopRecord *record = &spin->records[spin->record_count - 1];
    if (record->frame == gang->frame && record->loop == loop) return record;
    bool encloses = record->frame == gang->frame
                        ? record->loop > loop && record->loop->target <= loop->target
                        : record->frame->depth < gang->frame->depth;
    if (encloses) break;
  }
  if (spin->record_count == COUNT_OF(spin->records)) return nullptr;
  LoopRecord *record = &spin->records[spin->record_count++];
  *record = (LoopRecord){.loop = loop, .frame = gang->frame};
  return record;
}

static bool repeats_itself(Gang *gang, const Op *loop) {
  LoopRecord *record = loop->immediate & LOOP_UNKNOWN_STATE ? nullptr : find_record(gang, loop);
  if (!record) return false;
  bool comparable =
      record->changes == gang->spin->changes && mask_equals(record->lanes, gang->active);
  if (comparable && record->misses > 2) return false;
  uint64_t state = hash_state(gang, loop);
  if (comparable && state == record->state) return true;
  *record = (LoopRecord){loop,  gang->frame,         gang->active,
                         state, gang->spin->changes, comparable ? record->misses + 1 : 0};
  return false;
}

// An estimate, which takes all the trips for this loop's.
static uint64_t operations_since_probe(const Spin *spin, const Op *loop) {
  uint64_t trips = spin->slept < TRIPS_BETWEEN_PROBES ? TRIPS_BETWEEN_PROBES - spin->slept : 0;
  uint64_t length = (uint64_t)(loop - loop->target) + 1;
  if (length > MOST_COUNTED_OPERATIONS) length = MOST_COUNTED_OPERATIONS;
  if (loop->immediate & LOOP_POLLS) {
    trips /= POLLING_TRIP_COST;
    length += POLL_EFFORT;
  }
  return (trips + TRIPS_IN_FIRST_PROBE) * length;
}

static const Op *end_probe(Gang *gang, const Op *loop) {
  Spin *spin = gang->spin;
  bool polls = loop->immediate & (LOOP_POLLS | LOOP_READS_TIME);
  bool waiting = may_be_waiting(gang, loop);
  spin->activity.polled |= polls || waiting;
  count_effort(gang, operations_since_probe(spin, loop), waiting);
  spin->slept = 0;
  spin->impatience = gang->group_count ? spin->impatience + (polls ? POLLING_IMPATIENCE : 1) : 0;
  gang->probing = false;
  gang->progress = true;
  gang->budget = TRIPS_BETWEEN_PROBES;
  // With a fixed period, a thread that polls under a lock might be stopped with the lock each time.
  if (waiting) gang->budget += (int)random_below(&spin->dither, TRIPS_BETWEEN_PROBES / 4);
  gang->stop = GANG_PREEMPTED;
  if (spin->impatience < PATIENCE) {
    gang->next = loop->target;
    return nullptr;
  }
  // Those that yielded before get their turn again, but only after all the others: two groups that
  // wait could otherwise take turns for ever ahead of the one that holds their lock.
  spin->impatience = 0;
  if (!groups_any(gang, GROUP_READY)) groups_recall(gang);
  return groups_suspend(gang, loop->target, GROUP_YIELDED);
}

const Op *spin_probe(Gang *gang, const Op *loop) {
  Spin *spin = gang->spin;
  if (!gang->probing) {
    gang->probing = true;
    spin->failed_lanes = (LaneMask){};
    spin->trips_left = TRIPS_IN_FIRST_PROBE;
    spin->record_count = 0;
  }
  gang->budget = 0;
  // In a called function that is not known at a glance: the caller's loop may be waiting.
  spin->has_worked |= !(loop->immediate & LOOP_MAY_WAIT) && !gang->frame->caller;
  if (!repeats_itself(gang, loop)) return --spin->trips_left ? loop->target : end_probe(gang, loop);
  spin->trips_left = TRIPS_AFTER_SPINNING;
  spin->record_count = 0;
  return groups_suspend(gang, loop->target, GROUP_YIELDED);
}

// Lanes that take turns at a lock keep the gang's probe from ever ending, so this stops the gang.
// Whether the write that it stops at took the lock or released it is left to chance: other blocks
// then get the lock about every second time.
static bool ends_turn(Gang *gang) {
  enum { SPREAD = 16 };
  Spin *spin = gang->spin;
  if (++spin->signals < SIGNALS_IN_TURN || random_below(&spin->dither, SPREAD)) return false;
  count_effort(gang, (uint64_t)spin->signals * SIGNAL_EFFORT, !spin->has_worked);
  spin->activity.polled |= !spin->has_worked;
  spin->activity.ends_turn = true;
  spin->signals = 0;
  spin->has_worked = false;
  gang->stop = GANG_PREEMPTED;
  return true;
}

// A lane that releases a lock steps aside for those that spin on it, so that all of them are
// together again just after the release, as on a GPU.
const Op *spin_after_change(Gang *gang, const Op *op) {
  if (!gang->probing) return op + 1;
  spin_note_change(gang);
  if (!access_may_signal(op->opcode, op->access)) return op + 1;
  bool has_spinners = groups_recall(gang);
  return ends_turn(gang) || has_spinners ? groups_suspend(gang, op + 1, GROUP_READY) : op + 1;
}

const Op *spin_preempt_calls(Gang *gang, const Op *op) {
  count_effort(gang, (uint64_t)TRIPS_BETWEEN_PROBES * MOST_COUNTED_OPERATIONS, false);
  gang->budget = 0;
  gang->next = op;
  gang->stop = GANG_PREEMPTED;
  return nullptr;
}
