// What the products and the triangular solves ask of their operands.
#pragma once

#include "runtime/libraries/cusparse/handle.h"

// C = alpha * A * B + beta * C, after the transpositions. A solve has no beta, and finds the C for
// which A * C = alpha * B.
typedef struct Product {
  SparseMatrix a;
  Matrix b, c;
  bool conjugates_a, conjugates_b;
  int64_t b_stride, c_stride;
  int batch_count;
  Scalar alpha, beta;
  NamedArray buffer;
} Product;

// These check the descriptors, the shapes and the types, and fill in all but the last three fields.
int product_of_vectors(Product *call, const SparseHandle *handle, SparseOperation opA,
                       const SparseMatrix *matA, const DenseMatrix *vecX, const DenseMatrix *vecY,
                       DataType computeType);
int product_of_matrices(Product *call, const SparseHandle *handle, SparseOperation opA,
                        SparseOperation opB, const SparseMatrix *matA, const DenseMatrix *matB,
                        const DenseMatrix *matC, DataType computeType);

int product_check_types(DataType a, DataType b, DataType c, DataType compute);
// An item of a batch may have an operand of its own, or share one with the others.
int product_check_batch(int operand_count, int result_count);

// Stores alpha * sum + beta * c in an element of c, which is not read if beta is 0.
void product_store(const Matrix *c, int64_t row, int64_t column, Number alpha, Number sum,
                   Number beta);

#define TAKE_SCALARS(handle, call, alpha, beta, type)                                              \
  FIRST_FAILURE(sparse_take_scalar(handle, &(call).alpha, "alpha", alpha, type),                   \
                sparse_take_scalar(handle, &(call).beta, "beta", beta, type))

// Defines a product's three functions, which differ only in their last argument. `prepare` is an
// expression that checks the parameters and fills in `call`.
#define PRODUCT_STEPS(Name, parameters, Call, compute, prepare)                                    \
  EXPORT int cusparse##Name##_bufferSize(parameters, size_t *bufferSize) {                         \
    LIBRARY_CALL(__func__);                                                                        \
    Call call;                                                                                     \
    return FIRST_FAILURE(prepare, REQUIRE(alpha && beta), GIVE(bufferSize, WORKSPACE_BYTES));      \
  }                                                                                                \
  EXPORT int cusparse##Name##_preprocess(parameters, void *) {                                     \
    LIBRARY_CALL(__func__);                                                                        \
    Call call;                                                                                     \
    return FIRST_FAILURE(prepare, REQUIRE(alpha && beta));                                         \
  }                                                                                                \
  EXPORT int cusparse##Name(parameters, void *externalBuffer) {                                    \
    LIBRARY_CALL(__func__);                                                                        \
    Call call;                                                                                     \
    int status = FIRST_FAILURE(prepare, TAKE_SCALARS(handle, call, alpha, beta, computeType));     \
    call.buffer = ARRAY(externalBuffer);                                                           \
    return status ?: ISSUE(handle, compute, call);                                                 \
  }
