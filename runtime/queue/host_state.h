// What Linux can tell of the program's host code, which runs natively and out of cusim's sight.
#pragma once

#include <stdint.h>
#include <sys/types.h>

// The threads that belong to the program, not to cusim. UINT32_MAX if that cannot be told.
unsigned host_thread_count(void);

// Whether the program has a handler for a signal that can come at any time, such as SIGALRM.
bool host_handles_signals(void);

// Whether another process may have some of this range mapped too.
bool host_memory_is_shared(uint64_t start, uint64_t size);

// A measure of how long host code has been busy with something other than CUDA. It is the processor
// time that it used, plus the time that all its threads slept of their own accord. Unlike the time
// of day, it stands still while the process is stopped or waits for a processor.
typedef struct HostPause {
  double seconds;
  double processor_seconds; // at the last look; 0 before the first
} HostPause;

// Naps for a moment, and adds to the pause what the host did meanwhile. The callback thread, unless
// its id is 0, counts as the program's.
void host_pause_extend(HostPause *pause, pid_t callback_thread);
