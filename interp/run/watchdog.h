// The thread that watches a run from outside: --timeout, the progress display, and the signals
// that ask it to end.
#pragma once

#include "interp/sched/engine.h"

// A process has one. To end the run it calls `finish`, which writes everything out and returns the
// exit status. Returns null, or a message that the caller frees.
char *watchdog_start(Engine *engine, const Options *options, int (*finish)(int));

// The run is ending by itself, so there is nothing more to watch. Once a signal has come, it does
// not return.
void watchdog_stand_down(void);
