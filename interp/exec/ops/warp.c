// Shuffles, votes, matches and reductions. Lanes meet by their mask and the kind of operation, not
// by their place in the code, and a thread that has ended counts as having come. Under
// --keep-going, a lane that is missing from its own mask takes part all the same.
#include "interp/exec/ops/warp.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/code/evaluate.h"
#include "interp/exec/groups.h"
#include "interp/exec/observer.h"
#include "interp/exec/registers.h"

enum { MASK, VALUE, SHUFFLE_LANE, SHUFFLE_BOUNDS, SHUFFLE_ABSENT, MAX_INPUTS };

// The operands of a gang's lanes, which may be at different operations of one kind.
typedef struct Exchange {
  uint64_t inputs[MAX_INPUTS][GANG_LANES];
  uint64_t outputs[INLINE_OUTPUTS][GANG_LANES];
} Exchange;

static uint32_t lanes_holding(const uint64_t *values, uint32_t among, uint64_t wanted) {
  uint32_t found = 0;
  FOR_EACH_BIT (i, among) found |= (uint32_t)(values[i] == wanted) << i;
  return found;
}

static uint64_t combine(const Op *op, const uint64_t *values, uint32_t members) {
  if (op->opcode == OP_reduce) {
    uint64_t total = values[__builtin_ctz(members)];
    FOR_EACH_BIT (i, members & (members - 1))
      total = EVALUATORS[op->immediate](total, values[i], 0);
    return total;
  }
  if (op->opcode == OP_match_all)
    return lanes_holding(values, members, values[__builtin_ctz(members)]) == members;
  uint32_t ballot = lanes_holding(values, members, 1);
  switch ((VoteMode)op->immediate) {
  case VOTE_ALL: return ballot == members;
  case VOTE_ANY: return ballot != 0;
  case VOTE_UNIFORM: return !ballot || ballot == members;
  default: return ballot;
  }
}

// Computes the results of `lanes`, given the operands of all that are `present`.
static void exchange_in_warp(const Op *op, Exchange *exchange, unsigned warp, uint32_t lanes,
                             uint32_t present) {
  unsigned first = warp * WARP_SIZE;
  const uint64_t *values = exchange->inputs[VALUE] + first;
  uint32_t combined_for = 0;
  uint64_t combined = 0;
  FOR_EACH_BIT (i, lanes) {
    unsigned lane = first + i;
    uint32_t mask = (uint32_t)exchange->inputs[MASK][lane], members = (mask | 1U << i) & present;
    uint64_t *result = &exchange->outputs[0][lane];
    if (op->opcode == OP_shuffle) {
      bool in_range;
      unsigned source = shuffle_source((ShuffleMode)op->immediate, (int)i,
                                       (uint32_t)exchange->inputs[SHUFFLE_LANE][lane],
                                       (uint32_t)exchange->inputs[SHUFFLE_BOUNDS][lane], &in_range);
      uint64_t absent =
          op->input_count > SHUFFLE_ABSENT ? exchange->inputs[SHUFFLE_ABSENT][lane] : 0;
      *result = members >> source & 1 ? values[source] : absent;
      exchange->outputs[1][lane] = in_range;
    } else if (op->opcode == OP_match_any) {
      *result = lanes_holding(values, members, values[i]);
    } else {
      if (members != combined_for) combined = combine(op, values, combined_for = members);
      *result = op->opcode == OP_match_all && combined ? members : combined;
      exchange->outputs[1][lane] = combined;
    }
  }
}

static void notify_sync(Gang *gang, const Op *op, const uint64_t *masks, unsigned warp,
                        uint32_t lanes) {
  if (op->immediate || !gang->block->observers) return;
  for (uint32_t rest = lanes; rest;) {
    unsigned first = (unsigned)__builtin_ctz(rest);
    uint32_t together = ((uint32_t)masks[warp * WARP_SIZE + first] | 1U << first) & lanes;
    NOTIFY(gang->block->observers, warp_sync, gang, op, warp, together);
    rest &= ~together;
  }
}

static bool waits_alike(const Group *group, const Op *op) {
  return group->state == GROUP_AT_WARP_OPERATION && group->op->opcode == op->opcode &&
         group->op->immediate == op->immediate && group->op->input_count == op->input_count;
}

// Lanes at one place go together even if their masks differ, as they do on a GPU.
static LaneMask find_complete_lanes(const Gang *gang, const Op *op, const uint64_t *masks,
                                    LaneMask waiting) {
  LaneMask complete = {};
  for (const Group *group = gang->groups; group < gang->groups + gang->group_count; group++) {
    if (!waits_alike(group, op)) continue;
    FOR_EACH_LANE (lane, &group->lanes) {
      unsigned warp = lane / WARP_SIZE;
      uint32_t missing = (uint32_t)masks[lane] & gang->alive.warp[warp] & ~group->lanes.warp[warp];
      if (lanes_holding(masks + warp * WARP_SIZE, missing & waiting.warp[warp], masks[lane]) ==
          missing)
        mask_add(&complete, lane);
    }
  }
  return complete;
}

static bool complete_kind(Gang *gang, const Op *op) {
  Exchange exchange;
  LaneMask waiting = {};
  const Group *end = gang->groups + gang->group_count;
  for (const Group *group = gang->groups; group < end; group++) {
    if (!waits_alike(group, op)) continue;
    waiting = mask_or(waiting, group->lanes);
    for (unsigned k = 0; k < op->input_count; k++)
      FOR_EACH_LANE (lane, &group->lanes) {
        exchange.inputs[k][lane] =
            register_lane(frame_register(group->frame, group->op->in[k]), lane);
      }
  }
  LaneMask complete = find_complete_lanes(gang, op, exchange.inputs[MASK], waiting);
  if (mask_is_empty(complete)) return false;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    if (op->opcode == OP_warp_sync)
      notify_sync(gang, op, exchange.inputs[MASK], warp, complete.warp[warp]);
    else
      exchange_in_warp(op, &exchange, warp, complete.warp[warp], waiting.warp[warp]);
  }
  for (const Group *group = gang->groups; group < end; group++) {
    LaneMask lanes = mask_and(group->lanes, complete);
    for (unsigned k = 0; !mask_is_empty(lanes) && k < group->op->output_count; k++)
      group_output(gang, group, k, &lanes, exchange.outputs[k]);
  }
  groups_release(gang, complete, GROUP_AT_WARP_OPERATION);
  return true;
}

void complete_warp_operations(Gang *gang) {
  for (unsigned i = 0; i < gang->group_count;) {
    const Group *group = &gang->groups[i];
    if (group->state != GROUP_AT_WARP_OPERATION) {
      i++;
      continue;
    }
    gang->frame = group->frame; // for observers that ask where they are
    i = complete_kind(gang, group->op) ? 0 : i + 1;
  }
}

static const Op *fail_mask(Gang *gang, const Op *op, unsigned lane, uint32_t mask) {
  Finding finding = gang_finding(gang, op, lane, FINDING_WARP_MASK);
  finding.message = format_string(
      "thread " DIM3_FORMAT
      ", lane %u of its warp, is not in the mask 0x%08x that it passes to a warp operation",
      DIM3_FIELDS(finding.thread), lane % WARP_SIZE, mask);
  finding.advice = "the mask must name every lane that takes part, the caller too";
  return gang_fail_unless_kept_going(gang, op, &finding, FAULT_ILLEGAL_INSTRUCTION);
}

static const Op *execute_warp_operation(Gang *gang, const Op *op) {
  Exchange exchange;
  const uint64_t *masks = exchange.inputs[MASK];
  gang_read_lanes(gang, op->in[MASK], exchange.inputs[MASK]);
  uint32_t missing = 0;
  FOR_EACH_BIT (warp, gang->active_warps) {
    uint32_t named = 0;
    FOR_EACH_BIT (i, gang->active.warp[warp]) {
      uint32_t mask = (uint32_t)masks[warp * WARP_SIZE + i];
      if (!(mask >> i & 1) && !fail_mask(gang, op, warp * WARP_SIZE + i, mask)) return nullptr;
      named |= mask;
    }
    missing |= named & gang->alive.warp[warp] & ~gang->active.warp[warp];
  }
  if (missing) {
    groups_suspend(gang, op, GROUP_AT_WARP_OPERATION);
    complete_kind(gang, op);
    return nullptr;
  }
  for (unsigned k = VALUE; k < op->input_count; k++)
    gang_read_lanes(gang, op->in[k], exchange.inputs[k]);
  FOR_EACH_BIT (warp, gang->active_warps) {
    uint32_t lanes = gang->active.warp[warp];
    if (op->opcode == OP_warp_sync)
      notify_sync(gang, op, masks, warp, lanes);
    else
      exchange_in_warp(op, &exchange, warp, lanes, lanes);
  }
  for (unsigned k = 0; k < op->output_count; k++) gang_output(gang, op, k, exchange.outputs[k]);
  return op + 1;
}

const Op *execute_warp_sync(Gang *gang, const Op *op) { return execute_warp_operation(gang, op); }
const Op *execute_shuffle(Gang *gang, const Op *op) { return execute_warp_operation(gang, op); }
const Op *execute_vote(Gang *gang, const Op *op) { return execute_warp_operation(gang, op); }
const Op *execute_match_any(Gang *gang, const Op *op) { return execute_warp_operation(gang, op); }
const Op *execute_match_all(Gang *gang, const Op *op) { return execute_warp_operation(gang, op); }
const Op *execute_reduce(Gang *gang, const Op *op) { return execute_warp_operation(gang, op); }

const Op *execute_active_mask(Gang *gang, const Op *op) {
  if (gang->active_warps == gang->whole_warps) {
    gang_output_uniform(gang, op, 0, UINT32_MAX);
    return op + 1;
  }
  uint64_t masks[GANG_LANES];
  FOR_EACH_LANE (lane, &gang->active) masks[lane] = gang->active.warp[lane / WARP_SIZE];
  gang_output(gang, op, 0, masks);
  return op + 1;
}
