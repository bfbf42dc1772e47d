// Doubtful code that works on GPUs is a warning under --check, and leaves the status alone.
// RUN: %status 0 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
// RUN: %cusim-run %s 2>&1 >/dev/null | count 0
#include "Inputs/cases.cuh"

#include <cuda/atomic>

__global__ void announce(int *found, int *out, bool fixed) {
  __shared__ int size;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} with the same value {{.*}} [data-race]
  if (!fixed || threadIdx.x == 0) size = 5;
  if (fixed) __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = size;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} block (1,0,0) writes {{.*}} with the same value
  if (threadIdx.x == 0 && (!fixed || blockIdx.x == 0)) *found = 1;
}
CASE(same_value) { announce<<<2, 64>>>(zeroed(), zeroed(128), fixed); }

__global__ void in_step(int *out, bool fixed) {
  __shared__ volatile int cells[32];
  cells[threadIdx.x] = 1;
  if (fixed) __syncwarp();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} through volatile, with no __syncwarp() between
  out[threadIdx.x] = cells[threadIdx.x ^ 1];
}
CASE(warp_synchronous) { in_step<<<1, 32>>>(zeroed(32), fixed); }

// Each line races with each, for one reason.
__global__ void largest_in_step(int *out, bool fixed) {
  __shared__ volatile int v[16];
  int t = threadIdx.x;
  v[t] = t * 5 % 16;
  __syncthreads();
  if (t < 8) v[t] = v[t] > v[t + 8] ? v[t] : v[t + 8];
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} through volatile, with no __syncwarp() between
  if (t < 4) v[t] = v[t] > v[t + 4] ? v[t] : v[t + 4];
  if (fixed) __syncthreads();
  if (t < 2) v[t] = v[t] > v[t + 2] ? v[t] : v[t + 2];
  if (fixed) __syncthreads();
  if (t < 1) *out = v[0] > v[1] ? v[0] : v[1];
}
CASE(one_cause) { largest_in_step<<<1, 16>>>(zeroed(), fixed); }

// race_block.cu has relatives of the next three that are errors.
__global__ void shuffle_in_place(int *cells, bool fixed) {
  int value = cells[threadIdx.x ^ 1];
  value += __shfl_xor_sync(~0u, value, 2);
  if (fixed) __syncwarp();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} with only a shuffle or a vote between
  cells[threadIdx.x] = value + 1;
}
CASE(shuffle_waits_for_the_read) { shuffle_in_place<<<1, 32>>>(zeroed(32), fixed); }

__global__ void spread_total(int *out, bool fixed) {
  __shared__ int slot[32];
  if (threadIdx.x == 0) slot[0] = 8;
  __syncwarp(fixed ? ~0u : 0xffu << (threadIdx.x & 24));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (8,0,0) reads slot[0], {{.*}} but the value is never used
  if (threadIdx.x > 0) slot[threadIdx.x] = slot[0];
  __syncwarp();
  if (threadIdx.x < 8) out[threadIdx.x] = slot[threadIdx.x];
}
CASE(copy_is_never_read) { spread_total<<<1, 32>>>(zeroed(8), fixed); }

__global__ void all_fetch_total(int *out, bool fixed) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 5;
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads total, {{.*}} but the value is never used
  int half = total / 2;
  if (threadIdx.x == 0) *out = half;
}
CASE(register_is_never_used) { all_fetch_total<<<1, 64>>>(zeroed(), fixed); }

__global__ void unacquired(int *data, volatile int *flag, bool fixed) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    data[0] = 42;
    __threadfence();
    *flag = 1;
  } else if (blockIdx.x == 1) {
    while (threadIdx.x == 0 && !*flag) continue;
    if (fixed) __threadfence();
    __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} with no acquire fence after the wait
    EXPECT_EQ(data[0], 42);
  }
}
CASE(no_acquire_fence) { unacquired<<<2, 64>>>(zeroed(), zeroed(), fixed); }

__global__ void last_warp(int *parts, unsigned *done, bool fixed) {
  unsigned lane = threadIdx.x, count = 0;
  if (lane == 0) {
    parts[blockIdx.x] = 1;
    __threadfence();
    count = atomicAdd(done, 1);
    __threadfence();
  }
  if (__shfl_sync(~0u, count, 0) != gridDim.x - 1) return;
  if (fixed) __syncwarp();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} releases to another lane, with only a shuffle or a vote after that
  int part = lane < gridDim.x - 1 ? parts[lane] : 0;
  parts[8 + lane] = part + __shfl_down_sync(~0u, part, 1);
}
CASE(flag_passed_by_shuffle) { last_warp<<<4, 32>>>(zeroed(40), zeroed<unsigned>(), fixed); }

__global__ void relay(int *data, int *flags, bool fixed) {
  cuda::atomic_ref<int, cuda::thread_scope_device> first(flags[0]), second(flags[1]);
  if (blockIdx.x == 0) {
    data[0] = 42;
    first.store(1, cuda::memory_order_release);
  } else if (blockIdx.x == 1) {
    while (!first.load(fixed ? cuda::memory_order_acquire : cuda::memory_order_relaxed)) continue;
    second.store(1, cuda::memory_order_release);
  } else {
    while (!second.load(cuda::memory_order_acquire)) continue;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a third thread, which passes it on with no acquire
    data[1] = data[0];
  }
}
CASE(relayed_with_no_acquire) { relay<<<3, 1>>>(zeroed(2), zeroed(2), fixed); }

__global__ void all_volatile(int *out, bool fixed) {
  __shared__ volatile int data, flag;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    data = 42;
    if (fixed) __threadfence_block();
    flag = 1;
  } else if (threadIdx.x == 32) {
    while (!flag) continue;
    out[0] = flag;
    if (fixed) __threadfence_block();
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads data, {{.*}} with no barrier or fences between
    out[1] = data;
  }
}
CASE(volatile_data_after_a_flag) { all_volatile<<<1, 64>>>(zeroed(2), fixed); }

__global__ void flag_in_a_warp(int *data, volatile int *flag) {
  if (threadIdx.x == 9) {
    *data = 42;
    __threadfence_block();
    *flag = 1;
  } else if (threadIdx.x == 2) {
    while (!*flag) continue;
    __threadfence_block();
    EXPECT_EQ(*data, 42);
  }
}
CASE(a_volatile_flag_is_sound) { flag_in_a_warp<<<1, 32>>>(zeroed(), zeroed()); }

__global__ void leave_early(int *out, bool fixed) {
  if (threadIdx.x >= 40 && !fixed) return;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: 24 threads of the block exit without reaching this __syncthreads() [barrier-divergence]
  __syncthreads();
  if (threadIdx.x < 40) out[threadIdx.x] = 1;
  __syncthreads(); // the same threads miss this one
}
CASE(skipped_barrier) { leave_early<<<1, 64>>>(zeroed(40), fixed); }

__global__ void number(int *out) { out[threadIdx.x] = threadIdx.x; }
CASE(short_grid) {
  int host[100], *out = unwritten(100);
  number<<<1, fixed ? 100 : 99>>>(out);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: 4 of the 400 bytes copied to the host are undefined: byte 396 of {{.*}} was never written [uninitialized]
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
}

__global__ void pass_on(int *out, bool fixed) {
  int value;
  if (fixed || threadIdx.x % 2) value = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (0,0,0) copies an uninitialised value from value to memory that the host reads
  out[threadIdx.x] = value;
}
CASE(copied_variable) {
  pass_on<<<1, 8>>>(managed<int>(8), fixed);
  int host[8], *out = unwritten(8);
  pass_on<<<1, 8>>>(out, fixed);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: 16 of the 32 bytes {{.*}} holds an uninitialised value from value
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
}

__global__ void show_size(size_t size, bool fixed) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: printf's format asks for a size that CUDA lacks{{.*}} [printf-format]
  printf(fixed ? "%lu %%zu\n" : "%zu\n", size);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: printf's format asks for a wider argument {{.*}} [printf-format]
  printf(fixed ? "%d\n" : "%f\n", 1);
}
CASE(printf_formats) { show_size<<<1, 1>>>(1, fixed); }
// CHECK: cusim: 17 warnings
