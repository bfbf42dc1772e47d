// cuBLAS's batches, its mixed types, products of several tiles, and cublasXt.
// RUN: %conform %s -lcublas
#include "dense.cuh"

#include <cublasXt.h>

constexpr int M = 5, N = 4, K = 8, LD = 12;
constexpr auto PLAIN = CUBLAS_OP_N, TURNED = CUBLAS_OP_T;

// A batch of two items is stored as one matrix, with the second to the right of the first.
Dense beside(const Dense &a, const Dense &b) {
  return {a.rows, a.columns + b.columns,
          [&](int i, int j) { return j < a.columns ? a(i, j) : b(i, j - a.columns); }};
}

template <class T> T **both(const Stored<T> &batch) {
  return pointers<T>({batch.data, batch.data + batch.layout(0, batch.columns / 2)});
}

// Two products that share B, whose stride is 0.
template <class In, class Out = In> struct Products {
  Dense a0 = sample<In>(M, K), a1 = sample<In>(M, K), b = sample<In>(K, N), c = sample<Out>(M, 2 * N);
  Stored<In> da{beside(a0, a1), padded(LD)}, db{b};
  Stored<Out> dc{c, padded(LD)};

  // After C = 2 * A * B - C, on the first item or on both.
  bool agree(int items) {
    Dense product = 2 * beside(a0 * b, a1 * b) + -1 * c;
    return dc.holds(c = c.mapped([&](int i, int j) { return j < items * N ? product(i, j) : c(i, j); }));
  }
};

template <class T, class Batched, class Strided> void gemm_batches(Batched batched, Strided strided) {
  Products<T> p;
  T alpha = as<T>(2), beta = as<T>(-1);
  BLAS_OK(batched(blas, PLAIN, PLAIN, M, N, K, &alpha, both(p.da), LD, pointers<T>({p.db, p.db}), K, &beta, both(p.dc), LD, 2));
  EXPECT(p.agree(2));
  BLAS_OK(strided(blas, PLAIN, PLAIN, M, N, K, &alpha, p.da, LD, LD * K, p.db, K, 0, &beta, p.dc, LD, LD * N, 2));
  EXPECT(p.agree(2));
}

template <class In, class Out, class Scale> void gemm_ex(cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
  Products<In, Out> p;
  Scale alpha = as<Scale>(2), beta = as<Scale>(-1);
  BLAS_OK(cublasGemmEx(blas, PLAIN, PLAIN, M, N, K, &alpha, p.da, in, LD, p.db, in, K, &beta, p.dc, out, LD, compute, CUBLAS_GEMM_DEFAULT));
  EXPECT(p.agree(1));
  BLAS_OK(cublasGemmBatchedEx(blas, PLAIN, PLAIN, M, N, K, &alpha, (void **)both(p.da), in, LD, (void **)pointers<In>({p.db, p.db}), in, K, &beta, (void **)both(p.dc), out, LD, 2, compute, CUBLAS_GEMM_DEFAULT_TENSOR_OP));
  EXPECT(p.agree(2));
  BLAS_OK(cublasGemmStridedBatchedEx_64(blas, PLAIN, PLAIN, M, N, K, &alpha, p.da, in, LD, LD * K, p.db, in, K, 0, &beta, p.dc, out, LD, LD * N, 2, compute, CUBLAS_GEMM_DEFAULT));
  EXPECT(p.agree(2));
}

template <class In, class Out, class Scale, class Batched, class Strided> void gemv_batches(Batched batched, Strided strided) {
  Dense a0 = sample<In>(M, N), a1 = sample<In>(M, N), x = sample<In>(M), y = sample<Out>(N, 2);
  Stored<In> da(beside(a0, a1), padded(LD)), dx(x, stepped(M, -2));
  Stored<Out> dy(y);
  Scale alpha = as<Scale>(2), beta = as<Scale>(-1);
  Dense product = 2 * beside(op(TURNED, a0) * x, op(TURNED, a1) * x);
  BLAS_OK(batched(blas, TURNED, M, N, &alpha, both(da), LD, pointers<In>({dx, dx}), -2, &beta, both(dy), 1, 2));
  EXPECT_HOLDS(dy, product + -1 * y);
  BLAS_OK(strided(blas, TURNED, M, N, &alpha, da, LD, LD * N, dx, -2, 0, &beta, dy, 1, N, 2));
  EXPECT_HOLDS(dy, y);
}

Dense identity(int n) { return {n, n, [](int i, int j) { return i == j; }}; }

// L * U, with the exchanges of rows undone.
Dense unfactored(const Dense &lu, const int *pivots) {
  Dense a = lu.mapped([&](int i, int j) { return i > j ? lu(i, j) : Value(i == j); }) *
            lu.mapped([&](int i, int j) { return i > j ? 0 : lu(i, j); });
  for (int i = a.rows; pivots && i--;)
    for (int j = 0; j < a.columns; j++) std::swap(a.values[i + j * a.rows], a.values[pivots[i] - 1 + j * a.rows]);
  return a;
}

template <class T> void factorisations() {
  Dense dominant = sample<T>(M, M) + 20 * identity(M), b = sample<T>(M, 2);
  Dense a = dominant.mapped([&](int i, int j) { return dominant(M - 1 - i, j); });
  Dense singular = a.mapped([&](int i, int j) { return j == 2 ? 0 : a(i, j); });
  Stored<T> lu(a, padded(LD)), other(singular, padded(LD)), unpivoted(dominant, padded(LD));
  int *pivots = managed<int>(2 * M), *infos = managed<int>(3), info = 1;
  BLAS_OK(ANY(getrfBatched)(blas, M, pointers<T>({lu, other}), LD, pivots, infos, 2));
  BLAS_OK(ANY(getrfBatched)(blas, M, pointers<T>({unpivoted}), LD, nullptr, infos + 2, 1));
  EXPECT(near<T>(unfactored(lu.read(), pivots), a) && near<T>(unfactored(unpivoted.read(), nullptr), dominant));
  EXPECT(pivots[0] == M && infos[0] == 0 && infos[1] == 3 && infos[2] == 0);

  for (cublasOperation_t trans : OPERATIONS) {
    Stored<T> x(b);
    BLAS_OK(ANY(getrsBatched)(blas, trans, M, 2, pointers<T>({lu}), LD, pivots, pointers<T>({x}), M, &info, 1));
    EXPECT(info == 0 && near<T>(op(trans, a) * x.read(), b));
  }
  Stored<T> inverse(a, false), direct(a, false), original(a);
  BLAS_OK(ANY(getriBatched)(blas, M, pointers<T>({lu}), LD, pivots, pointers<T>({inverse}), M, infos, 1));
  BLAS_OK(ANY(matinvBatched)(blas, M, pointers<T>({original}), M, pointers<T>({direct}), M, infos + 1, 1));
  EXPECT(near<T>(a * inverse.read(), identity(M)) && near<T>(a * direct.read(), identity(M)));
  EXPECT(infos[0] == 0 && infos[1] == 0);

  // Q is unitary, so R' * R = A' * A; and the residual of least squares is orthogonal to A.
  Dense tall(M, K / 2, [&](int i, int j) { return 0.25 * dominant(i, j); }), adjoint = op(CUBLAS_OP_C, tall);
  Stored<T> qr(tall, padded(LD)), tau(sample<T>(N), false), system(tall), x(b);
  BLAS_OK(ANY(geqrfBatched)(blas, M, N, pointers<T>({qr}), LD, pointers<T>({tau}), &info, 1));
  Dense packed = qr.read(), r = packed.mapped([&](int i, int j) { return i > j ? 0 : packed(i, j); });
  EXPECT(near<T>(op(CUBLAS_OP_C, r) * r, adjoint * tall));
  BLAS_OK(ANY(gelsBatched)(blas, PLAIN, M, N, 2, pointers<T>({system}), M, pointers<T>({x}), M, &info, infos, 1));
  EXPECT(near<T>(adjoint * (tall * x.read()), adjoint * b));
}

template <class T> void narrow_vectors(cudaDataType type) {
  Dense x = sample<T>(M), y = sample<T>(M);
  Stored<T> dx(x, stepped(M, 2)), dy(y, stepped(M, -1));
  float two = 2;
  T result, c = 2, s = 1;
  BLAS_OK(cublasDotEx(blas, M, dx, type, 2, dy, type, -1, &result, type, CUDA_R_32F));
  EXPECT(value_of(result) == (op(TURNED, x) * y)(0));
  BLAS_OK(cublasAxpyEx(blas, M, &two, CUDA_R_32F, dx, type, 2, dy, type, -1, CUDA_R_32F));
  BLAS_OK(cublasScalEx(blas, M, &two, CUDA_R_32F, dx, type, 2, CUDA_R_32F));
  BLAS_OK(cublasSwapEx(blas, M, dx, type, 2, dy, type, -1));
  EXPECT(dx.holds(2 * x + y) && dy.holds(2 * x));
  BLAS_OK(cublasRotEx(blas, M, dx, type, 2, dy, type, -1, &c, &s, type, CUDA_R_32F));
  EXPECT(dx.holds(6 * x + 2 * y) && dy.holds(2 * x + -1 * y));
  Stored<T> sides({2, 1, [](int i, int) { return i ? -4 : 3; }}), copy(sample<T>(2), false);
  int largest, smallest;
  BLAS_OK(cublasCopyEx(blas, 2, sides, type, 1, copy, type, 1));
  BLAS_OK(cublasIamaxEx(blas, 2, copy, type, 1, &largest));
  BLAS_OK(cublasIaminEx(blas, 2, copy, type, 1, &smallest));
  BLAS_OK(cublasNrm2Ex(blas, 2, copy, type, 1, &c, type, CUDA_R_32F));
  BLAS_OK(cublasAsumEx(blas, 2, copy, type, 1, &s, type, CUDA_R_32F));
  EXPECT(largest == 2 && smallest == 1 && float(c) == 5 && float(s) == 7);
}

void rarer_forms() {
  Products<cuComplex> p;
  cuComplex alpha = {2}, beta = {-1};
  BLAS_OK(cublasCgemm3m(blas, PLAIN, PLAIN, M, N, K, &alpha, p.da, LD, p.db, K, &beta, p.dc, LD));
  EXPECT(p.agree(1));
  BLAS_OK(cublasCgemmEx(blas, PLAIN, PLAIN, M, N, K, &alpha, p.da, CUDA_C_32F, LD, p.db, CUDA_C_32F, K, &beta, p.dc, CUDA_C_32F, LD));
  EXPECT(p.agree(1));
  Stored<cuComplex> square(identity(M), only([](int i, int j) { return i >= j; }, padded(M)));
  char2 *bytes = managed<char2>(M);
  for (int i = 0; i < M; i++) bytes[i] = make_char2(i, -1);
  Dense v(M, 1, [](int i, int) { return Value(i, -1); });
  BLAS_OK(cublasCsyrkEx(blas, TRIANGLES[0], PLAIN, M, 1, &alpha, bytes, CUDA_C_8I, M, &beta, square, CUDA_C_32F, M));
  EXPECT_HOLDS(square, 2 * (v * op(TURNED, v)) + -1 * identity(M));
  BLAS_OK(cublasCherkEx(blas, TRIANGLES[0], PLAIN, M, 1, &alpha.x, bytes, CUDA_C_8I, M, &alpha.y, square, CUDA_C_32F, M));
  EXPECT_HOLDS(square, 2 * (v * op(CUBLAS_OP_C, v)));

  Products<__half> h;
  __half two = 2, minus_one = -1;
  BLAS_OK(cublasHgemm(blas, PLAIN, PLAIN, M, N, K, &two, h.da, LD, h.db, K, &minus_one, h.dc, LD));
  EXPECT(h.agree(1));
  BLAS_OK(cublasSgemmEx(blas, PLAIN, PLAIN, M, N, K, &alpha.x, h.da, CUDA_R_16F, LD, h.db, CUDA_R_16F, K, &beta.x, h.dc, CUDA_R_16F, LD));
  EXPECT(h.agree(1));

  Products<float> g;
  cublasOperation_t plain[] = {PLAIN, PLAIN};
  int m[] = {M, M}, n[] = {N, N}, k[] = {K, K}, ld[] = {LD, LD}, sizes[] = {1, 1};
  float alphas[] = {2, 0}, betas[] = {-1, 1};
  BLAS_OK(cublasSgemmGroupedBatched(blas, plain, plain, m, n, k, alphas, both(g.da), ld, pointers<float>({g.db, g.db}), k, betas, both(g.dc), ld, 2, sizes));
  EXPECT(g.agree(1));
}

// More than a tile each way, on the host's memory through cublasXt, and in half on the device.
void large_products() {
  constexpr int ROWS = 1100, COLUMNS = 520, DEPTH = 32;
  Dense a = sample<float>(DEPTH, ROWS), b = sample<float>(DEPTH, COLUMNS);
  std::vector<float> fa, fb, fc(ROWS * COLUMNS, 1);
  __half *ha = managed<__half>(DEPTH * ROWS), *hb = managed<__half>(DEPTH * COLUMNS), *hc = managed<__half>(fc.size());
  for (Value value : a.values) ha[fa.size()] = value.real(), fa.push_back(value.real());
  for (Value value : b.values) hb[fb.size()] = value.real(), fb.push_back(value.real());
  float one = 1, zero = 0;
  cublasXtHandle_t xt;
  int device = 0;
  BLAS_OK(cublasXtCreate(&xt));
  BLAS_OK(cublasXtDeviceSelect(xt, 1, &device));
  BLAS_OK(cublasXtSgemm(xt, TURNED, PLAIN, ROWS, COLUMNS, DEPTH, &one, fa.data(), DEPTH, fb.data(), DEPTH, &one, fc.data(), ROWS));
  BLAS_OK(cublasSgemmEx(blas, TURNED, PLAIN, ROWS, COLUMNS, DEPTH, &one, ha, CUDA_R_16F, DEPTH, hb, CUDA_R_16F, DEPTH, &zero, hc, CUDA_R_16F, ROWS));
  float triangle[] = {2, 1, NAN, 4}, sides[] = {2, 9};
  BLAS_OK(cublasXtStrsm(xt, SIDES[0], TRIANGLES[0], PLAIN, DIAGONALS[0], 2, 1, &one, triangle, 2, sides, 2));
  EXPECT(sides[0] == 1 && sides[1] == 2);
  BLAS_OK(cublasXtDestroy(xt));
  CUDA_OK(cudaDeviceSynchronize());
  for (size_t at = 0; at < fc.size(); at += 7) {
    float sum = 0;
    for (int k = 0; k < DEPTH; k++) sum += fa[at % ROWS * DEPTH + k] * fb[at / ROWS * DEPTH + k];
    EXPECT(fc[at] == sum + 1 && float(hc[at]) == sum);
  }
}

int main() {
  return run_in_all_precisions([](auto zero) {
    using T = decltype(zero);
    using Bfloat = __nv_bfloat16;
    gemm_batches<T>(ANY(gemmBatched), ANY(gemmStridedBatched));
    gemv_batches<T, T, T>(ANY(gemvBatched), ANY(gemvStridedBatched));
    factorisations<T>();
    gemm_ex<T, T, T>(pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F),
                     pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F),
                     is_double<T> ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F);
    if constexpr (std::is_same_v<T, float>) {
      gemm_batches<__half>(cublasHgemmBatched, cublasHgemmStridedBatched);
      gemm_ex<__half, __half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
      gemm_ex<__half, float, float>(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC);
      gemm_ex<Bfloat, Bfloat, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
      gemm_ex<int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
      gemm_ex<int8_t, float, float>(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F);
      gemv_batches<__half, __half, float>(cublasHSHgemvBatched, cublasHSHgemvStridedBatched);
      gemv_batches<__half, float, float>(cublasHSSgemvBatched, cublasHSSgemvStridedBatched);
      gemv_batches<Bfloat, Bfloat, float>(cublasTSTgemvBatched, cublasTSTgemvStridedBatched);
      gemv_batches<Bfloat, float, float>(cublasTSSgemvBatched, cublasTSSgemvStridedBatched);
      narrow_vectors<__half>(CUDA_R_16F);
      narrow_vectors<Bfloat>(CUDA_R_16BF);
      rarer_forms();
      if (gaps_are_unwritten) large_products();
    }
  });
}
