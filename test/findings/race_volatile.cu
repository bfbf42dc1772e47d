// Volatile data that a flag or a lock fails to guard: a warning under --check, one for each cause,
// and an error under --check=volatile. race_idioms.cu has the lock-free code that stays silent.
// RUN: %status 0 %cusim-run --check %s 2>%t
// RUN: FileCheck %s -DLEVEL=warning --check-prefixes=CHECK,BARE --implicit-check-not=error: \
// RUN:   --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --check=volatile %s 2>%t
// RUN: FileCheck %s -DLEVEL=error --check-prefixes=CHECK,STRICT <%t
// RUN: %conform %s -- fixed
// RUN: for seed in 1 2 3; do \
// RUN:   %cusim-run --check=volatile --seed $seed %s -- fixed 2>&1 | count 0 || exit; done
#include "Inputs/cases.cuh"

__device__ void take(int *lock) {
  while (atomicCAS(lock, 0, 1)) continue;
  __threadfence();
}

__device__ void give_back(int *lock) {
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void last_block(volatile int *parts, unsigned *done, bool fixed) {
  parts[blockIdx.x] = blockIdx.x + 1;
  if (fixed) __threadfence();
  if (atomicInc(done, ~0u) != gridDim.x - 1) return;
  __threadfence();
  int largest = 0;
  for (unsigned b = 0; b < gridDim.x; b++)
    // CHECK: :[[@LINE+3]]:{{.*}} [[LEVEL]]: {{.*}} reads parts[
    // BARE-SAME: with no release fence between
    // BARE: :[[@LINE-6]]:{{.*}} note: this signals the other thread
    if (parts[b] > largest) largest = parts[b];
  EXPECT_EQ(largest, 8);
}
CASE(counter_with_no_fence) { last_block<<<8, 1>>>(zeroed(8), zeroed<unsigned>(), fixed); }

__global__ void block_fenced(volatile int *data, int *flag, int *out, bool fixed) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = 42;
    if (fixed) __threadfence();
    else __threadfence_block();
    __syncthreads();
    if (threadIdx.x == 0) atomicExch(flag, 1);
  } else {
    while (threadIdx.x == 0 && !atomicAdd(flag, 0)) continue;
    __syncthreads();
    __threadfence();
    // CHECK: :[[@LINE+1]]:{{.*}} [[LEVEL]]: {{.*}} with only a block-scope fence between
    out[threadIdx.x] = data[threadIdx.x] + 1;
  }
}
CASE(narrow_fence) { block_fenced<<<2, 64>>>(zeroed(64), zeroed(), zeroed(64), fixed); }

// Each block waits for the one before it, and takes two values from it.
__global__ void chain(volatile int *sums, volatile int *counts, volatile int *ready, bool fixed) {
  int b = blockIdx.x, sum = 0, count = 0;
  if (b > 0) {
    while (!ready[b - 1]) continue;
    __threadfence();
    // CHECK: :[[@LINE+1]]:{{.*}} [[LEVEL]]: {{.*}} reads sums[0], {{.*}} with no release fence between
    sum = sums[b - 1];
    count = counts[b - 1];
  }
  sums[b] = sum + b;
  counts[b] = count + 1;
  if (fixed) __threadfence();
  ready[b] = 1;
}
CASE(volatile_flags) { chain<<<4, 1>>>(zeroed(4), zeroed(4), zeroed(4), fixed); }

// Within a warp too, it is a fence that this lacks, and not __syncwarp().
__global__ void refit(volatile int *size, int *visits, bool fixed) {
  int node = 32 + threadIdx.x;
  size[node] = 1;
  while (node /= 2) {
    if (fixed) __threadfence();
    if (atomicAdd(&visits[node], 1) == 0) return;
    if (fixed) __threadfence();
    // CHECK: :[[@LINE+1]]:{{.*}} [[LEVEL]]: {{.*}} reads size[32], {{.*}} with no release fence between
    size[node] = size[2 * node] + size[2 * node + 1];
  }
}
CASE(tree_refit) { refit<<<1, 32>>>(zeroed(64), zeroed(32), fixed); }

__global__ void one_side(int *lock, volatile int *owner, volatile int *stamp, bool fixed) {
  bool locks = fixed || blockIdx.x == 0;
  if (locks) take(lock);
  // CHECK: :[[@LINE+1]]:{{.*}} [[LEVEL]]: {{.*}} writes owner[0], {{.*}} under a lock that this access does not take
  *owner = blockIdx.x + 1;
  *stamp = blockIdx.x + 5;
  if (locks) give_back(lock);
}
CASE(lock_on_one_side) { one_side<<<2, 1>>>(zeroed(), zeroed(), zeroed(), fixed); }

__global__ void own_lock(int *locks, volatile int *owner, bool fixed) {
  int *lock = &locks[fixed ? 0 : blockIdx.x];
  take(lock);
  // CHECK: :[[@LINE+2]]:{{.*}} [[LEVEL]]: {{.*}} writes owner[0]
  // BARE-SAME: with no fenced lock that both hold
  *owner = blockIdx.x + 1;
  give_back(lock);
}
CASE(two_locks) { own_lock<<<2, 1>>>(zeroed(2), zeroed(), fixed); }

// Nothing shows that these were meant to be ordered.
__global__ void last_one_wins(volatile int *winner, bool fixed) {
  // STRICT: :[[@LINE+1]]:{{.*}} error: {{.*}} writes winner[0], {{.*}} through volatile
  if (!fixed || blockIdx.x == 0) *winner = blockIdx.x + 1;
}
CASE(unguarded) { last_one_wins<<<2, 1>>>(zeroed(), fixed); }

__global__ void settle(volatile int *label, bool fixed) {
  int t = threadIdx.x;
  label[t] = t;
  __syncthreads();
  // STRICT: :[[@LINE+2]]:{{.*}} error: {{.*}} label[
  // STRICT: help: if this is lock-free on purpose, say so with cuda::atomic_ref
  while (!fixed && label[t] != 0) if (label[t - 1] == 0) label[t] = 0;
}
CASE(lock_free) { settle<<<1, 8>>>(zeroed(8), fixed); }
