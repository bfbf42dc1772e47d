// What CUDA 12 had and CUDA 13 dropped.
// RUN: %cusim-run %s
#include "expect.cuh"

int main() {
  cudaDeviceProp all[1], *first = all;
  int rate = 0;
  CUDA_OK(cudaGetDeviceProperties(first, 0));
  CUDA_OK(cudaDeviceGetAttribute(&rate, cudaDevAttrClockRate, 0));
  EXPECT(rate > 0 && !!all[0].deviceOverlap);
  EXPECT_EQ(2 * first->clockRate, 2 * rate);
  EXPECT_EQ((*first).computeMode, (int)cudaComputeModeDefault);

  int *values = managed<int>(4);
  CUDA_OK(cudaMemAdvise(values, 16, cudaMemAdviseSetPreferredLocation, 0));
  CUDA_OK(cudaMemPrefetchAsync(values, 16, 0));
  CUDA_OK(cudaMemPrefetchAsync(values, 16, cudaCpuDeviceId, nullptr));
  CUDA_OK(cudaThreadSynchronize());
  EXPECT(cudaMemPrefetchAsync(values, 16, 5) != cudaSuccess);
  cudaGetLastError();
  return finish();
}
