// The defaults and the checks of the parameters that all routines share.
#include "runtime/libraries/cublas/parameters.h"

#include "interp/base/containers.h"

BlasArguments default_arguments(BlasForm form, size_t integer_bytes) {
  DataType output = form.writes_floats ? CUDA_R_32F : form.type;
  // The type of an index that is returned is that of the function's integers.
  DataType index = integer_bytes == sizeof(int) ? CUDA_R_32I : CUDA_R_64I;
  return (BlasArguments){.batchCount = 1,
                         .Atype = form.type,
                         .Btype = form.type,
                         .xType = form.type,
                         .Ctype = output,
                         .yType = output,
                         .resultType = index,
                         .alphaType = NO_TYPE,
                         .csType = NO_TYPE,
                         .executionType = NO_TYPE,
                         .computeType = -1};
}

BlasStatus check_arguments(const BlasHandle *handle, const BlasArguments *given) {
  const struct {
    const char *name;
    int value, last;
  } options[] = {{"transa", given->transa, CONJUGATE_TRANSPOSED},
                 {"transb", given->transb, CONJUGATE_TRANSPOSED},
                 {"trans", given->trans, CONJUGATE_TRANSPOSED},
                 {"uplo", given->uplo, UPPER},
                 {"diag", given->diag, UNIT},
                 {"side", given->side, RIGHT}};
  const struct {
    const char *name;
    int64_t value;
  } sizes[] = {{"m", given->m},   {"n", given->n},   {"k", given->k},
               {"kl", given->kl}, {"ku", given->ku}, {"batchCount", given->batchCount}};
  BlasStatus status = blas_check_handle(handle);
  for (size_t i = 0; i < COUNT_OF(options) && !status; i++)
    status = check_option(options[i].name, options[i].value, options[i].last);
  for (size_t i = 0; i < COUNT_OF(sizes) && !status; i++)
    status = check_size(sizes[i].name, sizes[i].value, 0);
  return status;
}

DataType working_type(DataType type) {
  if (type_of_part(type) == CUDA_R_64F) return type;
  return type_is_complex(type) ? CUDA_C_32F : CUDA_R_32F;
}
