// Uninitialised values are reported where they are used, with their origin.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
// RUN: %status 66 %cusim-run --check=init --reference %s 2>%t.reference
// RUN: FileCheck %s --implicit-check-not=error: <%t.reference
#include "Inputs/cases.cuh"

__global__ void accumulate(float *out, bool fixed) {
  float sum;
  if (fixed) sum = 0;
  for (unsigned i = 0; i <= threadIdx.x; i++) sum += i;
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (0,0,0) stores a result computed with an uninitialised value from sum [uninitialized]
  // CHECK: :[[@LINE-4]]:{{.*}}note: sum is declared here with no value
  out[threadIdx.x] = sum;
}
CASE(variable) { accumulate<<<1, 32>>>(zeroed<float>(32), fixed); }

__global__ void unrolled(float *out, bool fixed) {
  float sums[2];
  sums[0] = 0;
  if (fixed) sums[1] = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} from sums
  for (int i = 0; i < 2; i++) out[i] = sums[i] + 1;
}
CASE(array_in_registers) { unrolled<<<1, 1>>>(zeroed<float>(2), fixed); }

__global__ void look_up(int *out, int filled) {
  int table[16];
  for (int i = 0; i < filled; i++) table[i] = i;
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (15,0,0) forms an address with an uninitialised value from table[15]
  atomicAdd(&out[table[threadIdx.x]], 1);
}
CASE(local_array) { look_up<<<1, 16>>>(zeroed(16), fixed ? 16 : 15); }

// The origin survives a copy through shared memory, a barrier and a shuffle.
__global__ void hand_on(int *out, unsigned writers) {
  __shared__ int first[64], second[64];
  if (threadIdx.x < writers) first[threadIdx.x] = 1;
  second[threadIdx.x] = first[threadIdx.x];
  __syncthreads();
  int value = __shfl_xor_sync(~0u, second[63 - threadIdx.x], 2);
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (2,0,0) branches on an uninitialised value from first[63]
  // CHECK: :[[@LINE-4]]:{{.*}} note: nothing had written it when it was read here
  if (value > 0) out[threadIdx.x] = 1;
}
CASE(shared) { hand_on<<<1, 64>>>(zeroed(64), fixed ? 64 : 63); }

__global__ void each_block(int *out, bool fixed) {
  extern __shared__ int dynamic[];
  if (fixed || blockIdx.x == 0) dynamic[0] = 1;
  // CHECK: :[[@LINE+2]]:{{.*}} error:
  // CHECK: block (1,0,0)
  out[blockIdx.x] = dynamic[0] * 3;
}
CASE(shared_is_fresh_in_each_block) { each_block<<<2, 1, 4>>>(zeroed(2), fixed); }

// CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) atomically updates an uninitialised value from
__global__ void tally(int *count) { atomicAdd(count, 1); }
// CHECK: Inputs/cases.cuh:{{.*}} note:
CASE(counter) { tally<<<1, 32>>>(fixed ? zeroed() : unwritten(1)); }

__global__ void histogram(int *out, bool fixed) {
  __shared__ int bins[4];
  if (fixed && threadIdx.x < 4) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 4], 1);
  __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} from bins[0]
  if (threadIdx.x < 4) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}
CASE(shared_counters) { histogram<<<1, 32>>>(zeroed(4), fixed); }

struct Record {
  double values[20];
};
__device__ __noinline__ double halve(double value) { return value / 2; }
__global__ void copy_record(Record *to, const Record *from) { *to = *from; }
// CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) prints an uninitialised value from byte 152 of
__global__ void show(const Record *record) { printf("%g\n", halve(record->values[19])); }

CASE(copies_and_calls) {
  Record *records = unwritten<Record>(3);
  cudaMemset(records, 0, sizeof(Record) - (fixed ? 0 : 8));
  cudaMemcpy(records + 1, records, sizeof(Record), cudaMemcpyDeviceToDevice);
  copy_record<<<1, 1>>>(records + 2, records + 1);
  show<<<1, 1>>>(records + 2);
}

__global__ void from_heap(int *out, bool fixed) {
  int *cell = (int *)malloc(sizeof(int));
  if (fixed) *cell = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} stores a result
  *out = *cell | 4;
  free(cell);
}
CASE(heap) { from_heap<<<1, 1>>>(zeroed(), fixed); }

__global__ void sum_lanes(int *out, bool fixed) {
  unsigned mask = __ballot_sync(~0u, threadIdx.x < 20);
  if (threadIdx.x >= 20) return;
  int sum = 1;
  for (unsigned distance = 16; distance; distance /= 2) {
    int other = __shfl_down_sync(mask, sum, distance);
    if (!fixed || threadIdx.x + distance < 20) sum += other;
  }
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (0,0,0) stores a result computed with a value shuffled from an absent lane [warp-mask]
  // CHECK: :[[@LINE-4]]:{{.*}} note: this shuffle reads a lane that is not in its mask
  if (threadIdx.x == 0) *out = sum;
}
CASE(absent_lane) { sum_lanes<<<1, 32>>>(zeroed(), fixed); }

__global__ void pick_bytes(unsigned *out, const unsigned *junk, bool fixed) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} stores a result
  *out = __byte_perm(*out, *junk, fixed ? 0x0123 : 0x0423) + 1;
}
CASE(permuted_bytes) { pick_bytes<<<1, 1>>>(zeroed<unsigned>(), unwritten<unsigned>(1), fixed); }

// None of what follows uses an undefined value.
struct Padded {
  char tag;
  double weight;
  unsigned low : 3, middle : 9, high : 4;
};

__global__ void build(Padded *out, const int *spare) {
  __shared__ Padded stage[32];
  Padded item;
  item.tag = 1;
  item.weight = 2;
  item.middle = threadIdx.x;
  stage[threadIdx.x] = item;
  __syncwarp();
  out[threadIdx.x] = stage[threadIdx.x ^ 1];
  out[threadIdx.x].high = 0;
  out[threadIdx.x].low = 5;
  EXPECT_EQ(out[threadIdx.x].middle + out[threadIdx.x].low, (threadIdx.x ^ 1) + 5);

  int junk = spare[threadIdx.x];
  bool wanted = blockDim.x > 32;
  if (wanted & (junk > 0)) out->tag = 2;
  if (junk & -(int)wanted) out->tag = 3;
  unsigned long long pair = (unsigned long long)junk << 32 | threadIdx.x;
  EXPECT_EQ((unsigned)pair, threadIdx.x);
  EXPECT_EQ(__byte_perm(junk, threadIdx.x, 0x5674), threadIdx.x);
}
CASE(padding_and_dropped_values) {
  Padded host[32], *out = unwritten<Padded>(32);
  build<<<1, 32>>>(out, unwritten(32));
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
}
