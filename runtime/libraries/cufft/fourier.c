// A length with only small factors takes one pass of Stockham's algorithm for each factor. Any
// other becomes a convolution, by Bluestein's algorithm, which transforms of a longer length then
// compute. Van Loan's "Computational Frameworks for the Fast Fourier Transform" derives both.
#include "runtime/libraries/cufft/fourier.h"

#include "interp/base/containers.h"

#include <math.h>
#include <string.h>

// Products are computed plainly, as on a GPU, with no care for infinities.
#pragma STDC CX_LIMITED_RANGE ON

enum { LARGEST_RADIX = 31 };

struct Fourier {
  size_t length;
  size_t padded;        // what the passes transform: the length, or else the convolution's
  Number *roots;        // root_of_unity(k, padded) for each k
  Number *data, *spare; // each pass goes from one to the other
  // Only for a convolution: root_of_unity(k * k, 2 * length), and the spectrum that it is with.
  Number *chirp, *filter;
};

static Number times_minus_i(Number z) { return number_of(cimag(z), -creal(z)); }

// exp(-2 pi i k / n). Whole quarter turns are exact.
static Number root_of_unity(size_t k, size_t n) {
  double angle = M_PI_2 * (double)(4 * k % n) / (double)n;
  Number root = number_of(cos(angle), -sin(angle));
  for (size_t quarters = 4 * k / n; quarters; quarters--) root = times_minus_i(root);
  return root;
}

// The factor for the next pass, or 0 if the length has no small one.
static size_t radix_of(size_t length) {
  if (length % 4 == 0) return 4;
  for (size_t radix = 2; radix <= LARGEST_RADIX; radix++)
    if (length % radix == 0) return radix;
  return 0;
}

// Transforms `radix` elements, by the definition unless they are two or four.
[[gnu::always_inline]]
static inline void butterfly(const Fourier *fourier, size_t radix, const Number *in, size_t step,
                             Number *out) {
  if (radix == 2) {
    out[0] = in[0] + in[step];
    out[1] = in[0] - in[step];
  } else if (radix == 4) {
    Number even_sum = in[0] + in[2 * step], even_difference = in[0] - in[2 * step];
    Number odd_sum = in[step] + in[3 * step], turned = times_minus_i(in[step] - in[3 * step]);
    out[0] = even_sum + odd_sum;
    out[1] = even_difference + turned;
    out[2] = even_sum - odd_sum;
    out[3] = even_difference - turned;
  } else {
    for (size_t k = 0; k < radix; k++) {
      out[k] = in[0];
      for (size_t j = 1, power = k; j < radix; j++, power += power + k < radix ? k : k - radix)
        out[k] += in[j * step] * fourier->roots[power * (fourier->padded / radix)];
    }
  }
}

// The data holds `count` interleaved problems. This splits each into `radix` shorter ones.
[[gnu::always_inline]]
static inline void split(const Fourier *fourier, size_t count, size_t radix) {
  size_t step = fourier->padded / radix;
  const Number *roots = fourier->roots, *in = fourier->data;
  Number *out = fourier->spare, sums[LARGEST_RADIX];
  for (size_t start = 0; start < step; start += count)
    for (size_t problem = 0; problem < count; problem++) {
      butterfly(fourier, radix, in + start + problem, step, sums);
      for (size_t k = 0; k < radix; k++)
        out[start * radix + k * count + problem] = k ? sums[k] * roots[start * k] : sums[k];
    }
}

static void transform_data(Fourier *fourier) {
  for (size_t count = 1, radix; count < fourier->padded; count *= radix) {
    radix = radix_of(fourier->padded / count);
    // The compiler unrolls the commonest.
    if (radix == 4)
      split(fourier, count, 4);
    else
      split(fourier, count, radix);
    Number *result = fourier->spare;
    fourier->spare = fourier->data;
    fourier->data = result;
  }
}

// Since jk = (jj + kk - (k - j)(k - j)) / 2, the transform is a product with the chirp, a
// convolution with its conjugate, and another product.
static void prepare_convolution(Fourier *fourier) {
  size_t length = fourier->length, padded = fourier->padded;
  fourier->chirp = allocate_zeroed(length, sizeof(Number));
  for (size_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), k++) {
    fourier->chirp[k] = root_of_unity(square, 2 * length);
    fourier->data[k] = fourier->data[(padded - k) % padded] =
        conj(fourier->chirp[k]) / (double)padded;
  }
  transform_data(fourier);
  fourier->filter = fourier->data;
  fourier->data = allocate_zeroed(padded, sizeof(Number));
}

// An inverse transform is the conjugate of the conjugate's transform.
static void convolve_data(Fourier *fourier) {
  size_t length = fourier->length, padded = fourier->padded;
  for (size_t k = 0; k < length; k++) fourier->data[k] *= fourier->chirp[k];
  memset(fourier->data + length, 0, (padded - length) * sizeof(Number));
  transform_data(fourier);
  for (size_t k = 0; k < padded; k++)
    fourier->data[k] = conj(fourier->data[k] * fourier->filter[k]);
  transform_data(fourier);
  for (size_t k = 0; k < length; k++) fourier->data[k] = conj(fourier->data[k]) * fourier->chirp[k];
}

Fourier *fourier_create(size_t length) {
  size_t rest = length, padded = length;
  for (size_t radix; (radix = radix_of(rest));) rest /= radix;
  if (rest > 1)
    for (padded = 1; padded < 2 * length - 1;) padded *= 2;
  Fourier *fourier = allocate_zeroed(1, sizeof *fourier);
  *fourier = (Fourier){length, padded, .roots = allocate_zeroed(padded, sizeof(Number)),
                       .data = allocate_zeroed(padded, sizeof(Number)),
                       .spare = allocate_zeroed(padded, sizeof(Number))};
  for (size_t k = 0; k < padded; k++)
    fourier->roots[k] =
        2 * k > padded ? conj(fourier->roots[padded - k]) : root_of_unity(k, padded);
  if (rest > 1) prepare_convolution(fourier);
  return fourier;
}

void fourier_destroy(Fourier *fourier) {
  free(fourier->roots);
  free(fourier->data);
  free(fourier->spare);
  free(fourier->chirp);
  free(fourier->filter);
  free(fourier);
}

void fourier_transform(Fourier *fourier, Number *line, size_t stride, bool is_inverse) {
  for (size_t i = 0; i < fourier->length; i++)
    fourier->data[i] = is_inverse ? conj(line[i * stride]) : line[i * stride];
  (fourier->chirp ? convolve_data : transform_data)(fourier);
  for (size_t i = 0; i < fourier->length; i++)
    line[i * stride] = is_inverse ? conj(fourier->data[i]) : fourier->data[i];
}
