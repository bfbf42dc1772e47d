// Running out of memory is an error code, after which the program can go on; also under a cap on
// address space. A sanitizer's own reservations do not fit under one.
// UNSUPPORTED: sanitizer, through-nvcc
// RUN: %cusim-nvcc -I%root/test/include %s -o %t
// RUN: %t 2>&1 | count 0
// RUN: sh -c 'ulimit -v 1000000; exec %t capped' 2>&1 | count 0
#include "expect.cuh"

#include <unistd.h>
#include <vector>

__global__ void store(char *where) { *where = 1; }

template <typename Allocate> static void exhaust(size_t size, Allocate allocate) {
  std::vector<char *> held;
  char *memory;
  cudaError_t error;
  while (!(error = allocate(&memory, size))) held.push_back(memory);
  EXPECT_EQ(error, cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  EXPECT(!held.empty());
  store<<<1, 1>>>(held.back());
  CUDA_OK(cudaDeviceSynchronize());
  for (char *each : held) CUDA_OK(cudaFree(each));
}

int main(int count, char **) {
  // Graph memory keeps its address between launches, while all others are used up.
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  char *scratch;
  CUDA_OK(cudaStreamCreate(&stream));
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA_OK(cudaMallocAsync(&scratch, 1, stream));
  store<<<1, 1, 0, stream>>>(scratch);
  CUDA_OK(cudaFreeAsync(scratch, stream));
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaGraphInstantiate(&executable, graph));

  // Copies that queue behind a slow callback cannot all keep their source.
  std::vector<char> source(32 << 20, 1);
  char *target;
  CUDA_OK(cudaMalloc(&target, source.size()));
  for (int i = 0; count > 1 && i < 32; i++) {
    if (!i) CUDA_OK(cudaLaunchHostFunc(stream, [](void *) { sleep(1); }, nullptr));
    CUDA_OK(cudaMemcpyAsync(target, source.data(), source.size(), cudaMemcpyDefault, stream));
  }
  CUDA_OK(cudaFree(target));

  exhaust(32 << 20, [](char **memory, size_t size) { return cudaMalloc(memory, size); });
  // The second round needs the addresses that the first has freed.
  for (size_t size : {64 << 10, 32 << 20})
    if (count > 1)
      exhaust(size, [](char **memory, size_t size) { return cudaMallocManaged(memory, size); });
  exhaust(count > 1 ? 1 << 10 : 1 << 30, [=](char **memory, size_t size) {
    cudaError_t error = cudaMalloc(memory, size);
    EXPECT(error || scratch < *memory || scratch >= *memory + size);
    return error;
  });
  CUDA_OK(cudaGraphLaunch(executable, stream));
  return finish();
}
