// The block that finds the queue full returns with the lock held, and the next block spins for ever.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 2 queued
#include <cstdio>

constexpr int CAPACITY = 2;

struct Queue {
  int lock;
  int size;
  int items[CAPACITY];
};

__global__ void enqueue_block_id(Queue *q, bool fixed) {
  if (threadIdx.x != 0) return;
  // CHECK: deadlock_lock_kept.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [deadlock]
  while (atomicCAS(&q->lock, 0, 1) != 0) {}
  __threadfence();
  int size = q->size;
  if (size == CAPACITY && !fixed) return;
  if (size < CAPACITY) {
    q->items[size] = blockIdx.x;
    q->size = size + 1;
  }
  __threadfence();
  atomicExch(&q->lock, 0);
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  Queue host = {};
  Queue *q;
  cudaMalloc(&q, sizeof host);
  cudaMemcpy(q, &host, sizeof host, cudaMemcpyHostToDevice);
  enqueue_block_id<<<CAPACITY + 2, 32>>>(q, fixed);
  cudaMemcpy(&host, q, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d queued\n", host.size);
  cudaFree(q);
  return 0;
}
