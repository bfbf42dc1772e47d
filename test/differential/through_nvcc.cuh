// Runs an expression's two kernels on edge values and random ones, and compares their results.
#pragma once

#include "expect.cuh"
#include "expressions.cuh"

#include <cfloat>
#include <climits>
#include <random>

#define THROUGH_NVCC(number, frame_bytes, text)                                                    \
  __global__ void through_nvcc_##number(const Operands *in, Result *out) {                         \
    alignas(16) const void *frame[frame_bytes / 8] = {in, out};                                    \
    asm volatile("{ .reg .b64 frame; cvta.to.local.u64 frame, %0;" text "}" ::"l"(frame)           \
                 : "memory");                                                                      \
  }

constexpr int edge_count = 32, case_count = 4 * edge_count * edge_count;

template <typename T> T edge_real(int index, T tiny, T least, T most) {
  const T magnitudes[edge_count / 2] = {0, tiny,  least,   0.5,     1,    1.5,  2.5,      3,
                                        7, 200.7, 70000.3, 0x1p31f, 5e18, most, INFINITY, NAN};
  return magnitudes[index / 2] * (index % 2 ? -1 : 1);
}

template <typename T> T edge_integer(int index) {
  constexpr T most = std::numeric_limits<T>::max();
  const T magnitudes[edge_count / 2] = {0,  1,   2,   7,      31,       32,       33,       63,
                                        64, 127, 255, 0x8000, 0x800000, 16777217, most / 3, most};
  return index % 2 ? ~magnitudes[index / 2] : magnitudes[index / 2];
}

inline Operands make_operands(int number, std::mt19937_64 &random) {
  Operands made;
  int edges[] = {number % edge_count, number / edge_count, int(random() % edge_count)};
  bool edge = edges[1] < edge_count;
  for (int n = 0; n < 3; n++) {
    double real = std::ldexp(double(int64_t(random())), int(random() % 10) - 66);
    int64_t integer = int64_t(random()) >> (number % 2 ? 0 : random() % 64);
    (&made.f)[n] = edge ? edge_real(edges[n], 1e-40f, FLT_MIN, FLT_MAX) : float(real);
    (&made.x)[n] = edge ? edge_real(edges[n], 1e-310, DBL_MIN, DBL_MAX) : real;
    (&made.i)[n] = edge ? edge_integer<int>(edges[n]) : int(integer);
    if (n < 2) (&made.l)[n] = edge ? edge_integer<long long>(edges[n]) : integer;
  }
  return made;
}

using Kernel = void(const Operands *, Result *);

inline void compare(const char *expression, Kernel *ours, Kernel *nvccs) {
  static Operands *in = [] {
    std::mt19937_64 random;
    Operands *cases = managed<Operands>(case_count);
    for (int n = 0; n < case_count; n++) cases[n] = make_operands(n, random);
    return cases;
  }();
  static Result *actual = managed<Result>(case_count), *expected = managed<Result>(case_count);
  ours<<<case_count / 256, 256>>>(in, actual);
  nvccs<<<case_count / 256, 256>>>(in, expected);
  CUDA_OK(cudaDeviceSynchronize());

  int differences = 0, last = 0;
  for (int n = 0; n < case_count; n++)
    if (memcmp(&actual[n], &expected[n], sizeof(Result))) differences++, last = n;
  if (!differences) return;
  expect::count_failure(expression, 0, "as nvcc compiles it");
  printf("%s: %d differ; for %g %g %g, %d %d %d: %#lx of type %lu, not %#lx of type %lu\n",
         expression, differences, in[last].x, in[last].y, in[last].z, in[last].i, in[last].j,
         in[last].k, actual[last].bits, actual[last].type, expected[last].bits,
         expected[last].type);
}
