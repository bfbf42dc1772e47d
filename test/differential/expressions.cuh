// Turns an expression into a kernel. Its operands are named by their type:
//   float f g h;  double x y z;  int i j k;  unsigned u v w;  long long l m;
//   unsigned long long p q;  half a b c;  bfloat16 ba bb;  half2 a2 b2 c2
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

struct Operands {
  float f, g, h;
  double x, y, z;
  int i, j, k;
  long long l, m;
};

struct Result {
  uint64_t bits, type;
};

// The bits of a NaN are not promised.
template <typename T> __device__ Result result_of(T value) {
  Result result = {0, sizeof(T) * 4 + std::is_floating_point_v<T> * 2 + std::is_signed_v<T>};
  if constexpr (std::is_same_v<T, __half2>)
    result.bits = result_of(value.x).bits << 32 ^ result_of(value.y).bits;
  else if constexpr (std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>)
    result.bits = result_of(float(value)).bits;
  else
    memcpy(&result.bits, &value, sizeof value);
  if constexpr (std::is_floating_point_v<T>) {
    uint64_t sign = uint64_t(1) << (sizeof(T) * 8 - 1);
    uint64_t infinity = sizeof(T) == 4 ? 0x7f800000 : 0x7ff0000000000000;
    if ((result.bits & ~sign) > infinity) result.bits = ~uint64_t(0);
  }
  return result;
}

#define EXPRESSION(number, ...)                                                                    \
  extern "C" __global__ void expression_##number(const Operands *in, Result *out) {                \
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;                                       \
    in += thread;                                                                                  \
    float f = in->f, g = in->g, h = in->h, spare_f;                                                \
    double x = in->x, y = in->y, z = in->z, spare_x;                                               \
    int i = in->i, j = in->j, k = in->k, spare_i;                                                  \
    unsigned u = i, v = j, w = k;                                                                  \
    long long l = in->l, m = in->m;                                                                \
    unsigned long long p = l, q = m;                                                               \
    __half a = f, b = g, c = h;                                                                    \
    __nv_bfloat16 ba = f, bb = g;                                                                  \
    __half2 a2 = {a, b}, b2 = {b, c}, c2 = {c, a};                                                 \
    out[thread] = result_of((__VA_ARGS__));                                                        \
  }
