// Loads OpenBLAS into a namespace of its own. The program may have a BLAS too, even this same file,
// and neither's symbols or settings may reach the other.
#include "runtime/libraries/openblas.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "runtime/device/python.h"
#include "runtime/device/unsupported.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static const char LAPACK_ADVICE[] = "install one that has LAPACK";
static void *library;

// OpenBLAS starts its threads as it loads, unless its environment says not to. cusim divides large
// jobs itself, in a way that gives the same bits on any number of cores.
static char **environment_for_one_thread(void) {
  char **settings = nullptr;
  arrput(settings, "OPENBLAS_NUM_THREADS=1");
  arrput(settings, "OMP_NUM_THREADS=1");
  for (char **setting = environ; setting && *setting; setting++)
    if (starts_with(*setting, "OPENBLAS_CORETYPE=")) arrput(settings, (char *)text("%s", *setting));
  arrput(settings, nullptr);
  Bytes kept = keep_bytes(settings, arrlenu(settings) * sizeof *settings);
  arrfree(settings);
  return (char **)kept.data;
}

static cudaError_t open_library(void) {
  Lmid_t space;
  void *libc = dlmopen(LM_ID_NEWLM, LIBC_SO, RTLD_NOW);
  if (libc && !dlinfo(libc, RTLD_DI_LMID, &space)) {
    *(char ***)dlsym(libc, "environ") = environment_for_one_thread();
    library = dlmopen(space, "libopenblas.so.0", RTLD_LAZY);
  }
  if (!library)
    return report_unsupported(text("cuBLAS and cuSOLVER without OpenBLAS (%s)", dlerror()),
                              "run cusim's scripts/setup, or install your system's OpenBLAS");
  return cudaSuccess;
}

cudaError_t openblas_load(void) {
  cudaError_t error = library ? cudaSuccess : open_library();
  // Once a call's work has begun, no status can tell Python that a function is missing.
  if (!error && python_is_running() && !dlsym(library, "dgetrf_"))
    return report_unsupported("an OpenBLAS that lacks LAPACK", LAPACK_ADVICE);
  return error;
}

char blas_letter(DataType type) {
  return (type_is_complex(type) ? "cz" : "sd")[type_of_part(type) == CUDA_R_64F];
}

void *openblas_find(const char *name, ...) {
  char symbol[32];
  va_list values;
  va_start(values, name);
  int length = vsnprintf(symbol, sizeof symbol - 1, name, values);
  va_end(values);
  strcpy(symbol + length, "_");
  void *function = dlsym(library, symbol);
  if (!function) end_as_unsupported(text("an OpenBLAS that lacks %s", symbol), LAPACK_ADVICE);
  return function;
}

// Fortran passes the length of each string after all the other arguments, and each has one letter.
// A function ignores the arguments that it does not expect.
[[clang::no_sanitize("function")]]
void openblas_call(void *function, const void *arguments[MOST_BLAS_ARGUMENTS], size_t count) {
  const void **a = arguments;
  while (count < MOST_BLAS_ARGUMENTS) a[count++] = (void *)1;
  ((void (*)(const void *, ...))function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                          a[9], a[10], a[11], a[12], a[13], a[14], a[15], a[16],
                                          a[17], a[18], a[19], a[20], a[21], a[22], a[23]);
}

[[clang::no_sanitize("function")]]
Number openblas_value(void *function, DataType returned, const void *const arguments[5]) {
  const void *const *a = arguments;
#define RETURNING(Type) ((Type (*)(const void *, ...))function)(a[0], a[1], a[2], a[3], a[4])
  switch (returned) {
  case CUDA_R_32F: return RETURNING(float);
  case CUDA_R_64F: return RETURNING(double);
  case CUDA_C_32F: return RETURNING(float _Complex);
  case CUDA_C_64F: return RETURNING(double _Complex);
  default: return RETURNING(int);
  }
}

BlasScalar blas_scalar(DataType type, Number value) {
  BlasScalar scalar = {};
  number_store(type, scalar.bytes, value);
  return scalar;
}
