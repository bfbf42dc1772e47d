// BLAS of level 2: a matrix and vectors. The matrix is stored in full, as a band, or packed.
#include "runtime/libraries/cublas/routine.h"

static BlasOperand full(const BlasArguments *given, int64_t rows) {
  return MATRIX_OPERAND(A, lda, rows, given->n);
}

static BlasOperand full_triangle(const BlasArguments *given) {
  return triangle_of(full(given, given->n), given);
}

// Each diagonal is stored as a row: element (i, j) is at A[above + i - j + j * lda]. That is a full
// matrix that starts `above` elements in, and whose columns are lda - 1 apart.
static BlasOperand band(const BlasArguments *given, int64_t rows, int64_t above, int64_t below) {
  BlasOperand operand = full(given, rows);
  operand.matrix.offset = above;
  operand.matrix.column_step--;
  operand.matrix.band = (Band){true, above, below};
  operand.least_leading_dimension = above + below + 1;
  return operand;
}

static BlasOperand band_triangle(const BlasArguments *given) {
  bool is_upper = given->uplo == UPPER;
  BlasOperand operand = band(given, given->n, is_upper ? given->k : 0, is_upper ? 0 : given->k);
  if (given->diag == UNIT)
    *(is_upper ? &operand.matrix.band.after : &operand.matrix.band.before) = -1;
  return operand;
}

static BlasOperand packed(const BlasArguments *given) {
  return (BlasOperand){vector("AP", given->A, given->Atype, given->n * (given->n + 1) / 2, 1),
                       .is_packed = true};
}

// y = alpha * op(A) * x + beta * y
static Operands product(const BlasArguments *given, BlasOperand a, int64_t rows, int64_t columns) {
  return (Operands){
      .A = used(a, READ, ALPHA),
      .x = used(VECTOR_OPERAND(x, columns), READ, ALPHA),
      .y = used(on_axes(VECTOR_OPERAND(y, rows), RESULT_ROWS, NO_AXIS), UPDATED, BETA)};
}

static Operands general_product(const BlasArguments *given, BlasOperand a) {
  if (given->trans == AS_IT_IS)
    return product(given, on_axes(a, RESULT_ROWS, NO_AXIS), given->m, given->n);
  return product(given, on_axes(a, NO_AXIS, RESULT_ROWS), given->n, given->m);
}

static Operands symmetric_product(const BlasArguments *given, BlasOperand a) {
  return product(given, a.is_packed ? a : mirrored(on_axes(a, RESULT_ROWS, NO_AXIS)), given->n,
                 given->n);
}

// x = op(A) * x, or the solution of op(A) * x = b in its place
static Operands in_place(const BlasArguments *given, BlasOperand a) {
  return (Operands){.A = used(a, READ, NO_FACTOR),
                    .x = used(VECTOR_OPERAND(x, given->n), UPDATED, NO_FACTOR)};
}

// A += alpha * x * y'
static Operands ger(const BlasArguments *given) {
  return (Operands){
      .A = used(on_axes(full(given, given->m), RESULT_ROWS, RESULT_COLUMNS), UPDATED, NO_FACTOR),
      .x = used(on_axes(VECTOR_OPERAND(x, given->m), RESULT_ROWS, NO_AXIS), READ, ALPHA),
      .y = used(on_axes(VECTOR_OPERAND(y, given->n), RESULT_COLUMNS, NO_AXIS), READ, ALPHA)};
}

static BlasOperand outer_factor(BlasOperand factor) {
  return used(mirrored(on_axes(factor, RESULT_ROWS, NO_AXIS)), READ, ALPHA);
}

// A += alpha * x * x', or with two vectors A += alpha * (x * y' + y * x')
static Operands rank_update(const BlasArguments *given, BlasOperand a, int vectors) {
  return (Operands){
      .A = used(a.is_packed ? a : on_axes(a, RESULT_ROWS, RESULT_COLUMNS), UPDATED, NO_FACTOR),
      .x = outer_factor(VECTOR_OPERAND(x, given->n)),
      .y = vectors == 2 ? outer_factor(VECTOR_OPERAND(y, given->n)) : (BlasOperand){}};
}

// cuBLAS calls the packed matrix AP and the full one A. Here the full one goes by C.
static Operands repacking(const BlasArguments *given, bool unpacks) {
  BlasOperand whole = triangle_of(
      general_operand("A", given->C, given->Ctype, given->n, given->n, given->ldc), given);
  return (Operands){.A = used(packed(given), unpacks ? READ : WRITTEN, NO_FACTOR),
                    .C = used(whole, unpacks ? WRITTEN : READ, NO_FACTOR)};
}

#define OPERANDS(name, ...)                                                                        \
  static Operands name(const BlasArguments *given) { return __VA_ARGS__; }
// clang-format off
OPERANDS(gemv, general_product(given, full(given, given->m)))
OPERANDS(gbmv, general_product(given, band(given, given->m, given->ku, given->kl)))
OPERANDS(symv, symmetric_product(given, full_triangle(given)))
OPERANDS(sbmv, symmetric_product(given, band_triangle(given)))
OPERANDS(spmv, symmetric_product(given, packed(given)))
OPERANDS(trmv, in_place(given, full_triangle(given)))
OPERANDS(tbmv, in_place(given, band_triangle(given)))
OPERANDS(tpmv, in_place(given, packed(given)))
OPERANDS(syr, rank_update(given, full_triangle(given), 1))
OPERANDS(spr, rank_update(given, packed(given), 1))
OPERANDS(syr2, rank_update(given, full_triangle(given), 2))
OPERANDS(spr2, rank_update(given, packed(given), 2))
OPERANDS(tpttr, repacking(given, true))
OPERANDS(trttp, repacking(given, false))
// clang-format on

// BLAS has no complex syr2. It is syr2k of two matrices of one column.
static void compute_syr2(BlasWork *work) {
  const NarrowArguments *f = &work->fortran;
  Matrix x = matrix_scratch(work->run, work->type, f->n, 1);
  Matrix y = matrix_scratch(work->run, work->type, f->n, 1);
  matrix_copy(&x, &work->operands.x.matrix);
  matrix_copy(&y, &work->operands.y.matrix);
  BlasScalar one = blas_scalar(work->type, 1);
  BLAS(work->type, "syr2k", &f->uplo, "N", &f->n, &(int){1}, f->alpha, x.data, &f->n, y.data, &f->n,
       &one, f->A, &f->lda);
}

static void compute_tpttr(BlasWork *work) {
  const NarrowArguments *f = &work->fortran;
  BLAS(work->type, "tpttr", &f->uplo, &f->n, f->A, f->C, &f->ldc, &(int){});
}

static void compute_trttp(BlasWork *work) {
  const NarrowArguments *f = &work->fortran;
  BLAS(work->type, "trttp", &f->uplo, &f->n, f->C, &f->ldc, f->A, &(int){});
}

// clang-format off
#define GEMV trans, m, n, alpha, A, lda, x, incx, beta, y, incy
ROUTINE(gemv, _v2, IN_ALL, (LEVEL_2, gemv), GEMV)
ROUTINE(gbmv, _v2, IN_ALL, (LEVEL_2, gbmv), trans, m, n, kl, ku, alpha, A, lda, x, incx, beta, y, incy)
ROUTINE(symv, _v2, IN_ALL, (LEVEL_2, symv), uplo, n, alpha, A, lda, x, incx, beta, y, incy)
ROUTINE(hemv, _v2, IN_COMPLEX, (LEVEL_2, symv), uplo, n, alpha, A, lda, x, incx, beta, y, incy)
ROUTINE(sbmv, _v2, IN_REAL, (LEVEL_2, sbmv), uplo, n, k, alpha, A, lda, x, incx, beta, y, incy)
ROUTINE(hbmv, _v2, IN_COMPLEX, (LEVEL_2, sbmv), uplo, n, k, alpha, A, lda, x, incx, beta, y, incy)
ROUTINE(spmv, _v2, IN_REAL, (LEVEL_2, spmv), uplo, n, alpha, A, x, incx, beta, y, incy)
ROUTINE(hpmv, _v2, IN_COMPLEX, (LEVEL_2, spmv), uplo, n, alpha, A, x, incx, beta, y, incy)
ROUTINE(trmv, _v2, IN_ALL, (LEVEL_2, trmv), uplo, trans, diag, n, A, lda, x, incx)
ROUTINE(trsv, _v2, IN_ALL, (LEVEL_2, trmv), uplo, trans, diag, n, A, lda, x, incx)
ROUTINE(tbmv, _v2, IN_ALL, (LEVEL_2, tbmv), uplo, trans, diag, n, k, A, lda, x, incx)
ROUTINE(tbsv, _v2, IN_ALL, (LEVEL_2, tbmv), uplo, trans, diag, n, k, A, lda, x, incx)
ROUTINE(tpmv, _v2, IN_ALL, (LEVEL_2, tpmv), uplo, trans, diag, n, A, x, incx)
ROUTINE(tpsv, _v2, IN_ALL, (LEVEL_2, tpmv), uplo, trans, diag, n, A, x, incx)
ROUTINE(ger, _v2, IN_REAL, (LEVEL_2, ger), m, n, alpha, x, incx, y, incy, A, lda)
ROUTINE(geru, _v2, IN_COMPLEX, (LEVEL_2, ger), m, n, alpha, x, incx, y, incy, A, lda)
ROUTINE(gerc, _v2, IN_COMPLEX, (LEVEL_2, ger), m, n, alpha, x, incx, y, incy, A, lda)
ROUTINE(syr, _v2, IN_ALL, (LEVEL_2, syr), uplo, n, alpha, x, incx, A, lda)
ROUTINE(her, _v2, IN_COMPLEX, (LEVEL_2 | REAL_ALPHA, syr), uplo, n, alpha, x, incx, A, lda)
ROUTINE(spr, _v2, IN_REAL, (LEVEL_2, spr), uplo, n, alpha, x, incx, A)
ROUTINE(hpr, _v2, IN_COMPLEX, (LEVEL_2 | REAL_ALPHA, spr), uplo, n, alpha, x, incx, A)
OWN_ROUTINE(syr2, _v2, IN_ALL, (LEVEL_2, syr2), uplo, n, alpha, x, incx, y, incy, A, lda)
ROUTINE(her2, _v2, IN_COMPLEX, (LEVEL_2, syr2), uplo, n, alpha, x, incx, y, incy, A, lda)
ROUTINE(spr2, _v2, IN_REAL, (LEVEL_2, spr2), uplo, n, alpha, x, incx, y, incy, A)
ROUTINE(hpr2, _v2, IN_COMPLEX, (LEVEL_2, spr2), uplo, n, alpha, x, incx, y, incy, A)
OWN_ROUTINE(tpttr, , IN_ALL, (LEVEL_2, tpttr), uplo, n, A, C, ldc)
OWN_ROUTINE(trttp, , IN_ALL, (LEVEL_2, trttp), uplo, n, C, ldc, A)

// H stands for half and T for bfloat16. Of three letters, the last is that of y.
#define BATCHED_GEMV(letters, type, writes_floats)                                                 \
  BOTH_WIDTHS(cublas##letters##gemvBatched, issue_routine,                                         \
              FORM(&gemv_routine, type, writes_floats, true, false), GEMV, batchCount)             \
  BOTH_WIDTHS(cublas##letters##gemvStridedBatched, issue_routine,                                  \
              FORM(&gemv_routine, type, writes_floats, false, false), trans, m, n, alpha, A, lda,  \
              strideA, x, incx, stridex, beta, y, incy, stridey, batchCount)
IN_ALL(BATCHED_GEMV, false)
BATCHED_GEMV(HSH, CUDA_R_16F, false)
BATCHED_GEMV(HSS, CUDA_R_16F, true)
BATCHED_GEMV(TST, CUDA_R_16BF, false)
BATCHED_GEMV(TSS, CUDA_R_16BF, true)
