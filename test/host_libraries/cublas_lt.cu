// cuBLASLt's products, against the formulas in NVIDIA's manual.
// RUN: %conform %s -lcublas -lcublasLt -arch=sm_90
#include "dense.cuh"

#include <cublasLt.h>
#include <cuda_fp8.h>

constexpr int M = 16, N = 8, K = 32;
cublasLtHandle_t lt;

// D = op(A) * B + C, with A transposed as fp8 needs it.
struct Matmul {
  cublasLtMatmulDescOpaque_t descriptor;
  cublasLtMatrixLayoutOpaque_t a, b, c, d;

  Matmul(cudaDataType in = CUDA_R_32F, cudaDataType added = CUDA_R_32F, cudaDataType out = CUDA_R_32F,
         cublasComputeType_t compute = CUBLAS_COMPUTE_32F) {
    BLAS_OK(cublasLtMatmulDescInit(&descriptor, compute, CUDA_R_32F));
    BLAS_OK(cublasLtMatrixLayoutInit(&a, in, K, M, K));
    BLAS_OK(cublasLtMatrixLayoutInit(&b, in, K, N, K));
    BLAS_OK(cublasLtMatrixLayoutInit(&c, added, M, N, M));
    BLAS_OK(cublasLtMatrixLayoutInit(&d, out, M, N, M));
    set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  }
  template <class T> void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    BLAS_OK(cublasLtMatmulDescSetAttribute(&descriptor, attribute, &value, sizeof value));
  }
  cublasStatus_t run(const float *alpha, const void *da, const void *db, const float *beta, const void *dc, void *dd) {
    return cublasLtMatmul(lt, &descriptor, alpha, da, &a, db, &b, beta, dc, &c, dd, &d, nullptr, nullptr, 0, 0);
  }
};

template <class T> void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, T value) {
  BLAS_OK(cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value));
}

const float ONE = 1, ZERO = 0, SMALL = 0.0625, TWO = 2;
const Dense A = sample<float>(M, K), B = sample<float>(K, N), C = sample<float>(M, N);

Dense ones(int rows, int columns = 1) { return {rows, columns, [](int, int) { return 1; }}; }
double gelu(double x) { return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3)))); }
Dense each(const Dense &x, std::function<double(double)> f) {
  return x.mapped([&](int i, int j) { return f(x(i, j).real()); });
}
Dense times(const Dense &x, const Dense &y) {
  return x.mapped([&](int i, int j) { return x(i, j) * y(i, j); });
}

void epilogues() {
  Dense bias = sample<float>(M), plain = SMALL * (A * B) + 2 * C, biased = plain + bias * ones(1, N);
  Stored<float> a(op(CUBLAS_OP_T, A)), b(B), c(C), added(bias), aux(C, padded(M + 8), false);
  Stored<uint8_t> mask(sample<float>(M / 8, N), padded(128 / 8), false);
  auto gives = [&](cublasLtEpilogue_t epilogue, const Dense &expected, float *vector, bool is_relu = false) {
    Matmul matmul;
    Stored<float> d(C, false);
    matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, vector);
    matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, is_relu ? (void *)mask : aux);
    matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(is_relu ? 128 : M + 8));
    BLAS_OK(matmul.run(&SMALL, a, b, &TWO, c, d));
    return d.holds(expected, 1e-4);
  };
  auto relu = [](double x) { return fmax(x, 0); };
  EXPECT(gives(CUBLASLT_EPILOGUE_DEFAULT, plain, nullptr));
  EXPECT(gives(CUBLASLT_EPILOGUE_BIAS, biased, added));
  EXPECT(gives(CUBLASLT_EPILOGUE_RELU, each(plain, relu), nullptr));
  EXPECT(gives(CUBLASLT_EPILOGUE_RELU_AUX_BIAS, each(biased, relu), added, true));
  EXPECT(gives(CUBLASLT_EPILOGUE_GELU, each(plain, gelu), nullptr));
  EXPECT(gives(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, each(biased, gelu), added));
  EXPECT_HOLDS(aux, biased);

  Stored<float> by_rows(bias, false), by_columns(ones(N), false);
  Dense masked = times(plain, each(biased, [](double x) { return x > 0; }));
  Dense sloped = times(plain, each(biased, [](double x) { return (gelu(x + 1e-6) - gelu(x - 1e-6)) / 2e-6; }));
  EXPECT(gives(CUBLASLT_EPILOGUE_DRELU, masked, nullptr, true));
  EXPECT(gives(CUBLASLT_EPILOGUE_DRELU_BGRAD, masked, by_rows, true) && by_rows.holds(masked * ones(N)));
  EXPECT(gives(CUBLASLT_EPILOGUE_DGELU, sloped, nullptr));
  EXPECT(gives(CUBLASLT_EPILOGUE_DGELU_BGRAD, sloped, by_rows) && by_rows.holds(sloped * ones(N), 1e-4));
  EXPECT(gives(CUBLASLT_EPILOGUE_BGRADA, plain, by_rows) && by_rows.holds(A * ones(K)));
  EXPECT(gives(CUBLASLT_EPILOGUE_BGRADB, plain, by_columns) && by_columns.holds(op(CUBLAS_OP_T, B) * ones(K)));
}

// Everything by rows, in a batch of two whose second item is the lower half of A and of D.
void orders_and_batches() {
  Matmul matmul;
  matmul.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
  BLAS_OK(cublasLtMatrixLayoutInit(&matmul.a, CUDA_R_32F, M / 2, K, K));
  BLAS_OK(cublasLtMatrixLayoutInit(&matmul.b, CUDA_R_32F, K, N, N));
  BLAS_OK(cublasLtMatrixLayoutInit(&matmul.d, CUDA_R_32F, M / 2, N, N + 1));
  int64_t strides[] = {M / 2 * K, 0, M / 2 * (N + 1)}, *stride = strides;
  for (cublasLtMatrixLayout_t layout : {&matmul.a, &matmul.b, &matmul.d}) {
    set(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
    set(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2);
    set(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, *stride++);
  }
  matmul.c = matmul.d;
  Stored<float> a(op(CUBLAS_OP_T, A)), b(op(CUBLAS_OP_T, B)), d(C, Layout([](int i, int j) { return i * (N + 1) + j; }));
  BLAS_OK(matmul.run(&ONE, a, b, &TWO, d, d));
  EXPECT_HOLDS(d, A * B + 2 * C);

  cublasLtMatrixTransformDesc_t transform;
  cublasLtMatrixLayout_t halves;
  BLAS_OK(cublasLtMatrixTransformDescCreate(&transform, CUDA_R_32F));
  BLAS_OK(cublasLtMatrixLayoutCreate(&halves, CUDA_R_16F, M / 2, K, M));
  set(halves, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2);
  set(halves, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t(M / 2));
  Stored<__half> narrow(A, false);
  BLAS_OK(cublasLtMatrixTransform(lt, transform, &TWO, a, &matmul.a, &ZERO, nullptr, nullptr, narrow, halves, 0));
  EXPECT_HOLDS(narrow, 2 * A);
  BLAS_OK(cublasLtMatrixLayoutDestroy(halves));
  BLAS_OK(cublasLtMatrixTransformDescDestroy(transform));
}

void factors_on_the_device() {
  Dense alphas = sample<float>(M), betas = sample<float>(M);
  Stored<float> a(op(CUBLAS_OP_T, A)), b(B), c(C), d(C, false), alpha(alphas), beta(betas);
  Dense scaled = times(A * B, alphas * ones(1, N));
  Matmul matmul;
  matmul.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
  BLAS_OK(matmul.run(alpha, a, b, beta, c, d));
  EXPECT_HOLDS(d, alphas(0) * (A * B) + betas(0) * C);
  matmul.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE_VECTOR);
  BLAS_OK(matmul.run(alpha, a, b, beta, c, d));
  EXPECT_HOLDS(d, scaled + times(C, betas * ones(1, N)));
  matmul.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO);
  BLAS_OK(matmul.run(alpha, a, b, nullptr, nullptr, d));
  EXPECT_HOLDS(d, scaled);
  matmul.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
  BLAS_OK(matmul.run(alpha, a, b, &TWO, c, d));
  EXPECT_HOLDS(d, scaled + 2 * C);
}

// NVIDIA's own conversion to fp8, which saturates, gives the expected values.
void eight_bits() {
  using Fp8 = __nv_fp8_e4m3;
  Dense bias = sample<float>(M), sum = 2 * 0.5 * 3 * (A * B) + 2 * 4 * C + bias * ones(1, N);
  Stored<Fp8> a(op(CUBLAS_OP_T, A)), b(B), d(C, false);
  Stored<__nv_bfloat16> c(C), added(bias);
  Stored<float> scales({4, 1, [](int i, int) { return std::vector{0.5, 3., 4., 5.}[i]; }}), amax(ones(1), false);
  Matmul matmul(CUDA_R_8F_E4M3, CUDA_R_16BF, CUDA_R_8F_E4M3);
  for (int i = 0; i < 4; i++)
    matmul.set(cublasLtMatmulDescAttributes_t(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER + i), scales + i);
  matmul.set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, amax.data);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, added.data);
  BLAS_OK(matmul.run(&TWO, a, b, &TWO, c, d));
  EXPECT_HOLDS(d, 5 * sum);
  double largest = 0;
  for (Value value : sum.values) largest = fmax(largest, abs(value));
  EXPECT(amax.at(0) == largest && 5 * largest > 448);

  Matmul mixed(CUDA_R_8F_E4M3);
  Dense column_scales = sample<float>(N);
  Stored<__nv_fp8_e5m2> wide_b(B);
  Stored<float> floats(C, false), by_row(bias), by_column(column_scales);
  set(&mixed.b, CUBLASLT_MATRIX_LAYOUT_TYPE, CUDA_R_8F_E5M2);
  mixed.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, by_row.data);
  mixed.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, by_column.data);
  mixed.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  mixed.set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  BLAS_OK(mixed.run(&ONE, a, wide_b, &ZERO, nullptr, floats));
  EXPECT_HOLDS(floats, times(A * B, bias * op(CUBLAS_OP_T, column_scales)));

  Stored<int8_t> byte_a(op(CUBLAS_OP_T, A)), byte_b(B), bytes(C, false);
  float gain = 4.25;
  BLAS_OK(Matmul(CUDA_R_8I, CUDA_R_8I, CUDA_R_8I, CUBLAS_COMPUTE_32I).run(&gain, byte_a, byte_b, &ZERO, bytes, bytes));
  EXPECT_HOLDS(bytes, each(gain * (A * B), [](double x) { return fmin(fmax(rint(x), -128), 127); }));
}

void algorithms() {
  Matmul matmul;
  cublasLtMatmulPreference_t preference;
  cublasLtMatmulHeuristicResult_t results[2];
  int count = 0, id, epilogue = 0;
  size_t size;
  BLAS_OK(cublasLtMatmulPreferenceCreate(&preference));
  BLAS_OK(cublasLtMatmulAlgoGetHeuristic(lt, &matmul.descriptor, &matmul.a, &matmul.b, &matmul.c, &matmul.d, preference, 2, results, &count));
  EXPECT(count >= 1 && results[0].state == CUBLAS_STATUS_SUCCESS && results[0].workspaceSize == 0);
  BLAS_OK(cublasLtMatmulAlgoConfigGetAttribute(&results[0].algo, CUBLASLT_ALGO_CONFIG_ID, &id, sizeof id, &size));
  BLAS_OK(cublasLtMatmulAlgoCheck(lt, &matmul.descriptor, &matmul.a, &matmul.b, &matmul.c, &matmul.d, &results[0].algo, results + 1));
  BLAS_OK(cublasLtMatmulPreferenceDestroy(preference));
  BLAS_OK(cublasLtMatmulDescGetAttribute(&matmul.descriptor, CUBLASLT_MATMUL_DESC_EPILOGUE, nullptr, 0, &size));
  BLAS_OK(cublasLtMatmulDescGetAttribute(&matmul.descriptor, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, size, nullptr));
  EXPECT_EQ(epilogue, CUBLASLT_EPILOGUE_DEFAULT);
}

int main() {
  BLAS_OK(cublasLtCreate(&lt));
  for (bool unwritten : {false, true}) {
    gaps_are_unwritten = unwritten;
    epilogues();
    orders_and_batches();
    factors_on_the_device();
    eight_bits();
  }
  algorithms();
  BLAS_OK(cublasLtDestroy(lt));
  return finish();
}
