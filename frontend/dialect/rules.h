// The tables of rules, by topic. Each ends with a row of nulls.
#pragma once

#include "frontend/dialect/repair.h"

extern const Rule variable_rules[], variable_array_rules[], constant_rules[], function_rules[],
    expression_rules[], syntax_rules[], assembly_rules[], device_pass_rules[], nvrtc_rules[];

// For an error that none of the tables has an answer to.
extern const Rule unused_template_rule;

#define DEVICE_OVERLOAD "a host function's call of one that is __device__ under __CUDA_ARCH__"

// Only a warning in nvcc.
#define HOST_CALL_ERROR "reference to __host__ function * in __host__ __device__ function"

// rules/functions.c: puts it before the token, which is a name, and before any A<T>:: of that.
void add_specifier(Repair *repair, const char *specifier);

// rules/syntax.c: whether the error lies in a #pragma, or in a _Pragma.
bool is_in_pragma(Repair *repair);

// rules/device_pass.c: whether the error is the device's pass's, and the host's has none like it.
bool is_device_error_alone(Repair *repair);
