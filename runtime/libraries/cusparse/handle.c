// cuSPARSE's handle, its statuses' names, and the matrix descriptor of its older functions.
#include "runtime/libraries/cusparse/handle.h"

#include "interp/base/containers.h"

const HandleType SPARSE_HANDLE = {sizeof(SparseHandle)}, MAT_DESCR = {sizeof(MatDescr)};

CREATE_AND_DESTROY(cusparseCreate, cusparseDestroy, SPARSE_HANDLE)
CREATE_AND_DESTROY(cusparseCreateMatDescr, cusparseDestroyMatDescr, MAT_DESCR)

// That of CUDA 13.0, by libraryPropertyType.
static const int VERSION[] = {12, 6, 3};

EXPORT int cusparseGetVersion(SparseHandle *, int *version) {
  LIBRARY_CALL(__func__);
  return GIVE(version, VERSION[0] * 1000 + VERSION[1] * 100 + VERSION[2]);
}

EXPORT int cusparseGetProperty(unsigned type, int *value) {
  LIBRARY_CALL(__func__);
  return REQUIRE(type <= PATCH_LEVEL) ?: GIVE(value, VERSION[type]);
}

static const char *const STATUSES[][2] = {
    {"CUSPARSE_STATUS_SUCCESS", "success"},
    {"CUSPARSE_STATUS_NOT_INITIALIZED", "initialization error"},
    {"CUSPARSE_STATUS_ALLOC_FAILED", "out of memory"},
    {"CUSPARSE_STATUS_INVALID_VALUE", "invalid value"},
    {"CUSPARSE_STATUS_ARCH_MISMATCH", "architecture mismatch"},
    {"CUSPARSE_STATUS_MAPPING_ERROR", "texture memory mapping error"},
    {"CUSPARSE_STATUS_EXECUTION_FAILED", "kernel launch failure"},
    {"CUSPARSE_STATUS_INTERNAL_ERROR", "internal error"},
    {"CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED", "matrix type not supported"},
    {"CUSPARSE_STATUS_ZERO_PIVOT", "zero pivot"},
    {"CUSPARSE_STATUS_NOT_SUPPORTED", "operation not supported"},
    {"CUSPARSE_STATUS_INSUFFICIENT_RESOURCES", "insufficient resources"}};

static const char *describe(unsigned status, bool in_words) {
  return status < COUNT_OF(STATUSES) ? STATUSES[status][in_words] : "unrecognized error code";
}

EXPORT const char *cusparseGetErrorName(unsigned status) { return describe(status, false); }
EXPORT const char *cusparseGetErrorString(unsigned status) { return describe(status, true); }

EXPORT int cusparseSetStream(SparseHandle *handle, cudaStream_t streamId) {
  LIBRARY_CALL(__func__);
  return KNOWN(handle, SPARSE_HANDLE) ?: (handle->stream = streamId, SUCCESS);
}

EXPORT int cusparseGetStream(SparseHandle *handle, cudaStream_t *streamId) {
  LIBRARY_CALL(__func__);
  return KNOWN(handle, SPARSE_HANDLE) ?: GIVE(streamId, handle->stream);
}

EXPORT int cusparseSetPointerMode(SparseHandle *handle, int mode) {
  LIBRARY_CALL(__func__);
  return KNOWN(handle, SPARSE_HANDLE) ?: CHOOSE(handle->pointer_mode, mode, 2);
}

EXPORT int cusparseGetPointerMode(SparseHandle *handle, int *mode) {
  LIBRARY_CALL(__func__);
  return KNOWN(handle, SPARSE_HANDLE) ?: GIVE(mode, handle->pointer_mode);
}

#define MAT_DESCR_FIELD(Name, field, count)                                                        \
  EXPORT int cusparseSetMat##Name(MatDescr *descrA, int field) {                                   \
    LIBRARY_CALL(__func__);                                                                        \
    return KNOWN_OR(NOT_INITIALIZED, descrA, MAT_DESCR) ?: CHOOSE(descrA->field, field, count);    \
  }                                                                                                \
  EXPORT int cusparseGetMat##Name(const MatDescr *descrA) { return descrA->field; }

MAT_DESCR_FIELD(Type, type, 4)
MAT_DESCR_FIELD(FillMode, fill_mode, 2)
MAT_DESCR_FIELD(DiagType, diagonal_type, 2)
MAT_DESCR_FIELD(IndexBase, base, 2)

int sparse_check_legacy(SparseMatrix *matrix, const MatDescr *descrA) {
  int status = KNOWN(descrA, MAT_DESCR);
  if (status) return status;
  if (descrA->type != 0)
    return library_refuse(MATRIX_TYPE_NOT_SUPPORTED, "descrA's matrix type is not the general one");
  if (matrix->rows < 0 || matrix->columns < 0 || matrix->count < 0)
    return library_refuse(INVALID_VALUE, "a dimension or nnz is negative");
  matrix->base = descrA->base;
  return SUCCESS;
}

int sparse_check_legacy_handle(const SparseHandle *handle) {
  return KNOWN_OR(NOT_INITIALIZED, handle, SPARSE_HANDLE);
}

int sparse_check_operation(SparseOperation op) {
  return op <= CONJUGATE_TRANSPOSE ? SUCCESS
                                   : library_refuse(INVALID_VALUE, "%d is not an operation", op);
}

int sparse_take_scalar(const SparseHandle *handle, Scalar *scalar, const char *name,
                       const void *pointer, DataType type) {
  if (!pointer) return library_refuse(INVALID_VALUE, "%s is null", name);
  return scalar_take(scalar, name, pointer, type, handle->pointer_mode) ? SUCCESS : INVALID_VALUE;
}

void sparse_use_workspace(Computation *run, NamedArray buffer) {
  Matrix bytes = vector(buffer.name, buffer.pointer, CUDA_R_8U, WORKSPACE_BYTES, 1);
  if (buffer.pointer) matrix_use(run, &bytes, WRITTEN);
  computation_next_step(run);
}

void sparse_give_count(Computation *run, int64_t *place, int64_t count) {
  Matrix result = vector("nnz", place, CUDA_R_64I, 1, 1);
  result.may_be_on_host = true;
  indices_write(run, result, 0, &count);
}
