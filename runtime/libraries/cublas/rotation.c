// The routines that make plane rotations, and apply modified ones. Their arguments are all scalars
// that are read or written in place, so they fit no row of the tables.
#include "runtime/libraries/cublas/routine.h"

enum { MOST_CELLS = 5, ROTM_PARAMETERS = 5 };

typedef struct Cell {
  const char *name;
  const void *pointer;
  MatrixUse use;
  bool is_real;
} Cell;

typedef struct Generation {
  const char *name; // in OpenBLAS
  DataType type;
  Matrix cells[MOST_CELLS];
  MatrixUse uses[MOST_CELLS];
} Generation;

static void generate(Computation *run, void *arguments) {
  Generation *call = arguments;
  Matrix *cells = call->cells;
  for (int i = 0; i < MOST_CELLS && call->uses[i]; i++) matrix_use(run, &cells[i], call->uses[i]);
  if (!run->error)
    BLAS(call->type, call->name, cells[0].data, cells[1].data, cells[2].data, cells[3].data,
         cells[4].data);
}

static BlasStatus issue_generation(const char *symbol, BlasHandle *handle, const char *name,
                                   DataType type, const Cell cells[MOST_CELLS]) {
  LIBRARY_CALL(symbol);
  Generation call = {name, .type = type};
  BlasStatus status = blas_check_handle(handle);
  for (int i = 0; i < MOST_CELLS && cells[i].use && !status; i++) {
    call.uses[i] = cells[i].use;
    status =
        take_result(&call.cells[i], cells[i].name, cells[i].pointer,
                    cells[i].is_real ? type_of_part(type) : type, handle->scalars_are_on_device);
  }
  call.cells[MOST_CELLS - 1].rows = ROTM_PARAMETERS;
  return status ?: blas_issue(handle, !handle->scalars_are_on_device, generate, &call, sizeof call);
}

typedef struct ModifiedRotation {
  Matrix x, y;
  Scalar parameters[ROTM_PARAMETERS]; // a flag, and then the matrix by columns
} ModifiedRotation;

// The flag says which elements of the matrix are given. The others are 0, 1 or -1.
static void rotate(Computation *run, void *arguments) {
  ModifiedRotation *call = arguments;
  double flag = creal(scalar_value(run, &call->parameters[0]));
  if (flag == -2) return;
  double h[] = {1, -1, 1, 1};
  for (int i = 0; i < 4; i++) {
    bool is_on_diagonal = i == 0 || i == 3;
    if (flag < 0 || (flag > 0) == is_on_diagonal)
      h[i] = creal(scalar_value(run, &call->parameters[i + 1]));
  }
  if (!matrix_use(run, &call->x, UPDATED) || !matrix_use(run, &call->y, UPDATED)) return;
  for (int64_t i = 0; i < call->x.rows; i++) {
    double x = creal(matrix_get(&call->x, i, 0)), y = creal(matrix_get(&call->y, i, 0));
    matrix_set(&call->x, i, 0, h[0] * x + h[2] * y);
    matrix_set(&call->y, i, 0, h[1] * x + h[3] * y);
  }
}

// The parameters go by A.
static BlasStatus issue_rotm(const char *name, BlasHandle *handle, BlasForm form,
                             BlasArguments *given) {
  LIBRARY_CALL(name);
  if (given->n <= 0) return blas_check_handle(handle);
  ModifiedRotation call = {
      .x = elementwise(vector("x", given->x, form.type, given->n, given->incx)),
      .y = elementwise(vector("y", given->y, form.type, given->n, given->incy))};
  BlasStatus status = check_arguments(handle, given) ?: check_pointer("param", given->A);
  for (int i = 0; i < ROTM_PARAMETERS && !status; i++)
    status = take_scalar(&call.parameters[i], "param",
                         (const char *)given->A + i * type_bytes(form.type), form.type,
                         handle->scalars_are_on_device);
  return status ?: blas_issue(handle, false, rotate, &call, sizeof call);
}

#define ROTG(letter, type, ...)                                                                    \
  EXPORT BlasStatus cublas##letter##rotg_v2(BlasHandle *handle, void *a, void *b, void *c,         \
                                            void *s) {                                             \
    return issue_generation(__func__, handle, "rotg", type,                                        \
                            (Cell[MOST_CELLS]){{"a", a, UPDATED, false},                           \
                                               {"b", b, UPDATED, false},                           \
                                               {"c", c, WRITTEN, true},                            \
                                               {"s", s, WRITTEN, false}});                         \
  }

#define MODIFIED(letter, precision, ...)                                                           \
  BOTH_WIDTHS(cublas##letter##rotm_v2, issue_rotm, FORM(.type = precision), n, x, incx, y, incy,   \
              A)                                                                                   \
  EXPORT BlasStatus cublas##letter##rotmg_v2(BlasHandle *handle, void *d1, void *d2, void *x1,     \
                                             const void *y1, void *param) {                        \
    return issue_generation(__func__, handle, "rotmg", precision,                                  \
                            (Cell[MOST_CELLS]){{"d1", d1, UPDATED, true},                          \
                                               {"d2", d2, UPDATED, true},                          \
                                               {"x1", x1, UPDATED, true},                          \
                                               {"y1", y1, READ, true},                             \
                                               {"param", param, WRITTEN, true}});                  \
  }

IN_ALL(ROTG)
IN_REAL(MODIFIED)
