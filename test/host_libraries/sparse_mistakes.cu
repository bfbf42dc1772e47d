// Mistakes in calls of cuSPARSE and cuSOLVER. Each has a corrected twin that stays silent.
// RUN: %cusim-nvcc -I%root/test/include %s -o %t -lcusparse -lcusolver
// RUN: for name in column base start unsorted freed_buffer pivot workspace_in_bytes on_device; do \
// RUN:   %status 66 %t $name 2>&1 || exit; done > %t.plain
// RUN: FileCheck %s --check-prefix=PLAIN --implicit-check-not=error: < %t.plain
// RUN: for name in halo unwritten_x unwritten_triangle; do \
// RUN:   %t $name && %status 66 env CUSIM_OPTIONS=--check %t $name 2>&1 || exit; done > %t.checked
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: < %t.checked
// RUN: env CUSIM_OPTIONS=--check %t all fixed 2>&1 | count 0
// RUN: env CUSIM_OPTIONS=--check %t statuses 2>&1 | FileCheck %s --check-prefix=REFUSED --implicit-check-not=failed:
// RUN: env CUSIM_OPTIONS=--check %t large_nnz 2>&1 | FileCheck %s --check-prefix=NNZ
// RUN: %status 125 %t wide_band 2>&1 | FileCheck %s --check-prefix=LIMIT
#define DISABLE_CUSPARSE_DEPRECATED
#define DISABLE_CUSOLVER_DEPRECATED
#include "expect.cuh"

#include <cusolverDn.h>
#include <cusolverSp.h>
#include <math.h>
#include <vector>

constexpr auto PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr auto INDEX = CUSPARSE_INDEX_32I;
constexpr auto FROM_0 = CUSPARSE_INDEX_BASE_ZERO;
constexpr auto LOWER = CUBLAS_FILL_MODE_LOWER;
const float ONE = 1, ZERO = 0;
bool fixed;
cusparseHandle_t sparse;
cusolverDnHandle_t dn;
cusolverSpHandle_t sp;
cusparseMatDescr_t general;
std::vector<void *> allocations;

template <class T> T *unwritten(size_t count) {
  cudaMalloc(&allocations.emplace_back(), count * sizeof(T));
  return (T *)allocations.back();
}

template <class T> T *on_gpu(std::vector<T> values, size_t room = 0) {
  T *copy = unwritten<T>(values.size() + room);
  cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyDefault);
  return copy;
}

template <class T> T first_of(const T *array) {
  T value;
  cudaMemcpy(&value, array, sizeof value, cudaMemcpyDefault);
  return value;
}

// Of two rows and two entries.
cusparseSpMatDescr_t csr(std::vector<int> offsets, std::vector<int> columns, int width = 3,
                         cusparseIndexBase_t base = FROM_0) {
  cusparseSpMatDescr_t a;
  cusparseCreateCsr(&a, 2, width, 2, on_gpu(offsets), on_gpu(columns), on_gpu<float>({1, 2}), INDEX,
                    INDEX, base, CUDA_R_32F);
  return a;
}

cusparseDnVecDescr_t dense(float *values, int size) {
  cusparseDnVecDescr_t vector;
  cusparseCreateDnVec(&vector, size, values, CUDA_R_32F);
  return vector;
}

int multiply(cusparseSpMatDescr_t a, float *x = on_gpu<float>({1, 2, 3}),
             float *y = unwritten<float>(2), cudaDataType type = CUDA_R_32F) {
  return cusparseSpMV(sparse, PLAIN, &ONE, a, dense(x, 3), &ZERO, dense(y, 2), type,
                      CUSPARSE_SPMV_ALG_DEFAULT, unwritten<char>(1024));
}

// clang-format off
// PLAIN: error: cusparseSpMV reads argument csrColInd of matA, whose element 1 is 3 and not from 0 to 2 [out-of-bounds]
void column() { multiply(csr({0, 1, 2}, {0, 3 - fixed})); }

// PLAIN: error: cusparseSpMV reads argument csrRowOffsets of matA, whose element 2 is 3 and not from 0 to 2 [out-of-bounds]
void base() { multiply(csr({1, 2, 3}, {1, 2}, 3, cusparseIndexBase_t(fixed))); }

// PLAIN: error: cusparseSpMV reads argument csrRowOffsets of matA, which runs from 1 to 2 and not from 0 to 2 [failed-call]
void start() { multiply(csr({!fixed, 1, 2}, {0, 1})); }

// PLAIN: error: cusparseXcoo2csr reads argument cooRowInd, whose element 2 is less than the one before it [failed-call]
void unsorted() { cusparseXcoo2csr(sparse, on_gpu<int>({0, 1, fixed}), 3, 2, unwritten<int>(3), FROM_0); }

void freed_buffer() {
  auto a = csr({0, 1, 2}, {0, 1}, 2);
  auto x = dense(on_gpu<float>({1, 2}), 2);
  cusparseSpSVDescr_t analysis;
  cusparseSpSV_createDescr(&analysis);
  void *buffer = unwritten<char>(4096);
  cusparseSpSV_analysis(sparse, PLAIN, &ONE, a, x, x, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT, analysis, buffer);
  if (!fixed) cudaFree(buffer);
  // PLAIN: sparse_mistakes.cu:[[@LINE+1]]:{{.*}} error: cusparseSpSV_solve reads argument externalBuffer in {{.*}} [use-after-free]
  cusparseSpSV_solve(sparse, PLAIN, &ONE, a, x, x, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT, analysis);
}

void pivot() {
  // PLAIN: error: cusolverDnSgetrs reads argument ipiv, whose element 0 is 0 and not from 1 to 2 [out-of-bounds]
  cusolverDnSgetrs(dn, CUBLAS_OP_N, 2, 1, on_gpu<float>({1, 0, 0, 1}), 2, on_gpu<int>({fixed, 2}), on_gpu<float>({1, 2}), 2, unwritten<int>(1));
}

void workspace_in_bytes() {
  float *a = on_gpu<float>({1, 0, 0, 1});
  int length;
  cusolverDnSgetrf_bufferSize(dn, 2, 2, a, 2, &length);
  // PLAIN: error: cusolverDnSgetrf writes argument work, which spans 8 bytes at offset 0 of a 2-byte {{.*}} [out-of-bounds]
  cusolverDnSgetrf(dn, 2, 2, a, 2, (float *)unwritten<char>(length * (fixed ? sizeof *a : 1)), nullptr, unwritten<int>(1));
}

void on_device() {
  int offsets[] = {0, 1}, column = 0, singularity;
  float x;
  // PLAIN: error: cusolverSpScsrlsvcholHost uses argument b on the host, but it points to device memory [host-access]
  cusolverSpScsrlsvcholHost(sp, 1, 1, general, &ONE, offsets, &column, fixed ? &ONE : on_gpu<float>({1}), 0, 0, &x, &singularity);
}

// Another stream may write the elements of x that no entry refers to.
void halo() {
  auto a = csr({0, 1, 2}, {0, 1 + fixed});
  float *x = on_gpu<float>({1, 2, 3}), *y = unwritten<float>(2);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaDeviceSynchronize();
  cudaMemsetAsync(x + 1, 0, sizeof *x, stream);
  // CHECK: error: cusparseSpMV (argument vecX) in the default stream reads byte 4 {{.*}} [data-race]
  multiply(a, x, y);
}

void unwritten_x() {
  float *y = unwritten<float>(2);
  multiply(csr({0, 1, 2}, {0, 2 - fixed}), on_gpu<float>({1, 2}, 1), y);
  // CHECK: error: {{.*}} from argument vecX of cusparseSpMV (byte 8 of {{.*}} [uninitialized]
  first_of(y + 1);
}

void unwritten_triangle() {
  float *a = on_gpu<float>({4, 1}, 2);
  cudaMemcpy(a + 3, &ONE, sizeof ONE, cudaMemcpyDefault);
  int *info = unwritten<int>(1);
  cusolverDnSpotrf(dn, fixed ? LOWER : CUBLAS_FILL_MODE_UPPER, 2, a, 2, unwritten<float>(256), 256, info);
  // CHECK: error: {{.*}} from argument A of cusolverDnSpotrf (byte 8 of {{.*}} [uninitialized]
  first_of(info);
}

// The first four are what NVIDIA's own library gives, which it does with no GPU.
void statuses() {
  cusparseSpMatDescr_t a;
  int *p = unwritten<int>(8), length;
  float *f = on_gpu<float>({NAN, 0, 0, 1}), *work = unwritten<float>(256);
  // REFUSED: warning: cusparseCreateCsr fails with status 3: nnz is more than
  EXPECT_EQ(cusparseCreateCsr(&a, 2, 2, 5, p, p, f, INDEX, INDEX, FROM_0, CUDA_R_32F), CUSPARSE_STATUS_INVALID_VALUE);
  EXPECT_EQ(cusparseCreateCsr(&a, 2, 2, 2, p, p, f, CUSPARSE_INDEX_64I, INDEX, FROM_0, CUDA_R_32F), CUSPARSE_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(cusparseCooSetPointers(csr({0, 1, 2}, {0, 1}), p, p, f), CUSPARSE_STATUS_INVALID_VALUE);
  EXPECT_EQ(cusparseXcoo2csr(nullptr, p, 1, 1, p, FROM_0), CUSPARSE_STATUS_NOT_INITIALIZED);
  // REFUSED: warning: cusparseSpMV fails with status 3: the sparse operand is 2 by 2, vecX is 3 by 1, and vecY is 2 by 1
  EXPECT_EQ(multiply(csr({0, 1, 2}, {0, 1}, 2)), CUSPARSE_STATUS_INVALID_VALUE);
  EXPECT_EQ(multiply(csr({0, 1, 2}, {0, 1}), f, f, CUDA_R_64F), CUSPARSE_STATUS_NOT_SUPPORTED);

  // REFUSED: warning: cusolverDnSpotrf fails with status 3: it needs lda >= max(1, n)
  EXPECT_EQ(cusolverDnSpotrf(dn, LOWER, 2, f, 1, work, 256, p), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(first_of(p), -4);
  cusolverDnSpotrf_bufferSize(dn, LOWER, 2, f, 2, &length);
  // REFUSED: warning: cusolverDnSpotrf fails with status 3: it needs a workspace as large as
  EXPECT_EQ(cusolverDnSpotrf(dn, LOWER, 2, f, 2, work, length - 1, p), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(cusolverDnSgesvd(dn, 'N', 'N', 1, 2, f, 1, f, f, 1, f, 2, work, 256, nullptr, p), CUSOLVER_STATUS_INVALID_VALUE);
  // A matrix with a NaN does not converge, and an empty one is no mistake.
  EXPECT_EQ(cusolverDnSsyevd(dn, CUSOLVER_EIG_MODE_VECTOR, LOWER, 2, f, 2, unwritten<float>(2), work, 256, p), 0);
  EXPECT(first_of(p) > 0);
  EXPECT_EQ(cusolverDnSsyevd(dn, CUSOLVER_EIG_MODE_VECTOR, LOWER, 0, nullptr, 1, nullptr, work, 256, p), 0);
  EXPECT_EQ(first_of(p), 0);
  // REFUSED: all done
  fprintf(stderr, expect::host_failures ? "\n" : "all done\n");
}

// The entry past the last offset is not read.
void large_nnz() {
  float *y = unwritten<float>(2);
  // NNZ: warning: cusparseSpMV reads argument csrRowOffsets of matA, which runs from 0 to 1 and not from 0 to 2
  multiply(csr({0, 1, 1}, {2, 99}), on_gpu<float>({1, 2, 3}), y);
  // NNZ: y = 3 0
  fprintf(stderr, "y = %g %g\n", first_of(y), first_of(y + 1));
}

// Every row has an entry in the first column, so no order makes the band narrow.
void wide_band() {
  constexpr int n = 20000;
  std::vector<int> offsets(n + 1), columns(n);
  std::vector<float> values(n, 1), x(n);
  for (int i = 0; i <= n; i++) offsets[i] = i;
  int singularity;
  // LIMIT: cusim does not support cusolverSpScsrlsvluHost with a matrix that needs a band of more than 134217728 elements
  cusolverSpScsrlsvluHost(sp, n, n, general, values.data(), offsets.data(), columns.data(), values.data(), 0, 0, x.data(), &singularity);
}
// clang-format on

#define TRY(name)                                                                                  \
  if (fixed || !strcmp(arguments[1], #name)) name(), cudaDeviceSynchronize()

int main(int argument_count, char **arguments) {
  fixed = argument_count > 2;
  cusparseCreate(&sparse);
  cusparseCreateMatDescr(&general);
  cusolverDnCreate(&dn);
  cusolverSpCreate(&sp);
  TRY(column);
  TRY(base);
  TRY(start);
  TRY(unsorted);
  TRY(freed_buffer);
  TRY(pivot);
  TRY(workspace_in_bytes);
  TRY(on_device);
  TRY(halo);
  TRY(unwritten_x);
  TRY(unwritten_triangle);
  if (!fixed) TRY(statuses);
  if (!fixed) TRY(large_nnz);
  if (!fixed) TRY(wide_band);
  for (void *allocation : allocations) cudaFree(allocation);
}
