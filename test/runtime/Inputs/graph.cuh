// Shorthands for tests that build graphs.
#pragma once

#include "error.cuh"

static cudaGraph_t new_graph() {
  cudaGraph_t graph;
  CUDA_OK(cudaGraphCreate(&graph, 0));
  return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable;
  CUDA_OK(cudaGraphInstantiateWithFlags(&executable, graph, flags));
  return executable;
}

static void run(cudaGraphExec_t executable) {
  CUDA_OK(cudaGraphLaunch(executable, 0));
  CUDA_OK(cudaStreamSynchronize(0));
}

static void run(cudaGraph_t graph) {
  cudaGraphExec_t executable = instantiate(graph);
  run(executable);
  CUDA_OK(cudaGraphExecDestroy(executable));
}

static __global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

static cudaGraphNode_t add_append(cudaGraph_t graph, int *number, int digit,
                                  cudaGraphNode_t after = nullptr) {
  void *arguments[] = {&number, &digit};
  cudaKernelNodeParams kernel = {(void *)append, 1, 1, 0, arguments, nullptr};
  cudaGraphNode_t node;
  CUDA_OK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &kernel));
  return node;
}
