// The last resort of a process that is ending in a hurry, after a crash, _exit or a signal. The
// code that was interrupted may hold a lock that the ending needs, or a worker may be stuck in a
// host function.
#pragma once

#include "interp/sched/engine.h"

// From now on, if the process goes on for a long while with no kernel making progress, it says so
// and ends: by the signal unless that is 0, and otherwise with the status that its findings lead
// to. Time for which it is stopped does not count. Safe in a signal handler.
void overdue_watch(const Engine *engine, int program_status, int signal);

// Dying by the signal itself lets a calling shell see what ended the run.
[[noreturn]] void die_by_signal(int number);
