// Conversions between sparse formats, and to and from dense matrices. A sort is a conversion of a
// matrix to itself.
#include "runtime/libraries/cusparse/handle.h"

typedef struct Conversion {
  SparseMatrix from, to; // values are moved only if `to` has them
  bool must_be_sorted;   // by rows
  NamedArray buffer;
} Conversion;

static void convert(Computation *run, void *arguments) {
  const Conversion *call = arguments;
  sparse_use_workspace(run, call->buffer);
  Entries entries;
  if (!sparse_read(run, &call->from, &entries)) return;
  if (call->must_be_sorted &&
      !indices_ascend(run, call->from.row_array.name, entries.rows, 0, entries.count))
    return;
  const int64_t *order = sparse_write(run, call->to, entries);
  computation_next_step(run);
  Matrix values = sparse_values(&call->from, entries.count);
  if (call->to.values.name && matrix_use(run, &values, READ))
    write_in_order(run, sparse_values(&call->to, entries.count), values, order);
}

static int check_legacy(const SparseHandle *handle, int m, int n, int nnz, int idxBase) {
  return FIRST_FAILURE(sparse_check_legacy_handle(handle), REQUIRE(m >= 0 && n >= 0 && nnz >= 0),
                       REQUIRE(idxBase == 0 || idxBase == 1));
}

EXPORT int cusparseXcoo2csr(SparseHandle *handle, const int *cooRowInd, int nnz, int m,
                            int *csrRowPtr, int idxBase) {
  LIBRARY_CALL(__func__);
  Conversion call = {{COO, m, 1, nnz, idxBase, .index_type = CUDA_R_32I, ARRAY(cooRowInd)},
                     {CSR, m, 1, nnz, idxBase, .index_type = CUDA_R_32I, ARRAY(csrRowPtr)},
                     .must_be_sorted = true};
  if (!m && !nnz && !csrRowPtr) call.to.row_array = (NamedArray){};
  return check_legacy(handle, m, 0, nnz, idxBase) ?: ISSUE(handle, convert, call);
}

EXPORT int cusparseXcsr2coo(SparseHandle *handle, const int *csrRowPtr, int nnz, int m,
                            int *cooRowInd, int idxBase) {
  LIBRARY_CALL(__func__);
  Conversion call = {.from = {CSR, m, 1, nnz, idxBase, .index_type = CUDA_R_32I, ARRAY(csrRowPtr)},
                     {COO, m, 1, nnz, idxBase, .index_type = CUDA_R_32I, ARRAY(cooRowInd)}};
  return check_legacy(handle, m, 0, nnz, idxBase) ?: ISSUE(handle, convert, call);
}

static int check_transposition(const SparseHandle *handle, int m, int n, int nnz, DataType valType,
                               unsigned copyValues, int idxBase) {
  return FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), check_legacy(handle, m, n, nnz, idxBase),
                       REQUIRE(copyValues <= 1),
                       type_bytes(valType) ? SUCCESS
                                           : library_refuse(INVALID_VALUE, "valType is not known"));
}

EXPORT int cusparseCsr2cscEx2_bufferSize(SparseHandle *handle, int m, int n, int nnz, const void *,
                                         const int *, const int *, void *, int *, int *,
                                         DataType valType, int copyValues, int idxBase, int,
                                         size_t *bufferSize) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(check_transposition(handle, m, n, nnz, valType, copyValues, idxBase),
                       GIVE(bufferSize, WORKSPACE_BYTES));
}

EXPORT int cusparseCsr2cscEx2(SparseHandle *handle, int m, int n, int nnz, const void *csrVal,
                              const int *csrRowPtr, const int *csrColInd, void *cscVal,
                              int *cscColPtr, int *cscRowInd, DataType valType, int copyValues,
                              int idxBase, int /* alg */, void *buffer) {
  LIBRARY_CALL(__func__);
  Conversion call = {{CSR, m, n, nnz, idxBase, .index_type = CUDA_R_32I, ARRAY(csrRowPtr),
                      ARRAY(csrColInd), valType, ARRAY(csrVal)},
                     {CSC, m, n, nnz, idxBase, .index_type = CUDA_R_32I, ARRAY(cscRowInd),
                      ARRAY(cscColPtr), valType, copyValues ? ARRAY(cscVal) : (NamedArray){}},
                     .buffer = ARRAY(buffer)};
  return FIRST_FAILURE(check_transposition(handle, m, n, nnz, valType, copyValues, idxBase),
                       ISSUE(handle, convert, call));
}

// The permutation P moves with the entries, as their values would.
static int sort(const SparseHandle *handle, SparseMatrix matrix, int *P, void *pBuffer) {
  matrix.index_type = matrix.value_type = CUDA_R_32I;
  if (P) matrix.values = ARRAY(P);
  Conversion call = {matrix, matrix, .buffer = ARRAY(pBuffer)};
  if (matrix.format == CSR) call.to.row_array = (NamedArray){};
  return ISSUE(handle, convert, call);
}

// With no descriptor to give their base, the coordinates may count from either.
#define SORT_COORDINATES(Name, major_count, minor_count, major, minor)                             \
  EXPORT int cusparseXcoosortBy##Name(SparseHandle *handle, int m, int n, int nnz, int *cooRows,   \
                                      int *cooCols, int *P, void *pBuffer) {                       \
    LIBRARY_CALL(__func__);                                                                        \
    SparseMatrix matrix = {COO, major_count + 1L,          minor_count + 1L,                       \
                           nnz, .row_array = ARRAY(major), ARRAY(minor)};                          \
    return check_legacy(handle, m, n, nnz, 0) ?: sort(handle, matrix, P, pBuffer);                 \
  }

SORT_COORDINATES(Row, m, n, cooRows, cooCols)
SORT_COORDINATES(Column, n, m, cooCols, cooRows)

#define SORT_COMPRESSED(name, major_count, minor_count, offsets, indices)                          \
  EXPORT int cusparseX##name##sort(SparseHandle *handle, int m, int n, int nnz, MatDescr *descrA,  \
                                   const int *offsets, int *indices, int *P, void *pBuffer) {      \
    LIBRARY_CALL(__func__);                                                                        \
    SparseMatrix matrix = {                                                                        \
        CSR, major_count, minor_count, nnz, .row_array = ARRAY(offsets), ARRAY(indices)};          \
    int status = check_legacy(handle, m, n, nnz, 0) ?: KNOWN(descrA, MAT_DESCR);                   \
    if (status) return status;                                                                     \
    matrix.base = descrA->base;                                                                    \
    return sort(handle, matrix, P, pBuffer);                                                       \
  }

SORT_COMPRESSED(csr, m, n, csrRowPtr, csrColInd)
SORT_COMPRESSED(csc, n, m, cscColPtr, cscRowInd)

#define SORT_BUFFER(name)                                                                          \
  EXPORT int cusparseX##name##sort_bufferSizeExt(SparseHandle *handle, int m, int n, int nnz,      \
                                                 const int *, const int *, size_t *size) {         \
    LIBRARY_CALL(__func__);                                                                        \
    return check_legacy(handle, m, n, nnz, 0) ?: GIVE(size, WORKSPACE_BYTES);                      \
  }

SORT_BUFFER(coo)
SORT_BUFFER(csr)
SORT_BUFFER(csc)

static void count_up(Computation *run, void *arguments) {
  Matrix p = *(Matrix *)arguments;
  if (!matrix_use(run, &p, WRITTEN)) return;
  for (int i = 0; i < p.rows; i++) ((int *)p.data)[i] = i;
}

EXPORT int cusparseCreateIdentityPermutation(SparseHandle *handle, int n, int *p) {
  LIBRARY_CALL(__func__);
  Matrix call = vector("p", p, CUDA_R_32I, n, 1);
  return check_legacy(handle, 0, n, 0, 0) ?: ISSUE(handle, count_up, call);
}

typedef struct DenseConversion {
  SparseMatrix sparse;
  Matrix dense;
  NamedArray buffer;
  int64_t *count; // where the host waits for it, in an analysis
} DenseConversion;

static void to_dense(Computation *run, void *arguments) {
  const DenseConversion *call = arguments;
  sparse_use_workspace(run, call->buffer);
  Entries entries;
  if (!sparse_read(run, &call->sparse, &entries)) return;
  Matrix values = sparse_values(&call->sparse, entries.count), dense = call->dense;
  if (!matrix_use(run, &values, READ) || !matrix_use(run, &dense, WRITTEN)) return;
  matrix_scale(&dense, 0);
  for (int64_t k = 0; k < entries.count; k++)
    convert_numbers(dense.type, matrix_at(&dense, entries.rows[k], entries.columns[k]), dense.type,
                    matrix_at(&values, k, 0), 1);
}

// Returns how many there are. It lists them only if the entries have room.
static int64_t find_nonzeros(const Matrix *dense, Entries entries, const Matrix *values) {
  int64_t count = 0;
  for (int64_t row = 0; row < dense->rows; row++)
    for (int64_t column = 0; column < dense->columns; column++) {
      Number value = matrix_get(dense, row, column);
      if (value == 0 || count++ >= entries.count) continue;
      entries.rows[count - 1] = row;
      entries.columns[count - 1] = column;
      matrix_set(values, count - 1, 0, value);
    }
  return count;
}

static void from_dense(Computation *run, void *arguments) {
  const DenseConversion *call = arguments;
  sparse_use_workspace(run, call->buffer);
  Matrix dense = call->dense;
  if (!matrix_use(run, &dense, READ)) return;
  SparseMatrix sparse = call->sparse;
  sparse.count = find_nonzeros(&dense, (Entries){}, nullptr);
  Entries entries = entries_create(run, sparse.count);
  Matrix values = matrix_scratch(run, dense.type, sparse.count, 1);
  find_nonzeros(&dense, entries, &values);
  if (call->count) {
    // An analysis writes only the offsets, since the program has yet to allocate the rest.
    if (sparse.format != CSR || !sparse.row_array.pointer) sparse.row_array = (NamedArray){};
    if (sparse.format != CSC || !sparse.column_array.pointer) sparse.column_array = (NamedArray){};
    sparse_give_count(run, call->count, sparse.count);
  }
  const int64_t *order = sparse_write(run, sparse, entries);
  if (!call->count) write_in_order(run, sparse_values(&sparse, sparse.count), values, order);
}

static int prepare_dense(DenseConversion *call, const SparseHandle *handle,
                         const SparseMatrix *sparse, const DenseMatrix *dense, bool is_to_dense,
                         void *buffer) {
  int status = FIRST_FAILURE(KNOWN(handle, SPARSE_HANDLE), KNOWN(sparse, SPARSE_MATRIX),
                             KNOWN(dense, DENSE_MATRIX));
  if (status) return status;
  *call = (DenseConversion){sparse_argument(is_to_dense ? "matA" : "matB", sparse, AS_IT_IS),
                            dense_argument(is_to_dense ? "matB" : "matA", dense, AS_IT_IS),
                            .buffer = ARRAY(buffer)};
  if (sparse->rows != call->dense.rows || sparse->columns != call->dense.columns)
    return library_refuse(INVALID_VALUE, "matA and matB differ in shape");
  if (sparse->value_type != call->dense.type || sparse->batch_count > 1 || dense->batch_count > 1)
    return library_refuse(NOT_SUPPORTED, "matA and matB must be single matrices of one type");
  return SUCCESS;
}

EXPORT int cusparseSparseToDense_bufferSize(SparseHandle *handle, SparseMatrix *matA,
                                            DenseMatrix *matB, int /* alg */, size_t *bufferSize) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(prepare_dense(&(DenseConversion){}, handle, matA, matB, true, nullptr),
                       GIVE(bufferSize, WORKSPACE_BYTES));
}

EXPORT int cusparseSparseToDense(SparseHandle *handle, SparseMatrix *matA, DenseMatrix *matB,
                                 int /* alg */, void *buffer) {
  LIBRARY_CALL(__func__);
  DenseConversion call;
  return prepare_dense(&call, handle, matA, matB, true, buffer) ?: ISSUE(handle, to_dense, call);
}

EXPORT int cusparseDenseToSparse_bufferSize(SparseHandle *handle, DenseMatrix *matA,
                                            SparseMatrix *matB, int /* alg */, size_t *bufferSize) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(prepare_dense(&(DenseConversion){}, handle, matB, matA, false, nullptr),
                       GIVE(bufferSize, WORKSPACE_BYTES));
}

EXPORT int cusparseDenseToSparse_analysis(SparseHandle *handle, DenseMatrix *matA,
                                          SparseMatrix *matB, int /* alg */, void *buffer) {
  LIBRARY_CALL(__func__);
  DenseConversion call;
  int status = prepare_dense(&call, handle, matB, matA, false, buffer);
  if (status) return status;
  call.count = &matB->count;
  return ISSUE_AND_WAIT(handle, from_dense, call);
}

EXPORT int cusparseDenseToSparse_convert(SparseHandle *handle, DenseMatrix *matA,
                                         SparseMatrix *matB, int /* alg */, void *buffer) {
  LIBRARY_CALL(__func__);
  DenseConversion call;
  return prepare_dense(&call, handle, matB, matA, false, buffer) ?: ISSUE(handle, from_dense, call);
}
