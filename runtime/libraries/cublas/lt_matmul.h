// A call of cublasLtMatmul that has been checked. lt_matmul.c makes it, and lt_epilogue.c runs it.
#pragma once

#include "runtime/libraries/cublas/lt.h"
#include "runtime/libraries/cublas/product.h"

typedef struct Matmul {
  MatmulDescriptor descriptor; // with its default types filled in
  Arithmetic arithmetic;
  Product first; // of the batch
  Batching a, b, c, d;
  int64_t count;
  Scalar alpha, beta; // or where their vectors start
} Matmul;

// A value of cublasLtMatmulMatrixScale_t: a factor for each row of A, or each column of B.
enum { OUTER_VECTOR_SCALE = 3 };

static inline bool is_fp8(DataType type) {
  return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2;
}

void run_matmul(Computation *run, void *arguments);
