// The formatting of device printf: %[flags][width][.precision][size]conversion. As with a GPU, the
// host's C library formats each value. Anything that is no directive is printed as it stands.
#include "interp/exec/library/printf_format.h"

#include "interp/base/c_locale.h"
#include "interp/base/containers.h"
#include "interp/code/arithmetic/core.h"

#include <limits.h>

// No double has more significant digits than this.
enum { MAX_SIGNIFICANT_DIGITS = 800, LARGEST_NUMBER = INT_MAX / 2 };

typedef struct Directive {
  char flags[8];
  int width, precision; // a negative precision is none
  bool width_given_by_argument, precision_given_by_argument;
  unsigned integer_bits;
  bool has_listed_size; // none, h, l or ll
  char conversion;
} Directive;

typedef struct Printer {
  PrintfSource source;
  size_t room, argument_offset;
  unsigned argument_count;
  char **output;
} Printer;

static void add_flag(Directive *directive, char flag) {
  if (!strchr(directive->flags, flag)) directive->flags[strlen(directive->flags)] = flag;
}

static const char *parse_number(const char *text, int *number, bool *given_by_argument) {
  *number = 0;
  *given_by_argument = *text == '*';
  if (*given_by_argument) return text + 1;
  for (; *text >= '0' && *text <= '9'; text++)
    *number = *number >= LARGEST_NUMBER / 10 ? LARGEST_NUMBER : *number * 10 + (*text - '0');
  return text;
}

// Takes the text after a percent sign. Returns its end, or null if it is no directive.
static const char *parse_directive(const char *text, Directive *directive) {
  *directive = (Directive){.precision = -1, .integer_bits = 32, .has_listed_size = true};
  for (; *text && strchr("#0- +", *text); text++) add_flag(directive, *text);
  text = parse_number(text, &directive->width, &directive->width_given_by_argument);
  if (*text == '.')
    text = parse_number(text + 1, &directive->precision, &directive->precision_given_by_argument);
  if (*text && strchr("hlzjtL", *text)) {
    bool doubled = text[1] == text[0] && strchr("hl", *text);
    directive->integer_bits = *text != 'h' ? 64 : doubled ? 8 : 16;
    directive->has_listed_size = *text == 'l' || (*text == 'h' && !doubled);
    text += 1 + doubled;
  }
  directive->conversion = *text;
  return *text && strchr("cdiouxXpeEfFgGaAs", *text) ? text + 1 : nullptr;
}

bool printf_has_unlisted_size(const char *format) {
  for (; (format = strchr(format, '%')); format += format[1] == '%' ? 2 : 1) {
    Directive directive;
    if (parse_directive(format + 1, &directive) && !directive.has_listed_size) return true;
  }
  return false;
}

static bool next_argument(Printer *printer, size_t size, uint64_t *value) {
  size_t offset = (printer->argument_offset + size - 1) / size * size;
  printer->argument_offset = offset + size;
  printer->argument_count++;
  *value = 0;
  return printer->source.argument(printer->source.context, offset, size, value);
}

static bool next_number(Printer *printer, int *number) {
  uint64_t value;
  if (!next_argument(printer, sizeof(int32_t), &value)) return false;
  int32_t given = (int32_t)value;
  *number = given > LARGEST_NUMBER    ? LARGEST_NUMBER
            : given < -LARGEST_NUMBER ? -LARGEST_NUMBER
                                      : given;
  return true;
}

static PrintfOutcome print_text(Printer *printer, const char *text, size_t length) {
  if (length > printer->room) return PRINTF_TOO_LONG;
  printer->room -= length;
  if (length) memcpy(arraddnptr(*printer->output, length), text, length);
  return PRINTF_DONE;
}

static int format_value(char *to, size_t size, const Directive *directive, uint64_t value,
                        const char *string) {
  char conversion = directive->conversion, format[24] = "%";
  bool is_integer = strchr("diouxX", conversion);
  char *end = stpcpy(stpcpy(format + 1, directive->flags), is_integer ? "*.*ll" : "*.*");
  *end = conversion;
  int width = directive->width, precision = directive->precision;
  if (strchr("di", conversion)) value = (uint64_t)sign_extend(value, directive->integer_bits);
  if (strchr("ouxX", conversion)) value &= low_bits(directive->integer_bits);
  if (is_integer || conversion == 'p')
    return format_in_c_locale(to, size, format, width, precision, value);
  if (conversion == 'c') return format_in_c_locale(to, size, format, width, precision, (int)value);
  if (conversion == 's') return format_in_c_locale(to, size, format, width, precision, string);
  return format_in_c_locale(to, size, format, width, precision, f64_of(value));
}

static PrintfOutcome print_value(Printer *printer, const Directive *directive, uint64_t value,
                                 const char *string) {
  char buffer[128];
  int length = format_value(buffer, sizeof buffer, directive, value, string);
  if (length < 0 || (size_t)length > printer->room) return PRINTF_TOO_LONG;
  if ((size_t)length < sizeof buffer) return print_text(printer, buffer, (size_t)length);
  char *text = allocate_zeroed((size_t)length + 1, 1);
  format_value(text, (size_t)length + 1, directive, value, string);
  PrintfOutcome outcome = print_text(printer, text, (size_t)length);
  free(text);
  return outcome;
}

// The C library would first build all of a huge field in memory.
static bool field_fits(const Printer *printer, Directive *directive) {
  if (directive->conversion == 'c') directive->precision = -1;
  if (strchr("gG", directive->conversion) && !strchr(directive->flags, '#') &&
      directive->precision > MAX_SIGNIFICANT_DIGITS)
    directive->precision = MAX_SIGNIFICANT_DIGITS;
  return (size_t)abs(directive->width) <= printer->room &&
         (directive->conversion == 's' || directive->precision <= MAX_SIGNIFICANT_DIGITS ||
          (size_t)directive->precision <= printer->room);
}

static PrintfOutcome print_directive(Printer *printer, Directive directive) {
  bool narrow = directive.conversion == 'c' ||
                (strchr("diouxX", directive.conversion) && directive.integer_bits < 64);
  uint64_t value;
  if ((directive.width_given_by_argument && !next_number(printer, &directive.width)) ||
      (directive.precision_given_by_argument && !next_number(printer, &directive.precision)) ||
      !next_argument(printer, narrow ? 4 : 8, &value))
    return PRINTF_UNREADABLE;
  if (!field_fits(printer, &directive)) return PRINTF_TOO_LONG;
  if (directive.conversion != 's' || !value)
    return print_value(printer, &directive, value, "(null)");

  size_t limit = directive.precision < 0 ? SIZE_MAX : (size_t)directive.precision;
  char *string = printer->source.string(printer->source.context, value, limit);
  if (!string) return PRINTF_UNREADABLE;
  PrintfOutcome outcome = print_value(printer, &directive, value, string);
  free(string);
  return outcome;
}

PrintfOutcome printf_format(const char *format, PrintfSource source, size_t room, char **output,
                            unsigned *argument_count) {
  Printer printer = {.source = source, .room = room, .output = output};
  PrintfOutcome outcome = PRINTF_DONE;
  while (*format && outcome == PRINTF_DONE) {
    Directive directive;
    const char *end = *format == '%' ? parse_directive(format + 1, &directive) : nullptr;
    if (end && printer.argument_count < PRINTF_MAX_ARGUMENTS) {
      outcome = print_directive(&printer, directive);
    } else if (format[0] == '%' && format[1] == '%') {
      end = format + 2;
      outcome = print_text(&printer, format, 1);
    } else {
      end = strchrnul(format + 1, '%');
      outcome = print_text(&printer, format, (size_t)(end - format));
    }
    format = end;
  }
  *argument_count = printer.argument_count;
  return outcome;
}
