// Divergence and reconvergence within a gang.
//
// Lanes that stand at one operation of one frame form a group. One group runs: the deepest, and of
// those the earliest. The code is laid out so that this brings parted lanes together again at the
// first place that both reach, where their groups merge.
#pragma once

#include "interp/exec/frame.h"

typedef enum GroupState : uint8_t {
  GROUP_READY,
  GROUP_YIELDED, // it was spinning, and lets the others go first
  GROUP_AT_WARP_OPERATION,
  GROUP_AT_BARRIER
} GroupState;

typedef struct Group {
  LaneMask lanes;
  const Op *op;
  Frame *frame;
  GroupState state;
} Group;

static inline void gang_set_active(Gang *gang, LaneMask lanes) {
  gang->active = lanes;
  gang->active_warps = mask_warps_equal_to(lanes, 0) ^ ((1U << GANG_WARPS) - 1);
  gang->whole_warps = mask_warps_equal_to(lanes, UINT32_MAX);
}

// Leaves lanes to wait at the start of a stretch. Returns the group that they are now in.
static inline Group *groups_add(Gang *gang, LaneMask lanes, Frame *frame, const Op *op,
                                GroupState state) {
  for (Group *group = gang->groups; group < gang->groups + gang->group_count; group++) {
    if (group->op != op || group->frame != frame || group->state != state) continue;
    group->lanes = mask_or(group->lanes, lanes);
    return group;
  }
  gang->groups[gang->group_count] = (Group){lanes, op, frame, state};
  return &gang->groups[gang->group_count++];
}

// Leaves the active lanes to wait. Returns null, for a handler to return.
const Op *groups_suspend(Gang *gang, const Op *op, GroupState state);

// Some of the active lanes will go on at `op`, which is later than the rest.
static inline void groups_split(Gang *gang, LaneMask later, const Op *op) {
  groups_add(gang, later, gang->frame, op, GROUP_READY);
  gang_set_active(gang, mask_without(gang->active, later));
  gang->guarded |= op->live;
  if ((uintptr_t)op < gang->limit) gang->limit = (uintptr_t)op;
}

// Makes this the running frame, for lanes that are at `op`.
void groups_enter_frame(Gang *gang, Frame *frame, const Op *op);

// The same for a frame that has just been entered, so that no lanes wait in it.
static inline void groups_enter_new_frame(Gang *gang, Frame *frame) {
  gang->frame = frame;
  gang->registers = (char *)frame->registers;
  gang->guarded = gang->always_guarded;
  gang->limit = UINTPTR_MAX;
}

// Makes the first ready group the running one, and returns its place. Null if none is ready.
const Op *groups_resume(Gang *gang);

// The running lanes have reached the gang's limit at `op`. Returns where to go on.
const Op *groups_meet(Gang *gang, const Op *op);

// Lanes that wait in this state go on past their operation.
void groups_release(Gang *gang, LaneMask lanes, GroupState state);

// Makes yielded groups ready. Returns whether there were any.
bool groups_recall(Gang *gang);

bool groups_any(const Gang *gang, GroupState state);

// Assigns an output of the operation that a group waits at, in some of its lanes.
void group_output(const Gang *gang, const Group *group, size_t index, const LaneMask *lanes,
                  const uint64_t *values);
