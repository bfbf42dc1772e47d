// What cuSOLVER's sparse functions share. Each waits for its stream, and those that end in Host
// differ from the others only in where their arrays are.
#pragma once

#include "runtime/libraries/cusolver/band.h"
#include "runtime/libraries/cusolver/handle.h"

// Made from the parameters csrRowPtrA and csrColIndA.
#define GIVEN_CSR(m, n, nnz, on_host, ...)                                                         \
  ((SparseMatrix){CSR, m, n, nnz, .index_type = CUDA_R_32I, ARRAY(csrRowPtrA), ARRAY(csrColIndA),  \
                  .is_on_host = on_host, __VA_ARGS__})

static inline Matrix given_vector(NamedArray array, DataType type, int64_t length, bool on_host) {
  Matrix result = vector(array.name, array.pointer, type, length, 1);
  result.may_be_on_host = on_host;
  return result;
}

// Refuses an array that is to be on the host, after a finding, if it is on the device.
static inline int check_place(const char *name, const void *pointer, bool on_host) {
  return !on_host || library_host_can_use(name, pointer) ? SUCCESS : INVALID_VALUE;
}

static inline int check_vector(Matrix vector) {
  return check_place(vector.name, vector.pointer, vector.may_be_on_host);
}

// Takes the matrix's base from the descriptor.
static inline int check_csr(const SolverHandle *handle, SparseMatrix *a, const MatDescr *descrA) {
  return FIRST_FAILURE(KNOWN_OR(NOT_INITIALIZED, handle, SPARSE_SOLVER),
                       sparse_check_legacy(a, descrA),
                       check_place(a->row_array.name, a->row_array.pointer, a->is_on_host),
                       check_place(a->column_array.name, a->column_array.pointer, a->is_on_host),
                       check_place(a->values.name, a->values.pointer, a->is_on_host));
}

// cusim needs no workspace, but a program may take a size of 0 for a failure.
enum { SPARSE_WORKSPACE_BYTES = 16 };
