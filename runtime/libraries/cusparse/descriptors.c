// The descriptors of cuSPARSE's generic API: sparse and dense, matrices and vectors. They only hold
// sizes and pointers, and any pointer may be null until a call needs it.
#include "runtime/libraries/cusparse/handle.h"

#include "interp/base/text.h"

#include <stdio.h>

const HandleType SPARSE_MATRIX = {sizeof(SparseMatrix)}, SPARSE_VECTOR = {sizeof(SparseMatrix)},
                 DENSE_MATRIX = {sizeof(DenseMatrix)}, DENSE_VECTOR = {sizeof(DenseMatrix)};

DESTROYER(cusparseDestroySpMat, SPARSE_MATRIX)
DESTROYER(cusparseDestroySpVec, SPARSE_VECTOR)
DESTROYER(cusparseDestroyDnMat, DENSE_MATRIX)
DESTROYER(cusparseDestroyDnVec, DENSE_VECTOR)

enum { INDEX_16U = 1, INDEX_32I, INDEX_64I };
enum { ORDER_COLUMN = 1, ORDER_ROW };

static void name_array(NamedArray *array, const char *owner) {
  if (!array->name) return;
  char name[64];
  snprintf(name, sizeof name, "%s of %s", array->name, owner);
  array->name = intern_string(name);
}

SparseMatrix sparse_argument(const char *name, const SparseMatrix *matrix, SparseOperation op) {
  SparseMatrix named = op == AS_IT_IS ? *matrix : sparse_transposed(*matrix);
  name_array(&named.row_array, name);
  name_array(&named.column_array, name);
  name_array(&named.values, name);
  return named;
}

Matrix dense_argument(const char *name, const DenseMatrix *dense, SparseOperation op) {
  Matrix named = op == AS_IT_IS ? dense->matrix : transposed(dense->matrix);
  named.name = name;
  return named;
}

static int check_type(DataType valueType) {
  return type_bytes(valueType) ? SUCCESS
                               : library_refuse(INVALID_VALUE, "valueType is not a known type");
}

static int create_sparse(SparseMatrix **descr, const HandleType *kind, SparseMatrix matrix,
                         int offsets_type, int idxType) {
  int64_t rows = matrix.rows, cols = matrix.columns, nnz = matrix.count;
  int idxBase = matrix.base;
  int status = FIRST_FAILURE(REQUIRE(descr != nullptr), REQUIRE(rows >= 0 && cols >= 0 && nnz >= 0),
                             REQUIRE(idxBase == 0 || idxBase == 1), check_type(matrix.value_type));
  if (status) return status;
  if (nnz > (__int128)rows * cols)
    return library_refuse(INVALID_VALUE, "nnz is more than the count of all its elements");
  if (idxType < INDEX_16U || idxType > INDEX_64I)
    return library_refuse(INVALID_VALUE, "%d is not a type of index", idxType);
  if (offsets_type != idxType || idxType == INDEX_16U)
    return library_refuse(NOT_SUPPORTED, "offsets and indices must both have 32 bits, or both 64");
  int64_t most = (idxType == INDEX_32I ? INT32_MAX : INT64_MAX - 1) - idxBase;
  if (rows > most || cols > most || nnz > most)
    return library_refuse(INVALID_VALUE, "a size is too large for the type of the indices");
  matrix.index_type = idxType == INDEX_32I ? CUDA_R_32I : CUDA_R_64I;
  matrix.batch_count = 1;
  *(*descr = library_create(kind)) = matrix;
  return SUCCESS;
}

static int check_format(const SparseMatrix *spMatDescr, SparseFormat format) {
  return FIRST_FAILURE(KNOWN(spMatDescr, SPARSE_MATRIX),
                       spMatDescr->format == format
                           ? SUCCESS
                           : library_refuse(INVALID_VALUE, "spMatDescr has another format"));
}

// What the getters of all formats give.
static int get_sparse(const SparseMatrix *matrix, int64_t *nnz, const void **values, int *idxType,
                      int *idxBase, DataType *valueType) {
  return FIRST_FAILURE(GIVE(nnz, matrix->count), GIVE(values, matrix->values.pointer),
                       GIVE(idxType, matrix->index_type == CUDA_R_32I ? INDEX_32I : INDEX_64I),
                       GIVE(idxBase, matrix->base), GIVE(valueType, matrix->value_type));
}

static int get_pattern(const SparseMatrix *matrix, int64_t *rows, int64_t *cols,
                       const void **row_array, const void **column_array) {
  return FIRST_FAILURE(GIVE(rows, matrix->rows), GIVE(cols, matrix->columns),
                       GIVE(row_array, matrix->row_array.pointer),
                       GIVE(column_array, matrix->column_array.pointer));
}

static int set_pointers(SparseMatrix *matrix, const void *row_array, const void *column_array,
                        const void *values) {
  matrix->row_array.pointer = row_array;
  matrix->column_array.pointer = column_array;
  matrix->values.pointer = values;
  return SUCCESS;
}

static int create_dense(DenseMatrix **descr, const HandleType *kind, int64_t rows, int64_t cols,
                        int64_t ld, const void *values, DataType valueType, int order) {
  int status =
      FIRST_FAILURE(REQUIRE(descr != nullptr), REQUIRE(rows >= 0 && cols >= 0),
                    REQUIRE(order == ORDER_COLUMN || order == ORDER_ROW), check_type(valueType),
                    order == ORDER_ROW ? REQUIRE(ld >= cols) : REQUIRE(ld >= rows));
  if (status) return status;
  Matrix matrix = order == ORDER_ROW
                      ? transposed(column_major(nullptr, values, valueType, cols, rows, ld))
                      : column_major(nullptr, values, valueType, rows, cols, ld);
  *(*descr = library_create(kind)) = (DenseMatrix){matrix, order, .batch_count = 1};
  return SUCCESS;
}

static int64_t leading_dimension(const DenseMatrix *dense) {
  return dense->order == ORDER_ROW ? dense->matrix.row_step : dense->matrix.column_step;
}

// The macros from here on define a function or its twin for constant data, as `Const` is empty or
// not. CSR and CSC differ in which of their first two arrays is that of the rows.
#define COMPRESSED(Const, Name, format, offsets, indices, values, row_array, column_array)         \
  EXPORT int cusparseCreate##Const##Name(SparseMatrix **spMatDescr, int64_t rows, int64_t cols,    \
                                         int64_t nnz, void *offsets, void *indices, void *values,  \
                                         int offsetsType, int idxType, int idxBase,                \
                                         DataType valueType) {                                     \
    LIBRARY_CALL(__func__);                                                                        \
    return create_sparse(spMatDescr, &SPARSE_MATRIX,                                               \
                         (SparseMatrix){format, rows, cols, nnz, .base = idxBase, 0,               \
                                        ARRAY(row_array), ARRAY(column_array), valueType,          \
                                        ARRAY(values)},                                            \
                         offsetsType, idxType);                                                    \
  }                                                                                                \
  EXPORT int cusparse##Const##Name##Get(SparseMatrix *spMatDescr, int64_t *rows, int64_t *cols,    \
                                        int64_t *nnz, const void **offsets, const void **indices,  \
                                        const void **values, int *offsetsType, int *idxType,       \
                                        int *idxBase, DataType *valueType) {                       \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(check_format(spMatDescr, format),                                         \
                         get_pattern(spMatDescr, rows, cols, row_array, column_array),             \
                         get_sparse(spMatDescr, nnz, values, idxType, idxBase, valueType),         \
                         GIVE(offsetsType, *idxType));                                             \
  }

#define COORDINATES(Const)                                                                         \
  EXPORT int cusparseCreate##Const##Coo(                                                           \
      SparseMatrix **spMatDescr, int64_t rows, int64_t cols, int64_t nnz, void *cooRowInd,         \
      void *cooColInd, void *cooValues, int idxType, int idxBase, DataType valueType) {            \
    LIBRARY_CALL(__func__);                                                                        \
    return create_sparse(spMatDescr, &SPARSE_MATRIX,                                               \
                         (SparseMatrix){COO, rows, cols, nnz, idxBase,                             \
                                        .row_array = ARRAY(cooRowInd), ARRAY(cooColInd),           \
                                        valueType, ARRAY(cooValues)},                              \
                         idxType, idxType);                                                        \
  }                                                                                                \
  EXPORT int cusparse##Const##CooGet(SparseMatrix *spMatDescr, int64_t *rows, int64_t *cols,       \
                                     int64_t *nnz, const void **cooRowInd, const void **cooColInd, \
                                     const void **cooValues, int *idxType, int *idxBase,           \
                                     DataType *valueType) {                                        \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(check_format(spMatDescr, COO),                                            \
                         get_pattern(spMatDescr, rows, cols, cooRowInd, cooColInd),                \
                         get_sparse(spMatDescr, nnz, cooValues, idxType, idxBase, valueType));     \
  }

#define VECTORS(Const)                                                                             \
  EXPORT int cusparseCreate##Const##SpVec(SparseMatrix **spVecDescr, int64_t size, int64_t nnz,    \
                                          void *indices, void *values, int idxType, int idxBase,   \
                                          DataType valueType) {                                    \
    LIBRARY_CALL(__func__);                                                                        \
    return create_sparse(spVecDescr, &SPARSE_VECTOR,                                               \
                         (SparseMatrix){COO, 1, size, nnz, idxBase,                                \
                                        .column_array = ARRAY(indices), valueType, ARRAY(values)}, \
                         idxType, idxType);                                                        \
  }                                                                                                \
  EXPORT int cusparse##Const##SpVecGet(SparseMatrix *spVecDescr, int64_t *size, int64_t *nnz,      \
                                       const void **indices, const void **values, int *idxType,    \
                                       int *idxBase, DataType *valueType) {                        \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(KNOWN(spVecDescr, SPARSE_VECTOR), GIVE(size, spVecDescr->columns),        \
                         GIVE(indices, spVecDescr->column_array.pointer),                          \
                         get_sparse(spVecDescr, nnz, values, idxType, idxBase, valueType));        \
  }                                                                                                \
  EXPORT int cusparseCreate##Const##DnVec(DenseMatrix **dnVecDescr, int64_t size, void *values,    \
                                          DataType valueType) {                                    \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(REQUIRE(size >= 0), create_dense(dnVecDescr, &DENSE_VECTOR, size, 1,      \
                                                          size, values, valueType, ORDER_COLUMN)); \
  }                                                                                                \
  EXPORT int cusparse##Const##DnVecGet(DenseMatrix *dnVecDescr, int64_t *size,                     \
                                       const void **values, DataType *valueType) {                 \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(KNOWN(dnVecDescr, DENSE_VECTOR), GIVE(size, dnVecDescr->matrix.rows),     \
                         GIVE(values, dnVecDescr->matrix.pointer),                                 \
                         GIVE(valueType, dnVecDescr->matrix.type));                                \
  }

#define DENSE(Const)                                                                               \
  EXPORT int cusparseCreate##Const##DnMat(DenseMatrix **dnMatDescr, int64_t rows, int64_t cols,    \
                                          int64_t ld, void *values, DataType valueType,            \
                                          int order) {                                             \
    LIBRARY_CALL(__func__);                                                                        \
    return create_dense(dnMatDescr, &DENSE_MATRIX, rows, cols, ld, values, valueType, order);      \
  }                                                                                                \
  EXPORT int cusparse##Const##DnMatGet(DenseMatrix *dnMatDescr, int64_t *rows, int64_t *cols,      \
                                       int64_t *ld, const void **values, DataType *type,           \
                                       int *order) {                                               \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(KNOWN(dnMatDescr, DENSE_MATRIX), GIVE(rows, dnMatDescr->matrix.rows),     \
                         GIVE(cols, dnMatDescr->matrix.columns),                                   \
                         GIVE(ld, leading_dimension(dnMatDescr)),                                  \
                         GIVE(values, dnMatDescr->matrix.pointer),                                 \
                         GIVE(type, dnMatDescr->matrix.type), GIVE(order, dnMatDescr->order));     \
  }

#define WITH_ITS_TWIN(define, ...)                                                                 \
  define(__VA_OPT__(, __VA_ARGS__)) define(Const __VA_OPT__(, __VA_ARGS__))

WITH_ITS_TWIN(COMPRESSED, Csr, CSR, csrRowOffsets, csrColInd, csrValues, csrRowOffsets, csrColInd)
WITH_ITS_TWIN(COMPRESSED, Csc, CSC, cscColOffsets, cscRowInd, cscValues, cscRowInd, cscColOffsets)
WITH_ITS_TWIN(COORDINATES)
WITH_ITS_TWIN(VECTORS)
WITH_ITS_TWIN(DENSE)

#define GETTER(function, Descriptor, kind, Type, field)                                            \
  EXPORT int function(const Descriptor *descr, Type *result) {                                     \
    LIBRARY_CALL(__func__);                                                                        \
    return KNOWN(descr, kind) ?: GIVE(result, descr->field);                                       \
  }

#define VALUES(Name, Descriptor, kind, field)                                                      \
  GETTER(cusparse##Name##GetValues, Descriptor, kind, const void *, field.pointer)                 \
  GETTER(cusparseConst##Name##GetValues, Descriptor, kind, const void *, field.pointer)            \
  EXPORT int cusparse##Name##SetValues(Descriptor *descr, void *pointer) {                         \
    LIBRARY_CALL(__func__);                                                                        \
    return KNOWN(descr, kind) ?: (descr->field.pointer = pointer, SUCCESS);                        \
  }

VALUES(SpMat, SparseMatrix, SPARSE_MATRIX, values)
VALUES(SpVec, SparseMatrix, SPARSE_VECTOR, values)
VALUES(DnMat, DenseMatrix, DENSE_MATRIX, matrix)
VALUES(DnVec, DenseMatrix, DENSE_VECTOR, matrix)
GETTER(cusparseSpMatGetFormat, SparseMatrix, SPARSE_MATRIX, SparseFormat, format)
GETTER(cusparseSpMatGetIndexBase, SparseMatrix, SPARSE_MATRIX, int, base)
GETTER(cusparseSpVecGetIndexBase, SparseMatrix, SPARSE_VECTOR, int, base)
GETTER(cusparseSpMatGetStridedBatch, SparseMatrix, SPARSE_MATRIX, int, batch_count)

EXPORT int cusparseSpMatGetSize(const SparseMatrix *spMatDescr, int64_t *rows, int64_t *cols,
                                int64_t *nnz) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(KNOWN(spMatDescr, SPARSE_MATRIX), GIVE(rows, spMatDescr->rows),
                       GIVE(cols, spMatDescr->columns), GIVE(nnz, spMatDescr->count));
}

EXPORT int cusparseCsrSetPointers(SparseMatrix *descr, void *offsets, void *columns, void *values) {
  LIBRARY_CALL(__func__);
  return check_format(descr, CSR) ?: set_pointers(descr, offsets, columns, values);
}

EXPORT int cusparseCscSetPointers(SparseMatrix *descr, void *offsets, void *rows, void *values) {
  LIBRARY_CALL(__func__);
  return check_format(descr, CSC) ?: set_pointers(descr, rows, offsets, values);
}

EXPORT int cusparseCooSetPointers(SparseMatrix *descr, void *rows, void *columns, void *values) {
  LIBRARY_CALL(__func__);
  return check_format(descr, COO) ?: set_pointers(descr, rows, columns, values);
}

static int check_attribute(const SparseMatrix *spMatDescr, unsigned attribute, const int *data,
                           size_t dataSize) {
  return FIRST_FAILURE(KNOWN(spMatDescr, SPARSE_MATRIX), REQUIRE(attribute <= 1),
                       REQUIRE(data != nullptr), REQUIRE(dataSize == sizeof(int)));
}

EXPORT int cusparseSpMatSetAttribute(SparseMatrix *descr, unsigned attribute, const int *data,
                                     size_t dataSize) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(check_attribute(descr, attribute, data, dataSize),
                       CHOOSE(*(attribute ? &descr->diagonal_type : &descr->fill_mode), *data, 2));
}

EXPORT int cusparseSpMatGetAttribute(const SparseMatrix *descr, unsigned attribute, int *data,
                                     size_t dataSize) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(check_attribute(descr, attribute, data, dataSize),
                       GIVE(data, attribute ? descr->diagonal_type : descr->fill_mode));
}

// With a stride of 0, the items of a batch share the array.
static int check_batch(int batchCount, int64_t stride, __int128 length) {
  if (stride && stride < length)
    return library_refuse(INVALID_VALUE, "a stride of %ld makes the items overlap", stride);
  return REQUIRE(batchCount > 0);
}

static int set_batch(SparseMatrix *matrix, int count, int64_t offsets_stride,
                     int64_t entries_stride) {
  int64_t offset_count = (matrix->format == CSC ? matrix->columns : matrix->rows) + 1;
  int status = FIRST_FAILURE(check_batch(count, offsets_stride, offset_count),
                             check_batch(count, entries_stride, matrix->count));
  if (status) return status;
  matrix->batch_count = count;
  matrix->offsets_stride = offsets_stride;
  matrix->entries_stride = entries_stride;
  return SUCCESS;
}

EXPORT int cusparseCsrSetStridedBatch(SparseMatrix *spMatDescr, int batchCount,
                                      int64_t offsetsStride, int64_t entriesStride) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(KNOWN(spMatDescr, SPARSE_MATRIX),
                       check_format(spMatDescr, spMatDescr->format == CSC ? CSC : CSR),
                       set_batch(spMatDescr, batchCount, offsetsStride, entriesStride));
}

EXPORT int cusparseCooSetStridedBatch(SparseMatrix *spMatDescr, int batchCount, int64_t stride) {
  LIBRARY_CALL(__func__);
  return check_format(spMatDescr, COO) ?: set_batch(spMatDescr, batchCount, 0, stride);
}

EXPORT int cusparseDnMatSetStridedBatch(DenseMatrix *dnMatDescr, int batchCount, int64_t stride) {
  LIBRARY_CALL(__func__);
  int status = KNOWN(dnMatDescr, DENSE_MATRIX);
  if (status) return status;
  const Matrix *matrix = &dnMatDescr->matrix;
  __int128 lines = dnMatDescr->order == ORDER_ROW ? matrix->rows : matrix->columns;
  status = check_batch(batchCount, stride, lines * leading_dimension(dnMatDescr));
  if (status) return status;
  dnMatDescr->batch_count = batchCount;
  dnMatDescr->batch_stride = stride;
  return SUCCESS;
}

EXPORT int cusparseDnMatGetStridedBatch(const DenseMatrix *dnMatDescr, int *batchCount,
                                        int64_t *batchStride) {
  LIBRARY_CALL(__func__);
  return FIRST_FAILURE(KNOWN(dnMatDescr, DENSE_MATRIX), GIVE(batchCount, dnMatDescr->batch_count),
                       GIVE(batchStride, dnMatDescr->batch_stride));
}
