// Handlers that work on many lanes at once. This folder is compiled for each instruction set.
// Each handler gives the result of the plain one, which it calls for whatever is rare.
#pragma once

#include "interp/code/program.h"
#include "interp/exec/ops/tensor_sum.h"

// Null where the plain handler is the only one.
typedef Handler *VectorChoice(const Function *function, const Op *op, DecodeMode mode);

VectorChoice vector_handler_portable, vector_handler_avx2;

// The quick form of tensor_sum. The product gives its elements and k.
typedef void VectorTensorSum(const TensorSum *sum, MatrixProduct product);

VectorTensorSum vector_tensor_sum_portable, vector_tensor_sum_avx2;

// The copy of a function above that suits this processor.
#if defined(__x86_64__)
bool may_use_avx2(void);
#define CHOOSE_INSTRUCTION_SET(name) (may_use_avx2() ? name##_avx2 : name##_portable)
#else
#define CHOOSE_INSTRUCTION_SET(name) name##_portable
#endif
