// Managed and pinned memory that nothing has written gets a warning, and still reads as zero.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check=init %s 2>%t.alone
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t.alone
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

static int *fresh_managed(size_t count) {
  int *buffer = nullptr;
  CUDA_OK(cudaMallocManaged(&buffer, count * sizeof(int)));
  cases::buffers.push_back(buffer);
  return buffer;
}

__global__ void histogram(int *bins) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (0,0,0) stores a result computed with an uninitialised value from bins[0] [uninitialized]
  bins[threadIdx.x] += 1;
}
CASE(accumulator) {
  int *bins = fresh_managed(32);
  for (int i = 0; fixed && i < 32; i++) bins[i] = 0;
  histogram<<<1, 32>>>(bins);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(bins[5], 1);
}

// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} atomically updates an uninitialised value
__global__ void tally(int *count) { atomicAdd(count, 1); }
CASE(pinned_counter) {
  int *count;
  CUDA_OK(cudaHostAlloc(&count, sizeof *count, cudaHostAllocMapped));
  if (fixed) CUDA_OK(cudaMemset(count, 0, sizeof *count));
  tally<<<2, 32>>>(count);
  CUDA_OK(cudaDeviceSynchronize());
  CUDA_OK(cudaFreeHost(count));
}

__global__ void count_zeros(const int *items, int *count) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} branches on an uninitialised value from items[16384]
  if (!items[blockIdx.x * blockDim.x + threadIdx.x]) atomicAdd(count, 1);
}
CASE(short_memset) {
  enum { COUNT = 65536 };
  int *items = fresh_managed(COUNT);
  memset(items, 0, fixed ? COUNT * sizeof *items : COUNT);
  count_zeros<<<COUNT / 256, 256>>>(items, zeroed());
}

// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} from byte 0 of a pinned
__global__ void twice(int *items) { items[threadIdx.x] *= 2; }
CASE(staging_buffer) {
  int *staged, *items = unwritten(32);
  CUDA_OK(cudaMallocHost(&staged, 32 * sizeof *staged));
  if (fixed) memset(staged, 0, 32 * sizeof *staged);
  CUDA_OK(cudaMemcpy(items, staged, 32 * sizeof *staged, cudaMemcpyHostToDevice));
  twice<<<1, 32>>>(items);
  CUDA_OK(cudaDeviceSynchronize());
  CUDA_OK(cudaFreeHost(staged));
}

// None of what follows uses an unwritten value.
__global__ void expect_zero(const int *item) { EXPECT_EQ(*item, 0); }
__global__ void set_zero(int *item) { *item = 0; }
__global__ void move_item(int *to, const int *from) { *to = *from; }

CASE(ways_to_write) {
  enum { APART = 16384 };
  int *items = fresh_managed(5 * APART), zero = 0, file = open("/dev/zero", O_RDONLY);
  EXPECT_EQ(read(file, items, sizeof *items), sizeof *items);
  close(file);
  std::thread([=] { items[APART] = 0; }).join();
  CUDA_OK(cudaMemcpy(items + 2 * APART, &zero, sizeof zero, cudaMemcpyDefault));
  set_zero<<<1, 1>>>(items + 3 * APART);
  CUDA_OK(cudaDeviceSynchronize());
  items[3 * APART + 1] = 0;
  CUDA_OK(cudaLaunchHostFunc(0, [](void *item) { *(int *)item = 0; }, items + 4 * APART));
  for (int i = 0; i < 5; i++) expect_zero<<<1, 1>>>(items + i * APART);
  expect_zero<<<1, 1>>>(items + 3 * APART + 1);
}

__global__ void await_item(volatile int *flags, int *items, int index) {
  items[0] = 1;
  __threadfence_system();
  flags[0] = 1;
  while (!flags[1]) {
  }
  __threadfence_system();
  EXPECT_EQ(items[index], 0);
}
CASE(written_while_the_kernel_runs) {
  enum { INDEX = 16384 };
  volatile int *flags = managed<int>(2);
  int *items = fresh_managed(INDEX + 1);
  await_item<<<1, 1>>>(flags, items, INDEX);
  while (!__atomic_load_n(flags, __ATOMIC_ACQUIRE)) {
  }
  items[INDEX] = 0;
  __atomic_store_n(flags + 1, 1, __ATOMIC_RELEASE);
}

CASE(registered_pages_hold_zeros) {
  void *zeros = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CUDA_OK(cudaHostRegister(zeros, 4096, cudaHostRegisterMapped));
  expect_zero<<<1, 1>>>((int *)zeros);
  CUDA_OK(cudaDeviceSynchronize());
  CUDA_OK(cudaHostUnregister(zeros));
}

CASE(only_moved_about) {
  int *items = unwritten(64), host[64];
  CUDA_OK(cudaMemcpy(items, fresh_managed(64), sizeof host, cudaMemcpyDefault));
  CUDA_OK(cudaMemcpy(host, items, sizeof host, cudaMemcpyDefault));
  CUDA_OK(cudaMemcpy(host, fresh_managed(64), sizeof host, cudaMemcpyDefault));
  move_item<<<1, 1>>>(fresh_managed(1), fresh_managed(1));
}
