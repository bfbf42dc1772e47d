// A dense argument of a library's call. A vector is a matrix of one column.
#pragma once

#include "runtime/libraries/number.h"
#include "runtime/memory/computation.h"

typedef struct Matrix {
  const char *name;    // in the library's manual; it lives for ever
  const void *pointer; // as the program gave it
  DataType type;
  int64_t rows, columns;
  // Element (i, j) is at pointer[offset + i * row_step + j * column_step].
  int64_t offset, row_step, column_step;
  Band band; // column j has the rows from j - before to j + after; its row_step must be 1
  ResultAxis row_axis, column_axis;
  bool may_be_on_host;
  uint8_t *data; // element (0, 0) in the host's memory, once matrix_use has been called
} Matrix;

// Neither has axes, so each element that a step writes depends on all of one that it reads.
Matrix column_major(const char *name, const void *pointer, DataType type, int64_t rows,
                    int64_t columns, int64_t leading_dimension);
// As in BLAS, a negative increment starts at the far end.
Matrix vector(const char *name, const void *pointer, DataType type, int64_t length,
              int64_t increment);

Matrix with_axes(Matrix matrix, ResultAxis rows, ResultAxis columns);
// Each element goes with the same element of the result.
Matrix elementwise(Matrix matrix);
Matrix triangle(Matrix matrix, bool is_upper, bool has_diagonal);
Matrix transposed(Matrix matrix);
// It keeps the data. The matrix must have no band.
Matrix submatrix(Matrix matrix, int64_t row, int64_t column, int64_t rows, int64_t columns);

// The matrices of a batch lie a stride apart, or else its pointer leads to an array of theirs.
typedef struct Batching {
  bool by_pointers;
  int64_t stride; // in elements
} Batching;

Matrix batch_item(Computation *run, Matrix matrix, Batching batching, int64_t index);

typedef enum MatrixUse { NOT_USED = 0, READ = 1, WRITTEN = 2, UPDATED = READ | WRITTEN } MatrixUse;

// Checks it, tells the observers, and sets its data. False if this or an earlier use was refused.
// The observers do not hear of one that is NOT_USED.
bool matrix_use(Computation *run, Matrix *matrix, MatrixUse use);

// Zeroed and column-major, in scratch memory.
Matrix matrix_scratch(Computation *run, DataType type, int64_t rows, int64_t columns);

// The rest need the data.
static inline void *matrix_at(const Matrix *matrix, int64_t row, int64_t column) {
  return matrix->data + (row * matrix->row_step + column * matrix->column_step) *
                            (int64_t)type_bytes(matrix->type);
}

static inline Number matrix_get(const Matrix *matrix, int64_t row, int64_t column) {
  return number_load(matrix->type, matrix_at(matrix, row, column));
}

static inline void matrix_set(const Matrix *matrix, int64_t row, int64_t column, Number value) {
  number_store(matrix->type, matrix_at(matrix, row, column), value);
}

// The rows of a column that are in the band.
int64_t matrix_first_row(const Matrix *matrix, int64_t column);
int64_t matrix_end_row(const Matrix *matrix, int64_t column);

// Converts the elements that are in the bands of both, which have one shape.
void matrix_copy(const Matrix *to, const Matrix *from);
// Multiplies its band by the factor. A factor of 0 clears it without reading it.
void matrix_scale(const Matrix *matrix, Number factor);
