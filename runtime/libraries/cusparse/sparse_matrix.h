// A sparse matrix as a program describes it, and the list of entries that every format comes to.
// cuSOLVER's sparse solvers use these too.
#pragma once

#include "runtime/libraries/indices.h"
#include "runtime/libraries/library.h"

typedef enum SparseFormat { CSR = 1, CSC = 2, COO = 3 } SparseFormat;

// An array with no name is absent: it is read as zeros, and not written.
typedef struct NamedArray {
  const char *name;
  const void *pointer;
} NamedArray;

#define ARRAY(argument) ((NamedArray){#argument, argument})

// A sparse vector is a COO matrix of one row, with no array of rows.
typedef struct SparseMatrix {
  SparseFormat format;
  int64_t rows, columns, count;
  int base;
  DataType index_type;
  // The first holds offsets in CSR, and the second does in CSC. Otherwise they hold indices.
  NamedArray row_array, column_array;
  DataType value_type;
  NamedArray values;
  bool is_on_host;
  int fill_mode, diagonal_type; // 1 for the upper triangle, and for a diagonal of ones
  int batch_count;
  int64_t offsets_stride, entries_stride, item;
} SparseMatrix;

// What cusparseMatDescr_t points to.
typedef struct MatDescr {
  int type, fill_mode, diagonal_type, base;
} MatDescr;

extern const HandleType MAT_DESCR;

// Returns a status, which cuSPARSE and cuSOLVER number alike. Takes the base from the descriptor.
int sparse_check_legacy(SparseMatrix *matrix, const MatDescr *descrA);

SparseMatrix sparse_transposed(SparseMatrix matrix);
// A vector of the values of its first entries.
Matrix sparse_values(const SparseMatrix *matrix, int64_t count);

// Entry k is at (rows[k], columns[k]), counted from 0. The arrays are in scratch memory.
typedef struct Entries {
  int64_t count;
  int64_t *rows, *columns;
} Entries;

Entries entries_create(Computation *run, int64_t count);
Entries entries_transposed(Entries entries);

// In the order in which they are stored. They may be fewer than its count, if its offsets end
// early. False after a finding.
bool sparse_read(Computation *run, const SparseMatrix *matrix, Entries *entries);

// Stores the entries in the order that the format asks for, and returns that order as
// entries_order does; or null after a finding.
int64_t *sparse_write(Computation *run, SparseMatrix matrix, Entries entries);
// Writes element order[k] of `from`, which has its data, to element k of `to`. They may be one.
void write_in_order(Computation *run, Matrix to, Matrix from, const int64_t *order);

// The entries' numbers, sorted by row and then by column. Equal ones keep their order.
int64_t *entries_order(Computation *run, Entries entries);
// Where each row starts in that order, and last of all the count.
int64_t *entries_row_starts(Computation *run, Entries entries, int64_t row_count);

// The elements of a matrix that has its data, row after row, in scratch memory.
Number *as_numbers(Computation *run, const Matrix *matrix, bool is_conjugated);
