// Cuts products into tiles, and gives each tile to OpenBLAS. The tiles do not depend on the number
// of cores, so neither do the bits of the result.
#include "runtime/libraries/cublas/product.h"

#include "interp/base/containers.h"
#include "interp/base/parallel.h"
#include "interp/base/text.h"
#include "interp/run/run.h"
#include "runtime/libraries/openblas.h"

enum {
  TILE_ROWS = 1024,
  TILE_COLUMNS = 512,
  MOST_THREADS = 64,            // OpenBLAS has only so many buffers
  LEAST_PARALLEL_WORK = 1 << 24 // in multiplications
};

int plain_compute_type(int compute_type) {
  switch (compute_type) {
  case COMPUTE_FAST_16F:
  case COMPUTE_FAST_16BF:
  case COMPUTE_FAST_TF32:
  case COMPUTE_EMULATED_32F: return COMPUTE_32F;
  case COMPUTE_EMULATED_64F: return COMPUTE_64F;
  }
  int plain = compute_type & ~1;
  return plain == COMPUTE_16F || (plain >= COMPUTE_32F && plain <= COMPUTE_32I) ? plain : 0;
}

// Half has the precision of TF32, and cuBLAS may use either for COMPUTE_FAST_16F.
static FloatFormat rounding_of(int compute_type) {
  const char *override = getenv("NVIDIA_TF32_OVERRIDE");
  bool allows_tf32 = !override || strcmp(override, "0") != 0;
  if (compute_type == COMPUTE_FAST_16F || (compute_type == COMPUTE_FAST_TF32 && allows_tf32))
    return FORMAT_TF32;
  return compute_type == COMPUTE_FAST_16BF ? FORMAT_BF16 : FORMAT_F32;
}

BlasStatus choose_arithmetic(Arithmetic *arithmetic, int compute_type, DataType a, DataType b,
                             DataType c) {
  // A double holds every sum of products of bytes exactly.
  static const struct {
    int compute_type;
    DataType input, output, scale, working;
  } KERNELS[] = {{COMPUTE_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_32F},
                 {COMPUTE_32I, CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUDA_R_64F},
                 {COMPUTE_32F, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F},
                 {COMPUTE_32F, CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUDA_R_32F},
                 {COMPUTE_32F, CUDA_R_8I, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
                 {COMPUTE_32F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
                 {COMPUTE_32F, CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
                 {COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
                 {COMPUTE_32F, CUDA_C_8I, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
                 {COMPUTE_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
                 {COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
                 {COMPUTE_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F}};
  int plain = plain_compute_type(compute_type);
  if (!plain) return library_refuse(BLAS_INVALID_VALUE, "computeType cannot be %d", compute_type);
  for (size_t i = 0; a == b && i < COUNT_OF(KERNELS); i++) {
    if (KERNELS[i].compute_type != plain || KERNELS[i].input != a || KERNELS[i].output != c)
      continue;
    *arithmetic =
        (Arithmetic){KERNELS[i].scale, KERNELS[i].working,
                     type_of_part(a) == CUDA_R_32F ? rounding_of(compute_type) : FORMAT_F32};
    return BLAS_SUCCESS;
  }
  return library_refuse(BLAS_NOT_SUPPORTED,
                        "cuBLAS has no product of these types with this compute type");
}

void use_factors(Computation *run, Product *product) {
  product->a = with_axes(product->a, RESULT_ROWS, NO_AXIS);
  product->b = with_axes(product->b, NO_AXIS, RESULT_COLUMNS);
  if (product->alpha == 0) return;
  matrix_use(run, &product->a, READ);
  matrix_use(run, &product->b, READ);
}

// Only first elements are compared, since matrices whose spans overlap may well be interleaved.
void warn_of_overlap(Computation *run, const Product *products, size_t last) {
  const Product *product = &products[last];
  const uint8_t *start = product->d.data;
  if (!start || !run_options()->checks) return;
  const char *other = start == product->a.data              ? "argument A"
                      : start == product->b.data            ? "argument B"
                      : last && start == product[-1].d.data ? "that of another item"
                                                            : nullptr;
  if (!other) return;
  Finding finding = {.kind = FINDING_DATA_RACE,
                     .warning = true,
                     .location = host_stack_locate(run->issued_at),
                     .advice = "give each product memory of its own"};
  if (finding_repeats(&finding)) return;
  finding.message =
      format_string("%s writes argument %s over %s", run->name, product->d.name, other);
  finding_report(&finding);
}

// A column-major matrix of the working type, for OpenBLAS.
typedef struct Panel {
  Matrix matrix;
  int leading_dimension;
  const char *operation;
  void *copy; // to free
} Panel;

static Panel panel_for(Matrix stored, DataType type, bool must_copy) {
  int least = (int)at_least_one(stored.rows);
  if (!must_copy && stored.type == type && stored.row_step == 1)
    return (Panel){stored, stored.columns > 1 ? (int)stored.column_step : least, "N", nullptr};
  Matrix copy = column_major(nullptr, nullptr, type, stored.rows, stored.columns, least);
  copy.data = reallocate(nullptr, stored.rows * stored.columns * type_bytes(type));
  return (Panel){copy, least, "N", copy.data};
}

static void round_floats(uint32_t *bits, size_t count, FloatFormat format) {
  for (size_t i = 0; i < count; i++) {
    if (__builtin_isnan(f32_of(bits[i]))) continue;
    bits[i] = format == FORMAT_BF16 ? narrow_to_bf16(f32_of(bits[i])) << 16
                                    : (bits[i] + 0x1000) & ~0x1fffU;
  }
}

static Panel factor_panel(Matrix factor, bool conjugates, Arithmetic arithmetic) {
  bool is_turned = conjugates || factor.row_step != 1;
  bool rounds = arithmetic.rounding != FORMAT_F32;
  Matrix stored = is_turned ? transposed(factor) : factor;
  Panel panel = panel_for(stored, arithmetic.working_type, rounds);
  if (is_turned) panel.operation = conjugates ? "C" : "T";
  if (panel.copy) matrix_copy(&panel.matrix, &stored);
  if (rounds)
    round_floats(panel.copy, stored.rows * stored.columns * type_bytes(stored.type) / sizeof(float),
                 arithmetic.rounding);
  return panel;
}

typedef struct Tiling {
  Arithmetic arithmetic;
  const Product *products;
  size_t down, across; // tiles in one product
} Tiling;

static void multiply_tile(void *context, size_t index) {
  const Tiling *tiling = context;
  const Product *product = &tiling->products[index / tiling->down / tiling->across];
  DataType type = tiling->arithmetic.working_type;
  int64_t row = index % tiling->down * TILE_ROWS;
  int64_t column = index / tiling->down % tiling->across * TILE_COLUMNS;
  int m = product->d.rows - row < TILE_ROWS ? product->d.rows - row : TILE_ROWS;
  int n = product->d.columns - column < TILE_COLUMNS ? product->d.columns - column : TILE_COLUMNS;
  int k = (int)product->a.columns;

  Matrix d = submatrix(product->d, row, column, m, n), c = submatrix(product->c, row, column, m, n);
  Panel sum = panel_for(d, type, false);
  if (product->beta != 0 && c.data != sum.matrix.data) matrix_copy(&sum.matrix, &c);
  if (product->alpha == 0 || !k) {
    matrix_scale(&sum.matrix, product->beta);
  } else {
    Panel a = factor_panel(submatrix(product->a, row, 0, m, k), product->conjugates_a,
                           tiling->arithmetic);
    Panel b = factor_panel(submatrix(product->b, 0, column, k, n), product->conjugates_b,
                           tiling->arithmetic);
    BlasScalar alpha = blas_scalar(type, product->alpha), beta = blas_scalar(type, product->beta);
    BLAS(type, "gemm", a.operation, b.operation, &m, &n, &k, &alpha, a.matrix.data,
         &a.leading_dimension, b.matrix.data, &b.leading_dimension, &beta, sum.matrix.data,
         &sum.leading_dimension);
    free(a.copy);
    free(b.copy);
  }
  if (sum.copy) matrix_copy(&d, &sum.matrix);
  free(sum.copy);
}

void multiply_all(Arithmetic arithmetic, const Product *products, size_t count) {
  const Matrix *d = &products->d;
  Tiling tiling = {arithmetic, products, (d->rows + TILE_ROWS - 1) / TILE_ROWS,
                   (d->columns + TILE_COLUMNS - 1) / TILE_COLUMNS};
  size_t tiles = count * tiling.down * tiling.across;
  double work = (double)count * d->rows * d->columns * products->a.columns;
  size_t threads = run_options()->jobs < MOST_THREADS ? run_options()->jobs : MOST_THREADS;
  bool is_parallel = tiles > 1 && threads > 1 && work >= LEAST_PARALLEL_WORK;
  run_in_parallel(tiles, is_parallel ? threads : 0, multiply_tile, &tiling);
}
