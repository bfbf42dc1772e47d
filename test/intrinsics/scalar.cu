// CUDA's integer, rounding and conversion intrinsics, against their documented meaning and MPFR.
// RUN: %conform %s -lmpfr
#include "exact.cuh"

CASE(s32, s32, s32, none, __mulhi(a, b), s64(a) * b >> 32)
CASE(u32, u32, u32, none, __umulhi(a, b), u64(a) * b >> 32)
CASE(s64, s64, s64, none, __mul64hi(a, b), s128(a) * b >> 64)
CASE(u64, u64, u64, none, __umul64hi(a, b), u128(a) * b >> 64)
CASE(s32, s32, s32, none, __mul24(a, b), s64(s32(u32(a) << 8) >> 8) * (s32(u32(b) << 8) >> 8))
CASE(u32, u32, u32, none, __umul24(a, b), (a & 0xffffff) * (b & 0xffffff))
CASE(u32, s32, s32, u32, __sad(a, b, c), llabs(s64(a) - b) + c)
CASE(u32, u32, u32, u32, __usad(a, b, c), llabs(s64(a) - b) + c)
CASE(s32, s32, s32, none, __hadd(a, b), (s64(a) + b) >> 1)
CASE(u32, u32, u32, none, __urhadd(a, b), (u64(a) + b + 1) >> 1)
CASE(s32, s32, none, none, __ffs(a), __builtin_ffs(a))
CASE(s32, s64, none, none, __ffsll(a), __builtin_ffsll(a))
CASE(s32, s64, none, none, __clzll(a), a ? __builtin_clzll(a) : 64)
CASE(u32, u32, u32, u32, __funnelshift_l(a, b, c), (u64(b) << 32 | a) << c % 32 >> 32)
CASE(u32, u32, u32, u32, __funnelshift_rc(a, b, c), (u64(b) << 32 | a) >> (c < 32 ? c : 32))
CASE(u32, u32, u32, u32, __byte_perm(a, b, c), [&] {
  u32 word = 0;
  for (int i = 0; i < 4; i++) word |= u32(part<uint8_t>(u64(b) << 32 | a, c >> 4 * i & 7)) << 8 * i;
  return word;
}())
CASE(u32, u32, none, none, __fns(a, 0, 2), a & (a - 1) ? __builtin_ctz(a & (a - 1)) : -1)
CASE(s32, s32, s32, s32, __dp4a(a, b, c), s64(c) + part<int8_t>(a, 0) * part<int8_t>(b, 0) + part<int8_t>(a, 1) * part<int8_t>(b, 1) +
                                                   part<int8_t>(a, 2) * part<int8_t>(b, 2) + part<int8_t>(a, 3) * part<int8_t>(b, 3))
CASE(u32, u32, u32, u32, __dp2a_hi(a, b, c), c + part<u16>(a, 0) * part<uint8_t>(b, 2) + part<u16>(a, 1) * part<uint8_t>(b, 3))
CASE(s32, s32, s32, s32, __dp2a_lo(a, b, c), s64(c) + part<s16>(a, 0) * part<int8_t>(b, 0) + part<s16>(a, 1) * part<int8_t>(b, 1))

#define FOR_TYPE(T, F, f, fma, suffix, mode)                                                       \
  CASE(T, T, T, none, __##f##add_##suffix(a, b), rounded(F, mode, mpfr_add, a, b))                 \
  CASE(T, T, T, none, __##f##sub_##suffix(a, b), rounded(F, mode, mpfr_sub, a, b))                 \
  CASE(T, T, T, none, __##f##mul_##suffix(a, b), rounded(F, mode, mpfr_mul, a, b))                 \
  CASE(T, T, T, none, __##f##div_##suffix(a, b), rounded(F, mode, mpfr_div, a, b))                 \
  CASE(T, T, T, T, __##fma##_##suffix(a, b, c), rounded(F, mode, mpfr_fma, a, b, c))               \
  CASE(T, T, none, none, __##f##rcp_##suffix(a), rounded(F, mode, mpfr_div, 1, a))                 \
  CASE(T, T, none, none, __##f##sqrt_##suffix(a), rounded(F, mode, mpfr_sqrt, a))
#define FROM(D, F, A, name, mode) CASE(D, A, none, none, name(a), converted(F, mode, a))
#define TO(D, A, name, mode, nan) CASE(D, A, none, none, name(a), to_integer<D>(a, mode, nan))
#define FOR_MODE(suffix, mode)                                                                     \
  FOR_TYPE(f32, F32, f, fmaf, suffix, mode) FOR_TYPE(f64, F64, d, fma, suffix, mode)               \
  FROM(f32, F32, f64, __double2float_##suffix, mode)                                               \
  FROM(f32, F32, s32, __int2float_##suffix, mode) FROM(f32, F32, u32, __uint2float_##suffix, mode) \
  FROM(f32, F32, s64, __ll2float_##suffix, mode) FROM(f32, F32, u64, __ull2float_##suffix, mode)   \
  FROM(f64, F64, s64, __ll2double_##suffix, mode) FROM(f64, F64, u64, __ull2double_##suffix, mode) \
  TO(s32, f32, __float2int_##suffix, mode, 0) TO(u32, f32, __float2uint_##suffix, mode, 0)         \
  TO(s64, f32, __float2ll_##suffix, mode, top_64) TO(u64, f32, __float2ull_##suffix, mode, top_64) \
  TO(s32, f64, __double2int_##suffix, mode, top_32) TO(u32, f64, __double2uint_##suffix, mode, top_32) \
  TO(s64, f64, __double2ll_##suffix, mode, top_64) TO(u64, f64, __double2ull_##suffix, mode, top_64)
FOR_MODE(rn, rn) FOR_MODE(rz, rz) FOR_MODE(rd, rm) FOR_MODE(ru, rp)

FROM(f64, F64, s32, __int2double_rn, rn) FROM(f64, F64, u32, __uint2double_rn, rn)
CASE(u64, u32, u32, none, __double_as_longlong(__hiloint2double(a, b)), u64(a) << 32 | b)
CASE(u32, f64, none, none, __double2hiint(a) - __double2loint(a), (bits_as<u64>(a) >> 32) - bits_as<u64>(a))
CASE(f32, f32, none, none, __saturatef(a), saturated(a))
CASE(f32, f32, none, none, __frsqrt_rn(a), a == 0 ? 1 / a : rounded(F32, rn, mpfr_rec_sqrt, a))

int main() { return run_cases(); }
