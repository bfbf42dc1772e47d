// BLAS gives a parameter the same name and type in every routine. So a function is defined by a
// list of names, and its arguments are gathered into one structure, where the rest are 0.
#pragma once

#include "runtime/libraries/cublas/cublas.h"

// The names are those in NVIDIA's manual.
#define BLAS_PARAMETERS(Integer)                                                                   \
  struct {                                                                                         \
    int transa, transb, trans, uplo, diag, side;                                                   \
    Integer m, n, k, kl, ku, lda, ldb, ldc, incx, incy, batchCount;                                \
    int64_t strideA, strideB, strideC, stridex, stridey;                                           \
    const void *alpha, *beta, *c, *s, *A, *B, *C, *x, *y, *result;                                 \
    DataType Atype, Btype, Ctype, xType, yType, alphaType, csType, resultType, executionType;      \
    int computeType, algo;                                                                         \
  }

typedef BLAS_PARAMETERS(int32_t) NarrowArguments;
typedef BLAS_PARAMETERS(int64_t) BlasArguments; // as the functions that end in _64 take them

typedef struct BlasRoutine BlasRoutine;

// What a function's name says.
typedef struct BlasForm {
  const BlasRoutine *routine;
  DataType type;        // of the data, unless an argument says otherwise
  bool writes_floats;   // as cublasHSSgemvBatched does, whatever it reads
  bool by_pointers;     // its matrices and vectors are given by arrays of pointers
  bool is_typed_at_run; // its data's types are arguments, as in the Ex functions
} BlasForm;

// A type that no argument has given.
static const DataType NO_TYPE = (DataType)-1;

BlasArguments default_arguments(BlasForm form, size_t integer_bytes);
// Checks the options and the dimensions.
BlasStatus check_arguments(const BlasHandle *handle, const BlasArguments *given);
// What OpenBLAS computes in, for data of this type.
DataType working_type(DataType type);

// EACH(f, x, a, b) is f(x, a) f(x, b). Each RESCAN lets the recursion go one step further.
#define EACH(f, x, ...) RESCAN_27(EACH_STEP(f, x, __VA_ARGS__))
#define EACH_STEP(f, x, first, ...)                                                                \
  f(x, first) __VA_OPT__(EACH_AGAIN PARENTHESES(f, x, __VA_ARGS__))
#define EACH_AGAIN() EACH_STEP
#define PARENTHESES ()
#define RESCAN_27(...) RESCAN_9(RESCAN_9(RESCAN_9(__VA_ARGS__)))
#define RESCAN_9(...) RESCAN_3(RESCAN_3(RESCAN_3(__VA_ARGS__)))
#define RESCAN_3(...) RESCAN(RESCAN(RESCAN(__VA_ARGS__)))
#define RESCAN(...) __VA_ARGS__

#define DECLARE_PARAMETER(Arguments, name) , typeof((Arguments){}.name) name
#define GATHER_ARGUMENT(given, name) given.name = name;

// `issue` takes the function's name, its handle, its form and its arguments.
#define ONE_WIDTH(symbol, Arguments, issue, form, ...)                                             \
  EXPORT BlasStatus symbol(BlasHandle *handle EACH(DECLARE_PARAMETER, Arguments, __VA_ARGS__)) {   \
    BlasArguments given = default_arguments(form, sizeof n);                                       \
    EACH(GATHER_ARGUMENT, given, __VA_ARGS__)                                                      \
    return issue(#symbol, handle, form, &given);                                                   \
  }

#define BOTH_WIDTHS(symbol, issue, form, ...)                                                      \
  ONE_WIDTH(symbol, NarrowArguments, issue, form, __VA_ARGS__)                                     \
  ONE_WIDTH(symbol##_64, BlasArguments, issue, form, __VA_ARGS__)

// The parentheses keep it one argument of a macro.
#define FORM(...) ((BlasForm){__VA_ARGS__})
