// Bad synchronisation is reported in every run, with where each set of threads waits.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: test $(grep -c error: %t) = 8
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

__global__ void two_barriers(int *out, bool fixed) {
  if (threadIdx.x % 2 == 0 || fixed) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{(error: .* \[barrier-divergence\]|note:)}}
    __syncthreads();
    out[threadIdx.x] = 1;
  } else {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{(error: .* \[barrier-divergence\]|note:)}}
    __syncthreads();
  }
}
CASE(lanes_at_different_barriers) { two_barriers<<<1, 32>>>(zeroed(32), fixed); }

__global__ void split_second_warp(int *out, bool fixed) {
  if (threadIdx.x < 48 || fixed) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{(error: .* \[barrier-divergence\]|note:)}}
    __syncthreads();
    out[threadIdx.x] = 1;
  } else {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{(error: .* \[barrier-divergence\]|note:)}}
    __syncthreads();
  }
}
CASE(a_later_warp_is_split) { split_second_warp<<<1, 64>>>(zeroed(64), fixed); }

__global__ void unrolled_trips(bool fixed) {
  for (int k = 0; k < 4; k++) {
    if (!fixed && k == 1 + threadIdx.x % 2) continue;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} in different trips of a loop [barrier-divergence]
    __syncthreads();
    __syncthreads();
  }
}
CASE(a_warp_is_split_between_trips) { unrolled_trips<<<1, 32>>>(fixed); }

__global__ void outside_mask(bool fixed) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (16,0,0), {{.*}} [warp-mask]
  if (threadIdx.x < (fixed ? 16 : 17)) __syncwarp(0xffff);
}
CASE(caller_outside_its_mask) { outside_mask<<<1, 32>>>(fixed); }

__global__ void wide_mask(int *out, bool fixed) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{(error: .* \[deadlock\]|note:)}}
  if (threadIdx.x < 16) out[threadIdx.x] = __ballot_sync(fixed ? 0xffff : ~0u, true);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{(error: .* \[deadlock\]|note:)}}
  __syncthreads();
}
CASE(mask_names_lanes_at_a_barrier) { wide_mask<<<1, 32>>>(zeroed(16), fixed); }

__global__ void spin_before_barrier(bool fixed) {
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 40 && fixed) ready = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [deadlock]
  while (threadIdx.x == 0 && !ready) __nanosleep(10);
  // CHECK: :[[@LINE+1]]:{{.*}} note:
  __syncthreads();
  if (threadIdx.x == 40) ready = 1;
}
CASE(flag_set_after_the_barrier) { spin_before_barrier<<<1, 64>>>(fixed); }

__global__ void wait_for_all(int *count, int expected) {
  atomicAdd(count, 1);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [deadlock]
  while (atomicAdd(count, 0) < expected) continue;
}
CASE(count_is_never_reached) { wait_for_all<<<4, 1>>>(zeroed(), fixed ? 4 : 5); }

__global__ void give_up(bool fixed) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [trap]
  if (!fixed) __trap();
}
CASE(trap) { give_up<<<1, 1>>>(fixed); }
