// Checks a program's indices, and hands on a copy, so that not even a racing kernel can make a
// library's call go astray.
#include "runtime/libraries/indices.h"

#include "interp/base/text.h"
#include "interp/run/run.h"

int64_t *indices_read(Computation *run, Matrix array, int base, int64_t count) {
  if (!matrix_use(run, &array, READ)) return nullptr;
  int64_t *indices = computation_scratch(run, array.rows, sizeof *indices);
  for (int64_t i = 0; i < array.rows; i++) {
    int64_t index =
        array.type == CUDA_R_64I ? ((int64_t *)array.data)[i] : ((int32_t *)array.data)[i];
    if (index < base || index - base >= count) {
      computation_fail(
          run, cudaErrorIllegalAddress,
          (Finding){.kind = FINDING_OUT_OF_BOUNDS,
                    .message = format_string(
                        "%s reads argument %s, whose element %ld is %ld and not from %d to %ld",
                        run->name, array.name, i, index, base, count - 1 + base),
                    .advice = "check the sizes, the base and the type of the indices, and that "
                              "the array was filled"});
      return nullptr;
    }
    indices[i] = index - base;
  }
  return indices;
}

bool indices_write(Computation *run, Matrix array, int base, const int64_t *indices) {
  if (!matrix_use(run, &array, WRITTEN)) return false;
  for (int64_t i = 0; i < array.rows; i++)
    if (array.type == CUDA_R_64I)
      ((int64_t *)array.data)[i] = indices[i] + base;
    else
      ((int32_t *)array.data)[i] = (int32_t)(indices[i] + base);
  return true;
}

bool indices_ascend(Computation *run, const char *name, const int64_t *indices, int64_t first,
                    int64_t end) {
  for (int64_t i = first + 1; i < end && !run->error; i++)
    if (indices[i] < indices[i - 1])
      computation_fail(
          run, cudaErrorLaunchFailure,
          (Finding){.kind = FINDING_FAILED_CALL,
                    .message = format_string(
                        "%s reads argument %s, whose element %ld is less than the one before it",
                        run->name, name, i),
                    .advice = "they must be in ascending order, or a GPU gives a wrong result"});
  return !run->error;
}

bool matrix_use_rows(Computation *run, Matrix *matrix, MatrixUse use, const int64_t *rows,
                     int64_t count) {
  // Only the checks need each run of rows, and there may be very many.
  if (!run_options()->checks) return matrix_use(run, matrix, use);
  if (!matrix_use(run, matrix, NOT_USED) || !matrix->data) return !run->error;
  bool *is_listed = computation_scratch(run, matrix->rows + 1, sizeof *is_listed);
  for (int64_t i = 0; i < count; i++) is_listed[rows[i]] = true;
  for (int64_t first = 0, end; first < matrix->rows; first = end + 1) {
    for (end = first; is_listed[end];) end++;
    if (end == first) continue;
    Matrix part = submatrix(*matrix, first, 0, end - first, matrix->columns);
    matrix_use(run, &part, use);
  }
  return !run->error;
}
