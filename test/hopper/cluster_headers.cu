// The ways to name a cluster in CUDA's headers all agree, also in a launch from device code.
// RUN: %conform %s -arch=sm_90 -rdc=true
#include "expect.cuh"

#include <cooperative_groups.h>
#include <cuda/ptx>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

__managed__ int blocks_run;

__global__ void __cluster_dims__(2, 3) agree() {
  __shared__ unsigned own;
  cg::cluster_group cluster = cg::this_cluster();
  unsigned rank = blockIdx.x % 2 + blockIdx.y % 3 * 2, next = (rank + 1) % 6;
  EXPECT(__clusterDimIsSpecified() && ptx::get_sreg_is_explicit_cluster());
  EXPECT(cluster.block_rank() == rank && ptx::get_sreg_cluster_ctarank() == rank);
  EXPECT(cluster.num_blocks() == 6 && ptx::get_sreg_cluster_nctarank() == 6);
  EXPECT_EQ(cluster.thread_rank(), rank * blockDim.x + threadIdx.x);
  EXPECT(cluster.block_index().y == blockIdx.y % 3 && cluster.dim_threads().x == 2 * blockDim.x);
  EXPECT_EQ(cg::this_grid().cluster_rank(), blockIdx.x / 2 + blockIdx.y / 3 * 2);
  EXPECT(cg::this_grid().num_clusters() == 4 && ptx::get_sreg_clusterid_y() == blockIdx.y / 3);

  if (!threadIdx.x) own = rank;
  cluster.barrier_wait(cluster.barrier_arrive());
  unsigned *theirs = cluster.map_shared_rank(&own, next);
  EXPECT(*theirs == next && cluster.query_shared_rank(theirs) == next);
  EXPECT(__isClusterShared(theirs) && !__isCtaShared(theirs) && __isCtaShared(&own));
  __threadfence_cluster();
  ptx::fence(ptx::sem_acq_rel, ptx::scope_cluster);
  ptx::barrier_cluster_arrive(ptx::sem_release);
  ptx::barrier_cluster_wait(ptx::sem_acquire);
  cg::sync(cluster);
  if (!threadIdx.x) atomicAdd(&blocks_run, 1);
}

__global__ void parent() {
  agree<<<dim3(4, 6), 40>>>();
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  agree<<<dim3(4, 5), 40>>>();
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidClusterSize);
}

int main() {
  agree<<<dim3(4, 6), 40>>>();
  parent<<<1, 1>>>();
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(blocks_run, 2 * 24);
  return finish();
}
