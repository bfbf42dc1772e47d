// Any text is either refused with a message, or is an expression that can be evaluated and shown.
// A condition that holds is never ruled out by bounds that its variables keep to.
#include "interp/debugger/expression/expression.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum { MEMORY_START = 4096, MEMORY_BYTES = 256 };

static const DebugType NODE;
static const DebugType LINK = {TYPE_POINTER, VALUE_POINTER, .size = 8, .inner = &NODE};
static const DebugType ALIAS = {TYPE_REFERENCE, VALUE_POINTER, .size = 8, .inner = &NODE};
static const DebugType ROW = {TYPE_ARRAY, .size = 12, .inner = &FLOAT_TYPE, .count = 3};
static const DebugType NODE = {TYPE_STRUCTURE, .name = "Node", .size = 32, .member_count = 4,
                               .members = (DebugMember[]){{"next", &LINK, 0, 0},
                                                          {"self", &ALIAS, 64, 0},
                                                          {"row", &ROW, 128, 0},
                                                          {"bits", &INT_TYPE, 227, 5}}};

// Each word points to the start.
static bool read_memory(Environment *self, uint64_t address, void *to, size_t size) {
  uint64_t words[MEMORY_BYTES / 8], offset = address - MEMORY_START;
  if (offset > MEMORY_BYTES || size > MEMORY_BYTES - offset) return complain(self, "no memory");
  for (size_t i = 0; i < COUNT_OF(words); i++) words[i] = MEMORY_START;
  return memcpy(to, (char *)words + offset, size);
}

static const DebugType *find_type(Environment *, const char *name) {
  return strcmp(name, "Node") ? nullptr : &NODE;
}

static bool look_up(Environment *self, const char *name, Datum *datum) {
  static const uint8_t ZEROS[32];
  *datum = *name == 'n'   ? datum_at(&NODE, MEMORY_START)
           : *name == '$' ? (Datum){&NODE, .bytes = ZEROS}
                          : (Datum){&INT_TYPE, .bits = 7};
  return *name != 'x' || complain(self, "no %s", name);
}

static void name_address(Environment *, uint64_t, FILE *) {}

static bool find_bounds(void *, const char *name, const char *member, Bounds *bounds) {
  *bounds = (Bounds){(int64_t)strlen(name) % 8, 7 + *name % 2 * (*name > 0)};
  return !member && !strchr("n$x", *name);
}

static void try_out(const Expression *expression, char radix) {
  static FILE *nowhere;
  if (!nowhere) nowhere = fopen("/dev/null", "we");
  Environment environment = {look_up, read_memory, find_type, name_address, .error = ""};
  Datum datum;
  if (evaluate(&environment, expression, &datum)) {
    show_type(datum.type, nowhere);
    show_datum(&environment, datum, (Style){.radix = radix}, nowhere);
  } else if (!*environment.error) {
    abort();
  }
  bool holds;
  if (evaluate_condition(&environment, expression, &holds) && holds &&
      !condition_may_hold(expression, find_bounds, nullptr))
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = copy_string((const char *)data, size), *error;
  Expression *expression = expression_parse(text, &error);
  if (!expression == !error) abort();
  if (expression) try_out(expression, "\0xtd"[size % 4]);
  expression_free(expression);
  free(error);
  free(text);
  return 0;
}
