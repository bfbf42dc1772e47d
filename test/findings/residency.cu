// Blocks that all meet must all be resident. A grid that is sized from the device's figures and does
// not fit hangs on every GPU; --check warns of that.
// RUN: %cusim-run %s 2>&1 | not grep .
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

static int multiprocessors() {
  cudaDeviceProp properties;
  CUDA_OK(cudaGetDeviceProperties(&properties, 0));
  return properties.multiProcessorCount;
}

template <typename Kernel> static int fitting(Kernel kernel, int threads, size_t shared_bytes = 0) {
  int each = 0;
  CUDA_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes));
  return each * multiprocessors();
}

__global__ void fixed_grid(int *arrived) {
  if (threadIdx.x) return;
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) < gridDim.x) continue;
}
// Right: these fit a real GPU, and owe nothing to this one's size.
CASE(a_fixed_grid) {
  fixed_grid<<<32, 1024>>>(zeroed());
  CUDA_OK(cudaDeviceSynchronize());
  multiprocessors();
  fixed_grid<<<64, 128>>>(zeroed());
  fixed_grid<<<20, 1024>>>(zeroed());
}

__global__ void by_occupancy(int *arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    // 2,048 threads fit on each of 8 multiprocessors.
    // CHECK: :[[@LINE+1]]:{{.*}} warning: threads wait for blocks that cannot start: 19 blocks were launched, and the device holds 16 at once {{.*}} [deadlock]
    while (atomicAdd(arrived, 0) < gridDim.x) continue;
  }
  __syncthreads();
}
CASE(more_than_the_occupancy) {
  // CHECK: :[[@LINE+1]]:{{.*}} note: the kernel is launched here
  by_occupancy<<<fitting(by_occupancy, 1024) + (fixed ? 0 : 3), 1024>>>(zeroed());
}

__global__ void by_multiprocessors(volatile int *arrived) {
  if (threadIdx.x) return;
  atomicAdd((int *)arrived, 1);
  // Three blocks of 48 KiB fit in 164 KiB.
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 32 blocks were launched, and the device holds 24
  for (int nap = 1; *arrived < gridDim.x; nap = min(2 * nap, 256)) __nanosleep(nap);
}
CASE(shared_memory_is_the_limit) {
  by_multiprocessors<<<multiprocessors() * (fixed ? 3 : 4), 32, 48 * 1024>>>(zeroed());
}

__global__ void all_threads_poll(int *arrived) {
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 25 blocks were launched, and the device holds 24
  while (__syncthreads_or(threadIdx.x == 0 && atomicAdd(arrived, 0) < gridDim.x)) continue;
}
CASE(the_wait_has_a_barrier) {
  all_threads_poll<<<multiprocessors() * 3 + !fixed, 64, 48 * 1024>>>(zeroed());
}

// The rest are right, with twice the blocks that fit.
__global__ void look_back(int *ready) {
  if (threadIdx.x) return;
  while (blockIdx.x && !atomicAdd(&ready[blockIdx.x - 1], 0)) continue;
  atomicExch(&ready[blockIdx.x], 1);
}

__global__ void take_lock(int *lock) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1)) continue;
  atomicExch(lock, 0);
}

__global__ void await(int *flag) {
  while (threadIdx.x == 0 && !atomicAdd_system(flag, 0)) continue;
}

__global__ void announce(int *flag) { atomicExch_system(flag, 1); }

CASE(blocks_wait_for_earlier_ones) {
  int blocks = 2 * fitting(look_back, 32, 48 * 1024);
  look_back<<<blocks, 32, 48 * 1024>>>(zeroed(blocks));
  take_lock<<<blocks, 32, 48 * 1024>>>(zeroed());
}

CASE(blocks_wait_for_another_stream) {
  int *flag = zeroed();
  cudaStream_t streams[2];
  for (cudaStream_t &stream : streams) CUDA_OK(cudaStreamCreate(&stream));
  await<<<2 * fitting(await, 32, 48 * 1024), 32, 48 * 1024, streams[0]>>>(flag);
  announce<<<1, 1, 0, streams[1]>>>(flag);
  for (cudaStream_t stream : streams) CUDA_OK(cudaStreamDestroy(stream));
}

CASE(blocks_wait_for_the_host) {
  int *flag = managed<int>();
  await<<<2 * fitting(await, 32, 48 * 1024), 32, 48 * 1024>>>(flag);
  __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}
