// The incomplete factorisations csrilu02 and csric02. They eliminate as LU and Cholesky do, but
// drop every update of an element that the matrix does not store.
#include "runtime/libraries/cusparse/handle.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <math.h>

typedef struct FactorInfo {
  // The first zero pivot, or -1. Queued work and graphs may outlive the info, so this is kept.
  // It is null until there has been an analysis.
  int64_t *zero_pivot;
} FactorInfo;

static const HandleType ILU_INFO = {sizeof(FactorInfo)}, CHOLESKY_INFO = {sizeof(FactorInfo)};
CREATE_AND_DESTROY(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info, ILU_INFO)
CREATE_AND_DESTROY(cusparseCreateCsric02Info, cusparseDestroyCsric02Info, CHOLESKY_INFO)

typedef struct Factorisation {
  SparseMatrix a;
  bool is_cholesky, is_analysis;
  int64_t *zero_pivot;
  NamedArray buffer;
} Factorisation;

typedef struct Elimination {
  const int64_t *starts, *columns;
  Number *values;
  Number *pivots;  // of the rows that are done; 0 where there is no such entry
  Number **in_row; // by column, the entries of the row in hand
} Elimination;

static void eliminate_lu(const Elimination *state, int64_t row) {
  const int64_t *starts = state->starts, *columns = state->columns;
  for (int64_t k = starts[row]; k < starts[row + 1] && columns[k] < row; k++) {
    int64_t above = columns[k];
    state->values[k] = number_divide(state->values[k], state->pivots[above]);
    for (int64_t j = starts[above]; j < starts[above + 1]; j++)
      if (columns[j] > above && state->in_row[columns[j]])
        *state->in_row[columns[j]] -= number_multiply(state->values[k], state->values[j]);
  }
}

static void eliminate_cholesky(const Elimination *state, int64_t row) {
  const int64_t *starts = state->starts, *columns = state->columns;
  for (int64_t k = starts[row]; k < starts[row + 1] && columns[k] <= row; k++) {
    int64_t above = columns[k];
    Number rest = state->values[k];
    for (int64_t j = starts[above]; j < starts[above + 1] && columns[j] < above; j++)
      if (state->in_row[columns[j]])
        rest -= number_multiply(*state->in_row[columns[j]], conj(state->values[j]));
    state->values[k] = above == row ? sqrt(creal(rest)) : number_divide(rest, state->pivots[above]);
  }
}

static void note_zero_pivot(const Factorisation *call, int64_t row) {
  if (*call->zero_pivot < 0) *call->zero_pivot = row + call->a.base;
}

static void factorise(Computation *run, const Factorisation *call, Entries entries,
                      const int64_t *starts) {
  int64_t *used = computation_scratch(run, entries.count, sizeof *used), used_count = 0;
  for (int64_t k = 0; k < entries.count; k++)
    if (!call->is_cholesky || entries.columns[k] <= entries.rows[k]) used[used_count++] = k;
  Matrix values = sparse_values(&call->a, entries.count);
  if (!matrix_use_rows(run, &values, UPDATED, used, used_count)) return;
  Elimination state = {starts, entries.columns, as_numbers(run, &values, false),
                       computation_scratch(run, call->a.rows, sizeof(Number)),
                       computation_scratch(run, call->a.rows, sizeof(Number *))};
  for (int64_t row = 0; row < call->a.rows; row++) {
    for (int64_t k = starts[row]; k < starts[row + 1]; k++)
      state.in_row[entries.columns[k]] = &state.values[k];
    (call->is_cholesky ? eliminate_cholesky : eliminate_lu)(&state, row);
    if (state.in_row[row]) state.pivots[row] = *state.in_row[row];
    if (call->is_cholesky ? !(creal(state.pivots[row]) > 0) : state.pivots[row] == 0)
      note_zero_pivot(call, row);
    for (int64_t k = starts[row]; k < starts[row + 1]; k++)
      state.in_row[entries.columns[k]] = nullptr;
  }
  for (int64_t i = 0; i < used_count; i++) matrix_set(&values, used[i], 0, state.values[used[i]]);
}

// An analysis finds only the pivots that the pattern lacks.
static void analyse_or_factorise(Computation *run, void *arguments) {
  const Factorisation *call = arguments;
  sparse_use_workspace(run, call->buffer);
  Entries entries;
  if (!sparse_read(run, &call->a, &entries)) return;
  const int64_t *starts = entries_row_starts(run, entries, call->a.rows);
  *call->zero_pivot = -1;
  for (int64_t row = 0; row < call->a.rows; row++) {
    int64_t k = starts[row], end = starts[row + 1];
    if (!indices_ascend(run, call->a.column_array.name, entries.columns, k, end)) return;
    while (k < end && entries.columns[k] != row) k++;
    if (k == end && call->is_analysis) note_zero_pivot(call, row);
  }
  if (!call->is_analysis) factorise(run, call, entries, starts);
}

static int check(const SparseHandle *handle, SparseMatrix *a, const MatDescr *descrA,
                 const FactorInfo *info, const HandleType *kind) {
  return FIRST_FAILURE(sparse_check_legacy_handle(handle), sparse_check_legacy(a, descrA),
                       KNOWN(info, *kind));
}

static int check_analysed(const FactorInfo *info) {
  return info->zero_pivot ? SUCCESS : library_refuse(INVALID_VALUE, "info holds no analysis");
}

static int issue_step(const SparseHandle *handle, Factorisation call, const MatDescr *descrA,
                      FactorInfo *info, const HandleType *kind) {
  int status = check(handle, &call.a, descrA, info, kind);
  if (status) return status;
  if (call.is_analysis && !info->zero_pivot)
    info->zero_pivot = keep(allocate_zeroed(1, sizeof *info->zero_pivot));
  call.zero_pivot = info->zero_pivot;
  call.is_cholesky = kind == &CHOLESKY_INFO;
  return check_analysed(info) ?: ISSUE(handle, analyse_or_factorise, call);
}

#define STEP(function, kind, type, analyses)                                                       \
  EXPORT int function(SparseHandle *handle, int m, int nnz, MatDescr *descrA, void *csrValA,       \
                      const int *csrRowPtrA, const int *csrColIndA, FactorInfo *info,              \
                      int /* policy */, void *pBuffer) {                                           \
    LIBRARY_CALL(__func__);                                                                        \
    Factorisation call = {{CSR, m, m, nnz, .index_type = CUDA_R_32I, ARRAY(csrRowPtrA),            \
                           ARRAY(csrColIndA), type, ARRAY(csrValA)},                               \
                          .is_analysis = analyses,                                                 \
                          .buffer = ARRAY(pBuffer)};                                               \
    return issue_step(handle, call, descrA, info, &kind);                                          \
  }

#define STEPS(function, kind, type)                                                                \
  EXPORT int function##_bufferSize(SparseHandle *handle, int m, int nnz, MatDescr *descrA, void *, \
                                   const int *, const int *, FactorInfo *info,                     \
                                   int *pBufferSizeInBytes) {                                      \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(                                                                          \
        check(handle, &(SparseMatrix){CSR, m, m, .count = nnz}, descrA, info, &kind),              \
        GIVE(pBufferSizeInBytes, WORKSPACE_BYTES));                                                \
  }                                                                                                \
  STEP(function##_analysis, kind, type, true)                                                      \
  STEP(function, kind, type, false)

#define FACTORISATIONS(P, type)                                                                    \
  STEPS(cusparse##P##csrilu02, ILU_INFO, type)                                                     \
  STEPS(cusparse##P##csric02, CHOLESKY_INFO, type)
IN_FOUR_PRECISIONS(FACTORISATIONS)

typedef struct PivotQuery {
  Matrix position;
  const int64_t *zero_pivot;
} PivotQuery;

static void tell_pivot(Computation *run, void *arguments) {
  const PivotQuery *call = arguments;
  indices_write(run, call->position, 0, call->zero_pivot);
}

static int find_zero_pivot(const SparseHandle *handle, const FactorInfo *info,
                           const HandleType *kind, int *position) {
  int status = FIRST_FAILURE(sparse_check_legacy_handle(handle), KNOWN(info, *kind),
                             check_analysed(info), REQUIRE(position != nullptr));
  if (status) return status;
  if (!handle->pointer_mode && !library_host_can_use("position", position)) return INVALID_VALUE;
  PivotQuery call = {vector("position", position, CUDA_R_32I, 1, 1), info->zero_pivot};
  call.position.may_be_on_host = !handle->pointer_mode;
  return ISSUE_AND_WAIT(handle, tell_pivot, call) ?: *call.zero_pivot < 0 ? SUCCESS : ZERO_PIVOT;
}

EXPORT int cusparseXcsrilu02_zeroPivot(SparseHandle *handle, FactorInfo *info, int *position) {
  LIBRARY_CALL(__func__);
  return find_zero_pivot(handle, info, &ILU_INFO, position);
}

EXPORT int cusparseXcsric02_zeroPivot(SparseHandle *handle, FactorInfo *info, int *position) {
  LIBRARY_CALL(__func__);
  return find_zero_pivot(handle, info, &CHOLESKY_INFO, position);
}
