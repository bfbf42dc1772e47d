// BLAS of level 3 but for gemm, and cuBLAS's own geam and dgmm.
#include "runtime/libraries/cublas/routine.h"

static BlasOperand elementwise_operand(BlasOperand operand) {
  return on_axes(operand, RESULT_ROWS, RESULT_COLUMNS);
}

// The triangle of a square matrix that multiplies an m by n one, from the side that is named.
static BlasOperand square_factor(const BlasArguments *given) {
  int64_t order = given->side == LEFT ? given->m : given->n;
  return used(triangle_of(MATRIX_OPERAND(A, lda, order, order), given), READ, ALPHA);
}

// That factor mixes the elements of each column of B, or of each row.
static BlasOperand other_factor(const BlasArguments *given) {
  BlasOperand b = MATRIX_OPERAND(B, ldb, given->m, given->n);
  return given->side == LEFT ? on_axes(b, NO_AXIS, RESULT_COLUMNS)
                             : on_axes(b, RESULT_ROWS, NO_AXIS);
}

static BlasOperand whole_c(const BlasArguments *given) {
  return elementwise_operand(MATRIX_OPERAND(C, ldc, given->m, given->n));
}

static Operands symm(const BlasArguments *given) {
  ResultAxis axis = given->side == LEFT ? RESULT_ROWS : RESULT_COLUMNS;
  return (Operands){.A = mirrored(on_axes(square_factor(given), axis, NO_AXIS)),
                    .B = used(other_factor(given), READ, ALPHA),
                    .C = used(whole_c(given), UPDATED, BETA)};
}

static Operands trmm(const BlasArguments *given) {
  return (Operands){.A = square_factor(given),
                    .B = used(other_factor(given), READ, ALPHA),
                    .C = used(whole_c(given), WRITTEN, NO_FACTOR)};
}

static Operands trsm(const BlasArguments *given) {
  return (Operands){.A = square_factor(given), .B = used(other_factor(given), UPDATED, ALPHA)};
}

// C = alpha * op(A) * op(B)' + beta * C, on one triangle
static Operands syrkx(const BlasArguments *given) {
  BlasOperand a = MATRIX_OPERAND(A, lda, given->n, given->k);
  BlasOperand b = MATRIX_OPERAND(B, ldb, given->n, given->k);
  BlasOperand c = triangle_of(MATRIX_OPERAND(C, ldc, given->n, given->n), given);
  return (Operands){.A = used(turned_operand(a, given->trans, RESULT_ROWS, NO_AXIS), READ, ALPHA),
                    .B =
                        used(turned_operand(b, given->trans, RESULT_COLUMNS, NO_AXIS), READ, ALPHA),
                    .C = used(elementwise_operand(c), UPDATED, BETA)};
}

static Operands syr2k(const BlasArguments *given) {
  Operands one_way = syrkx(given);
  return (Operands){.A = mirrored(one_way.A), .B = mirrored(one_way.B), .C = one_way.C};
}

static Operands syrk(const BlasArguments *given) {
  Operands both = syr2k(given);
  return (Operands){.A = both.A, .C = both.C};
}

static Operands geam(const BlasArguments *given) {
  BlasOperand a = MATRIX_OPERAND(A, lda, given->m, given->n);
  BlasOperand b = MATRIX_OPERAND(B, ldb, given->m, given->n);
  return (Operands){
      .A = used(turned_operand(a, given->transa, RESULT_ROWS, RESULT_COLUMNS), READ, ALPHA),
      .B = used(turned_operand(b, given->transb, RESULT_ROWS, RESULT_COLUMNS), READ, BETA),
      .C = used(whole_c(given), WRITTEN, NO_FACTOR)};
}

static Operands dgmm(const BlasArguments *given) {
  bool is_left = given->side == LEFT;
  BlasOperand x = VECTOR_OPERAND(x, is_left ? given->m : given->n);
  return (Operands){
      .A = used(elementwise_operand(MATRIX_OPERAND(A, lda, given->m, given->n)), READ, NO_FACTOR),
      .x = used(on_axes(x, is_left ? RESULT_ROWS : RESULT_COLUMNS, NO_AXIS), READ, NO_FACTOR),
      .C = used(whole_c(given), WRITTEN, NO_FACTOR)};
}

// cuBLAS's trmm writes to a matrix of its own, where that of BLAS works in place.
static void compute_trmm(BlasWork *work) {
  const NarrowArguments *f = &work->fortran;
  matrix_copy(&work->operands.C.matrix, &work->operands.B.matrix);
  BLAS(work->type, "trmm", &f->side, &f->uplo, &f->trans, &f->diag, &f->m, &f->n, f->alpha, f->A,
       &f->lda, f->C, &f->ldc);
}

// One triangle of a general product. `turn` is the letter for the factor that is transposed.
static void half_of_product(BlasWork *work, const char *turn) {
  const NarrowArguments *f = &work->fortran;
  bool is_plain = work->given->trans == AS_IT_IS;
  Matrix whole = matrix_scratch(work->run, work->type, f->n, f->n);
  matrix_copy(&whole, &work->operands.C.matrix);
  BLAS(work->type, "gemm", is_plain ? "N" : turn, is_plain ? turn : "N", &f->n, &f->n, &f->k,
       f->alpha, f->A, &f->lda, f->B, &f->ldb, f->beta, whole.data, &f->n);
  for (int i = 0; *turn == 'C' && i < f->n; i++)
    matrix_set(&whole, i, i, creal(matrix_get(&whole, i, i)));
  matrix_copy(&work->operands.C.matrix, &whole);
}

static void compute_syrkx(BlasWork *work) { half_of_product(work, "T"); }
static void compute_herkx(BlasWork *work) { half_of_product(work, "C"); }

// Element (i, j) of op(matrix), times the factor; 0 if the matrix is not read.
static Number term(Number factor, const Matrix *matrix, int operation, int64_t i, int64_t j) {
  if (!matrix->data) return 0;
  Number value = operation == AS_IT_IS ? matrix_get(matrix, i, j) : matrix_get(matrix, j, i);
  return number_multiply(factor, operation == CONJUGATE_TRANSPOSED ? conj(value) : value);
}

static void compute_geam(BlasWork *work) {
  const Operands *operands = &work->operands;
  for (int64_t j = 0; j < work->given->n; j++)
    for (int64_t i = 0; i < work->given->m; i++)
      matrix_set(&operands->C.matrix, i, j,
                 term(work->alpha, &operands->A.matrix, work->given->transa, i, j) +
                     term(work->beta, &operands->B.matrix, work->given->transb, i, j));
}

static void compute_dgmm(BlasWork *work) {
  const Operands *operands = &work->operands;
  for (int64_t j = 0; j < work->given->n; j++)
    for (int64_t i = 0; i < work->given->m; i++) {
      Number factor = matrix_get(&operands->x.matrix, work->given->side == LEFT ? i : j, 0);
      matrix_set(&operands->C.matrix, i, j, term(factor, &operands->A.matrix, AS_IT_IS, i, j));
    }
}

// C may take the place of an input only if it has the same layout.
static BlasStatus check_geam(const BlasArguments *given) {
  bool spoils_a = given->C == given->A && (given->transa != AS_IT_IS || given->lda != given->ldc);
  bool spoils_b = given->C == given->B && (given->transb != AS_IT_IS || given->ldb != given->ldc);
  if (!spoils_a && !spoils_b) return BLAS_SUCCESS;
  return library_refuse(BLAS_INVALID_VALUE, "C is also %s, which has another layout",
                        spoils_a ? "A" : "B");
}

// clang-format off
enum { SYMMETRIC = LEVEL_3 | NEVER_CONJUGATES, HERMITIAN = LEVEL_3 | ALWAYS_CONJUGATES | REAL_BETA };
#define SYMM side, uplo, m, n, alpha, A, lda, B, ldb, beta, C, ldc
#define SYRK uplo, trans, n, k, alpha, A, lda, beta, C, ldc
#define SYR2K uplo, trans, n, k, alpha, A, lda, B, ldb, beta, C, ldc
#define TRSM side, uplo, trans, diag, m, n, alpha, A, lda, B, ldb

ROUTINE(symm, _v2, IN_ALL, (LEVEL_3, symm), SYMM)
ROUTINE(hemm, _v2, IN_COMPLEX, (LEVEL_3, symm), SYMM)
ROUTINE(syrk, _v2, IN_ALL, (SYMMETRIC, syrk), SYRK)
ROUTINE(herk, _v2, IN_COMPLEX, (HERMITIAN | REAL_ALPHA, syrk), SYRK)
ROUTINE(syr2k, _v2, IN_ALL, (SYMMETRIC, syr2k), SYR2K)
ROUTINE(her2k, _v2, IN_COMPLEX, (HERMITIAN, syr2k), SYR2K)
ROUTINE(trsm, _v2, IN_ALL, (LEVEL_3, trsm), TRSM)
OWN_ROUTINE(trmm, _v2, IN_ALL, (LEVEL_3, trmm), TRSM, C, ldc)
OWN_ROUTINE(syrkx, , IN_ALL, (SYMMETRIC, syrkx), SYR2K)
OWN_ROUTINE(herkx, , IN_COMPLEX, (HERMITIAN, syrkx), SYR2K)
OWN_ROUTINE(dgmm, , IN_ALL, (LEVEL_3, dgmm), side, m, n, A, lda, x, incx, C, ldc)
OWN_ROUTINE(geam, , IN_ALL, (LEVEL_3 | HANDLES_ZERO_ALPHA, geam, .check = check_geam),
            transa, transb, m, n, alpha, A, lda, beta, B, ldb, C, ldc)

IN_ALL(IN_PRECISION, trsmBatched, trsm, true, TRSM, batchCount)

#define SYRK_EX uplo, trans, n, k, alpha, A, Atype, lda, beta, C, Ctype, ldc
TYPED_AT_RUN(cublasCsyrkEx, syrk, SYRK_EX)
TYPED_AT_RUN(cublasCsyrk3mEx, syrk, SYRK_EX)
TYPED_AT_RUN(cublasCherkEx, herk, SYRK_EX)
TYPED_AT_RUN(cublasCherk3mEx, herk, SYRK_EX)

// cublasXt takes the same arguments, with sizes of 64 bits, and also the host's memory.
#define XT(letter, type, name, ...)                                                                \
  ONE_WIDTH(cublasXt##letter##name, BlasArguments, issue_routine,                                  \
            FORM(&name##_routine, type, false, false, false), __VA_ARGS__)
IN_ALL(XT, symm, SYMM)
IN_COMPLEX(XT, hemm, SYMM)
IN_ALL(XT, syrk, SYRK)
IN_COMPLEX(XT, herk, SYRK)
IN_ALL(XT, syr2k, SYR2K)
IN_COMPLEX(XT, her2k, SYR2K)
IN_ALL(XT, syrkx, SYR2K)
IN_COMPLEX(XT, herkx, SYR2K)
IN_ALL(XT, trsm, TRSM)
IN_ALL(XT, trmm, TRSM, C, ldc)
