// Races between blocks: fences, scopes, locks, grid barriers and libcu++.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
// RUN: for seed in 1 2 3; do %cusim-run --check --seed $seed %s -- fixed 2>&1 | count 0 || exit; done
#include "Inputs/cases.cuh"

#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

__global__ void total(int *sum, bool fixed) {
  if (fixed) atomicAdd(sum, 1);
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) of block (1,0,0) reads {{.*}} of block (0,0,0) writes with nothing to order the two blocks
  else *sum += 1;
}
CASE(lost_update) { total<<<2, 1>>>(zeroed(), fixed); }

__global__ void volatile_total(volatile int *sum, bool fixed) {
  if (fixed) atomicAdd((int *)sum, 1);
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} reads {{.*}} through volatile, with nothing to order the two
  // CHECK: help: volatile neither orders threads nor makes an update atomic
  else *sum = *sum + 1;
}
CASE(lost_volatile_update) { volatile_total<<<2, 1>>>(zeroed(), fixed); }

// An atomic on one byte goes through the word around it.
__global__ void neighbours(unsigned char *bytes) {
  if (threadIdx.x % 2) bytes[threadIdx.x] = 3;
  else cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(bytes[threadIdx.x]).fetch_add(1);
}
CASE(byte_atomics_leave_their_neighbours) { neighbours<<<1, 32>>>(zeroed<unsigned char>(32)); }

__global__ void count_blocks(int *count, bool fixed) {
  if (fixed) atomicAdd(count, 1);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} with a scope too narrow to include both
  else atomicAdd_block(count, 1);
}
CASE(narrow_atomic) { count_blocks<<<2, 32>>>(zeroed(), fixed); }

// By the last block, the stamps of the first bytes have long been packed away.
__global__ void invert(unsigned char *bytes, int *out, bool fixed) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  bytes[i] = ~bytes[i];
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads bytes[5000], which thread (136,0,0) of block (19,0,0) writes
  if (i == gridDim.x * blockDim.x - 1) *out = bytes[fixed ? i : 5000];
}
CASE(far_back_in_bytes) { invert<<<1200, 256>>>(zeroed<unsigned char>(1200 * 256), zeroed(), fixed); }

// An update whose result is dropped learns nothing of the others.
__global__ void peek(int *count, int *out, bool fixed) {
  atomicAdd(count, 1);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} block (3,0,0) reads {{.*}} atomically updates
  if (blockIdx.x == 3) *out = fixed ? atomicAdd(count, 0) : *count;
}
CASE(last_block_peeks) { peek<<<4, 1>>>(zeroed(), zeroed(), fixed); }

// The plain load that starts a compare-and-swap loop is no race, but one that skips the loop is.
__global__ void largest(float *best, bool fixed) {
  float mine = blockIdx.x * blockDim.x + threadIdx.x;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads {{.*}} atomically updates
  if (!fixed && blockIdx.x == 1 && mine < best[2]) return;
  int *word = (int *)&best[2], seen = *word, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(word, assumed, __float_as_int(fmaxf(__int_as_float(assumed), mine)));
  } while (seen != assumed);
}
CASE(compare_and_swap_loop) { largest<<<2, 64>>>(zeroed<float>(3), fixed); }

__global__ void unfenced(int *data, int *flag, bool fixed) {
  if (blockIdx.x == 0) {
    data[0] = 42;
    if (fixed) __threadfence();
    atomicExch(flag, 1);
  } else {
    while (!atomicAdd(flag, 0)) continue;
    __threadfence();
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} with no release fence between
    // CHECK: :[[@LINE-5]]:{{.*}} note: this signals the other thread
    data[1] = data[0];
  }
}
CASE(no_release_fence) { unfenced<<<2, 1>>>(zeroed(2), zeroed(), fixed); }

__global__ void block_fenced(int *data, volatile int *flag, bool fixed) {
  if (blockIdx.x == 1) {
    data[0] = 42;
    if (fixed) __threadfence();
    else __threadfence_block();
    *flag = 1;
  } else {
    while (!*flag) continue;
    __threadfence();
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} with only a block-scope fence between
    // CHECK: :[[@LINE-6]]:{{.*}} note: this fence orders memory only within a block
    data[1] = data[0];
  }
}
CASE(narrow_fence) { block_fenced<<<2, 1>>>(zeroed(2), zeroed(), fixed); }

__global__ void write_after_release(int *data, int *flag, bool fixed) {
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  if (blockIdx.x == 0) {
    if (fixed) data[0] = 42;
    ready.store(1, cuda::memory_order_release);
    if (!fixed) data[0] = 42;
  } else {
    while (!ready.load(cuda::memory_order_acquire)) continue;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads
    data[1] = data[0];
  }
}
CASE(late_write) { write_after_release<<<2, 1>>>(zeroed(2), zeroed(), fixed); }

__global__ void relaxed_flag(int *data, int *flag, bool fixed) {
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  if (blockIdx.x == 0) {
    data[0] = 42;
    ready.store(1, fixed ? cuda::memory_order_release : cuda::memory_order_relaxed);
  } else if (blockIdx.x == 1) {
    // A relaxed update continues the release sequence.
    while (ready.load(cuda::memory_order_relaxed) != 1) continue;
    ready.fetch_add(1, cuda::memory_order_relaxed);
  } else {
    while (ready.load(cuda::memory_order_acquire) != 2) continue;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} block (2,0,0) reads {{.*}} block (0,0,0) writes
    data[1] = data[0];
  }
}
CASE(relaxed_store) { relaxed_flag<<<3, 1>>>(zeroed(2), zeroed(), fixed); }

// Every thread writes, one signals for the block, and the last block reads all and resets the count.
template <bool EachFences> __global__ void last_block(int *parts, unsigned *count, bool fixed) {
  __shared__ bool last;
  parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  if (EachFences) __threadfence();
  if (fixed) __syncthreads();
  if (threadIdx.x == 0) {
    if (!EachFences) __threadfence();
    last = atomicAdd(count, 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (1,0,0) of block (7,0,0) reads
  for (int b = 0; last && b < 7; b++) EXPECT_EQ(parts[b * blockDim.x + threadIdx.x], 1);
  if (last && threadIdx.x == 5) *count = 0;
}
CASE(signal_for_the_block) {
  last_block<true><<<8, 64>>>(zeroed(8 * 64), zeroed<unsigned>(), fixed);
  last_block<false><<<8, 64>>>(zeroed(8 * 64), zeroed<unsigned>(), fixed);
}

__global__ void locked(int *lock, int *count, bool fixed) {
  while (atomicCAS(lock, 0, 1)) continue;
  __threadfence();
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} with no release fence between
  // CHECK: :[[@LINE+3]]:{{.*}} note: the write is here
  int seen = *count;
  // This races too, but the same fence mends it.
  *count = seen + 1;
  if (fixed) __threadfence();
  atomicExch(lock, 0);
}
CASE(lock) { locked<<<6, 40>>>(zeroed(), zeroed(), fixed); }

// The lanes share a ticket, but not the wait that follows it.
__global__ void one_lane_waits(int *data, int *tickets, int *flag, bool fixed) {
  int lane = threadIdx.x, ticket = 0;
  if (lane == 0) ticket = atomicAdd(tickets, 1);
  if (__shfl_sync(~0u, ticket, 0) == 0) {
    if (lane > 0) return;
    data[0] = 42;
    __threadfence();
    atomicExch(flag, 1);
  } else {
    while (lane == 0 && !atomicAdd(flag, 0)) continue;
    __threadfence();
    if (fixed) __syncwarp();
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads data[0], {{.*}} with no barrier after the wait
    data[1 + lane] = data[0];
  }
}
CASE(wait_for_a_warp) { one_lane_waits<<<2, 32>>>(zeroed(33), zeroed(), zeroed(), fixed); }

// The second of two threads to reach a node of a tree adds up its children.
__global__ void refit(int *size, int *visits, bool fixed) {
  int node = 64 + blockIdx.x * blockDim.x + threadIdx.x;
  size[node] = 1;
  while (node /= 2) {
    if (fixed) __threadfence();
    if (atomicAdd(&visits[node], 1) == 0) return;
    if (fixed) __threadfence();
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} reads size[64], {{.*}} with no release fence between
    // CHECK: help: put __threadfence() before the signal
    size[node] = size[2 * node] + size[2 * node + 1];
  }
}
CASE(tree_refit) { refit<<<2, 32>>>(zeroed(128), zeroed(64), fixed); }

// A look at a slot before its swap is no race (race_idioms.cu), but the slot's value is not ordered.
__global__ void insert_and_find(int *key, int *value, int *out, bool fixed) {
  int seen = *key;
  if (seen == 0) seen = atomicCAS(key, 0, 7);
  if (seen == 0) *value = 5;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads value[0]
  else if (!fixed) *out = *value;
}
CASE(value_of_a_slot) { insert_and_find<<<2, 1>>>(zeroed(), zeroed(), zeroed(), fixed); }

__global__ void claim_slot(int *key, bool fixed) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads key[0], {{.*}} writes
  if (*key != 0) return;
  if (fixed || blockIdx.x == 1) atomicCAS(key, 0, 7);
  else *key = 8;
}
CASE(slot_claimed_by_a_store) { claim_slot<<<2, 1>>>(zeroed(), fixed); }

__global__ void phases(int *cells, int *out, bool fixed) {
  cg::grid_group grid = cg::this_grid();
  unsigned i = grid.thread_rank();
  cells[i] = i;
  grid.sync();
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{error|note}}:
  out[i] = cells[127 - i];
  auto token = grid.barrier_arrive();
  if (fixed) grid.barrier_wait(std::move(token));
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{error|note}}:
  cells[i] = -1;
  if (!fixed) grid.barrier_wait(std::move(token));
}
CASE(grid_barrier) {
  int *cells = zeroed(128), *out = zeroed(128);
  void *arguments[] = {&cells, &out, &fixed};
  CUDA_OK(cudaLaunchCooperativeKernel((void *)phases, 2, 64, arguments));
}

__global__ void split_barrier(int *out, bool fixed) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int cells[64];
  cells[threadIdx.x] = 0;
  if (threadIdx.x == 0) init(&barrier, 64);
  __syncthreads();
  if (fixed) cells[threadIdx.x] = 1;
  auto token = barrier.arrive();
  if (!fixed) cells[threadIdx.x] = 1;
  barrier.wait(std::move(token));
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads cells[
  out[threadIdx.x] = cells[63 - threadIdx.x];
}
CASE(mbarrier) { split_barrier<<<1, 64>>>(zeroed(64), fixed); }

__global__ void one_lane_arrives(int *out, bool fixed) {
  __shared__ cuda::barrier<cuda::thread_scope_block> ready;
  __shared__ int cells[32];
  unsigned t = threadIdx.x;
  if (t == 0) init(&ready, 33);
  __syncthreads();
  if (t < 32) {
    cells[t] = t;
    if (fixed) __syncwarp();
    if (t == 0) (void)ready.arrive();
  } else {
    ready.arrive_and_wait();
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} reads cells[1], {{.*}} with no barrier before the signal
    // CHECK: help: {{.*}} put __syncwarp() before one lane signals for its warp
    out[t - 32] = cells[t - 32];
  }
}
CASE(arrival_for_a_warp) { one_lane_arrives<<<1, 64>>>(zeroed(32), fixed); }

// Of two groups of copies, the older has been waited for; and each thread waits only for its own.
__global__ void two_stages(const int *in, int *out, bool fixed) {
  __shared__ int stages[2][64];
  unsigned t = threadIdx.x;
  auto pipeline = cuda::make_pipeline();
  for (auto &stage : stages) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&stage[t], &in[t], sizeof(int), pipeline);
    pipeline.producer_commit();
  }
  __syncthreads();
  pipeline.consumer_wait();
  out[t] = stages[0][t];
  pipeline.consumer_release();
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads stages[0][63], which thread (63,0,0) asynchronously writes with no barrier after the wait for it
  out[t] += stages[0][63 - t];
  if (fixed) pipeline.consumer_wait();
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (0,0,0) reads stages[1][0], which thread (0,0,0) asynchronously writes with no wait for the copy between
  // CHECK: :[[@LINE-12]]:{{.*}} note: the asynchronous copy is here
  out[t] += stages[1][t];
}
CASE(async_groups) { two_stages<<<1, 64>>>(zeroed(64), zeroed(64), fixed); }

__global__ void copy_at_barrier(const int *in, int *out, bool fixed) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int cells[64];
  cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, 64);
  block.sync();
  cuda::memcpy_async(block, cells, in, cuda::aligned_size_t<4>(sizeof cells), barrier);
  if (fixed) barrier.arrive_and_wait();
  else block.sync();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads cells[63], {{.*}} with no wait for the copy between
  out[threadIdx.x] = cells[63 - threadIdx.x];
}
CASE(copy_tied_to_a_barrier) { copy_at_barrier<<<1, 64>>>(zeroed(64), zeroed(64), fixed); }

__global__ void tiles(int *out, bool fixed) {
  __shared__ int cells[128];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  cells[threadIdx.x] = 1;
  tile.sync();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} cells[
  out[threadIdx.x] = cells[threadIdx.x ^ (fixed ? 32 : 64)];
}
CASE(tile_of_two_warps) { tiles<<<1, 128>>>(zeroed(128), fixed); }
