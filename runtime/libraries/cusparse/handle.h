// What cuSPARSE's functions share: statuses, the handle, and the descriptors of the generic API.
#pragma once

#include "runtime/libraries/checks.h"
#include "runtime/libraries/cusparse/sparse_matrix.h"

enum {
  SUCCESS = 0,
  NOT_INITIALIZED = 1,
  INVALID_VALUE = 3,
  EXECUTION_FAILED = 6,
  MATRIX_TYPE_NOT_SUPPORTED = 8,
  ZERO_PIVOT = 9,
  NOT_SUPPORTED = 10,
};

typedef enum SparseOperation { AS_IT_IS, TRANSPOSE, CONJUGATE_TRANSPOSE } SparseOperation;

typedef struct SparseHandle {
  cudaStream_t stream;
  int pointer_mode; // 1 if scalars are on the device
} SparseHandle;

// A dense vector is a matrix of one column.
typedef struct DenseMatrix {
  Matrix matrix;
  int order, batch_count;
  int64_t batch_stride;
} DenseMatrix;

extern const HandleType SPARSE_HANDLE, SPARSE_MATRIX, SPARSE_VECTOR, DENSE_MATRIX, DENSE_VECTOR;

// These take a descriptor that has been checked, and name it for findings.
SparseMatrix sparse_argument(const char *name, const SparseMatrix *matrix, SparseOperation op);
Matrix dense_argument(const char *name, const DenseMatrix *dense, SparseOperation op);

// The functions that came before the generic API have another status for a bad handle.
int sparse_check_legacy_handle(const SparseHandle *handle);
int sparse_check_operation(SparseOperation op);
int sparse_take_scalar(const SparseHandle *handle, Scalar *scalar, const char *name,
                       const void *pointer, DataType type);

// cusim needs no workspace. It asks for a small one and counts it as written, so that one that is
// freed or shared between streams is noticed. A null one is let pass, since a GPU may need none.
enum { WORKSPACE_BYTES = 16 };
void sparse_use_workspace(Computation *run, NamedArray buffer);

// Stores a count of entries in a descriptor on the host, for a call that waits for it.
void sparse_give_count(Computation *run, int64_t *place, int64_t count);
