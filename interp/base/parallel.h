// Doing several things at once.
#pragma once

#include <stddef.h>

// Calls `work` with each index below `count`, on at most that many threads, and waits for all.
void run_in_parallel(size_t count, size_t threads, void (*work)(void *context, size_t index),
                     void *context);
