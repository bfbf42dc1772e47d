// Time and memory grow in step with the number of streams, buffers and graph nodes.
// UNSUPPORTED: sanitizer
// RUN: %cusim-nvcc -I%root/test/include %s -o %t
// RUN: for mode in --jobs=2 --check --seed=1; do for job in streams rounds legacy nodes edges forks; do \
// RUN:   env CUSIM_OPTIONS=$mode %python %S/Inputs/scales.py 3000 %t $job || exit; done; done
// RUN: for job in pinned awaited managed; do \
// RUN:   env CUSIM_OPTIONS=--check %python %S/Inputs/scales.py 1000 %t $job 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=cusim: || exit; done
// CHECK: KiB
#include "expect.cuh"

#include <string>
#include <vector>

__global__ void count(int *total) { atomicAdd(total, 1); }

// Its fence makes the race check pass on all that the launch follows.
__global__ void publish(int *total) {
  __threadfence();
  atomicAdd(total, 1);
}

static int size, *total;

static std::vector<cudaStream_t> make_streams() {
  std::vector<cudaStream_t> streams(size);
  for (cudaStream_t &stream : streams) CUDA_OK(cudaStreamCreate(&stream));
  return streams;
}

static void expect_total(int expected) {
  int seen = 0;
  CUDA_OK(cudaMemcpy(&seen, total, sizeof seen, cudaMemcpyDeviceToHost));
  EXPECT_EQ(seen, expected);
}

static void use_streams(std::string job) {
  std::vector<cudaStream_t> streams = make_streams();
  int rounds = job == "rounds" ? 3 : 1;
  for (int round = 0; round < rounds; round++) {
    for (cudaStream_t stream : streams) (round ? publish : count)<<<1, 1, 0, stream>>>(total);
    expect_total(size * (round + 1));
  }
  for (int i = 0; job == "legacy" && i < size; i++) expect_total(size);
  for (cudaStream_t stream : streams) CUDA_OK(cudaStreamDestroy(stream));
}

static void use_buffers(std::string job) {
  std::vector<int *> buffers(size);
  std::vector<cudaStream_t> streams = job == "awaited" ? make_streams() : std::vector<cudaStream_t>(size);
  for (int *&buffer : buffers)
    CUDA_OK(job == "managed" ? cudaMallocManaged(&buffer, 4) : cudaMallocHost(&buffer, 4));
  for (int i = 0; i < size; i++) {
    *buffers[i] = -1;
    if (job == "managed") count<<<1, 1>>>(buffers[i]);
    else CUDA_OK(cudaMemcpyAsync(buffers[i], total, 4, cudaMemcpyDeviceToHost, streams[i]));
  }
  for (int i = 0; i < size; i++) {
    CUDA_OK(cudaStreamSynchronize(streams[i]));
    EXPECT_EQ(*buffers[i], 0);
  }
  for (int *buffer : buffers) CUDA_OK(job == "managed" ? cudaFree(buffer) : cudaFreeHost(buffer));
}

static cudaGraph_t capture_forks() {
  cudaStream_t origin;
  cudaEvent_t event;
  cudaGraph_t graph;
  CUDA_OK(cudaStreamCreate(&origin));
  CUDA_OK(cudaEventCreate(&event));
  std::vector<cudaStream_t> streams = make_streams();
  CUDA_OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  CUDA_OK(cudaEventRecord(event, origin));
  for (cudaStream_t stream : streams) CUDA_OK(cudaStreamWaitEvent(stream, event));
  for (cudaStream_t stream : streams) {
    count<<<1, 1, 0, stream>>>(total);
    CUDA_OK(cudaEventRecord(event, stream));
    CUDA_OK(cudaStreamWaitEvent(origin, event));
  }
  CUDA_OK(cudaStreamEndCapture(origin, &graph));
  return graph;
}

static void use_graph(std::string job) {
  cudaGraph_t graph;
  std::vector<cudaGraphNode_t> nodes(job == "forks" ? 0 : size);
  void *arguments[] = {&total};
  cudaKernelNodeParams parameters = {(void *)count, 1, 1, 0, arguments};
  if (job == "forks") graph = capture_forks();
  else CUDA_OK(cudaGraphCreate(&graph, 0));
  for (cudaGraphNode_t &node : nodes) CUDA_OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  if (job == "edges") {
    cudaGraphNode_t at_once, one_by_one;
    CUDA_OK(cudaGraphAddEmptyNode(&one_by_one, graph, nullptr, 0));
    for (int i = 0; i < size / 2; i++) CUDA_OK(cudaGraphAddDependencies(graph, &nodes[i], &one_by_one, nullptr, 1));
    CUDA_OK(cudaGraphAddEmptyNode(&at_once, graph, nodes.data(), size));
  }
  cudaGraphExec_t exec;
  CUDA_OK(cudaGraphInstantiate(&exec, graph));
  CUDA_OK(cudaGraphLaunch(exec, nullptr));
  for (cudaGraphNode_t node : nodes) CUDA_OK(cudaGraphExecKernelNodeSetParams(exec, node, &parameters));
  CUDA_OK(cudaGraphLaunch(exec, nullptr));
  expect_total(2 * size);
  CUDA_OK(cudaGraphExecDestroy(exec));
  CUDA_OK(cudaGraphDestroy(graph));
}

int main(int, char **words) {
  std::string job = words[1];
  size = atoi(words[2]);
  CUDA_OK(cudaMalloc(&total, sizeof *total));
  CUDA_OK(cudaMemset(total, 0, sizeof *total));
  if (job == "streams" || job == "rounds" || job == "legacy") use_streams(job);
  else if (job == "nodes" || job == "edges" || job == "forks") use_graph(job);
  else use_buffers(job);
  CUDA_OK(cudaFree(total));
  return finish();
}
