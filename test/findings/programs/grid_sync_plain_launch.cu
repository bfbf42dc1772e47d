// A kernel that synchronises the whole grid is started with an ordinary launch.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 3969 0
#include <cooperative_groups.h>
#include <cstdio>

constexpr int BLOCK = 32;
constexpr int N = 2 * BLOCK;

__global__ void square_then_mirror(int *scratch, int *out, int n) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  scratch[i] = i * i;
  // CHECK: grid_sync_plain_launch.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [grid-sync]
  grid.sync();
  out[i] = scratch[n - 1 - i];
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int host[N] = {};
  int *scratch, *out;
  cudaMalloc(&scratch, sizeof host);
  cudaMalloc(&out, sizeof host);
  cudaMemset(scratch, 0, sizeof host);
  cudaMemset(out, 0, sizeof host);
  int n = N;
  void *arguments[] = {&scratch, &out, &n};
  if (fixed) cudaLaunchCooperativeKernel((void *)square_then_mirror, N / BLOCK, BLOCK, arguments);
  else square_then_mirror<<<N / BLOCK, BLOCK>>>(scratch, out, N);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d %d\n", host[0], host[N - 1]);
  cudaFree(scratch);
  cudaFree(out);
  return 0;
}
