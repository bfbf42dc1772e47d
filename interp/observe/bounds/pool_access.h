// Judges the accesses of kernels, copies and libraries to an object that has pools.
#pragma once

#include "interp/exec/observer.h"
#include "interp/observe/bounds/span.h"

void check_pool_access(const Gang *gang, const Access *access);
void check_pool_routine(const RoutineEvent *event);
