// One call of a function by some lanes of a gang: its registers and local variables.
#pragma once

#include "interp/exec/gang.h"

struct Frame {
  const Function *function;
  Frame *caller;
  const Op *call; // in the caller
  unsigned depth;
  LaneMask lanes;      // that are still inside
  uint64_t first_slot; // of its local variables; the callers' come before
  uint64_t stack_bytes;
  uint64_t gpu_stack_bytes; // of its calls so far, by their GpuNeeds
  bool has_overflowed;      // a GPU's stack, which has been reported
  Object *locals;
  Frame *next_spare;
  void *storage;
  alignas(64) Register registers[];
};

// A call has a detail if nvcc may turn it into a jump.
static inline uint32_t call_gpu_bytes(const Op *call, const Function *callee) {
  return call->detail ? 0 : callee->on_gpu.frame_bytes;
}

// Frames are kept for reuse, so that a call costs little.
Frame *frame_enter(Gang *gang, const Function *function, Frame *caller, const Op *call,
                   LaneMask lanes);
// The frame is released once it has no lanes.
void frame_leave(Gang *gang, Frame *frame, LaneMask lanes);
void frame_free_spares(Gang *gang, size_t function_count);

static inline Register *frame_register(Frame *frame, Operand operand) {
  return (Register *)((char *)frame->registers + operand);
}

// The local variable, of this call or of one further out, that an address is in or near. Or null.
Object *frame_find_local(const Frame *frame, uint64_t address);

// The site of the operation, or of the nearest call that led to it from the user's own code.
Site *frame_user_site(const Frame *frame, const Op *op);
