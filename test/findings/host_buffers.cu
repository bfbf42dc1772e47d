// The host's own memory ends before a copy in a graph or a batch is done with it.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
// RUN: for seed in 1 2 3; do %cusim-run --check --seed $seed %s -- fixed 2>&1 | count 0 || exit; done
// The same where the loader has sealed the program's table of calls.
// RUN: %status 66 %cusim-run --check -O2 -Xlinker -z,now %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// A sanitizer would stop at the first copy that reads freed memory.
// UNSUPPORTED: sanitizer
#include "Inputs/cases.cuh"
#include "Inputs/streams.cuh"

CASE(freed_before_the_launch) {
  Stream stream;
  int *cells = zeroed(8), *values = new int[16]();
  Captured graph(stream, [&] {
    // CHECK: :[[@LINE+1]]:{{.*}} error: a copy in a graph reads host memory that is freed before the copy runs [use-after-free]
    cudaMemcpyAsync(cells, values + 8, 32, cudaMemcpyHostToDevice, stream);
  });
  // CHECK: :[[@LINE+1]]:{{.*}} note: the memory is freed here
  if (!fixed) delete[] values;
  graph.run(stream);
  if (fixed) delete[] values;
}

CASE(destination_freed_before_the_wait) {
  Stream stream;
  void *cells = zeroed(8), *results = malloc(32);
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t exec;
  cudaGraphCreate(&graph, 0);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a copy in a graph writes host memory that is freed before the host has waited
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, results, cells, 32, cudaMemcpyDeviceToHost);
  cudaGraphInstantiate(&exec, graph);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(exec, stream);
  cudaGraphExecDestroy(exec);
  if (fixed) cudaStreamSynchronize(stream);
  free(results);
}

CASE(moved_by_realloc) {
  Stream stream;
  void *cells = zeroed(8), *values = calloc(1, 32);
  if (fixed) values = realloc(values, 1 << 26);
  Captured graph(stream, [&] {
    // CHECK: :[[@LINE+1]]:{{.*}} error: a copy in a graph reads host memory that is freed
    cudaMemcpyAsync(cells, values, 32, cudaMemcpyHostToDevice, stream);
  });
  if (!fixed) values = realloc(values, 1 << 26);
  graph.run(stream);
  free(values);
}

__noinline__ static void set_count(int *cells, const int *kept, cudaStream_t stream) {
  int count = 3;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a copy in a graph reads a local variable, whose function returns before the copy runs [use-after-scope]
  cudaMemcpyAsync(cells, kept ? kept : &count, sizeof count, cudaMemcpyHostToDevice, stream);
}

CASE(local_of_a_function_that_returned) {
  Stream stream;
  int *cells = zeroed(), count = 3;
  Captured graph(stream, [&] { set_count(cells, fixed ? &count : nullptr, stream); });
  graph.run(stream);
}

#define UPLOAD(cells, values, order, stream)                                                       \
  do {                                                                                             \
    void *to = cells;                                                                              \
    const void *from = values;                                                                     \
    size_t bytes = 32, first = 0;                                                                  \
    cudaMemcpyAttributes how = {order};                                                            \
    CUDA_OK(cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &how, &first, 1, stream));                 \
  } while (0)

CASE(batch_source_freed) {
  Stream stream;
  std::vector<int> values(8, 5);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a copy in a batch reads host memory that is freed
  UPLOAD(zeroed(8), values.data(), cudaMemcpySrcAccessOrderAny, stream);
  if (fixed) cudaStreamSynchronize(stream);
}

__noinline__ static void upload_local(cudaMemcpySrcAccessOrder order, cudaStream_t stream) {
  int values[8] = {};
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a copy in a batch reads a local variable
  UPLOAD(zeroed(8), values, order, stream);
}

CASE(batch_source_is_local) {
  Stream stream;
  upload_local(fixed ? cudaMemcpySrcAccessOrderDuringApiCall : cudaMemcpySrcAccessOrderStream,
               stream);
}

CASE(batch_source_is_reused) {
  Stream stream;
  std::vector<int> values(8);
  for (int round = 0; round < 2; round++) {
    values[7] = round;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: a copy in a batch reads host memory that changes before {{.*}} [data-race]
    UPLOAD(zeroed(8), values.data(), cudaMemcpySrcAccessOrderStream, stream);
    if (fixed) cudaStreamSynchronize(stream);
  }
  cudaStreamSynchronize(stream);
}

CASE(graph_source_is_reused) {
  Stream stream;
  int *cells = zeroed(), step = 0;
  Captured graph(stream, [&] {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: a copy in a graph reads host memory that changes
    cudaMemcpyAsync(cells, &step, sizeof step, cudaMemcpyHostToDevice, stream);
  });
  for (step = 1; step < 3; step++) {
    cudaGraphLaunch(graph.exec, stream);
    if (fixed) cudaStreamSynchronize(stream);
  }
  cudaStreamSynchronize(stream);
}

// The graph itself fills the buffer, and then reads it, each time.
CASE(graph_writes_its_own_source) {
  Stream stream;
  int *cells = zeroed(2), relay = 0;
  Captured graph(stream, [&] {
    cudaMemcpyAsync(cells, &relay, sizeof relay, cudaMemcpyHostToDevice, stream);
    cudaMemsetAsync(cells + 1, 1, sizeof relay, stream);
    cudaMemcpyAsync(&relay, cells + 1, sizeof relay, cudaMemcpyDeviceToHost, stream);
  });
  for (int i = 0; i < 3; i++) cudaGraphLaunch(graph.exec, stream);
  cudaStreamSynchronize(stream);
}

CASE(callback_frees_the_source) {
  Stream stream;
  void *values = calloc(1, 32);
  UPLOAD(zeroed(8), values, cudaMemcpySrcAccessOrderStream, stream);
  cudaLaunchHostFunc(stream, [](void *memory) { free(memory); }, values);
}

CASE(node_is_given_new_memory) {
  Stream stream;
  int *cells = zeroed(8);
  std::vector<int> values(8, 1);
  Captured graph(stream, [&] {
    cudaMemcpyAsync(cells, values.data(), 32, cudaMemcpyHostToDevice, stream);
  });
  graph.run(stream);
  values = std::vector<int>(8, 2);
  cudaGraphNode_t node;
  size_t count = 1;
  cudaGraphGetNodes(graph.graph, &node, &count);
  cudaGraphExecMemcpyNodeSetParams1D(graph.exec, node, cells, values.data(), 32,
                                     cudaMemcpyHostToDevice);
  graph.run(stream);
}

// Outside a graph, a copy has read pageable memory by the time that it returns.
CASE(plain_asynchronous_copy) {
  Stream stream;
  std::vector<int> values(8, 1);
  cudaMemcpyAsync(zeroed(8), values.data(), 32, cudaMemcpyHostToDevice, stream);
}

CASE(pinned_source_freed) {
  Stream stream;
  int *cells = zeroed(8), *values;
  cudaMallocHost(&values, 32);
  memset(values, 0, 32);
  Captured graph(stream, [&] {
    // CHECK: :[[@LINE+1]]:{{.*}} error: a copy reads a 32-byte pinned allocation, which was freed
    cudaMemcpyAsync(cells, values, 32, cudaMemcpyHostToDevice, stream);
  });
  if (!fixed) cudaFreeHost(values);
  graph.run(stream);
  if (fixed) cudaFreeHost(values);
}
