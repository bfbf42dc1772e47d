// Times cublasSgemm against the program's own OpenBLAS, which has all the cores. It needs OpenBLAS
// on the loader's path, so the test only builds it.
// RUN: %cusim-nvcc %s -lcublas -o %t
#include <chrono>
#include <cstdio>
#include <cstring>
#include <cublas_v2.h>
#include <dlfcn.h>
#include <thread>
#include <vector>

template <class Work> double seconds_of(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main() {
  const int n = 2048;
  const float one = 1, zero = 0;
  std::vector<float> a(n * n), expected(n * n), result(n * n);
  for (int i = 0; i < n * n; i++) a[i] = i % 7 - 3;
  size_t bytes = a.size() * sizeof(float);
  float *da, *db, *dc;
  for (float **matrix : {&da, &db, &dc}) cudaMalloc(matrix, bytes);
  for (float *matrix : {da, db}) cudaMemcpy(matrix, a.data(), bytes, cudaMemcpyDefault);
  cublasHandle_t handle;
  cublasCreate(&handle);
  void *openblas = dlopen("libopenblas.so.0", RTLD_NOW);
  if (!openblas) return puts(dlerror()), 1;
  auto sgemm = (void (*)(const char *, ...))dlsym(openblas, "sgemm_");
  double own, stand_in;
  // The first round touches the memory.
  for (int round = 0; round < 2; round++) {
    own = seconds_of([&] { sgemm("N", "N", &n, &n, &n, &one, a.data(), &n, a.data(), &n, &zero, expected.data(), &n); });
    // OpenBLAS's threads spin for a while after their work.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    stand_in = seconds_of([&] {
      cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, da, n, db, n, &zero, dc, n);
      cudaDeviceSynchronize();
    });
  }
  cudaMemcpy(result.data(), dc, bytes, cudaMemcpyDefault);
  printf("own_s=%f ratio=%f\n", own, stand_in / own);
  for (float *matrix : {da, db, dc}) cudaFree(matrix);
  cublasDestroy(handle);
  return result != expected;
}
