// One run of a program: the findings, observers, engine and watchdog that its options ask for.
#pragma once

#include "interp/sched/engine.h"

// Starts everything, including --timeout, the progress display and the Ctrl-C report. The options
// must outlive the run. Returns null with *error set (the caller frees it) if that fails.
Engine *run_start(const Options *options, EngineClient client, char **error);

// Writes out traces, profiles and reports. Returns the status that the process should end with.
// Only the first call does anything but compute the status.
int run_finish(Engine *engine, int program_status);
