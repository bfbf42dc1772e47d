// Memory that comes and goes in a stream's order, and uses of it that do not keep to that order.
// RUN: %status 66 %cusim-run --check %s -lcuda 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --check=memory %s -lcuda 2>&1 | diff - %t
// RUN: %conform %s -lcuda -- fixed
// RUN: for seed in 1 2 3; do %cusim-run --check --seed $seed %s -lcuda -- fixed 2>&1 | count 0 || exit; done
#include "Inputs/cases.cuh"
#include "Inputs/streams.cuh"

#include <atomic>
#include <cuda.h>

static int *allocated_in(cudaStream_t stream) {
  int *cells = nullptr;
  CUDA_OK(cudaMallocAsync(&cells, 128, stream));
  return cells;
}

// CHECK: :[[@LINE+1]]:{{.*}} warning: kernel early in stream {{.*}} writes a 128-byte {{.*}} after its allocation in stream {{.*}} [use-before-allocation]
__global__ void early(int *cells) { cells[threadIdx.x] = 1; }
__global__ void fill(int *cells) { cells[threadIdx.x] = 1; }

CASE(kernel_before_allocation) {
  Stream own, user;
  int *cells = allocated_in(own);
  if (fixed) follow(user, own);
  // CHECK: :[[@LINE+1]]:{{.*}} note: kernel early is launched here
  early<<<1, 32, 0, user>>>(cells);
  // One allocation gives one finding.
  fill<<<1, 32, 0, user>>>(cells);
  cudaFreeAsync(cells, user);
}

CASE(event_recorded_too_soon) {
  Stream own, user;
  cudaMemPool_t pool;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  CUdeviceptr cells;
  follow(user, own);
  cuMemAllocFromPoolAsync(&cells, 128, pool, own);
  if (fixed) follow(user, own);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a memset in stream {{.*}} [use-before-allocation]
  cuMemsetD32Async(cells, 0, 32, user);
  cuMemFreeAsync(cells, user);
}

CASE(default_stream_orders_only_blocking_ones) {
  Stream user(fixed ? cudaStreamDefault : cudaStreamNonBlocking);
  int *cells = allocated_in(0);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a 128-byte {{.*}} is freed in stream {{.*}} [use-before-allocation]
  cudaFreeAsync(cells, user);
}

CASE(free_before_one_of_two_uses) {
  Stream own, first, second;
  int *cells = allocated_in(own), *out = zeroed(64);
  fill<<<1, 32, 0, own>>>(cells);
  cudaStreamSynchronize(own);
  cudaMemcpyAsync(out, cells, 128, cudaMemcpyDeviceToDevice, first);
  cudaMemcpyAsync(out + 32, cells, 128, cudaMemcpyDeviceToDevice, second);
  if (fixed) follow(own, first);
  follow(own, second);
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} but a copy in stream {{.*}} reads it, {{.*}} [use-after-free]
  // CHECK: :[[@LINE-5]]:{{.*}} note: the read is here
  cudaFreeAsync(cells, own);
}

CASE(ordinary_memory_freed_in_another_stream) {
  Stream user, other;
  int *cells;
  cudaMalloc(&cells, 128);
  fill<<<1, 32, 0, user>>>(cells);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} but kernel fill in stream {{.*}} writes it
  cudaFreeAsync(cells, fixed ? user : other);
}

CASE(host_frees_without_waiting) {
  Stream stream;
  int *cells = allocated_in(stream);
  fill<<<1, 32, 0, stream>>>(cells);
  if (fixed) cudaStreamSynchronize(stream);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} is freed by the host, but kernel fill
  cudaFree(cells);
}

static void add_memory_nodes(cudaGraph_t graph, bool after_allocation, bool before_free) {
  cudaMemAllocNodeParams memory = {};
  memory.poolProps.allocType = cudaMemAllocationTypePinned;
  memory.poolProps.location = {cudaMemLocationTypeDevice, 0};
  memory.bytesize = 128;
  cudaGraphNode_t nodes[3];
  cudaGraphAddMemAllocNode(&nodes[0], graph, nullptr, 0, &memory);
  cudaMemsetParams zeros = {memory.dptr, 0, 0, 4, 32, 1};
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a memset {{.*}} after its allocation in a graph
  cudaGraphAddMemsetNode(&nodes[1], graph, nodes, after_allocation, &zeros);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} but a memset {{.*}} [use-after-free]
  cudaGraphAddMemFreeNode(&nodes[2], graph, nodes, 1 + before_free, memory.dptr);
}

CASE(graph_lacks_an_edge) {
  for (bool lacks_first : {true, false}) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphCreate(&graph, 0);
    add_memory_nodes(graph, fixed || !lacks_first, fixed || lacks_first);
    cudaGraphInstantiate(&exec, graph);
    for (int i = 0; i < 2; i++) cudaGraphLaunch(exec, 0);
    cudaGraphExecDestroy(exec);
    cudaGraphDestroy(graph);
  }
}

constexpr int LARGE = 1 << 15;

// CHECK: :[[@LINE+1]]:{{.*}} warning: kernel peek in stream {{.*}} which a copy in the default stream may still be writing [data-race]
__global__ void peek(const int *in, int *out) { *out = *in; }

CASE(large_pageable_copy) {
  Stream stream(cudaStreamNonBlocking);
  std::vector<int> values(LARGE, 7);
  int *cells = zeroed(LARGE), *out = zeroed();
  // CHECK: :[[@LINE+1]]:{{.*}} note: the copy is here
  cudaMemcpy(cells, values.data(), LARGE * sizeof(int), cudaMemcpyHostToDevice);
  cudaStreamSynchronize(fixed ? 0 : stream.handle);
  peek<<<1, 1, 0, stream>>>(cells + LARGE - 1, out);
}

__global__ void move(const int *in, int *out) { *out = *in; }

CASE(copies_that_need_no_wait) {
  Stream stream(cudaStreamNonBlocking), blocking;
  std::vector<int> values(LARGE, 7);
  int *cells = zeroed(2 * LARGE), *small = zeroed(32), *out = zeroed(2), *pinned;
  cudaMallocHost(&pinned, LARGE * sizeof(int));
  memcpy(pinned, values.data(), LARGE * sizeof(int));
  auto upload = [&](int *to, const int *from, size_t count) {
    cudaDeviceSynchronize();
    cudaMemcpy(to, from, count * sizeof(int), cudaMemcpyHostToDevice);
  };
  upload(small, values.data(), 32);
  move<<<1, 1, 0, stream>>>(small, out);
  upload(cells, pinned, LARGE);
  move<<<1, 1, 0, stream>>>(cells, out);
  upload(cells, values.data(), LARGE);
  move<<<1, 1, 0, stream>>>(cells + LARGE, out);
  move<<<1, 1, 0, blocking>>>(cells, out + 1);
  // The next synchronous copy waits for the stream first.
  cudaMemcpy(small, values.data(), 4, cudaMemcpyHostToDevice);
  move<<<1, 1, 0, stream>>>(cells, out);
  cudaDeviceSynchronize();
  cudaMemcpy2D(cells, 1024, values.data(), 512, 512, 256, cudaMemcpyHostToDevice);
  move<<<1, 1, 0, stream>>>(cells + 256 + 128, out);
  cudaFreeHost(pinned);
}

// Nothing promises it, but the bytes are long there. A seed may yet put them off.
CASE(host_has_since_waited_for_other_work) {
  Stream stream(cudaStreamNonBlocking);
  std::vector<int> values(LARGE, 7);
  int *cells = zeroed(LARGE), *out = zeroed(32);
  cudaMemcpy(cells, values.data(), LARGE * sizeof(int), cudaMemcpyHostToDevice);
  fill<<<1, 32, 0, stream>>>(out);
  cudaStreamSynchronize(fixed ? 0 : stream.handle);
  move<<<1, 1, 0, stream>>>(cells, out);
}

CASE(callback_tells_the_host) {
  Stream user, other;
  int *cells = allocated_in(user);
  std::atomic<bool> done{false};
  fill<<<1, 32, 0, user>>>(cells);
  cudaLaunchHostFunc(user, [](void *flag) { *static_cast<std::atomic<bool> *>(flag) = true; }, &done);
  while (!done) cudaStreamQuery(other);
  cudaFreeAsync(cells, other);
}

__global__ void tell_host(volatile int *flag) {
  __threadfence_system();
  *flag = 1;
}

CASE(kernel_tells_the_host) {
  Stream user, other;
  int *cells = allocated_in(user), *flag;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  fill<<<1, 32, 0, user>>>(cells);
  tell_host<<<1, 1, 0, user>>>(flag);
  while (!*(volatile int *)flag) cudaStreamQuery(other);
  cudaFreeAsync(cells, other);
  cudaFreeHost(flag);
}
