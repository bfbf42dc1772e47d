// Two extern __shared__ arrays that are taken for distinct, and some that are meant to overlap.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

__global__ void spread(int *out, int gap) {
  extern __shared__ int high[];
  extern __shared__ int low[];
  int t = threadIdx.x;
  // CHECK: :[[@LINE+4]]:{{.*}} warning: the write to low[31] replaces high[31], which thread (0,0,0) then reads{{.*}} [shared-alias]
  // CHECK: :[[@LINE+2]]:{{.*}} note: high[31] is written here
  // CHECK: :[[@LINE+4]]:{{.*}} note: and read here
  high[t] = t + 5;
  low[gap + t] = t;
  __syncthreads();
  atomicAdd(out, high[31 - t] - low[gap + 31 - t]);
}
CASE(one_type) { spread<<<2, 32, 64 * sizeof(int)>>>(zeroed(), fixed ? 32 : 0); }

extern __shared__ double sums[];
__device__ __noinline__ int count_up(int place) {
  extern __shared__ int counts[];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the write to counts[0] replaces sums[0]{{.*}} [shared-alias]
  counts[place] = 1;
  return counts[place];
}
__global__ void average(double *out, int gap) {
  sums[0] = 0;
  int count = count_up(gap);
  atomicAdd(&sums[0], 1.0);
  *out = sums[0] / count;
}
CASE(two_types_in_two_functions) { average<<<1, 1, 12>>>(zeroed<double>(), fixed ? 2 : 0); }

// The rest is correct.

template <class T> struct SharedMemory;
template <> struct SharedMemory<int> {
  __device__ operator int *() {
    extern __shared__ int shared_ints[];
    return shared_ints;
  }
};
template <> struct SharedMemory<float> {
  __device__ operator float *() {
    extern __shared__ float shared_floats[];
    return shared_floats;
  }
};
template <class T> __device__ T reverse(T value) {
  T *stage = SharedMemory<T>();
  __syncthreads();
  stage[threadIdx.x] = value;
  __syncthreads();
  return stage[31 - threadIdx.x];
}
__global__ void in_turn(float *out) {
  for (int i = 0; i < 3; i++) out[threadIdx.x] += reverse(i) + reverse(0.5F);
}
CASE(phases) { in_turn<<<1, 32, 128>>>(zeroed<float>(32)); }

extern __shared__ float4 vectors[];
extern __shared__ float floats[];
extern __shared__ unsigned bits[];

__global__ void scale(float4 *data) {
  vectors[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  for (int i = threadIdx.x; i < 128; i += 32) floats[i] *= 2;
  __syncthreads();
  data[threadIdx.x] = vectors[threadIdx.x];
}
CASE(changed_through_a_view) { scale<<<1, 32, 512>>>(zeroed<float4>(32)); }

__global__ void pad(float4 *out, float *first) {
  vectors[threadIdx.x] = {};
  __syncthreads();
  floats[3 * threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = vectors[threadIdx.x];
  first[threadIdx.x] = floats[0];
}
CASE(cleared_through_a_view) { pad<<<1, 32, 512>>>(zeroed<float4>(32), zeroed<float>(32)); }

__global__ void bits_of(unsigned *out) {
  bits[threadIdx.x] = ~0U;
  if (threadIdx.x % 2) floats[threadIdx.x] = 1;
  out[threadIdx.x] = bits[threadIdx.x];
}
CASE(written_as_another_type) { bits_of<<<1, 32, 128>>>(zeroed<unsigned>(32)); }
