// Races within a block: between warps, lanes, and plain and atomic accesses.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
// The twins stay silent, and the races show, under other schedules too.
// RUN: %cusim-run --check --seed 5 %s -- fixed 2>&1 | count 0
// RUN: for seed in $(seq 12); do %status 66 %cusim-run --check --seed $seed %s 2>%t.seeded && \
// RUN:   test $(grep -c error: %t.seeded) -ge $(grep -c error: %t) || exit; done
#include "Inputs/cases.cuh"

__global__ void reverse(int *out, bool fixed) {
  __shared__ int stage[64];
  stage[threadIdx.x] = threadIdx.x;
  if (fixed) __syncthreads();
  // CHECK: race_block.cu:[[@LINE+3]]:22: error: thread (0,0,0) reads stage[63], which thread (63,0,0) writes with no barrier between [data-race]
  // CHECK: in kernel reverse, block (0,0,0), thread (0,0,0)
  // CHECK-NEXT: race_block.cu:[[@LINE-4]]:22: note: the write is here
  out[threadIdx.x] = stage[63 - threadIdx.x];
  // CHECK: help: put __syncthreads() between the two
}
CASE(read_after_write) { reverse<<<1, 64>>>(zeroed(64), fixed); }

__global__ void reuse_tile(int *out, bool fixed) {
  __shared__ int tile[64];
  int sum = 0;
  for (int round = 0; round < 3; round++) {
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} writes tile[0], which thread (63,0,0) reads
    tile[threadIdx.x] = round + 1;
    __syncthreads();
    sum += tile[63 - threadIdx.x];
    if (fixed) __syncthreads();
  }
  out[threadIdx.x] = sum;
}
CASE(write_after_read) { reuse_tile<<<1, 64>>>(zeroed(64), fixed); }

__global__ void elect(int *winner, bool fixed) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (1,0,0) writes {{.*}} thread (0,0,0) also writes
  if (!fixed || threadIdx.x == 3) *winner = threadIdx.x + 1;
}
CASE(lanes_of_one_store) { elect<<<1, 32>>>(zeroed(), fixed); }

// The lanes all write the same value, but that is no reason to call it harmless.
__global__ void increment(int *count, bool fixed) {
  if (fixed) atomicAdd(count, 1);
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (0,0,0) writes {{.*}} reads
  // CHECK: help: {{.*}}atomicAdd
  else *count += 1;
}
CASE(lost_update) { increment<<<1, 32>>>(zeroed(), fixed); }

// Votes and shuffles order no memory.
__global__ void swap_lanes(int *out, bool fixed) {
  __shared__ int stage[32];
  stage[threadIdx.x] = threadIdx.x;
  int other = __shfl_xor_sync(~0u, threadIdx.x, 1) + __all_sync(~0u, false);
  if (fixed) __syncwarp();
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (0,0,0) reads stage[1]
  // CHECK: help: {{.*}}__syncwarp()
  out[threadIdx.x] = stage[other];
}
CASE(within_a_warp) { swap_lanes<<<1, 32>>>(zeroed(32), fixed); }

// Order passes from one half of the warp to the other only through a lane that is in both masks.
__global__ void relay(int *out, bool fixed) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 7;
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
  if (fixed && (threadIdx.x == 15 || threadIdx.x == 16)) __syncwarp(0x18000);
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (16,0,0) reads value
  out[threadIdx.x] = value;
}
CASE(partial_masks) { relay<<<1, 32>>>(zeroed(32), fixed); }

__global__ void across_warps(int *out, bool fixed) {
  __shared__ int stage[64];
  stage[threadIdx.x] = threadIdx.x;
  if (fixed) __syncthreads();
  __syncwarp();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads stage[32]
  out[threadIdx.x] = stage[threadIdx.x ^ 32];
}
CASE(syncwarp_is_too_narrow) { across_warps<<<1, 64>>>(zeroed(64), fixed); }

__global__ void count_into_shared(int *out, bool fixed) {
  __shared__ int counts[2];
  if (threadIdx.x == 0) counts[0] = counts[1] = 0;
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (1,0,0) atomically updates counts[0], which thread (0,0,0) writes
  atomicAdd(&counts[0], 1);
  __syncthreads();
  atomicAdd(&counts[1], 1);
  if (fixed) __syncthreads();
  // The reader's own update is the last one, and must not hide the others.
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (63,0,0) reads counts[1], which thread {{.*}} atomically updates
  if (threadIdx.x == 63) *out = counts[1];
}
CASE(atomic_against_plain) { count_into_shared<<<1, 64>>>(zeroed(), fixed); }

// The writer's own read is the last one, and must not hide the others.
__global__ void read_then_reset(int *cell, int *out, bool fixed) {
  out[threadIdx.x] = *cell;
  if (fixed) __syncthreads();
  __syncwarp();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (95,0,0) writes {{.*}} reads with no barrier
  if (threadIdx.x == 95) *cell = 1;
}
CASE(many_readers) { read_then_reset<<<1, 96>>>(zeroed(), zeroed(96), fixed); }

// Neighbouring bytes of one word do not conflict; a word that covers them does.
__global__ void pack(unsigned char *bytes, int *out, bool fixed) {
  bytes[threadIdx.x] = threadIdx.x + 1;
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads bytes[1], which thread (1,0,0) writes
  if (threadIdx.x % 4 == 0) out[threadIdx.x] = ((int *)bytes)[threadIdx.x / 4];
}
CASE(mixed_sizes) { pack<<<1, 32>>>(zeroed<unsigned char>(32), zeroed(32), fixed); }

struct Row {
  int cells[1500];
};
__global__ void copy_row(Row *rows, bool fixed) {
  if (threadIdx.x == 1) rows[0].cells[1400] = 1;
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads byte 5600 of rows[0]
  if (threadIdx.x == 0) rows[1] = rows[0];
}
CASE(structure_copy) { copy_row<<<1, 2>>>(zeroed<Row>(2), fixed); }

// The producer does not wait, so only what it wrote before arriving is ordered.
__global__ void produce(int *out, bool fixed) {
  __shared__ int items[2][32];
  unsigned lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    items[0][lane] = items[1][lane] = 1;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (!fixed) items[1][lane] = 2;
  } else if (threadIdx.x < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[lane] = items[0][lane];
    // CHECK: :[[@LINE+1]]:{{.*}} error: thread (32,0,0) reads items[1][0]
    out[lane] += items[1][lane];
  }
}
CASE(named_barrier) { produce<<<1, 96>>>(zeroed(32), fixed); }

__global__ void volatile_sum(int *out, bool fixed) {
  __shared__ volatile int cells[128];
  cells[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x < 64) cells[threadIdx.x] += cells[threadIdx.x + 64];
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads cells[32], which thread (32,0,0) writes through volatile, with no barrier between
  if (threadIdx.x < 32) out[threadIdx.x] = cells[threadIdx.x] + cells[threadIdx.x + 32];
}
CASE(volatile_is_no_barrier) { volatile_sum<<<1, 128>>>(zeroed(32), fixed); }

// One missing barrier is one finding, however many reads follow it.
__global__ void smooth(int *out, bool fixed) {
  __shared__ int cells[64];
  unsigned t = threadIdx.x;
  cells[t] = t;
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads cells[
  int sum = cells[(t + 63) % 64];
  sum += cells[(t + 1) % 64];
  out[t] = sum + cells[(t + 2) % 64];
}
CASE(one_cause) { smooth<<<1, 64>>>(zeroed(64), fixed); }

// The relatives of the races in warnings.cu, in which the race can change the result.
__global__ void shuffle_of_another_value(int *cells, bool fixed) {
  int value = cells[threadIdx.x ^ 1], other = __shfl_xor_sync(~0u, threadIdx.x, 1);
  if (fixed) __syncwarp();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} writes cells[
  cells[threadIdx.x] = value + other + 1;
}
CASE(shuffle_does_not_wait) { shuffle_of_another_value<<<1, 32>>>(zeroed(32), fixed); }

__global__ void shuffle_in_another_warp(int *cells, bool fixed) {
  int value = __shfl_xor_sync(~0u, cells[threadIdx.x ^ 32], 1);
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} writes cells[
  cells[threadIdx.x] = value + 1;
}
CASE(shuffle_is_too_narrow) { shuffle_in_another_warp<<<1, 64>>>(zeroed(64), fixed); }

__global__ void copy_and_use(int *out, bool fixed) {
  __shared__ int cells[64], copies[64];
  cells[threadIdx.x] = threadIdx.x;
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} reads cells[63], {{.*}} with no barrier between [
  // CHECK: help: put __syncthreads() between the two
  copies[threadIdx.x] = cells[63 - threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 9) *out = copies[40];
}
CASE(copy_is_read_later) { copy_and_use<<<1, 64>>>(zeroed(), fixed); }

__global__ void keep_and_use(int *out, bool fixed) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 5;
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads total
  int half = total / 2;
  __syncthreads();
  if (threadIdx.x == 40) *out = half;
}
CASE(register_is_used_later) { keep_and_use<<<1, 64>>>(zeroed(), fixed); }

// A block's clock outruns its first epoch.
__global__ void long_run(int *out, bool fixed) {
  __shared__ int cells[64];
  cells[threadIdx.x] = 0;
  for (int round = 0; round < 600; round++) {
    __syncthreads();
    cells[(threadIdx.x + round) % 64] += 1;
  }
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads cells[0]
  out[threadIdx.x] = cells[threadIdx.x];
}
CASE(many_barriers) { long_run<<<1, 64>>>(zeroed(64), fixed); }
// CHECK: cusim: the data-race finding at {{.*}}race_block.cu:{{.*}} occurred 64 times
