// The tables of rules, by topic. Each ends with a row of nulls.
#pragma once

#include "frontend/dialect/repair.h"

extern const Rule variable_rules[], variable_array_rules[], function_rules[], expression_rules[],
    syntax_rules[];

// Only a warning in nvcc.
#define HOST_CALL_ERROR "reference to __host__ function * in __host__ __device__ function"

// rules/syntax.c: whether the error lies in a #pragma, or in a _Pragma.
bool is_in_pragma(Repair *repair);
