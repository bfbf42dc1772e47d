// BLAS of level 1: vectors.
#include "runtime/libraries/cublas/routine.h"

#define X on_axes(VECTOR_OPERAND(x, given->n), RESULT_ROWS, NO_AXIS)
#define Y on_axes(VECTOR_OPERAND(y, given->n), RESULT_ROWS, NO_AXIS)

static Operands reads_x(const BlasArguments *given) {
  return (Operands){.x = used(X, READ, NO_FACTOR)};
}

static Operands updates_x(const BlasArguments *given) {
  return (Operands){.x = used(X, UPDATED, NO_FACTOR)};
}

static Operands reads_both(const BlasArguments *given) {
  return (Operands){.x = used(X, READ, NO_FACTOR), .y = used(Y, READ, NO_FACTOR)};
}

static Operands updates_both(const BlasArguments *given) {
  return (Operands){.x = used(X, UPDATED, NO_FACTOR), .y = used(Y, UPDATED, NO_FACTOR)};
}

static Operands axpy_operands(const BlasArguments *given) {
  return (Operands){.x = used(X, READ, ALPHA), .y = used(Y, UPDATED, NO_FACTOR)};
}

static Operands copy_operands(const BlasArguments *given) {
  return (Operands){.x = used(X, READ, NO_FACTOR), .y = used(Y, WRITTEN, NO_FACTOR)};
}

static void reduce(BlasWork *work, void *function, DataType returned) {
  const NarrowArguments *f = &work->fortran;
  work->result =
      openblas_value(function, returned, (const void *[]){&f->n, f->x, &f->incx, f->y, &f->incy});
}

// Its name starts with the letter of its result, as in snrm2 and scnrm2.
static void measure(BlasWork *work, const char *name) {
  DataType part = type_of_part(work->type);
  reduce(work,
         part == work->type
             ? openblas_find("%c%s", blas_letter(part), name)
             : openblas_find("%c%c%s", blas_letter(part), blas_letter(work->type), name),
         part);
}

static void multiply(BlasWork *work, const char *complex_name) {
  const char *name = type_is_complex(work->type) ? complex_name : "dot";
  reduce(work, openblas_find("%c%s", blas_letter(work->type), name), work->type);
}

static void find(BlasWork *work, const char *name) {
  reduce(work, openblas_find("i%c%s", blas_letter(work->type), name), CUDA_R_32I);
}

static void compute_nrm2(BlasWork *work) { measure(work, "nrm2"); }
static void compute_asum(BlasWork *work) { measure(work, "asum"); }
static void compute_dotu(BlasWork *work) { multiply(work, "dotu"); }
static void compute_dotc(BlasWork *work) { multiply(work, "dotc"); }
static void compute_amax(BlasWork *work) { find(work, "amax"); }
static void compute_amin(BlasWork *work) { find(work, "amin"); }

static void compute_copy(BlasWork *work) {
  matrix_copy(&work->operands.y.matrix, &work->operands.x.matrix);
}

// OpenBLAS would clear the vector for a factor of 0, where a GPU multiplies and so keeps a NaN.
static void compute_scal(BlasWork *work) {
  const NarrowArguments *f = &work->fortran;
  const Matrix *x = &work->operands.x.matrix;
  if (work->alpha != 0)
    BLAS(work->type, "scal", &f->n, f->alpha, f->x, &f->incx);
  else
    for (int64_t i = 0; i < x->rows; i++) matrix_set(x, i, 0, 0 * matrix_get(x, i, 0));
}

// These have a real factor for complex data, which is a complex one with no imaginary part.
#define compute_real_scal compute_scal
#define compute_real_rot compute_rot

// clang-format off
ROUTINE(axpy, _v2, IN_ALL, (LEVEL_1, axpy_operands), n, alpha, x, incx, y, incy)
ROUTINE(swap, _v2, IN_ALL, (LEVEL_1, updates_both), n, x, incx, y, incy)
ROUTINE(rot, _v2, IN_ALL, (LEVEL_1 | REAL_ALPHA, updates_both), n, x, incx, y, incy, c, s)
OWN_ROUTINE(copy, _v2, IN_ALL, (LEVEL_1, copy_operands), n, x, incx, y, incy)
OWN_ROUTINE(scal, _v2, IN_ALL, (LEVEL_1 | FORWARD_ONLY, updates_x), n, alpha, x, incx)
OWN_ROUTINE(nrm2, _v2, IN_REAL, (LEVEL_1 | FORWARD_ONLY | GIVES_REAL, reads_x), n, x, incx, result)
OWN_ROUTINE(asum, _v2, IN_REAL, (LEVEL_1 | FORWARD_ONLY | GIVES_REAL, reads_x), n, x, incx, result)
OWN_ROUTINE(dotu, _v2, IN_COMPLEX, (LEVEL_1 | GIVES_NUMBER, reads_both), n, x, incx, y, incy, result)
OWN_ROUTINE(dotc, _v2, IN_COMPLEX, (LEVEL_1 | GIVES_NUMBER, reads_both), n, x, incx, y, incy, result)
DESCRIBE(amax, (LEVEL_1 | FORWARD_ONLY | GIVES_INDEX, reads_x), n)
DESCRIBE(amin, (LEVEL_1 | FORWARD_ONLY | GIVES_INDEX, reads_x), n)
DESCRIBE(real_scal, (LEVEL_1 | FORWARD_ONLY | REAL_ALPHA, updates_x), alpha)
DESCRIBE(real_rot, (LEVEL_1 | REAL_ALPHA | REAL_BETA, updates_both), c, s)

IN_REAL(IN_PRECISION, dot_v2, dotu, false, n, x, incx, y, incy, result)

// These have two letters, for a real precision and a complex one.
#define MIXED(real_first, complex_first, type)                                                     \
  NAMED(cublas##real_first##nrm2_v2, nrm2, type, n, x, incx, result)                               \
  NAMED(cublas##real_first##asum_v2, asum, type, n, x, incx, result)                               \
  NAMED(cublas##complex_first##scal_v2, real_scal, type, n, alpha, x, incx)                        \
  NAMED(cublas##complex_first##rot_v2, real_rot, type, n, x, incx, y, incy, c, s)
MIXED(Sc, Cs, CUDA_C_32F)
MIXED(Dz, Zd, CUDA_C_64F)

#define SEARCHES(letter, type)                                                                     \
  NAMED(cublasI##letter##amax_v2, amax, type, n, x, incx, result)                                  \
  NAMED(cublasI##letter##amin_v2, amin, type, n, x, incx, result)
SEARCHES(s, CUDA_R_32F)
SEARCHES(d, CUDA_R_64F)
SEARCHES(c, CUDA_C_32F)
SEARCHES(z, CUDA_C_64F)

TYPED_AT_RUN(cublasAxpyEx, axpy, n, alpha, alphaType, x, xType, incx, y, yType, incy, executionType)
TYPED_AT_RUN(cublasScalEx, scal, n, alpha, alphaType, x, xType, incx, executionType)
TYPED_AT_RUN(cublasCopyEx, copy, n, x, xType, incx, y, yType, incy)
TYPED_AT_RUN(cublasSwapEx, swap, n, x, xType, incx, y, yType, incy)
TYPED_AT_RUN(cublasRotEx, rot, n, x, xType, incx, y, yType, incy, c, s, csType, executionType)
TYPED_AT_RUN(cublasNrm2Ex, nrm2, n, x, xType, incx, result, resultType, executionType)
TYPED_AT_RUN(cublasAsumEx, asum, n, x, xType, incx, result, resultType, executionType)
TYPED_AT_RUN(cublasDotEx, dotu, n, x, xType, incx, y, yType, incy, result, resultType, executionType)
TYPED_AT_RUN(cublasDotcEx, dotc, n, x, xType, incx, y, yType, incy, result, resultType, executionType)
TYPED_AT_RUN(cublasIamaxEx, amax, n, x, xType, incx, result)
TYPED_AT_RUN(cublasIaminEx, amin, n, x, xType, incx, result)
