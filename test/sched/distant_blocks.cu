// A seed may run the last block before the first, however many lie between.
// RUN: %status 66 %cusim-run --explore 16 %s -- race 2>&1 | FileCheck %s
// CHECK: cusim: 16 runs, 2 outcomes

// But blocks that wait for earlier ones still end, also when far more of them exist than fit.
// RUN: %conform-seeds %s
#include "expect.cuh"

__global__ void hand_on(int *carry, int *result) {
  if (blockIdx.x == 0) *carry = 7;
  if (blockIdx.x == gridDim.x - 1) *result = *carry;
}

__global__ void chain(int *sums) {
  if (threadIdx.x) return;
  int before = 0;
  while (blockIdx.x && !(before = atomicAdd(&sums[blockIdx.x - 1], 0))) {
  }
  atomicExch(&sums[blockIdx.x], before + 1);
}

int main(int count, char **) {
  const int blocks = 1000;
  int *cells = managed<int>(blocks);
  if (count > 1) hand_on<<<blocks, 1>>>(cells, cells + blocks - 1);
  else chain<<<blocks, 1024>>>(cells);
  CUDA_OK(cudaDeviceSynchronize());
  if (count > 1) printf("%d\n", cells[blocks - 1]);
  else EXPECT_EQ(cells[blocks - 1], blocks);
  return finish();
}
