// cudaMemset is given an element count as its size, so most of the flags tested are never written.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 128 pending
#include <cstdio>

constexpr int N = 128;

__global__ void count_pending(const int *done, int *pending) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // CHECK: uninitialized_short_memset.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [uninitialized]
  if (done[i] == 0) atomicAdd(pending, 1);
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int *done, *pending;
  cudaMalloc(&done, N * sizeof(int));
  cudaMalloc(&pending, sizeof(int));
  cudaMemset(done, 0, fixed ? N * sizeof(int) : N);
  cudaMemset(pending, 0, sizeof(int));
  count_pending<<<2, N / 2>>>(done, pending);
  int result = 0;
  cudaMemcpy(&result, pending, sizeof result, cudaMemcpyDeviceToHost);
  printf("%d pending\n", result);
  cudaFree(done);
  cudaFree(pending);
  return 0;
}
