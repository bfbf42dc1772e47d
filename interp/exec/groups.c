// Keeps a gang's groups, and chooses which runs.
#include "interp/exec/groups.h"

#include "interp/exec/observer.h"
#include "interp/exec/registers.h"

const Op *groups_suspend(Gang *gang, const Op *op, GroupState state) {
  const Group *group = groups_add(gang, gang->active, gang->frame, op, state);
  if (gang->block->observers && state == GROUP_READY && !mask_equals(group->lanes, gang->active)) {
    LaneMask joined = mask_without(group->lanes, gang->active);
    gang_set_active(gang, group->lanes);
    NOTIFY(gang->block->observers, reconverge, gang, op, &joined);
  }
  gang->next = nullptr;
  return nullptr;
}

void groups_enter_frame(Gang *gang, Frame *frame, const Op *op) {
  uint64_t guarded = gang->always_guarded;
  uintptr_t limit = UINTPTR_MAX;
  for (const Group *group = gang->groups; group < gang->groups + gang->group_count; group++) {
    const Frame *inner = group->frame;
    if (inner == frame) {
      guarded |= group->op->live;
      if (group->state == GROUP_READY && group->op >= op && (uintptr_t)group->op < limit)
        limit = (uintptr_t)group->op;
      continue;
    }
    while (inner->depth > frame->depth + 1) inner = inner->caller;
    if (inner->caller == frame) guarded |= inner->call[1].live;
  }
  gang->frame = frame;
  gang->registers = (char *)frame->registers;
  gang->guarded = guarded;
  gang->limit = limit;
}

static bool runs_before(const Group *a, const Group *b) {
  if (a->frame->depth != b->frame->depth) return a->frame->depth > b->frame->depth;
  return a->op - a->frame->function->ops < b->op - b->frame->function->ops;
}

static void remove_group(Gang *gang, Group *group) { *group = gang->groups[--gang->group_count]; }

const Op *groups_resume(Gang *gang) {
  Group *first = nullptr;
  for (Group *group = gang->groups; group < gang->groups + gang->group_count; group++)
    if (group->state == GROUP_READY && (!first || runs_before(group, first))) first = group;
  if (!first) return nullptr;
  const Op *op = first->op;
  Frame *frame = first->frame;
  gang_set_active(gang, first->lanes);
  remove_group(gang, first);
  groups_enter_frame(gang, frame, op);
  return op;
}

const Op *groups_meet(Gang *gang, const Op *op) {
  if ((uintptr_t)op != gang->limit) return groups_suspend(gang, op, GROUP_READY);
  if (gang->group_count == 1) {
    gang_set_active(gang, mask_or(gang->active, gang->groups->lanes));
    gang->group_count = 0;
    gang->guarded = gang->always_guarded;
    gang->limit = UINTPTR_MAX;
    NOTIFY(gang->block->observers, reconverge, gang, op, &gang->groups->lanes);
    return op;
  }
  Group *group = gang->groups;
  while (group->op != op || group->frame != gang->frame || group->state != GROUP_READY) group++;
  LaneMask joined = group->lanes;
  remove_group(gang, group);
  gang_set_active(gang, mask_or(gang->active, joined));
  groups_enter_frame(gang, gang->frame, op);
  NOTIFY(gang->block->observers, reconverge, gang, op, &joined);
  return op;
}

// Groups are visited from the end, so that those added or moved on the way are not seen again.
static void move_lanes(Gang *gang, LaneMask lanes, GroupState state, size_t advance) {
  for (unsigned i = gang->group_count; i-- > 0;) {
    Group group = gang->groups[i];
    if (group.state != state || mask_is_empty(mask_and(group.lanes, lanes))) continue;
    gang->groups[i].lanes = mask_without(group.lanes, lanes);
    if (mask_is_empty(gang->groups[i].lanes)) remove_group(gang, &gang->groups[i]);
    groups_add(gang, mask_and(group.lanes, lanes), group.frame, group.op + advance, GROUP_READY);
  }
  if (gang->next) groups_enter_frame(gang, gang->frame, gang->next);
}

void groups_release(Gang *gang, LaneMask lanes, GroupState state) {
  move_lanes(gang, lanes, state, 1);
}

bool groups_any(const Gang *gang, GroupState state) {
  for (unsigned i = 0; i < gang->group_count; i++)
    if (gang->groups[i].state == state) return true;
  return false;
}

bool groups_recall(Gang *gang) {
  if (!groups_any(gang, GROUP_YIELDED)) return false;
  move_lanes(gang, gang->alive, GROUP_YIELDED, 0);
  return true;
}

void group_output(const Gang *gang, const Group *group, size_t index, const LaneMask *lanes,
                  const uint64_t *values) {
  Register *target = frame_register(group->frame, op_output(group->op, index));
  // An output that is read later is live where the group goes on, and so has a guard.
  if (target->guard != GUARD_NONE) register_write_lanes(target, gang->width, lanes, values);
}
