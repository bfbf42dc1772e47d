// What the stand-in for compute-sanitizer asks of the processes under it: to leave the printing of
// findings to it, and to leave out those that its tool or its choice of kernels does not cover.
#pragma once

#include "interp/report/finding.h"

// Holds quoted words, each with a sign first. After "+" or "-" comes an extended regular
// expression: a kernel's mangled name must match one with "+", if there is any, and none with "-".
// After "!" comes a kind of finding to leave out.
#define SANITIZER_FILTER_VARIABLE "CUSIM_SANITIZER_FILTER"

// Reads the variable, before any thread starts. Returns whether it is set.
bool sanitizer_filter_start(void);

// Findings know a kernel only by its readable name. The strings must be interned.
void sanitizer_filter_learn(const char *name, const char *linkage_name);

// Overloads share a readable name, and are left out only if all of them are.
bool sanitizer_filter_leaves_out(const Finding *finding);
