// The life of a gang, and its dispatch loop.
#include "interp/exec/dispatch.h"

#include "interp/base/containers.h"
#include "interp/exec/ops/special.h"
#include "interp/exec/registers.h"
#include "interp/exec/spin.h"

void gang_create(Gang *gang, Block *block, unsigned first_thread, unsigned threads) {
  unsigned width = (threads + WARP_SIZE - 1) / WARP_SIZE * WARP_SIZE;
  *gang = (Gang){
      .width = width,
      .first_thread = first_thread,
      .block = block,
      .always_guarded = block->program->mode & DECODE_REFERENCE ? UINT64_MAX : 0,
      .groups = reallocate(nullptr, threads * sizeof(Group)),
      .spare_frames = allocate_zeroed(block->program->function_count, sizeof(Frame *)),
      .spin = allocate_zeroed(1, sizeof(Spin)),
      .scratch = allocate_aligned(64, GANG_LANES * sizeof(uint64_t)),
  };
  for (unsigned bit = 0; 1U << bit < width; bit++) gang->lane_weights[bit] = 1 << bit;
  gang->threads = mask_below(threads);
  gang->thread_registers = create_thread_registers(gang, threads);
}

void gang_destroy(Gang *gang) {
  frame_free_spares(gang, gang->block->program->function_count);
  free(gang->spare_frames);
  free(gang->groups);
  free(gang->spin);
  free(gang->scratch);
  free(gang->thread_registers);
}

void gang_start(Gang *gang) {
  const Block *block = gang->block;
  const Function *entry = block->program->entry;
  const Op *start = entry->ops + entry->prologue_length;
  gang->alive = gang->threads;
  gang->cluster_arrived = gang->cluster_may_pass = (LaneMask){};
  if (block->joined * block->thread_count < gang->width)
    gang->alive = mask_below(block->joined * block->thread_count);
  groups_enter_new_frame(gang, frame_enter(gang, entry, nullptr, nullptr, gang->alive));
  if (gang->prepared_launch != block->launch->id) {
    gang->prepared_launch = block->launch->id;
    gang_set_active(gang, gang->threads);
    for (const Op *op = entry->ops; op < start;) op = op->handler(gang, op);
  }
  gang_set_active(gang, gang->alive);
  gang->next = start;
  spin_reset(gang);
}

void gang_end_threads(Gang *gang, Frame *frame, LaneMask lanes) {
  gang->alive = mask_without(gang->alive, lanes);
  for (; frame; frame = frame->caller) frame_leave(gang, frame, lanes);
}

void gang_abandon(Gang *gang) {
  if (gang->next) gang_end_threads(gang, gang->frame, gang->active);
  gang->next = nullptr;
  while (gang->group_count) {
    const Group *group = &gang->groups[--gang->group_count];
    gang_end_threads(gang, group->frame, group->lanes);
  }
}

// Null wraps round to the top, so that one comparison also sees a handler that stops.
static inline bool may_dispatch(const Gang *gang, const Op *op) {
  return (uintptr_t)op - 1 < gang->limit - 1;
}

GangStop gang_run(Gang *gang, unsigned quantum) {
  const Op *op = gang->next;
  gang->next = nullptr;
  gang->stop = GANG_RUNNING;
  gang->progress |= !gang->probing;
  while (!gang->stop) {
    if (!op) op = groups_resume(gang);
    if (!op) return groups_recall(gang) ? GANG_SPINNING : GANG_IDLE;
    if (!quantum) {
      while (may_dispatch(gang, op)) op = op->handler(gang, op);
    } else {
      for (; may_dispatch(gang, op); op = op->handler(gang, op)) {
        if (--quantum) continue;
        gang->next = op;
        return GANG_PREEMPTED;
      }
    }
    if (op) op = groups_meet(gang, op);
  }
  return gang->stop;
}

Site *gang_user_site(const Gang *gang, const Op *op) { return frame_user_site(gang->frame, op); }
