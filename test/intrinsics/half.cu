// The half, bfloat16 and fp8 headers. The oracle is the same header's portable host code.
// RUN: %conform %s
#include "cases.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

// NaNs are alike.
template <typename T> __host__ __device__ u16 bits(T x) {
  return __hisnan(x) ? 0x7fff : bits_as<u16>(x);
}
template <typename T> __host__ __device__ u32 pair_bits(T x) {
  return bits(x.x) | u32(bits(x.y)) << 16;
}

#define SAME(D, A, expression) CASE(D, A, A, A, expression, expression)
#define FOR_MODE(name, mode) SAME(u16, f32, bits(__float2##name##_##mode(a)))
#define FOR_TYPE(H, H2, name)                                                                      \
  FOR_MODE(name, rz) FOR_MODE(name, rd) FOR_MODE(name, ru) FOR_MODE(name, rn)                      \
  SAME(u16, f64, bits(__double2##name(a))) SAME(u16, u64, bits(__ull2##name##_rn(a)))              \
  SAME(f32, u16, __##name##2float(bits_as<H>(a)))                                                  \
  SAME(s32, u16, __##name##2int_rz(bits_as<H>(a))) SAME(u16, u16, __##name##2ushort_rz(bits_as<H>(a))) \
  SAME(s64, u16, __##name##2ll_rz(bits_as<H>(a))) SAME(s32, u16, __##name##2char_rz(bits_as<H>(a))) \
  SAME(u32, f32, pair_bits(__floats2##name##2_rn(a, b)))                                           \
  SAME(u16, u16, bits(bits_as<H>(a) + bits_as<H>(b))) SAME(u16, u16, bits(bits_as<H>(a) * bits_as<H>(b))) \
  SAME(u16, u16, bits(__hsub_sat(bits_as<H>(a), bits_as<H>(b))))                                   \
  SAME(u32, u32, pair_bits(__hadd2(bits_as<H2>(a), bits_as<H2>(b))))                               \
  SAME(u32, u32, pair_bits(__hmul2(bits_as<H2>(a), bits_as<H2>(b))))                               \
  SAME(u32, u32, pair_bits(__hneg2(__habs2(bits_as<H2>(a)))))                                      \
  SAME(u32, u32, pair_bits(__hmax2(bits_as<H2>(a), bits_as<H2>(b))))                               \
  SAME(u32, u32, pair_bits(__hmin2(bits_as<H2>(a), bits_as<H2>(b))))                               \
  SAME(u32, u32, pair_bits(__hgeu2(bits_as<H2>(a), bits_as<H2>(b))))                               \
  SAME(u32, u32, pair_bits(__lowhigh2highlow(__highs2##name##2(bits_as<H2>(a), bits_as<H2>(b)))))  \
  SAME(u32, u32, __hlt2_mask(bits_as<H2>(a), bits_as<H2>(b)))                                      \
  SAME(u32, u32, __hbeq2(bits_as<H2>(a), bits_as<H2>(b)))                                          \
  SAME(u32, u16, (bits_as<H>(a) < bits_as<H>(b)) + 2 * (bits_as<H>(a) != bits_as<H>(b)))
FOR_TYPE(__half, __half2, half) FOR_TYPE(__nv_bfloat16, __nv_bfloat162, bfloat16)

SAME(u16, s32, bits(__int2half_rd(a))) SAME(u16, s32, bits(__int2bfloat16_rn(a)))
SAME(u32, f32, __nv_cvt_float_to_fp8(a, __NV_SATFINITE, __NV_E4M3))
SAME(u32, f32, __nv_cvt_float_to_fp8(a, __NV_NOSAT, __NV_E5M2))
SAME(f32, u32, float(bits_as<__nv_fp8_e4m3>(a)))

// ptxas fuses a product of halves that is only summed. The square of 1 + 2^-10 ends in 2^-20, which
// only a fused sum keeps.
__global__ void fusion(__half x, __half y, __half z, __half *kept) {
  constexpr float tail = 0x1p-20f;
  __half2 x2 = {x, x}, y2 = {y, y}, z2 = {z, z};
  EXPECT_EQ(float(x * x - z), tail);
  EXPECT_EQ(float((z2 - x2 * x2).y), -tail);
  EXPECT_EQ(float((-(x2 * y2) + z2).x), -tail);
  EXPECT_EQ(float(__hsub2_sat(y2 * y2, z2).y), tail);
  EXPECT_EQ(float(__hmul_rn(x, y) - z), 0);
  *kept = y * y;
  EXPECT_EQ(float(y * y - z), 0);
}

// Every seventh value, through functions that have no host form, to within one last place.
template <typename H> __global__ void functions() {
  H x = bits_as<H>(7 * (blockIdx.x * blockDim.x + threadIdx.x));
  double wide = float(x);
  auto is_near = [](H got, double exact) {
    return abs(bits(got) - bits(H(exact))) <= 1 || (exact == 0 && float(got) == 0);
  };
  EXPECT(is_near(hexp(x), exp(wide)) && is_near(hlog(x), log(wide)));
  EXPECT(is_near(hsqrt(x), sqrt(wide)) && is_near(hrcp(x), 1 / wide));
  EXPECT(is_near(x / H(3), wide / 3) && is_near(hsin(x), sin(wide)));
  EXPECT_EQ(bits(hrint(x)), bits(H(rint(wide))));
  EXPECT_EQ(bits(hfloor(x)), bits(H(floor(wide))));
}

template <typename H, typename H2> __global__ void sums(H *one, H2 *two) {
  atomicAdd(one + 1, H(1));
  atomicAdd(two, H2(H(1), H(-2)));
  EXPECT_EQ(float(__shfl_xor_sync(~0U, H(int(threadIdx.x)), 1)), float(threadIdx.x ^ 1));
}

template <typename H, typename H2> void check_type() {
  H *one = managed<H>(2);
  H2 *two = managed<H2>();
  functions<H><<<37, 256>>>();
  sums<<<2, 64>>>(one, two);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT(float(one[0]) == 0 && float(one[1]) == 128);
  EXPECT(float(two->x) == 128 && float(two->y) == -256);
}

int main() {
  fusion<<<1, 1>>>(1 + 0x1p-10f, 1 + 0x1p-10f, 1 + 0x1p-9f, managed<__half>());
  check_type<__half, __half2>();
  check_type<__nv_bfloat16, __nv_bfloat162>();
  return run_cases();
}
