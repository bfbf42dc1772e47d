// The special registers that differ between a gang's threads.
#pragma once

#include "interp/exec/gang.h"

// An array by SpecialRegister, in one allocation that the caller frees.
Register *create_thread_registers(const Gang *gang, unsigned threads);
