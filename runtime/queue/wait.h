// The host's side of the queue. These run work or wait for it, so the caller must not hold the API
// lock.
#pragma once

#include "runtime/queue/work.h"

// Lets submitted work go ahead. The host calls it after each API call.
void work_advance(void);

// Both order all later submissions after the work, once it is done.
void work_wait(Work *work);
bool work_query(Work *work);

// In a repeatable run, does all queued work now, so that a host event has a fixed place after it.
void work_catch_up(void);
