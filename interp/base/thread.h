// cusim's own threads, inside someone else's process.
#pragma once

#include <stddef.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30)
static inline pid_t gettid(void) { return (pid_t)syscall(SYS_gettid); }
#endif

// Starts a detached thread that takes no signals but its own faults, since the others are for the
// program's threads. A stack size of 0 is the default one. Returns an error number, or 0.
int thread_start(const char *name, void *(*body)(void *), void *argument, size_t stack_bytes);
// The same, but a failure ends the process with a message.
void thread_start_or_exit(const char *name, void *(*body)(void *));

// Whether thread_start made the calling thread, or the one with this kernel id. A thread that has
// only just been made may not be known by its id yet.
bool this_thread_is_ours(void);
bool thread_is_ours(pid_t id);

void thread_nap(long nanoseconds);
