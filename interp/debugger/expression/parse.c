// Parses an expression by recursive descent. It has C's operators but those that assign or call,
// and gdb's `first@count` and `$1`.
#include "interp/debugger/expression/expression.h"

#include "interp/base/c_locale.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <errno.h>
#include <string.h>

// It bounds the depth of the tree, and so the stack of all that walks it.
enum { MOST_NODES = 1000 };

typedef struct Parser {
  const char *at;
  char *error; // the first. The parser goes on as if the text had ended there.
  unsigned steps;
} Parser;

// Of two that start alike, the longer comes first.
static const struct {
  const char *spelling;
  int sign, strength;
} OPERATORS[] = {
    {"||", EITHER, 1},      {"&&", BOTH, 2},    {"|", '|', 3},       {"^", '^', 4},
    {"&", '&', 5},          {"==", EQUALS, 6},  {"!=", DIFFERS, 6},  {"<<", SHIFT_LEFT, 8},
    {">>", SHIFT_RIGHT, 8}, {"<=", AT_MOST, 7}, {">=", AT_LEAST, 7}, {"<", '<', 7},
    {">", '>', 7},          {"@", '@', 9},      {"+", '+', 10},      {"-", '-', 10},
    {"*", '*', 11},         {"/", '/', 11},     {"%", '%', 11}};

static void refuse(Parser *parser, const char *problem) {
  if (!parser->error)
    parser->error = *parser->at ? format_string("%s, at '%.40s'", problem, parser->at)
                                : format_string("%s, at the end of the expression", problem);
  parser->at = "";
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_name_part(char c) {
  return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c == '$' ||
         (unsigned char)c >= 0x80;
}

static char peek(Parser *parser) { return *(parser->at += strspn(parser->at, " \t\r\n")); }

static bool accept(Parser *parser, const char *token) {
  if (!peek(parser) || !starts_with(parser->at, token)) return false;
  parser->at += strlen(token);
  return true;
}

static void expect(Parser *parser, const char *token, const char *problem) {
  if (!accept(parser, token)) refuse(parser, problem);
}

static void count_step(Parser *parser) {
  if (++parser->steps > MOST_NODES) refuse(parser, "the expression is too long");
}

static Expression *new_node(Parser *parser, Expression node) {
  count_step(parser);
  return memcpy(allocate_zeroed(1, sizeof node), &node, sizeof node);
}

static Expression *literal(Parser *parser, const DebugType *type, uint64_t bits) {
  return new_node(parser, (Expression){EXPRESSION_LITERAL, .type = type, .bits = bits});
}

static Expression *unary(Parser *parser, int sign, Expression *operand) {
  return new_node(parser, (Expression){EXPRESSION_UNARY, sign, .operands = {operand}});
}

static Expression *binary(Parser *parser, int sign, Expression *left, Expression *right) {
  return new_node(parser, (Expression){EXPRESSION_BINARY, sign, .operands = {left, right}});
}

// With its namespaces. Null if none starts here.
static char *take_name(Parser *parser) {
  if (!is_name_part(peek(parser)) || is_digit(*parser->at)) return nullptr;
  const char *start = parser->at;
  while (is_name_part(*parser->at) ||
         (starts_with(parser->at, "::") && is_name_part(parser->at[2])))
    parser->at += *parser->at == ':' ? 2 : 1;
  return copy_string(start, (size_t)(parser->at - start));
}

static Expression *parse_number(Parser *parser) {
  const char *start = parser->at;
  bool is_binary = starts_with(start, "0b");
  char *end, *real_end;
  double real = parse_in_c_locale(start, &real_end);
  errno = 0;
  uint64_t whole = strtoull(start + (is_binary ? 2 : 0), &end, is_binary ? 2 : 0);
  bool is_real = real_end > end && strcspn(start, ".eEpP") < (size_t)(real_end - start);
  if (errno && !is_real) refuse(parser, "the number is too large");
  if (parser->error) return nullptr;
  if (is_real) end = real_end;
  size_t suffix = strspn(end, is_real ? "fF" : "uUlL");
  bool is_unsigned = strcspn(end, "uU") < suffix, is_long = strcspn(end, "lL") < suffix;
  if (is_name_part(end[suffix])) {
    refuse(parser, "this is no number");
    return nullptr;
  }
  parser->at = end + suffix;
  if (is_real)
    return suffix ? literal(parser, &FLOAT_TYPE, __builtin_bit_cast(uint32_t, (float)real))
                  : literal(parser, &DOUBLE_TYPE, __builtin_bit_cast(uint64_t, real));
  if (!is_long && !is_unsigned && whole <= INT32_MAX) return literal(parser, &INT_TYPE, whole);
  if (!is_long && whole <= UINT32_MAX && (is_unsigned || *start == '0'))
    return literal(parser, &UNSIGNED_TYPE, whole);
  return literal(parser, is_unsigned || whole > INT64_MAX ? &UNSIGNED_LONG_TYPE : &LONG_TYPE,
                 whole);
}

static Expression *parse_character(Parser *parser) {
  bool is_escaped = *parser->at == '\\';
  char c = parser->at[is_escaped];
  if (c) parser->at += 1 + is_escaped;
  if (is_escaped) c = c == 'n' ? '\n' : c == 't' ? '\t' : c == '0' ? '\0' : c;
  expect(parser, "'", "a character's quote is not closed");
  return literal(parser, &CHAR_TYPE, (uint8_t)c);
}

static Expression *parse_choice(Parser *parser);
static Expression *parse_unary(Parser *parser);

static Expression *parse_primary(Parser *parser) {
  if (is_digit(peek(parser)) || (*parser->at == '.' && is_digit(parser->at[1])))
    return parse_number(parser);
  if (accept(parser, "'")) return parse_character(parser);
  if (accept(parser, "(")) {
    Expression *inner = parse_choice(parser);
    expect(parser, ")", "a ) is missing");
    return inner;
  }
  char *name = take_name(parser);
  if (!name) {
    refuse(parser, "a value is missing");
    return nullptr;
  }
  bool is_true = !strcmp(name, "true"), is_null = !strcmp(name, "nullptr") || !strcmp(name, "NULL");
  if (!is_true && !is_null && strcmp(name, "false") != 0)
    return new_node(parser, (Expression){EXPRESSION_NAME, .name = name});
  free(name);
  return literal(parser, is_null ? pointer_to(builtin_type("void")) : &BOOL_TYPE, is_true);
}

static Expression *parse_postfix(Parser *parser) {
  Expression *node = parse_primary(parser);
  for (bool has_arrow;;) {
    if (accept(parser, "[")) {
      node = binary(parser, '[', node, parse_choice(parser));
      expect(parser, "]", "a ] is missing");
    } else if ((has_arrow = accept(parser, "->")) || accept(parser, ".")) {
      char *name = take_name(parser);
      if (!name) refuse(parser, "a member's name is missing");
      if (has_arrow) node = unary(parser, '*', node);
      node = new_node(parser, (Expression){EXPRESSION_MEMBER, .operands = {node}, .name = name});
    } else {
      if (peek(parser) == '(') refuse(parser, "the debugger cannot call functions");
      return node;
    }
  }
}

// Such as "unsigned long", without the words that change nothing here. The caller frees it.
static char *take_type_name(Parser *parser) {
  char *whole = nullptr;
  for (char *word; (word = take_name(parser)); free(word)) {
    count_step(parser);
    if (!strcmp(word, "const") || !strcmp(word, "volatile") || !strcmp(word, "struct")) continue;
    char *longer = format_string("%s%s%s", whole ?: "", whole ? " " : "", word);
    free(whole);
    whole = longer;
  }
  return whole;
}

// A type in parentheses; or null, with nothing taken. The program's types are not known yet, so
// `(name)` counts as one only where nothing else would make sense.
static Expression *parse_type(Parser *parser) {
  const char *start = parser->at;
  char *name = accept(parser, "(") ? take_type_name(parser) : nullptr;
  unsigned stars = 0;
  for (; name && accept(parser, "*"); stars++) count_step(parser);
  const DebugType *type = name ? builtin_type(name) : nullptr;
  if (name && accept(parser, ")") &&
      (type || stars || is_name_part(peek(parser)) || *parser->at == '('))
    return new_node(parser,
                    (Expression){EXPRESSION_CAST, .name = name, .type = type, .stars = stars});
  free(name);
  if (!parser->error) parser->at = start;
  return nullptr;
}

static Expression *parse_unary(Parser *parser) {
  count_step(parser);
  char sign = peek(parser);
  if (starts_with(parser->at, "++") || starts_with(parser->at, "--"))
    refuse(parser, "the debugger cannot change a value");
  else if (sign && strchr("-+!~*&", sign)) {
    parser->at++;
    return unary(parser, sign, parse_unary(parser));
  }
  if (starts_with(parser->at, "sizeof") && !is_name_part(parser->at[strlen("sizeof")])) {
    parser->at += strlen("sizeof");
    Expression *operand = parse_type(parser) ?: parse_unary(parser);
    return new_node(parser, (Expression){EXPRESSION_SIZE, .operands = {operand}});
  }
  Expression *cast = parse_type(parser);
  if (cast) cast->operands[0] = parse_unary(parser);
  return cast ?: parse_postfix(parser);
}

static Expression *parse_binary(Parser *parser, int least_strength) {
  Expression *left = parse_unary(parser);
  for (;;) {
    size_t i = 0;
    peek(parser);
    while (i < COUNT_OF(OPERATORS) && !starts_with(parser->at, OPERATORS[i].spelling)) i++;
    if (i == COUNT_OF(OPERATORS) || OPERATORS[i].strength < least_strength) return left;
    parser->at += strlen(OPERATORS[i].spelling);
    if (*parser->at == '=' || starts_with(parser->at - 1, "++"))
      refuse(parser, "the debugger cannot change a value");
    left = binary(parser, OPERATORS[i].sign, left, parse_binary(parser, OPERATORS[i].strength + 1));
  }
}

static Expression *parse_choice(Parser *parser) {
  Expression *condition = parse_binary(parser, 1);
  if (peek(parser) == '=') refuse(parser, "the debugger cannot change a value; == compares");
  if (!accept(parser, "?")) return condition;
  Expression *if_true = parse_choice(parser);
  expect(parser, ":", "a : is missing");
  Expression *if_false = parse_choice(parser);
  return new_node(parser,
                  (Expression){EXPRESSION_CHOICE, .operands = {condition, if_true, if_false}});
}

Expression *expression_parse(const char *text, char **error) {
  Parser parser = {.at = text};
  Expression *expression = parse_choice(&parser);
  if (peek(&parser)) refuse(&parser, "an operator is missing");
  *error = parser.error;
  if (!parser.error) return expression;
  expression_free(expression);
  return nullptr;
}

void expression_free(Expression *expression) {
  if (!expression) return;
  for (size_t i = 0; i < COUNT_OF(expression->operands); i++)
    expression_free(expression->operands[i]);
  free(expression->name);
  free(expression);
}
