// Host threads that use every kind of resource at once, each its own.
// RUN: %conform %s
#include "expect.cuh"

#include <thread>
#include <vector>

__global__ void add(int *value, int amount) { *value += amount; }

static void round_trip(cudaStream_t stream, int seed) {
  int *plain, *pooled, *pinned, *unified, pageable = seed;
  cudaEvent_t event;
  CUDA_OK(cudaEventCreate(&event));
  CUDA_OK(cudaMalloc(&plain, sizeof(int)));
  CUDA_OK(cudaMallocHost(&pinned, sizeof(int)));
  CUDA_OK(cudaMallocManaged(&unified, sizeof(int)));
  CUDA_OK(cudaMallocAsync(&pooled, sizeof(int), stream));
  int *route[] = {&pageable, plain, pooled, unified, pinned};
  for (int i = 1; i < 5; i++) {
    CUDA_OK(cudaMemcpyAsync(route[i], route[i - 1], sizeof(int), cudaMemcpyDefault, stream));
    add<<<1, 1, 0, stream>>>(route[i], i);
  }
  CUDA_OK(cudaFreeAsync(pooled, stream));
  CUDA_OK(cudaLaunchHostFunc(stream, [](void *value) { *(int *)value *= 2; }, pinned));
  CUDA_OK(cudaEventRecord(event, stream));
  CUDA_OK(cudaEventSynchronize(event));
  EXPECT_EQ(*pinned, (seed + 10) * 2);
  CUDA_OK(cudaEventDestroy(event));
  CUDA_OK(cudaFree(plain));
  CUDA_OK(cudaFree(unified));
  CUDA_OK(cudaFreeHost(pinned));
}

// The graph allocates what the stream then uses and frees, while earlier launches are in flight.
static void graph_memory(cudaStream_t stream, int *result) {
  int *scratch;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  CUDA_OK(cudaMallocAsync(&scratch, sizeof(int), stream));
  CUDA_OK(cudaMemcpyAsync(scratch, result, sizeof(int), cudaMemcpyDefault, stream));
  add<<<1, 1, 0, stream>>>(scratch, 1);
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 20; i++) {
    CUDA_OK(cudaGraphLaunch(executable, stream));
    CUDA_OK(cudaMemcpyAsync(result, scratch, sizeof(int), cudaMemcpyDefault, stream));
    CUDA_OK(cudaFreeAsync(scratch, stream));
  }
  CUDA_OK(cudaGraphExecDestroy(executable));
  CUDA_OK(cudaGraphDestroy(graph));
}

template <typename Body> static void in_four_threads(Body body) {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; i++) threads.emplace_back(body, i);
  for (std::thread &thread : threads) thread.join();
}

int main() {
  int *results = managed<int>(4);
  in_four_threads([](int thread) {
    for (int round = 0; round < 20; round++) round_trip(cudaStreamPerThread, thread * 100 + round);
  });
  in_four_threads([=](int thread) { graph_memory(cudaStreamPerThread, results + thread); });
  CUDA_OK(cudaDeviceSynchronize());
  for (int i = 0; i < 4; i++) EXPECT_EQ(results[i], 20);
  return finish();
}
