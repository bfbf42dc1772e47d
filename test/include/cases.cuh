// Tables of scalar operations. Each row runs on the device for a thousand inputs, edge values and
// random ones, and must give the bits that a model written for the host does.
//
//   CASE(u32, u32, u32, none, __usad(a, b, 0), a > b ? a - b : b - a)
//   PTX(u32, u32, u32, none, "add.u32 %0, %1, %2;", a + b)
//   int main() { return run_cases(); }
#pragma once

#include "expect.cuh"

#include <math.h>
#include <stdint.h>

using u16 = uint16_t;
using s16 = int16_t;
using u32 = uint32_t;
using s32 = int32_t;
using u64 = unsigned long long;
using s64 = long long;
using u128 = unsigned __int128;
using s128 = __int128;
using f32 = float;
using f64 = double;
using none = u32;

template <typename To, typename From> __host__ __device__ To bits_as(From from) {
  To to{};
  memcpy((void *)&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

namespace cases {

constexpr unsigned edge_count = 24, input_count = 1024;

inline u64 scramble(u64 n) {
  for (int round = 0; round < 3; round++) n = (n ^ n >> 29) * 0x9e3779b97f4a7c15 + 1;
  return n ^ n >> 32;
}

template <typename T> T edge(unsigned index) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr bool wide = sizeof(T) == 8;
    T least = bits_as<T>(1ULL), normal = wide ? 0x1p-1022 : 0x1p-126;
    T most = wide ? 0x1.fffffffffffffp1023 : 0x1.fffffep127;
    const T edges[edge_count] = {0,        -T(0),     1,     -1,      0.5,    -1.5,
                                 2.5,      3,         least, -least,  normal, -normal * T(0.75),
                                 most,     -most,     65520, 0x1p-25, 0x1p31, -0x1p63,
                                 INFINITY, -INFINITY, NAN,   T(0.1),  464,    1 + T(0x1p-8)};
    return edges[index];
  } else {
    u64 top = 1ULL << (8 * sizeof(T) - 1);
    // The last eight are infinities, NaNs, a subnormal and small numbers, as halves or bfloats.
    const u64 edges[edge_count] = {0,          1,          2,          7,          16,
                                   31,         32,         33,         63,         64,
                                   255,        257,        top,        top - 1,    ~0ULL,
                                   ~1ULL,      0x7c00fc00, 0xff807f80, 0x7e007fc0, 0x80018001,
                                   0x3c003c00, 0xbf803f80, 0x7bff7bff, 0x80007f7f};
    return T(edges[index]);
  }
}

// Half of the random floats are of moderate size, and half of the integers small.
template <typename T> T random(u64 seed) {
  u64 bits = scramble(seed), choice = scramble(bits);
  if (choice & 1) return bits_as<T>(bits);
  if constexpr (std::is_floating_point_v<T>)
    return T(ldexp(double(s64(bits)), int(choice / 2 % 40) - 84));
  else
    return T(s64(bits) >> choice / 2 % 64);
}

// The first two operands meet in every pair of edges.
template <typename T> u64 input(unsigned operand, unsigned index) {
  u64 seed = 3 * index + operand;
  if (index >= edge_count * edge_count) return bits_as<u64>(random<T>(seed));
  u64 choices[] = {index / edge_count, index, scramble(seed)};
  return bits_as<u64>(edge<T>(choices[operand] % edge_count));
}

template <typename Case> __global__ void evaluate(u64 (*rows)[4]) {
  u64 *row = rows[blockIdx.x * blockDim.x + threadIdx.x];
  row[3] = bits_as<u64>(Case::device(bits_as<typename Case::A>(row[0]),
                                     bits_as<typename Case::B>(row[1]),
                                     bits_as<typename Case::C>(row[2])));
}

struct Row {
  int line;
  const char *text;
  void (*kernel)(u64 (*)[4]);
  u64 (*inputs[3])(unsigned, unsigned);
  bool (*agrees)(const u64 *row, u64 *expected);
  Row *next;
};
inline Row *rows;

template <typename Case> bool agrees(const u64 *row, u64 *expected) {
  auto model = Case::host(bits_as<typename Case::A>(row[0]), bits_as<typename Case::B>(row[1]),
                          bits_as<typename Case::C>(row[2]));
  auto actual = bits_as<decltype(model)>(row[3]);
  *expected = bits_as<u64>(model);
  return row[3] == *expected || (model != model && actual != actual);
}

template <typename Case> Row *add(int line, const char *text) {
  return rows = new Row{line,
                        text,
                        evaluate<Case>,
                        {input<typename Case::A>, input<typename Case::B>, input<typename Case::C>},
                        agrees<Case>,
                        rows};
}

} // namespace cases

inline int run_cases() {
  using namespace cases;
  auto *values = managed<u64[4]>(input_count);
  EXPECT(rows);
  for (Row *row = rows; row; row = row->next) {
    for (unsigned i = 0; i < input_count; i++)
      for (unsigned operand = 0; operand < 3; operand++)
        values[i][operand] = row->inputs[operand](operand, i);
    void *arguments[] = {&values};
    CUDA_OK(cudaLaunchKernel((void *)row->kernel, input_count / 256, 256, arguments));
    CUDA_OK(cudaDeviceSynchronize());
    for (unsigned i = 0; i < input_count; i++) {
      u64 expected, *v = values[i];
      if (row->agrees(v, &expected)) continue;
      printf("line %d: %s\n  of %#llx, %#llx, %#llx is %#llx, not %#llx\n", row->line, row->text,
             v[0], v[1], v[2], v[3], expected);
      expect::host_failures++;
      break;
    }
  }
  return finish();
}

#define CASE_NAMED(n, D, TA, TB, TC, text, body, ...)                                              \
  struct Case##n {                                                                                 \
    using A = TA;                                                                                  \
    using B = TB;                                                                                  \
    using C = TC;                                                                                  \
    static __device__ D device([[maybe_unused]] A a, [[maybe_unused]] B b, [[maybe_unused]] C c) { \
      D d;                                                                                         \
      body;                                                                                        \
      return d;                                                                                    \
    }                                                                                              \
    static D host([[maybe_unused]] A a, [[maybe_unused]] B b, [[maybe_unused]] C c) {              \
      return D(__VA_ARGS__);                                                                       \
    }                                                                                              \
  };                                                                                               \
  static cases::Row *row##n = cases::add<Case##n>(__LINE__, text);
#define CASE_NUMBERED(n, ...) CASE_NAMED(n, __VA_ARGS__)

#define CASE(D, A, B, C, expression, ...)                                                          \
  CASE_NUMBERED(__COUNTER__, D, A, B, C, #expression, d = (expression), __VA_ARGS__)

#define CONSTRAINT_u16 "h"
#define CONSTRAINT_s16 "h"
#define CONSTRAINT_u32 "r"
#define CONSTRAINT_s32 "r"
#define CONSTRAINT_none "r"
#define CONSTRAINT_u64 "l"
#define CONSTRAINT_s64 "l"
#define CONSTRAINT_f32 "f"
#define CONSTRAINT_f64 "d"

// The text has %0 for the result, %1 to %3 for a to c, and the predicates p and q to work with.
#define PTX(D, A, B, C, text, ...)                                                                 \
  CASE_NUMBERED(__COUNTER__, D, A, B, C, text,                                                     \
                asm("{ .reg .pred p, q; " text " }" : "=" CONSTRAINT_##D(d) : CONSTRAINT_##A(a),   \
                    CONSTRAINT_##B(b), CONSTRAINT_##C(c)),                                         \
                __VA_ARGS__)

inline s128 clamp(s128 value, s128 least, s128 most) {
  return value < least ? least : value > most ? most : value;
}

// Part `index` of a word that is cut into parts of type T.
template <typename T> T part(u64 word, unsigned index) { return T(word >> 8 * sizeof(T) * index); }

template <typename T> s128 saturate(s128 x) {
  s128 most = (s128(1) << (8 * sizeof(T) - std::is_signed_v<T>)) - 1;
  return clamp(x, std::is_signed_v<T> ? -most - 1 : 0, most);
}

inline s128 distance(s128 a, s128 b) { return a > b ? a - b : b - a; }
inline s128 least(s128 a, s128 b) { return a < b ? a : b; }
inline s128 most(s128 a, s128 b) { return a > b ? a : b; }

// The word with that part replaced.
template <typename T> u32 merge(u32 word, unsigned index, s128 value) {
  T parts[4 / sizeof(T)];
  memcpy(parts, &word, 4);
  parts[index] = T(value);
  memcpy(&word, parts, 4);
  return word;
}

// Applies the operation to each part of a and the part of b at the same index.
template <typename A, typename B, typename F> u32 each_part(u32 a, u32 b, F operate) {
  u32 word = 0;
  for (unsigned i = 0; i < 4 / sizeof(A); i++)
    word = merge<A>(word, i, operate(part<A>(a, i), part<B>(b, i)));
  return word;
}
