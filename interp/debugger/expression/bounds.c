// Rules a condition out for many threads at once, from the least and the greatest value that each
// variable has among them. So `blockIdx.x * 256 + threadIdx.x == 70000` need be tested thread by
// thread only in one block.
//
// It follows only whole numbers that are not negative, and results that fit an int. Those come out
// the same in every type of C's.
#include "interp/debugger/expression/expression.h"

#include <sys/param.h>

typedef struct Bounder {
  FindBounds *find;
  void *context;
} Bounder;

static bool bound(const Bounder *bounder, const Expression *expression, Bounds *bounds);

// From 0 to 1 if it may be either.
static Bounds truth_of(const Bounder *bounder, const Expression *expression) {
  Bounds bounds;
  return bound(bounder, expression, &bounds) ? (Bounds){bounds.least > 0, bounds.most > 0}
                                             : (Bounds){0, 1};
}

static Bounds negated(Bounds truth) { return (Bounds){!truth.most, !truth.least}; }
static Bounds is_less(Bounds a, Bounds b) { return (Bounds){a.most < b.least, a.least < b.most}; }

static Bounds are_equal(Bounds a, Bounds b) {
  return (Bounds){a.least == b.most && a.most == b.least, a.least <= b.most && b.least <= a.most};
}

// Its least is negative if nothing is known.
static Bounds combine(int sign, Bounds a, Bounds b) {
  static const Bounds UNKNOWN = {-1, -1};
  switch (sign) {
  case '<': return is_less(a, b);
  case '>': return is_less(b, a);
  case AT_LEAST: return negated(is_less(a, b));
  case AT_MOST: return negated(is_less(b, a));
  case EQUALS: return are_equal(a, b);
  case DIFFERS: return negated(are_equal(a, b));
  default: break;
  }
  if (a.most > INT32_MAX || b.most > INT32_MAX) return UNKNOWN;
  bool are_exact = a.least == a.most && b.least == b.most;
  switch (sign) {
  case '+': return (Bounds){a.least + b.least, a.most + b.most};
  case '-': return (Bounds){a.least - b.most, a.most - b.least};
  case '*': return (Bounds){a.least * b.least, a.most * b.most};
  case '/': return b.least ? (Bounds){a.least / b.most, a.most / b.least} : UNKNOWN;
  case '%': return are_exact && b.least ? (Bounds){a.least % b.least, a.least % b.least} : UNKNOWN;
  case '&': return are_exact ? (Bounds){a.least & b.least, a.least & b.least} : UNKNOWN;
  case SHIFT_RIGHT: return b.most < 32 ? (Bounds){a.least >> b.most, a.most >> b.least} : UNKNOWN;
  default: return UNKNOWN;
  }
}

static bool bound_binary(const Bounder *bounder, const Expression *expression, Bounds *bounds) {
  Bounds a, b;
  if (expression->sign == BOTH || expression->sign == EITHER) {
    a = truth_of(bounder, expression->operands[0]);
    b = truth_of(bounder, expression->operands[1]);
    *bounds = expression->sign == BOTH ? (Bounds){MIN(a.least, b.least), MIN(a.most, b.most)}
                                       : (Bounds){MAX(a.least, b.least), MAX(a.most, b.most)};
    return true;
  }
  if (!bound(bounder, expression->operands[0], &a) || !bound(bounder, expression->operands[1], &b))
    return false;
  *bounds = combine(expression->sign, a, b);
  return bounds->least >= 0 && bounds->most <= INT32_MAX;
}

static bool bound(const Bounder *bounder, const Expression *expression, Bounds *bounds) {
  const Expression *operand = expression->operands[0];
  switch (expression->kind) {
  case EXPRESSION_LITERAL:
    *bounds = (Bounds){(int64_t)expression->bits, (int64_t)expression->bits};
    return expression->type->kind == TYPE_INTEGER && !expression->type->is_character &&
           bounds->least >= 0;
  case EXPRESSION_NAME: return bounder->find(bounder->context, expression->name, nullptr, bounds);
  case EXPRESSION_MEMBER:
    return operand->kind == EXPRESSION_NAME &&
           bounder->find(bounder->context, operand->name, expression->name, bounds);
  case EXPRESSION_UNARY:
    if (expression->sign == '!') *bounds = negated(truth_of(bounder, operand));
    return expression->sign == '!';
  case EXPRESSION_BINARY: return bound_binary(bounder, expression, bounds);
  default: return false;
  }
}

bool expression_bounds(const Expression *expression, FindBounds *find, void *context,
                       Bounds *bounds) {
  return bound(&(Bounder){find, context}, expression, bounds);
}

bool condition_may_hold(const Expression *condition, FindBounds *find, void *context) {
  return truth_of(&(Bounder){find, context}, condition).most;
}
