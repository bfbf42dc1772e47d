// Which product of a sum is fused. Each expected form is what nvcc 13.0's machine code for sm_80
// computes.
// RUN: %conform %s
#include "expect.cuh"

#include <cuda_fp16.h>

#define KERNEL(name, T, ...)                                                                       \
  __global__ void name(T *out, T a, T b, T c, T d) { *out = (__VA_ARGS__); }
#define FUSED_AS(name, T, plain, spelled)                                                          \
  KERNEL(name##_plain, T, plain)                                                                   \
  KERNEL(name##_spelled, T, spelled)                                                               \
  void name() { compare<T>(#name, name##_plain, name##_spelled); }

template <typename T> using Kernel = void(T *, T, T, T, T);

template <typename T> void compare(const char *name, Kernel<T> *plain, Kernel<T> *spelled) {
  T *out = managed<T>(2);
  for (int i = 1; i <= 40; i++) {
    T a = 1.f + i / 7.f, b = 3.f - i / 13.f, c = 0.3f + i / 11.f, d = -2.f + i / 17.f;
    plain<<<1, 1>>>(out, a, b, c, d);
    spelled<<<1, 1>>>(out + 1, a, b, c, d);
    CUDA_OK(cudaDeviceSynchronize());
    if (float(out[0]) != float(out[1])) expect::fail(__FILE__, __LINE__, name);
  }
}

__device__ float used_twice(float a, float b, float c, float d) {
  float product = a * b;
  return (product - a) / (product - c * d);
}

FUSED_AS(earlier_factors, float, (c * d + a * b), fmaf(a, b, __fmul_rn(c, d)))
FUSED_AS(ready_first, float, a * (1 - c) + b * c, fmaf(b, c, __fmul_rn(a, 1 - c)))
FUSED_AS(difference, float, (c * d - a * b), fmaf(c, d, -__fmul_rn(a, b)))
FUSED_AS(negated, float, (-a * b - c * d), fmaf(-a, b, -__fmul_rn(c, d)))
FUSED_AS(halves, __half, (a * b + c), __hfma(a, b, c))
FUSED_AS(half_difference, __half, (a * b - c * d), __hfma(a, b, -__hmul_rn(c, d)))
FUSED_AS(half_subtrahend, __half, c - a * b, __hfma(-a, b, c))
FUSED_AS(rounded_halves, __half, __hmul_rn(a, b) + c, __hadd_rn(__hmul_rn(a, b), c))
FUSED_AS(single_user, float, used_twice(a, b, c, d),
         (__fmul_rn(a, b) - a) / fmaf(-c, d, __fmul_rn(a, b)))

int main() {
  earlier_factors();
  ready_first();
  difference();
  negated();
  halves();
  half_difference();
  half_subtrahend();
  rounded_halves();
  single_user();
  return finish();
}
