// Finds extern __shared__ arrays that a program takes for distinct.
#pragma once

#include "interp/observe/promises/explain.h"

typedef struct DynamicArrays DynamicArrays;   // one for each launch
typedef struct DynamicHistory DynamicHistory; // one for each block

// Null unless the program has two or more.
DynamicArrays *dynamic_arrays_create(const Program *program);
void dynamic_arrays_free(DynamicArrays *arrays);

// For an access to dynamic shared memory. It makes the block's *history, if that is null.
void dynamic_arrays_check(DynamicArrays *arrays, DynamicHistory **history, const Gang *gang,
                          const Access *access, Causes *reported);
void dynamic_history_free(DynamicHistory *history);
