// Both halves of a warp shuffle with the lower half's mask, so lanes 16 to 31 are not in their own mask.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 75 75
#include <cstdio>

constexpr int N = 32;

__global__ void subtract_group_head(int *values, int width, bool fixed) {
  int lane = threadIdx.x;
  unsigned group = ((1u << width) - 1) << (fixed ? lane / width * width : 0);
  int own = values[lane];
  // CHECK: warp_mask_upper_half.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [warp-mask]
  int head = __shfl_sync(group, own, 0, width);
  values[lane] = own - head;
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int host[N];
  for (int i = 0; i < N; i++) host[i] = 5 * i + 2;
  int *values;
  cudaMalloc(&values, sizeof host);
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
  subtract_group_head<<<1, N>>>(values, 16, fixed);
  cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d %d\n", host[15], host[31]);
  cudaFree(values);
  return 0;
}
