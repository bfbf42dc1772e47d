// Respells IR text from a newer LLVM than ours, such as Triton's. Lines keep their numbers.
//
// From LLVM 23 on, a floating-point constant is written for its own type: as its bits
// (f0x3FC00000), by name (-inf, +qnan, +snan(0x1)), or as a decimal that is to be rounded. Our LLVM
// wants the bits of a half or a bfloat, and for a float those of the double that equals it.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/code/arithmetic/rounding.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct FloatType {
  const char *name, *prefix;
  FloatFormat format;
  int bits, fraction_bits;
} FloatType;

static const FloatType FLOAT_TYPES[] = {{"half", "0xH", FORMAT_F16, 16, 10},
                                        {"bfloat", "0xR", FORMAT_BF16, 16, 7},
                                        {"float", "0x", FORMAT_F32, 32, 23},
                                        {"double", "0x", FORMAT_F64, 64, 52}};

// A comment, a string, a word or number, or else one character.
static size_t token_length(const char *token) {
  if (*token == ';') return strcspn(token, "\r\n");
  if (*token == '"') {
    size_t length = 1 + strcspn(token + 1, "\"");
    return length + (token[length] == '"');
  }
  size_t length = 0;
  while (isalnum((unsigned char)token[length]) ||
         (token[length] && strchr("_.$+-%@!#", token[length])))
    length++;
  bool has_payload = (*token == '+' || *token == '-') && length >= 4 &&
                     starts_with(token + length - 3, "nan(") && strchr(token, ')');
  return has_payload ? strcspn(token, ")") + 1 : length ?: 1;
}

static bool is_word(const char *token, size_t length, const char *word) {
  return length == strlen(word) && !memcmp(token, word, length);
}

static bool read_named(const FloatType *type, const char *token, size_t length, u64 *bits) {
  if (*token != '+' && *token != '-') return false;
  const char *name = token + 1;
  u64 quiet = 1ULL << (type->fraction_bits - 1);
  *bits = (low_bits(type->bits - 1) & ~low_bits(type->fraction_bits)) | (u64)(*token == '-')
                                                                            << (type->bits - 1);
  if (is_word(name, length - 1, "qnan"))
    *bits |= quiet;
  else if (starts_with(name, "nan("))
    *bits |= quiet | strtoull(name + strlen("nan("), nullptr, 16);
  else if (starts_with(name, "snan("))
    *bits |= strtoull(name + strlen("snan("), nullptr, 16);
  else
    return is_word(name, length - 1, "inf");
  return true;
}

static bool read_decimal(const FloatType *type, const char *token, size_t length, u64 *bits) {
  const char *digits = token + (*token == '+' || *token == '-');
  size_t whole = strspn(digits, "0123456789");
  if (!whole || digits[whole] != '.' || type->format == FORMAT_F64) return false;
  char *end;
  *bits = narrow_rounded(strtod(token, &end), type->format, ROUND_NEAREST);
  return end == token + length;
}

static bool read_constant(const FloatType *type, const char *token, size_t length, u64 *bits) {
  if (!starts_with(token, "f0x"))
    return read_named(type, token, length, bits) || read_decimal(type, token, length, bits);
  char *end;
  *bits = strtoull(token + 1, &end, 16);
  return end == token + length && *end != ':' && length == strlen("f0x") + (size_t)type->bits / 4;
}

// A conversion would make a signalling NaN quiet.
static u64 widen_float(u64 bits) {
  if (!__builtin_isnan(f32_of(bits))) return f64_bits(f32_of(bits));
  return bits >> 31 << 63 | 0x7ffULL << 52 | (bits & low_bits(23)) << 29;
}

Bytes respell_newer_llvm(Bytes module) {
  if (memchr(module.data, 0, module.size)) return module; // bitcode
  Bytes result;
  FILE *out = require_memory(open_memstream(&result.data, &result.size));
  // No other type comes between a constant and the name of its own.
  const FloatType *type = nullptr;
  const char *token = keep_bytes(module.data, module.size).data;
  for (size_t length; *token; token += length) {
    length = token_length(token);
    for (size_t i = 0; i < COUNT_OF(FLOAT_TYPES); i++)
      if (is_word(token, length, FLOAT_TYPES[i].name)) type = &FLOAT_TYPES[i];
    u64 bits;
    if (type && read_constant(type, token, length, &bits))
      fprintf(out, "%s%0*" PRIX64, type->prefix, type->bits == 16 ? 4 : 16,
              type->format == FORMAT_F32 ? widen_float(bits) : bits);
    else
      fwrite(token, 1, length, out);
    if (*token == '\n') type = nullptr;
  }
  fclose(out);
  keep(result.data);
  return result;
}
