// Mistakes in calls of a library. Each finding names the call and the argument, and each mistake
// has a corrected twin that stays silent.
// RUN: %cusim-nvcc %s -o %t -lcublas
// RUN: for name in leading stride batch_on_host scalar_on_host scalar_on_device freed misaligned pivot; do \
// RUN:   %status 66 %t $name 2>&1 || exit; done > %t.plain
// RUN: FileCheck %s --check-prefix=PLAIN --implicit-check-not=error: < %t.plain
// RUN: for name in race host_race unwritten unwritten_through_two unwritten_sum unwritten_in_kernel; do \
// RUN:   %t $name && %status 66 env CUSIM_OPTIONS=--check %t $name 2>&1 || exit; done > %t.checked
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: < %t.checked
// RUN: env CUSIM_OPTIONS=--check %t all fixed 2>&1 | count 0

// RUN: env CUSIM_OPTIONS=--check %t overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
// RUN: %status 125 %t lacking 2>&1 | FileCheck %s --check-prefix=LACKING
#include <cublas_v2.h>
#include <initializer_list>
#include <string.h>

constexpr int N = 8;
constexpr auto PLAIN = CUBLAS_OP_N;
const float ONE = 1, ZERO = 0;
bool fixed;
cublasHandle_t blas;
float *a, *b, *c, host[N * N];

// clang-format off
void leading() {
  // PLAIN: faults.cu:[[@LINE+1]]:{{.*}} error: cublasSgemm reads argument B, which spans 284 bytes at offset 0 of a 256-byte device allocation [out-of-bounds]
  cublasSgemm(blas, PLAIN, PLAIN, N, N, N, &ONE, a, N, b, N + !fixed, &ZERO, c, N);
}

void stride() {
  // PLAIN: error: cublasSgemmStridedBatched writes argument C of item 1, which spans 64 bytes at offset 4000000 of a 256-byte {{.*}} [out-of-bounds]
  cublasSgemmStridedBatched(blas, PLAIN, PLAIN, 4, 4, 4, &ONE, a, 4, 16, b, 4, 16, &ZERO, c, 4, fixed ? 16 : 1000000, 2);
}

void batch_on_host() {
  float *items[] = {a}, **list = fixed ? (float **)b : items;
  cudaMemcpy(b, items, sizeof items, cudaMemcpyDefault);
  // PLAIN: error: cublasSgetrfBatched reads argument A of item 0 at 0x{{.*}}, which is not in device memory [invalid-address]
  cublasSgetrfBatched(blas, N, list, N, nullptr, (int *)c, 1);
}

void scalar_on_host() {
  cublasSetPointerMode(blas, fixed ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE);
  // PLAIN: error: cublasSscal reads argument alpha at 0x{{.*}}, which is not in device memory [invalid-address]
  cublasSscal(blas, N, &ONE, a, 1);
}

void scalar_on_device() {
  // PLAIN: error: cublasSdot uses argument result on the host, but it points to device memory [host-access]
  cublasSdot(blas, N, a, 1, b, 1, fixed ? host : c);
}

void freed() {
  if (!fixed) cudaFree(a);
  // PLAIN: error: cublasScopy reads argument x in a 256-byte device allocation, which was freed [use-after-free]
  cublasScopy(blas, N, a, 1, c, 1);
}

void misaligned() {
  // PLAIN: error: cublasScopy writes argument y at offset 2 of {{.*}} [misaligned]
  cublasScopy(blas, N, a, 1, (float *)((char *)c + (fixed ? 4 : 2)), 1);
}

void pivot() {
  struct { float *a, *b; int pivot; } batch = {a, b, fixed};
  int info;
  cudaMemcpy(c, &batch, sizeof batch, cudaMemcpyDefault);
  // PLAIN: error: cublasSgetrsBatched reads 0 from argument PivotArray of item 0, where it expects a row from 1 to 1 [out-of-bounds]
  cublasSgetrsBatched(blas, PLAIN, 1, 1, (float **)c, 1, (int *)c + 4, (float **)c + 1, 1, &info, 1);
}

__global__ void fill(float *values) { values[threadIdx.x] = 1; }

void race() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (fixed) cublasSetStream(blas, stream);
  fill<<<1, N, 0, stream>>>(b);
  // CHECK: faults.cu:[[@LINE+1]]:{{.*}} error: cublasSgemv (argument x) in the default stream reads {{.*}}, which kernel fill in stream 1 writes {{.*}} [data-race]
  cublasSgemv(blas, PLAIN, N, N, &ONE, a, N, b, 1, &ZERO, c, 1);
  cublasSetStream(blas, 0);
  cudaStreamDestroy(stream);
}

void host_race() {
  float *shared;
  cudaMallocManaged(&shared, N * sizeof(float));
  cublasScopy(blas, N, a, 1, shared, 1);
  if (fixed) cudaDeviceSynchronize();
  // CHECK: faults.cu:[[@LINE+1]]:{{.*}} error: host code {{.*}}, which cublasScopy (argument y) in the default stream writes, {{.*}} [data-race]
  host[0] = *(volatile float *)shared;
  cudaFree(shared);
}

void unwritten() {
  cublasSgemm(blas, PLAIN, PLAIN, N, N, N, &ONE, a, N, b, N, fixed ? &ZERO : &ONE, c, N);
  // CHECK: faults.cu:[[@LINE+2]]:{{.*}} error: a copy gives the host a result computed with an uninitialised value from argument C of cublasSgemm {{.*}} [uninitialized]
  // CHECK: faults.cu:[[@LINE-2]]:{{.*}} note: C was not wholly defined when cublasSgemm read it here
  cudaMemcpy(host, c, sizeof host, cudaMemcpyDefault);
}

void unwritten_through_two() {
  cudaMemset(c, 0, sizeof host - (fixed ? 0 : sizeof(float)));
  cublasSgemm(blas, PLAIN, PLAIN, N, N, N, &ONE, c, N, b, N, &ZERO, a, N);
  cublasSaxpy(blas, N, &ONE, a, 1, b, 1);
  cudaMemcpy(host, b, (N - 1) * sizeof(float), cudaMemcpyDefault);
  // CHECK: faults.cu:[[@LINE+1]]:{{.*}} error: a copy gives the host {{.*}} from argument A of cublasSgemm (byte 252 of
  cublasGetVector(1, sizeof(float), b + N - 1, 1, host, 1);
}

void unwritten_sum() {
  fill<<<1, N>>>(c);
  // CHECK: faults.cu:[[@LINE+1]]:{{.*}} error: cublasSnrm2 gives the host {{.*}} from argument x of cublasSnrm2 (byte 32 of
  cublasSnrm2(blas, N + !fixed, c, 1, host);
}

// CHECK: faults.cu:[[@LINE+1]]:{{.*}} error: thread (3,0,0) stores a result computed with an uninitialised value from argument A of cublasSsymv
__global__ void doubled(float *values) { values[threadIdx.x] *= 2; }

// The element that is missing from the lower triangle, at (5, 3), also stands at (3, 5).
void unwritten_in_kernel() {
  cudaMemset(c, 0, (3 * N + 5 + fixed) * sizeof(float));
  cudaMemset(c + 3 * N + 6, 0, (N * N - 3 * N - 6) * sizeof(float));
  cublasSsymv(blas, CUBLAS_FILL_MODE_LOWER, N, &ONE, c, N, b, 1, &ZERO, a, 1);
  doubled<<<1, 5>>>(a);
}

void overlap() {
  // OVERLAP: faults.cu:[[@LINE+1]]:{{.*}} warning: cublasSgemm writes argument C over argument B [data-race]
  cublasSgemm(blas, PLAIN, PLAIN, N, N, N, &ONE, a, N, b, N, &ZERO, fixed ? c : b, N);
  // OVERLAP: faults.cu:[[@LINE+1]]:{{.*}} warning: cublasSgemmStridedBatched writes argument C over that of another item
  cublasSgemmStridedBatched(blas, PLAIN, PLAIN, 4, 4, 4, &ONE, a, N, 0, b, N, 0, &ZERO, c, N, fixed ? 4 : 0, 2);
}

void lacking() {
  // LACKING: faults.cu:[[@LINE+1]]:{{.*}} error: cusim does not support cublasLoggerConfigure [unsupported]
  if (!fixed) cublasLoggerConfigure(1, 1, 0, nullptr);
}

#define CASE(name) {#name, name}
const struct { const char *name; void (*run)(); } CASES[] = {
    CASE(leading), CASE(stride), CASE(batch_on_host), CASE(scalar_on_host), CASE(scalar_on_device),
    CASE(freed), CASE(misaligned), CASE(pivot), CASE(race), CASE(host_race), CASE(unwritten),
    CASE(unwritten_through_two), CASE(unwritten_sum), CASE(unwritten_in_kernel), CASE(overlap),
    CASE(lacking)};
// clang-format on

int main(int count, char **words) {
  fixed = count > 2;
  cublasCreate(&blas);
  for (auto [name, run] : CASES) {
    if (!fixed && strcmp(name, words[1])) continue;
    for (float **matrix : {&a, &b, &c}) cudaMalloc(matrix, sizeof host);
    for (float *matrix : {a, b}) cudaMemset(matrix, 0, sizeof host);
    cudaDeviceSynchronize();
    run();
    if (cudaDeviceSynchronize()) return 1;
    for (float *matrix : {a, b, c}) cudaFree(matrix);
  }
  cublasDestroy(blas);
}
