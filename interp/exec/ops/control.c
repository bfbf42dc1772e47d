// Control flow within a function: branches, barriers and the end of a thread.
#include "interp/exec/ops/control.h"

#include "interp/code/meeting.h"
#include "interp/exec/dispatch.h"
#include "interp/exec/ops/count.h"
#include "interp/exec/ops/warp.h"

#include <string.h>

const Op *execute_jump(Gang *, const Op *op) { return op->target; }
const Op *execute_branch(Gang *gang, const Op *op) { return take_branch(gang, op); }
const Op *execute_loop(Gang *gang, const Op *op) { return take_loop(gang, op); }

const Op *execute_exit(Gang *gang, const Op *op) {
  NOTIFY(gang->block->observers, threads_exit, gang, op);
  gang_end_threads(gang, gang->frame, gang->active);
  gang->progress = true;
  gang->spin->record_count = 0;
  if (gang->group_count)
    complete_warp_operations(gang);
  else
    gang->stop = GANG_IDLE;
  return nullptr;
}

// The events that the scheduler would send. Warps that name different barriers are its affair.
[[gnu::noinline]] static bool announce_passing(Gang *gang, const Op *op) {
  const Register *named = gang_register(gang, op->in[BARRIER_NUMBER]);
  if (named->form != FORM_UNIFORM) return false;
  unsigned number = named->base % BARRIERS_IN_BLOCK;
  uint32_t arrived[MAX_BLOCK_WARPS] = {};
  memcpy(arrived, &gang->active, sizeof gang->active);
  NOTIFY(gang->block->observers, barrier_arrive, gang, op, number);
  NOTIFY(gang->block->observers, barrier_release, gang->block, op, number, arrived, arrived);
  return true;
}

const Op *execute_barrier(Gang *gang, const Op *op) {
  const Register *count = gang_register(gang, op->in[BARRIER_THREADS]);
  if (gang->is_whole_block && !gang->group_count && op->immediate <= BARRIER_SAME_PLACE &&
      count->form == FORM_UNIFORM && !count->base &&
      (!gang->block->observers || announce_passing(gang, op)))
    return op + 1;
  gang->next = op;
  gang->stop = GANG_AT_BARRIER;
  return nullptr;
}

const Op *execute_probe(Gang *gang, const Op *op) {
  const Register *first = gang_register(gang, op->in[0]);
  if (op->input_count && first->register_class == CLASS_PREDICATE &&
      mask_is_empty(mask_and(register_mask(first), gang->active)))
    return op + 1;
  for (const Observer *const *each = gang->block->observers; each && *each; each++)
    if ((*each)->kind == op->immediate) (*each)->probe((Observer *)*each, gang, op);
  return gang->stop == GANG_FAULTED ? nullptr : op + 1;
}

const Op *execute_count(Gang *gang, const Op *op) { return count_threads(gang, op); }

const Op *execute_instruction(Gang *gang, const Op *op) {
  NOTIFY(gang->block->observers, instruction, gang, op);
  return op + 1;
}
