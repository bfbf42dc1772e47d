// A constant whose value clang has thrown away is refused where it is used, and only there.
// RUN: %cusim-run %s
// RUN: %status 125 %cusim-run %s -- used 2>&1 | FileCheck %s
#include "expect.cuh"

template <int bits> __device__ unsigned low_bits(unsigned x) {
  unsigned mask = (1u << bits) - 1;
  return bits < 32 ? x & mask : x;
}

__global__ void unused(unsigned x) { EXPECT_EQ(low_bits<32>(x) + low_bits<4>(x), 0x1234 + 4); }

// CHECK: undefined_constant.cu:[[@LINE+1]]:{{.*}} such as 1 << 32 {{.*}}[unsupported]
__global__ void used(unsigned *mask) { *mask = (1 << warpSize) - 1; }

int main(int argc, char **) {
  if (argc > 1) used<<<1, 1>>>(managed<unsigned>());
  unused<<<1, 1>>>(0x1234);
  return finish();
}
