// cublasSetVector, cublasGetMatrix and their kin, which are copies with a pitch.
#include "runtime/api/copy.h"
#include "runtime/libraries/cublas/cublas.h"

#include <string.h>

// One side, in elements.
typedef struct Strided {
  const void *pointer;
  int64_t step; // from one column to the next; a vector is a matrix of one row
  const char *step_name;
} Strided;

static BlasStatus transfer(const char *name, int64_t rows, int64_t columns, int64_t element_bytes,
                           Strided from, Strided to, const cudaStream_t *stream) {
  LIBRARY_CALL(name);
  BlasStatus status =
      FIRST_FAILURE(check_size("the count of rows", rows, 0), check_size("the length", columns, 0),
                    check_size("elemSize", element_bytes, 1),
                    check_size(from.step_name, from.step, 1), check_size(to.step_name, to.step, 1));
  if (status) return status;
  if (columns == 1 || (from.step == rows && to.step == rows)) {
    from.step = to.step = rows *= columns;
    columns = 1;
  }
  status = FIRST_FAILURE(check_at_least(from.step_name, from.step, rows),
                         check_at_least(to.step_name, to.step, rows));
  if (status) return status;
  cudaError_t error =
      entry_error
          ?: copy_pitched((void *)to.pointer, to.step * element_bytes, from.pointer,
                          from.step * element_bytes, rows * element_bytes, columns,
                          strstr(name, "Set") ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                          stream);
  return error ? BLAS_MAPPING_ERROR : BLAS_SUCCESS;
}

#define TRANSFERS(verb, ending, Integer, stream_pointer, ...)                                      \
  EXPORT BlasStatus cublas##verb##Vector##ending(Integer n, Integer element_bytes, const void *x,  \
                                                 Integer incx, void *y,                            \
                                                 Integer incy __VA_OPT__(, ) __VA_ARGS__) {        \
    return transfer(__func__, 1, n, element_bytes, (Strided){x, incx, "incx"},                     \
                    (Strided){y, incy, "incy"}, stream_pointer);                                   \
  }                                                                                                \
  EXPORT BlasStatus cublas##verb##Matrix##ending(                                                  \
      Integer rows, Integer columns, Integer element_bytes, const void *a, Integer lda, void *b,   \
      Integer ldb __VA_OPT__(, ) __VA_ARGS__) {                                                    \
    return transfer(__func__, rows, columns, element_bytes, (Strided){a, lda, "lda"},              \
                    (Strided){b, ldb, "ldb"}, stream_pointer);                                     \
  }

#define ALL_FORMS(verb)                                                                            \
  TRANSFERS(verb, , int, nullptr)                                                                  \
  TRANSFERS(verb, _64, int64_t, nullptr)                                                           \
  TRANSFERS(verb, Async, int, &stream, cudaStream_t stream)                                        \
  TRANSFERS(verb, Async_64, int64_t, &stream, cudaStream_t stream)

ALL_FORMS(Set)
ALL_FORMS(Get)
