// Finds extern __shared__ arrays that a program takes for distinct.
#pragma once

#include "interp/observe/promises/explain.h"

typedef struct DynamicArrays DynamicArrays; // one for each launch
typedef union ByteHistory ByteHistory;      // one for each byte of a block's dynamic shared memory

// Null unless the program has two or more.
DynamicArrays *dynamic_arrays_create(const Program *program);
void dynamic_arrays_free(DynamicArrays *arrays);

// For an access to dynamic shared memory. The caller frees the block's *histories.
void dynamic_arrays_check(DynamicArrays *arrays, ByteHistory **histories, const Gang *gang,
                          const Access *access, Causes *reported);
