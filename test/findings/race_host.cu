// Races between host code and device work that it has not waited for.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

#include <fcntl.h>
#include <thread>
#include <unistd.h>

template <typename T> struct Pinned {
  T *cells;
  explicit Pinned(size_t count) { CUDA_OK(cudaMallocHost(&cells, count * sizeof(T))); }
  ~Pinned() { cudaFreeHost(cells); }
  operator T *() const { return cells; }
};

__global__ void twice(const int *in, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * in[i];
}

CASE(result_read_too_soon) {
  int *in = managed<int>(5000), *out = managed<int>(5000);
  in[4999] = 3;
  twice<<<50, 100>>>(in, out);
  EXPECT_EQ(in[4999], 3);
  if (fixed) cudaDeviceSynchronize();
  // CHECK: :[[@LINE+3]]:{{.*}} error: host code accesses byte 19996 of a managed allocation, which kernel twice in the default stream writes, with no synchronising call between [data-race]
  // CHECK: :[[@LINE-10]]:{{.*}} note: the write is here
  // CHECK: :[[@LINE-5]]:{{.*}} note: kernel twice is launched here
  int last = out[4999];
  EXPECT_EQ(last, 6);
}

__global__ void brighten(const char *in, char *out, unsigned untouched) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i != untouched) out[i] = in[i] + 1;
}

// The stamps of the first bytes are packed by the time that the kernel reaches the last.
CASE(bytes_used_too_soon) {
  const unsigned size = 1 << 20, untouched = 9000;
  char *in = managed<char>(size), *out = managed<char>(size);
  brighten<<<size / 256, 256>>>(in, out, untouched);
  out[untouched] = in[5001];
  if (fixed) cudaDeviceSynchronize();
  // CHECK: :[[@LINE+2]]:{{.*}} error: host code writes byte 5001 of {{.*}}, which kernel brighten {{.*}} reads
  // CHECK: :[[@LINE+2]]:{{.*}} error: host code accesses byte 6002 of {{.*}}, which kernel brighten {{.*}} writes
  in[5001] = 7;
  int value = out[6002];
  EXPECT_EQ(value, 1);
}

__global__ void count(int *cells) { atomicAdd(&cells[1], cells[0]); }

// In a small object each byte stands for itself.
CASE(small_object) {
  volatile int *cells = managed<int>(3);
  count<<<1, 32>>>((int *)cells);
  cells[2] = cells[0];
  count<<<1, 32>>>((int *)cells);
  if (fixed) cudaStreamSynchronize(nullptr);
  // CHECK: :[[@LINE+1]]:{{.*}} error: host code writes byte 0 of {{.*}}, which kernel count {{.*}} reads
  cells[0] = 1;
  count<<<1, 32>>>((int *)cells);
  if (fixed) cudaDeviceSynchronize();
  // CHECK: :[[@LINE+1]]:{{.*}} error: host code accesses byte 4 of {{.*}} atomically updates
  std::thread([=] { cells[2] = cells[1]; }).join();
  EXPECT_EQ(cells[2], 32);
}

// The halves share a page, which a system call must still be able to fill.
CASE(double_buffer) {
  const int half = 10000;
  Pinned<char> staging(2 * half);
  char *device = zeroed<char>(2 * half);
  cudaStream_t streams[2];
  for (auto &stream : streams) cudaStreamCreate(&stream);
  int zeros = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < 2; i++) {
    EXPECT_EQ(read(zeros, staging + i * half, half), half);
    cudaMemcpyAsync(device + i * half, staging + i * half, half, cudaMemcpyDefault, streams[i]);
  }
  close(zeros);
  cudaStreamSynchronize(streams[fixed ? 0 : 1]);
  // CHECK: :[[@LINE+1]]:{{.*}} error: host code writes byte 5 of a pinned allocation, which a copy in stream {{.*}} reads
  ((volatile char *)staging.cells)[5] = 1;
  for (auto &stream : streams) cudaStreamDestroy(stream);
}

CASE(copy_not_yet_made) {
  Pinned<int> result(1);
  cudaEvent_t done;
  cudaEventCreate(&done);
  cudaMemcpyAsync(result, zeroed(), sizeof(int), cudaMemcpyDeviceToHost);
  cudaEventRecord(done);
  while (fixed && cudaEventQuery(done) == cudaErrorNotReady) continue;
  // CHECK: :[[@LINE+1]]:{{.*}} error: host code accesses {{.*}}, which a copy in the default stream writes
  int value = result[0];
  EXPECT_EQ(value, 0);
  cudaEventDestroy(done);
}

// Objects that later work does not use stay watched, and a wait for one stream frees only its own.
CASE(many_buffers) {
  const int count = 40;
  int *results[count], *source = zeroed();
  cudaStream_t streams[count];
  for (int i = 0; i < count; i++) {
    cudaStreamCreate(&streams[i]);
    cudaMallocHost(&results[i], sizeof(int));
  }
  for (int i = 0; i < count; i++) cudaMemcpyAsync(results[i], source, sizeof(int), cudaMemcpyDefault, streams[i]);
  int sink = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < count; i++) {
    if (i == 25 && !fixed) continue;
    cudaStreamSynchronize(streams[i]);
    EXPECT_EQ(read(sink, results[i], sizeof(int)), sizeof(int));
  }
  close(sink);
  // CHECK: :[[@LINE+1]]:{{.*}} error: host code accesses {{.*}}, which a copy in stream {{.*}} writes
  int value = *results[25];
  EXPECT_EQ(value, 0);
  for (int i = 0; i < count; i++) cudaFreeHost(results[i]), cudaStreamDestroy(streams[i]);
}

__global__ void announce(int *data, volatile int *flag) {
  *data = 42;
  __threadfence_system();
  *flag = 1;
}

CASE(a_flag_orders_too) {
  Pinned<int> data(1), flag(1);
  *flag = 0;
  announce<<<1, 1>>>(data, flag);
  while (!*(volatile int *)flag.cells) continue;
  __sync_synchronize();
  EXPECT_EQ(data[0], 42);
}
