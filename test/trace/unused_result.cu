// A trace shows what an atomic found, also where the program has no use for it.
// RUN: %cusim-run --trace %s 2>&1 | FileCheck %s
__device__ int bins[3] = {10, 75, 20};

// CHECK: atomicrmw add{{.*}} -> {10, 75, 20, 11, 76, 21,
__global__ void count() { atomicAdd(&bins[threadIdx.x % 3], 1); }

int main() {
  count<<<1, 32>>>();
  return cudaDeviceSynchronize();
}
