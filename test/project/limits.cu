// Each limit gives a quick, clear refusal, with address space and processor time capped.
// UNSUPPORTED: sanitizer
// RUN: printf 'cells[%%d] = blockIdx.x;\n' {1..150} > %t.h
// RUN: %cusim-nvcc -I%root/test/include -DRACES='<%t.h>' %s -o %t
// DEFINE: %{capped} = prlimit --as=4000000000 --cpu=20 %t
#include "expect.cuh"

#include <string>
#include <vector>

// RUN: %{capped} memory
__global__ void touch(char *bytes, size_t last) { bytes[last] = 1; }

void exhaust_memory() {
  char *memory;
  for (size_t size : {size_t(1) << 40, ~size_t(0)}) {
    EXPECT_EQ(cudaMalloc(&memory, size), cudaErrorMemoryAllocation);
    EXPECT_EQ(cudaMallocManaged(&memory, size), cudaErrorMemoryAllocation);
    EXPECT_EQ(cudaMallocHost(&memory, size), cudaErrorMemoryAllocation);
  }
  constexpr size_t size = 256 << 20;
  std::vector<char *> held;
  while (cudaMalloc(&memory, size) == cudaSuccess) held.push_back(memory);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  EXPECT(!held.empty());
  for (char *one : held) CUDA_OK(cudaFree(one));

  // The error is not sticky, and what was freed can be had again, as often as is wished.
  for (int round = 0; round < 100; round++) {
    CUDA_OK(cudaMalloc(&memory, size));
    touch<<<1, 1>>>(memory, size - 1);
    CUDA_OK(cudaFree(memory));
  }
}

// RUN: %{capped} heap
__global__ void exhaust_heap() {
  EXPECT(!malloc(size_t(1) << 40));
  size_t total = 0;
  while (malloc(4096)) total += 4096;
  EXPECT(total > 0 && total <= 8 << 20);
}

// The heap has room here, and cusim has none.
// RUN: %status 125 %{capped} addresses 2>&1 | FileCheck %s --check-prefix=ADDRESSES
// ADDRESSES: limits.cu:[[@LINE+2]]:{{.*}}no room for another device allocation{{.*}} [limit]
__global__ void exhaust_addresses() {
  while (malloc(8 << 20)) {}
}

// RUN: %{capped} shallow
// RUN: %status 66 %{capped} deep 2>&1 | FileCheck %s --check-prefix=STACK
// STACK: limits.cu:{{.*}}[stack-overflow]
__device__ __noinline__ unsigned descend(unsigned depth) {
  return depth ? descend(depth - 1) * 3 + 1 : 0;
}

__global__ void recurse(unsigned depth) { EXPECT_EQ(descend(depth) % 3, 1); }

// RUN: %{capped} trickle > /dev/null
// RUN: %status 125 %{capped} flood 2>&1 > /dev/null | FileCheck %s --check-prefix=PRINTF
// PRINTF: limits.cu:[[@LINE+1]]:{{.*}}printf buffer [limit]
__global__ void print() { printf("%2000d\n", threadIdx.x); }

// A million racing accesses at one place are one finding, and 150 places are the first 100.
// RUN: %status 66 env CUSIM_OPTIONS=--check %{capped} race 2> %t.err
// RUN: test $(grep -c 'data-race]$' %t.err) -eq 1
// RUN: %status 66 env CUSIM_OPTIONS=--check %{capped} races 2> %t.err
// RUN: test $(grep -c 'data-race]$' %t.err) -eq 100
__global__ void race(unsigned *cells) { cells[threadIdx.x] = blockIdx.x; }

__global__ void races(unsigned *cells) {
#include RACES
}

// A kernel that never ends does not keep its program from ending.
// RUN: %{capped} exit
// RUN: %status 134 %{capped} abort
__global__ void forever(volatile int *started) {
  for (;;) *started = 1;
}

int main(int, char **argv) {
  std::string limit = argv[1];
  if (limit == "memory") exhaust_memory();
  if (limit == "heap") exhaust_heap<<<1, 1>>>();
  if (limit == "addresses") {
    CUDA_OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, size_t(6) << 30));
    exhaust_addresses<<<1, 1>>>();
  }
  if (limit == "shallow") recurse<<<4, 1024>>>(10);
  if (limit == "deep") recurse<<<64, 1024>>>(~0u);
  if (limit == "trickle") print<<<1, 100>>>();
  if (limit == "flood") print<<<1000, 1024>>>();
  if (limit == "races") races<<<2, 1>>>(managed<unsigned>(1024));
  if (limit == "race") race<<<1000, 1024>>>(managed<unsigned>(1024));
  if (limit == "exit" || limit == "abort") {
    volatile int *started;
    CUDA_OK(cudaMallocHost((int **)&started, sizeof(int)));
    *started = 0;
    forever<<<1, 1>>>(started);
    while (!*started) {}
    if (limit == "abort") abort();
    exit(0);
  }
  return finish();
}
