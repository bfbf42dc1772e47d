// LAPACK has Cholesky and LU for a band. QR is made here, from its reflections.
#include "runtime/libraries/cusolver/band.h"

#include "interp/base/containers.h"
#include "runtime/libraries/cusolver/problem.h"

// A band that is smaller keeps the program's order, so that a zero pivot is where a GPU finds it.
enum { MOST_ELEMENTS_IN_GIVEN_ORDER = 1 << 24 };

void band_clear(BandSystem *system) {
  free(system->storage);
  free(system->places);
  free(system->list);
  *system = (BandSystem){};
}

static int64_t place_of(const BandSystem *system, int64_t index) {
  return system->places ? system->places[index] : index;
}

// Finds the band, and returns how many elements it needs. The factors of LU and QR reach as many
// diagonals further up as the matrix has below.
static int64_t measure(BandSystem *system, Entries entries) {
  int64_t below = 0, above = 0;
  for (int64_t k = 0; k < entries.count; k++) {
    int64_t distance = place_of(system, entries.rows[k]) - place_of(system, entries.columns[k]);
    below = max(below, system->method == BAND_CHOLESKY ? labs(distance) : distance);
    above = max(above, -distance);
  }
  int64_t step = system->method == BAND_CHOLESKY ? below + 1 : 2 * below + above + 1;
  system->below = (int)below;
  system->above = (int)above;
  system->storage_step = (int)min(step, MOST_BAND_ELEMENTS + 1);
  return system->storage_step * system->a.columns;
}

static void reorder(Computation *run, BandSystem *system, Entries entries) {
  const int64_t *order = narrowing_order(run, entries, system->a.rows);
  system->places = allocate_zeroed(system->a.rows, sizeof *system->places);
  for (int64_t i = 0; i < system->a.rows; i++) system->places[order[i]] = i;
}

bool band_load(Computation *run, BandSystem *system, BandMethod method, const SparseMatrix *a,
               Number shift) {
  band_clear(system);
  Entries entries;
  if (!sparse_read(run, a, &entries)) return false;
  int64_t *used = computation_scratch(run, entries.count, sizeof *used), count = 0;
  for (int64_t k = 0; k < entries.count; k++) {
    if (method == BAND_CHOLESKY && entries.columns[k] > entries.rows[k]) continue;
    entries.rows[count] = entries.rows[k];
    entries.columns[count] = entries.columns[k];
    used[count++] = k;
  }
  Matrix values = sparse_values(a, entries.count);
  entries.count = count;
  if (!matrix_use_rows(run, &values, READ, used, count)) return false;

  *system =
      (BandSystem){method, .a = column_major("A", nullptr, values.type, a->rows, a->columns, 0)};
  if (measure(system, entries) > MOST_ELEMENTS_IN_GIVEN_ORDER && a->rows == a->columns)
    reorder(run, system, entries);
  int64_t size = measure(system, entries);
  if (size > MOST_BAND_ELEMENTS) return false;
  size_t bytes = type_bytes(values.type);
  system->storage = allocate_zeroed(max(size, 1), bytes);
  system->list = allocate_zeroed(max(a->columns, 1), bytes);
  // A stored column starts one row lower than the last, so a step one shorter keeps to a row.
  system->a.column_step = system->storage_step - 1;
  system->a.data = (uint8_t *)system->storage + (system->storage_step - 1 - system->below) * bytes;

  for (int64_t k = 0; k < count; k++) {
    int64_t row = place_of(system, entries.rows[k]), column = place_of(system, entries.columns[k]);
    bool is_mirrored = method == BAND_CHOLESKY && row < column;
    void *element = matrix_at(&system->a, is_mirrored ? column : row, is_mirrored ? row : column);
    Number value = matrix_get(&values, used[k], 0);
    number_store(values.type, element,
                 number_load(values.type, element) + (is_mirrored ? conj(value) : value));
  }
  for (int64_t i = 0; i < a->columns; i++)
    matrix_set(&system->a, i, i, matrix_get(&system->a, i, i) - shift);
  return true;
}

static void *factor_of(const BandSystem *system, int64_t column) {
  return (char *)system->list + column * type_bytes(system->a.type);
}

static int64_t reflection_length(const BandSystem *system, int64_t column) {
  return min(system->below + 1, system->a.rows - column);
}

// Applies the inverse of a column's reflection to `target`, which starts at that column's row.
// The scratch has two columns, each as long as the band is wide.
static void reflect(const BandSystem *system, int64_t column, Matrix target, Matrix scratch) {
  DataType type = target.type;
  int64_t length = reflection_length(system, column);
  matrix_set(&scratch, 0, 0, 1);
  convert_numbers(type, matrix_at(&scratch, 1, 0), type, matrix_at(&system->a, column + 1, column),
                  length - 1);
  BlasScalar factor = blas_scalar(type, conj(number_load(type, factor_of(system, column))));
  BLAS(type, "larf", "L", INT(length), INT(target.columns), scratch.data, INT(1), &factor,
       WITH_STEP(target), matrix_at(&scratch, 0, 1));
}

static void factorise_qr(Computation *run, const BandSystem *system) {
  const Matrix *a = &system->a;
  Matrix scratch = matrix_scratch(run, a->type, system->storage_step, 2);
  for (int64_t j = 0; j < a->columns; j++) {
    int64_t length = reflection_length(system, j);
    int64_t width = min(system->below + system->above, a->columns - 1 - j);
    BLAS(a->type, "larfg", INT(length), matrix_at(a, j, j), matrix_at(a, j + 1, j), INT(1),
         factor_of(system, j));
    if (width) reflect(system, j, submatrix(*a, j, j + 1, length, width), scratch);
  }
}

void band_factorise(Computation *run, BandSystem *system) {
  int n = (int)system->a.columns;
  if (system->method == BAND_CHOLESKY)
    BLAS(system->a.type, "pbtrf", "L", &n, &system->below, system->storage, &system->storage_step,
         &system->first_failure);
  else if (system->method == BAND_LU)
    BLAS(system->a.type, "gbtrf", &n, &n, &system->below, &system->above, system->storage,
         &system->storage_step, system->list, &system->first_failure);
  else
    factorise_qr(run, system);
  system->is_factorised = true;
}

int64_t band_zero_pivot(const BandSystem *system, double tolerance) {
  int64_t place = 0, column = 0;
  while (place < system->a.columns && place + 1 != system->first_failure &&
         cabs(matrix_get(&system->a, place, place)) > tolerance)
    place++;
  if (place == system->a.columns) return -1;
  while (place_of(system, column) != place) column++;
  return column;
}

static void solve_qr(Computation *run, const BandSystem *system, Matrix side) {
  Matrix scratch = matrix_scratch(run, side.type, system->storage_step, 2);
  for (int64_t j = 0; j < system->a.columns; j++)
    reflect(system, j, submatrix(side, j, 0, side.rows - j, 1), scratch);
  BLAS(side.type, "tbsv", "U", "N", "N", INT(system->a.columns), INT(system->below + system->above),
       system->storage, &system->storage_step, side.data, INT(1));
}

void band_solve(Computation *run, const BandSystem *system, Matrix b, Matrix x) {
  if (!matrix_use(run, &b, READ) || !matrix_use(run, &x, WRITTEN)) return;
  Matrix side = matrix_scratch(run, b.type, b.rows, 1);
  for (int64_t i = 0; i < b.rows; i++)
    matrix_set(&side, place_of(system, i), 0, matrix_get(&b, i, 0));
  if (system->method == BAND_CHOLESKY)
    BLAS(b.type, "pbtrs", "L", INT(x.rows), &system->below, INT(1), system->storage,
         &system->storage_step, WITH_STEP(side), INT(0));
  else if (system->method == BAND_LU)
    BLAS(b.type, "gbtrs", "N", INT(x.rows), &system->below, &system->above, INT(1), system->storage,
         &system->storage_step, system->list, WITH_STEP(side), INT(0));
  else
    solve_qr(run, system, side);
  for (int64_t i = 0; i < x.rows; i++)
    matrix_set(&x, i, 0, matrix_get(&side, place_of(system, i), 0));
}
