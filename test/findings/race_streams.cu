// Races between kernels and copies on streams that nothing orders.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
// RUN: for seed in 1 2 3; do %cusim-run --check --seed $seed %s -- fixed 2>&1 | count 0 || exit; done
#include "Inputs/cases.cuh"
#include "Inputs/streams.cuh"

__global__ void fill(int *cells) { cells[threadIdx.x] = threadIdx.x + 1; }

// CHECK: :[[@LINE+1]]:{{.*}} error: kernel twice in stream {{.*}} reads {{.*}}, which kernel fill in stream {{.*}} writes with nothing to order the two streams
__global__ void twice(const int *in, int *out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

CASE(two_kernels) {
  Stream first, second, third;
  int *cells = zeroed(32), *out = zeroed(32);
  // CHECK: :[[@LINE+1]]:{{.*}} note: kernel fill is launched here
  fill<<<1, 32, 0, first>>>(cells);
  if (fixed) follow(third, first);
  follow(second, third);
  // CHECK: :[[@LINE+1]]:{{.*}} note: kernel twice is launched here
  twice<<<1, 32, 0, second>>>(cells, out);
}

CASE(copy_out_too_soon) {
  Stream first, second;
  int *cells = zeroed(32), *host;
  cudaMallocHost(&host, 128);
  fill<<<1, 32, 0, first>>>(cells);
  if (fixed) cudaStreamSynchronize(first);
  // CHECK: :[[@LINE+1]]:{{.*}} error: a copy in stream {{.*}} reads {{.*}}, which kernel fill
  cudaMemcpyAsync(host, cells, 128, cudaMemcpyDeviceToHost, second);
  cudaDeviceSynchronize();
  cudaFreeHost(host);
}

// CHECK: :[[@LINE+1]]:{{.*}} error: kernel tally in stream {{.*}} atomically updates {{.*}}, which a memset in the default stream writes
__global__ void tally(int *count) { atomicAdd(count, 1); }

// Only a blocking stream waits for the default one.
CASE(non_blocking_stream) {
  Stream stream(fixed ? cudaStreamDefault : cudaStreamNonBlocking);
  int *count = zeroed(4096);
  // CHECK: :[[@LINE+1]]:{{.*}} note: the write is here
  cudaMemsetAsync(count, 0, 4096 * sizeof(int));
  tally<<<1, 32, 0, stream>>>(count + 2000);
}

CASE(overlapping_copies) {
  Stream first, second;
  char *from = zeroed<char>(10000), *to = zeroed<char>(10000);
  cudaMemcpyAsync(to, from, 5001, cudaMemcpyDeviceToDevice, first);
  size_t start = fixed ? 5001 : 5000;
  // CHECK: :[[@LINE+1]]:{{.*}} error: a copy in stream {{.*}} writes byte 5000 of {{.*}} also writes
  cudaMemcpyAsync(to + start, from, 10000 - start, cudaMemcpyDeviceToDevice, second);
}

CASE(atomics_and_reads_need_no_order) {
  Stream first, second;
  int *cells = zeroed(96), *count = zeroed();
  for (int i = 0; i < 2; i++) {
    tally<<<1, 32, 0, i ? first : second>>>(count);
    twice<<<1, 32, 0, i ? first : second>>>(cells, cells + 32 + 32 * i);
  }
}

__global__ void raise_flag(int *flag, bool fixed) {
  if (fixed) __threadfence();
  atomicExch(flag, 1);
}

__global__ void await_flag(int *cells, int *flag) {
  while (!atomicAdd(flag, 0)) continue;
  __threadfence();
  // CHECK: :[[@LINE+1]]:{{.*}} error: kernel await_flag
  EXPECT_EQ(cells[5], 6);
}

// A release covers the earlier kernels of its stream, and an acquire the later ones.
CASE(flag_between_streams) {
  Stream first, second;
  int *cells = zeroed(32), *flag = zeroed(), *out = zeroed(32);
  fill<<<1, 32, 0, first>>>(cells);
  raise_flag<<<1, 1, 0, first>>>(flag, fixed);
  await_flag<<<1, 1, 0, second>>>(cells, flag);
  twice<<<1, 32, 0, second>>>(cells, out);
}
