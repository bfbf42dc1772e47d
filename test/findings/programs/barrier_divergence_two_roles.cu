// Loader threads and consumer threads each wait at a __syncthreads of their own branch. Each
// role is a whole warp, which works on a GPU, so only --check warns.
// RUN: %cusim-run %s >%t.plain 2>&1
// RUN: FileCheck %s --check-prefix=FIXED --match-full-lines --implicit-check-not=barrier <%t.plain
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s <%t
// RUN: grep 'warning: .*\[barrier-divergence]' %t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 32 32
#include <cstdio>

constexpr int HALF = 32;

__global__ void stage_and_scale(const int *in, int *out, int *loaded, int loaders) {
  __shared__ int stage[HALF];
  int t = threadIdx.x;
  if (t < loaders) {
    stage[t] = in[t];
    // CHECK-DAG: barrier_divergence_two_roles.cu:[[@LINE+1]]:{{[0-9]+}}: {{warning|note}}:
    __syncthreads();
    atomicAdd(loaded, 1);
  } else {
    int slot = t - loaders;
    int scale = out[slot];
    // CHECK-DAG: barrier_divergence_two_roles.cu:[[@LINE+1]]:{{[0-9]+}}: {{warning|note}}:
    __syncthreads();
    out[slot] = scale * stage[HALF - 1 - slot];
  }
}

__global__ void stage_and_scale_together(const int *in, int *out, int *loaded, int loaders) {
  __shared__ int stage[HALF];
  int t = threadIdx.x;
  if (t < loaders) stage[t] = in[t];
  __syncthreads();
  if (t < loaders) atomicAdd(loaded, 1);
  else out[t - loaders] *= stage[HALF - 1 - (t - loaders)];
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int host[HALF];
  for (int i = 0; i < HALF; i++) host[i] = i + 1;
  int *in, *out, *loaded;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&out, sizeof host);
  cudaMalloc(&loaded, sizeof(int));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemcpy(out, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(loaded, 0, sizeof(int));
  if (fixed) stage_and_scale_together<<<1, 2 * HALF>>>(in, out, loaded, HALF);
  else stage_and_scale<<<1, 2 * HALF>>>(in, out, loaded, HALF);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d %d\n", host[0], host[HALF - 1]);
  cudaFree(in);
  cudaFree(out);
  cudaFree(loaded);
  return 0;
}
