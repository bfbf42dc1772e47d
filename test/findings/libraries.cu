// Faults in the use of CUB and Thrust are placed on the lines that use them.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check %s -- fixed 2>&1 | count 0
#include "Inputs/cases.cuh"

#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <thrust/device_malloc.h>
#include <thrust/device_free.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/unique.h>

__global__ void two_sums(int *out, bool fixed) {
  using Reduce = cub::BlockReduce<int, 128>;
  __shared__ Reduce::TempStorage storage;
  int first = Reduce(storage).Sum(1);
  if (fixed) __syncthreads();
  // CHECK: libraries.cu:[[@LINE+2]]:{{.*}} error: {{.*}}storage{{.*}} [data-race]
  // CHECK: libraries.cu:[[@LINE-3]]:{{.*}} note: the read is here
  int second = Reduce(storage).Sum(2);
  if (threadIdx.x == 0) *out = first + second;
}
CASE(storage_reused_with_no_barrier) { two_sums<<<1, 128>>>(zeroed(), fixed); }

// Items past the end stay undefined through the scan, which matters only if they are stored.
__global__ void partial_tile(const int *in, int *out, int count, bool fixed) {
  using Scan = cub::BlockScan<int, 64>;
  __shared__ Scan::TempStorage storage;
  int items[2];
  cub::LoadDirectBlocked(threadIdx.x, in, items, count);
  Scan(storage).InclusiveSum(items, items);
  for (int i = 0; i < 2; i++)
    // CHECK: libraries.cu:[[@LINE+1]]:{{.*}} error: {{.*}} from items [uninitialized]
    if (!fixed || threadIdx.x * 2 + i < count) out[threadIdx.x * 2 + i] = items[i];
}
CASE(items_past_the_end) { partial_tile<<<1, 64>>>(zeroed(77), zeroed(128), 77, fixed); }

CASE(thrust_reads_unwritten_memory) {
  thrust::device_ptr<int> cells = thrust::device_malloc<int>(100);
  cudaMemset(cells.get(), 0, (fixed ? 100 : 99) * sizeof(int));
  // CHECK: libraries.cu:[[@LINE+1]]:{{.*}} error: {{.*}} [uninitialized]
  thrust::reduce(cells, cells + 100);
  // CHECK: libraries.cu:[[@LINE-4]]:{{.*}} error: {{.*}} [leak]
  if (fixed) thrust::device_free(cells);
}

// Later tiles overwrite what earlier ones have read, with only their counts passed between them.
CASE(thrust_compacts_in_place) {
  const int count = 7000;
  int *cells = managed<int>(count);
  for (int i = 0; i < count; i++) cells[i] = i / 100;
  EXPECT_EQ(thrust::unique(thrust::device, cells, cells + count) - cells, 70);
}
