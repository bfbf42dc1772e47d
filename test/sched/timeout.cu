// --timeout stops a kernel that never ends and says where it is, and leaves alone one that does.
// RUN: %cusim-run %s --timeout 200 -- 1000
// RUN: %status 124 %cusim-run %s --timeout 1 -- 1001 2>&1 | FileCheck %s
// RUN: %status 124 %cusim-run %s --timeout 1 --seed 1 -- 1001 2>&1 | FileCheck %s

// It says so too when each block is over at once, and in recursion that has no loop.
// RUN: %status 124 %cusim-run %s --timeout 0.5 -- blocks 2>&1 | FileCheck %s --check-prefix=BLOCKS
// RUN: %status 124 %cusim-run %s --timeout 0.5 -- calls 2>&1 | FileCheck %s --check-prefix=CALLS
#include "expect.cuh"

// BLOCKS: timeout.cu:[[@LINE+2]]{{.*}} error: timed out
// BLOCKS: timeout.cu:[[@LINE+1]]{{.*}} note: the threads of block ({{[0-9]+}},{{[0-9]+}},0) are about to start here
__global__ void brief() {}

// CALLS: timeout.cu:[[@LINE+1]]{{.*}} note: thread (0,0,0) of block (0,0,0) is here
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) ^ fibonacci(n - 2) * 3; }
__global__ void recurse(unsigned long long *out) { *out = fibonacci(70); }

__global__ void count_by_two(unsigned long long goal, unsigned long long *out) {
  // CHECK: timeout.cu:[[@LINE+1]]
  for (unsigned long long i = 0; i != goal; i += 2) out[threadIdx.x] = i;
}

int main(int, char **argv) {
  unsigned long long *out = managed<unsigned long long>(64);
  cudaDeviceSetLimit(cudaLimitStackSize, 1 << 16);
  if (argv[1][0] == 'b') brief<<<dim3(1 << 30, 1 << 15), 1024>>>();
  if (argv[1][0] == 'c') recurse<<<1, 1>>>(out);
  count_by_two<<<1, 64>>>(atoi(argv[1]), out);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(out[63], 998);
  return finish();
}
