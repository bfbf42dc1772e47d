// The run that this process is: its options and engine, and how it ends.
#pragma once

#include "interp/sched/engine.h"

const Options *process_options(void);
Engine *process_engine(void);

// Starts a detached thread of cusim's own.
void process_start_thread(const char *name, void *(*body)(void *));

// The threads that belong to the program, not to cusim.
unsigned process_program_threads(void);

// A forked child reports nothing at its exit unless it has used CUDA itself. As on a GPU it cannot,
// and this returns false, if its parent had used it before.
bool process_note_use(void);

// For an end that runs no destructors: gives the work in flight a few seconds, writes out all
// reports, and returns the status to end with. The caller may have interrupted a thread that holds
// a lock, so after some more seconds the process ends anyway, with the program's status.
int process_conclude_suddenly(int program_status);

// Ends the process with status 125. The finding that says why has been reported.
[[noreturn]] void process_abandon(void);

// Reports that the calling host code needs something that cusim lacks, and ends the process.
[[noreturn]] void process_unsupported(const char *what, const char *advice);
