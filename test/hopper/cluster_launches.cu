// Which launches of clusters are valid, by the runtime's and the driver's manuals, and their shapes.
// RUN: %conform %s -arch=sm_90 -lcuda
// RUN: %cusim-run %s -arch=sm_90 -lcuda --check -- unchecked 2>&1 | FileCheck %s
// RUN: %cusim-run %s -arch=sm_90 --kernel pairs --grid 6 --arg 'i32[4]' --print 0 | grep -x '2 1 1 6'
// RUN: %cusim-run %s -arch=sm_90 --kernel plain --grid 16 --cluster 16 --arg 'i32[4]' --print 0 \
// RUN:   | grep -x '16 1 1 16'
// RUN: %status 125 %cusim-run %s -arch=sm_90 --kernel pairs --grid 3 --arg 'i32[4]' 2>&1 \
// RUN:   | grep 'cannot be divided into clusters of (2,1,1)'
// RUN: %status 125 %cusim-run %s 2>&1 | grep 'not supported for this GPU architecture'
#include "expect.cuh"

#include <cooperative_groups.h>
#include <cuda.h>

// The cluster's three sizes, and the number of threads in the grid.
__device__ void record(int *seen) {
  if (cooperative_groups::this_grid().thread_rank()) return;
  dim3 size = cooperative_groups::this_cluster().dim_blocks();
  seen[0] = size.x, seen[1] = size.y, seen[2] = size.z;
  seen[3] = cooperative_groups::this_grid().num_threads();
}

__global__ void plain(int *seen) { record(seen); }
__global__ void told(int *seen) { record(seen); }
__global__ void __cluster_dims__(2) pairs(int *seen) { record(seen); }
__global__ void __cluster_dims__() open_ended(int *seen) { record(seen); }
__global__ void __launch_bounds__(64, 1, 4) bounded(int *seen) { record(seen); }
template <int height> __global__ void __cluster_dims__(1, height, 2) declared(int *seen);
template <int height> __global__ void declared(int *seen) { record(seen); }
__block_size__((8, 2, 1), (2, 3, 1)) __global__ void counted(int *seen) { record(seen); }
__global__ void __block_size__((32, 1, 1)) __cluster_dims__(2) counted_pairs(int *seen) {
  record(seen);
}
__global__ void __block_size__((32, 1, 1)) counted_singly(int *seen) { record(seen); }

static int *seen;

#define FAILS(error, ...) (EXPECT_EQ((__VA_ARGS__), error), (void)cudaGetLastError())
#define BAD_CLUSTER(...) FAILS(cudaErrorInvalidClusterSize, __VA_ARGS__)
#define RUNS_AS(x, y, z, threads, ...)                                                             \
  do {                                                                                             \
    memset(seen, 0, 4 * sizeof(int));                                                              \
    __VA_ARGS__;                                                                                   \
    CUDA_OK(cudaGetLastError());                                                                   \
    CUDA_OK(cudaDeviceSynchronize());                                                              \
    EXPECT(seen[0] == x && seen[1] == y && seen[2] == z && seen[3] == threads);                    \
  } while (0)

struct Configuration : cudaLaunchConfig_t {
  cudaLaunchAttribute attributes[2] = {{cudaLaunchAttributeClusterDimension},
                                       {cudaLaunchAttributeCooperative}};
  Configuration(dim3 grid, dim3 cluster, size_t shared_bytes = 0, bool cooperative = false)
      : cudaLaunchConfig_t{grid, 1, shared_bytes, nullptr, attributes, 2} {
    attributes[0].val.clusterDim = {cluster.x, cluster.y, cluster.z};
    attributes[1].val.cooperative = cooperative;
  }
};
static const dim3 NONE(0, 0, 0);
using Kernel = void(int *);

static cudaError_t launch(Kernel *kernel, const Configuration &configuration) {
  return cudaLaunchKernelEx(&configuration, kernel, seen);
}

static int active_clusters(Kernel *kernel, const Configuration &configuration) {
  int count = -1;
  cudaError_t error = cudaOccupancyMaxActiveClusters(&count, kernel, &configuration);
  cudaGetLastError();
  return error ? -error : count;
}

static int largest_cluster(Kernel *kernel, size_t shared_bytes = 0) {
  int size = -1;
  Configuration configuration(1, NONE, shared_bytes);
  CUDA_OK(cudaOccupancyMaxPotentialClusterSize(&size, kernel, &configuration));
  return size;
}

static void attributes_in_the_source() {
  RUNS_AS(1, 1, 1, 3, plain<<<3, 1>>>(seen));
  RUNS_AS(2, 1, 1, 4, pairs<<<4, 1>>>(seen));
  RUNS_AS(2, 1, 1, 4, launch(pairs, {4, 2}));
  BAD_CLUSTER(pairs<<<3, 1>>>(seen), cudaGetLastError());
  BAD_CLUSTER(launch(pairs, {4, 4}));
  RUNS_AS(1, 3, 2, 12, declared<3><<<dim3(2, 3, 2), 1>>>(seen));
  RUNS_AS(3, 1, 1, 3, launch(open_ended, {3, 3}));
  BAD_CLUSTER(launch(open_ended, {3, NONE}));
  RUNS_AS(2, 2, 1, 4, launch(bounded, {{2, 2}, {2, 2}}));
  BAD_CLUSTER(launch(bounded, {5, 5}));
  RUNS_AS(2, 3, 1, 5 * 6 * 16, counted<<<5>>>(seen));
  RUNS_AS(2, 1, 1, 3 * 2 * 32, counted_pairs<<<3, 32>>>(seen));
  RUNS_AS(1, 1, 1, 3 * 32, counted_singly<<<3, 1, 0, 0>>>(seen));
  FAILS(cudaErrorInvalidValue, counted_pairs<<<3, 16>>>(seen), cudaGetLastError());

  cudaFuncAttributes attributes;
  CUDA_OK(cudaFuncGetAttributes(&attributes, declared<3>));
  EXPECT(attributes.clusterDimMustBeSet && attributes.requiredClusterWidth == 1 &&
         attributes.requiredClusterHeight == 3 && attributes.requiredClusterDepth == 2);
  FAILS(cudaErrorNotPermitted,
        cudaFuncSetAttribute(pairs, cudaFuncAttributeRequiredClusterWidth, 2));
}

static void attributes_at_run_time() {
  RUNS_AS(2, 2, 2, 16, launch(plain, {{4, 2, 2}, {2, 2, 2}}));
  BAD_CLUSTER(launch(plain, {{4, 3}, {2, 2}}));
  BAD_CLUSTER(launch(plain, {4, {2, 0, 0}}));
  BAD_CLUSTER(launch(plain, {16, 16}));
  CUDA_OK(cudaFuncSetAttribute(told, cudaFuncAttributeRequiredClusterWidth, 3));
  BAD_CLUSTER(launch(told, {6, NONE}));
  CUDA_OK(cudaFuncSetAttribute(told, cudaFuncAttributeRequiredClusterHeight, 1));
  CUDA_OK(cudaFuncSetAttribute(told, cudaFuncAttributeRequiredClusterDepth, 1));
  RUNS_AS(3, 1, 1, 6, told<<<6, 1>>>(seen));
  FAILS(cudaErrorInvalidValue,
        cudaFuncSetAttribute(told, cudaFuncAttributeClusterSchedulingPolicyPreference, 3));
}

static void occupancy() {
  const int most_bytes = 227 << 10;
  EXPECT_EQ(largest_cluster(plain), 8);
  EXPECT_EQ(largest_cluster(plain, most_bytes), 0);
  EXPECT_EQ(largest_cluster(bounded), 4);
  EXPECT_EQ(largest_cluster(declared<3>), 6);
  EXPECT_EQ(active_clusters(plain, {1, NONE}), -cudaErrorInvalidClusterSize);
  EXPECT_EQ(active_clusters(pairs, {4, 4}), -cudaErrorInvalidClusterSize);
  EXPECT_EQ(active_clusters(pairs, {2, NONE}), active_clusters(plain, {2, 2}));
  CUDA_OK(cudaFuncSetAttribute(plain, cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes));
  CUDA_OK(cudaFuncSetAttribute(plain, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  EXPECT_EQ(largest_cluster(plain, most_bytes), 16);
  BAD_CLUSTER(launch(plain, {17, 17}));
  // A cooperative launch holds just as many clusters as the query says.
  for (int size : {2, 3, 8, 16}) {
    int blocks = size * active_clusters(plain, {size, size, most_bytes});
    EXPECT(blocks > 0);
    RUNS_AS(size, 1, 1, blocks, launch(plain, {blocks, size, most_bytes, true}));
    FAILS(cudaErrorCooperativeLaunchTooLarge, launch(plain, {blocks + size, size, most_bytes, true}));
  }
}

static void run_graph(cudaGraph_t graph) {
  cudaGraphExec_t exec;
  CUDA_OK(cudaGraphInstantiate(&exec, graph));
  CUDA_OK(cudaGraphLaunch(exec, nullptr));
  CUDA_OK(cudaGraphExecDestroy(exec));
}

static void graphs() {
  cudaGraph_t graph;
  Configuration captured(12, 4);
  captured.stream = cudaStreamPerThread;
  CUDA_OK(cudaStreamBeginCapture(captured.stream, cudaStreamCaptureModeGlobal));
  CUDA_OK(launch(plain, captured));
  CUDA_OK(cudaStreamEndCapture(captured.stream, &graph));
  RUNS_AS(4, 1, 1, 12, run_graph(graph));

  cudaGraphNode_t node;
  size_t count = 1;
  CUDA_OK(cudaGraphGetNodes(graph, &node, &count));
  cudaLaunchAttributeValue value;
  CUDA_OK(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
  EXPECT_EQ(value.clusterDim.x, 4u);
  value.clusterDim.x = 5;
  BAD_CLUSTER(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
  value.clusterDim.x = 3;
  CUDA_OK(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
  void *arguments[] = {&seen};
  cudaKernelNodeParams parameters = {(void *)plain, 6, 1, 0, arguments};
  CUDA_OK(cudaGraphKernelNodeSetParams(node, &parameters));
  RUNS_AS(3, 1, 1, 6, run_graph(graph));
  CUDA_OK(cudaGraphDestroy(graph));
}

static void driver() {
  CUfunction function;
  CUDA_OK(cudaGetFuncBySymbol(&function, (void *)bounded));
  CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {1, 2, 1};
  CUlaunchConfig configuration = {1, 4, 1, 1, 1, 1, 0, nullptr, &cluster, 1};
  void *arguments[] = {&seen};
  RUNS_AS(1, 2, 1, 4, cuLaunchKernelEx(&configuration, function, arguments, nullptr));
  int value;
  EXPECT(!cuOccupancyMaxPotentialClusterSize(&value, function, &configuration) && value == 4);
  EXPECT(!cuOccupancyMaxActiveClusters(&value, function, &configuration));
  EXPECT_EQ(value, active_clusters(bounded, {2, 2}));
  configuration.gridDimY = 3;
  EXPECT_EQ(cuLaunchKernelEx(&configuration, function, arguments, nullptr),
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
  CUDA_OK(cudaGetFuncBySymbol(&function, (void *)pairs));
  EXPECT(!cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, function));
  EXPECT_EQ(value, 2);
}

int main(int count, char **) {
  if (count > 1) {
    // CHECK: cluster_launches.cu:[[@LINE+1]]:{{.*}} (3,1,1) blocks cannot be divided into clusters of (2,1,1){{.*}}[failed-launch]
    pairs<<<3, 1>>>(nullptr);
    return 0;
  }
  seen = managed<int>(4);
  attributes_in_the_source();
  attributes_at_run_time();
  occupancy();
  graphs();
  driver();
  return finish();
}
