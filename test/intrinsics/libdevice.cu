// libdevice and the fast intrinsics, against the host's long double libm. Each bound is the one
// that the CUDA programming guide gives, in units in the last place. RUN: %conform %s
#include "cases.cuh"

#include <limits>

constexpr unsigned count = 1024;
using wide = long double;

template <typename T, typename F> __global__ void evaluate(T (*rows)[3]) {
  T *row = rows[blockIdx.x * blockDim.x + threadIdx.x];
  row[2] = F::device(row[0], row[1]);
}

// The distance from the correctly rounded result. Infinity is the number after the largest.
template <typename T> wide error_of(T got, wide exact) {
  using limits = std::numeric_limits<T>;
  T best = T(exact);
  if (got == best || (got != got && best != best)) return 0;
  if (got != got || !__builtin_isfinite(best)) return INFINITY;
  wide number = __builtin_isinf(got) ? copysignl(ldexpl(1, limits::max_exponent), got) : got;
  int exponent = ilogb(fmax(fabs(best), limits::min()));
  return fabsl(number - best) / ldexpl(1, exponent + 1 - limits::digits);
}

// With no range, the inputs are the edge values and random ones of every size.
template <typename T, typename F>
void check(const char *name, wide ulps, wide absolute = 0, T least = 0, T most = 0) {
  static auto *rows = managed<T[3]>(count);
  for (unsigned i = 0; i < count; i++)
    for (unsigned j = 0; j < 2; j++) {
      // The table pairs each edge with all the others, so take its diagonal and then random ones.
      unsigned index = i < 48 ? i * 25 % 576 + i / 24 * j * 7 : 576 + i;
      rows[i][j] = least < most ? least + (most - least) * (cases::scramble(2 * i + j) * 0x1p-64)
                                : bits_as<T>(cases::input<T>(j, index));
    }
  evaluate<T, F><<<count / 256, 256>>>(rows);
  CUDA_OK(cudaDeviceSynchronize());
  for (unsigned i = 0; i < count; i++) {
    T *row = rows[i];
    wide exact = F::host(row[0], row[1]);
    if (error_of(row[2], exact) <= ulps || fabsl(row[2] - exact) <= absolute) continue;
    printf("%s of %a, %a is %a, not %La\n", name, double(row[0]), double(row[1]), double(row[2]),
           exact);
    expect::host_failures++;
    break;
  }
}

#define CHECK_NAMED(n, T, call, model, ...)                                                        \
  struct Function##n {                                                                             \
    static __device__ T device(T x, [[maybe_unused]] T y) { return call; }                         \
    static wide host(wide x, [[maybe_unused]] wide y) { return model; }                            \
  };                                                                                               \
  static int added##n = add([] { check<T, Function##n>(#call, __VA_ARGS__); });
#define CHECK_NUMBERED(n, ...) CHECK_NAMED(n, __VA_ARGS__)
#define CHECK(...) CHECK_NUMBERED(__COUNTER__, __VA_ARGS__)

static void (*checks[200])();
static int check_count;
static int add(void (*check)()) { return checks[check_count++] = check, 0; }

#define ONE(name, single_ulps, double_ulps) \
  CHECK(f32, name##f(x), name##l(x), single_ulps) CHECK(f64, name(x), name##l(x), double_ulps)
#define TWO(name, single_ulps, double_ulps) \
  CHECK(f32, name##f(x, y), name##l(x, y), single_ulps) CHECK(f64, name(x, y), name##l(x, y), double_ulps)
static wide rsqrtl(wide x) { return 1 / sqrtl(x); }
static wide rcbrtl(wide x) { return 1 / cbrtl(x); }

// Rounding a long double's root again could go the wrong way.
CHECK(f32, sqrtf(x), sqrtf(f32(x)), 0) CHECK(f64, sqrt(x), sqrt(f64(x)), 0)
ONE(rsqrt, 2, 1) ONE(cbrt, 1, 1) ONE(rcbrt, 1, 1)
ONE(exp, 2, 1) ONE(exp2, 2, 1) ONE(exp10, 2, 1) ONE(expm1, 1, 1)
ONE(log, 1, 1) ONE(log2, 1, 1) ONE(log10, 2, 1) ONE(log1p, 1, 1)
ONE(sin, 2, 2) ONE(cos, 2, 2) ONE(tan, 4, 2) ONE(asin, 2, 2) ONE(acos, 2, 2) ONE(atan, 2, 2)
ONE(sinh, 3, 2) ONE(cosh, 2, 1) ONE(tanh, 2, 1) ONE(asinh, 3, 3) ONE(acosh, 4, 3) ONE(atanh, 3, 2)
ONE(erf, 2, 2) ONE(erfc, 4, 5) ONE(tgamma, 5, 10)
ONE(rint, 0, 0) ONE(nearbyint, 0, 0) ONE(round, 0, 0) ONE(floor, 0, 0) ONE(ceil, 0, 0) ONE(trunc, 0, 0)
ONE(fabs, 0, 0) ONE(logb, 0, 0)
TWO(pow, 4, 2) TWO(atan2, 3, 2) TWO(hypot, 3, 2) TWO(fmod, 0, 0) TWO(remainder, 0, 0)
TWO(copysign, 0, 0)
// The host's own would not pass over a signalling NaN.
CHECK(f32, fminf(x, y), y != y || x < y ? x : y, 0) CHECK(f64, fmin(x, y), y != y || x < y ? x : y, 0)
CHECK(f32, fmaxf(x, y), y != y || x > y ? x : y, 0) CHECK(f64, fmax(x, y), y != y || x > y ? x : y, 0)
CHECK(f32, lgammaf(x), lgammal(x), 6, 0, 0, 100) CHECK(f64, lgamma(x), lgammal(x), 4, 0, 0, 100)
CHECK(f32, j0f(x), j0l(x), 9, 2.2e-6, -50, 50) CHECK(f64, y1(x), y1l(x), 7, 5e-12, 0, 50)
CHECK(f32, erfinvf(erff(x)), x, 16, 0, -1, 1) CHECK(f64, normcdf(x), erfcl(-x / sqrtl(2)) / 2, 5, 0, -8, 8)
CHECK(f32, sinpif(x), sinl(M_PIl * x), 1, 0, -0.9, 0.9)

CHECK(f32, __expf(x), expl(x), 2 + 1.173 * 4, 0, -4, 4)
CHECK(f32, __logf(x), logl(x), 3, 0, 2, 1e30) CHECK(f32, __logf(x), logl(x), 0, exp2(-21.41), 0.5, 2)
CHECK(f32, __log2f(x), log2l(x), 2, 0, 2, 1e30) CHECK(f32, __log2f(x), log2l(x), 2, 0x1p-22)
CHECK(f32, __sinf(x), sinl(x), 0, exp2(-21.41), -M_PI, M_PI) CHECK(f32, __cosf(x), cosl(x), 0, exp2(-21.19), -M_PI, M_PI)
CHECK(f32, __fdividef(x, y), fabsl(y) > 0x1p126 ? x * (y * 0 == 0 ? 0 : 1 / y) : x / y, 2)

int main() {
  for (int i = 0; i < check_count; i++) checks[i]();
  return finish();
}
