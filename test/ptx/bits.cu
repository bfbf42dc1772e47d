// PTX's logic, shifts and bit fields, against models that work one bit at a time.
// RUN: %conform %s
#include "cases.cuh"

template <typename F> u64 each_bit(unsigned width, F bit) {
  u64 word = 0;
  for (unsigned i = 0; i < width; i++) word |= u64(bit(i) & 1) << i;
  return word;
}

template <typename T> T shift_left(T a, u64 n) {
  return each_bit(8 * sizeof a, [&](unsigned i) { return i >= n ? u64(a) >> (i - n) : 0; });
}

template <typename T> T shift_right(T a, u64 n) {
  return each_bit(8 * sizeof a,
                  [&](unsigned i) { return i + n < 8 * sizeof a ? a >> (i + n) : a < 0; });
}

template <typename T> T extract(T a, unsigned position, unsigned length) {
  unsigned top = 8 * sizeof a - 1, last = position + length - 1;
  bool sign = std::is_signed_v<T> && length && (a >> (last < top ? last : top) & 1);
  return each_bit(top + 1, [&](unsigned i) {
    return i < length && position + i <= top ? a >> (position + i) : sign;
  });
}

template <typename T> T insert(T a, T b, unsigned position, unsigned length) {
  return each_bit(8 * sizeof a, [&](unsigned i) {
    return i >= position && i < position + length ? a >> (i - position) : b >> i;
  });
}

template <typename T> u32 highest(T a, bool as_shift) {
  for (int i = 8 * sizeof a - 1; i >= 0; i--)
    if ((a >> i & 1) != (a < 0)) return as_shift ? 8 * sizeof a - 1 - i : i;
  return ~0U;
}

static u32 nth_set(u32 mask, int base, int n) {
  if (!n) return mask >> base & 1 ? base : ~0U;
  for (int i = base, seen = 0; i >= 0 && i < 32; i += n > 0 ? 1 : -1)
    if ((mask >> i & 1) && ++seen == abs(n)) return i;
  return ~0U;
}

static u32 by_table(u32 a, u32 b, u32 c, unsigned table) {
  return each_bit(32, [&](unsigned i) {
    return table >> ((a >> i & 1) * 4 + (b >> i & 1) * 2 + (c >> i & 1));
  });
}

template <typename F> u32 pick_bytes(u32 a, u32 b, F source) {
  u32 word = 0;
  for (unsigned i = 0; i < 4; i++) {
    unsigned selector = source(i);
    int8_t byte = part<int8_t>(u64(b) << 32 | a, selector & 7);
    word |= u32(uint8_t(selector & 8 ? byte >> 7 : byte)) << 8 * i;
  }
  return word;
}

#define FOR_WIDTH(U, S, B)                                                                         \
  PTX(U, U, U, none, "and." #B " %0, %1, %2;", a & b)                                              \
  PTX(U, U, U, none, "or." #B " %0, %1, %2;", a | b)                                               \
  PTX(U, U, U, none, "xor." #B " %0, %1, %2;", a ^ b)                                              \
  PTX(U, U, none, none, "not." #B " %0, %1;", ~a)                                                  \
  PTX(U, U, none, none, "cnot." #B " %0, %1;", !a)                                                 \
  PTX(U, U, u32, none, "shl." #B " %0, %1, %2;", shift_left(a, b))                                 \
  PTX(U, U, u32, none, "shr." #B " %0, %1, %2;", shift_right(a, b))                                \
  PTX(S, S, u32, none, "shr." #S " %0, %1, %2;", shift_right(a, b))
FOR_WIDTH(u16, s16, b16) FOR_WIDTH(u32, s32, b32) FOR_WIDTH(u64, s64, b64)

#define FOR_WORD(U, S, B)                                                                          \
  PTX(u32, U, none, none, "popc." #B " %0, %1;", __builtin_popcountll(a))                          \
  PTX(u32, U, none, none, "clz." #B " %0, %1;", a ? highest(a, true) : 8 * sizeof a)               \
  PTX(U, U, none, none, "brev." #B " %0, %1;",                                                     \
      each_bit(8 * sizeof a, [&](unsigned i) { return a >> (8 * sizeof a - 1 - i); }))             \
  PTX(u32, U, none, none, "bfind." #U " %0, %1;", highest(a, false))                               \
  PTX(u32, S, none, none, "bfind." #S " %0, %1;", highest(a, false))                               \
  PTX(u32, S, none, none, "bfind.shiftamt." #S " %0, %1;", highest(a, true))                       \
  PTX(U, U, u32, u32, "bfe." #U " %0, %1, %2, %3;", extract(a, b & 255, c & 255))                  \
  PTX(S, S, u32, u32, "bfe." #S " %0, %1, %2, %3;", extract(a, b & 255, c & 255))                  \
  PTX(U, U, u32, u32, "bfi." #B " %0, %1, 0x5a5a5a5a, %2, %3;", insert(a, U(0x5a5a5a5a), b & 255, c & 255))
FOR_WORD(u32, s32, b32) FOR_WORD(u64, s64, b64)

PTX(u32, u32, u32, u32, "setp.ne.u32 p, %1, 0; setp.ne.u32 q, %2, 0; xor.pred p, p, q; not.pred p, p;"
    "and.pred q, p, q; or.pred p, q, !p; selp.u32 %0, 1, 0, p;", a || b)
PTX(u32, u32, u32, u32, "shf.l.wrap.b32 %0, %1, %2, %3;", (u64(b) << 32 | a) << c % 32 >> 32)
PTX(u32, u32, u32, u32, "shf.r.wrap.b32 %0, %1, %2, %3;", (u64(b) << 32 | a) >> c % 32)
PTX(u32, u32, u32, u32, "shf.l.clamp.b32 %0, %1, %2, %3;", (u64(b) << 32 | a) << least(c, 32) >> 32)
PTX(u32, u32, u32, u32, "shf.r.clamp.b32 %0, %1, %2, %3;", (u64(b) << 32 | a) >> least(c, 32))
PTX(u32, u32, u32, none, "bmsk.clamp.b32 %0, %1, %2;", insert(~0U, 0U, least(a, 32), least(b, 32)))
PTX(u32, u32, u32, none, "bmsk.wrap.b32 %0, %1, %2;", insert(~0U, 0U, a % 32, b % 32))
PTX(s32, s32, u32, none, "szext.clamp.s32 %0, %1, %2;", extract(a, 0, least(b, 32)))
PTX(u32, u32, u32, none, "szext.wrap.u32 %0, %1, %2;", extract(a, 0, b % 32))
PTX(u32, u32, u32, s32, ".reg .b32 i, n; and.b32 i, %2, 31; bfe.s32 n, %3, 0, 4; fns.b32 %0, %1, i, n;",
    nth_set(a, b & 31, extract(c, 0, 4)))

#define TABLE(n) PTX(u32, u32, u32, u32, "lop3.b32 %0, %1, %2, %3, " #n ";", by_table(a, b, c, n))
TABLE(0x00) TABLE(0xff) TABLE(0x96) TABLE(0xe8) TABLE(0xca) TABLE(0x01) TABLE(0x1b) TABLE((0xf0 & 0xcc) | 0xaa)

#define PERMUTE(mode, source) \
  PTX(u32, u32, u32, u32, "prmt.b32" mode " %0, %1, %2, %3;", pick_bytes(a, b, [&](unsigned i) { return source; }))
PERMUTE("", c >> 4 * i & 15)
PERMUTE(".f4e", c % 4 + i)
PERMUTE(".b4e", (c % 4 - i) & 7)
PERMUTE(".rc8", c % 4 + 0 * i)
PERMUTE(".ecl", i > c % 4 ? i : c % 4)
PERMUTE(".ecr", i < c % 4 ? i : c % 4)
PERMUTE(".rc16", c % 2 * 2 + i % 2)

int main() { return run_cases(); }
