// The values that steer a graph's conditional nodes, and that kernels set. Thread-safe.
#pragma once

#include "runtime/device/types.h"

cudaGraphConditionalHandle condition_create(unsigned default_value, bool resets);
bool condition_exists(cudaGraphConditionalHandle handle);
// False if there is no such handle.
bool condition_set(cudaGraphConditionalHandle handle, unsigned value);

// For these the handle must exist.
unsigned condition_value(cudaGraphConditionalHandle handle);
// Restores its default, if it was made to reset at each launch of its graph.
void condition_begin_launch(cudaGraphConditionalHandle handle);
