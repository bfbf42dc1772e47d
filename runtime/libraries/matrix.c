// Views of a dense argument, and the region of memory that each covers.
#include "runtime/libraries/matrix.h"

#include "runtime/memory/allocation.h"

#include <string.h>

Matrix column_major(const char *name, const void *pointer, DataType type, int64_t rows,
                    int64_t columns, int64_t leading_dimension) {
  return (Matrix){
      name, pointer, type, rows, columns, .row_step = 1, .column_step = leading_dimension};
}

Matrix vector(const char *name, const void *pointer, DataType type, int64_t length,
              int64_t increment) {
  return (Matrix){name,
                  pointer,
                  type,
                  length,
                  1,
                  .row_step = increment,
                  .offset = increment < 0 && length > 0 ? (1 - length) * increment : 0};
}

Matrix with_axes(Matrix matrix, ResultAxis rows, ResultAxis columns) {
  matrix.row_axis = rows;
  matrix.column_axis = columns;
  return matrix;
}

Matrix elementwise(Matrix matrix) { return with_axes(matrix, RESULT_ROWS, RESULT_COLUMNS); }

Matrix triangle(Matrix matrix, bool is_upper, bool has_diagonal) {
  int64_t near = has_diagonal ? 0 : -1;
  matrix.band = (Band){true, is_upper ? matrix.columns : near, is_upper ? near : matrix.rows};
  return matrix;
}

Matrix transposed(Matrix matrix) {
  Matrix turned = with_axes(matrix, matrix.column_axis, matrix.row_axis);
  turned.rows = matrix.columns;
  turned.columns = matrix.rows;
  turned.row_step = matrix.column_step;
  turned.column_step = matrix.row_step;
  turned.band = (Band){matrix.band.applies, matrix.band.after, matrix.band.before};
  return turned;
}

Matrix submatrix(Matrix matrix, int64_t row, int64_t column, int64_t rows, int64_t columns) {
  if (matrix.data) matrix.data = matrix_at(&matrix, row, column);
  matrix.offset += row * matrix.row_step + column * matrix.column_step;
  matrix.rows = rows;
  matrix.columns = columns;
  return matrix;
}

Matrix batch_item(Computation *run, Matrix matrix, Batching batching, int64_t index) {
  if (!batching.by_pointers) {
    matrix.offset += (int64_t)((uint64_t)index * (uint64_t)batching.stride);
    return matrix;
  }
  Matrix slot = vector(matrix.name, matrix.pointer, CUDA_R_64I, 1, 1);
  slot.offset = index;
  if (matrix_use(run, &slot, READ)) matrix.pointer = *(void **)slot.data;
  return matrix;
}

// A region's rows are runs of adjacent bytes, so they are the matrix's columns, its rows, or else
// its single elements.
static Region region_of(Matrix matrix) {
  bool is_dense_by_rows = matrix.column_step == 1 && matrix.columns > 1;
  if (matrix.row_step != 1 && is_dense_by_rows) matrix = transposed(matrix);
  uint64_t bytes = type_bytes(matrix.type), rows = matrix.rows, columns = matrix.columns;
  uint64_t row_pitch = matrix.row_step * bytes, column_pitch = matrix.column_step * bytes;
  Region region = {.object = allocation_object_at((uint64_t)matrix.pointer),
                   .address = matrix.pointer ? (uint64_t)matrix.pointer + matrix.offset * bytes : 0,
                   .width = rows * bytes,
                   .height = columns,
                   .depth = 1,
                   .row_pitch = column_pitch,
                   .axes = {matrix.row_axis, matrix.column_axis},
                   .element_bytes = (uint32_t)bytes,
                   .argument = matrix.name,
                   .band = matrix.band};
  if (matrix.row_step == 1) return region;
  region.width = bytes;
  region.height = rows;
  region.depth = columns;
  region.row_pitch = row_pitch;
  region.slice_pitch = column_pitch;
  memcpy(region.axes, (ResultAxis[]){NO_AXIS, matrix.row_axis, matrix.column_axis},
         sizeof region.axes);
  return region;
}

bool matrix_use(Computation *run, Matrix *matrix, MatrixUse use) {
  Region region = region_of(*matrix);
  region.is_read = use & READ;
  region.is_written = use & WRITTEN;
  matrix->data = (matrix->may_be_on_host ? computation_use_anywhere : computation_use)(run, region);
  return !run->error;
}

Matrix matrix_scratch(Computation *run, DataType type, int64_t rows, int64_t columns) {
  Matrix matrix = column_major(nullptr, nullptr, type, rows, columns, rows ?: 1);
  matrix.data = computation_scratch(run, rows * columns, type_bytes(type));
  return matrix;
}

int64_t matrix_first_row(const Matrix *matrix, int64_t column) {
  return matrix->band.applies && column > matrix->band.before ? column - matrix->band.before : 0;
}

int64_t matrix_end_row(const Matrix *matrix, int64_t column) {
  int64_t end = column + matrix->band.after + 1;
  return matrix->band.applies && end < matrix->rows ? end : matrix->rows;
}

void matrix_copy(const Matrix *to, const Matrix *from) {
  if (to->row_step != 1 && to->column_step == 1 && from->column_step == 1) {
    Matrix turned[] = {transposed(*to), transposed(*from)};
    matrix_copy(&turned[0], &turned[1]);
    return;
  }
  bool is_dense = to->row_step == 1 && from->row_step == 1;
  for (int64_t column = 0; column < to->columns; column++) {
    int64_t row = matrix_first_row(to, column), end = matrix_end_row(to, column);
    if (row < matrix_first_row(from, column)) row = matrix_first_row(from, column);
    if (end > matrix_end_row(from, column)) end = matrix_end_row(from, column);
    for (int64_t count = is_dense ? end - row : 1; row < end; row += count)
      convert_numbers(to->type, matrix_at(to, row, column), from->type,
                      matrix_at(from, row, column), count);
  }
}

void matrix_scale(const Matrix *matrix, Number factor) {
  for (int64_t column = 0; factor != 1 && column < matrix->columns; column++) {
    int64_t row = matrix_first_row(matrix, column), end = matrix_end_row(matrix, column);
    if (factor == 0 && matrix->row_step == 1 && row < end) {
      memset(matrix_at(matrix, row, column), 0, (end - row) * type_bytes(matrix->type));
      continue;
    }
    for (; row < end; row++)
      matrix_set(matrix, row, column,
                 factor == 0 ? 0 : number_multiply(factor, matrix_get(matrix, row, column)));
  }
}
