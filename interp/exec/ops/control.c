// Control flow within a function: branches, barriers and the end of a thread.
#include "interp/exec/ops/control.h"

#include "interp/exec/dispatch.h"
#include "interp/exec/ops/warp.h"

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

const Op *execute_barrier(Gang *gang, const Op *op) {
  if (gang->is_whole_block && !gang->group_count && op->immediate <= BARRIER_SAME_PLACE &&
      gang_register(gang, op->in[1])->form == FORM_UNIFORM && !gang_register(gang, op->in[1])->base)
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

const Op *execute_instruction(Gang *gang, const Op *op) {
  NOTIFY(gang->block->observers, instruction, gang, op);
  return op + 1;
}
