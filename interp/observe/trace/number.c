// The bits of a scalar as text.
#include "interp/observe/trace/number.h"

#include "interp/code/arithmetic/core.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// std::to_chars, from the C++ library that LLVM brings along. C has nothing that gives the shortest
// digits, and trying each precision with snprintf and strtod takes twelve times as long. The names
// are those of the Itanium C++ ABI, and the result is a plain pair that C returns in the same way.
typedef struct CharsWritten {
  char *end;
  int error;
} CharsWritten;
enum { CHARS_SCIENTIFIC = 1, CHARS_FIXED = 2 };
CharsWritten float_to_chars(char *first, char *last, float value,
                            int format) __asm__("_ZSt8to_charsPcS_fSt12chars_format");
CharsWritten double_to_chars(char *first, char *last, double value,
                             int format) __asm__("_ZSt8to_charsPcS_dSt12chars_format");

int64_t number_as_integer(ValueType type, uint64_t bits) {
  switch (type) {
  case VALUE_INT8: return sign_extend(bits, 8);
  case VALUE_INT16: return sign_extend(bits, 16);
  case VALUE_INT32: return sign_extend(bits, 32);
  default: return (int64_t)bits;
  }
}

double number_as_real(ValueType type, uint64_t bits) {
  switch (type) {
  case VALUE_HALF: return widen_f16((uint32_t)bits);
  case VALUE_BFLOAT: return f32_of(bits << 16);
  case VALUE_FLOAT: return f32_of(bits);
  default: return f64_of(bits);
  }
}

static NumberText real_text(double value, bool single) {
  if (isnan(value)) return (NumberText){"nan"};
  NumberText number = {};
  char *last = number.text + sizeof number.text - 1;
  int format =
      value == 0 || (fabs(value) >= 1e-4 && fabs(value) < 1e9) ? CHARS_FIXED : CHARS_SCIENTIFIC;
  if (single)
    float_to_chars(number.text, last, (float)value, format);
  else
    double_to_chars(number.text, last, value, format);
  return number;
}

// Much quicker than snprintf.
static NumberText integer_text(int64_t value) {
  char digits[2 * sizeof(NumberText)] = {}, *first = digits + sizeof(NumberText);
  uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
  do *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (value < 0) *--first = '-';
  NumberText number;
  memcpy(number.text, first, sizeof number.text);
  return number;
}

NumberText number_text(ValueType type, uint64_t bits) {
  if (type_is_real(type)) return real_text(number_as_real(type, bits), type != VALUE_DOUBLE);
  if (type == VALUE_BOOL) return bits ? (NumberText){"true"} : (NumberText){"false"};
  if (type != VALUE_POINTER) return integer_text(number_as_integer(type, bits));
  NumberText number;
  snprintf(number.text, sizeof number.text, "%#" PRIx64, bits);
  return number;
}
