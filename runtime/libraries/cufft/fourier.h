// The discrete Fourier transform of one line of any length, in double precision and n log n steps.
#pragma once

#include "runtime/libraries/number.h"

// The tables and the working room for one length. One thread uses it at a time.
typedef struct Fourier Fourier;

Fourier *fourier_create(size_t length);
void fourier_destroy(Fourier *fourier);

// In place and unscaled. Element i is line[i * stride].
void fourier_transform(Fourier *fourier, Number *line, size_t stride, bool is_inverse);
