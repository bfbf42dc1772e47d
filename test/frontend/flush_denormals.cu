// --ftz=true flushes denormal inputs and results of single-precision arithmetic, keeping the sign.
// RUN: %conform %s --ftz=true
// --use_fast_math gives way to it, even from later on the line.
// RUN: %cusim-run %s --ftz=false --use_fast_math --emit-llvm | not grep 'mul.rn.ftz'
#include "expect.cuh"

__global__ void check(float tiny, float small, double wide) {
  EXPECT_EQ(__float_as_uint(small * small), 0u);
  EXPECT_EQ(__float_as_uint(-small / 1e20f), 0x80000000u);
  EXPECT_EQ(__float_as_uint(tiny + tiny), 0u);
  EXPECT_EQ(tiny * 1e30f + small, small);
  EXPECT(tiny == 0);
  EXPECT_EQ(__float_as_uint(float(wide * 1e270)), 0u);
  EXPECT_EQ(small - 2 * small, -small);
  EXPECT(wide * 0.5 > 0);
}

int main() {
  check<<<1, 1>>>(1e-40f, 1e-20f, 1e-310);
  return finish();
}
