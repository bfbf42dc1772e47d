// Reads and writes the patterns of sparse matrices. CSC is handled as the transpose of CSR.
#include "runtime/libraries/cusparse/sparse_matrix.h"

#include "interp/base/text.h"
#include "interp/run/run.h"

#include <stdlib.h>

SparseMatrix sparse_transposed(SparseMatrix matrix) {
  SparseMatrix turned = matrix;
  if (matrix.format != COO) turned.format = matrix.format == CSR ? CSC : CSR;
  turned.rows = matrix.columns;
  turned.columns = matrix.rows;
  turned.row_array = matrix.column_array;
  turned.column_array = matrix.row_array;
  turned.fill_mode = !matrix.fill_mode;
  return turned;
}

static Matrix as_vector(const SparseMatrix *matrix, NamedArray array, DataType type, int64_t length,
                        int64_t stride) {
  Matrix result = vector(array.name, array.pointer, type, length, 1);
  result.may_be_on_host = matrix->is_on_host;
  return batch_item(nullptr, result, (Batching){.stride = stride}, matrix->item);
}

Matrix sparse_values(const SparseMatrix *matrix, int64_t count) {
  return as_vector(matrix, matrix->values, matrix->value_type, count, matrix->entries_stride);
}

static Matrix indices_of(const SparseMatrix *matrix, NamedArray array) {
  return as_vector(matrix, array, matrix->index_type, matrix->count, matrix->entries_stride);
}

static Matrix offsets_of(const SparseMatrix *csr) {
  return as_vector(csr, csr->row_array, csr->index_type, csr->rows + 1, csr->offsets_stride);
}

Entries entries_create(Computation *run, int64_t count) {
  return (Entries){count, computation_scratch(run, count, sizeof(int64_t)),
                   computation_scratch(run, count, sizeof(int64_t))};
}

Entries entries_transposed(Entries entries) {
  return (Entries){entries.count, entries.columns, entries.rows};
}

static int64_t *read_indices(Computation *run, const SparseMatrix *matrix, NamedArray array,
                             int64_t limit) {
  if (run->error) return nullptr;
  if (!array.name) return computation_scratch(run, matrix->count, sizeof(int64_t));
  return indices_read(run, indices_of(matrix, array), matrix->base, limit);
}

// Programs that give too large an nnz are known to work on a GPU, so that is only a warning.
static void check_span(Computation *run, const SparseMatrix *csr, int64_t first, int64_t last) {
  if (!first && (last == csr->count || !run_options()->checks)) return;
  Finding finding = {.kind = FINDING_FAILED_CALL,
                     .warning = !first,
                     .location = host_stack_locate(run->issued_at),
                     .message = format_string(
                         "%s reads argument %s, which runs from %ld to %ld and not from %d to %ld",
                         run->name, csr->row_array.name, first + csr->base, last + csr->base,
                         csr->base, csr->count + csr->base),
                     .advice = "offsets start at the index base, and end nnz above it"};
  if (finding.warning)
    finding_report(&finding);
  else
    computation_fail(run, cudaErrorLaunchFailure, finding);
}

// A matrix with no entries needs no offsets.
static void read_compressed(Computation *run, SparseMatrix csr, Entries *entries) {
  if (!csr.count) csr.rows = 0;
  const int64_t *offsets = csr.count ? indices_read(run, offsets_of(&csr), csr.base, csr.count + 1)
                                     : (const int64_t[]){0};
  if (!offsets || !indices_ascend(run, csr.row_array.name, offsets, 0, csr.rows + 1)) return;
  check_span(run, &csr, offsets[0], offsets[csr.rows]);
  entries->count = csr.count = offsets[csr.rows];
  entries->columns = read_indices(run, &csr, csr.column_array, csr.columns);
  if (run->error) return;
  entries->rows = computation_scratch(run, csr.count, sizeof *entries->rows);
  for (int64_t row = 0; row < csr.rows; row++)
    for (int64_t k = offsets[row]; k < offsets[row + 1]; k++) entries->rows[k] = row;
}

bool sparse_read(Computation *run, const SparseMatrix *matrix, Entries *entries) {
  *entries = (Entries){.count = matrix->count};
  if (matrix->format == COO) {
    entries->rows = read_indices(run, matrix, matrix->row_array, matrix->rows);
    entries->columns = read_indices(run, matrix, matrix->column_array, matrix->columns);
  } else if (matrix->format == CSR) {
    read_compressed(run, *matrix, entries);
  } else {
    read_compressed(run, sparse_transposed(*matrix), entries);
    *entries = entries_transposed(*entries);
  }
  return !run->error;
}

int64_t *sparse_write(Computation *run, SparseMatrix matrix, Entries entries) {
  if (matrix.format == CSC)
    return sparse_write(run, sparse_transposed(matrix), entries_transposed(entries));
  matrix.count = entries.count;
  int64_t *order = entries_order(run, entries);
  Entries sorted = entries_create(run, entries.count);
  for (int64_t k = 0; k < entries.count; k++) {
    sorted.rows[k] = entries.rows[order[k]];
    sorted.columns[k] = entries.columns[order[k]];
  }
  if (matrix.row_array.name && matrix.format == CSR)
    indices_write(run, offsets_of(&matrix), matrix.base,
                  entries_row_starts(run, entries, matrix.rows));
  else if (matrix.row_array.name)
    indices_write(run, indices_of(&matrix, matrix.row_array), matrix.base, sorted.rows);
  if (matrix.column_array.name)
    indices_write(run, indices_of(&matrix, matrix.column_array), matrix.base, sorted.columns);
  return run->error ? nullptr : order;
}

void write_in_order(Computation *run, Matrix to, Matrix from, const int64_t *order) {
  if (!matrix_use(run, &to, WRITTEN)) return;
  Matrix sorted = matrix_scratch(run, to.type, to.rows, 1);
  for (int64_t k = 0; k < to.rows; k++)
    convert_numbers(to.type, matrix_at(&sorted, k, 0), from.type, matrix_at(&from, order[k], 0), 1);
  matrix_copy(&to, &sorted);
}

static int compare_entries(const void *first, const void *second, void *context) {
  const Entries *entries = context;
  int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
  int64_t difference =
      entries->rows[a] - entries->rows[b] ?: entries->columns[a] - entries->columns[b] ?: a - b;
  return (difference > 0) - (difference < 0);
}

int64_t *entries_order(Computation *run, Entries entries) {
  int64_t *order = computation_scratch(run, entries.count, sizeof *order);
  bool is_sorted = true;
  for (int64_t k = 1; k < entries.count; k++) {
    order[k] = k;
    is_sorted &= compare_entries(&order[k - 1], &order[k], &entries) < 0;
  }
  if (!is_sorted) qsort_r(order, entries.count, sizeof *order, compare_entries, &entries);
  return order;
}

int64_t *entries_row_starts(Computation *run, Entries entries, int64_t row_count) {
  int64_t *starts = computation_scratch(run, row_count + 1, sizeof *starts);
  for (int64_t k = 0; k < entries.count; k++) starts[entries.rows[k] + 1]++;
  for (int64_t row = 0; row < row_count; row++) starts[row + 1] += starts[row];
  return starts;
}

Number *as_numbers(Computation *run, const Matrix *matrix, bool is_conjugated) {
  Number *copy = computation_scratch(run, matrix->rows * matrix->columns, sizeof *copy);
  for (int64_t row = 0, k = 0; row < matrix->rows; row++)
    for (int64_t column = 0; column < matrix->columns; column++) {
      Number value = matrix_get(matrix, row, column);
      copy[k++] = is_conjugated ? conj(value) : value;
    }
  return copy;
}
