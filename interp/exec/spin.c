// Probes loops for spinning.
#include "interp/exec/spin.h"

#include "interp/base/containers.h"
#include "interp/code/passes/flow.h"
#include "interp/exec/groups.h"

enum {
  TRIPS_IN_FIRST_PROBE = 12,
  TRIPS_AFTER_SPINNING = 256,
  // A loop that never repeats itself may still be waiting, with a counter or a deadline. It yields
  // in the end, but late, because that costs the lanes their reconvergence.
  PATIENCE = 256,
  POLLING_IMPATIENCE = 16,
};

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

static const Op *end_probe(Gang *gang, const Op *loop) {
  Spin *spin = gang->spin;
  bool polls = loop->immediate & (LOOP_POLLS | LOOP_READS_TIME);
  spin->polled |= polls;
  spin->impatience = gang->group_count ? spin->impatience + (polls ? POLLING_IMPATIENCE : 1) : 0;
  gang->probing = false;
  gang->progress = true;
  gang->budget = TRIPS_BETWEEN_PROBES;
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
    spin->trips_left = TRIPS_IN_FIRST_PROBE;
    spin->record_count = 0;
  }
  gang->budget = 0;
  if (!repeats_itself(gang, loop)) return --spin->trips_left ? loop->target : end_probe(gang, loop);
  spin->trips_left = TRIPS_AFTER_SPINNING;
  spin->record_count = 0;
  return groups_suspend(gang, loop->target, GROUP_YIELDED);
}

// A lane that releases a lock steps aside for those that spin on it, so that all of them are
// together again just after the release, as on a GPU.
const Op *spin_after_change(Gang *gang, const Op *op) {
  if (!gang->probing) return op + 1;
  spin_note_change(gang);
  if (!access_may_signal(op->opcode, op->access) || !groups_recall(gang)) return op + 1;
  return groups_suspend(gang, op + 1, GROUP_READY);
}
