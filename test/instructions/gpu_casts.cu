// What C++ leaves open or to the host's settings, and a GPU does one way. nvcc casts through
// cvt.rzi to 32 or 64 bits, whose results the PTX ISA gives.
// RUN: %conform %s
#include "expect.cuh"

#include <fenv.h>
#include <limits.h>

__global__ void casts(float large, float huge, double nan) {
  EXPECT_EQ((unsigned char)large, 300 - 256);
  EXPECT_EQ((unsigned char)-large, 0);
  EXPECT_EQ((signed char)(large - 100), 200 - 256);
  EXPECT_EQ((short)(large * 200), 60000 - 65536);
  EXPECT_EQ((unsigned short)huge, 0xffff);
  EXPECT_EQ((int)huge, INT_MAX);
  EXPECT_EQ((int)-huge, INT_MIN);
  EXPECT_EQ((int)(float)nan, 0);
  EXPECT_EQ((int)nan, INT_MIN);
  EXPECT_EQ((long long)(float)nan, LLONG_MIN);
}

__global__ void byte_as_bool(const bool *flag) { EXPECT(*flag); }

__global__ void constant_sum() {
  float sum;
  asm("add.rn.f32 %0, %1, %2;" : "=f"(sum) : "f"(1.f), "f"(0x1p-30f));
  EXPECT_EQ(sum, 1.f);
}

// Single precision has one NaN, whether an operation makes it or passes it on.
__global__ void roots(float negative, unsigned signalling) {
  EXPECT_EQ(__float_as_uint(sqrtf(negative)), 0x7fffffffu);
  EXPECT_EQ(__float_as_uint(sqrtf(negative - threadIdx.x)), 0x7fffffffu);
  EXPECT_EQ(__float_as_uint(sqrtf(__uint_as_float(signalling + threadIdx.x))), 0x7fffffffu);
}

int main() {
  roots<<<1, 40>>>(-1, 0x7f800001);
  casts<<<1, 1>>>(300, 1e30f, NAN);
  bool *flag = managed<bool>();
  memset(flag, 2, 1);
  byte_as_bool<<<1, 1>>>(flag);
  fesetround(FE_UPWARD);
  constant_sum<<<1, 1>>>();
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(fegetround(), FE_UPWARD);
  return finish();
}
