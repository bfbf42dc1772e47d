// Clusters at run time: their registers, their barrier, and each other's shared memory.
// RUN: %conform %s -arch=sm_90
#include "Inputs/pipeline.cuh"
#include "expect.cuh"

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 cluster, int threads, bool cooperative,
            Arguments... arguments) {
  cudaLaunchAttribute attributes[2] = {{cudaLaunchAttributeClusterDimension}, {cudaLaunchAttributeCooperative}};
  attributes[0].val.clusterDim = {cluster.x, cluster.y, cluster.z};
  attributes[1].val.cooperative = cooperative;
  cudaLaunchConfig_t config = {grid, dim3(threads), 256, 0, attributes, 2};
  CUDA_OK(cudaLaunchKernelEx(&config, kernel, arguments...));
  CUDA_OK(cudaDeviceSynchronize());
}

__global__ void registers(dim3 shape, bool is_explicit, int *visits) {
  cg::cluster_group cluster = cg::this_cluster();
  dim3 place = cluster.block_index(), size = cluster.dim_blocks();
  EXPECT(size.x == shape.x && size.y == shape.y && size.z == shape.z);
  EXPECT(place.x == blockIdx.x % shape.x && place.y == blockIdx.y % shape.y && place.z == blockIdx.z % shape.z);
  EXPECT_EQ(cluster.block_rank(), (place.z * shape.y + place.y) * shape.x + place.x);
  EXPECT_EQ(cluster.num_blocks(), shape.x * shape.y * shape.z);
  dim3 id = __clusterIdx(), count = __clusterGridDimInClusters();
  EXPECT(id.x == blockIdx.x / shape.x && id.y == blockIdx.y / shape.y && id.z == blockIdx.z / shape.z);
  EXPECT(count.x == gridDim.x / shape.x && count.y == gridDim.y / shape.y && count.z == gridDim.z / shape.z);
  EXPECT_EQ(bool(__clusterDimIsSpecified()), is_explicit);
  cluster.sync();
  atomicAdd(&visits[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x], 1);
}

// A descriptor keeps 18 bits of an address, which must be a place of the variable's own.
__global__ void addresses() {
  __shared__ int a[256];
  __shared__ alignas(1024) char b[1024];
  extern __shared__ __align__(128) char dynamic[];
  unsigned low_a = at(a) & 0x3ffff, low_b = at(b) & 0x3ffff, low_dynamic = at(dynamic) & 0x3ffff;
  EXPECT(low_a + sizeof a <= low_b || low_b + sizeof b <= low_a);
  EXPECT(low_dynamic >= low_a + sizeof a && low_dynamic >= low_b + sizeof b);
  EXPECT(low_b % 1024 == 0 && low_dynamic % 128 == 0);
  cg::cluster_group cluster = cg::this_cluster();
  unsigned own = cluster.block_rank(), other = own ^ 1;
  int *remote = cluster.map_shared_rank(a, other);
  EXPECT(cluster.map_shared_rank(a, own) == a && remote != a);
  EXPECT_EQ(cluster.query_shared_rank(a), own);
  EXPECT_EQ(cluster.query_shared_rank(remote), other);
  EXPECT(__isShared(a) && !__isShared(remote) && __isClusterShared(remote));
}

__device__ __noinline__ int *slots() {
  __shared__ int mine[64];
  return mine;
}

// Values go round a ring of blocks many times. One pointer is handed on as it is, with no mapping.
__global__ void ring(int trips) {
  __shared__ int total, *neighbours_total;
  extern __shared__ int inbox[];
  cg::cluster_group cluster = cg::this_cluster();
  int t = threadIdx.x, rank = cluster.block_rank(), size = cluster.num_blocks(), next = (rank + 1) % size;
  slots()[t] = 100 * rank + t;
  if (t == 0) total = 0;
  cluster.sync();
  if (t == 0) *cluster.map_shared_rank(&neighbours_total, next) = &total;
  for (int trip = 0; trip < trips; trip++) {
    cluster.map_shared_rank(inbox, next)[t] = slots()[t];
    cluster.sync();
    slots()[t] = inbox[t];
    auto token = cluster.barrier_arrive();
    cluster.barrier_wait(static_cast<decltype(token) &&>(token));
  }
  EXPECT_EQ(slots()[t], 100 * ((rank + size - trips % size) % size) + t);
  atomicAdd(neighbours_total, rank);
  cluster.sync();
  EXPECT_EQ(total, 64 * next);
}

// Data goes to a neighbour under an mbarrier of cluster scope, and the answer that its place is free
// comes back at the default scope, as in CUTLASS.
__global__ void hand_over(int trips) {
  __shared__ uint64_t full, empty;
  __shared__ int inbox[32];
  cg::cluster_group cluster = cg::this_cluster();
  int t = threadIdx.x, other = cluster.block_rank() ^ 1;
  if (t == 0) {
    INIT(&full, 32);
    INIT(&empty, 32);
    PTX_STATEMENT("fence.mbarrier_init.release.cluster;", );
  }
  PTX_STATEMENT("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", );
  for (int trip = 0; trip < trips; trip++) {
    cluster.map_shared_rank(inbox, other)[31 - t] = 100 * trip + t;
    ARRIVE_IN(other, &full, ".release.cluster");
    AWAIT_WITH(".acquire.cluster", &full, trip % 2);
    EXPECT_EQ(inbox[t], 100 * trip + 31 - t);
    ARRIVE_IN(other, &empty, "");
    AWAIT(&empty, trip % 2);
  }
}

__global__ void flag_of_cluster_scope(int *data) {
  int *pair = data + blockIdx.x / 2 * 2, seen = 0;
  if (blockIdx.x % 2) {
    pair[0] = 7;
    PTX_STATEMENT("fence.acq_rel.cluster; st.relaxed.cluster.b32 [%0], 1;", "l"(pair + 1));
    return;
  }
  while (!seen) asm volatile("ld.acquire.cluster.b32 %0, [%1];" : "=r"(seen) : "l"(pair + 1) : "memory");
  EXPECT_EQ(pair[0], 7);
}

// Threads, and whole blocks, that have ended count as arrived.
__global__ void some_leave(int *count) {
  if (blockIdx.x % 4 == 1 || threadIdx.x >= 40) return;
  atomicAdd(count, 1);
  PTX_STATEMENT("barrier.cluster.arrive; barrier.cluster.wait;", );
  EXPECT_EQ(atomicAdd(count, 0), 3 * 40);
}

__global__ void both_barriers(int *values) {
  __shared__ int mine;
  cg::cluster_group cluster = cg::this_cluster();
  for (int trip = 0; trip < 3; trip++) {
    if (threadIdx.x == 0) values[blockIdx.x] = trip + blockIdx.x;
    cg::this_grid().sync();
    if (threadIdx.x == 0) mine = values[gridDim.x - 1 - blockIdx.x];
    cluster.sync();
    EXPECT_EQ(*cluster.map_shared_rank(&mine, cluster.block_rank() ^ 1), trip + gridDim.x - 1 - (blockIdx.x ^ 1));
    cg::this_grid().sync();
  }
}

int main() {
  int *data = managed<int>(96);
  auto cleared = [&] { return (int *)memset(data, 0, 96 * sizeof *data); };
  for (dim3 shape : {dim3(1, 1, 1), dim3(4, 1, 1), dim3(2, 3, 1), dim3(2, 1, 2)}) {
    launch(registers, dim3(4, 6, 4), shape, 3, false, shape, true, cleared());
    for (int i = 0; i < 96; i++) EXPECT_EQ(data[i], 3);
  }
  registers<<<dim3(4, 6, 4), 3>>>(dim3(1, 1, 1), false, cleared());
  CUDA_OK(cudaDeviceSynchronize());
  launch(addresses, 4, 2, 1, false);
  for (int size : {1, 3, 8}) launch(ring, 5 * size, size, 64, false, 10);
  launch(hand_over, 4, 2, 32, false, 5);
  launch(flag_of_cluster_scope, 8, 2, 1, false, cleared());
  launch(some_leave, 4, 4, 96, false, cleared());
  launch(both_barriers, 8, 2, 64, true, cleared());
  return finish();
}
