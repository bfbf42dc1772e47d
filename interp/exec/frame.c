// Makes, reuses and frees frames.
#include "interp/exec/frame.h"

#include "interp/base/containers.h"
#include "interp/exec/observer.h"
#include "interp/exec/registers.h"

#include <string.h>

// A shuffle may read, and then ignore, up to a warp's words past the last register.
enum { SLACK = WARP_SIZE * 4 };

static size_t splat_bytes(const RegisterInfo *info) {
  return info->register_class == CLASS_PREDICATE ? 0
                                                 : WARP_SIZE * class_bytes(info->register_class);
}

static size_t lane_bytes(const RegisterInfo *info, unsigned width) {
  if (info->register_class == CLASS_PREDICATE) return CACHE_LINE;
  return info->constant ? 0 : width * class_bytes(info->register_class);
}

static Frame *create_frame(const Function *function, unsigned width) {
  size_t count = arrlenu(function->registers), bytes = (size_t)function->local_bytes * width;
  for (size_t i = 0; i < count; i++)
    bytes += splat_bytes(&function->registers[i]) + lane_bytes(&function->registers[i], width);
  Frame *frame = allocate_aligned(CACHE_LINE, sizeof *frame + count * sizeof(Register));
  *frame = (Frame){.function = function,
                   .storage = allocate_zeroed(bytes + CACHE_LINE + SLACK, 1),
                   .locals = allocate_zeroed(arrlenu(function->locals), sizeof(Object))};
  uint8_t *next = __builtin_align_up((uint8_t *)frame->storage, CACHE_LINE);
  for (size_t i = 0; i < count; i++) {
    const RegisterInfo *info = &function->registers[i];
    next += splat_bytes(info);
    frame->registers[i] = (Register){.base = info->value,
                                     .register_class = info->register_class,
                                     .guard = info->guard,
                                     .lanes = next};
    next += lane_bytes(info, width);
  }
  for (size_t i = 0; i < arrlenu(function->locals); i++) {
    const Variable *variable = &function->locals[i];
    frame->locals[i] = object_for_variable(OBJECT_LOCAL, variable);
    frame->locals[i].storage = next + (size_t)variable->offset * width;
    frame->locals[i].lanes = (uint16_t)width;
  }
  return frame;
}

Frame *frame_enter(Gang *gang, const Function *function, Frame *caller, const Op *call,
                   LaneMask lanes) {
  enum { LINKAGE_BYTES = 16 };
  Frame *frame = gang->spare_frames[function->index];
  if (frame)
    gang->spare_frames[function->index] = frame->next_spare;
  else
    frame = create_frame(function, gang->width);
  frame->caller = caller;
  frame->call = call;
  frame->lanes = lanes;
  if (caller) {
    frame->depth = caller->depth + 1;
    frame->first_slot = caller->first_slot + arrlenu(caller->function->locals);
    frame->stack_bytes = caller->stack_bytes + function->local_bytes + LINKAGE_BYTES;
    frame->gpu_stack_bytes = caller->gpu_stack_bytes + call_gpu_bytes(call, function);
    frame->has_overflowed = caller->has_overflowed;
  }
  for (size_t i = 0; i < arrlenu(function->locals); i++) {
    Object *local = &frame->locals[i];
    local->address = local_slot_address(frame->first_slot + i);
    memset(local->shadow, 0, sizeof local->shadow);
    // What an earlier launch left here would make a faulty program's replay go another way.
    if (gang->block->launch->recording)
      memset(local->storage, 0, __builtin_align_up(local->size, 4) * local->lanes);
  }
  return frame;
}

void frame_leave(Gang *gang, Frame *frame, LaneMask lanes) {
  frame->lanes = mask_without(frame->lanes, lanes);
  if (!mask_is_empty(frame->lanes)) return;
  for (size_t i = 0; gang->block->observers && i < arrlenu(frame->function->locals); i++)
    NOTIFY(gang->block->observers, object_end, &frame->locals[i]);
  frame->next_spare = gang->spare_frames[frame->function->index];
  gang->spare_frames[frame->function->index] = frame;
}

void frame_free_spares(Gang *gang, size_t function_count) {
  for (size_t i = 0; i < function_count; i++)
    for (Frame *frame = gang->spare_frames[i], *next; frame; frame = next) {
      next = frame->next_spare;
      free(frame->storage);
      free(frame->locals);
      free(frame);
    }
}

Object *frame_find_local(const Frame *frame, uint64_t address) {
  uint64_t slot = (address - LOCAL_WINDOW) >> LOCAL_SLOT_SHIFT;
  while (frame->first_slot > slot) frame = frame->caller;
  slot -= frame->first_slot;
  return slot < arrlenu(frame->function->locals) ? &frame->locals[slot] : nullptr;
}

Site *frame_user_site(const Frame *frame, const Op *op) {
  for (const Op *at = op; frame; at = frame->call, frame = frame->caller)
    if (at->site->has_user_location) return at->site;
  return op->site;
}
