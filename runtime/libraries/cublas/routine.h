// A routine of BLAS, other than gemm. A row of a table gives it in all of its precisions:
//
//     ROUTINE(gemv, _v2, IN_ALL, (LEVEL_2, gemv_operands), trans, m, n, alpha, A, lda, x, incx,
//     ...)
//
// The parameters are those of cuBLAS, which has them in the order of Fortran's BLAS. The function
// in the row says which elements of each operand the routine touches. From that alone routine.c
// checks the leading dimensions, tells the observers, and converts narrow types.
#pragma once

#include "runtime/libraries/cublas/parameters.h"
#include "runtime/libraries/openblas.h"

// What multiplies an operand. One that is multiplied by 0 is not read.
typedef enum Factor { NO_FACTOR, ALPHA, BETA } Factor;

typedef struct BlasOperand {
  Matrix matrix;
  MatrixUse use; // NOT_USED for one that the routine lacks
  Factor factor;
  int64_t least_leading_dimension; // 0 where it has none
  // Each element also counts with its axes exchanged, as one of a symmetric matrix does.
  bool is_mirrored;
  bool is_packed; // a triangle, with its columns end to end
} BlasOperand;

typedef union Operands {
  struct {
    BlasOperand A, B, C, x, y;
  };
  BlasOperand all[5];
} Operands;

// One item of a call, when its turn has come. An operand that is not read has no data.
typedef struct BlasWork {
  Computation *run;
  const BlasArguments *given;
  DataType type;
  Operands operands; // converted to that type
  Number alpha, beta;
  NarrowArguments fortran; // with letters for the options, and pointers to the host's memory
  Number result;
} BlasWork;

typedef enum BlasTraits {
  LEVEL_1 = 1,           // a length below 0 counts as 0
  LEVEL_2 = 2,           // an increment of 0 is refused
  LEVEL_3 = 4,           // a product over nothing is 0, where at level 2 nothing is done
  FORWARD_ONLY = 1 << 3, // an increment of 0 or less makes the vector empty
  REAL_ALPHA = 1 << 4,   // or c, for a rotation
  REAL_BETA = 1 << 5,    // or s
  GIVES_NUMBER = 1 << 6,
  GIVES_REAL = 1 << 7,
  GIVES_INDEX = 1 << 8,
  NEVER_CONJUGATES = 1 << 9, // either kind of transposition is the plain one
  ALWAYS_CONJUGATES = 1 << 10,
  HANDLES_ZERO_ALPHA = 1 << 11, // otherwise such a call only scales its output
} BlasTraits;

struct BlasRoutine {
  unsigned traits;
  Operands (*operands)(const BlasArguments *given);
  BlasStatus (*check)(const BlasArguments *given); // optional
  void (*compute)(BlasWork *work);
  bool has_alpha, has_beta, has_rotation;
};

BlasStatus issue_routine(const char *name, BlasHandle *handle, BlasForm form, BlasArguments *given);

// The builders of operands, which have no axes yet.
BlasOperand general_operand(const char *name, const void *pointer, DataType type, int64_t rows,
                            int64_t columns, int64_t leading_dimension);
// Its stored shape is such that op() of it has these rows and columns, and these axes.
BlasOperand turned_operand(BlasOperand operand, int operation, ResultAxis rows, ResultAxis columns);
BlasOperand used(BlasOperand operand, MatrixUse use, Factor factor);
BlasOperand on_axes(BlasOperand operand, ResultAxis rows, ResultAxis columns);
BlasOperand mirrored(BlasOperand operand);
// The triangle that uplo and diag name.
BlasOperand triangle_of(BlasOperand operand, const BlasArguments *given);

#define MATRIX_OPERAND(X, ld, rows, columns)                                                       \
  general_operand(#X, given->X, given->X##type, rows, columns, given->ld)
#define VECTOR_OPERAND(v, length)                                                                  \
  ((BlasOperand){.matrix = vector(#v, given->v, given->v##Type, length, given->inc##v)})

#define FORTRAN_ARGUMENT(work, name)                                                               \
  _Generic(work->fortran.name, const void *: work->fortran.name, default: &work->fortran.name),

// Whether a parameter is in a list.
#define HAS_PARAMETER(wanted, ...) (false EACH(IS_PARAMETER, wanted, __VA_ARGS__))
#define IS_PARAMETER(wanted, name)                                                                 \
  || offsetof(BlasArguments, wanted) == offsetof(BlasArguments, name)

#define DESCRIBE(name, description, ...)                                                           \
  static const BlasRoutine name##_routine = {                                                      \
      RESCAN description, .compute = compute_##name, HAS_PARAMETER(alpha, __VA_ARGS__),            \
      HAS_PARAMETER(beta, __VA_ARGS__), HAS_PARAMETER(c, __VA_ARGS__)};

// cublasX<stem>, where X is the letter of a precision.
#define IN_PRECISION(letter, type, stem, name, by_pointers, ...)                                   \
  BOTH_WIDTHS(cublas##letter##stem, issue_routine,                                                 \
              FORM(&name##_routine, type, false, by_pointers, false), __VA_ARGS__)

// A routine whose function compute_<name> is written out.
#define OWN_ROUTINE(name, ending, precisions, description, ...)                                    \
  DESCRIBE(name, description, __VA_ARGS__)                                                         \
  precisions(IN_PRECISION, name##ending, name, false, __VA_ARGS__)

#define FORTRAN(name, ...)                                                                         \
  static void compute_##name(BlasWork *work) {                                                     \
    BLAS(work->type, #name, EACH(FORTRAN_ARGUMENT, work, __VA_ARGS__));                            \
  }

// One that OpenBLAS has under the same name.
#define ROUTINE(name, ending, precisions, description, ...)                                        \
  FORTRAN(name, __VA_ARGS__) OWN_ROUTINE(name, ending, precisions, description, __VA_ARGS__)

// Further functions for a routine: one with a name that follows no rule, and one whose arguments
// give the types.
#define NAMED(symbol, name, type, ...)                                                             \
  BOTH_WIDTHS(symbol, issue_routine, FORM(&name##_routine, type, false, false, false), __VA_ARGS__)
#define TYPED_AT_RUN(symbol, name, ...)                                                            \
  BOTH_WIDTHS(symbol, issue_routine, FORM(&name##_routine, NO_TYPE, false, false, true),           \
              __VA_ARGS__)
