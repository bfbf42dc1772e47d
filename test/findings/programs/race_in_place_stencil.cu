// An in-place stencil relies on __syncthreads, which does not order the cell shared by two blocks.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s <%t
// RUN: grep 'error: .*\[data-race]' %t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 129 131
#include <cstdio>

constexpr int BLOCK = 64;
constexpr int N = 4 * BLOCK;

__global__ void add_right_neighbour(const int *cells, int *sums, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int own = cells[i];
  int right = 0;
  // CHECK-DAG: race_in_place_stencil.cu:[[@LINE+1]]:{{[0-9]+}}: {{error|note}}:
  if (i + 1 < n) right = cells[i + 1];
  __syncthreads();
  // CHECK-DAG: race_in_place_stencil.cu:[[@LINE+1]]:{{[0-9]+}}: {{error|note}}:
  sums[i] = own + right;
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int host[N];
  for (int i = 0; i < N; i++) host[i] = i + 1;
  int *cells, *spare;
  cudaMalloc(&spare, sizeof host);
  cudaMalloc(&cells, sizeof host);
  cudaMemcpy(cells, host, sizeof host, cudaMemcpyHostToDevice);
  int *sums = fixed ? spare : cells;
  add_right_neighbour<<<N / BLOCK, BLOCK>>>(cells, sums, N);
  cudaMemcpy(host, sums, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d %d\n", host[BLOCK - 1], host[BLOCK]);
  cudaFree(cells);
  cudaFree(spare);
  return 0;
}
