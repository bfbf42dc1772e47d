// One label equals the number of classes and trips the kernel's range assertion.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 7
#include <cassert>
#include <cstdio>

constexpr int N = 64;
constexpr int CLASSES = 10;

__global__ void tally(const int *labels, int *counts, int classes) {
  int label = labels[threadIdx.x];
  // CHECK: assert_label_range.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [assert]
  assert(label >= 0 && label < classes);
  atomicAdd(&counts[label % classes], 1);
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int host[N], result[CLASSES] = {};
  for (int i = 0; i < N; i++) host[i] = i % CLASSES;
  host[41] = fixed ? CLASSES - 1 : CLASSES;
  int *labels, *counts;
  cudaMalloc(&labels, sizeof host);
  cudaMalloc(&counts, sizeof result);
  cudaMemcpy(labels, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(counts, 0, sizeof result);
  tally<<<1, N>>>(labels, counts, CLASSES);
  cudaMemcpy(result, counts, sizeof result, cudaMemcpyDeviceToHost);
  printf("%d\n", result[0]);
  cudaFree(labels);
  cudaFree(counts);
  return 0;
}
