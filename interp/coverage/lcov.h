// Writes coverage as a tracefile of lcov's, in the form that both lcov 1 and lcov 2 read.
#pragma once

#include "interp/coverage/rows.h"

// The rows must have been merged.
void lcov_write(const CoverageRow *rows, FILE *out);
