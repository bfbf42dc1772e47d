// Runs a product for cuBLASLt. Where it is more than a gemm, A * B goes to scratch memory, and each
// element is then finished in the order that NVIDIA's manual gives:
//
//     sum = alpha * scale_a * scale_b * (A * B) + beta * scale_c * C + bias
//     aux = scale_aux * sum                  (for a ReLU, one bit that says whether sum > 0)
//     D   = scale_d * activation(sum)
//
// A gradient epilogue reads aux instead, and multiplies the sum by the activation's slope there.
#include "runtime/libraries/cublas/lt_matmul.h"

#include <math.h>

// One item of the batch, with all of its matrices used.
typedef struct Epilogue {
  int parts;
  Product product;
  Matrix sums, bias, aux;
  // Factors for each row or column, and then those that hold everywhere.
  Matrix alphas, betas, scales_a, scales_b;
  double scale_ab, scale_c, scale_d, scale_aux;
  double amax_d, amax_aux;
} Epilogue;

// cuBLASLt's GELU is the approximation by tanh.
static const double GELU_SCALE = 0.7978845608028654, GELU_CUBIC = 0.044715;

static double gelu_tanh(double x) { return tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x)); }
static double gelu(double x) { return x / 2 * (1 + gelu_tanh(x)); }

static double gelu_slope(double x) {
  double t = gelu_tanh(x);
  return (1 + t + x * (1 - t * t) * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x)) / 2;
}

static double factor_at(const Matrix *factors, int64_t index) {
  return factors->data ? creal(matrix_get(factors, index, 0)) : 1;
}

// Keeps or follows the auxiliary matrix.
static double activate(Epilogue *epilogue, int64_t i, int64_t j, double sum) {
  int parts = epilogue->parts;
  if (!(parts & AUXILIARY)) return parts & GELU ? gelu(sum) : parts & RELU ? fmax(sum, 0) : sum;
  if (parts & GELU_GRADIENT)
    return sum * gelu_slope(creal(matrix_get(&epilogue->aux, i, j)) * epilogue->scale_aux);
  if (parts & GELU) {
    epilogue->amax_aux = fmax(epilogue->amax_aux, fabs(sum));
    matrix_set(&epilogue->aux, i, j, sum * epilogue->scale_aux);
    return gelu(sum);
  }
  uint8_t *bits = matrix_at(&epilogue->aux, i / 8, j), bit = 1 << i % 8;
  if (parts & RELU) *bits = (i % 8 ? *bits : 0) | (sum > 0 ? bit : 0);
  return *bits & bit ? sum : 0;
}

static void finish(Computation *run, Epilogue *epilogue) {
  const Product *product = &epilogue->product;
  const Matrix *d = &product->d;
  Matrix gradient = matrix_scratch(run, CUDA_R_64F, d->rows, 1);
  for (int64_t j = 0; j < d->columns; j++)
    for (int64_t i = 0; i < d->rows; i++) {
      double scale = epilogue->scale_ab * factor_at(&epilogue->alphas, i) *
                     factor_at(&epilogue->scales_a, i) * factor_at(&epilogue->scales_b, j);
      double sum = creal(product->alpha) * scale * creal(matrix_get(&epilogue->sums, i, j));
      double beta = creal(product->beta) * factor_at(&epilogue->betas, i);
      if (beta != 0) sum += beta * epilogue->scale_c * creal(matrix_get(&product->c, i, j));
      if (epilogue->parts & BIAS) sum += creal(matrix_get(&epilogue->bias, i, 0));
      double value = activate(epilogue, i, j, sum);
      ((double *)gradient.data)[i] += value;
      if (fabs(value) > epilogue->amax_d) epilogue->amax_d = fabs(value);
      matrix_set(d, i, j, value * epilogue->scale_d);
    }
  if (epilogue->parts & BIAS_GRADIENT) matrix_copy(&epilogue->bias, &gradient);
}

static Matrix use_vector(Computation *run, Matrix vector, int64_t offset, ResultAxis axis,
                         MatrixUse use) {
  vector.offset = offset;
  vector.row_axis = axis;
  if (vector.pointer) matrix_use(run, &vector, use);
  return vector;
}

static void use_scales(Computation *run, const Matmul *call, Epilogue *epilogue) {
  static const char *const NAMES[SCALED_COUNT] = {"A_SCALE_POINTER", "B_SCALE_POINTER",
                                                  "C_SCALE_POINTER", "D_SCALE_POINTER",
                                                  "EPILOGUE_AUX_SCALE_POINTER"};
  const Matrix *d = &call->first.d;
  double values[SCALED_COUNT];
  for (Scaled which = 0; which < SCALED_COUNT; which++) {
    bool is_vector = call->descriptor.scale_modes[which] == OUTER_VECTOR_SCALE,
         is_a = which == SCALED_A;
    Matrix scales = use_vector(run,
                               vector(NAMES[which], call->descriptor.scales[which], CUDA_R_32F,
                                      !is_vector ? 1
                                      : is_a     ? d->rows
                                                 : d->columns,
                                      1),
                               0,
                               !is_vector ? NO_AXIS
                               : is_a     ? RESULT_ROWS
                                          : RESULT_COLUMNS,
                               READ);
    values[which] = is_vector ? 1 : factor_at(&scales, 0);
    if (is_vector) *(is_a ? &epilogue->scales_a : &epilogue->scales_b) = scales;
  }
  epilogue->scale_ab = values[SCALED_A] * values[SCALED_B];
  epilogue->scale_c = values[SCALED_C];
  epilogue->scale_d = values[SCALED_D];
  epilogue->scale_aux = values[SCALED_AUX];
}

static Matrix bias_of(const Matmul *call, int64_t length) {
  return vector("BIAS_POINTER", call->descriptor.bias, call->descriptor.bias_type, length, 1);
}

static void use_extras(Computation *run, const Matmul *call, Epilogue *epilogue, int64_t item) {
  const MatmulDescriptor *descriptor = &call->descriptor;
  const Matrix *d = &call->first.d;
  int parts = epilogue->parts;
  use_scales(run, call, epilogue);
  if (descriptor->pointer_mode >= VECTORS_ON_DEVICE)
    epilogue->alphas =
        use_vector(run, vector("alpha", call->alpha.on_device, call->alpha.type, d->rows, 1),
                   item * descriptor->alpha_stride, RESULT_ROWS, READ);
  if (descriptor->pointer_mode == VECTORS_ON_DEVICE)
    epilogue->betas =
        use_vector(run, vector("beta", call->beta.on_device, call->beta.type, d->rows, 1), 0,
                   RESULT_ROWS, READ);
  if (parts & (BIAS | BIAS_GRADIENT))
    epilogue->bias = use_vector(run, bias_of(call, d->rows), item * descriptor->bias_stride,
                                RESULT_ROWS, parts & BIAS ? READ : WRITTEN);
  if (!(parts & AUXILIARY)) return;
  int64_t in_byte = parts & (RELU | RELU_GRADIENT) ? 8 : 1;
  Matrix aux = column_major(
      "EPILOGUE_AUX_POINTER", descriptor->aux, in_byte > 1 ? CUDA_R_8U : descriptor->aux_type,
      (d->rows + in_byte - 1) / in_byte, d->columns, descriptor->aux_leading_dimension / in_byte);
  aux.offset = item * descriptor->aux_stride / in_byte;
  epilogue->aux = with_axes(aux, in_byte > 1 ? NO_AXIS : RESULT_ROWS, RESULT_COLUMNS);
  matrix_use(run, &epilogue->aux, parts & (RELU | GELU) ? WRITTEN : READ);
}

// The sum of each row of A, or of each column of B, is a step of its own.
static void sum_factor(Computation *run, const Matmul *call, const Product *product, int64_t item) {
  computation_next_step(run);
  bool is_a = call->descriptor.epilogue == BIAS_GRADIENT_OF_A;
  Matrix factor = with_axes(is_a ? product->a : transposed(product->b), RESULT_ROWS, NO_AXIS);
  Matrix bias = use_vector(run, bias_of(call, factor.rows), item * call->descriptor.bias_stride,
                           RESULT_ROWS, WRITTEN);
  if (!matrix_use(run, &factor, READ)) return;
  for (int64_t i = 0; i < factor.rows; i++) {
    Number sum = 0;
    for (int64_t k = 0; k < factor.columns; k++) sum += matrix_get(&factor, i, k);
    matrix_set(&bias, i, 0, sum);
  }
}

static void write_amax(Computation *run, const char *name, const void *pointer, double value) {
  Matrix cell = use_vector(run, vector(name, pointer, CUDA_R_32F, 1, 1), 0, NO_AXIS, WRITTEN);
  if (cell.data) matrix_set(&cell, 0, 0, value);
}

static Product use_product(Computation *run, const Matmul *call, int64_t item) {
  PointerMode mode = call->descriptor.pointer_mode;
  Product product = call->first;
  product.alpha = mode >= VECTORS_ON_DEVICE ? 1 : scalar_value(run, &call->alpha);
  product.beta = mode == VECTORS_ON_DEVICE ? 1 : scalar_value(run, &call->beta);
  if (call->count > 1) run->item = item;
  product.a = batch_item(run, product.a, call->a, item);
  product.b = batch_item(run, product.b, call->b, item);
  use_factors(run, &product);
  if (product.beta != 0) {
    product.c = batch_item(run, product.c, call->c, item);
    matrix_use(run, &product.c, READ);
  }
  product.d = batch_item(run, product.d, call->d, item);
  matrix_use(run, &product.d, WRITTEN);
  return product;
}

static void run_with_epilogue(Computation *run, const Matmul *call) {
  const MatmulDescriptor *descriptor = &call->descriptor;
  const Matrix *d = &call->first.d;
  Epilogue epilogue = {descriptor->epilogue,
                       .sums =
                           matrix_scratch(run, call->arithmetic.working_type, d->rows, d->columns)};
  for (int64_t item = 0; item < call->count; item++, computation_next_step(run)) {
    Product bare = epilogue.product = use_product(run, call, item);
    use_extras(run, call, &epilogue, item);
    if (run->error) return;
    warn_of_overlap(run, &bare, 0);
    bare.alpha = bare.alpha != 0;
    bare.beta = 0;
    bare.d = epilogue.sums;
    multiply_all(call->arithmetic, &bare, 1);
    finish(run, &epilogue);
    write_amax(run, "AMAX_D_POINTER", descriptor->amax_d, epilogue.amax_d);
    write_amax(run, "EPILOGUE_AUX_AMAX_POINTER", descriptor->amax_aux, epilogue.amax_aux);
    if (epilogue.parts & (BIAS_GRADIENT_OF_A | BIAS_GRADIENT_OF_B))
      sum_factor(run, call, &epilogue.product, item);
  }
}

void run_matmul(Computation *run, void *arguments) {
  const Matmul *call = arguments;
  // Only fp8 has scale factors.
  if (call->descriptor.epilogue != NO_EPILOGUE || is_fp8(call->first.a.type) ||
      call->descriptor.pointer_mode >= VECTORS_ON_DEVICE) {
    run_with_epilogue(run, call);
    return;
  }
  Product *products = computation_scratch(run, call->count, sizeof *products);
  for (int64_t item = 0; item < call->count; item++, computation_next_step(run)) {
    products[item] = use_product(run, call, item);
    warn_of_overlap(run, products, item);
  }
  if (!run->error) multiply_all(call->arithmetic, products, call->count);
}
