// Two __restrict__ pointers into one allocation: the check keeps all that is written, also while
// the blocks run side by side, and a round that is undone leaves nothing of that behind.
// RUN: %cusim-nvcc %s -o %t
// DEFINE: %{three} = env CUSIM_SPREAD_EAGERLY=1 CUSIM_OPTIONS="--check --jobs 3" %t
// RUN: env CUSIM_VERBOSE=1 %{three} -1 0 2>&1 | FileCheck %s --check-prefix=CLEAN --implicit-check-not=warning:
// RUN: %{three} 13 0 2>&1 | FileCheck %s --check-prefix=OWN
// RUN: %status 66 %{three} 20 -256 2>&1 | FileCheck %s --check-prefix=EARLIER
// RUN: %status 66 %{three} 10 512 2>&1 | FileCheck %s --check-prefix=LATER --implicit-check-not=[restrict]
// CLEAN: blocks 25 to 32 of copy_half ran side by side
// OWN: reads {{.*}} through the pointer from after it was written through the pointer to
// OWN: block (13,0,0)
// EARLIER: [restrict]
// EARLIER: block (20,0,0)
// LATER: [data-race]
#include <cstdlib>

constexpr int BLOCKS = 33, THREADS = 256, COUNT = BLOCKS * THREADS;

__global__ void copy_half(const int *__restrict__ from, int *__restrict__ to, int stray, int shift) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
  if (blockIdx.x == stray && from[COUNT + i + shift] != 0) __trap();
}

int main(int, char **arguments) {
  int *halves;
  cudaMalloc(&halves, 2 * COUNT * sizeof(int));
  cudaMemset(halves, 0, 2 * COUNT * sizeof(int));
  copy_half<<<BLOCKS, THREADS>>>(halves, halves + COUNT, atoi(arguments[1]), atoi(arguments[2]));
  return cudaDeviceSynchronize() || cudaFree(halves);
}
