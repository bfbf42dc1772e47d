// Each step here rounds as NVIDIA's host generator does, so that the results have the same bits.
#include "runtime/libraries/curand/distribution.h"

#include <math.h>

// MRG32k3a's words stop short of 2^32.
static const double MRG_TO_UNIT = 2.3283065498378288e-10, MRG_TO_BITS = 1.000000048662;

static uint32_t draw_bits(const Engine *engine, void *lane) {
  uint32_t word = engine->next(lane);
  return engine->kind == MRG32K3A ? (uint32_t)fmin(word * MRG_TO_BITS, UINT32_MAX) : word;
}

// Uniform numbers are above 0, and at most 1.
static float float_of_word(uint32_t word) { return (float)word * 0x1p-32F + 0x1p-33F; }
static double double_of_word(uint32_t word) { return word * 0x1p-32 + 0x1p-32; }

static float draw_float(const Engine *engine, void *lane) {
  uint32_t word = engine->next(lane);
  return engine->kind == MRG32K3A ? (float)(word * MRG_TO_UNIT) : float_of_word(word);
}

static double draw_double(const Engine *engine, void *lane) {
  uint32_t word = engine->next(lane);
  if (engine->kind == MRG32K3A) return word * MRG_TO_UNIT;
  if (engine->kind == MTGP32) return double_of_word(word);
  return (double)(word ^ (uint64_t)engine->next(lane) << 21) * 0x1p-53 + 0x1p-54;
}

// Box and Muller's transform makes two normal numbers from two uniform ones.
static void draw_normal_floats(const Engine *engine, void *lane, double pair[2]) {
  const float circle = (float)(2 * M_PI), step = circle * 0x1p-32F;
  float radius = sqrtf(-2 * logf(draw_float(engine, lane)));
  float angle = engine->kind == MRG32K3A ? draw_float(engine, lane) * circle
                                         : (float)engine->next(lane) * step + step / 2;
  pair[0] = radius * sinf(angle);
  pair[1] = radius * cosf(angle);
}

static void draw_normal_doubles(const Engine *engine, void *lane, double pair[2]) {
  double radius = sqrt(-2 * log(draw_double(engine, lane)));
  double angle = 2 * M_PI * draw_double(engine, lane);
  pair[0] = radius * sin(angle);
  pair[1] = radius * cos(angle);
}

// The normal number that is exceeded with this probability, of about a half at most. The first
// guess is formula 26.2.22 of Abramowitz and Stegun, and each of Halley's steps triples its digits.
static double normal_with_tail(double tail) {
  double t = sqrt(-2 * log(tail));
  double x = t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t));
  for (int step = 0; step < 3; step++) {
    double excess = x < 1 ? 0.5 - tail - erf(x * M_SQRT1_2) / 2 : erfc(x * M_SQRT1_2) / 2 - tail;
    double change = excess * sqrt(2 * M_PI) * exp(x * x / 2);
    x += change / (1 - x * change / 2);
  }
  return x;
}

// MTGP32 makes one normal number from each word.
static double normal_of_word(uint32_t word, bool is_double) {
  bool is_upper = word > 1U << 31;
  if (is_upper) word = ~word;
  double x = normal_with_tail(is_double ? (word + 0.5) * 0x1p-32 : float_of_word(word));
  return is_upper ? x : -x;
}

static int draw_normal(const Engine *engine, void *lane, bool is_double, double *numbers) {
  if (engine->kind == MTGP32) {
    *numbers = normal_of_word(engine->next(lane), is_double);
    return 1;
  }
  (is_double ? draw_normal_doubles : draw_normal_floats)(engine, lane, numbers);
  return 2;
}

static double scale_normal(const Distribution *wanted, double x) {
  if (wanted->is_double) {
    x = wanted->mean + wanted->deviation * x;
    return wanted->shape == LOG_NORMAL ? exp(x) : x;
  }
  float y = (float)wanted->mean + (float)wanted->deviation * (float)x;
  return wanted->shape == LOG_NORMAL ? expf(y) : y;
}

// Philox has room in its turn for both of a pair.
static int draw_large_poisson(double mean, const Engine *engine, void *lane, double *numbers) {
  double normal[2] = {};
  SpareNormal *spare = engine->turn == 1 ? lane : &(SpareNormal){};
  if (spare->is_kept)
    normal[0] = spare->value;
  else
    draw_normal_floats(engine, lane, normal);
  *spare = (SpareNormal){!spare->is_kept, (float)normal[1]};
  int count = engine->kind == PHILOX ? 2 : 1;
  for (int i = 0; i < count; i++) numbers[i] = floor(sqrt(mean) * normal[i] + mean + 0.5);
  return count;
}

static double draw_from_histogram(const Histogram *histogram, const Engine *engine, void *lane) {
  double u = double_of_word(draw_bits(engine, lane));
  unsigned column = (unsigned)fmin(histogram->length * u, histogram->length - 1);
  return histogram->first + (u < histogram->limits[column] ? column : histogram->aliases[column]);
}

int distribution_draw(const Distribution *wanted, const Engine *engine, void *lane,
                      double *numbers) {
  switch (wanted->shape) {
  case BITS: *numbers = draw_bits(engine, lane); return 1;
  case POISSON:
    if (!wanted->histogram.length) return draw_large_poisson(wanted->mean, engine, lane, numbers);
    *numbers = draw_from_histogram(&wanted->histogram, engine, lane);
    return 1;
  case UNIFORM:
    *numbers = wanted->is_double ? draw_double(engine, lane) : draw_float(engine, lane);
    return 1;
  default:
    int count = draw_normal(engine, lane, wanted->is_double, numbers);
    for (int i = 0; i < count; i++) numbers[i] = scale_normal(wanted, numbers[i]);
    return count;
  }
}
