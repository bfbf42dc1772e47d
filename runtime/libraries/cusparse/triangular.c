// Triangular solves: SpSV and SpSM. As on a GPU, the analysis copies the matrix's values into the
// program's buffer. So a solve needs that buffer, and sees new values only after an update.
#include "runtime/libraries/cusparse/products.h"

typedef struct Analysis {
  SparseMatrix a;
  Matrix saved; // it has no name until there has been an analysis
} Analysis;

static const HandleType SPSV_DESCR = {sizeof(Analysis)}, SPSM_DESCR = {sizeof(Analysis)};

typedef struct Saving {
  Analysis analysis;
  Matrix values; // one for each entry, or else for each row
  bool is_diagonal;
} Saving;

static void save_values(Computation *run, void *arguments) {
  const Saving *call = arguments;
  Matrix saved = call->analysis.saved, values = call->values;
  Entries entries;
  if (!sparse_read(run, &call->analysis.a, &entries)) return;
  if (!call->is_diagonal) {
    saved = elementwise(submatrix(saved, 0, 0, entries.count, 1));
    values = elementwise(submatrix(values, 0, 0, entries.count, 1));
  }
  if (!matrix_use(run, &values, READ) ||
      !matrix_use(run, &saved, call->is_diagonal ? UPDATED : WRITTEN))
    return;
  for (int64_t k = 0; k < entries.count; k++)
    if (!call->is_diagonal || entries.rows[k] == entries.columns[k])
      matrix_set(&saved, k, 0, matrix_get(&values, call->is_diagonal ? entries.rows[k] : k, 0));
}

typedef struct Solve {
  Product product;
  Matrix saved;
} Solve;

static bool is_in_triangle(const SparseMatrix *a, int64_t row, int64_t column) {
  return row == column ? !a->diagonal_type : (row < column) == a->fill_mode;
}

// Substitutes from the first row of a lower triangle, and from the last of an upper one.
static void substitute(Computation *run, const Product *call, Entries entries, const Number *values,
                       Number *x) {
  const SparseMatrix *a = &call->a;
  const int64_t *starts = entries_row_starts(run, entries, a->rows);
  // The entries need only be grouped by rows, which is quicker than sorting them.
  int64_t *order = computation_scratch(run, entries.count, sizeof *order);
  int64_t *taken = computation_scratch(run, a->rows, sizeof *taken);
  for (int64_t k = 0; k < entries.count; k++)
    order[starts[entries.rows[k]] + taken[entries.rows[k]]++] = k;
  for (int64_t step = 0, width = call->c.columns; step < a->rows; step++) {
    int64_t row = a->fill_mode ? a->rows - 1 - step : step;
    Number diagonal = a->diagonal_type, *unknowns = x + row * width;
    for (int64_t place = starts[row]; place < starts[row + 1]; place++) {
      int64_t k = order[place], column = entries.columns[k];
      if (!is_in_triangle(a, row, column)) continue;
      if (column == row) diagonal += values[k];
      for (int64_t j = 0; j < width && column != row; j++)
        unknowns[j] -= number_multiply(values[k], x[column * width + j]);
    }
    for (int64_t j = 0; j < width; j++) unknowns[j] = number_divide(unknowns[j], diagonal);
  }
}

static void solve(Computation *run, void *arguments) {
  const Product *call = &((Solve *)arguments)->product;
  Matrix values = ((Solve *)arguments)->saved, b = call->b, c = elementwise(call->c);
  Number alpha = scalar_value(run, &call->alpha);
  Entries entries;
  if (!sparse_read(run, &call->a, &entries)) return;
  int64_t *used = computation_scratch(run, entries.count, sizeof *used), used_count = 0;
  for (int64_t k = 0; k < entries.count; k++)
    if (is_in_triangle(&call->a, entries.rows[k], entries.columns[k])) used[used_count++] = k;
  if (!matrix_use_rows(run, &values, READ, used, used_count) || !matrix_use(run, &b, READ) ||
      !matrix_use(run, &c, WRITTEN))
    return;
  Number *x = as_numbers(run, &b, call->conjugates_b);
  substitute(run, call, entries, as_numbers(run, &values, call->conjugates_a), x);
  for (int64_t row = 0; row < c.rows; row++)
    for (int64_t j = 0; j < c.columns; j++) product_store(&c, row, j, alpha, *x++, 0);
}

static int check_matrix(const SparseHandle *handle, const SparseMatrix *matA, const void *alpha,
                        DataType computeType) {
  int status = FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), KNOWN(matA, SPARSE_MATRIX),
                             REQUIRE(alpha != nullptr));
  if (status) return status;
  if (matA->rows != matA->columns) return library_refuse(INVALID_VALUE, "matA is not square");
  if (matA->batch_count > 1) return library_refuse(NOT_SUPPORTED, "matA is a batch");
  return product_check_types(matA->value_type, computeType, computeType, matA->value_type);
}

static int analyse(const SparseHandle *handle, Analysis *analysis, const SparseMatrix *matA,
                   void *externalBuffer) {
  SparseMatrix a = sparse_argument("matA", matA, AS_IT_IS);
  *analysis = (Analysis){a, vector("externalBuffer", externalBuffer, a.value_type, a.count, 1)};
  Saving call = {*analysis, .values = sparse_values(&a, a.count)};
  return ISSUE(handle, save_values, call);
}

static int check_analysed(const Analysis *analysis, const SparseMatrix *a) {
  if (analysis->saved.name && analysis->a.count == a->count &&
      analysis->a.value_type == a->value_type)
    return SUCCESS;
  return library_refuse(INVALID_VALUE, "the descriptor holds no analysis of this matrix");
}

static int update(const SparseHandle *handle, const Analysis *analysis, void *newValues,
                  bool is_diagonal) {
  const SparseMatrix *a = &analysis->a;
  Saving call = {*analysis,
                 vector("newValues", newValues, a->value_type, is_diagonal ? a->rows : a->count, 1),
                 is_diagonal};
  return check_analysed(analysis, a) ?: ISSUE(handle, save_values, call);
}

static int issue_solve(const SparseHandle *handle, Product product, const Analysis *analysis,
                       const void *alpha) {
  if (product.batch_count > 1) return library_refuse(NOT_SUPPORTED, "matC is a batch");
  Solve call = {product, analysis->saved};
  return FIRST_FAILURE(
      check_analysed(analysis, &product.a),
      sparse_take_scalar(handle, &call.product.alpha, "alpha", alpha, product.c.type),
      ISSUE(handle, solve, call));
}

// `prepare` is an expression that checks the parameters and fills in `call`. Only the solve needs
// it, since the dense operands may be null until then.
#define SOLVE_STEPS(Name, kind, parameters, prepare)                                               \
  CREATE_AND_DESTROY(cusparse##Name##_createDescr, cusparse##Name##_destroyDescr, kind)            \
  EXPORT int cusparse##Name##_bufferSize(parameters, Analysis *descr, size_t *bufferSize) {        \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(check_matrix(handle, matA, alpha, computeType), KNOWN(descr, kind),       \
                         GIVE(bufferSize, (matA->count ?: 1) * type_bytes(computeType)));          \
  }                                                                                                \
  EXPORT int cusparse##Name##_analysis(parameters, Analysis *descr, void *externalBuffer) {        \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(check_matrix(handle, matA, alpha, computeType), KNOWN(descr, kind),       \
                         REQUIRE(externalBuffer != nullptr),                                       \
                         analyse(handle, descr, matA, externalBuffer));                            \
  }                                                                                                \
  EXPORT int cusparse##Name##_solve(parameters, Analysis *descr) {                                 \
    LIBRARY_CALL(__func__);                                                                        \
    Product call;                                                                                  \
    return FIRST_FAILURE(check_matrix(handle, matA, alpha, computeType), KNOWN(descr, kind),       \
                         prepare, issue_solve(handle, call, descr, alpha));                        \
  }                                                                                                \
  EXPORT int cusparse##Name##_updateMatrix(SparseHandle *handle, Analysis *descr, void *newValues, \
                                           unsigned updatePart) {                                  \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), KNOWN(descr, kind),                         \
                         REQUIRE(updatePart <= 1), update(handle, descr, newValues, updatePart));  \
  }

#define SPSV_PARAMETERS                                                                            \
  SparseHandle *handle, [[maybe_unused]] SparseOperation opA, const void *alpha,                   \
      SparseMatrix *matA, [[maybe_unused]] DenseMatrix *vecX, [[maybe_unused]] DenseMatrix *vecY,  \
      DataType computeType, int /* alg */
SOLVE_STEPS(SpSV, SPSV_DESCR, SPSV_PARAMETERS,
            product_of_vectors(&call, handle, opA, matA, vecX, vecY, computeType))

#define SPSM_PARAMETERS                                                                            \
  SparseHandle *handle, [[maybe_unused]] SparseOperation opA,                                      \
      [[maybe_unused]] SparseOperation opB, const void *alpha, SparseMatrix *matA,                 \
      [[maybe_unused]] DenseMatrix *matB, [[maybe_unused]] DenseMatrix *matC,                      \
      DataType computeType, int /* alg */
SOLVE_STEPS(SpSM, SPSM_DESCR, SPSM_PARAMETERS,
            product_of_matrices(&call, handle, opA, opB, matA, matB, matC, computeType))
