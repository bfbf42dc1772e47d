// Each column in turn is divided by its pivot, and a multiple of it is taken from those after it.
#include "runtime/libraries/lu.h"

#include "runtime/libraries/openblas.h"

int lu_without_pivoting(const Matrix *a) {
  BlasScalar minus_one = blas_scalar(a->type, -1);
  int one = 1, step = (int)a->column_step, singular = 0;
  for (int j = 0; j < a->rows && j < a->columns; j++) {
    Number pivot = matrix_get(a, j, j);
    if (pivot == 0 && !singular) singular = j + 1;
    for (int i = j + 1; pivot != 0 && i < a->rows; i++)
      matrix_set(a, i, j, number_divide(matrix_get(a, i, j), pivot));
    int rows = (int)a->rows - j - 1, columns = (int)a->columns - j - 1;
    if (rows && columns)
      BLAS(a->type, type_is_complex(a->type) ? "geru" : "ger", &rows, &columns, &minus_one,
           matrix_at(a, j + 1, j), &one, matrix_at(a, j, j + 1), &step, matrix_at(a, j + 1, j + 1),
           &step);
  }
  return singular;
}
