// Memory that is written, and then reached by another pointer although one of the two is
// __restrict__; and __ldg of memory that the launch has written.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check=memory --reference --seed 1 %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check=race,init %s 2>&1 | FileCheck %s --check-prefix=OFF --allow-empty
// RUN: %conform %s -- fixed
// OFF-NOT: warning
#include "Inputs/cases.cuh"

#include <cuda_fp16.h>

__global__ void running(float *__restrict__ to, const float *__restrict__ from) {
  for (int i = 1; i < 8; i++) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (0,0,0) reads {{.*}} through the pointer from after it was written through the pointer to, but from is __restrict__ in running [restrict]
    float sum = from[i - 1] + from[i];
    // CHECK: :[[@LINE+1]]:{{.*}} note: the write through the pointer to is here
    to[i] = sum;
  }
}
CASE(two_parameters) {
  float *data = zeroed<float>(16);
  // CHECK: :[[@LINE+1]]:{{.*}} note: the kernel is launched here
  running<<<1, 1>>>(data + 8 * fixed, data);
}

__global__ void mirror(int *__restrict__ stage, const int *view, int *out) {
  stage[threadIdx.x] = threadIdx.x;
  __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads {{.*}} view {{.*}} stage is __restrict__ {{.*}} [restrict]
  out[threadIdx.x] = view[63 - threadIdx.x];
}
CASE(another_thread_and_a_plain_parameter) {
  int *data = zeroed(128);
  mirror<<<1, 64>>>(data, data + 64 * fixed, zeroed(64));
}

__global__ void split(int *__restrict__ even, int *__restrict__ odd) {
  even[2 * threadIdx.x] = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} writes {{.*}} odd {{.*}} even{{.*}} [restrict]
  odd[2 * threadIdx.x] = 2;
}
CASE(two_writes_or_interleaved) {
  int *data = zeroed(64);
  split<<<1, 32>>>(data, data + fixed);
}

__device__ int total;
__global__ void add_twice(const int *__restrict__ term) {
  total += *term;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads total through the pointer term {{.*}} [restrict]
  total += *term;
}
CASE(a_variable) {
  int *address;
  cudaGetSymbolAddress((void **)&address, total);
  add_twice<<<1, 1>>>(fixed ? zeroed() : address);
}

struct Span {
  int *data;
};
__global__ void walk(int *__restrict__ to, Span from, int count) {
  const int *next = from.data;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} through another pointer {{.*}} to is __restrict__ {{.*}} [restrict]
  for (int *end = to + count; to < end;) *to++ = *next++;
}
CASE(a_moving_pointer_and_a_member) {
  int *data = zeroed(40);
  walk<<<1, 1>>>(data + 1, {data + 2 * fixed}, 32);
}

struct Record {
  int words[200];
};
__global__ void relay(Record *__restrict__ to, const Record *__restrict__ from) {
  to[0] = from[0];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads {{.*}} [restrict]
  to[1] = from[1];
}
CASE(copies_of_structures) {
  Record *records = zeroed<Record>(4);
  relay<<<1, 1>>>(records + 1 + fixed, records);
}

__device__ void shift(int *__restrict__ to, const int *__restrict__ from, int count) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (0,0,0) reads rows[1] {{.*}} from is __restrict__ in shift [restrict]
  for (int i = 0; i < count; i++) to[i] = from[i];
}
__global__ void shift_rows(int distance, int count) {
  __shared__ int rows[32 * 8];
  int *row = rows + 8 * threadIdx.x;
  for (int i = 0; i < 8; i++) row[i] = i;
  shift(row + distance, row, count);
}
CASE(an_inlined_function) { shift_rows<<<1, 32>>>(fixed ? 4 : 1, 4); }

__device__ __noinline__ void sum_and_difference(int *__restrict__ out, const int *in) {
  out[0] = in[0] + in[1];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} out is __restrict__ in sum_and_difference [restrict]
  out[1] = in[0] - in[1];
}
__global__ void butterfly(int *out, int *in) { sum_and_difference(out, in); }
CASE(a_called_function) {
  int *data = zeroed(4);
  butterfly<<<1, 1>>>(data + 2 * fixed, data);
}

__global__ void rotate(int *ring, int *out, bool fixed) {
  for (int step = 0; step < 3; step++) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} read-only cache {{.*}} [read-only-load]
    int next = __ldg(ring + (threadIdx.x + 1) % 64) + __ldg(ring + (threadIdx.x + 2) % 64);
    __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} note: the write is here
    (fixed ? out : ring)[threadIdx.x] = next;
    __syncthreads();
  }
}
CASE(load_after_a_barrier) { rotate<<<1, 64>>>(zeroed(64), zeroed(64), fixed); }

__device__ __noinline__ half peek(const half *place) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} [read-only-load]
  return __ldg(place);
}
__global__ void count_then_peek(half *cells, int neighbour) {
  atomicAdd(&cells[2 * threadIdx.x], half(1));
  cells[64 + threadIdx.x] = peek(&cells[2 * threadIdx.x + neighbour]);
}
CASE(assembly_in_a_function_or_neighbouring_bytes) {
  count_then_peek<<<1, 32>>>(zeroed<half>(96), fixed);
}

__global__ void accumulate(int *sum, const int *term, int steps) {
  for (int step = 0; step < steps; step++) {
    int value;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} [read-only-load]
    asm("ld.global.nc.s32 %0, [%1];" : "=r"(value) : "l"(term));
    *sum += value;
  }
}
CASE(assembly_in_a_loop) {
  int *cells = zeroed(2);
  accumulate<<<1, 1>>>(cells, cells + fixed, 2);
}

__global__ void scatter_then_load(float *cells, int place) {
  for (int i = 9; i > 0; i--) cells[i * 20000 + 3] = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} [read-only-load]
  cells[0] = __ldg((float4 *)&cells[place]).w;
}
CASE(the_end_of_a_vector) { scatter_then_load<<<1, 1>>>(zeroed<float>(200000), 80000 + 4 * fixed); }

// The rest is correct.

__global__ void add(float *__restrict__ sum, const float *__restrict__ a,
                    const float *__restrict__ b, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    sum[i] = a[i] + __ldg(b + i);
}
CASE(in_place_and_after_an_earlier_launch) {
  float *x = zeroed<float>(1000), *y = zeroed<float>(1000);
  add<<<3, 64>>>(y, x, x, 1000);
  add<<<3, 64>>>(x, x, y, 1000);
  add<<<3, 64>>>(x, x, x, 1000);
}

__device__ __noinline__ void increment(int *cell) { ++*cell; }
__global__ void based_on_it(int *__restrict__ a, int *__restrict__ b, int **table, int steps) {
  table[0] = a;
  *table[0] = 1;
  increment(a);
  *(int *)((size_t)a & ~3UL) += *a;
  int *from = a, *to = b;
  for (int step = 0; step < steps; step++) {
    *to = *from + *a;
    int *other = from;
    from = to;
    to = other;
  }
}
CASE(pointers_that_are_based_on_the_parameter) {
  based_on_it<<<1, 1>>>(zeroed(), zeroed(), zeroed<int *>(), 5);
}

__global__ void tally(int *__restrict__ hits, int *__restrict__ misses) {
  atomicAdd(threadIdx.x % 2 ? hits : misses, 1);
  atomicAdd(hits, 1);
  atomicAdd(misses, 1);
}
CASE(atomics_on_one_counter) {
  int *counter = zeroed();
  tally<<<1, 32>>>(counter, counter);
}

__device__ void twice(int *__restrict__ to, const int *__restrict__ from) { *to = 2 * *from; }
__device__ __noinline__ void bounce(int *__restrict__ to, int *__restrict__ from, int depth) {
  if (depth) bounce(from, to, depth - 1);
  *to = *from + 1;
}
__global__ void take_turns(int *cells, int steps) {
  int *own = cells + 2 * threadIdx.x;
  for (int step = 0; step < steps; step++) twice(own + step % 2, own + 1 - step % 2);
  for (int step = 0; step < 4; step++) twice(own + step % 2, own + 1 - step % 2);
  twice(own, own);
  bounce(own, own + 1, steps);
  bounce(own + 1, own, steps);
}
CASE(each_call_makes_its_own_promise) { take_turns<<<1, 300>>>(zeroed(600), 5); }
