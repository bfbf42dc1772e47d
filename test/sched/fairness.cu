// Threads that poll under a lock never spin, since they keep changing memory. They must still let
// the one that they wait for take the lock: in another warp, or in a block that has yet to start.
// RUN: %conform %s --timeout 100
// RUN: %cusim-run --jobs 1 --timeout 100 %s
// RUN: %cusim-run --jobs 3 --timeout 100 %s

// With no producer they go on for ever, and a timeout says where they are.
// RUN: %status 124 %cusim-run --jobs 1 --timeout 1 %s -- alone 2>&1 | FileCheck %s
// CHECK: fairness.cu:{{[0-9]+}}:{{[0-9]+}}: error: timed out after 1 s with 0 of 1 blocks of poll
// CHECK: fairness.cu:{{[0-9]+}}:{{[0-9]+}}: note: thread ({{[0-9]+}},0,0) of block (0,0,0)
#include "expect.cuh"

struct Queue {
  int lock, items, served;
};

__device__ __forceinline__ void lock(int *word) {
  while (atomicCAS(word, 0, 1)) {
  }
  __threadfence();
}

__device__ __forceinline__ void unlock(int *word) {
  __threadfence();
  atomicExch(word, 0);
}

__device__ __noinline__ void lock_in_a_call(int *word) { lock(word); }

enum Style { PLAIN, CALLED, SLOW_SECTION, TRY_LOCK };

// One thread in every `spacing` takes part. The producer is the last of those in the grid.
template <Style style> __global__ void poll(Queue *queue, unsigned spacing, bool produces) {
  if (threadIdx.x % spacing) return;
  bool is_producer = produces && blockIdx.x == gridDim.x - 1 && threadIdx.x + spacing >= blockDim.x;
  for (bool done = false; !done;) {
    if (style == TRY_LOCK && atomicCAS(&queue->lock, 0, 1)) continue;
    if (style == TRY_LOCK) __threadfence();
    else if (style == CALLED) lock_in_a_call(&queue->lock);
    else lock(&queue->lock);
    int items = queue->items += is_producer;
#pragma unroll 1
    for (int i = 0; style == SLOW_SECTION && i < 31 * int(spacing) / 32; i++) items &= queue->items;
    done = items > 0;
    queue->served += done;
    unlock(&queue->lock);
  }
}

template <Style style> void try_shapes() {
  struct {
    unsigned blocks, threads, spacing;
  } shapes[] = {{2, 64, 32}, {2, 1, 1}, {1, 96, 32}, {1, 1024, 256}, {5, 512, 128}, {2, 4, 1}, {20, 64, 32}};
  for (auto shape : shapes) {
    Queue *queue = managed<Queue>();
    poll<style><<<shape.blocks, shape.threads>>>(queue, shape.spacing, true);
    CUDA_OK(cudaDeviceSynchronize());
    EXPECT_EQ(queue->items, 1);
    EXPECT_EQ(queue->served, int(shape.blocks * shape.threads / shape.spacing));
  }
}

int main(int count, char **) {
  if (count > 1) poll<PLAIN><<<1, 64>>>(managed<Queue>(), 32, false);
  CUDA_OK(cudaDeviceSynchronize());
  try_shapes<PLAIN>();
  try_shapes<CALLED>();
  try_shapes<SLOW_SECTION>();
  try_shapes<TRY_LOCK>();
  return finish();
}
