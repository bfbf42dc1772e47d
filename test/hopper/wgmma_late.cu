// Under a seed, a wgmma may read its operands as late as its wait. A stage that is refilled before
// then gives a wrong sum. But it reads nothing before its four warps have come.
// RUN: %cusim-run -arch=sm_90a %s
// RUN: %status 1 %cusim-run --seed 1 -arch=sm_90a %s | FileCheck %s
// RUN: %conform-seeds %s -arch=sm_90a -- fixed
// RUN: %cusim-run --seed 1 -arch=sm_90a %s -- unordered
// CHECK: expectation failed
#include "Inputs/wgmma.cuh"
#include "expect.cuh"

__global__ void two_stages(int steps, bool fixed) {
  __shared__ __align__(128) uint32_t stages[2][64];
  uint32_t adds = 1, fragment[4] = {1, 0, 0, 0}, d[4] = {};
  for (int step = 0; step < steps; step++) {
    if (threadIdx.x < 64) stages[step % 2][threadIdx.x] = step;
    publish();
    uint64_t a = 0, b = describe(__cvta_generic_to_shared(stages[step % 2]), 128, 256);
    FENCE();
    WGMMA(4, d, "m64n8k32.s32.u8.u8", A_REGISTERS ", %1, p");
    COMMIT();
    if (fixed) WAIT(1);
    else WAIT(2);
    __syncthreads();
  }
  WAIT(0);
  EXPECT_EQ(d[0], 2 * steps * (steps - 1));
}

// Like CuTe's tutorial, it has no barrier after its writes.
__global__ void written_just_before() {
  __shared__ __align__(128) uint32_t tile[64];
  uint32_t adds = 1, fragment[4] = {1, 1, 1, 1}, d[4] = {};
  if (threadIdx.x >= 64) tile[threadIdx.x - 64] = 1;
  uint64_t a = 0, b = describe(__cvta_generic_to_shared(tile), 128, 256);
  FENCE();
  WGMMA(4, d, "m64n8k32.s32.u8.u8", A_REGISTERS ", %1, p");
  COMMIT();
  WAIT(0);
  EXPECT_EQ(d[0], 8);
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "unordered")) written_just_before<<<8, 128>>>();
  else two_stages<<<2, 256>>>(12, argc > 1);
  return finish();
}
