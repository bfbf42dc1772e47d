// PTX's floating-point arithmetic in every rounding mode and format, against MPFR.
// RUN: %conform %s -lmpfr
#include "exact.cuh"

#include <initializer_list>

static double rectified(double x) { return x <= 0 ? 0 : x; }

template <typename F> u32 each_half(Format format, u32 a, u32 b, u32 c, F operate) {
  u32 word = 0;
  for (unsigned shift : {0, 16})
    word |= encode(format, operate(decode(format, a >> shift), decode(format, b >> shift),
                                   decode(format, c >> shift)))
            << shift;
  return word;
}

#define FOR_TYPE(T, F, mode)                                                                       \
  PTX(T, T, T, none, "add." #mode "." #T " %0, %1, %2;", rounded(F, mode, mpfr_add, a, b))         \
  PTX(T, T, T, none, "sub." #mode "." #T " %0, %1, %2;", rounded(F, mode, mpfr_sub, a, b))         \
  PTX(T, T, T, none, "mul." #mode "." #T " %0, %1, %2;", rounded(F, mode, mpfr_mul, a, b))         \
  PTX(T, T, T, T, "fma." #mode "." #T " %0, %1, %2, %3;", rounded(F, mode, mpfr_fma, a, b, c))     \
  PTX(T, T, T, none, "div." #mode "." #T " %0, %1, %2;", rounded(F, mode, mpfr_div, a, b))         \
  PTX(T, T, none, none, "rcp." #mode "." #T " %0, %1;", rounded(F, mode, mpfr_div, 1, a))          \
  PTX(T, T, none, none, "sqrt." #mode "." #T " %0, %1;", rounded(F, mode, mpfr_sqrt, a))
#define FOR_MODE(mode)                                                                             \
  FOR_TYPE(f32, F32, mode) FOR_TYPE(f64, F64, mode)                                                \
  PTX(f32, f32, f32, f32, "mad." #mode ".ftz.f32 %0, %1, %2, %3;",                                 \
      flushed(rounded(F32, mode, mpfr_fma, flushed(a), flushed(b), flushed(c))))                   \
  PTX(f32, f32, f32, none, "add." #mode ".sat.f32 %0, %1, %2;", saturated(rounded(F32, mode, mpfr_add, a, b)))
FOR_MODE(rn) FOR_MODE(rz) FOR_MODE(rm) FOR_MODE(rp)

PTX(f32, f32, f32, none, "div.rp.ftz.f32 %0, %1, %2;", flushed(rounded(F32, rp, mpfr_div, flushed(a), flushed(b))))
PTX(f32, f32, none, none, "abs.ftz.f32 %0, %1;", fabs(flushed(a)))
PTX(f64, f64, none, none, "neg.f64 %0, %1;", -a)
PTX(f32, f32, f32, none, "copysign.f32 %0, %1, %2;", copysign(b, a))
PTX(f64, f64, f64, none, "copysign.f64 %0, %1, %2;", copysign(b, a))
PTX(f32, f32, f32, none, "min.f32 %0, %1, %2;", smaller(a, b))
PTX(f32, f32, f32, none, "max.ftz.f32 %0, %1, %2;", larger(flushed(a), flushed(b)))
PTX(f32, f32, f32, none, "max.NaN.f32 %0, %1, %2;", a != a || b != b ? NAN : larger(a, b))
PTX(f64, f64, f64, none, "min.f64 %0, %1, %2;", smaller(a, b))
PTX(u32, f32, f32, none, ".reg .f32 t; mul.rn.f32 t, %1, 0f7fc00123; mov.b32 %0, t;", 0x7fffffff)

#define HALVES(F, text, ...) \
  PTX(u32, u32, u32, u32, text, each_half(F, a, b, c, [](double x, [[maybe_unused]] double y, [[maybe_unused]] double z) { return __VA_ARGS__; }))
HALVES(F16, "add.rn.f16x2 %0, %1, %2;", rounded(F16, rn, mpfr_add, x, y))
HALVES(F16, "sub.sat.f16x2 %0, %1, %2;", saturated(rounded(F16, rn, mpfr_sub, x, y)))
HALVES(F16, "mul.rn.f16x2 %0, %1, %2;", rounded(F16, rn, mpfr_mul, x, y))
HALVES(F16, "mul.ftz.f16x2 %0, %1, %2;", flushed(rounded(F16, rn, mpfr_mul, flushed(x, F16), flushed(y, F16)), F16))
#define FOR_HALF(F, name)                                                                          \
  HALVES(F, "fma.rn." #name "x2 %0, %1, %2, %3;", rounded(F, rn, mpfr_fma, x, y, z))               \
  HALVES(F, "fma.rn.relu." #name "x2 %0, %1, %2, %3;", rectified(rounded(F, rn, mpfr_fma, x, y, z))) \
  HALVES(F, "min." #name "x2 %0, %1, %2;", smaller(x, y))                                            \
  HALVES(F, "max.NaN." #name "x2 %0, %1, %2;", x != x || y != y ? NAN : larger(x, y))                \
  HALVES(F, "neg." #name "x2 %0, %1;", -x)                                                         \
  HALVES(F, "abs." #name "x2 %0, %1;", fabs(x))                                                    \
  PTX(u16, u16, u16, u16, "fma.rn." #name " %0, %1, %2, %3;",                                      \
      encode(F, rounded(F, rn, mpfr_fma, decode(F, a), decode(F, b), decode(F, c))))
FOR_HALF(F16, f16) FOR_HALF(BF16, bf16)

// 3 * (1 + 2^-10) lies halfway between two halves, and only the tiny addend breaks the tie.
PTX(u16, none, none, none, ".reg .b16 x, y, z; mov.b16 x, 0x4200; mov.b16 y, 0x3c01; mov.b16 z, 0x8001;"
    "fma.rn.f16 %0, x, y, z;", 0x4201)

int main() { return run_cases(); }
