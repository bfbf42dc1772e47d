// Checks and issues a call of one of the tables' routines, and runs it item by item.
#include "runtime/libraries/cublas/routine.h"

#include "interp/base/containers.h"

typedef struct RoutineCall {
  BlasForm form;
  BlasArguments given;
  DataType type;      // that it computes in
  Scalar alpha, beta; // or c and s
  Matrix result;      // it has no pointer if there is none
  bool may_be_on_host;
} RoutineCall;

enum { OPERAND_COUNT = COUNT_OF((Operands){}.all), FIRST_VECTOR = 3 };

// These follow the order of Operands.
static const char *const STEP_NAMES[] = {"lda", "ldb", "ldc", "incx", "incy"};
#define STEPS(arguments)                                                                           \
  {&(arguments)->lda, &(arguments)->ldb, &(arguments)->ldc, &(arguments)->incx, &(arguments)->incy}

BlasOperand general_operand(const char *name, const void *pointer, DataType type, int64_t rows,
                            int64_t columns, int64_t leading_dimension) {
  return (BlasOperand){column_major(name, pointer, type, rows, columns, leading_dimension),
                       .least_leading_dimension = at_least_one(rows)};
}

BlasOperand turned_operand(BlasOperand operand, int operation, ResultAxis rows,
                           ResultAxis columns) {
  if (operation == AS_IT_IS) return on_axes(operand, rows, columns);
  const Matrix *wanted = &operand.matrix;
  return on_axes(general_operand(wanted->name, wanted->pointer, wanted->type, wanted->columns,
                                 wanted->rows, wanted->column_step),
                 columns, rows);
}

BlasOperand used(BlasOperand operand, MatrixUse use, Factor factor) {
  operand.use = use;
  operand.factor = factor;
  return operand;
}

BlasOperand on_axes(BlasOperand operand, ResultAxis rows, ResultAxis columns) {
  operand.matrix = with_axes(operand.matrix, rows, columns);
  return operand;
}

BlasOperand mirrored(BlasOperand operand) {
  operand.is_mirrored = true;
  return operand;
}

BlasOperand triangle_of(BlasOperand operand, const BlasArguments *given) {
  operand.matrix = triangle(operand.matrix, given->uplo == UPPER, given->diag != UNIT);
  return operand;
}

static bool is_empty(const BlasOperand *operand) {
  return !operand->matrix.rows || !operand->matrix.columns;
}

// An element of a symmetric input counts for the index of its row and for that of its column. One
// of the vector in x * x' counts for a row of the result and for a column.
static Matrix mirror_image(Matrix matrix, bool is_symmetric) {
  if (is_symmetric) return with_axes(matrix, matrix.column_axis, matrix.row_axis);
  static const ResultAxis OTHER[] = {NO_AXIS, RESULT_COLUMNS, RESULT_ROWS};
  return with_axes(matrix, OTHER[matrix.row_axis], OTHER[matrix.column_axis]);
}

// A packed triangle with ones on its diagonal has places for them, which are not read.
static void use_without_diagonal(Computation *run, Matrix *packed, const BlasArguments *given) {
  matrix_use(run, packed, NOT_USED);
  bool is_upper = given->uplo == UPPER;
  for (int64_t column = 0, start = 0; column < given->n; column++) {
    int64_t length = is_upper ? column + 1 : given->n - column;
    Matrix part = submatrix(*packed, start + !is_upper, 0, length - 1, 1);
    matrix_use(run, &part, READ);
    start += length;
  }
}

static void use_operand(BlasWork *work, BlasOperand *operand) {
  MatrixUse use = operand->use;
  if (operand->factor && (operand->factor == ALPHA ? work->alpha : work->beta) == 0) use &= ~READ;
  if (!use) return;
  if (operand->is_packed && work->given->diag == UNIT)
    use_without_diagonal(work->run, &operand->matrix, work->given);
  else
    matrix_use(work->run, &operand->matrix, use);
  Matrix image = mirror_image(operand->matrix, operand->matrix.band.applies);
  if (operand->is_mirrored) matrix_use(work->run, &image, READ);
  if (!work->run->error && use == WRITTEN && operand->factor) matrix_scale(&operand->matrix, 0);
}

static NarrowArguments fortran_arguments(const BlasArguments *given, unsigned traits) {
  const char *operations = traits & NEVER_CONJUGATES    ? "NTT"
                           : traits & ALWAYS_CONJUGATES ? "NCC"
                                                        : "NTC";
  return (NarrowArguments){.trans = operations[given->trans],
                           .uplo = "LU"[given->uplo],
                           .diag = "NU"[given->diag],
                           .side = "LR"[given->side],
                           .m = (int)given->m,
                           .n = (int)given->n,
                           .k = (int)given->k,
                           .kl = (int)given->kl,
                           .ku = (int)given->ku,
                           .lda = (int)given->lda,
                           .ldb = (int)given->ldb,
                           .ldc = (int)given->ldc,
                           .incx = (int)given->incx,
                           .incy = (int)given->incy};
}

// `starts` has how far each operand's first element lies from the pointer that BLAS takes.
static void compute_item(const RoutineCall *call, BlasWork *work, const int64_t *starts) {
  const BlasRoutine *routine = call->form.routine;
  NarrowArguments *fortran = &work->fortran;
  *fortran = fortran_arguments(work->given, routine->traits);
  BlasScalar alpha = blas_scalar(work->type, work->alpha);
  BlasScalar beta = blas_scalar(work->type, work->beta);
  fortran->alpha = fortran->c = &alpha;
  fortran->beta = fortran->s = &beta;
  const void **pointers[] = {&fortran->A, &fortran->B, &fortran->C, &fortran->x, &fortran->y};
  int *steps[] = STEPS(fortran);
  Operands stored = work->operands;
  for (int i = 0; i < OPERAND_COUNT; i++) {
    Matrix *matrix = &work->operands.all[i].matrix;
    if (!matrix->data) continue;
    *pointers[i] = matrix->data - starts[i] * type_bytes(matrix->type);
    if (matrix->type == work->type) continue;
    *matrix = matrix_scratch(work->run, work->type, matrix->rows, matrix->columns);
    matrix_copy(matrix, &stored.all[i].matrix);
    *pointers[i] = matrix->data;
    *steps[i] = i < FIRST_VECTOR ? (int)matrix->rows : 1;
  }
  routine->compute(work);
  for (int i = 0; i < OPERAND_COUNT; i++)
    if (stored.all[i].use & WRITTEN && stored.all[i].matrix.type != work->type)
      matrix_copy(&stored.all[i].matrix, &work->operands.all[i].matrix);
}

static void run_item(Computation *run, RoutineCall *call, int64_t item) {
  const BlasRoutine *routine = call->form.routine;
  const BlasArguments *given = &call->given;
  BlasWork work = {run,
                   given,
                   call->type,
                   routine->operands(given),
                   .alpha = scalar_value(run, &call->alpha),
                   scalar_value(run, &call->beta)};
  int64_t strides[] = {given->strideA, given->strideB, given->strideC, given->stridex,
                       given->stridey};
  int64_t starts[OPERAND_COUNT];
  bool only_scales = false;
  for (int i = 0; i < OPERAND_COUNT; i++) {
    BlasOperand *operand = &work.operands.all[i];
    if (!operand->use) continue;
    starts[i] = operand->matrix.offset;
    only_scales |= operand->factor == ALPHA && (work.alpha == 0 || is_empty(operand));
    operand->matrix.may_be_on_host = call->may_be_on_host;
    operand->matrix =
        batch_item(run, operand->matrix, (Batching){call->form.by_pointers, strides[i]}, item);
    use_operand(&work, operand);
  }
  if (call->result.pointer) matrix_use(run, &call->result, WRITTEN);
  if (run->error) return;
  if (!only_scales || routine->traits & HANDLES_ZERO_ALPHA) {
    if (given->n) compute_item(call, &work, starts);
    if (call->result.pointer) matrix_set(&call->result, 0, 0, work.result);
    return;
  }
  for (const BlasOperand *output = work.operands.all; output < work.operands.all + OPERAND_COUNT;
       output++)
    if (output->use & WRITTEN && output->factor != ALPHA)
      matrix_scale(&output->matrix, output->factor == BETA ? work.beta : output->use == UPDATED);
}

static void run_call(Computation *run, void *arguments) {
  RoutineCall *call = arguments;
  for (int64_t item = 0; item < call->given.batchCount && !run->error; item++) {
    if (call->given.batchCount > 1) run->item = item;
    run_item(run, call, item);
    computation_next_step(run);
  }
}

static BlasStatus check_steps(const BlasArguments *given, const Operands *operands,
                              unsigned traits) {
  const int64_t *steps[] = STEPS(given);
  BlasStatus status = BLAS_SUCCESS;
  for (int i = 0; i < OPERAND_COUNT && !status; i++) {
    const BlasOperand *operand = &operands->all[i];
    if (!operand->use || operand->is_packed) continue;
    if (i >= FIRST_VECTOR && !*steps[i] && traits & LEVEL_2)
      return library_refuse(BLAS_INVALID_VALUE, "%s is 0", STEP_NAMES[i]);
    status = check_size(STEP_NAMES[i], *steps[i],
                        i < FIRST_VECTOR ? operand->least_leading_dimension : -INT32_MAX);
  }
  return status;
}

// An Ex function takes vectors of one type, and computes in at least 32 bits. At level 3, it takes
// complex bytes or floats, and gives floats.
static BlasStatus choose_type(RoutineCall *call, const Operands *operands) {
  const BlasArguments *given = &call->given;
  unsigned traits = call->form.routine->traits;
  DataType data = traits & LEVEL_1 ? given->xType : given->Atype, part = type_of_part(data);
  call->type = working_type(data);
  if (!call->form.is_typed_at_run) return BLAS_SUCCESS;
  bool is_float = part == CUDA_R_16F || part == CUDA_R_16BF || part == type_of_part(call->type);
  bool agree = traits & LEVEL_3
                   ? (data == CUDA_C_8I || data == CUDA_C_32F) && given->Ctype == CUDA_C_32F
                   : is_float && (!operands->y.use || given->yType == data);
  // Where only real numbers are multiplied, the arithmetic may be called real.
  agree &= given->executionType == NO_TYPE || given->executionType == call->type ||
           (traits & GIVES_REAL && given->executionType == type_of_part(call->type));
  agree &=
      given->alphaType == NO_TYPE || type_of_part(given->alphaType) == type_of_part(call->type);
  agree &= given->csType == NO_TYPE || given->csType == data || given->csType == part;
  agree &= !(traits & (GIVES_NUMBER | GIVES_REAL)) ||
           given->resultType == (traits & GIVES_REAL ? part : data);
  return agree ? BLAS_SUCCESS
               : library_refuse(BLAS_NOT_SUPPORTED, "cuBLAS lacks this combination of types");
}

static BlasStatus take_scalars(RoutineCall *call, bool on_device) {
  const BlasRoutine *routine = call->form.routine;
  const BlasArguments *given = &call->given;
  DataType type = given->alphaType != NO_TYPE ? given->alphaType
                  : given->csType != NO_TYPE  ? given->csType
                                              : call->type;
  DataType first = routine->traits & REAL_ALPHA ? type_of_part(type) : type;
  DataType second = routine->traits & REAL_BETA ? type_of_part(type) : type;
  if (routine->has_rotation)
    return FIRST_FAILURE(take_scalar(&call->alpha, "c", given->c, first, on_device),
                         take_scalar(&call->beta, "s", given->s, second, on_device));
  BlasStatus status = BLAS_SUCCESS;
  if (routine->has_alpha)
    status = take_scalar(&call->alpha, "alpha", given->alpha, first, on_device);
  if (status || !routine->has_beta) return status;
  return take_scalar(&call->beta, "beta", given->beta, second, on_device);
}

static bool does_nothing(const BlasArguments *given, const Operands *operands, unsigned traits) {
  for (int i = 0; i < OPERAND_COUNT; i++)
    if (operands->all[i].use & (traits & LEVEL_3 ? WRITTEN : UPDATED) &&
        is_empty(&operands->all[i]))
      return true;
  return !given->batchCount;
}

BlasStatus issue_routine(const char *name, BlasHandle *handle, BlasForm form,
                         BlasArguments *given) {
  LIBRARY_CALL(name);
  unsigned traits = form.routine->traits;
  if ((traits & LEVEL_1 && given->n < 0) || (traits & FORWARD_ONLY && given->incx <= 0))
    given->n = 0;
  BlasStatus status = check_arguments(handle, given);
  if (status) return status;
  Operands operands = form.routine->operands(given);
  RoutineCall call = {form, *given, .may_be_on_host = handle->takes_host_memory};
  status = check_steps(given, &operands, traits) ?: choose_type(&call, &operands);
  if (!status && form.routine->check) status = form.routine->check(given);
  if (status) return status;
  bool on_device = handle->scalars_are_on_device;
  if (traits & (GIVES_NUMBER | GIVES_REAL | GIVES_INDEX)) {
    DataType type = traits & GIVES_INDEX  ? given->resultType
                    : traits & GIVES_REAL ? type_of_part(given->xType)
                                          : given->xType;
    return FIRST_FAILURE(take_result(&call.result, "result", given->result, type, on_device),
                         blas_issue(handle, !on_device, run_call, &call, sizeof call));
  }
  if (does_nothing(given, &operands, traits)) return BLAS_SUCCESS;
  return take_scalars(&call, on_device) ?: blas_issue(handle, false, run_call, &call, sizeof call);
}
