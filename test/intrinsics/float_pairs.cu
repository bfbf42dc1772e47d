// sm_100's arithmetic on two floats at once. No result is exact, so each shows its rounding.
// RUN: %conform %s -arch=sm_100
#include "expect.cuh"

// Each pair is a number and its negative.
__device__ bool is(float2 pair, float x, float y) { return pair.x == x && pair.y == -y; }

__global__ void round_pairs(float ulp) {
  float2 one = {1, -1}, most_of_ulp = {0.75f * ulp, -0.75f * ulp}, unit = {1, 1};
  float low = 1, high = 1 + ulp;
  EXPECT(is(__fadd2_rn(one, most_of_ulp), high, high) && is(__fadd2_rz(one, most_of_ulp), low, low));
  EXPECT(is(__fadd2_rd(one, most_of_ulp), low, high) && is(__fadd2_ru(one, most_of_ulp), high, low));
  EXPECT(is(__ffma2_rn(one, unit, most_of_ulp), high, high));
  EXPECT(is(__ffma2_rz(one, unit, most_of_ulp), low, low));
  EXPECT(is(__ffma2_rd(one, unit, most_of_ulp), low, high));
  EXPECT(is(__ffma2_ru(one, unit, most_of_ulp), high, low));

  // The square of 1 + ulp is a little more than 1 + 2 ulp.
  float2 a = {high, -high}, b = {high, high};
  low = 1 + 2 * ulp, high = 1 + 3 * ulp;
  EXPECT(is(__fmul2_rn(a, b), low, low) && is(__fmul2_rz(a, b), low, low));
  EXPECT(is(__fmul2_rd(a, b), low, high) && is(__fmul2_ru(a, b), high, low));
}

int main() {
  round_pairs<<<1, 1>>>(0x1p-23f);
  return finish();
}
