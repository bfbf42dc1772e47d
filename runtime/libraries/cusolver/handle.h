// cuSOLVER's statuses, and the handles of its dense and sparse halves.
#pragma once

#include "runtime/libraries/checks.h"

enum {
  SUCCESS = 0,
  NOT_INITIALIZED = 1,
  INVALID_VALUE = 3,
  EXECUTION_FAILED = 6,
  NOT_SUPPORTED = 9
};

typedef struct SolverHandle {
  cudaStream_t stream;
  int deterministic_mode, math_mode, emulation_strategy; // none changes a result here
} SolverHandle;

extern const HandleType DENSE_SOLVER, SPARSE_SOLVER;
