// cublasLtMatrixTransform: C = alpha * op(A) + beta * op(B), between any types and orders.
#include "runtime/libraries/cublas/lt.h"

typedef struct Term {
  Scalar factor;
  Matrix matrix; // with no name if it is absent
  Batching batching;
  bool conjugates;
} Term;

typedef struct Transform {
  Term terms[2];
  Matrix c;
  Batching batching;
  int count;
} Transform;

static void transform_item(Computation *run, const Transform *call, int64_t item) {
  Number factors[2];
  Matrix inputs[2] = {};
  for (int t = 0; t < 2; t++) {
    const Term *term = &call->terms[t];
    factors[t] = term->matrix.name ? scalar_value(run, &term->factor) : 0;
    if (factors[t] == 0) continue;
    inputs[t] = elementwise(batch_item(run, term->matrix, term->batching, item));
    matrix_use(run, &inputs[t], READ);
  }
  Matrix c = elementwise(batch_item(run, call->c, call->batching, item));
  if (!matrix_use(run, &c, WRITTEN)) return;
  for (int64_t j = 0; j < c.columns; j++)
    for (int64_t i = 0; i < c.rows; i++) {
      Number sum = 0;
      for (int t = 0; t < 2; t++) {
        Number value = factors[t] == 0 ? 0 : matrix_get(&inputs[t], i, j);
        sum += number_multiply(factors[t], call->terms[t].conjugates ? conj(value) : value);
      }
      matrix_set(&c, i, j, sum);
    }
}

static void run_transform(Computation *run, void *arguments) {
  const Transform *call = arguments;
  for (int64_t item = 0; item < call->count && !run->error; item++, computation_next_step(run)) {
    if (call->count > 1) run->item = item;
    transform_item(run, call, item);
  }
}

static BlasStatus take_term(Transform *call, int index, const TransformDescriptor *descriptor,
                            const void *factor, const void *pointer, const Layout *layout) {
  if (!factor || !layout) return BLAS_SUCCESS;
  Term *term = &call->terms[index];
  const char *name = index ? "B" : "A";
  int operation = index ? descriptor->transb : descriptor->transa;
  term->conjugates = operation == CONJUGATE_TRANSPOSED;
  BlasStatus status =
      FIRST_FAILURE(take_layout(&term->matrix, &term->batching, name, pointer, layout, operation),
                    take_scalar(&term->factor, index ? "beta" : "alpha", factor,
                                descriptor->scale_type, descriptor->pointer_mode));
  if (status || (term->matrix.rows == call->c.rows && term->matrix.columns == call->c.columns &&
                 layout->batch_count == call->count))
    return status;
  return library_refuse(BLAS_INVALID_VALUE, "op(%s) and C differ in shape or batch count", name);
}

EXPORT BlasStatus cublasLtMatrixTransform(BlasHandle *handle, const TransformDescriptor *descriptor,
                                          const void *alpha, const void *a, const Layout *a_layout,
                                          const void *beta, const void *b, const Layout *b_layout,
                                          void *c, const Layout *c_layout, cudaStream_t stream) {
  LIBRARY_CALL(__func__);
  Transform call = {};
  BlasStatus status =
      FIRST_FAILURE(blas_check_handle(handle), check_pointer("the descriptor", descriptor),
                    take_layout(&call.c, &call.batching, "C", c, c_layout, AS_IT_IS));
  if (status) return status;
  if (descriptor->pointer_mode > SCALARS_ON_DEVICE)
    return library_lacks(BLAS_NOT_SUPPORTED, "vectors of scale factors");
  if (!type_bytes(descriptor->scale_type))
    return library_refuse(BLAS_INVALID_VALUE, "there is no such scale type");
  call.count = c_layout->batch_count;
  status = FIRST_FAILURE(take_term(&call, 0, descriptor, alpha, a, a_layout),
                         take_term(&call, 1, descriptor, beta, b, b_layout));
  if (status) return status;
  return library_issue(stream, run_transform, &call, sizeof call) ? BLAS_EXECUTION_FAILED
                                                                  : BLAS_SUCCESS;
}
