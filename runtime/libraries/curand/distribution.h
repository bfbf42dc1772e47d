// Turns an engine's words into the numbers that a program asks for.
#pragma once

#include "runtime/libraries/curand/engine.h"

typedef enum Shape { BITS, UNIFORM, NORMAL, LOG_NORMAL, POISSON } Shape;

// Marsaglia, Tsang and Wang's square histogram ("Fast generation of discrete random variables",
// 2004). A uniform u falls in column j = floor(length * u). It gives first + j if it is below
// limits[j], and else first + aliases[j].
typedef struct Histogram {
  unsigned first, length;
  double *limits;
  unsigned *aliases;
} Histogram;

// From this mean on, a rounded normal number stands in for Poisson's, and the histogram is empty.
enum { LARGE_POISSON_MEAN = 2000, MOST_POISSON_MEAN = 400000 };

Histogram poisson_histogram(double mean);
void histogram_clear(Histogram *histogram);

typedef struct Distribution {
  Shape shape;
  bool is_double;
  double mean, deviation;
  Histogram histogram; // for POISSON, if it has one
} Distribution;

// Draws one number or a pair, and returns which. A double holds every type of result exactly.
int distribution_draw(const Distribution *wanted, const Engine *engine, void *lane,
                      double *numbers);
