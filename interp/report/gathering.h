// How `cusim-run --exec` learns of the findings of all the processes under it. It names a folder in
// their environment, and each process that has findings keeps a copy of its report there.
#pragma once

#include "interp/report/report.h"

#define GATHERING_VARIABLE "CUSIM_GATHERING_FOLDER"

// Writes this process's copy, or writes it anew.
void gathering_contribute(const char *folder, const Report *report);

// Adds all the copies to the report, and prints a line for each process that had errors.
void gathering_collect(const char *folder, Report *report);
