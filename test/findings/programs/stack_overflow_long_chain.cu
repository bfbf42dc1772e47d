// Recursive path compression on a very long parent chain needs far more stack than a thread has.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: root 0
#include <cstdio>

constexpr int N = 200000;
static int host[N];

__device__ __noinline__ int find_root(int *parent, int node) {
  int up = parent[node];
  if (up == node) return node;
  // CHECK: stack_overflow_long_chain.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [stack-overflow]
  int root = find_root(parent, up);
  parent[node] = root;
  return root;
}

__global__ void compress(int *parent, int start) {
  find_root(parent, start);
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  for (int i = 0; i < N; i++) host[i] = i > 0 ? i - 1 : 0;
  int *parent;
  cudaMalloc(&parent, sizeof host);
  cudaMemcpy(parent, host, sizeof host, cudaMemcpyHostToDevice);
  const int start = fixed ? 10 : N - 1;
  compress<<<1, 1>>>(parent, start);
  cudaMemcpy(host, parent, sizeof host, cudaMemcpyDeviceToHost);
  printf("root %d\n", host[start]);
  cudaFree(parent);
  return 0;
}
