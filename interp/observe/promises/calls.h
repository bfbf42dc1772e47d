// The __restrict__ parameters of device functions, whose promise lasts for one call by one thread.
#pragma once

#include "interp/observe/promises/explain.h"

// One for each gang, made when it first writes within such a function.
typedef struct RecentWrites RecentWrites;

// The gang's active lanes enter the function that `call` stands for.
void recent_writes_begin_call(RecentWrites *recent, const Gang *gang, const void *call);
// The caller frees *recent.
void recent_writes_check(RecentWrites **recent, const Gang *gang, const Access *access,
                         Causes *reported);
