// Threads that meet at one barrier in different trips of a loop, or whole warps that meet at
// different barriers, get past it on a GPU. So only --check objects, with one warning for each cause.
// RUN: %cusim-run %s 2>&1 | not grep .
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s <%t
// RUN: test $(grep -c warning: %t) = 14
// RUN: test $(%cusim-run --check --seed 1 --reference %s 2>&1 | grep -c warning:) = 14
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

#include <cooperative_groups.h>

// Each warp leaves out another trip. With `width` 1, each lane does.
__device__ bool skips(int trip, bool fixed, int width = 32) {
  return !fixed && trip == 1 + threadIdx.x / width % 2;
}

__global__ void counted(int trips, bool fixed) {
  for (int k = 0; k < trips; k++) {
    if (skips(k, fixed)) continue;
    // CHECK: :[[@LINE+2]]:{{.*}} warning: threads (0,0,0) and (32,0,0) meet at this barrier in different trips of a loop [barrier-divergence]
    // CHECK: :[[@LINE-3]]:{{.*}} note: of this loop's 4 trips, thread (0,0,0) is in trip 2 and thread (32,0,0) in trip 1
    __syncthreads();
    __syncthreads();
  }
}
CASE(warps_skip_different_trips) { counted<<<2, 64>>>(4, fixed); }

__global__ void unrolled(bool fixed) {
  for (int k = 0; k < 4; k++) {
    if (skips(k, fixed)) continue;
    // CHECK: :[[@LINE+2]]:{{.*}} warning: threads (0,0,0) and (32,0,0) meet at this barrier in different trips of a loop
    // CHECK: help: every thread must reach the barrier in every trip
    __syncthreads();
    __syncthreads();
  }
}
CASE(the_loop_is_unrolled) { unrolled<<<1, 64>>>(fixed); }

__global__ void lanes(int trips, bool fixed) {
  for (int k = 0; k < trips; k++)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: threads (0,0,0) and (1,0,0) meet {{.*}} different trips
    if (!skips(k, fixed, 1)) __syncthreads_count(k);
}
CASE(lanes_skip_different_trips) { lanes<<<1, 32>>>(4, fixed); }

__global__ void far_apart(int trips, bool fixed) {
  for (int k = 0; k < trips; k++)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: threads (512,0,0) and (0,0,0) meet {{.*}} different trips
    if (!skips(k, fixed, 512)) __syncthreads();
}
CASE(halves_of_a_large_block) { far_apart<<<1, 1024>>>(4, fixed); }

__global__ void outer(int rows, int columns, bool fixed) {
  for (int row = 0; row < rows; row++) {
    if (skips(row, fixed)) continue;
    // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} different trips
    // CHECK: :[[@LINE-3]]:{{.*}} note: of this loop's 3 trips
    for (int column = 0; column < columns; column++) __syncthreads();
  }
}
CASE(the_outer_loop_skips) { outer<<<1, 64>>>(3, 5, fixed); }

__global__ void inner(int rows, int columns, bool fixed) {
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++)
      // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} different trips
      // CHECK: :[[@LINE-2]]:{{.*}} note: of this loop's 5 trips
      if (row == 0 || !skips(column, fixed)) __syncthreads();
}
CASE(the_inner_loop_skips) { inner<<<1, 64>>>(3, 5, fixed); }

// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} different trips
__device__ __noinline__ void meet_in_call() { __syncthreads(); }
__global__ void calling(int trips, bool fixed) {
  for (int k = 0; k < trips; k++)
    if (!skips(k, fixed)) meet_in_call();
}
CASE(the_barrier_is_in_a_function) { calling<<<1, 64>>>(4, fixed); }

__global__ void striding(int size, bool fixed) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} different trips
    if (!skips(i / 128, fixed)) __syncthreads();
}
CASE(a_grid_stride_loop) { striding<<<2, 64>>>(512, fixed); }

__global__ void doubling(const int *limit, bool fixed) {
  int step = 1;
  while (step < *limit + 16) {
    if (skips(__ffs(step) - 1, fixed)) {
      step *= 2;
      continue;
    }
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} different trips
    __syncthreads();
    step *= 2;
  }
}
CASE(each_path_has_its_own_step) { doubling<<<1, 64>>>(zeroed(), fixed); }

__global__ void grouped(int trips, bool fixed) {
  auto block = cooperative_groups::this_thread_block();
  for (int k = 0; k < trips; k++)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} different trips
    if (!skips(k, fixed)) block.sync();
  for (int k = 0; k < 4; k++)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} different trips
    if (!skips(k, fixed)) block.sync();
}
CASE(a_cooperative_group) { grouped<<<1, 64>>>(4, fixed); }

// CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: threads (32,0,0) and (0,0,0) meet at this barrier through different calls
__device__ void inlined_barrier() { __syncthreads(); }
// CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: threads (32,0,0) and (0,0,0) meet at this barrier through different calls
__device__ __noinline__ void called_barrier() { __syncthreads(); }
template <void (*meet)()> __global__ void two_calls(int *out, bool fixed) {
  if (threadIdx.x < 32 || fixed) {
    // CHECK-DAG: :[[@LINE+2]]:{{.*}} note: thread (0,0,0) comes through this one
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} note: thread (0,0,0) comes through this one
    meet();
    out[threadIdx.x] = 1;
  } else {
    out[threadIdx.x] = 2;
    // CHECK-DAG: :[[@LINE+2]]:{{.*}} note: thread (32,0,0) comes through this call
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} note: thread (32,0,0) comes through this call
    meet();
  }
}
CASE(different_calls) {
  two_calls<inlined_barrier><<<1, 64>>>(zeroed(64), fixed);
  two_calls<called_barrier><<<1, 64>>>(zeroed(64), fixed);
}

// One warp runs a barrier behind the other, and they end level.
__global__ void staggered(int trips, bool fixed) {
  if (threadIdx.y == 0 && !fixed) __syncthreads();
  // CHECK: :[[@LINE+2]]:{{.*}} warning: thread (0,1,0) waits at this barrier while thread (0,0,0) waits at another
  // CHECK: :[[@LINE-2]]:{{.*}} note: thread (0,0,0) waits here
  __syncthreads();
  for (int k = 0; k < trips; k++) __syncthreads();
  if (threadIdx.y == 1 && !fixed) __syncthreads();
}
CASE(whole_warps_are_staggered) { staggered<<<1, dim3(32, 2)>>>(3, fixed); }

// The rest are right. In the first two, each thread even makes as many trips in all as any other.
__global__ void retries(int rounds) {
  int round = 0, tries = 0;
  while (round < rounds) {
    if (tries++ == 0 && (round + threadIdx.x / 32) % 2) continue;
    __syncthreads();
    round++, tries = 0;
  }
}

__global__ void bounded_retries(int rounds, int limit) {
  for (int tries = 0, round = 0; tries < limit; tries++) {
    if (skips(tries, false)) continue;
    __syncthreads();
    if (++round == rounds) break;
  }
}

__global__ void uneven_shares(int rounds) {
  int share = 1 + threadIdx.x % 3;
  for (int i = 1; i <= share * rounds; i++)
    if (i % share == 0) __syncthreads();
  for (int i = -int(threadIdx.x); i < rounds; i++)
    if (i >= 0) __syncthreads();
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < share; i++) __nanosleep(1);
    __syncthreads();
  }
}

// The consumer is a trip behind the producer.
__global__ void pipeline(int items) {
  for (int k = 0; k <= items; k++)
    if (threadIdx.x < 32 ? k < items : k > 0) asm volatile("bar.sync 1, 64;" ::: "memory");
}

CASE(threads_that_count_differently) {
  retries<<<1, 64>>>(4);
  bounded_retries<<<1, 64>>>(3, 100);
  uneven_shares<<<1, 300>>>(3);
  pipeline<<<1, 64>>>(3);
}
