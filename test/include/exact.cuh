// Correctly rounded arithmetic in any binary format, by MPFR: the oracle for floating point.
#pragma once

#include "cases.cuh"

#include <mpfr.h>

struct Format {
  int exponent_bits, fraction_bits;
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};
constexpr Format F64{11, 52}, F32{8, 23}, TF32{8, 10}, F16{5, 10}, BF16{8, 7}, E5M2{5, 2};
constexpr mpfr_rnd_t rn = MPFR_RNDN, rz = MPFR_RNDZ, rm = MPFR_RNDD, rp = MPFR_RNDU;

// Holds any double or 64-bit integer exactly.
struct Exact {
  mpfr_t value;
  template <typename T> Exact(T number) {
    mpfr_init2(value, 64);
    if constexpr (std::is_floating_point_v<T>)
      mpfr_set_d(value, number, rn);
    else if constexpr (std::is_signed_v<T>)
      mpfr_set_si(value, number, rn);
    else
      mpfr_set_ui(value, number, rn);
  }
  Exact(const Exact &) = delete;
  ~Exact() { mpfr_clear(value); }
};

// Applies one of MPFR's functions, with the format's precision, range and subnormals.
template <typename Function, typename... Numbers>
double rounded(Format format, mpfr_rnd_t mode, Function function, Numbers... numbers) {
  mpfr_t result;
  mpfr_init2(result, format.fraction_bits + 1);
  int direction = function(result, Exact(numbers).value..., mode);
  mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
  mpfr_set_emin(2 - format.bias() - format.fraction_bits);
  mpfr_set_emax(format.bias() + 1);
  mpfr_subnormalize(result, mpfr_check_range(result, direction, mode), mode);
  mpfr_set_emin(least);
  mpfr_set_emax(most);
  double number = mpfr_get_d(result, rn);
  mpfr_clear(result);
  return number;
}

template <typename T> double converted(Format format, mpfr_rnd_t mode, T number) {
  return rounded(format, mode, mpfr_set, number);
}

// The number that bits stand for in a format of up to 32 bits, and back. NaN is all ones but the
// sign.
inline double decode(Format format, u32 bits) {
  u32 fraction = bits & ((1U << format.fraction_bits) - 1), top = (1U << format.exponent_bits) - 1;
  u32 exponent = bits >> format.fraction_bits & top;
  double size = exponent == top
                    ? (fraction ? NAN : INFINITY)
                    : ldexp(fraction + (exponent ? 1U << format.fraction_bits : 0),
                            int(exponent ? exponent : 1) - format.bias() - format.fraction_bits);
  return bits >> (format.exponent_bits + format.fraction_bits) & 1 ? -size : size;
}

inline u32 encode(Format format, double number) {
  u32 sign = 1U << (format.exponent_bits + format.fraction_bits);
  if (number != number) return sign - 1;
  u32 low = 0, high = ((1U << format.exponent_bits) - 1) << format.fraction_bits;
  while (low < high) {
    u32 middle = low + (high - low) / 2;
    if (decode(format, middle) < fabs(number))
      low = middle + 1;
    else
      high = middle;
  }
  return low | (signbit(number) ? sign : 0);
}

inline double flushed(double x, Format format = F32) {
  return fabs(x) < ldexp(1, 1 - format.bias()) ? copysign(0, x) : x;
}

// Unlike fmin and fmax, these put -0 below +0, and on every host pass over a signalling NaN.
inline double smaller(double a, double b) {
  return b != b || a < b || (a == b && signbit(a)) ? a : b;
}
inline double larger(double a, double b) { return -smaller(-a, -b); }

inline double saturated(double x) { return x > 0 ? fmin(x, 1) : 0; }

constexpr u64 top_32 = 1ULL << 31, top_64 = 1ULL << 63;

// Conversion to an integer type saturates. `nan` is what a NaN gives.
template <typename T> T to_integer(double x, mpfr_rnd_t mode, u64 nan) {
  if (x != x) return T(nan);
  x = mode == rn ? nearbyint(x) : mode == rz ? trunc(x) : mode == rm ? floor(x) : ceil(x);
  return T(saturate<T>(s128(fmax(fmin(x, 0x1p100), -0x1p100))));
}
