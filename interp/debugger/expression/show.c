// Writes values and types as gdb does.
#include "interp/debugger/expression/expression.h"

#include "interp/base/containers.h"
#include "interp/observe/trace/number.h"

#include <inttypes.h>
#include <string.h>

// Of all the arrays and strings in one value; and the shortest run that is counted, not written.
enum { MOST_ELEMENTS = 200, LEAST_REPEATS = 10 };

typedef struct Writer {
  Environment *environment;
  Style style;
  FILE *out;
  unsigned elements;
} Writer;

static void write_error(const Writer *writer) {
  fprintf(writer->out, "<%s>", writer->environment->error);
}

static void write_character(FILE *out, uint8_t c, uint8_t quote) {
  if (c == '\n')
    fputs("\\n", out);
  else if (c < ' ' || c > '~')
    fprintf(out, "\\%03o", c);
  else
    fprintf(out, "%s%c", c == quote || c == '\\' ? "\\" : "", c);
}

// Up to the first zero, or the first byte that cannot be read.
static void write_string(const Writer *writer, Datum array) {
  uint64_t c = 0, length = 0;
  fputc('"', writer->out);
  for (; length < array.type->count && length < MOST_ELEMENTS; length++) {
    if (!datum_bits(writer->environment, datum_element(array, length), &c) || !c) break;
    write_character(writer->out, (uint8_t)c, '"');
  }
  fputs(length == MOST_ELEMENTS && length < array.type->count ? "\"..." : "\"", writer->out);
}

static void write_pointer(const Writer *writer, const DebugType *type, uint64_t address) {
  fprintf(writer->out, "0x%" PRIx64, address);
  uint8_t first;
  if (!type->inner->is_character ||
      !writer->environment->read(writer->environment, address, &first, 1))
    return writer->environment->name_address(writer->environment, address, writer->out);
  fputc(' ', writer->out);
  write_string(writer, datum_at(array_of(&CHAR_TYPE, MOST_ELEMENTS + 1), address));
}

static void write_integer(const Writer *writer, const DebugType *type, uint64_t bits) {
  for (size_t i = 0; i < type->member_count && !writer->style.radix; i++)
    if (type->members[i].bit_offset == bits) return (void)fputs(type->members[i].name, writer->out);
  if (type->number == VALUE_BOOL && bits <= 1 && !writer->style.radix)
    return (void)fputs(bits ? "true" : "false", writer->out);
  fprintf(writer->out, type->is_signed ? "%" PRId64 : "%" PRIu64, bits);
  if (!type->is_character || writer->style.radix) return;
  fputs(" '", writer->out);
  write_character(writer->out, (uint8_t)bits, '\'');
  fputc('\'', writer->out);
}

static void write_scalar(const Writer *writer, Datum datum) {
  const DebugType *type = datum.type;
  uint64_t bits;
  if (!datum_bits(writer->environment, datum, &bits)) return write_error(writer);
  uint64_t own_bits = bits & UINT64_MAX >> (64 - 8 * type->size);
  if (writer->style.radix == 'x')
    fprintf(writer->out, "0x%" PRIx64, own_bits);
  else if (writer->style.radix == 't')
    for (int i = 63 - __builtin_clzll(own_bits | 1); i >= 0; i--)
      fputc(own_bits >> i & 1 ? '1' : '0', writer->out);
  else if (type->kind == TYPE_REAL)
    fputs(number_text(type->number, bits).text, writer->out);
  else if (type->kind == TYPE_POINTER && !writer->style.radix)
    write_pointer(writer, type, bits);
  else
    write_integer(writer, type, bits);
}

static void write_wide_integer(const Writer *writer, Datum datum) {
  unsigned __int128 rest = 0;
  if (!datum_read(writer->environment, datum, &rest)) return write_error(writer);
  unsigned radix = writer->style.radix == 'x' ? 16 : writer->style.radix == 't' ? 2 : 10;
  bool is_negative = radix == 10 && datum.type->is_signed && (__int128)rest < 0;
  char digits[129] = {}, *first = &digits[sizeof digits - 1];
  if (is_negative) rest = -rest;
  do *--first = "0123456789abcdef"[rest % radix];
  while (rest /= radix);
  fprintf(writer->out, "%s%s", is_negative ? "-" : radix == 16 ? "0x" : "", first);
}

static void write_datum(Writer *writer, Datum datum);

// How many elements from this one on have its bytes; 0 if it cannot be read.
static uint64_t count_repeats(const Writer *writer, Datum array, uint64_t first) {
  enum { MOST_COMPARED_BYTES = 1 << 16 };
  size_t size = array.type->inner->size;
  if (!size || size > MOST_COMPARED_BYTES) return 1;
  uint8_t *pair = allocate_zeroed(2, size);
  uint64_t end = first;
  while (end < array.type->count &&
         datum_read(writer->environment, datum_element(array, end), pair + (end > first) * size) &&
         (end == first || !memcmp(pair, pair + size, size)))
    end++;
  free(pair);
  return end - first;
}

static void write_array(Writer *writer, Datum array) {
  fputc('{', writer->out);
  for (uint64_t i = 0, repeats; i < array.type->count; i += repeats) {
    if (writer->elements >= MOST_ELEMENTS) {
      fputs("...", writer->out);
      break;
    }
    if (i) fputs(", ", writer->out);
    if (!(repeats = count_repeats(writer, array, i))) {
      write_error(writer);
      break;
    }
    write_datum(writer, datum_element(array, i));
    writer->elements += array.type->inner->kind != TYPE_ARRAY || !array.type->inner->count;
    if (repeats < LEAST_REPEATS)
      repeats = 1;
    else
      fprintf(writer->out, " <repeats %" PRIu64 " times>", repeats);
  }
  fputc('}', writer->out);
}

static void write_structure(Writer *writer, Datum structure) {
  fputc('{', writer->out);
  for (size_t i = 0; i < structure.type->member_count; i++) {
    const DebugMember *member = &structure.type->members[i];
    if (i) fputs(", ", writer->out);
    if (*member->name)
      fprintf(writer->out, "%s = ", member->name);
    else if (member->type->name && *member->type->name)
      fprintf(writer->out, "<%s> = ", member->type->name);
    write_datum(writer, datum_member(structure, member));
  }
  fputc('}', writer->out);
}

// A structure may refer to itself, so what a member refers to is brief.
static void write_referent(Writer *writer, Datum reference) {
  Writer brief = *writer;
  brief.style.is_brief = true;
  if (follow_reference(writer->environment, &reference))
    write_datum(&brief, reference);
  else
    write_error(writer);
}

static void write_datum(Writer *writer, Datum datum) {
  const DebugType *type = datum.type;
  if (type->kind == TYPE_REFERENCE)
    write_referent(writer, datum);
  else if (type_is_scalar(type))
    write_scalar(writer, datum);
  else if (type->kind == TYPE_INTEGER)
    write_wide_integer(writer, datum);
  else if (type->kind == TYPE_VOID)
    fputs("<its type is not known>", writer->out);
  else if (writer->style.is_brief)
    fputs("...", writer->out);
  else if (type->lacks_members)
    fputs("<" MEMBERS_ADVICE ">", writer->out);
  else if (type->kind == TYPE_STRUCTURE)
    write_structure(writer, datum);
  else if (type->inner->is_character && !writer->style.radix)
    write_string(writer, datum);
  else
    write_array(writer, datum);
}

void show_datum(Environment *environment, Datum datum, Style style, FILE *out) {
  write_datum(&(Writer){environment, style, .out = out}, datum);
}

// C wraps a declarator round the name: what goes before it, and what goes after.
static void write_before(const DebugType *type, FILE *out) {
  if (!type->inner) return (void)fprintf(out, "%s ", *type->name ? type->name : "{...}");
  write_before(type->inner, out);
  if (type->kind == TYPE_ARRAY) return;
  fprintf(out, "%s%c", type->inner->kind == TYPE_ARRAY ? "(" : "",
          type->kind == TYPE_POINTER ? '*' : '&');
}

void show_type(const DebugType *type, FILE *out) {
  if (!type->inner) return (void)fputs(*type->name ? type->name : "{...}", out);
  write_before(type, out);
  for (; type->inner; type = type->inner)
    if (type->kind == TYPE_ARRAY)
      fprintf(out, "[%" PRIu64 "]", type->count);
    else if (type->inner->kind == TYPE_ARRAY)
      fputc(')', out);
}
