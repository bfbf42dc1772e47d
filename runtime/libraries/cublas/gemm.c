// cuBLAS's gemm, in all of its forms.
#include "runtime/libraries/cublas/parameters.h"
#include "runtime/libraries/cublas/product.h"

// Values of cublasMath_t, without its flags.
enum { TENSOR_OP_MATH = 1, TF32_MATH = 3, MATH_MODE_MASK = 7 };

typedef struct GemmCall {
  Arithmetic arithmetic;
  Product first; // of the batch, or its arrays of pointers
  Batching a, b, c;
  int64_t count;
  Scalar alpha, beta;
} GemmCall;

static void run_gemm(Computation *run, void *arguments) {
  const GemmCall *call = arguments;
  Product *products = computation_scratch(run, call->count, sizeof *products);
  for (int64_t item = 0; item < call->count; item++) {
    Product *product = &products[item];
    *product = call->first;
    product->alpha = scalar_value(run, &call->alpha);
    product->beta = scalar_value(run, &call->beta);
    if (call->count > 1) run->item = item;
    if (product->alpha != 0) {
      product->a = batch_item(run, product->a, call->a, item);
      product->b = batch_item(run, product->b, call->b, item);
    }
    use_factors(run, product);
    product->c = batch_item(run, product->c, call->c, item);
    if (!matrix_use(run, &product->c, product->beta == 0 ? WRITTEN : UPDATED)) return;
    product->d = product->c;
    warn_of_overlap(run, products, item);
    computation_next_step(run);
  }
  multiply_all(call->arithmetic, products, call->count);
}

// op() of a stored matrix, which has these rows and columns.
static BlasStatus take_factor(Matrix *factor, const char *step_name, int operation, int64_t rows,
                              int64_t columns) {
  bool is_turned = operation != AS_IT_IS;
  factor->rows = is_turned ? columns : rows;
  factor->columns = is_turned ? rows : columns;
  BlasStatus status = check_size(step_name, factor->column_step, at_least_one(factor->rows));
  if (is_turned) *factor = transposed(*factor);
  return status;
}

// Before CUDA 11 the compute type was a data type, and C programs may still pass one.
static int compute_type_of(const BlasHandle *handle, BlasForm form, int given) {
  int type = given;
  if (given < COMPUTE_16F) {
    DataType part = type_of_part(given < 0 ? form.type : (DataType)given);
    type = part == CUDA_R_16F   ? COMPUTE_16F
           : part == CUDA_R_32F ? COMPUTE_32F
           : part == CUDA_R_64F ? COMPUTE_64F
           : part == CUDA_R_32I ? COMPUTE_32I
                                : given;
  }
  if (type != COMPUTE_32F) return type;
  int math = handle->math_mode & MATH_MODE_MASK;
  return math == TF32_MATH ? COMPUTE_FAST_TF32 : math == TENSOR_OP_MATH ? COMPUTE_FAST_16F : type;
}

static BlasStatus check_integer_alignment(BlasForm form, const BlasArguments *given) {
  uint64_t pointers = form.by_pointers ? 0 : (uintptr_t)given->A | (uintptr_t)given->B;
  if (given->Ctype != CUDA_R_32I || (pointers | given->lda | given->ldb) % 4 == 0)
    return BLAS_SUCCESS;
  return library_refuse(BLAS_NOT_SUPPORTED,
                        "a product of integers needs A, B, lda and ldb to be multiples of 4");
}

static BlasStatus gemm(const BlasHandle *handle, BlasForm form, const BlasArguments *given) {
  GemmCall call = {
      .first = {column_major("A", given->A, given->Atype, 0, 0, given->lda),
                column_major("B", given->B, given->Btype, 0, 0, given->ldb),
                elementwise(column_major("C", given->C, given->Ctype, 0, 0, given->ldc)),
                .conjugates_a = given->transa == CONJUGATE_TRANSPOSED,
                .conjugates_b = given->transb == CONJUGATE_TRANSPOSED},
      .a = {form.by_pointers, given->strideA},
      .b = {form.by_pointers, given->strideB},
      .c = {form.by_pointers, given->strideC},
      .count = given->batchCount};
  Product *first = &call.first;
  BlasStatus status = check_arguments(handle, given);
  if (!status) status = take_factor(&first->a, "lda", given->transa, given->m, given->k);
  if (!status) status = take_factor(&first->b, "ldb", given->transb, given->k, given->n);
  if (!status) status = take_factor(&first->c, "ldc", AS_IT_IS, given->m, given->n);
  if (status) return status;
  status = FIRST_FAILURE(choose_arithmetic(&call.arithmetic,
                                           compute_type_of(handle, form, given->computeType),
                                           given->Atype, given->Btype, given->Ctype),
                         check_integer_alignment(form, given));
  if (status || !given->m || !given->n || !given->batchCount) return status;
  first->a.may_be_on_host = first->b.may_be_on_host = first->c.may_be_on_host =
      handle->takes_host_memory;
  DataType type = call.arithmetic.scale_type;
  bool on_device = handle->scalars_are_on_device;
  status = FIRST_FAILURE(take_scalar(&call.alpha, "alpha", given->alpha, type, on_device),
                         take_scalar(&call.beta, "beta", given->beta, type, on_device));
  return status ?: blas_issue(handle, false, run_gemm, &call, sizeof call);
}

static BlasStatus issue_gemm(const char *name, BlasHandle *handle, BlasForm form,
                             BlasArguments *given) {
  LIBRARY_CALL(name);
  return gemm(handle, form, given);
}

// clang-format off
#define SIZES transa, transb, m, n, k
#define GEMM SIZES, alpha, A, lda, B, ldb, beta, C, ldc
#define GEMM_EX SIZES, alpha, A, Atype, lda, B, Btype, ldb, beta, C, Ctype, ldc

#define BATCHED(letter, precision, stem)                                                           \
  BOTH_WIDTHS(cublas##letter##stem##Batched, issue_gemm,                                           \
              FORM(.type = precision, .by_pointers = true), GEMM, batchCount)                      \
  BOTH_WIDTHS(cublas##letter##stem##StridedBatched, issue_gemm, FORM(.type = precision), SIZES,    \
              alpha, A, lda, strideA, B, ldb, strideB, beta, C, ldc, strideC, batchCount)
#define SINGLE(letter, precision, stem, ...)                                                       \
  BOTH_WIDTHS(cublas##letter##stem, issue_gemm, FORM(.type = precision), __VA_ARGS__)
#define XT(letter, precision, ...)                                                                 \
  ONE_WIDTH(cublasXt##letter##gemm, BlasArguments, issue_gemm, FORM(.type = precision), GEMM)

IN_ALL(SINGLE, gemm_v2, GEMM)
IN_ALL(BATCHED, gemm)
IN_ALL(XT)
SINGLE(H, CUDA_R_16F, gemm, GEMM)
BATCHED(H, CUDA_R_16F, gemm)
// The 3m forms save a real product, and differ only in how they round.
IN_COMPLEX(SINGLE, gemm3m, GEMM)
BATCHED(C, CUDA_C_32F, gemm3m)
SINGLE(S, CUDA_R_32F, gemmEx, GEMM_EX)
SINGLE(C, CUDA_C_32F, gemmEx, GEMM_EX)
SINGLE(C, CUDA_C_32F, gemm3mEx, GEMM_EX)

// Every algorithm gives the same result here.
BOTH_WIDTHS(cublasGemmEx, issue_gemm, FORM(.type = NO_TYPE), GEMM_EX, computeType, algo)
BOTH_WIDTHS(cublasGemmBatchedEx, issue_gemm, FORM(.type = NO_TYPE, .by_pointers = true), GEMM_EX,
            batchCount, computeType, algo)
BOTH_WIDTHS(cublasGemmStridedBatchedEx, issue_gemm, FORM(.type = NO_TYPE), SIZES, alpha, A, Atype,
            lda, strideA, B, Btype, ldb, strideB, beta, C, Ctype, ldc, strideC, batchCount,
            computeType, algo)
// clang-format on

// Each group is a batch with its own sizes, and the arrays of pointers run on through the groups.
typedef struct Groups {
  int count;
  const int *sizes, *transa, *transb, *m, *n, *k, *lda, *ldb, *ldc;
  const char *alphas, *betas;
} Groups;

static BlasStatus issue_groups(const char *name, BlasHandle *handle, Groups groups,
                               BlasArguments given) {
  LIBRARY_CALL(name);
  BlasStatus status = blas_check_handle(handle) ?: check_at_least("group_count", groups.count, 0);
  if (!status && handle->scalars_are_on_device)
    return library_refuse(BLAS_NOT_SUPPORTED, "it takes scalars only from the host");
  size_t scalar_bytes = type_bytes(working_type(given.Atype));
  for (int i = 0; i < groups.count && !status; i++) {
    given.transa = groups.transa[i], given.transb = groups.transb[i];
    given.m = groups.m[i], given.n = groups.n[i], given.k = groups.k[i];
    given.lda = groups.lda[i], given.ldb = groups.ldb[i], given.ldc = groups.ldc[i];
    given.alpha = groups.alphas + i * scalar_bytes, given.beta = groups.betas + i * scalar_bytes;
    given.batchCount = groups.sizes[i];
    status = gemm(handle, FORM(.type = given.Atype, .by_pointers = true), &given);
    given.A = (void *const *)given.A + given.batchCount;
    given.B = (void *const *)given.B + given.batchCount;
    given.C = (void *const *)given.C + given.batchCount;
  }
  return status;
}

#define GROUP_SIZES const int *transa, const int *transb, const int *m, const int *n, const int *k
#define ISSUE_GROUPS(a_type, b_type, c_type, compute_type)                                         \
  issue_groups(__func__, handle,                                                                   \
               (Groups){count, sizes, transa, transb, m, n, k, lda, ldb, ldc, alphas, betas},      \
               (BlasArguments){.A = a,                                                             \
                               .B = b,                                                             \
                               .C = c,                                                             \
                               .Atype = a_type,                                                    \
                               .Btype = b_type,                                                    \
                               .Ctype = c_type,                                                    \
                               .computeType = compute_type})

#define GROUPED(letter, type, ...)                                                                 \
  EXPORT BlasStatus cublas##letter##gemmGroupedBatched(                                            \
      BlasHandle *handle, GROUP_SIZES, const void *alphas, const void *a, const int *lda,          \
      const void *b, const int *ldb, const void *betas, const void *c, const int *ldc, int count,  \
      const int *sizes) {                                                                          \
    return ISSUE_GROUPS(type, type, type, -1);                                                     \
  }
IN_REAL(GROUPED)

EXPORT BlasStatus cublasGemmGroupedBatchedEx(BlasHandle *handle, GROUP_SIZES, const void *alphas,
                                             const void *a, DataType a_type, const int *lda,
                                             const void *b, DataType b_type, const int *ldb,
                                             const void *betas, const void *c, DataType c_type,
                                             const int *ldc, int count, const int *sizes,
                                             int compute_type) {
  if (plain_compute_type(compute_type) == COMPUTE_16F) return BLAS_NOT_SUPPORTED;
  return ISSUE_GROUPS(a_type, b_type, c_type, compute_type);
}
