// Holds a function's rows against the text of its source, which knows what the IR does not.
#pragma once

#include "interp/coverage/rows.h"

// Drops the rows of libraries, and the pieces of lines that are no statement of the user's. The
// others get the whole path of their file, and a line has then just one row for each inlined copy.
// A source that was compiled from memory is saved under the folder `copies`. Not thread-safe.
void match_with_sources(CoverageRow **rows, const char *copies);
