// cvt between integers and floats of every width, in every rounding mode, against MPFR.
// RUN: %conform %s -lmpfr
#include "exact.cuh"

// Rounds to nearest with ties away from zero, and leaves the low 13 bits zero.
static f32 to_tf32(f32 a) {
  double down = converted(TF32, rz, a), up = converted(TF32, MPFR_RNDA, a);
  double next = fabs(up) == INFINITY && fabs(a) != INFINITY ? copysign(0x1p128, a) : up;
  return fabs(a - down) < fabs(next - a) ? down : up;
}

static u32 pack(s32 a, s32 b, u32 rest, unsigned width, bool is_signed) {
  s64 mask = (1 << width) - 1, most = mask >> is_signed, least = is_signed ? -most - 1 : 0;
  return u64(rest) << 2 * width | (clamp(a, least, most) & mask) << width |
         (clamp(b, least, most) & mask);
}

#define TO_FLOAT(D, F, A, mode) PTX(D, A, none, none, "cvt." #mode "." #D "." #A " %0, %1;", converted(F, mode, a))
#define TO_HALF(name, F, A, mode) \
  PTX(u16, A, none, none, "cvt." #mode "." #name "." #A " %0, %1;", encode(F, converted(F, mode, a)))
#define TO_INTEGER(D, A, mode, nan) PTX(D, A, none, none, "cvt." #mode "i." #D "." #A " %0, %1;", to_integer<D>(a, mode, nan))
#define FOR_MODE(mode)                                                                             \
  TO_FLOAT(f32, F32, f64, mode) TO_FLOAT(f32, F32, s32, mode) TO_FLOAT(f32, F32, u32, mode)        \
  TO_FLOAT(f32, F32, s64, mode) TO_FLOAT(f32, F32, u64, mode)                                      \
  TO_FLOAT(f64, F64, s64, mode) TO_FLOAT(f64, F64, u64, mode)                                      \
  TO_HALF(f16, F16, f32, mode) TO_HALF(f16, F16, f64, mode)                                        \
  TO_HALF(f16, F16, s16, mode) TO_HALF(f16, F16, u64, mode)                                        \
  TO_INTEGER(s32, f32, mode, 0) TO_INTEGER(u32, f32, mode, 0) TO_INTEGER(s16, f32, mode, 0)        \
  TO_INTEGER(s64, f32, mode, top_64) TO_INTEGER(u64, f64, mode, top_64)                            \
  TO_INTEGER(s32, f64, mode, top_32) TO_INTEGER(u16, f64, mode, 0x8000)                            \
  PTX(s32, u16, none, none, "cvt." #mode "i.s32.f16 %0, %1;", to_integer<s32>(decode(F16, a), mode, 0)) \
  PTX(f64, f64, none, none, "cvt." #mode "i.f64.f64 %0, %1;", rounded(F64, mode, mpfr_rint, a))    \
  PTX(u16, u16, none, none, "cvt." #mode "i.f16.f16 %0, %1;", encode(F16, rounded(F16, mode, mpfr_rint, decode(F16, a))))
FOR_MODE(rn) FOR_MODE(rz) FOR_MODE(rm) FOR_MODE(rp)

TO_HALF(bf16, BF16, f32, rn) TO_HALF(bf16, BF16, f32, rz)
PTX(u32, f32, f32, none, "cvt.rn.f16x2.f32 %0, %1, %2;", encode(F16, converted(F16, rn, a)) << 16 | encode(F16, converted(F16, rn, b)))
PTX(u32, f32, f32, none, "cvt.rz.relu.bf16x2.f32 %0, %1, %2;",
    encode(BF16, a <= 0 ? 0 : converted(BF16, rz, a)) << 16 | encode(BF16, b <= 0 ? 0 : converted(BF16, rz, b)))
PTX(u16, f32, none, none, "cvt.rn.satfinite.f16.f32 %0, %1;", encode(F16, fabs(a) > 65504 ? copysign(65504, a) : converted(F16, rn, a)))
PTX(f32, f32, none, none, ".reg .b32 t; cvt.rna.tf32.f32 t, %1; mov.b32 %0, t;", to_tf32(a))
PTX(f32, u16, none, none, "cvt.f32.f16 %0, %1;", decode(F16, a))
PTX(f64, u16, none, none, "cvt.f64.f16 %0, %1;", decode(F16, a))
PTX(f64, f32, none, none, "cvt.ftz.f64.f32 %0, %1;", flushed(a))
PTX(f32, f64, none, none, "cvt.rp.ftz.f32.f64 %0, %1;", flushed(converted(F32, rp, a)))
PTX(f32, f32, none, none, "cvt.sat.f32.f32 %0, %1;", saturated(a))
PTX(f64, f64, none, none, "cvt.sat.f64.f64 %0, %1;", saturated(a))
PTX(s32, f32, none, none, "cvt.rpi.ftz.s32.f32 %0, %1;", to_integer<s32>(flushed(a), rp, 0))
PTX(s32, f32, none, none, "cvt.rni.sat.s8.f32 %0, %1;", to_integer<int8_t>(a, rn, 0))

// A register may be wider than the type: a source is cut, and a result extended.
PTX(s32, u32, none, none, "cvt.s32.s8 %0, %1;", int8_t(a))
PTX(u32, u32, none, none, "cvt.u8.u32 %0, %1;", uint8_t(a))
PTX(s64, u32, none, none, "cvt.s16.u32 %0, %1;", s16(a))
PTX(u64, s16, none, none, "cvt.u64.s16 %0, %1;", s64(a))
PTX(u16, u64, none, none, "cvt.u16.u64 %0, %1;", a)
PTX(s16, s64, none, none, "cvt.sat.s16.s64 %0, %1;", clamp(a, -32768, 32767))
PTX(u64, s32, none, none, "cvt.sat.u64.s32 %0, %1;", a < 0 ? 0 : a)
PTX(s32, u32, none, none, "cvt.sat.s32.u32 %0, %1;", clamp(a, 0, INT32_MAX))
PTX(u32, s32, none, none, "cvt.sat.u8.s32 %0, %1;", clamp(a, 0, 255))
PTX(u32, s32, s32, none, "cvt.pack.sat.s16.s32 %0, %1, %2;", pack(a, b, 0, 16, true))
PTX(u32, s32, s32, u32, "cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;", pack(a, b, c, 8, false))
PTX(u32, s32, s32, u32, "cvt.pack.sat.s4.s32.b32 %0, %1, %2, %3;", pack(a, b, c, 4, true))

int main() { return run_cases(); }
