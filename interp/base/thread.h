// cusim's own threads, inside someone else's process.
#pragma once

#include <stddef.h>

// It tells them from the program's.
#define THREAD_NAME_PREFIX "cusim:"

// Starts a detached thread that takes no signals but its own faults, since the others are for the
// program's threads. A stack size of 0 is the default one. Returns an error number, or 0.
int thread_start(const char *name, void *(*body)(void *), void *argument, size_t stack_bytes);
