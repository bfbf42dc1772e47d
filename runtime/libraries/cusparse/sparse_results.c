// Products whose result is sparse: SDDMM, which is given its pattern, and SpGEMM, which finds it.
#include "runtime/libraries/cusparse/products.h"

#include "interp/base/containers.h"

typedef struct SampledProduct {
  Matrix a, b; // B is transposed, so that an entry of C is the dot product of a row of each
  SparseMatrix c;
  int64_t a_stride, b_stride;
  Scalar alpha, beta;
  NamedArray buffer;
} SampledProduct;

static void sample_item(Computation *run, const SampledProduct *call, int64_t item) {
  SparseMatrix c = call->c;
  c.item = item;
  Matrix a = batch_item(run, call->a, (Batching){.stride = call->a_stride}, item);
  Matrix b = batch_item(run, call->b, (Batching){.stride = call->b_stride}, item);
  Number alpha = scalar_value(run, &call->alpha), beta = scalar_value(run, &call->beta);
  Entries entries;
  if (!sparse_read(run, &c, &entries)) return;
  c.count = entries.count;
  Matrix values = elementwise(sparse_values(&c, c.count));
  if (!matrix_use_rows(run, &a, READ, entries.rows, c.count) ||
      !matrix_use_rows(run, &b, READ, entries.columns, c.count) ||
      !matrix_use(run, &values, beta == 0 ? WRITTEN : UPDATED))
    return;
  const Number *left = as_numbers(run, &a, false), *right = as_numbers(run, &b, false);
  for (int64_t k = 0, width = a.columns; k < c.count; k++) {
    Number sum = 0;
    for (int64_t j = 0; j < width; j++)
      sum +=
          number_multiply(left[entries.rows[k] * width + j], right[entries.columns[k] * width + j]);
    product_store(&values, k, 0, alpha, sum, beta);
  }
}

static void sample(Computation *run, void *arguments) {
  const SampledProduct *call = arguments;
  sparse_use_workspace(run, call->buffer);
  for (int item = 0; item < call->c.batch_count && !run->error; item++) {
    if (call->c.batch_count > 1) run->item = item;
    sample_item(run, call, item);
    computation_next_step(run);
  }
}

static int check_shapes(int64_t a_rows, int64_t a_columns, int64_t b_rows, int64_t b_columns,
                        const SparseMatrix *c) {
  if (a_rows == c->rows && a_columns == b_rows && b_columns == c->columns) return SUCCESS;
  return library_refuse(INVALID_VALUE,
                        "matA is %ld by %ld, matB is %ld by %ld, and matC is %ld by %ld", a_rows,
                        a_columns, b_rows, b_columns, c->rows, c->columns);
}

static int prepare_sampling(SampledProduct *call, const SparseHandle *handle, SparseOperation opA,
                            SparseOperation opB, const DenseMatrix *matA, const DenseMatrix *matB,
                            const SparseMatrix *matC, DataType computeType) {
  int status = FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), KNOWN(matA, DENSE_MATRIX),
                             KNOWN(matB, DENSE_MATRIX), KNOWN(matC, SPARSE_MATRIX),
                             sparse_check_operation(opA), sparse_check_operation(opB));
  if (status) return status;
  if (opA == CONJUGATE_TRANSPOSE || opB == CONJUGATE_TRANSPOSE)
    return library_refuse(NOT_SUPPORTED, "it takes no conjugate transpose");
  Matrix a = dense_argument("matA", matA, opA), b = dense_argument("matB", matB, opB);
  *call = (SampledProduct){a, transposed(b), sparse_argument("matC", matC, AS_IT_IS),
                           .a_stride = matA->batch_count > 1 ? matA->batch_stride : 0,
                           matB->batch_count > 1 ? matB->batch_stride : 0};
  return FIRST_FAILURE(check_shapes(a.rows, a.columns, b.rows, b.columns, matC),
                       product_check_batch(matA->batch_count, matC->batch_count),
                       product_check_batch(matB->batch_count, matC->batch_count),
                       product_check_types(a.type, b.type, matC->value_type, computeType));
}

#define SDDMM_PARAMETERS                                                                           \
  SparseHandle *handle, SparseOperation opA, SparseOperation opB, const void *alpha,               \
      DenseMatrix *matA, DenseMatrix *matB, const void *beta, SparseMatrix *matC,                  \
      DataType computeType, int /* alg */
PRODUCT_STEPS(SDDMM, SDDMM_PARAMETERS, SampledProduct, sample,
              prepare_sampling(&call, handle, opA, opB, matA, matB, matC, computeType))

// SpGEMM keeps nothing between its steps. One of them counts the product's entries, so that the
// program can allocate them, and the last forms the product again.
static const HandleType SPGEMM_DESCR = {1};
CREATE_AND_DESTROY(cusparseSpGEMM_createDescr, cusparseSpGEMM_destroyDescr, SPGEMM_DESCR)

typedef struct SparseProduct {
  SparseMatrix a, b, c;
  Scalar alpha, beta;
  NamedArray buffer;
  int64_t *count; // where the host waits for it; null when C is to be written
} SparseProduct;

// The product's entries, row after row, in stb_ds arrays.
typedef struct Terms {
  int64_t *rows, *columns;
  Number *sums;
} Terms;

// Gustavson's method: each entry of a row of A adds a multiple of a row of B to that row of C.
static Terms gather_terms(Computation *run, const SparseProduct *call, Entries a, Entries b,
                          const Number *a_values, const Number *b_values) {
  const int64_t *b_starts = entries_row_starts(run, b, call->b.rows);
  // For each column, the number of terms there were just after its latest was added.
  int64_t *latest = computation_scratch(run, call->b.columns, sizeof *latest);
  Terms terms = {};
  for (int64_t i = 0, row_start = 0; i < a.count; i++) {
    if (i && a.rows[i] != a.rows[i - 1]) row_start = arrlen(terms.rows);
    for (int64_t j = b_starts[a.columns[i]]; j < b_starts[a.columns[i] + 1]; j++) {
      int64_t *place = &latest[b.columns[j]];
      if (!terms.sums || *place <= row_start) {
        arrput(terms.rows, a.rows[i]);
        arrput(terms.columns, b.columns[j]);
        arrput(terms.sums, 0);
        *place = arrlen(terms.rows);
      }
      if (a_values) terms.sums[*place - 1] += number_multiply(a_values[i], b_values[j]);
    }
  }
  return terms;
}

static Number *read_values(Computation *run, const SparseMatrix *matrix, int64_t count) {
  Matrix values = sparse_values(matrix, count);
  return matrix_use(run, &values, READ) ? as_numbers(run, &values, false) : nullptr;
}

static void write_terms(Computation *run, const SparseProduct *call, Terms terms) {
  SparseMatrix c = call->c;
  c.count = arrlen(terms.rows);
  Matrix values = elementwise(sparse_values(&c, c.count));
  Number alpha = scalar_value(run, &call->alpha), beta = scalar_value(run, &call->beta);
  if (!matrix_use(run, &values, beta == 0 ? WRITTEN : UPDATED)) return;
  computation_next_step(run);
  const int64_t *order = sparse_write(run, c, (Entries){c.count, terms.rows, terms.columns});
  for (int64_t k = 0; order && k < c.count; k++)
    product_store(&values, k, 0, alpha, terms.sums[order[k]], beta);
}

static void multiply_sparse(Computation *run, void *arguments) {
  const SparseProduct *call = arguments;
  sparse_use_workspace(run, call->buffer);
  Entries a, b;
  if (!sparse_read(run, &call->a, &a) || !sparse_read(run, &call->b, &b)) return;
  const Number *a_values = call->count ? nullptr : read_values(run, &call->a, a.count);
  const Number *b_values = call->count ? nullptr : read_values(run, &call->b, b.count);
  if (run->error) return;
  Terms terms = gather_terms(run, call, a, b, a_values, b_values);
  if (call->count)
    sparse_give_count(run, call->count, arrlen(terms.rows));
  else
    write_terms(run, call, terms);
  arrfree(terms.rows);
  arrfree(terms.columns);
  arrfree(terms.sums);
}

static int prepare_sparse(SparseProduct *call, const SparseHandle *handle, SparseOperation opA,
                          SparseOperation opB, const SparseMatrix *matA, const SparseMatrix *matB,
                          const SparseMatrix *matC, DataType computeType, void *spgemmDescr) {
  int status = FIRST_FAILURE(
      KNOWN(handle, SPARSE_HANDLE), KNOWN(matA, SPARSE_MATRIX), KNOWN(matB, SPARSE_MATRIX),
      KNOWN(matC, SPARSE_MATRIX), KNOWN(spgemmDescr, SPGEMM_DESCR),
      check_shapes(matA->rows, matA->columns, matB->rows, matB->columns, matC));
  if (status) return status;
  if (opA != AS_IT_IS || opB != AS_IT_IS || matA->format != CSR || matB->format != CSR ||
      matC->format != CSR)
    return library_refuse(NOT_SUPPORTED, "it takes only CSR matrices, and transposes none");
  if (matA->value_type != computeType || matB->value_type != computeType ||
      matC->value_type != computeType)
    return library_refuse(NOT_SUPPORTED, "the matrices must all have the type computeType");
  *call = (SparseProduct){.a = sparse_argument("matA", matA, AS_IT_IS),
                          sparse_argument("matB", matB, AS_IT_IS),
                          sparse_argument("matC", matC, AS_IT_IS)};
  return SUCCESS;
}

#define SPGEMM_PARAMETERS                                                                          \
  SparseHandle *handle, SparseOperation opA, SparseOperation opB, const void *alpha,               \
      SparseMatrix *matA, SparseMatrix *matB, const void *beta, SparseMatrix *matC,                \
      DataType computeType, int /* alg */, void *spgemmDescr
#define PREPARE_SPGEMM(call)                                                                       \
  FIRST_FAILURE(                                                                                   \
      prepare_sparse(call, handle, opA, opB, matA, matB, matC, computeType, spgemmDescr),          \
      REQUIRE(alpha &&beta))

// With no buffer, a step only says how large one it needs.
EXPORT int cusparseSpGEMM_workEstimation(SPGEMM_PARAMETERS, size_t *bufferSize1,
                                         void *externalBuffer1) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(PREPARE_SPGEMM(&(SparseProduct){}),
                       externalBuffer1 ? SUCCESS : GIVE(bufferSize1, WORKSPACE_BYTES));
}

EXPORT int cusparseSpGEMM_compute(SPGEMM_PARAMETERS, size_t *bufferSize2, void *externalBuffer2) {
  LIBRARY_CALL(__func__);
  SparseProduct call;
  int status = PREPARE_SPGEMM(&call);
  if (status || !externalBuffer2) return status ?: GIVE(bufferSize2, WORKSPACE_BYTES);
  call.buffer = ARRAY(externalBuffer2);
  call.count = &matC->count;
  return ISSUE_AND_WAIT(handle, multiply_sparse, call);
}

EXPORT int cusparseSpGEMM_copy(SPGEMM_PARAMETERS) {
  LIBRARY_CALL(__func__);
  SparseProduct call;
  return FIRST_FAILURE(PREPARE_SPGEMM(&call), TAKE_SCALARS(handle, call, alpha, beta, computeType),
                       ISSUE(handle, multiply_sparse, call));
}
