// clang makes no code for a template with no instance, or for a static or inline function that
// nothing refers to. They have no counters, but they have not run, so they are looked for in the
// text.
#pragma once

#include "interp/coverage/rows.h"

// Takes merged rows. Adds those of the functions in their sources that have none, with counts of 0.
void add_unused_functions(CoverageRow **rows);
