// Reports a signed overflow, a division by zero or a shift that goes too far.
#pragma once

#include "interp/observe/arithmetic/probe.h"

// Every suspect is guilty.
void report_integers(const Probe *probe);
