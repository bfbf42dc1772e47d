// A finding names an element by its indices and members, as the source does.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --check=race,init %s 2>%t
// RUN: FileCheck %s --check-prefixes=CHECK,CHECKED --implicit-check-not=error: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

#include <cuda_fp16.h>

__device__ int tile[16][16];

// tile[15][16] and tile[16][0] have one address.
template <int down, int right> __global__ void neighbour(int *out) {
  atomicAdd(out, tile[(int)threadIdx.y + down][(int)threadIdx.x + right]);
}
// CHECK: error: thread (15,15,0) reads tile[15][16], past the end
CASE(to_the_right) { (fixed ? neighbour<0, 0> : neighbour<0, 1>)<<<1, {16, 16}>>>(zeroed()); }

__global__ void below(int *out) { atomicAdd(out, tile[threadIdx.y][threadIdx.x]); }
// CHECK: error: thread (0,16,0) reads tile[16][0], past the end
CASE(a_row_too_many) { below<<<1, dim3(16, fixed ? 16 : 17)>>>(zeroed()); }

__global__ void diagonal(int *out) { *out = tile[(int)threadIdx.y - 1][(int)threadIdx.x - 1]; }
// CHECK: error: thread (0,0,0) reads tile[-1][-1], before the start
CASE(up_and_left) {
  if (!fixed) diagonal<<<1, 1>>>(zeroed());
}

__global__ void walk(int *out, int count) {
  for (int x = 0; x < count; x++) atomicAdd(out, tile[threadIdx.x][x]);
}
// CHECK: error: thread (15,0,0) reads tile[15][16], past the end
CASE(along_a_row) { walk<<<1, 16>>>(zeroed(), fixed ? 16 : 17); }

__global__ void next_row(int *out, int y, int x) { *out = tile[y + 1][x]; }
// CHECK: error: {{.*}} reads tile[16][0], past the end
CASE(from_the_last_row) { next_row<<<1, 1>>>(zeroed(), fixed ? 14 : 15, 0); }

__global__ void corner(int z, int y, int x) {
  __shared__ short cube[2][3][4];
  cube[z][y][x] = 1;
}
// CHECK: error: {{.*}} writes cube[1][2][4], past the end
CASE(three_indices) { corner<<<1, 1>>>(1, 2, fixed ? 3 : 4); }

struct Runs {
  int start[16], length[16];
};
__device__ Runs runs;
__global__ void lengthen(int i) { runs.length[i] = 1; }
// CHECK: error: {{.*}} writes runs.length[16], past the end
CASE(last_member) { lengthen<<<1, 1>>>(fixed ? 15 : 16); }

struct Tagged {
  int tag;
};
struct Particle : Tagged {
  float2 velocity;
  __half charges[2][2];
};
__device__ Particle particles[8];
__global__ void push(int i) { particles[i].velocity.y = threadIdx.x; }
// CHECK: error: {{.*}} writes particles[8].velocity.y, past the end
CASE(member_of_an_element) { push<<<1, 1>>>(fixed ? 7 : 8); }

__global__ void charge() { particles[7].charges[1][0] = (float)threadIdx.x; }
// CHECKED: error: {{.*}} writes particles[7].charges[1][0], which {{.*}} [data-race]
CASE(race) { charge<<<1, fixed ? 1 : 2>>>(); }

__global__ void unwritten_cell(int *out, int y) {
  __shared__ int cells[4][4];
  cells[1][3] = 1;
  *out = cells[y][3] + 1;
}
// CHECKED: error: {{.*}} from cells[2][3]{{.*}} [uninitialized]
CASE(uninitialised) { unwritten_cell<<<1, 1>>>(zeroed(), fixed ? 1 : 2); }
