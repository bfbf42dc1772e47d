// PTX's integer arithmetic, against the ISA's definitions written with wider integers.
// RUN: %conform %s
#include "cases.cuh"

static s64 signed_24(u32 x) { return s64(x & 0x7fffff) - s64(x & 0x800000); }

template <typename A, typename B> u32 dot(u32 a, u32 b, unsigned first_byte) {
  s64 sum = 0;
  for (unsigned i = 0; i < 4 / sizeof(A); i++)
    sum += s64(part<A>(a, i)) * part<B>(b, first_byte + i);
  return u32(sum);
}

#define FOR_TYPE(T)                                                                                \
  PTX(T, T, T, none, "add." #T " %0, %1, %2;", s128(a) + b)                                        \
  PTX(T, T, T, none, "sub." #T " %0, %1, %2;", s128(a) - b)                                        \
  PTX(T, T, T, none, "mul.lo." #T " %0, %1, %2;", u128(a) * b)                                     \
  PTX(T, T, T, none, "mul.hi." #T " %0, %1, %2;", u128(a) * b >> 8 * sizeof a)                     \
  PTX(T, T, T, T, "mad.lo." #T " %0, %1, %2, %3;", u128(a) * b + c)                                \
  PTX(T, T, T, T, "mad.hi." #T " %0, %1, %2, %3;", (u128(a) * b >> 8 * sizeof a) + c)              \
  PTX(T, T, T, T, "sad." #T " %0, %1, %2, %3;", distance(a, b) + c)                                \
  PTX(T, T, T, none, "min." #T " %0, %1, %2;", a < b ? a : b)                                      \
  PTX(T, T, T, none, "max." #T " %0, %1, %2;", a > b ? a : b)                                      \
  PTX(T, T, T, none, "setp.eq." #T " p, %2, 0; @p mov." #T " %0, 5; @!p div." #T " %0, %1, %2;",   \
      b ? s128(a) / b : 5)                                                                         \
  PTX(T, T, T, none, "setp.eq." #T " p, %2, 0; @p mov." #T " %0, 5; @!p rem." #T " %0, %1, %2;",   \
      b ? s128(a) % b : 5)
FOR_TYPE(u16) FOR_TYPE(s16) FOR_TYPE(u32) FOR_TYPE(s32) FOR_TYPE(u64) FOR_TYPE(s64)

PTX(s32, s16, s16, none, "mul.wide.s16 %0, %1, %2;", s64(a) * b)
PTX(u32, u16, u16, u32, "mad.wide.u16 %0, %1, %2, %3;", u64(a) * b + c)
PTX(u64, u32, u32, none, "mul.wide.u32 %0, %1, %2;", u64(a) * b)
PTX(s64, s32, s32, s64, "mad.wide.s32 %0, %1, %2, %3;", s128(a) * b + c)
PTX(s32, s32, s32, none, "add.sat.s32 %0, %1, %2;", saturate<s32>(s64(a) + b))
PTX(s32, s32, s32, none, "sub.sat.s32 %0, %1, %2;", saturate<s32>(s64(a) - b))
PTX(s32, s32, s32, s32, "mad.hi.sat.s32 %0, %1, %2, %3;", saturate<s32>((s64(a) * b >> 32) + c))
PTX(s16, s16, none, none, "abs.s16 %0, %1;", distance(a, 0))
PTX(s64, s64, none, none, "abs.s64 %0, %1;", distance(a, 0))
PTX(s16, s16, none, none, "neg.s16 %0, %1;", -s128(a))
PTX(s32, s32, none, none, "neg.s32 %0, %1;", -s128(a))

PTX(u32, u32, u32, none, "mul24.lo.u32 %0, %1, %2;", u64(a & 0xffffff) * (b & 0xffffff))
PTX(u32, u32, u32, none, "mul24.hi.u32 %0, %1, %2;", u64(a & 0xffffff) * (b & 0xffffff) >> 16)
PTX(s32, s32, s32, s32, "mad24.lo.s32 %0, %1, %2, %3;", signed_24(a) * signed_24(b) + c)
PTX(s32, s32, s32, s32, "mad24.hi.sat.s32 %0, %1, %2, %3;", saturate<s32>((signed_24(a) * signed_24(b) >> 16) + c))

PTX(u32, u32, u32, u32, "dp4a.u32.u32 %0, %1, %2, %3;", c + dot<uint8_t, uint8_t>(a, b, 0))
PTX(u32, u32, u32, u32, "dp4a.u32.s32 %0, %1, %2, %3;", c + dot<uint8_t, int8_t>(a, b, 0))
PTX(u32, u32, u32, u32, "dp4a.s32.u32 %0, %1, %2, %3;", c + dot<int8_t, uint8_t>(a, b, 0))
PTX(u32, u32, u32, u32, "dp4a.s32.s32 %0, %1, %2, %3;", c + dot<int8_t, int8_t>(a, b, 0))
PTX(u32, u32, u32, u32, "dp2a.lo.u32.s32 %0, %1, %2, %3;", c + dot<u16, int8_t>(a, b, 0))
PTX(u32, u32, u32, u32, "dp2a.hi.s32.u32 %0, %1, %2, %3;", c + dot<s16, uint8_t>(a, b, 2))

// Carry chains. Each result is the top of a sum that is wider than its operands.
PTX(u32, u32, u32, u32, ".reg .u32 t; add.cc.u32 t, %1, %2; addc.u32 %0, %3, 0;", c + ((u64(a) + b) >> 32))
PTX(u64, u64, u64, u64, ".reg .u64 t; add.cc.u64 t, %3, %3; addc.cc.u64 t, %1, %2; addc.u64 %0, 0, 0;",
    (u128(a) + b + (c >> 63)) >> 64)
PTX(u32, u32, u32, u32, ".reg .u32 t; sub.cc.u32 t, %3, 9; subc.cc.u32 t, %1, %2; subc.u32 %0, 0, 0;",
    (s64(a) - b - (c < 9)) >> 32)
PTX(u64, u64, u64, u64, ".reg .u64 t; sub.cc.u64 t, %1, %2; subc.u64 %0, %3, %2;", c - b - (a < b))
PTX(u64, u32, u32, u64, ".reg .u32 l, h; mov.b64 {l, h}, %3; mad.lo.cc.u32 l, %1, %2, l;"
    "madc.hi.u32 h, %1, %2, h; mov.b64 %0, {l, h};", u64(a) * b + c)
PTX(u64, u64, u64, u64, ".reg .u64 t; mad.lo.cc.u64 t, %1, %2, %3; madc.hi.cc.u64 t, %1, %2, %3;"
    "addc.u64 %0, t, 0;", [&] { u128 top = ((u128(a) * b + c) >> 64) + c; return top + (top >> 64); }())
// In ptxas's code the flag after a subtraction is set when there was no borrow.
PTX(u32, u32, u32, u32, ".reg .u32 t; sub.cc.u32 t, %1, %2; addc.u32 %0, %3, 0;", c + (a >= b))
PTX(u32, u32, u32, u32, ".reg .u32 t; add.cc.u32 t, %1, %2; subc.u32 %0, %3, 0;", c - 1 + (a + b < a))

// PTX leaves division by zero open. ptxas's code gives all ones.
PTX(s32, s32, s32, none, "div.s32 %0, %1, %2;", b ? s64(a) / b : -1)
PTX(s32, s32, s32, none, "rem.s32 %0, %1, %2;", b ? s64(a) % b : -1)
PTX(u16, u16, u16, none, "div.u16 %0, %1, %2;", b ? a / b : -1)

int main() { return run_cases(); }
