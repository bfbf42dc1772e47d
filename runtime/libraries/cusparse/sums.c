// Two older operations on CSR matrices that find their result's pattern: csrgeam2, which adds two,
// and csr2csr_compress, which drops small entries. Each has a step that counts the entries, so that
// the program can allocate them, and one that finds them again and stores them.
#include "runtime/libraries/cusparse/handle.h"

#include <limits.h>

#define LEGACY_CSR(m, n, nnz, offsets, indices, type, values)                                      \
  ((SparseMatrix){CSR, m, n, nnz, .index_type = CUDA_R_32I, ARRAY(offsets), ARRAY(indices), type,  \
                  ARRAY(values)})

// Where a count of entries goes, which the handle's pointer mode says.
static Matrix total_at(const SparseHandle *handle, NamedArray place) {
  Matrix total = vector(place.name, place.pointer, CUDA_R_32I, 1, 1);
  total.may_be_on_host = !handle->pointer_mode;
  return total;
}

static int issue_count(const SparseHandle *handle, Matrix total, Compute *count, void *call,
                       size_t size) {
  if (!total.pointer) return library_refuse(INVALID_VALUE, "%s is null", total.name);
  if (total.may_be_on_host && !library_host_can_use(total.name, total.pointer))
    return INVALID_VALUE;
  typeof(library_issue) *issue = total.may_be_on_host ? library_issue_and_wait : library_issue;
  return issue(handle->stream, count, call, size) ? EXECUTION_FAILED : SUCCESS;
}

typedef struct Sum {
  SparseMatrix terms[2], c;
  Scalar factors[2];
  NamedArray buffer;
  Matrix total; // when counting
} Sum;

// Finds C's entries. Returns which of them each entry of A, and then of B, is added to.
static int64_t *unite(Computation *run, const Entries terms[2], Entries *united) {
  Entries all = entries_create(run, terms[0].count + terms[1].count);
  for (int64_t term = 0, k = 0; term < 2; term++)
    for (int64_t i = 0; i < terms[term].count; i++, k++) {
      all.rows[k] = terms[term].rows[i];
      all.columns[k] = terms[term].columns[i];
    }
  const int64_t *order = entries_order(run, all);
  int64_t *places = computation_scratch(run, all.count, sizeof *places), last = -1;
  *united = entries_create(run, all.count);
  for (int64_t k = 0; k < all.count; k++) {
    int64_t row = all.rows[order[k]], column = all.columns[order[k]];
    if (last < 0 || united->rows[last] != row || united->columns[last] != column) last++;
    united->rows[last] = row;
    united->columns[last] = column;
    places[order[k]] = last;
  }
  united->count = last + 1;
  return places;
}

static void add(Computation *run, void *arguments) {
  const Sum *call = arguments;
  sparse_use_workspace(run, call->buffer);
  Entries terms[2], united;
  if (!sparse_read(run, &call->terms[0], &terms[0]) ||
      !sparse_read(run, &call->terms[1], &terms[1]))
    return;
  const int64_t *places = unite(run, terms, &united);
  // The offsets come from the step that counts, and the rest from the other.
  SparseMatrix c = call->c;
  *(call->total.name ? &c.column_array : &c.row_array) = (NamedArray){};
  sparse_write(run, c, united);
  if (call->total.name) {
    indices_write(run, call->total, 0, &united.count);
    return;
  }
  Number *sums = computation_scratch(run, united.count, sizeof *sums);
  for (int term = 0; term < 2; term++) {
    Number factor = scalar_value(run, &call->factors[term]);
    Matrix values = sparse_values(&call->terms[term], terms[term].count);
    if (!matrix_use(run, &values, READ)) return;
    for (int64_t k = 0; k < values.rows; k++)
      sums[*places++] += number_multiply(factor, matrix_get(&values, k, 0));
  }
  Matrix values = sparse_values(&c, united.count);
  if (!matrix_use(run, &values, WRITTEN)) return;
  for (int64_t k = 0; k < values.rows; k++) matrix_set(&values, k, 0, sums[k]);
}

static int check_sum(const SparseHandle *handle, Sum *call, const MatDescr *descrA,
                     const MatDescr *descrB, const MatDescr *descrC) {
  return FIRST_FAILURE(
      sparse_check_legacy_handle(handle), sparse_check_legacy(&call->terms[0], descrA),
      sparse_check_legacy(&call->terms[1], descrB), sparse_check_legacy(&call->c, descrC));
}

#define SUM(type)                                                                                  \
  .terms = {LEGACY_CSR(m, n, nnzA, csrRowPtrA, csrColIndA, type, csrValA),                         \
            LEGACY_CSR(m, n, nnzB, csrRowPtrB, csrColIndB, type, csrValB)},                        \
  .c = LEGACY_CSR(m, n, 0, csrRowPtrC, csrColIndC, type, csrValC)

EXPORT int cusparseXcsrgeam2Nnz(SparseHandle *handle, int m, int n, MatDescr *descrA, int nnzA,
                                const int *csrRowPtrA, const int *csrColIndA, MatDescr *descrB,
                                int nnzB, const int *csrRowPtrB, const int *csrColIndB,
                                MatDescr *descrC, int *csrRowPtrC, int *nnzTotalDevHostPtr,
                                void *workspace) {
  LIBRARY_CALL(__func__);
  const void *csrValA = nullptr, *csrValB = nullptr, *csrValC = nullptr, *csrColIndC = nullptr;
  Sum call = {SUM(CUDA_R_32F), .buffer = ARRAY(workspace)};
  int status = check_sum(handle, &call, descrA, descrB, descrC);
  if (status) return status;
  call.total = total_at(handle, ARRAY(nnzTotalDevHostPtr));
  return issue_count(handle, call.total, add, &call, sizeof call);
}

#define SUM_PARAMETERS                                                                             \
  SparseHandle *handle, int m, int n, const void *alpha, MatDescr *descrA, int nnzA,               \
      const void *csrValA, const int *csrRowPtrA, const int *csrColIndA, const void *beta,         \
      MatDescr *descrB, int nnzB, const void *csrValB, const int *csrRowPtrB,                      \
      const int *csrColIndB, MatDescr *descrC, void *csrValC, int *csrRowPtrC, int *csrColIndC

#define GEAM(P, type)                                                                              \
  EXPORT int cusparse##P##csrgeam2_bufferSizeExt(SUM_PARAMETERS, size_t *pBufferSizeInBytes) {     \
    LIBRARY_CALL(__func__);                                                                        \
    (void)alpha, (void)beta;                                                                       \
    return FIRST_FAILURE(check_sum(handle, &(Sum){SUM(type)}, descrA, descrB, descrC),             \
                         GIVE(pBufferSizeInBytes, WORKSPACE_BYTES));                               \
  }                                                                                                \
  EXPORT int cusparse##P##csrgeam2(SUM_PARAMETERS, void *pBuffer) {                                \
    LIBRARY_CALL(__func__);                                                                        \
    Sum call = {SUM(type), .buffer = ARRAY(pBuffer)};                                              \
    return FIRST_FAILURE(check_sum(handle, &call, descrA, descrB, descrC),                         \
                         sparse_take_scalar(handle, &call.factors[0], "alpha", alpha, type),       \
                         sparse_take_scalar(handle, &call.factors[1], "beta", beta, type),         \
                         ISSUE(handle, add, call));                                                \
  }

IN_FOUR_PRECISIONS(GEAM)

typedef struct Compression {
  SparseMatrix a, c;
  double tolerance;
  Matrix row_counts, total; // when counting
} Compression;

static void compress(Computation *run, void *arguments) {
  const Compression *call = arguments;
  SparseMatrix a = call->a;
  if (call->total.name) {
    // That step is given neither the columns nor nnz.
    Matrix offsets = vector(a.row_array.name, a.row_array.pointer, CUDA_R_32I, a.rows + 1, 1);
    const int64_t *starts = indices_read(run, offsets, a.base, INT_MAX);
    a.count = starts ? starts[a.rows] : 0;
  }
  Entries entries;
  if (!sparse_read(run, &a, &entries)) return;
  Matrix values = sparse_values(&a, entries.count);
  if (!matrix_use(run, &values, READ)) return;
  Entries kept = entries_create(run, entries.count);
  Matrix kept_values = matrix_scratch(run, values.type, entries.count, 1);
  int64_t *row_counts = computation_scratch(run, a.rows, sizeof *row_counts);
  kept.count = 0;
  for (int64_t k = 0; k < entries.count; k++) {
    if (cabs(matrix_get(&values, k, 0)) <= call->tolerance) continue;
    matrix_set(&kept_values, kept.count, 0, matrix_get(&values, k, 0));
    kept.rows[kept.count] = entries.rows[k];
    kept.columns[kept.count++] = entries.columns[k];
    row_counts[entries.rows[k]]++;
  }
  if (call->total.name) {
    indices_write(run, call->row_counts, 0, row_counts);
    indices_write(run, call->total, 0, &kept.count);
    return;
  }
  const int64_t *order = sparse_write(run, call->c, kept);
  if (order) write_in_order(run, sparse_values(&call->c, kept.count), kept_values, order);
}

static int check_compression(const SparseHandle *handle, Compression *call, const MatDescr *descr) {
  double tol = call->tolerance;
  return FIRST_FAILURE(sparse_check_legacy_handle(handle), sparse_check_legacy(&call->a, descr),
                       sparse_check_legacy(&call->c, descr), REQUIRE(tol >= 0));
}

// Only the real part of a complex tolerance counts.
#define COMPRESS(P, type, Tolerance)                                                               \
  EXPORT int cusparse##P##nnz_compress(SparseHandle *handle, int m, MatDescr *descr,               \
                                       const void *csrValA, const int *csrRowPtrA, int *nnzPerRow, \
                                       int *nnzC, Tolerance tol) {                                 \
    LIBRARY_CALL(__func__);                                                                        \
    Compression call = {                                                                           \
        {CSR, m, 1, .index_type = CUDA_R_32I, ARRAY(csrRowPtrA), {}, type, ARRAY(csrValA)},        \
        .tolerance = creal(tol),                                                                   \
        vector("nnzPerRow", nnzPerRow, CUDA_R_32I, m, 1)};                                         \
    int status = check_compression(handle, &call, descr);                                          \
    if (status) return status;                                                                     \
    call.total = total_at(handle, ARRAY(nnzC));                                                    \
    return issue_count(handle, call.total, compress, &call, sizeof call);                          \
  }                                                                                                \
  EXPORT int cusparse##P##csr2csr_compress(                                                        \
      SparseHandle *handle, int m, int n, MatDescr *descrA, const void *csrValA,                   \
      const int *csrColIndA, const int *csrRowPtrA, int nnzA, const int * /* nnzPerRow */,         \
      void *csrValC, int *csrColIndC, int *csrRowPtrC, Tolerance tol) {                            \
    LIBRARY_CALL(__func__);                                                                        \
    Compression call = {LEGACY_CSR(m, n, nnzA, csrRowPtrA, csrColIndA, type, csrValA),             \
                        LEGACY_CSR(m, n, 0, csrRowPtrC, csrColIndC, type, csrValC),                \
                        .tolerance = creal(tol)};                                                  \
    return check_compression(handle, &call, descrA) ?: ISSUE(handle, compress, call);              \
  }

COMPRESS(S, CUDA_R_32F, float)
COMPRESS(D, CUDA_R_64F, double)
COMPRESS(C, CUDA_C_32F, float _Complex)
COMPRESS(Z, CUDA_C_64F, double _Complex)
