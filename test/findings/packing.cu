// Under --check, a vector access to a shared array gets a warning if a GPU would misalign the array.
// The offsets agree with the sizes that `nvcc -Xptxas -v` gives for these kernels.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

template <int alignment> __global__ void widen(float4 *out, int i) {
  __shared__ float a[5];
  __shared__ __align__(alignment) float b[5];
  b[threadIdx.x] = a[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = ((float4 *)a)[i];
  // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} accesses b[0] {{.*}} 16-byte {{.*}} at byte 20 {{.*}} [misaligned]
  // CHECK: :[[@LINE-5]]: note:
  out[8 + threadIdx.x] = ((float4 *)b)[i];
}
CASE(after_an_odd_size) { (fixed ? widen<16> : widen<4>)<<<1, 5>>>(zeroed<float4>(16), 0); }

// It is the order of the declarations that counts, not that of the uses.
template <int count> __global__ void swap_pair(int i) {
  __shared__ int flags[count], pairs[8];
  pairs[2 * i] = pairs[2 * i + 1] = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} accesses pairs[2] {{.*}} 8-byte {{.*}} at byte 12
  atomicExch((unsigned long long *)pairs + i, 1);
  atomicExch(&flags[i], 1);
}
CASE(atomic) { (fixed ? swap_pair<2> : swap_pair<3>)<<<1, 1>>>(1); }

template <int padding> __global__ void padded_rows(float4 value) {
  __shared__ float tile[2][16 + padding];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (1,0,0) accesses tile[1][0] {{.*}} byte 68 of the array
  reinterpret_cast<float4 &>(tile[threadIdx.x][0]) = value;
}
CASE(odd_rows) { (fixed ? padded_rows<4> : padded_rows<1>)<<<1, 2>>>({}); }

__device__ float table[8];
// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} accesses table[1] {{.*}} 8-byte {{.*}} byte 4 of the array
__global__ void as_double(int i) { *(double *)&table[i] = 1; }
CASE(device_array) { as_double<<<1, 1>>>(fixed ? 2 : 1); }

// The rest work on a GPU.

__global__ void tiles(float4 *out, int i) {
  __shared__ float first[128], second[128];
  __shared__ int flag;
  extern __shared__ float dynamic[];
  flag = i;
  float4 value = *out;
  ((float4 *)first)[i] = ((float4 *)second)[i] = ((float4 *)dynamic)[i] = value;
}
CASE(whole_vectors) { tiles<<<1, 1, 32>>>(zeroed<float4>(), 1); }

// nvcc aligns a variable for an access to its very start, and each local array for its size.
__global__ void raised(float4 *out, int i) {
  __shared__ int flag;
  __shared__ float tile[8];
  float odd[5], local[8];
  flag = odd[i] = i;
  float4 value = *out;
  *(float4 *)tile = ((float4 *)tile)[i] = ((float4 *)local)[i] = value;
}
CASE(aligned_by_the_compiler) { raised<<<1, 1>>>(zeroed<float4>(), 1); }

__global__ void adapts(float4 *out, int i) {
  __shared__ float odd[5], tile[8];
  odd[i] = i;
  float *start = tile + 4 * i;
  if ((size_t)start % 16 == 0) *(float4 *)start = *out;
}
CASE(code_that_tests_the_alignment) { adapts<<<1, 1>>>(zeroed<float4>(), 1); }

struct Pair {
  float first, second;
};
__global__ void loosely(float4 *out, int i) {
  __shared__ float tile[8];
  memcpy(&tile[i], out, sizeof *out);
  *(Pair *)out = *(Pair *)&tile[i];
}
CASE(copies_that_need_no_alignment) { loosely<<<1, 1>>>(zeroed<float4>(), 1); }
