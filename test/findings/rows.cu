// Under --check, an index that runs from one row or member array into the next gets a warning.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check=memory --reference %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run %s 2>&1 | not grep .
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

#include <cuda/std/array>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

template <typename T> __device__ void clear(T &variable) {
  if (!threadIdx.x && !threadIdx.y) memset(&variable, 0, sizeof variable);
  __syncthreads();
}

__global__ void slope(int *out, int last) {
  __shared__ int tile[5][16];
  clear(tile);
  int x = threadIdx.x, y = threadIdx.y;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (15,0,0) reads tile[0][16], past the end of its row of 16 [out-of-bounds]
  atomicAdd(out, tile[y][min(x + 1, last)]);
}
CASE(shared_row) { slope<<<1, dim3(16, 4)>>>(zeroed(), fixed ? 15 : 16); }

struct Runs {
  int start[16], length[16];
};

__global__ void starts() {
  __shared__ Runs runs;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (16,0,0) writes runs.start[16], past the end of its array of 16
  runs.start[threadIdx.x] = 1;
}
CASE(shared_member) { starts<<<1, fixed ? 16 : 32>>>(); }

__global__ void look_left(int *out, int step) {
  __shared__ int tile[4][8];
  clear(tile);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (0,0,0) reads tile[2][-1], before the start of its row of 8
  out[threadIdx.x] = tile[2][(int)threadIdx.x - step];
}
CASE(negative_index) { look_left<<<1, 8>>>(zeroed(8), !fixed); }

// Nothing is left of this array but registers.
template <int columns> __global__ void unrolled(int *out) {
  int sums[3][4] = {};
#pragma unroll
  for (int row = 0; row < 2; row++)
#pragma unroll
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} writes sums[0][4], past the end of its row of 4
    for (int column = 0; column < columns; column++) sums[row][column] = *out;
  *out = sums[1][0];
}
CASE(unrolled_loop) { (fixed ? unrolled<4> : unrolled<5>)<<<1, 1>>>(zeroed()); }

__constant__ float weights[3][3] = {{1, 2, 3}, {4}};
// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads weights[1][3], past the end of its row of 3
template <int column> __global__ void weigh(float *out) { *out = weights[1][column]; }
CASE(constant_indices) { (fixed ? weigh<2> : weigh<3>)<<<1, 1>>>(zeroed<float>()); }

__device__ int cube[3][4][5];
// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} updates cube[1][4][2], whose index 4 is past the end of its dimension of 4
__global__ void count(int y) { atomicAdd(&cube[1][y][2], 1); }
CASE(middle_index_of_an_atomic) { count<<<1, 1>>>(fixed ? 3 : 4); }

struct Body {
  float mass;
};
struct Particle : Body {
  float position[3], velocity[3];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} writes this->position[3], past the end of its array of 3
  __device__ void place(int axis) { position[axis] = 1; }
};
__global__ void place(Particle *particles, int axis) { particles[7].place(axis); }
CASE(in_a_member_function) { place<<<1, 1>>>(zeroed<Particle>(9), fixed ? 2 : 3); }

// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads particles[7].velocity[3], past the end of its array of 3
__global__ void push(Particle *particles, int axis) { particles[7].velocity[axis] += 1; }
CASE(structures_in_an_allocation) { push<<<1, 1>>>(zeroed<Particle>(9), fixed ? 2 : 3); }

// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} writes rows[1][8], past the end of its row of 8
__global__ void fill_rows(float4 (*rows)[8]) { rows[1][threadIdx.x] = make_float4(1, 2, 3, 4); }
CASE(pointer_to_rows) { fill_rows<<<1, fixed ? 8 : 9>>>((float4(*)[8])zeroed<float4>(24)); }

// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads runs.start[16], past the end of its array of 16
__global__ void by_value(Runs runs, int i, int *out) { *out = runs.start[i]; }
CASE(parameter) { by_value<<<1, 1>>>({}, fixed ? 15 : 16, zeroed()); }

__global__ void halves(int x) {
  extern __shared__ __half rows[][8];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} rows[1][8], past the end of its row of 8
  rows[1][x] = 1.0f;
}
CASE(dynamic_rows_of_halves) { halves<<<1, 1, 64>>>(fixed ? 7 : 8); }

// The rest is correct, however it looks.

__device__ int first_of(int rows[][8], int i) { return (*rows)[i] + rows[0][i]; }

__global__ void flatten(int *out) {
  __shared__ __align__(16) int tile[4][8];
  int i = threadIdx.x, y = i / 8, sum = 0;
  tile[0][i] = i;
  __syncthreads();
  sum += ((int *)tile)[i] + *(&tile[0][0] + i) + (&tile[0][0])[i] + (*tile)[i] + *(*tile + i);
  sum += first_of(tile, i) + ((int(*)[16])tile)[i / 16][i % 16];
  EXPECT_EQ(sum, 8 * i);
  EXPECT_EQ((&tile[y][8])[-1], 8 * y + 7);
  EXPECT_EQ(i % 8 < 7 ? tile[y][i % 8 + 1] : i + 1, i + 1);
  EXPECT_EQ(reinterpret_cast<int4 &>(tile[0][i & ~3]).x, i & ~3);
  int length = 0;
  for (int *cell = tile[y]; cell != &tile[y][8]; cell++) length++;
  EXPECT_EQ(length, 8);
  int copy[4][8];
  memcpy(&copy[0][0], &tile[0][0], sizeof copy);
  out[i] = copy[0][i];
  __syncthreads();
  __pipeline_memcpy_async(&tile[0][i], out + i, sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
}
CASE(flattening) { flatten<<<1, 32>>>(zeroed(32)); }

template <int length> struct Packet {
  int count, items[length];
};
struct Flexible {
  int count, items[];
};
struct Overlay {
  int tag;
  union {
    struct {
      int low[2], high[2];
    } halves;
    int few[2], all[4];
  };
};

__global__ void overlay(int *memory, Overlay *overlays, int i) {
  ((Packet<1> *)memory)->items[i] = ((Packet<0> *)memory)->items[i] + 1;
  EXPECT_EQ(((Flexible *)memory)->items[i], 1);
  overlays[1].few[i] = 5;
  EXPECT_EQ(overlays[1].halves.low[i], 5);
  float4 v = {0, 1, 2, 3};
  EXPECT_EQ((&v.x)[i], i);
  cuda::std::array<cuda::std::array<int, 2>, 2> square = {{{0, 1}, {2, 3}}};
  EXPECT_EQ(square[i / 2][i % 2], i);
  EXPECT_EQ(square[0].data()[i], i);
}
CASE(open_arrays_and_unions) { overlay<<<1, 1>>>(zeroed(8), zeroed<Overlay>(2), 3); }
