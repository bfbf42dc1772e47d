// Small blocks that share nothing run several to a dispatch, and each must still know its place.
// RUN: %conform %s
// RUN: %status 66 %cusim-run %s -- overrun 2>&1 | FileCheck %s
#include "expect.cuh"

__global__ void note_places(int *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * gridDim.x * blockDim.x + x] =
      blockIdx.x * 1000000 + blockIdx.y * 100000 + threadIdx.x * 100 + threadIdx.y;
}

__global__ void count_lanes(int *out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = __popc(__ballot_sync(__activemask(), true));
}

__global__ void overrun(int *out) {
  // CHECK: small_blocks.cu:[[@LINE+2]]:{{[0-9]+}}: error: thread (2,0,0) writes out[50]
  // CHECK: block (6,0,0)
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

int main(int argc, char **) {
  if (argc > 1) {
    int *out;
    cudaMalloc(&out, 50 * sizeof(int));
    overrun<<<9, 8>>>(out);
    return cudaDeviceSynchronize();
  }
  const dim3 grid(37, 3);
  for (dim3 block : {dim3(1), dim3(7), dim3(32), dim3(5, 3), dim3(16, 4), dim3(100), dim3(128)}) {
    unsigned width = grid.x * block.x, height = grid.y * block.y;
    int *out = managed<int>(width * height);
    note_places<<<grid, block>>>(out);
    CUDA_OK(cudaDeviceSynchronize());
    for (unsigned y = 0; y < height; y++)
      for (unsigned x = 0; x < width; x++)
        EXPECT_EQ(out[y * width + x], int(x / block.x * 1000000 + y / block.y * 100000 +
                                          x % block.x * 100 + y % block.y));
  }
  for (int threads : {1, 10, 32, 40, 64}) {
    int *out = managed<int>(21 * threads);
    count_lanes<<<21, threads>>>(out);
    CUDA_OK(cudaDeviceSynchronize());
    for (int i = 0; i < 21 * threads; i++)
      EXPECT_EQ(out[i], i % threads < threads / 32 * 32 ? 32 : threads % 32);
  }
  return finish();
}
