// One run of a program: the findings, observers, engine and watchdog that its options ask for. A
// process has one.
#pragma once

#include "interp/sched/engine.h"

// Starts everything, including --timeout, the progress display and the Ctrl-C report. The options
// must outlive the run. Returns null with *error set (the caller frees it) if that fails.
Engine *run_start(const Options *options, EngineClient client, char **error);

// In a forked child that is about to use the device, which its parent has not: makes the run the
// child's own. Returns null, or a message that the caller frees.
char *run_restart_in_child(void);

const Options *run_options(void);
Engine *run_engine(void);

// Writes out traces, profiles and reports. Returns the status that the process should end with.
// Only the first call does anything but compute the status.
int run_finish(int program_status);

// Names a function that reports what the client still holds, for run_conclude to call.
void run_set_last_words(void (*last_words)(void));
// Calls that, and then run_finish.
int run_conclude(int program_status);

// Ends the process with no exit handlers, but with its streams flushed.
[[noreturn]] void run_exit(int status);
