// Finds the calling thread's frames by unwinding its stack.
#include "runtime/memory/host_frames.h"

#include "interp/base/containers.h"

#include <pthread.h>
#include <unwind.h>

bool thread_stack_holds(uint64_t address) {
  static thread_local void *start;
  static thread_local size_t size;
  pthread_attr_t attributes;
  if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
  }
  return address - (uint64_t)start < size;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
  HostFrames *frames = argument;
  HostFrame frame = {_Unwind_GetCFA(context), _Unwind_GetIP(context)};
  if (!thread_stack_holds(frame.top)) return _URC_END_OF_STACK;
  frames->each[frames->count++] = frame;
  return frames->count < COUNT_OF(frames->each) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void host_frames_capture(HostFrames *frames) {
  frames->count = 0;
  _Unwind_Backtrace(add_frame, frames);
}

const HostFrame *host_frame_holding(const HostFrames *frames, uint64_t address) {
  for (size_t i = 0; i < frames->count; i++)
    if (address < frames->each[i].top) return &frames->each[i];
  return nullptr;
}

bool host_frame_has_returned(const HostFrames *frames, HostFrame frame) {
  const HostFrame *now = host_frame_holding(frames, frame.top - 1);
  return now && (now->top != frame.top || now->return_address != frame.return_address);
}
