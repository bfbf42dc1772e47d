// The promises that last for a whole launch: the kernel's __restrict__ parameters, and read-only
// loads.
#pragma once

#include "interp/observe/promises/explain.h"

typedef struct LaunchWrites LaunchWrites;

LaunchWrites *launch_writes_create(const Launch *launch, const Program *program);
void launch_writes_free(LaunchWrites *writes);

// For global memory. Returns whether the access may belong to a cause that has been reported.
bool launch_writes_check(LaunchWrites *writes, const Gang *gang, const Access *access,
                         Causes *reported);
