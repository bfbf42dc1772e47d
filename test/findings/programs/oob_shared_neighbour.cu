// The last thread of a difference filter reads past one __shared__ array, where a second one lies.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 15.75 0
#include <cstdio>

constexpr int N = 64;

__global__ void weighted_step(const float *in, const float *gain, float *out, int lag, bool fixed) {
  __shared__ float samples[N];
  __shared__ float gains[N];
  int t = threadIdx.x;
  samples[t] = in[t];
  gains[t] = gain[t];
  __syncthreads();
  // CHECK: oob_shared_neighbour.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [out-of-bounds]
  float ahead = samples[fixed ? min(t + lag, N - 1) : t + lag];
  out[t] = (ahead - in[t]) * gains[N - 1 - t];
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  float host[N];
  for (int i = 0; i < N; i++) host[i] = 0.5f * i;
  float *in, *gain, *out;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&gain, sizeof host);
  cudaMalloc(&out, sizeof host);
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemcpy(gain, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, sizeof host);
  weighted_step<<<1, N>>>(in, gain, out, 1, fixed);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  printf("%g %g\n", host[0], host[N - 1]);
  cudaFree(in);
  cudaFree(gain);
  cudaFree(out);
  return 0;
}
