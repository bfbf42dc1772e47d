// Handlers that work on many lanes at once. This folder is compiled for each instruction set.
// Each handler gives the result of the plain one, which it calls for whatever is rare.
#pragma once

#include "interp/code/program.h"
#include "interp/exec/ops/tensor_sum.h"

// Null where the plain handler is the only one.
typedef Handler *VectorChoice(const Function *function, const Op *op, DecodeMode mode);

// The quick form of tensor_sum. The product gives its elements and k.
typedef void VectorTensorSum(const TensorSum *sum, MatrixProduct product);

// What one copy of this folder offers.
typedef struct InstructionSet {
  VectorChoice *choose_handler;
  VectorTensorSum *tensor_sum;
} InstructionSet;

extern const InstructionSet instruction_set_portable, instruction_set_avx2, instruction_set_avx512;

// The widest that this processor has. For tests, CUSIM_INSTRUCTION_SET may name a narrower one.
const InstructionSet *best_instruction_set(void);
