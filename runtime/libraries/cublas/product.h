// The general product D = alpha * A * B + beta * C, which cuBLAS's gemm and cuBLASLt share.
#pragma once

#include "interp/code/arithmetic.h"
#include "runtime/libraries/cublas/cublas.h"

// cublasComputeType_t. Each but the fast and emulated ones is followed by its pedantic twin.
enum {
  COMPUTE_16F = 64,
  COMPUTE_32F = 68,
  COMPUTE_64F = 70,
  COMPUTE_32I = 72,
  COMPUTE_FAST_16F = 74,
  COMPUTE_FAST_16BF = 75,
  COMPUTE_FAST_TF32 = 77,
  COMPUTE_EMULATED_32F = 78,
  COMPUTE_EMULATED_64F = 79
};

// The first four, or 0 if it is no compute type.
int plain_compute_type(int compute_type);

typedef struct Arithmetic {
  DataType scale_type;   // of alpha and beta
  DataType working_type; // one of OpenBLAS's four
  FloatFormat rounding;  // what tensor cores keep of an input; FORMAT_F32 for all of it
} Arithmetic;

// Refuses the types for which cuBLAS has no kernel.
BlasStatus choose_arithmetic(Arithmetic *arithmetic, int compute_type, DataType a, DataType b,
                             DataType c);

// The factors are op(A) and op(B), so a stored matrix that is transposed has been turned.
typedef struct Product {
  Matrix a, b, c, d;
  bool conjugates_a, conjugates_b;
  Number alpha, beta;
} Product;

// Gives the factors their axes and uses them, unless alpha is 0.
void use_factors(Computation *run, Product *product);

// Under --check, warns if the last of these is written over one of its factors or over the product
// before it. A GPU computes them all at once.
void warn_of_overlap(Computation *run, const Product *products, size_t last);

// The products have one shape, and their matrices have data where they are read.
void multiply_all(Arithmetic arithmetic, const Product *products, size_t count);
