// The scalar instructions, bulk copies and vector atomics that sm_89 and sm_90 add.
// RUN: %conform %s -lmpfr -arch=sm_90
#include "exact.cuh"

static double decode_e4m3(u32 byte) {
  u32 exponent = byte >> 3 & 15, fraction = byte & 7;
  double size = (byte & 127) == 127 ? NAN
                : exponent          ? ldexp(8 + fraction, exponent - 10)
                                    : fraction / 512.0;
  return byte & 128 ? -size : size;
}

// The nearest finite value; of two as near, the one whose last bit is zero.
template <typename F> u32 nearest_byte(double x, u32 largest, F value_of) {
  if (x != x) return 0x7f;
  u32 byte = 0;
  for (; byte < largest; byte++) {
    double middle = (value_of(byte) + value_of(byte + 1)) / 2;
    if (fabs(x) < middle || (fabs(x) == middle && byte % 2 == 0)) break;
  }
  return byte | (signbit(x) ? 128 : 0);
}

static u32 to_e4m3(double x) { return nearest_byte(x, 0x7e, decode_e4m3); }
static u32 to_e5m2(double x) {
  return nearest_byte(x, 0x7b, [](u32 byte) { return decode(E5M2, byte); });
}

PTX(u16, f32, f32, none, "cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;", to_e4m3(a) << 8 | to_e4m3(b))
PTX(u16, f32, f32, none, "cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;", to_e5m2(a) << 8 | to_e5m2(b))
PTX(u16, u32, none, none, "cvt.rn.satfinite.e4m3x2.f16x2 %0, %1;", to_e4m3(decode(F16, a >> 16)) << 8 | to_e4m3(decode(F16, a)))
PTX(u32, u16, none, none, "cvt.rn.f16x2.e4m3x2 %0, %1;", encode(F16, decode_e4m3(a >> 8)) << 16 | encode(F16, decode_e4m3(a)))
PTX(u32, u16, none, none, "cvt.rn.f16x2.e5m2x2 %0, %1;", encode(F16, decode(E5M2, a >> 8)) << 16 | encode(F16, decode(E5M2, a)))
PTX(f32, f32, none, none, ".reg .b32 t; cvt.rn.tf32.f32 t, %1; mov.b32 %0, t;", converted(TF32, rn, a))

#define TO_BFLOAT(A, mode) PTX(u16, A, none, none, "cvt." #mode ".bf16." #A " %0, %1;", encode(BF16, converted(BF16, mode, a)))
TO_BFLOAT(f64, rn) TO_BFLOAT(s32, rn) TO_BFLOAT(u64, rn) TO_BFLOAT(s64, rm) TO_BFLOAT(f32, rp)
PTX(u16, u16, none, none, "cvt.rn.f16.bf16 %0, %1;", encode(F16, converted(F16, rn, decode(BF16, a))))
PTX(u16, u16, u16, none, "add.bf16 %0, %1, %2;", encode(BF16, rounded(BF16, rn, mpfr_add, decode(BF16, a), decode(BF16, b))))
PTX(u16, u16, u16, none, "mul.bf16 %0, %1, %2;", encode(BF16, rounded(BF16, rn, mpfr_mul, decode(BF16, a), decode(BF16, b))))
PTX(u16, u16, u16, none, "set.lt.bf16.bf16 %0, %1, %2;", decode(BF16, a) < decode(BF16, b) ? 0x3f80 : 0)
PTX(f32, f32, f32, none, "max.xorsign.abs.f32 %0, %1, %2;", larger(fabs(a), fabs(b)) * (signbit(a) != signbit(b) ? -1 : 1))

PTX(u32, u32, u32, none, "add.u16x2 %0, %1, %2;", u16(a + b) | ((a >> 16) + (b >> 16)) << 16)
PTX(u32, u32, u32, none, "min.s16x2 %0, %1, %2;", u16(least(s16(a), s16(b))) | u32(least(s32(a) >> 16, s32(b) >> 16)) << 16)
PTX(s32, s32, s32, none, "min.relu.s32 %0, %1, %2;", clamp(least(a, b), 0, INT32_MAX))
PTX(u32, none, none, none, "elect.sync %0|p, 0xffffffff; vote.sync.ballot.b32 %0, p, -1; popc.b32 %0, %0;", 1)

__global__ void bulk_copies(const u32 *from, u32 *to, float *sums) {
  __shared__ alignas(16) u32 tile[64];
  __shared__ u64 word;
  u32 barrier = __cvta_generic_to_shared(&word), shared = __cvta_generic_to_shared(tile);
  if (!threadIdx.x) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier) : "memory");
  __syncthreads();
  if (threadIdx.x == 40)
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 256;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 "  [%1], [%2], 256, [%0];" ::"r"(barrier), "r"(shared), "l"(from) : "memory");
  asm volatile("{ .reg .pred p; WAIT: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0;"
               "  @!p bra WAIT; }" ::"r"(barrier) : "memory");
  tile[threadIdx.x] += 1;
  asm volatile("fence.proxy.async; red.global.add.v2.f32 [%0], {1.0, 0.5};" ::"l"(sums) : "memory");
  __syncthreads();
  if (!threadIdx.x)
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 ::"l"(to), "r"(shared) : "memory");
}

int main() {
  u32 *from = managed<u32>(64), *to = managed<u32>(64);
  float *sums = managed<float>(2);
  for (u32 i = 0; i < 64; i++) from[i] = i * i;
  bulk_copies<<<1, 64>>>(from, to, sums);
  CUDA_OK(cudaDeviceSynchronize());
  for (u32 i = 0; i < 64; i++) EXPECT_EQ(to[i], i * i + 1);
  EXPECT(sums[0] == 64 && sums[1] == 32);
  return run_cases();
}
