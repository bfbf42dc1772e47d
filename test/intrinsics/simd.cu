// CUDA's SIMD intrinsics on bytes and half-words, against their documented meaning.
// RUN: %conform %s
#include "cases.cuh"

template <typename T> u32 sum_of_distances(u32 a, u32 b) {
  u32 sum = 0;
  for (unsigned i = 0; i < 4 / sizeof(T); i++) sum += abs(part<T>(a, i) - part<T>(b, i));
  return sum;
}

#define PARTS(T, call, ...) \
  CASE(u32, u32, u32, none, call, each_part<T, T>(a, b, [](T x, [[maybe_unused]] T y) { return __VA_ARGS__; }))
#define COMPARES(T, name, relation) \
  PARTS(T, __vcmp##name(a, b), -(x relation y)) PARTS(T, __vset##name(a, b), x relation y)
#define FOR_SIGN(T, sign, n)                                                                       \
  PARTS(T, __vabsdiff##sign##n(a, b), abs(x - y))                                                  \
  PARTS(T, __vadd##sign##s##n(a, b), saturate<T>(x + y))                                           \
  PARTS(T, __vsub##sign##s##n(a, b), saturate<T>(x - y))                                           \
  PARTS(T, __vavg##sign##n(a, b), lround((x + y) / 2.0))                                           \
  PARTS(T, __vmax##sign##n(a, b), x > y ? x : y)                                                   \
  PARTS(T, __vmin##sign##n(a, b), x < y ? x : y)                                                   \
  CASE(u32, u32, u32, none, __vsad##sign##n(a, b), sum_of_distances<T>(a, b))                      \
  COMPARES(T, lt##sign##n, <) COMPARES(T, le##sign##n, <=) COMPARES(T, gt##sign##n, >) COMPARES(T, ge##sign##n, >=)
#define FOR_COUNT(U, S, n)                                                                         \
  FOR_SIGN(U, u, n) FOR_SIGN(S, s, n) COMPARES(U, eq##n, ==) COMPARES(U, ne##n, !=)                \
  PARTS(U, __vadd##n(a, b), x + y) PARTS(U, __vsub##n(a, b), x - y)                                \
  PARTS(U, __vhaddu##n(a, b), (x + y) / 2)                                                         \
  PARTS(S, __vabs##n(a), abs(x)) PARTS(S, __vabsss##n(a), saturate<S>(abs(x)))                     \
  PARTS(S, __vneg##n(a), -x) PARTS(S, __vnegss##n(a), saturate<S>(-x))
FOR_COUNT(uint16_t, int16_t, 2) FOR_COUNT(uint8_t, int8_t, 4)

CASE(u32, u32, u32, u32, __vimax3_u32(a, b, c), a > b && a > c ? a : b > c ? b : c)
CASE(u32, u32, u32, u32, __viaddmin_u32(a, b, c), a + b < c ? a + b : c)

int main() { return run_cases(); }
