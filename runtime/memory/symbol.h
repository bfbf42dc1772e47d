// The symbols that programs give to cudaMemcpyToSymbol and its kin. The caller holds the API lock.
#pragma once

#include "runtime/device/types.h"

// The variable on the current device. If there is none, says what the program passed in its place.
cudaError_t symbol_find(const void *symbol, char **address, size_t *size);
