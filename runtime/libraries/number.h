// The types of the elements that libraries take, and a number that can hold any of them.
#pragma once

#include <complex.h>
#include <library_types.h>
#include <stddef.h>
#undef I

typedef cudaDataType DataType;
typedef double _Complex Number;

static inline Number number_of(double real, double imaginary) {
  return __builtin_complex(real, imaginary);
}

// 0 for a type that cusim lacks: those of under 8 bits, and the scale factors of Blackwell.
size_t type_bytes(DataType type);
bool type_is_complex(DataType type);
DataType type_of_part(DataType type); // a real type is its own

// Storing rounds to nearest. Floats of 8 bits and integers saturate.
Number number_load(DataType type, const void *bytes);
void number_store(DataType type, void *bytes, Number value);

// Real numbers stay real, even infinite ones, which in C's own product meet an imaginary zero.
static inline Number number_multiply(Number a, Number b) {
  if (cimag(a) == 0 && cimag(b) == 0) return creal(a) * creal(b);
  return a * b;
}

static inline Number number_divide(Number a, Number b) {
  if (cimag(a) == 0 && cimag(b) == 0) return creal(a) / creal(b);
  return a / b;
}

// Converts consecutive elements.
void convert_numbers(DataType to_type, void *to, DataType from_type, const void *from,
                     size_t count);
