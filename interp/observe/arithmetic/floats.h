// Finds the operation that first makes a NaN, or an infinity. One that only passes on what it was
// given is innocent.
#pragma once

#include "interp/observe/arithmetic/probe.h"

void judge_floats(const Probe *probe);
