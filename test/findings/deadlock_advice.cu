// A deadlock's words fit what the threads are doing.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=help: <%t
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=help: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

__global__ void stride(size_t size, unsigned blocks, unsigned threads, const int *in, int *out) {
  // CHECK: :[[@LINE+3]]:{{.*}} error: this loop never ends: {{.*}} [deadlock]
  // CHECK: note: thread (0,0,0) of block (0,0,0) and 31 more go round this loop for ever
  // CHECK: help: check the loop's step
  for (size_t i = threadIdx.x; i < size; i += blocks * threads) out[i % 32] = in[i % 32];
}
CASE(the_step_wraps_to_zero) {
  stride<<<1, 32>>>(1ull << 33, 1u << 25, fixed ? 64 : 128, zeroed(32), zeroed(32));
}

__global__ void stuck_holder(int *flag, int step) {
  if (threadIdx.x < 32) {
    while (!atomicAdd(flag, 0)) continue;
    return;
  }
  // CHECK: :[[@LINE+2]]:{{.*}} error: this loop never ends
  // CHECK: help: check the loop's step
  for (int i = 1; i < 100; i *= step) __nanosleep(i);
  atomicExch(flag, 1);
}
CASE(others_wait_for_the_endless_loop) { stuck_holder<<<1, 64>>>(zeroed(), fixed ? 2 : 1); }

__global__ void follow(const int *next, int end) {
  // CHECK: :[[@LINE+2]]:{{.*}} error: threads spin for ever
  // CHECK: help: {{.*}} the data that it follows has an end
  for (int node = 1; node != end;) node = next[node];
}
CASE(a_list_has_no_end) { follow<<<1, 1>>>(zeroed(2), fixed ? 0 : -1); }

__global__ void keep_lock(int *lock, bool fixed) {
  if (threadIdx.x) return;
  // CHECK: :[[@LINE+2]]:{{.*}} error: threads spin for ever: nothing is left
  // CHECK: help: release the lock on every path
  while (atomicCAS(lock, 0, 1)) continue;
  if (fixed) atomicExch(lock, 0);
}
CASE(a_lock_is_kept_in_a_large_grid) { keep_lock<<<400, 1, 48 * 1024>>>(zeroed(), fixed); }

__global__ void meet(int *arrived) {
  atomicAdd(arrived, 1);
  // CHECK: :[[@LINE+2]]:{{.*}} error: threads spin for ever, and no later block can start: 400 blocks were launched, and the device holds 24 at once
  // CHECK: help: blocks that wait for later ones must all be resident
  while (atomicAdd(arrived, 0) < gridDim.x) continue;
}
CASE(no_device_holds_the_grid) { meet<<<fixed ? 24 : 400, 1, 48 * 1024>>>(zeroed()); }

__global__ void two_numbers(bool fixed) {
  // CHECK: :[[@LINE+3]]:{{.*}} error: the threads of block (0,0,0) wait for each other
  // CHECK: note: barrier 1 counts 64 threads, and 32 arrived
  // CHECK: help: {{.*}} with the same barrier number
  asm volatile("bar.sync %0, 64;" ::"r"(fixed ? 1 : 1 + threadIdx.x / 32));
}
CASE(warps_name_different_barriers) { two_numbers<<<1, 64>>>(fixed); }
