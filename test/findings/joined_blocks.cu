// Past a launch's first blocks, small ones run several to a gang under the checks too. A finding
// there still names its own block and thread.
// RUN: %status 66 %cusim-run --check %s 2>%t.all
// RUN: FileCheck %s --check-prefixes=CHECK,RACE --implicit-check-not=error: --implicit-check-not=warning: <%t.all
// RUN: %status 66 %cusim-run --check=init,memory %s 2>%t.some
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t.some
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

constexpr int BLOCKS = 203, THREADS = 32, COUNT = BLOCKS * THREADS;

__global__ void twice(const int *in, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (29,0,0) stores a result computed with an uninitialised value from in[6493]
  // CHECK: block (202,0,0)
  out[i] = 2 * in[i];
}
CASE(short_fill) {
  int *in = unwritten(COUNT);
  CUDA_OK(cudaMemset(in, 0, (COUNT - (fixed ? 0 : 3)) * sizeof(int)));
  twice<<<BLOCKS, THREADS>>>(in, zeroed(COUNT));
}

__device__ int table[2][4];

__global__ void look_up(int *out, int odd_one) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // CHECK: :[[@LINE+2]]:{{.*}} warning: thread (7,0,0) reads table[1][-1], before the start of its row
  // CHECK: block (99,0,0)
  out[i] = table[i % 2][i == odd_one ? -1 : i % 4];
}
CASE(row) { look_up<<<BLOCKS, THREADS>>>(zeroed(COUNT), fixed ? -1 : 99 * THREADS + 7); }

// Blocks 130 and 131 are in one gang.
__global__ void collide(int *out, int odd_one) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // RACE: :[[@LINE+1]]:{{.*}} error: {{.*}}(5,0,0) of block (131,0,0){{.*}}(5,0,0) of block (130,0,0)
  out[i == odd_one ? i - THREADS : i] = i;
}
CASE(neighbours) { collide<<<BLOCKS, THREADS>>>(zeroed(COUNT), fixed ? -1 : 131 * THREADS + 5); }
