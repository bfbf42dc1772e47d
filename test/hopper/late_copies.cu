// Under a seed, a copy may move its bytes as late as is legal. So each missing wait gives a wrong
// result, though a plain run gets the right one; and with the waits every seed does.
// RUN: %conform-seeds %s -arch=sm_90 -lcuda -- fixed | count 0
// RUN: %cusim-run %s -arch=sm_90 -lcuda | count 0
// RUN: %cusim-run --seed 1 %s -arch=sm_90 -lcuda | FileCheck %s
// RUN: %cusim-run --seed 1 --check %s -arch=sm_90 -lcuda -- fixed same 2>&1 | grep -x "cusim: 2 warnings"
#include "Inputs/copies.cuh"

// Each block of these kernels has one thread, so only lateness can change what it sees.
constexpr int BLOCKS = 32;

#define KERNEL(name)                                                                               \
  __device__ bool name##_is_right(int *tile, uint64_t *barrier, const int *in, int *out, bool fixed); \
  __global__ void name(const int *in, int *out, bool fixed, int *wrong) {                          \
    __shared__ alignas(16) int tile[8];                                                            \
    __shared__ uint64_t barrier;                                                                   \
    for (int &each : tile) each = 9;                                                               \
    proxy_fence();                                                                                 \
    if (!name##_is_right(tile, &barrier, in, out + 8 * blockIdx.x, fixed)) atomicAdd(wrong, 1);    \
  }                                                                                                \
  __device__ bool name##_is_right(int *tile, uint64_t *barrier, const int *in, int *out, bool fixed)

#define ASM(text) asm volatile(text ::: "memory")

// CHECK: load_not_awaited
KERNEL(load_not_awaited) {
  expect_bytes(barrier, 16);
  load_bytes(at(tile), in, 16, at(barrier));
  if (fixed) await(barrier);
  return tile[1] == 1;
}

// CHECK-NEXT: too_few_bytes
KERNEL(too_few_bytes) {
  expect_bytes(barrier, fixed ? 32 : 16);
  for (int i : {0, 4}) load_bytes(at(tile + i), in + i, 16, at(barrier));
  await(barrier);
  EXPECT_EQ(tile[1], 1);
  return tile[5] == 5;
}

// CHECK-NEXT: source_reused
KERNEL(source_reused) {
  store_bytes(out, tile, 16);
  ASM("cp.async.bulk.commit_group;");
  if (fixed) ASM("cp.async.bulk.wait_group.read 0;");
  tile[0] = 1;
  await_stores();
  return out[0] == 9;
}

// CHECK-NEXT: only_read
KERNEL(only_read) {
  store_bytes(out, tile, 16);
  ASM("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;");
  if (fixed) ASM("cp.async.bulk.wait_group 0;");
  return out[0] == 9;
}

// CHECK-NEXT: not_committed
KERNEL(not_committed) {
  store_bytes(out, tile, 16);
  if (fixed) ASM("cp.async.bulk.commit_group;");
  ASM("cp.async.bulk.wait_group 0;");
  return out[0] == 9;
}

__device__ void copy_small(int *to, const int *from, int read_size) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"(at(to)), "l"(from), "r"(read_size) : "memory");
}

// CHECK-NEXT: newest_group
KERNEL(newest_group) {
  copy_small(tile, in, in[8]);
  ASM("cp.async.commit_group;");
  copy_small(tile + 4, in + 4, 16);
  ASM("cp.async.commit_group; cp.async.wait_group 1;");
  EXPECT(tile[1] == 1 && tile[2] == 0);
  if (fixed) ASM("cp.async.wait_all;");
  return tile[7] == 7;
}

// CHECK-NEXT: arrival_not_awaited
KERNEL(arrival_not_awaited) {
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(at(barrier)) : "memory");
  copy_small(tile, in, 16);
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" :: "r"(at(barrier)) : "memory");
  if (fixed) await(barrier);
  return tile[3] == 3;
}

// CHECK-NOT: polled
// It races, but on a GPU the bytes do come in the end.
KERNEL(polled) {
  if (fixed) return true;
  store_bytes(out, tile, 16);
  while (*(volatile int *)out != 9) continue;
  return true;
}

// Threads that copy the same bytes to one place get only a warning, under a seed too.
__global__ void same_bytes(const int *in, int *out) {
  __shared__ alignas(16) int tile[4];
  copy_small(tile, in, 16);
  ASM("cp.async.wait_all;");
  publish();
  store_bytes(out, tile, 16);
  await_stores();
}

int main(int argc, char **) {
  int *in = managed<int>(9);
  for (int i = 0; i < 9; i++) in[i] = i;
#define RUN(name)                                                                                  \
  {                                                                                                \
    int *wrong = managed<int>();                                                                   \
    name<<<BLOCKS, 1>>>(in, managed<int>(8 * BLOCKS), argc > 1, wrong);                            \
    CUDA_OK(cudaDeviceSynchronize());                                                              \
    if (*wrong) puts(#name);                                                                       \
  }
  RUN(load_not_awaited) RUN(too_few_bytes) RUN(source_reused) RUN(only_read) RUN(not_committed)
  RUN(newest_group) RUN(arrival_not_awaited) RUN(polled)
  if (argc > 2) same_bytes<<<2, 64>>>(in, managed<int>(4));
  return finish();
}
