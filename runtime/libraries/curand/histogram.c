// Builds the square histogram of a Poisson distribution.
#include "runtime/libraries/curand/distribution.h"

#include "interp/base/containers.h"

#include <math.h>

static double poisson_probability(double mean, unsigned k) {
  int sign;
  return exp(k * log(mean) - mean - lgamma_r(k + 1, &sign));
}

// It has a column for each outcome whose probability a double can tell from 0.
Histogram poisson_histogram(double mean) {
  if (mean >= LARGE_POISSON_MEAN) return (Histogram){};
  unsigned first = (unsigned)mean, length = 0;
  while (first && poisson_probability(mean, first - 1) > 0) first--;
  while (poisson_probability(mean, first + length) > 0) length++;
  Histogram histogram = {first, length, allocate_zeroed(length, sizeof(double)),
                         allocate_zeroed(length, sizeof(unsigned))};
  double *shares = allocate_zeroed(length, sizeof *shares), width = 1.0 / length;
  for (unsigned j = 0; j < length; j++) {
    shares[j] = poisson_probability(mean, first + j);
    histogram.limits[j] = (j + 1) * width;
    histogram.aliases[j] = j;
  }
  // The last outcome that has more than a column's share fills up each column that has less. That
  // may leave it with less itself, for the next sweep. This order is the one that cuRAND follows.
  for (int donor = (int)length - 1, sweep_donor = -1; donor != sweep_donor;) {
    sweep_donor = donor;
    for (unsigned j = 0; j < length; j++) {
      while (donor >= 0 && shares[donor] <= width) donor--;
      if (donor < 0 || shares[j] >= width) continue;
      histogram.limits[j] = j * width + shares[j];
      histogram.aliases[j] = donor;
      shares[donor] -= width - shares[j];
      shares[j] = width;
    }
  }
  free(shares);
  return histogram;
}

void histogram_clear(Histogram *histogram) {
  free(histogram->limits);
  free(histogram->aliases);
  *histogram = (Histogram){};
}
