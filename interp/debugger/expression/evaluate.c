// Evaluates an expression by C's rules. Halves compute as floats, and signed arithmetic wraps.
#include "interp/debugger/expression/expression.h"

#include "interp/code/arithmetic/core.h"
#include "interp/observe/trace/number.h"

#include <math.h>

enum { MOST_REPEATED_BYTES = 1 << 30 };

// A scalar that has been read.
typedef struct Scalar {
  const DebugType *type;
  uint64_t bits;
} Scalar;

static bool is_real(Scalar x) { return x.type->kind == TYPE_REAL; }
static bool is_pointer(Scalar x) { return x.type->kind == TYPE_POINTER; }

static double as_real(Scalar x) {
  if (is_real(x)) return number_as_real(x.type->number, x.bits);
  return x.type->is_signed ? (double)(int64_t)x.bits : (double)x.bits;
}

static bool is_true(Scalar x) { return is_real(x) ? as_real(x) != 0 : x.bits != 0; }

static Datum integer_datum(const DebugType *type, uint64_t bits) {
  return (Datum){type, .bits = bits};
}

static Datum real_datum(const DebugType *type, double real) {
  uint64_t bits = type->number == VALUE_DOUBLE  ? f64_bits(real)
                  : type->number == VALUE_FLOAT ? f32_bits((float)real)
                  : type->number == VALUE_HALF  ? narrow_to_f16(narrow_to_odd(real))
                                                : narrow_to_bf16(narrow_to_odd(real));
  return (Datum){type, .bits = bits};
}

// An array stands for the address of its first element.
static bool read_scalar(Environment *environment, Datum datum, Scalar *x) {
  if (datum.type->kind == TYPE_ARRAY && datum.has_address) {
    *x = (Scalar){pointer_to(datum.type->inner), datum.address};
    return true;
  }
  x->type = datum.type;
  return datum_bits(environment, datum, &x->bits);
}

static bool evaluate_scalar(Environment *environment, const Expression *expression, Scalar *x) {
  Datum datum;
  return evaluate(environment, expression, &datum) && read_scalar(environment, datum, x);
}

bool evaluate_condition(Environment *environment, const Expression *expression, bool *holds) {
  Scalar x;
  if (!evaluate_scalar(environment, expression, &x)) return false;
  *holds = is_true(x);
  return true;
}

// As on a GPU, a real that is out of range saturates.
static Datum convert(Scalar x, const DebugType *type) {
  if (type->kind == TYPE_REAL) return real_datum(type, as_real(x));
  if (type->number == VALUE_BOOL) return integer_datum(type, is_true(x));
  if (!is_real(x)) return integer_datum(type, x.bits);
  double real = as_real(x), limit = ldexp(1, 8 * (int)type->size - type->is_signed);
  uint64_t most = UINT64_MAX >> (64 - 8 * type->size + type->is_signed);
  if (isnan(real) || real >= limit) return integer_datum(type, isnan(real) ? 0 : most);
  if (real < 0 && !type->is_signed) return integer_datum(type, 0);
  return integer_datum(type, real < 0 ? (uint64_t)(int64_t)fmax(real, -limit) : (uint64_t)real);
}

static const DebugType *promoted(const DebugType *type) {
  if (type->kind == TYPE_REAL) return type->size == 8 ? &DOUBLE_TYPE : &FLOAT_TYPE;
  if (type->size == 8) return type->is_signed ? &LONG_TYPE : &UNSIGNED_LONG_TYPE;
  return type->size < 4 || type->is_signed ? &INT_TYPE : &UNSIGNED_TYPE;
}

static const DebugType *common_type(const DebugType *a, const DebugType *b) {
  a = promoted(a);
  b = promoted(b);
  if (a->kind != b->kind) return a->kind == TYPE_REAL ? a : b;
  if (a->size != b->size) return a->size > b->size ? a : b;
  return a->is_signed ? b : a;
}

// `order` is negative, zero or positive; or NaN if the two have none. False for another operator.
static bool compare(int sign, double order, Datum *result) {
  bool holds;
  switch (sign) {
  case '<': holds = order < 0; break;
  case '>': holds = order > 0; break;
  case AT_MOST: holds = order <= 0; break;
  case AT_LEAST: holds = order >= 0; break;
  case EQUALS: holds = order == 0; break;
  case DIFFERS: holds = order != 0; break;
  default: return false;
  }
  *result = integer_datum(&BOOL_TYPE, holds);
  return true;
}

static bool combine_reals(Environment *environment, int sign, Scalar x, Scalar y, Datum *result) {
  double a = as_real(x), b = as_real(y);
  if (compare(sign, a == b ? 0 : a - b, result)) return true;
  if (sign != '+' && sign != '-' && sign != '*' && sign != '/')
    return complain(environment, "this operator needs integers");
  *result = real_datum(x.type, sign == '+'   ? a + b
                               : sign == '-' ? a - b
                               : sign == '*' ? a * b
                                             : a / b);
  return true;
}

static bool combine_integers(Environment *environment, int sign, Scalar x, Scalar y,
                             Datum *result) {
  __int128 a = x.type->is_signed ? (__int128)(int64_t)x.bits : (__int128)x.bits;
  __int128 b = y.type->is_signed ? (__int128)(int64_t)y.bits : (__int128)y.bits;
  if (compare(sign, (a > b) - (a < b), result)) return true;
  if ((sign == '/' || sign == '%') && !b) return complain(environment, "division by zero");
  if ((sign == SHIFT_LEFT || sign == SHIFT_RIGHT) && y.bits >= 8 * x.type->size)
    return complain(environment, "the shift is out of range");
  uint64_t bits;
  switch (sign) {
  case '+': bits = x.bits + y.bits; break;
  case '-': bits = x.bits - y.bits; break;
  case '*': bits = x.bits * y.bits; break;
  case '/': bits = (uint64_t)(a / b); break;
  case '%': bits = (uint64_t)(a % b); break;
  case '&': bits = x.bits & y.bits; break;
  case '|': bits = x.bits | y.bits; break;
  case '^': bits = x.bits ^ y.bits; break;
  case SHIFT_LEFT: bits = x.bits << y.bits; break;
  default: bits = (uint64_t)(a >> y.bits);
  }
  *result = integer_datum(x.type, bits);
  return true;
}

static bool combine_pointers(Environment *environment, int sign, Scalar x, Scalar y,
                             Datum *result) {
  if (is_real(x) || is_real(y)) return complain(environment, "a pointer needs an integer");
  if (compare(sign, (x.bits > y.bits) - (x.bits < y.bits), result)) return true;
  if (sign == '+' && !is_pointer(x)) return combine_pointers(environment, sign, y, x, result);
  if (!is_pointer(x) || (sign != '-' && (sign != '+' || is_pointer(y))))
    return complain(environment, "this operator does not apply to pointers");
  uint64_t size = x.type->inner->size ?: 1;
  if (is_pointer(y))
    *result = integer_datum(&LONG_TYPE, (uint64_t)((int64_t)(x.bits - y.bits) / (int64_t)size));
  else
    *result = integer_datum(x.type, x.bits + (sign == '+' ? y.bits : -y.bits) * size);
  return true;
}

static bool combine(Environment *environment, int sign, Scalar x, Scalar y, Datum *result) {
  if (is_pointer(x) || is_pointer(y)) return combine_pointers(environment, sign, x, y, result);
  bool shifts = (sign == SHIFT_LEFT || sign == SHIFT_RIGHT) && !is_real(y);
  const DebugType *type = shifts ? promoted(x.type) : common_type(x.type, y.type);
  return read_scalar(environment, convert(x, type), &x) &&
         (shifts || read_scalar(environment, convert(y, type), &y)) &&
         (is_real(x) ? combine_reals : combine_integers)(environment, sign, x, y, result);
}

static bool dereference(Environment *environment, Scalar x, uint64_t index, Datum *result) {
  if (!is_pointer(x)) return complain(environment, "this needs a pointer or an array");
  const DebugType *type = x.type->inner;
  if (type->kind == TYPE_VOID)
    return complain(environment, "what this points to has no known type; cast it, as in (float *)");
  *result = datum_at(type, x.bits + index * type->size);
  return true;
}

static bool evaluate_index(Environment *environment, const Expression *expression, Datum *result) {
  Datum array;
  Scalar start, index;
  if (!evaluate(environment, expression->operands[0], &array) ||
      !evaluate_scalar(environment, expression->operands[1], &index))
    return false;
  if (index.type->kind != TYPE_INTEGER) return complain(environment, "an index must be an integer");
  if (array.type->kind != TYPE_ARRAY || array.has_address)
    return read_scalar(environment, array, &start) &&
           dereference(environment, start, index.bits, result);
  if (index.bits >= array.type->count) return complain(environment, "there is no such element");
  *result = datum_element(array, index.bits);
  return true;
}

static bool evaluate_repeat(Environment *environment, const Expression *expression, Datum *result) {
  Scalar count;
  if (!evaluate(environment, expression->operands[0], result) ||
      !evaluate_scalar(environment, expression->operands[1], &count))
    return false;
  if (!result->has_address || result->bit_count)
    return complain(environment, "what stands before @ must be in memory");
  if (count.type->kind != TYPE_INTEGER || !count.bits ||
      count.bits > MOST_REPEATED_BYTES / (result->type->size ?: 1))
    return complain(environment, "the count after @ must be positive, and make at most 1 GiB");
  result->type = array_of(result->type, count.bits);
  return true;
}

static bool evaluate_logic(Environment *environment, const Expression *expression, Datum *result) {
  bool holds;
  if (!evaluate_condition(environment, expression->operands[0], &holds) ||
      (holds == (expression->sign == BOTH) &&
       !evaluate_condition(environment, expression->operands[1], &holds)))
    return false;
  *result = integer_datum(&BOOL_TYPE, holds);
  return true;
}

static bool evaluate_binary(Environment *environment, const Expression *expression, Datum *result) {
  int sign = expression->sign;
  if (sign == '[') return evaluate_index(environment, expression, result);
  if (sign == '@') return evaluate_repeat(environment, expression, result);
  if (sign == BOTH || sign == EITHER) return evaluate_logic(environment, expression, result);
  Scalar x, y;
  return evaluate_scalar(environment, expression->operands[0], &x) &&
         evaluate_scalar(environment, expression->operands[1], &y) &&
         combine(environment, sign, x, y, result);
}

static bool evaluate_unary(Environment *environment, const Expression *expression, Datum *result) {
  Datum operand;
  Scalar x;
  if (!evaluate(environment, expression->operands[0], &operand)) return false;
  if (expression->sign == '&') {
    *result = integer_datum(pointer_to(operand.type), operand.address);
    return (operand.has_address && !operand.bit_count) ||
           complain(environment, "this value has no address");
  }
  if (!read_scalar(environment, operand, &x)) return false;
  switch (expression->sign) {
  case '*': return dereference(environment, x, 0, result);
  case '!': *result = integer_datum(&BOOL_TYPE, !is_true(x)); return true;
  case '~': return combine(environment, '^', x, (Scalar){&INT_TYPE, UINT64_MAX}, result);
  case '-': return combine(environment, '*', x, (Scalar){&INT_TYPE, UINT64_MAX}, result);
  default: return combine(environment, '*', x, (Scalar){&INT_TYPE, 1}, result);
  }
}

// As in gdb, a dot also goes through a pointer.
static bool evaluate_member(Environment *environment, const Expression *expression, Datum *result) {
  Datum whole;
  Scalar pointer;
  if (!evaluate(environment, expression->operands[0], &whole)) return false;
  if (whole.type->kind == TYPE_POINTER &&
      !(read_scalar(environment, whole, &pointer) && dereference(environment, pointer, 0, &whole)))
    return false;
  if (whole.type->lacks_members) return complain(environment, MEMBERS_ADVICE);
  return datum_find_member(whole, expression->name, result) ||
         complain(environment, "%s has no member %s",
                  whole.type->name && *whole.type->name ? whole.type->name : "this value",
                  expression->name);
}

static const DebugType *type_of_cast(Environment *environment, const Expression *cast) {
  const DebugType *type = cast->type ?: environment->find_type(environment, cast->name);
  if (!type) complain(environment, "the kernel's variables use no type named %s", cast->name);
  for (unsigned i = 0; type && i < cast->stars; i++) type = pointer_to(type);
  return type;
}

static bool evaluate_cast(Environment *environment, const Expression *expression, Datum *result) {
  const DebugType *type = type_of_cast(environment, expression);
  Scalar x;
  if (!type || !evaluate_scalar(environment, expression->operands[0], &x)) return false;
  if (!type_is_scalar(type))
    return complain(environment, "a cast must be to a number or a pointer");
  *result = convert(x, type);
  return true;
}

static bool evaluate_size(Environment *environment, const Expression *operand, Datum *result) {
  Datum datum = {};
  if (operand->kind == EXPRESSION_CAST && !operand->operands[0])
    datum.type = type_of_cast(environment, operand);
  else if (!evaluate(environment, operand, &datum))
    datum.type = operand->kind == EXPRESSION_NAME
                     ? environment->find_type(environment, operand->name)
                     : nullptr;
  if (datum.type) *result = integer_datum(&UNSIGNED_LONG_TYPE, datum.type->size);
  return datum.type;
}

static bool evaluate_node(Environment *environment, const Expression *expression, Datum *result) {
  bool holds;
  switch (expression->kind) {
  case EXPRESSION_LITERAL: *result = integer_datum(expression->type, expression->bits); return true;
  case EXPRESSION_NAME: return environment->look_up(environment, expression->name, result);
  case EXPRESSION_MEMBER: return evaluate_member(environment, expression, result);
  case EXPRESSION_CAST: return evaluate_cast(environment, expression, result);
  case EXPRESSION_SIZE: return evaluate_size(environment, expression->operands[0], result);
  case EXPRESSION_UNARY: return evaluate_unary(environment, expression, result);
  case EXPRESSION_BINARY: return evaluate_binary(environment, expression, result);
  default:
    return evaluate_condition(environment, expression->operands[0], &holds) &&
           evaluate(environment, expression->operands[holds ? 1 : 2], result);
  }
}

bool evaluate(Environment *environment, const Expression *expression, Datum *result) {
  return evaluate_node(environment, expression, result) && follow_reference(environment, result);
}
