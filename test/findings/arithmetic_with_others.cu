// How the checks of arithmetic get on with the other checks, and with a plain run.
// RUN: %cusim-run --check=all %s 2>&1 | not grep cusim:
// RUN: %status 66 %cusim-run %s -- faulty 2>%t
// RUN: FileCheck %s --implicit-check-not=error: <%t
#include "expect.cuh"

// The last threads compute with what nobody has written, and drop the result.
__global__ void ragged(float *out, int count) {
  __shared__ float reals[32];
  __shared__ int whole[32];
  if (threadIdx.x < count) reals[threadIdx.x] = whole[threadIdx.x] = 1;
  float ratio = reals[threadIdx.x] / reals[threadIdx.x] + 8 / whole[threadIdx.x];
  if (threadIdx.x < count) out[threadIdx.x] = ratio;
}

__global__ void mark(char *bytes, int row, int width) {
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} as if its index had overflowed 32 bits [out-of-bounds]
  // CHECK: help: compute the index in size_t or long long; --check=arithmetic shows
  bytes[row * width] = 1;
}

__global__ void left_neighbour(float *cells) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} as if an unsigned index had gone below zero [out-of-bounds]
  cells[threadIdx.x - 1] = 1;
}

__global__ void just_before(float *cells, int index) {
  // CHECK: :[[@LINE+2]]:{{.*}} error:
  // CHECK-NOT: as if
  cells[index] = 1;
}

template <typename T, typename... Rest> void fail_in(void (*kernel)(T *, Rest...), Rest... rest) {
  T *buffer;
  CUDA_OK(cudaMalloc(&buffer, 64));
  kernel<<<1, 1>>>(buffer, rest...);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  cudaDeviceReset();
}

int main(int argc, char **) {
  if (argc > 1) {
    fail_in(mark, 50000, 50000);
    fail_in(left_neighbour);
    fail_in(just_before, -1);
    return finish();
  }
  float *out = managed<float>(32);
  ragged<<<1, 32>>>(out, 20);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(out[19], 9);
  return finish();
}
