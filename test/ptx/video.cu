// PTX's video instructions, against the ISA's definitions.
// RUN: %conform %s
#include "cases.cuh"

using u8 = uint8_t;
using s8 = int8_t;

static s128 average(s128 a, s128 b) { return llround(double(s64(a + b)) / 2); }

#define VIDEO(text, ...) PTX(u32, u32, u32, u32, text, __VA_ARGS__)
VIDEO("vadd.s32.u32.s32.sat %0, %1, %2;", saturate<s32>(s64(a) + s32(b)))
VIDEO("vadd.u32.s32.u32.add %0, %1.b2, %2.h1, %3;", part<s8>(a, 2) + part<u16>(b, 1) + c)
VIDEO("vsub.u32.u32.u32.sat %0, %1, %2;", saturate<u32>(s64(a) - b))
VIDEO("vsub.s32.s32.s32.sat %0.b1, %1.h0, %2.b3, %3;", merge<s8>(c, 1, saturate<s8>(s16(a) - part<s8>(b, 3))))
VIDEO("vabsdiff.u32.s32.s32.sat %0.h1, %1, %2, %3;", merge<u16>(c, 1, saturate<u16>(distance(s32(a), s32(b)))))
VIDEO("vmin.s32.s32.s32.max %0, %1, %2, %3;", most(least(s32(a), s32(b)), s32(c)))
VIDEO("vmax.u32.u32.u32.min %0, %1, %2, %3;", least(most(a, b), c))
VIDEO("vshl.u32.u32.u32.clamp %0, %1, %2;", u64(a) << least(b, 32))
VIDEO("vshl.u32.u32.u32.clamp.add %0, %1, %2, %3;", (u64(a) << least(b, 32)) + c)
VIDEO("vshl.s32.s32.u32.sat.wrap %0, %1.b0, %2.b0;", saturate<s32>(s8(a) * (s128(1) << b % 32)))
VIDEO("vshr.s32.s32.u32.clamp.add %0, %1, %2, %3;", (s64(s32(a)) >> least(b, 32)) + c)
VIDEO("vset.s32.u32.lt %0, %1, %2;", s64(s32(a)) < s64(b))
VIDEO("vset.u32.u32.ge.add %0, %1.b1, %2.b1, %3;", (part<u8>(a, 1) >= part<u8>(b, 1)) + c)

VIDEO("vmad.u32.u32.u32 %0, %1, %2, %3;", a * b + c)
VIDEO("vmad.u32.u32.u32.sat %0, %1, %2, %3;", saturate<u32>(s128(a) * b + c))
VIDEO("vmad.s32.s32.u32.sat.shr15 %0, -%1.h0, %2, %3;", saturate<s32>((s32(c) - s128(s16(a)) * b) >> 15))
VIDEO("vmad.s32.s32.s32 %0, %1.b0, %2.b1, -%3;", s8(a) * part<s8>(b, 1) - c)
VIDEO("vmad.u32.u32.u32.po.shr7 %0, %1.h1, %2.h0, %3;", (u64(a >> 16) * u16(b) + c + 1) >> 7)

#define PARTS(text, A, B, ...) \
  VIDEO(text " %0, %1, %2, %3;", each_part<A, B>(a, b, [](s64 x, s64 y) { return __VA_ARGS__; }))
#define FOR_COUNT(n, U, S)                                                                         \
  PARTS("vadd" #n ".u32.u32.u32", U, U, x + y)                                                     \
  PARTS("vadd" #n ".s32.s32.u32.sat", S, U, saturate<S>(x + y))                                    \
  PARTS("vsub" #n ".u32.u32.s32.sat", U, S, saturate<U>(x - y))                                    \
  PARTS("vavrg" #n ".s32.s32.s32", S, S, average(x, y))                                            \
  PARTS("vavrg" #n ".u32.u32.u32", U, U, average(x, y))                                            \
  PARTS("vabsdiff" #n ".s32.s32.s32.sat", S, S, saturate<S>(distance(x, y)))                       \
  PARTS("vmin" #n ".s32.s32.s32", S, S, least(x, y))                                               \
  PARTS("vmax" #n ".u32.u32.u32", U, U, most(x, y))                                                \
  PARTS("vset" #n ".s32.s32.gt", S, S, x > y)                                                      \
  PARTS("vset" #n ".u32.u32.ne", U, U, x != y)
FOR_COUNT(2, u16, s16) FOR_COUNT(4, u8, s8)

VIDEO("vabsdiff2.s32.s32.s32.add %0, %1, %2, %3;",
      c + distance(s16(a), s16(b)) + distance(part<s16>(a, 1), part<s16>(b, 1)))
VIDEO("vadd2.u32.u32.u32 %0.h1, %1.h21, %2.h00, %3;", merge<u16>(c, 1, u16(b) + u16(a)))
VIDEO("vsub4.s32.s32.s32.add %0.b20, %1.b0123, %2.b4444, %3;", c + part<s8>(a, 3) + part<s8>(a, 1) - 2 * s8(b))

int main() { return run_cases(); }
