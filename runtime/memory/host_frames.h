// The calls in progress on the calling thread's stack, whose local variables end when they return.
#pragma once

#include <stddef.h>
#include <stdint.h>

// One call. A later one from the same place, at the same depth, looks the same.
typedef struct HostFrame {
  uint64_t top; // its locals lie below this address
  uint64_t return_address;
} HostFrame;

// The innermost come first. There are none while the thread runs on another stack than its own.
typedef struct HostFrames {
  HostFrame each[128];
  size_t count;
} HostFrames;

bool thread_stack_holds(uint64_t address);

void host_frames_capture(HostFrames *frames);
// The one whose locals include the address, or null.
const HostFrame *host_frame_holding(const HostFrames *frames, uint64_t address);
// False too if the frames do not reach far enough to tell.
bool host_frame_has_returned(const HostFrames *frames, HostFrame frame);
