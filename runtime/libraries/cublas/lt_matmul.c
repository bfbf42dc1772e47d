// Checks the descriptors of a product for cuBLASLt, offers its one algorithm, and issues it.
#include "runtime/libraries/cublas/lt_matmul.h"

#include "interp/base/containers.h"

typedef struct Layouts {
  const Layout *a, *b, *c, *d;
} Layouts;

typedef struct HeuristicResult {
  Algorithm algorithm;
  size_t workspace_bytes;
  int status;
  float waves;
  int reserved[4];
} HeuristicResult;

static bool is_16_bit(DataType type) { return type == CUDA_R_16F || type == CUDA_R_16BF; }

static BlasStatus lacks_kernel(const char *reason) {
  return library_refuse(BLAS_NOT_SUPPORTED, "%s", reason);
}

static BlasStatus check_fp8(const Matmul *call) {
  const Product *first = &call->first;
  DataType a = first->a.type, b = first->b.type, c = first->c.type, d = first->d.type;
  bool has_e5m2 = a == CUDA_R_8F_E5M2 || b == CUDA_R_8F_E5M2;
  bool gives_fp8 = is_16_bit(c) && (d == CUDA_R_8F_E4M3 || (d == CUDA_R_8F_E5M2 && has_e5m2));
  if (!is_fp8(a) || !is_fp8(b) || (a == b && has_e5m2) ||
      plain_compute_type(call->descriptor.compute_type) != COMPUTE_32F ||
      !(gives_fp8 || (c == d && (is_16_bit(c) || c == CUDA_R_32F))))
    return lacks_kernel("cuBLASLt has no product of fp8 with these types");
  if (first->a.column_step != 1 || first->b.row_step != 1)
    return lacks_kernel("a product of fp8 needs A transposed and B not");
  if ((first->a.row_step | first->b.column_step) % 16)
    return lacks_kernel("a product of fp8 needs leading dimensions that are multiples of 16");
  return BLAS_SUCCESS;
}

static BlasStatus choose_types(Matmul *call) {
  MatmulDescriptor *descriptor = &call->descriptor;
  DataType a = call->first.a.type, b = call->first.b.type;
  DataType c = call->first.c.type, d = call->first.d.type, bias = d;
  BlasStatus status = BLAS_SUCCESS;
  if (is_fp8(a) || is_fp8(b)) {
    status = check_fp8(call);
    call->arithmetic = (Arithmetic){CUDA_R_32F, CUDA_R_32F, FORMAT_F32};
    bias = c == CUDA_R_32F ? CUDA_R_16BF : c;
  } else if (c != d) {
    status = lacks_kernel("C and D have different types");
  } else if (a == CUDA_R_8I && b == a && d == a &&
             plain_compute_type(descriptor->compute_type) == COMPUTE_32I) {
    call->arithmetic = (Arithmetic){CUDA_R_32F, CUDA_R_64F, FORMAT_F32};
    bias = CUDA_R_32F;
  } else {
    status = choose_arithmetic(&call->arithmetic, descriptor->compute_type, a, b, d);
  }
  if (status) return status;
  if (descriptor->scale_type != call->arithmetic.scale_type)
    return lacks_kernel("the scale type does not go with the compute type and the data");
  if ((int)descriptor->bias_type == -1) descriptor->bias_type = bias;
  if ((int)descriptor->aux_type == -1) descriptor->aux_type = d;
  if (!type_bytes(descriptor->bias_type) || !type_bytes(descriptor->aux_type))
    return library_refuse(BLAS_INVALID_VALUE, "the bias or the auxiliary matrix has no such type");
  return BLAS_SUCCESS;
}

static BlasStatus check_scales(const Matmul *call) {
  const MatmulDescriptor *descriptor = &call->descriptor;
  bool has_any = descriptor->amax_d || descriptor->amax_aux;
  for (Scaled which = 0; which < SCALED_COUNT; which++) {
    int mode = descriptor->scale_modes[which];
    if (descriptor->output_scales || (mode && (mode != OUTER_VECTOR_SCALE || which > SCALED_B)))
      return library_lacks(BLAS_NOT_SUPPORTED, "scale factors for blocks");
    has_any |= descriptor->scales[which] != nullptr;
  }
  if (!has_any || is_fp8(call->first.a.type)) return BLAS_SUCCESS;
  return library_refuse(BLAS_INVALID_VALUE, "only a product of fp8 has scale factors or an amax");
}

static BlasStatus check_epilogue(const Matmul *call) {
  static const int KNOWN[] = {NO_EPILOGUE,
                              BIAS,
                              RELU,
                              RELU | BIAS,
                              RELU | AUXILIARY,
                              RELU | AUXILIARY | BIAS,
                              GELU,
                              GELU | BIAS,
                              GELU | AUXILIARY,
                              GELU | AUXILIARY | BIAS,
                              RELU_GRADIENT | AUXILIARY,
                              RELU_GRADIENT | AUXILIARY | BIAS_GRADIENT,
                              GELU_GRADIENT | AUXILIARY,
                              GELU_GRADIENT | AUXILIARY | BIAS_GRADIENT,
                              BIAS_GRADIENT_OF_A,
                              BIAS_GRADIENT_OF_B};
  const MatmulDescriptor *descriptor = &call->descriptor;
  int epilogue = descriptor->epilogue;
  bool is_known = false;
  for (size_t i = 0; i < COUNT_OF(KNOWN); i++) is_known |= KNOWN[i] == epilogue;
  if (!is_known) return library_refuse(BLAS_INVALID_VALUE, "there is no epilogue %d", epilogue);
  if (epilogue != NO_EPILOGUE && type_is_complex(call->first.d.type))
    return lacks_kernel("a product of complex numbers has no epilogue");
  if (descriptor->pointer_mode >= VECTORS_ON_DEVICE && type_is_complex(call->first.d.type))
    return library_lacks(BLAS_NOT_SUPPORTED, "a vector of complex factors");
  if (!(epilogue & AUXILIARY)) return BLAS_SUCCESS;
  int multiple = epilogue & (RELU | RELU_GRADIENT) ? 128 : 8;
  if ((descriptor->aux_leading_dimension | descriptor->aux_stride) % multiple)
    return library_refuse(BLAS_INVALID_VALUE,
                          "the auxiliary leading dimension and stride must be multiples of %d",
                          multiple);
  return check_size("the auxiliary leading dimension", descriptor->aux_leading_dimension,
                    call->first.d.rows);
}

static BlasStatus take_layouts(Matmul *call, Layouts layouts) {
  const MatmulDescriptor *descriptor = &call->descriptor;
  Product *first = &call->first;
  BlasStatus status = take_layout(&first->a, &call->a, "A", nullptr, layouts.a, descriptor->transa);
  if (!status)
    status = take_layout(&first->b, &call->b, "B", nullptr, layouts.b, descriptor->transb);
  if (!status) status = take_layout(&first->c, &call->c, "C", nullptr, layouts.c, AS_IT_IS);
  if (!status) status = take_layout(&first->d, &call->d, "D", nullptr, layouts.d, AS_IT_IS);
  if (status) return status;
  first->conjugates_a = descriptor->transa == CONJUGATE_TRANSPOSED;
  first->conjugates_b = descriptor->transb == CONJUGATE_TRANSPOSED;
  first->c = elementwise(first->c);
  first->d = elementwise(first->d);
  call->count = layouts.d->batch_count;
  if (layouts.a->batch_count != call->count || layouts.b->batch_count != call->count ||
      layouts.c->batch_count != call->count)
    return library_refuse(BLAS_INVALID_VALUE, "the layouts have different batch counts");
  if (first->a.rows == first->d.rows && first->b.columns == first->d.columns &&
      first->a.columns == first->b.rows && first->c.rows == first->d.rows &&
      first->c.columns == first->d.columns)
    return BLAS_SUCCESS;
  return library_refuse(BLAS_INVALID_VALUE,
                        "op(A) is %ld by %ld, op(B) %ld by %ld, C %ld by %ld and D %ld by %ld",
                        first->a.rows, first->a.columns, first->b.rows, first->b.columns,
                        first->c.rows, first->c.columns, first->d.rows, first->d.columns);
}

static BlasStatus plan(Matmul *call, const BlasHandle *handle, const MatmulDescriptor *descriptor,
                       Layouts layouts) {
  BlasStatus status = blas_check_handle(handle) ?: check_pointer("the descriptor", descriptor);
  if (status) return status;
  *call = (Matmul){.descriptor = *descriptor};
  if (descriptor->transc != AS_IT_IS) return lacks_kernel("C cannot be transposed");
  if (descriptor->fill_mode != FULL) return library_lacks(BLAS_NOT_SUPPORTED, "a fill mode");
  status = check_option("the pointer mode", descriptor->pointer_mode, ALPHA_VECTOR_BETA_ON_HOST);
  return FIRST_FAILURE(status, take_layouts(call, layouts), choose_types(call), check_scales(call),
                       check_epilogue(call));
}

static BlasStatus take_scalars(Matmul *call, const void *alpha, const void *beta) {
  PointerMode mode = call->descriptor.pointer_mode;
  DataType type = call->arithmetic.scale_type;
  BlasStatus status = take_scalar(&call->alpha, "alpha", alpha, type, mode != SCALARS_ON_HOST);
  if (status || mode == ALPHA_VECTOR_BETA_ZERO) return status;
  return take_scalar(&call->beta, "beta", beta, type,
                     mode == SCALARS_ON_DEVICE || mode == VECTORS_ON_DEVICE);
}

EXPORT BlasStatus cublasLtMatmul(BlasHandle *handle, const MatmulDescriptor *descriptor,
                                 const void *alpha, const void *a, const Layout *a_layout,
                                 const void *b, const Layout *b_layout, const void *beta,
                                 const void *c, const Layout *c_layout, void *d,
                                 const Layout *d_layout, const Algorithm *, void *, size_t,
                                 cudaStream_t stream) {
  LIBRARY_CALL(__func__);
  Matmul call;
  BlasStatus status =
      plan(&call, handle, descriptor, (Layouts){a_layout, b_layout, c_layout, d_layout});
  if (status || !call.first.d.rows || !call.first.d.columns || !call.count) return status;
  if (descriptor->epilogue & (BIAS | BIAS_GRADIENT | BIAS_GRADIENT_OF_A | BIAS_GRADIENT_OF_B))
    status = check_pointer("the bias", descriptor->bias);
  if (!status && descriptor->epilogue & AUXILIARY)
    status = check_pointer("the auxiliary matrix", descriptor->aux);
  status = status ?: take_scalars(&call, alpha, beta);
  if (status) return status;
  call.first.a.pointer = a;
  call.first.b.pointer = b;
  call.first.c.pointer = c;
  call.first.d.pointer = d;
  return library_issue(stream, run_matmul, &call, sizeof call) ? BLAS_EXECUTION_FAILED
                                                               : BLAS_SUCCESS;
}

EXPORT BlasStatus cublasLtMatmulAlgoGetHeuristic(BlasHandle *handle,
                                                 const MatmulDescriptor *descriptor,
                                                 const Layout *a, const Layout *b, const Layout *c,
                                                 const Layout *d, const void *preference,
                                                 int wanted, HeuristicResult *results, int *count) {
  LIBRARY_CALL(__func__);
  BlasStatus status = check_pointer("returnAlgoCount", count);
  if (status) return status;
  status = FIRST_FAILURE(check_at_least("requestedAlgoCount", wanted, 1),
                         check_pointer("preference", preference),
                         check_pointer("heuristicResultsArray", results),
                         plan(&(Matmul){}, handle, descriptor, (Layouts){a, b, c, d}));
  *count = !status;
  if (!status) *results = (HeuristicResult){.waves = 1};
  return status;
}

EXPORT BlasStatus cublasLtMatmulAlgoCheck(BlasHandle *handle, const MatmulDescriptor *descriptor,
                                          const Layout *a, const Layout *b, const Layout *c,
                                          const Layout *d, const Algorithm *algorithm,
                                          HeuristicResult *result) {
  LIBRARY_CALL(__func__);
  BlasStatus status =
      FIRST_FAILURE(check_pointer("algo", algorithm), check_pointer("result", result),
                    plan(&(Matmul){}, handle, descriptor, (Layouts){a, b, c, d}));
  if (!status) *result = (HeuristicResult){result->algorithm, .waves = 1};
  return status;
}

EXPORT BlasStatus cublasLtMatmulAlgoGetIds(BlasHandle *handle, int, DataType, DataType, DataType,
                                           DataType, DataType, int wanted, int *ids, int *count) {
  LIBRARY_CALL(__func__);
  BlasStatus status =
      FIRST_FAILURE(blas_check_handle(handle), check_at_least("requestedAlgoCount", wanted, 1),
                    check_pointer("algoIdsArray", ids), check_pointer("returnAlgoCount", count));
  if (!status) *ids = 0, *count = 1;
  return status;
}

EXPORT BlasStatus cublasLtMatmulAlgoInit(BlasHandle *handle, int, DataType, DataType, DataType,
                                         DataType, DataType, int id, Algorithm *algorithm) {
  LIBRARY_CALL(__func__);
  BlasStatus status = blas_check_handle(handle) ?: check_pointer("algo", algorithm);
  if (!status) *algorithm = (Algorithm){.id = id, .splits = 1};
  return status;
}
