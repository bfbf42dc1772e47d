// Products of a sparse operand and a dense one: SpMV, SpMM and SpVV. Sums are formed in double
// precision, in the order of the entries, whichever algorithm the program chooses.
#include "runtime/libraries/cusparse/products.h"

#include "interp/base/containers.h"

// Those that the manual lists, besides one full precision for everything.
static const struct {
  DataType a, b, c, compute;
} MIXED_TYPES[] = {{CUDA_R_8I, CUDA_R_8I, CUDA_R_32I, CUDA_R_32I},
                   {CUDA_R_8I, CUDA_R_8I, CUDA_R_32F, CUDA_R_32F},
                   {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUDA_R_32F},
                   {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_32F},
                   {CUDA_C_16F, CUDA_C_16F, CUDA_C_16F, CUDA_C_32F},
                   {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F},
                   {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F},
                   {CUDA_C_16BF, CUDA_C_16BF, CUDA_C_16BF, CUDA_C_32F},
                   {CUDA_R_32F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
                   {CUDA_R_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
                   {CUDA_R_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F}};

int product_check_types(DataType a, DataType b, DataType c, DataType compute) {
  bool is_full = type_of_part(a) == CUDA_R_32F || type_of_part(a) == CUDA_R_64F;
  if (is_full && a == b && a == c && a == compute) return SUCCESS;
  for (size_t i = 0; i < COUNT_OF(MIXED_TYPES); i++)
    if (MIXED_TYPES[i].a == a && MIXED_TYPES[i].b == b && MIXED_TYPES[i].c == c &&
        MIXED_TYPES[i].compute == compute)
      return SUCCESS;
  return library_refuse(NOT_SUPPORTED, "the operands' types and computeType do not go together");
}

int product_check_batch(int operand_count, int result_count) {
  if (operand_count == 1 || operand_count == result_count) return SUCCESS;
  return library_refuse(INVALID_VALUE, "an operand has a batch of %d, and the result of %d",
                        operand_count, result_count);
}

static int check_product(const Product *call, DataType computeType) {
  const Matrix *b = &call->b, *c = &call->c;
  if (call->a.rows != c->rows || call->a.columns != b->rows || b->columns != c->columns)
    return library_refuse(
        INVALID_VALUE, "the sparse operand is %ld by %ld, %s is %ld by %ld, and %s is %ld by %ld",
        call->a.rows, call->a.columns, b->name, b->rows, b->columns, c->name, c->rows, c->columns);
  return FIRST_FAILURE(product_check_batch(call->a.batch_count, call->batch_count),
                       product_check_types(call->a.value_type, b->type, c->type, computeType));
}

int product_of_vectors(Product *call, const SparseHandle *handle, SparseOperation opA,
                       const SparseMatrix *matA, const DenseMatrix *vecX, const DenseMatrix *vecY,
                       DataType computeType) {
  int status = FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), sparse_check_operation(opA),
                             KNOWN(matA, SPARSE_MATRIX), KNOWN(vecX, DENSE_VECTOR),
                             KNOWN(vecY, DENSE_VECTOR));
  if (status) return status;
  *call = (Product){sparse_argument("matA", matA, opA), dense_argument("vecX", vecX, AS_IT_IS),
                    dense_argument("vecY", vecY, AS_IT_IS), opA == CONJUGATE_TRANSPOSE,
                    .batch_count = 1};
  return check_product(call, computeType);
}

int product_of_matrices(Product *call, const SparseHandle *handle, SparseOperation opA,
                        SparseOperation opB, const SparseMatrix *matA, const DenseMatrix *matB,
                        const DenseMatrix *matC, DataType computeType) {
  int status = FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), sparse_check_operation(opA),
                             sparse_check_operation(opB), KNOWN(matA, SPARSE_MATRIX),
                             KNOWN(matB, DENSE_MATRIX), KNOWN(matC, DENSE_MATRIX),
                             product_check_batch(matB->batch_count, matC->batch_count));
  if (status) return status;
  *call = (Product){.a = sparse_argument("matA", matA, opA),
                    .b = with_axes(dense_argument("matB", matB, opB), NO_AXIS, RESULT_COLUMNS),
                    .c = dense_argument("matC", matC, AS_IT_IS),
                    .conjugates_a = opA == CONJUGATE_TRANSPOSE,
                    .conjugates_b = opB == CONJUGATE_TRANSPOSE,
                    .b_stride = matB->batch_count > 1 ? matB->batch_stride : 0,
                    .c_stride = matC->batch_stride,
                    .batch_count = matC->batch_count};
  return check_product(call, computeType);
}

void product_store(const Matrix *c, int64_t row, int64_t column, Number alpha, Number sum,
                   Number beta) {
  Number kept = beta == 0 ? 0 : number_multiply(beta, matrix_get(c, row, column));
  matrix_set(c, row, column, number_multiply(alpha, sum) + kept);
}

static void multiply_item(Computation *run, const Product *call, int64_t item) {
  SparseMatrix a = call->a;
  a.item = a.batch_count > 1 ? item : 0;
  Matrix b = batch_item(run, call->b, (Batching){.stride = call->b_stride}, item);
  Matrix c = batch_item(run, elementwise(call->c), (Batching){.stride = call->c_stride}, item);
  Number alpha = scalar_value(run, &call->alpha), beta = scalar_value(run, &call->beta);
  Entries entries;
  if (!sparse_read(run, &a, &entries)) return;
  Matrix values = sparse_values(&a, entries.count);
  if (!matrix_use(run, &values, READ) ||
      !matrix_use_rows(run, &b, READ, entries.columns, entries.count) ||
      !matrix_use(run, &c, beta == 0 ? WRITTEN : UPDATED))
    return;

  int64_t width = c.columns;
  const Number *factors = as_numbers(run, &b, call->conjugates_b);
  Number *sums = computation_scratch(run, c.rows * width, sizeof *sums);
  for (int64_t k = 0; k < entries.count; k++) {
    Number value = matrix_get(&values, k, 0), *sum = sums + entries.rows[k] * width;
    const Number *factor = factors + entries.columns[k] * width;
    if (call->conjugates_a) value = conj(value);
    if (type_is_complex(a.value_type))
      for (int64_t j = 0; j < width; j++) sum[j] += value * factor[j];
    else
      for (int64_t j = 0; j < width; j++) sum[j] += creal(value) * factor[j];
  }
  for (int64_t row = 0; row < c.rows; row++)
    for (int64_t j = 0; j < width; j++) product_store(&c, row, j, alpha, *sums++, beta);
}

static void multiply(Computation *run, void *arguments) {
  const Product *call = arguments;
  sparse_use_workspace(run, call->buffer);
  for (int item = 0; item < call->batch_count && !run->error; item++) {
    if (call->batch_count > 1) run->item = item;
    multiply_item(run, call, item);
    computation_next_step(run);
  }
}

#define SPMV_PARAMETERS                                                                            \
  SparseHandle *handle, SparseOperation opA, const void *alpha, SparseMatrix *matA,                \
      DenseMatrix *vecX, const void *beta, DenseMatrix *vecY, DataType computeType, int /* alg */
PRODUCT_STEPS(SpMV, SPMV_PARAMETERS, Product, multiply,
              product_of_vectors(&call, handle, opA, matA, vecX, vecY, computeType))

#define SPMM_PARAMETERS                                                                            \
  SparseHandle *handle, SparseOperation opA, SparseOperation opB, const void *alpha,               \
      SparseMatrix *matA, DenseMatrix *matB, const void *beta, DenseMatrix *matC,                  \
      DataType computeType, int /* alg */
PRODUCT_STEPS(SpMM, SPMM_PARAMETERS, Product, multiply,
              product_of_matrices(&call, handle, opA, opB, matA, matB, matC, computeType))

static int prepare_dot(Product *call, const SparseHandle *handle, SparseOperation opX,
                       const SparseMatrix *vecX, const DenseMatrix *vecY, const void *result,
                       DataType computeType) {
  int status = FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), sparse_check_operation(opX),
                             KNOWN(vecX, SPARSE_VECTOR), KNOWN(vecY, DENSE_VECTOR));
  if (status) return status;
  *call = (Product){sparse_argument("vecX", vecX, AS_IT_IS),
                    dense_argument("vecY", vecY, AS_IT_IS),
                    vector("result", result, computeType, 1, 1),
                    opX == CONJUGATE_TRANSPOSE,
                    .batch_count = 1,
                    .alpha.value = 1};
  call->c.may_be_on_host = !handle->pointer_mode;
  return check_product(call, computeType);
}

EXPORT int cusparseSpVV_bufferSize(SparseHandle *handle, SparseOperation opX, SparseMatrix *vecX,
                                   DenseMatrix *vecY, const void *result, DataType computeType,
                                   size_t *bufferSize) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(prepare_dot(&(Product){}, handle, opX, vecX, vecY, result, computeType),
                       GIVE(bufferSize, WORKSPACE_BYTES));
}

EXPORT int cusparseSpVV(SparseHandle *handle, SparseOperation opX, SparseMatrix *vecX,
                        DenseMatrix *vecY, void *result, DataType computeType,
                        void *externalBuffer) {
  LIBRARY_CALL(__func__);
  Product call;
  int status = FIRST_FAILURE(prepare_dot(&call, handle, opX, vecX, vecY, result, computeType),
                             REQUIRE(result != nullptr));
  if (status) return status;
  call.buffer = ARRAY(externalBuffer);
  if (handle->pointer_mode) return ISSUE(handle, multiply, call);
  if (!library_host_can_use("result", result)) return INVALID_VALUE;
  // A graph may capture it, and then writes the result each time that it runs.
  return library_is_captured(handle->stream) ? ISSUE(handle, multiply, call)
                                             : ISSUE_AND_WAIT(handle, multiply, call);
}
