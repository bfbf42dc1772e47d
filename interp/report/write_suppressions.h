// --write-suppressions: a file for --suppress that covers the findings of a run, so that a project
// can accept those that it has and fail on new ones. Calls must not overlap.
#pragma once

#include "interp/report/finding.h"

// Empties the file, unless the run also reads it or an ancestor of this process is writing it.
// Does nothing if the options name none. Returns null, or a message to free.
char *new_suppressions_begin(const Options *options);

// Adds a rule for the finding, if the file lacks one. False, after a message, if that failed.
bool new_suppressions_add(const Finding *finding);
