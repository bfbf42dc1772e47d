// How `cusim-run --exec` learns of the findings of all the processes under it. It names a folder in
// their environment, and each process that uses CUDA keeps a copy of its report there.
#pragma once

#include "interp/report/report.h"

#define GATHERING_VARIABLE "CUSIM_GATHERING_FOLDER"

// Writes this process's copy, or writes it anew.
void gathering_contribute(const char *folder, const Report *report);

// Adds all the copies to the report, with each finding and each test once.
void gathering_collect(const char *folder, Report *report);

// An error in a test's child, as in a death test, must fail that test. The child leaves a line for
// the runner, which takes them all at the end of the test: null if there is none, else to be freed.
void gathering_tell_runner(const char *folder, pid_t runner, const Finding *finding);
char *gathering_hear_children(const char *folder);
