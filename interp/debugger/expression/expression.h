// C expressions over a kernel's variables: how they are parsed, evaluated and shown. This knows
// nothing of threads. An Environment gives it names and memory.
#pragma once

#include "interp/code/symbols.h"

#include <stdio.h>

typedef enum ExpressionKind : uint8_t {
  EXPRESSION_LITERAL,
  EXPRESSION_NAME,
  EXPRESSION_MEMBER, // `p->x` is `(*p).x`
  EXPRESSION_CAST,
  EXPRESSION_SIZE,
  EXPRESSION_UNARY,
  EXPRESSION_BINARY,
  EXPRESSION_CHOICE
} ExpressionKind;

// An operator is its character, with [ for a subscript; or one of these.
enum { SHIFT_LEFT = 256, SHIFT_RIGHT, AT_MOST, AT_LEAST, EQUALS, DIFFERS, BOTH, EITHER };

typedef struct Expression {
  ExpressionKind kind;
  int sign;
  struct Expression *operands[3];
  char *name;            // of a variable or a member; or of a type that only the program knows
  const DebugType *type; // of a literal or a cast, where C has it
  unsigned stars;        // after the type of a cast
  uint64_t bits;         // of a literal
} Expression;

// Null with *error set, which the caller frees.
Expression *expression_parse(const char *text, char **error);
void expression_free(Expression *expression);

// A value. It is at an address if it has one; else in `bytes` if it has those; else in `bits`.
typedef struct Datum {
  const DebugType *type;
  bool has_address;
  uint64_t address;
  const uint8_t *bytes;
  uint64_t bits;
  unsigned first_bit, bit_count; // of a bit-field
} Datum;

// The functions return false after a call of `complain`.
typedef struct Environment Environment;
struct Environment {
  bool (*look_up)(Environment *self, const char *name, Datum *datum);
  bool (*read)(Environment *self, uint64_t address, void *to, size_t size);
  const DebugType *(*find_type)(Environment *self, const char *name);   // or null
  void (*name_address)(Environment *self, uint64_t address, FILE *out); // such as " <tile+8>"
  char error[256];
};

[[gnu::format(printf, 2, 3)]] bool complain(Environment *environment, const char *format, ...);

// evaluate.c. A result is never a reference, but what that refers to.
bool evaluate(Environment *environment, const Expression *expression, Datum *result);
bool evaluate_condition(Environment *environment, const Expression *expression, bool *holds);

// bounds.c
typedef struct Bounds {
  int64_t least, most;
} Bounds;
// Of a variable, or of its member if that is not null. False unless it is a whole number that is
// never negative.
typedef bool FindBounds(void *context, const char *name, const char *member, Bounds *bounds);
bool expression_bounds(const Expression *expression, FindBounds *find, void *context,
                       Bounds *bounds);
bool condition_may_hold(const Expression *condition, FindBounds *find, void *context);

#define MEMBERS_ADVICE "to see its members, compile with cusim-nvcc -G"

// datum.c
extern const DebugType BOOL_TYPE, CHAR_TYPE, INT_TYPE, UNSIGNED_TYPE, LONG_TYPE, UNSIGNED_LONG_TYPE,
    FLOAT_TYPE, DOUBLE_TYPE;
const DebugType *builtin_type(const char *name); // null if C has none of that name
// These last until the process ends. They are not thread-safe.
const DebugType *pointer_to(const DebugType *type);
const DebugType *array_of(const DebugType *element, uint64_t count);

static inline bool type_is_scalar(const DebugType *type) {
  return type->kind >= TYPE_INTEGER && type->kind <= TYPE_REFERENCE && type->size <= 8;
}

static inline Datum datum_at(const DebugType *type, uint64_t address) {
  return (Datum){type, .has_address = true, .address = address};
}

Datum datum_element(Datum array, uint64_t index);
Datum datum_member(Datum structure, const DebugMember *member);
// Also within its base classes and anonymous members. False if there is none.
bool datum_find_member(Datum structure, const char *name, Datum *member);
bool datum_read(Environment *environment, Datum datum, void *to); // all of its bytes
// Of a scalar. A signed integer is extended to 64 bits.
bool datum_bits(Environment *environment, Datum datum, uint64_t *bits);
bool follow_reference(Environment *environment, Datum *datum);

// show.c
typedef struct Style {
  char radix;    // 'x', 't' or 'd', as after gdb's print/; else 0
  bool is_brief; // a structure or an array is only "..."
} Style;
void show_datum(Environment *environment, Datum datum, Style style, FILE *out);
void show_type(const DebugType *type, FILE *out);
