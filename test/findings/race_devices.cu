// Between devices, atomics need system scope.
// RUN: %status 66 %cusim-run --devices 2 --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s --devices 2 -- fixed
#include "Inputs/cases.cuh"

#include <cooperative_groups.h>
#include <cuda/atomic>

__global__ void tally(int *count, bool fixed) {
  if (fixed) atomicAdd_system(count, 1);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} with a scope too narrow to include both [data-race]
  else atomicAdd(count, 1);
}

CASE(two_devices) {
  int *count = managed<int>();
  for (int device = 0; device < 2; device++) {
    CUDA_OK(cudaSetDevice(device));
    tally<<<1, 32>>>(count, fixed);
  }
  CUDA_OK(cudaDeviceSynchronize());
  CUDA_OK(cudaSetDevice(0));
}

using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

__global__ void offer(int *cells) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: kernel offer in the default stream of device 1 writes cells[1], which kernel take in the default stream of device 0 reads
  cells[1] = 42;
  Flag(cells[0]).store(1, cuda::memory_order_release);
}

// One thread waits for the other device, and the grid's barrier passes that on to the rest.
__global__ void take(int *cells, bool fixed) {
  while (blockIdx.x == 0 && !Flag(cells[0]).load(cuda::memory_order_acquire)) continue;
  if (fixed) cooperative_groups::this_grid().sync();
  cells[2 + blockIdx.x] = cells[1];
}

CASE(grid_barrier_passes_a_signal_on) {
  int *cells = managed<int>(4);
  void *arguments[] = {&cells, &fixed};
  CUDA_OK(cudaLaunchCooperativeKernel((void *)take, 2, 1, arguments));
  CUDA_OK(cudaSetDevice(1));
  offer<<<1, 1>>>(cells);
  CUDA_OK(cudaDeviceSynchronize());
  CUDA_OK(cudaSetDevice(0));
  CUDA_OK(cudaDeviceSynchronize());
  if (fixed) EXPECT_EQ(cells[3], 42);
}
