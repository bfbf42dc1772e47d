// Operations that cusim merges into one, or leaves out, still give what they do apart: with their
// inputs in either order, with inner results that are used again, and with inputs that change.
// RUN: %conform %s
#include "against_host.cuh"

#include <math.h>

#define BOTH __host__ __device__

template <typename U> struct Integers {
  BOTH void operator()(U a, U b, Results &results) const {
    unsigned shift = b % 32;
    RESULT(a * b + a);
    RESULT(b + a * 3);
    RESULT(a ^ a << 13);
    RESULT(b >> shift ^ b);
    RESULT(b ^ a << shift);
    RESULT(a | b << 16);
    RESULT((a & 0xffff) | a >> 16 << 16);
    RESULT(a >> 16 << 16 | (a & 0xffff));
    RESULT((a & 0xffff) | b >> 16 << 16);
    RESULT((a & 0xfff) | a >> 16 << 16);
    RESULT(uint32_t(uint64_t(a) * b >> 32));
    RESULT(uint64_t(uint32_t(a)) << 32 | uint32_t(b));
    RESULT((a & b) != 0);
    RESULT((a & 4) == 0);
    RESULT((a & 0xffff) << 16);
    RESULT(a % 0x80000000u + a / 0x80000000u);
    U product = a * b;
    RESULT(product + 1);
    RESULT(product);
    // Each trip uses what the last one made of a.
    U low = 0, high = 0, shifted = 0;
    for (unsigned trip = 0; trip < 2 + b % 3; trip++) {
      b += ((low | high << 16) ^ shifted) + product;
      low = a & 0xffff, high = a >> 16, shifted = a << 5, product = a * b;
      a += b;
    }
    RESULT((low | high << 16) + a + b);
  }
};

BOTH float flushed(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }
BOTH uint32_t bits(float x) { return __builtin_bit_cast(uint32_t, x); }
BOTH float real(uint32_t x) { return __builtin_bit_cast(float, x); }

#ifdef __CUDA_ARCH__
#define FLUSHING(name, instruction, ...)                                                           \
  __device__ float name(float a, float b, float c = 0) {                                           \
    asm(instruction : "=f"(a) : "f"(a), "f"(b), "f"(c));                                           \
    return a;                                                                                      \
  }
#else
#define FLUSHING(name, instruction, ...)                                                           \
  BOTH float name(float a, float b, float c = 0) {                                                 \
    a = flushed(a), b = flushed(b), c = flushed(c);                                                \
    return flushed(__VA_ARGS__);                                                                   \
  }
#endif
FLUSHING(sum, "add.rn.ftz.f32 %0, %1, %2;", a + b)
FLUSHING(times, "mul.rn.ftz.f32 %0, %1, %2;", a * b)
FLUSHING(both, "fma.rn.ftz.f32 %0, %1, %2, %3;", fmaf(a, b, c))
FLUSHING(least, "min.ftz.f32 %0, %1, %2;", a < b || (a == b && signbit(a)) ? a : b)
FLUSHING(root, "sqrt.rn.ftz.f32 %0, %1;", sqrtf(a))

struct Flushes {
  BOTH void operator()(float a, float b, Results &results) const {
    const float large = 0x1p100f; // which shows a subnormal that should have been flushed
    float total = sum(a, b), product = times(a, b);
    RESULT(total);
    RESULT(product);
    RESULT(sum(a, -b));
    RESULT(sum(-total, product));
    RESULT(both(a, b, total));
    RESULT(both(-total, product, b));
    RESULT(both(total, product, -a));
    RESULT(both(a * 0.5f, b * 0.25f, product));
    RESULT(times(total, total));
    RESULT(times(0x1p-130f, a));
    RESULT(times(total * 0.5f, large));
    RESULT(times(a < b ? total : b, large));
    RESULT(times(-fabsf(a), large));
    RESULT(times(least(a, b), large));
    RESULT(times(root(fabsf(a), 0), large));
    RESULT(sum(a * 0.5f, b * 0.25f));
    RESULT(sum(a * 0.125f, -times(b, 3)));
    RESULT(sum(total, -times(b, 5)));
    RESULT(both(total, product, -times(b, 7)));
    RESULT(both(total, -times(b, 9), product));
    RESULT(fmaf(a, b, -times(b, 11)));
    RESULT(fmaf(a, -times(b, 13), b));
    RESULT(fma(double(a), 3.0, -(b * 0.1)));
    RESULT(times(real(bits(a) >> 16 << 16), large));
    RESULT(times(real((bits(b) & 0xffff) << 16), large));
    RESULT(times(real(bits(b) << 16), large));
    RESULT(a / 4);
    RESULT(a / -0x1p-126f);
    RESULT(a / 0x1p127f);
    RESULT(a / 0x1p-130f);
    RESULT(double(a) / 0.5);
    RESULT(a); // as it was
    float clean = 1, mixed = a;
    for (int trip = 0; trip < 2 + (a < b); trip++) {
      clean = both(clean, b, mixed);
      RESULT(times(mixed, large));
      mixed = trip ? b : times(mixed, 0.5f);
    }
    RESULT(clean);
    RESULT(fma(double(a), -double(b), double(total)));
  }
};

// A subnormal factor counts as zero, whatever the sizes of the other factor and of the sum.
__global__ void subnormal_factors(float tiny) {
  __shared__ float2 factors[64];
  float factor = ldexpf(1.5f, 8 * blockIdx.x) + threadIdx.x;
  for (float total = 0x1p-126f; total < 0x1p40f; total *= 2) {
    factors[threadIdx.x] = {-tiny * (1 + threadIdx.x % 2), factor};
    volatile float2 &own = factors[threadIdx.x];
    EXPECT_EQ(both(own.x, own.y, total), total);
    EXPECT_EQ(both(own.y, own.x, -total), -total);
    // Likewise where one factor is the same for all threads.
    __syncthreads();
    volatile float2 &first = factors[0];
    EXPECT_EQ(both(own.x, first.y, total), total);
    EXPECT_EQ(both(own.y, first.x, total), total);
    EXPECT_EQ(both(first.y, own.x, total), total);
    __syncthreads();
  }
}

int main() {
  subnormal_factors<<<16, 64>>>(0x1.8p-128f);
  expect_as_on_host<uint32_t, Integers<uint32_t>>(__FILE__, {0, 5, 0x8001fffe, 0xfffffff0});
  expect_as_on_host<uint64_t, Integers<uint64_t>>(__FILE__, {0, 5, 0x123456789abcdef0, ~9ull});
  expect_as_on_host<float, Flushes>(__FILE__,
                                    {-0.f, 0x1p-127f, -0x1.8p-126f, 0x1p-126f, 0x1.00e2p-64f, 0.75f, -3});
  return finish();
}
