// A search returns early on a miss and never frees its device scratch word.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 5
// FIXED-NEXT: -1
#include <cstdio>

constexpr int N = 64;

__global__ void find_key(const int *keys, int wanted, int *position) {
  if (keys[threadIdx.x] == wanted) atomicMax(position, int(threadIdx.x));
}

static int search(const int *keys, int wanted, bool fixed) {
  int found = -1;
  int *position;
  // CHECK: leak_early_return.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [leak]
  cudaMalloc(&position, sizeof found);
  cudaMemcpy(position, &found, sizeof found, cudaMemcpyHostToDevice);
  find_key<<<1, N>>>(keys, wanted, position);
  cudaMemcpy(&found, position, sizeof found, cudaMemcpyDeviceToHost);
  if (found < 0 && !fixed) return -1;
  cudaFree(position);
  return found;
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int host[N];
  for (int i = 0; i < N; i++) host[i] = 2 * i;
  int *keys;
  cudaMalloc(&keys, sizeof host);
  cudaMemcpy(keys, host, sizeof host, cudaMemcpyHostToDevice);
  printf("%d\n", search(keys, 10, fixed));
  printf("%d\n", search(keys, 11, fixed));
  cudaFree(keys);
  return 0;
}
