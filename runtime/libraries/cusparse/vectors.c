// Moves elements between a sparse vector and a dense one.
#include "runtime/libraries/cusparse/products.h"

typedef struct VectorPair {
  SparseMatrix x;
  Matrix y;
  Scalar alpha, beta;
} VectorPair;

static void gather(Computation *run, void *arguments) {
  const VectorPair *call = arguments;
  Matrix y = call->y;
  Entries x;
  if (sparse_read(run, &call->x, &x) && matrix_use_rows(run, &y, READ, x.columns, x.count))
    write_in_order(run, sparse_values(&call->x, call->x.count), y, x.columns);
}

static void scatter(Computation *run, void *arguments) {
  const VectorPair *call = arguments;
  Matrix values = sparse_values(&call->x, call->x.count), y = call->y;
  Entries x;
  if (!sparse_read(run, &call->x, &x) || !matrix_use(run, &values, READ) ||
      !matrix_use_rows(run, &y, WRITTEN, x.columns, x.count))
    return;
  for (int64_t k = 0; k < x.count; k++)
    convert_numbers(y.type, matrix_at(&y, x.columns[k], 0), y.type, matrix_at(&values, k, 0), 1);
}

static void add(Computation *run, void *arguments) {
  const VectorPair *call = arguments;
  Matrix values = sparse_values(&call->x, call->x.count), y = elementwise(call->y);
  Number alpha = scalar_value(run, &call->alpha), beta = scalar_value(run, &call->beta);
  Entries x;
  if (!sparse_read(run, &call->x, &x) || !matrix_use(run, &values, READ) ||
      !matrix_use(run, &y, beta == 0 ? WRITTEN : UPDATED))
    return;
  Number *dense = computation_scratch(run, y.rows, sizeof *dense);
  for (int64_t k = 0; k < x.count; k++) dense[x.columns[k]] += matrix_get(&values, k, 0);
  for (int64_t i = 0; i < y.rows; i++) product_store(&y, i, 0, alpha, dense[i], beta);
}

static int prepare(VectorPair *call, const SparseHandle *handle, const SparseMatrix *vecX,
                   const DenseMatrix *vecY) {
  int status = FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), KNOWN(vecX, SPARSE_VECTOR),
                             KNOWN(vecY, DENSE_VECTOR));
  if (status) return status;
  *call = (VectorPair){.x = sparse_argument("vecX", vecX, AS_IT_IS),
                       .y = dense_argument("vecY", vecY, AS_IT_IS)};
  if (call->x.columns != call->y.rows)
    return library_refuse(INVALID_VALUE, "vecX and vecY differ in size");
  if (call->x.value_type != call->y.type)
    return library_refuse(NOT_SUPPORTED, "vecX and vecY differ in type");
  return SUCCESS;
}

EXPORT int cusparseGather(SparseHandle *handle, DenseMatrix *vecY, SparseMatrix *vecX) {
  LIBRARY_CALL(__func__);
  VectorPair call;
  return prepare(&call, handle, vecX, vecY) ?: ISSUE(handle, gather, call);
}

EXPORT int cusparseScatter(SparseHandle *handle, SparseMatrix *vecX, DenseMatrix *vecY) {
  LIBRARY_CALL(__func__);
  VectorPair call;
  return prepare(&call, handle, vecX, vecY) ?: ISSUE(handle, scatter, call);
}

EXPORT int cusparseAxpby(SparseHandle *handle, const void *alpha, SparseMatrix *vecX,
                         const void *beta, DenseMatrix *vecY) {
  LIBRARY_CALL(__func__);
  VectorPair call;
  int status = prepare(&call, handle, vecX, vecY);
  if (status) return status;
  // Vectors of 16 bits have scalars of 32.
  DataType type = call.y.type;
  if (type_bytes(type_of_part(type)) == 2) type = type_is_complex(type) ? CUDA_C_32F : CUDA_R_32F;
  return TAKE_SCALARS(handle, call, alpha, beta, type) ?: ISSUE(handle, add, call);
}
