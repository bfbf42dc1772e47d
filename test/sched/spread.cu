// Checks and profiles use several workers, and give what one worker would. In the tests,
// rounds are eight blocks long and begin at the second block.
// RUN: rm -rf %t && mkdir %t && cd %t && %cusim-nvcc -I%root/test/include %s -o program
// DEFINE: %{one} = env CUSIM_OPTIONS="--jobs 1 $options" ./program
// DEFINE: %{three} = env CUSIM_OPTIONS="--jobs 3 $options" ./program
//
// RUN: for options in --check=all --profile; do \
// RUN:   %{one} > one.txt 2>&1 && %{three} > three.txt 2>&1 && diff one.txt three.txt || exit; \
// RUN:   env CUSIM_VERBOSE=1 %{three} 2>&1 | FileCheck %s || exit; done
// RUN: options=--check=all; %{three} 2>&1 | FileCheck %s --check-prefix=PRINTS --implicit-check-not=cusim
// PRINTS: block 20 sees 20
// RUN: options=--check; env CUSIM_VERBOSE=1 %{three} 2>&1 | FileCheck %s --check-prefix=BYTES
//
// RUN: options='--check --keep-going'; for fault in race bounds unwritten later shared; do \
// RUN:   %status 66 %{one} $fault > one.txt 2>&1 && FileCheck %s --check-prefix=$fault < one.txt || exit; \
// RUN:   for run in 1 2 3 4 5; do \
// RUN:     %status 66 %racy %{three} $fault > three.txt 2>&1 && diff one.txt three.txt || exit; done; done
#include "expect.cuh"

#include <string>
#include <vector>

constexpr int BLOCKS = 33, THREADS = 256, COUNT = BLOCKS * THREADS, WIDE = 1 << 20;

__device__ int position() { return blockIdx.x * blockDim.x + threadIdx.x; }

// CHECK: blocks 1 to 8 of fill ran side by side
// CHECK: blocks 25 to 32 of fill ran side by side
__global__ void fill(int *values, int skipped) {
  if (blockIdx.x != skipped) values[position()] = position();
}

// The round must take back every kind of write, or the second run would add twice.
// CHECK: blocks 9 to 16 of add_and_print ran side by side
// CHECK: blocks 17 to {{[0-9]+}} of add_and_print must run in order
// CHECK: of add_and_print ran side by side
struct Triple { char bytes[3]; };
__global__ void add_and_print(int *values, Triple *triples, short *scattered, int *total) {
  values[position()] += 1;
  Triple triple = triples[position()];
  triple.bytes[1]++;
  memcpy(&triples[position()], &triple, sizeof triple + (blockDim.y - 1));
  scattered[position() * 37 % COUNT] += 2;
  atomicAdd(total, 1);
  if (position() == 20 * THREADS) printf("block %d sees %d\n", blockIdx.x, values[position()] / THREADS);
}

// CHECK-NOT: of take_tickets ran
__global__ void take_tickets(int *next, int *tickets) { tickets[position()] = atomicAdd(next, 1); }

// The sum is that of the threads in order, to the last bit.
// CHECK: of add_floats ran side by side
__global__ void add_floats(float *sum) { atomicAdd(sum, 1.0f / (1 + position())); }

// CHECK-NOT: of add_and_cap ran
__global__ void add_and_cap(int *count) {
  atomicAdd(count, 1);
  atomicMin(count, 5000);
}

// CHECK: of reverse ran side by side
__global__ void reverse(int *values, int careless) {
  __shared__ int tile[THREADS];
  tile[threadIdx.x] = values[position()];
  if (blockIdx.x != careless) __syncthreads();
  // shared: spread.cu:[[@LINE+2]]:{{.*}} [data-race]
  // shared: block (13,0,0)
  values[position()] = tile[THREADS - 1 - threadIdx.x];
}

// For the race check, undoing this would take several times the array's size.
// BYTES: of reverse ran
// BYTES-NOT: of scatter_bytes ran
__global__ void scatter_bytes(char *bytes) { bytes[position() * 4099 % WIDE] = 1; }

// One block reads what a later one writes, and goes where that value leads it.
__global__ void follow(int *values, int stray, int distance) {
  int at = position() + (blockIdx.x == stray ? distance : 0);
  // bounds: spread.cu:[[@LINE+2]]:{{.*}} [out-of-bounds]
  // bounds: block (11,0,0)
  int value = values[at];
  // race: spread.cu:[[@LINE+1]]:{{.*}} of block (12,0,0) writes {{.*}} of block (11,0,0) reads {{.*}} [data-race]
  if (value >= 0) values[position()] = -1;
}

// unwritten: spread.cu:[[@LINE+3]]:{{.*}} [uninitialized]
// unwritten: block (14,0,0)
__global__ void count_odd(const int *values, int *count) {
  if (values[position()] % 2) atomicAdd(count, 1);
}

// Every block has read the table. Which of them a later race names must not vary.
__global__ void look_up(const int *table, int *values) { values[position()] = table[threadIdx.x]; }

int main(int count, char **arguments) {
  std::string fault = count > 1 ? arguments[1] : "";
  int *values, *total = managed<int>(3), *tickets = managed<int>(COUNT);
  CUDA_OK(cudaMalloc(&values, COUNT * sizeof(int)));
  fill<<<BLOCKS, THREADS>>>(values, fault == "unwritten" ? 14 : -1);
  if (fault == "race") follow<<<BLOCKS, THREADS>>>(values, 11, THREADS);
  if (fault == "bounds") follow<<<BLOCKS, THREADS>>>(values, 11, COUNT);
  if (fault == "unwritten") count_odd<<<BLOCKS, THREADS>>>(values, total);
  if (fault == "shared") reverse<<<BLOCKS, THREADS>>>(values, 13);
  if (fault == "later") {
    cudaStream_t other;
    CUDA_OK(cudaDeviceSynchronize());
    CUDA_OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    look_up<<<BLOCKS, THREADS>>>(values, tickets);
    // later: nothing to order the two streams [data-race]
    fill<<<1, THREADS, 0, other>>>(values, -1);
  }
  CUDA_OK(cudaDeviceSynchronize());
  if (!fault.empty()) return cudaFree(values);

  Triple *triples = managed<Triple>(COUNT);
  short *scattered = managed<short>(COUNT);
  float *sum = managed<float>(1), serial_sum = 0;
  add_and_print<<<BLOCKS, THREADS>>>(values, triples, scattered, total);
  take_tickets<<<BLOCKS, THREADS>>>(total + 1, tickets);
  add_floats<<<BLOCKS, THREADS>>>(sum);
  add_and_cap<<<BLOCKS, THREADS>>>(total + 2);
  reverse<<<BLOCKS, THREADS>>>(values, -1);
  char *bytes = managed<char>(WIDE);
  scatter_bytes<<<BLOCKS, THREADS>>>(bytes);
  std::vector<int> result(COUNT);
  CUDA_OK(cudaMemcpy(result.data(), values, COUNT * sizeof(int), cudaMemcpyDeviceToHost));
  for (int i = 0; i < COUNT; i++) {
    EXPECT_EQ(result[i], (i ^ (THREADS - 1)) + 1);
    EXPECT(triples[i].bytes[1] == 1 && scattered[i] == 2 && tickets[i] == i);
    EXPECT_EQ(bytes[i * 4099 % WIDE], 1);
    serial_sum += 1.0f / (1 + i);
  }
  EXPECT(total[0] == COUNT && total[2] == 5000 && *sum == serial_sum);
  CUDA_OK(cudaFree(values));
  return finish();
}
