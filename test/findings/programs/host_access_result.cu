// The host reads a counter straight from cudaMalloc memory instead of copying it back.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 43 odd values
#include <cstdio>

constexpr int N = 128;

__global__ void count_odd(const int *values, int *count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (values[i] & 1) atomicAdd(count, 1);
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int host[N];
  for (int i = 0; i < N; i++) host[i] = i * i + i / 3;
  int *values, *count;
  cudaMalloc(&values, sizeof host);
  cudaMalloc(&count, sizeof(int));
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(count, 0, sizeof(int));
  count_odd<<<2, N / 2>>>(values, count);
  cudaDeviceSynchronize();
  int odd;
  if (fixed) cudaMemcpy(&odd, count, sizeof odd, cudaMemcpyDeviceToHost);
  // CHECK: host_access_result.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [host-access]
  if (!fixed) odd = *count;
  printf("%d odd values\n", odd);
  cudaFree(values);
  cudaFree(count);
  return 0;
}
