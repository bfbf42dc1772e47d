// OpenBLAS and its LAPACK, through their Fortran interface: every argument is a pointer, integers
// have 32 bits, and an option is a letter.
#pragma once

#include "runtime/device/types.h"
#include "runtime/libraries/number.h"

// Loads the library if this is the first call, or reports it as unsupported. The caller holds the
// API lock. The rest may be called from any thread once this has succeeded.
[[nodiscard]] cudaError_t openblas_load(void);

// As in BLAS(CUDA_R_32F, "axpy", &n, &alpha, x, &one, y, &one), which calls saxpy. The type is real
// or complex, of 32 or 64 bits. A routine of LAPACK's is called in the same way.
#define BLAS(type, name, ...)                                                                      \
  openblas_call(openblas_find("%c%s", blas_letter(type), name),                                    \
                (const void *[MOST_BLAS_ARGUMENTS]){__VA_ARGS__},                                  \
                sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *))

enum { MOST_BLAS_ARGUMENTS = 24 };

char blas_letter(DataType type);
[[gnu::format(printf, 1, 2)]] void *openblas_find(const char *name, ...);
// It writes to the places that the arguments leave free.
void openblas_call(void *function, const void *arguments[MOST_BLAS_ARGUMENTS], size_t count);

// For a function of level 1, with up to five arguments, that returns a number or an index.
Number openblas_value(void *function, DataType returned, const void *const arguments[5]);

// A number as BLAS takes it.
typedef struct BlasScalar {
  alignas(16) char bytes[16];
} BlasScalar;

BlasScalar blas_scalar(DataType type, Number value);
