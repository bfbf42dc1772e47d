// Cuts PTX text into tokens, and evaluates the constant expressions among them.
#include "interp/decode/ptx/tokens.h"

#include "interp/base/c_locale.h"
#include "interp/base/containers.h"

#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_word_letter(char c) {
  return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$' || c == '.';
}

static const char *skip_blanks(const char *text, bool *passed_line) {
  for (;;) {
    if (text[0] == '/' && text[1] == '/') {
      text += strcspn(text, "\n");
    } else if (text[0] == '/' && text[1] == '*') {
      const char *end = strstr(text + 2, "*/");
      text = end ? end + 2 : text + strlen(text);
    } else if (*text && strchr(" \t\r\n\f\v", *text)) {
      *passed_line |= *text++ == '\n';
    } else {
      return text;
    }
  }
}

static size_t word_length(const char *text) {
  size_t length = 1;
  for (;;) {
    if (is_word_letter(text[length]))
      length++;
    else if (text[length] == ':' && text[length + 1] == ':')
      length += 2;
    else
      return length;
  }
}

static size_t number_length(const char *text) {
  size_t length = word_length(text), digits = strspn(text, "0123456789.");
  bool awaits_exponent = digits + 1 == length && (text[digits] | 32) == 'e';
  if (awaits_exponent && (text[length] == '-' || text[length] == '+'))
    length += word_length(text + length);
  return length;
}

static Token read_token(const char *text) {
  Token token = {.kind = TOKEN_SYMBOL, .length = 1};
  token.text = text = skip_blanks(text, &token.starts_line);
  if (!*text) return (Token){.kind = TOKEN_END, .starts_line = true, .text = text};
  if (is_digit(text[*text == '.'])) {
    token.kind = TOKEN_NUMBER;
    token.length = number_length(text);
  } else if (is_word_letter(text[*text == '%'])) {
    token.kind = TOKEN_WORD;
    token.length = word_length(text);
  } else if (*text == '"') {
    token.kind = TOKEN_STRING;
    token.length = 1 + strcspn(text + 1, "\"");
    token.length += text[token.length] == '"';
  } else if ((text[1] == text[0] && strchr("<>&|=", *text)) ||
             (text[1] == '=' && strchr("<>!", *text))) {
    token.length = 2;
  }
  return token;
}

Token *tokenize(const char *text) {
  Token *tokens = nullptr;
  do {
    arrput(tokens, read_token(text));
    text = arrlast(tokens).text + arrlast(tokens).length;
  } while (arrlast(tokens).kind != TOKEN_END);
  return tokens;
}

bool token_is(const Token *token, const char *text) {
  return token->text[0] == text[0] && strncmp(token->text, text, token->length) == 0 &&
         !text[token->length];
}

bool accept_token(const Token **cursor, const char *text) {
  if (!token_is(*cursor, text)) return false;
  ++*cursor;
  return true;
}

static bool parse_number(const Token *token, Term *term) {
  const char *text = token->text;
  char *end, prefix = text[0] == '0' && token->length > 2 ? (char)(text[1] | 32) : 0;
  if (prefix == 'f' || prefix == 'd') {
    *term = (Term){.kind = prefix == 'f' ? TERM_SINGLE : TERM_DOUBLE,
                   .bits = strtoull(text + 2, &end, 16)};
    if (token->length != (prefix == 'f' ? 10 : 18)) return false;
  } else if (prefix != 'x' && strcspn(text, ".eE") < token->length) {
    *term = (Term){.kind = TERM_DOUBLE, .bits = f64_bits(parse_in_c_locale(text, &end))};
  } else {
    *term = (Term){.kind = TERM_INTEGER,
                   .bits = prefix == 'b' ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0)};
    bool has_suffix = *end == 'U' || *end == 'u';
    term->is_unsigned = has_suffix || term->bits > INT64_MAX;
    end += has_suffix;
  }
  return end == text + token->length;
}

enum { MAX_NESTING = 64 };

static bool parse_conditional(const Token **cursor, Term *term, unsigned depth);

static bool parse_unary(const Token **cursor, Term *term, unsigned depth) {
  const Token *token = *cursor;
  if (depth > MAX_NESTING || token->kind == TOKEN_END) return false;
  ++*cursor;
  if (token->kind == TOKEN_NUMBER) return parse_number(token, term);
  if (token_is(token, "WARP_SZ")) {
    *term = (Term){.kind = TERM_INTEGER, .bits = 32};
    return true;
  }
  if (token_is(token, "(") && (token_is(token + 1, ".s64") || token_is(token + 1, ".u64"))) {
    ++*cursor;
    if (!accept_token(cursor, ")") || !parse_unary(cursor, term, depth + 1)) return false;
    term->is_unsigned = token_is(token + 1, ".u64");
    return term->kind == TERM_INTEGER;
  }
  if (token_is(token, "("))
    return parse_conditional(cursor, term, depth + 1) && accept_token(cursor, ")");
  if (token->length != 1 || !strchr("+-~!", *token->text) || !parse_unary(cursor, term, depth + 1))
    return false;
  if (*token->text == '+') return true;
  if (term->kind != TERM_INTEGER) {
    term->bits ^= (uint64_t)1 << (term->kind == TERM_SINGLE ? 31 : 63);
    return *token->text == '-';
  }
  term->bits = *token->text == '-' ? -term->bits : *token->text == '~' ? ~term->bits : !term->bits;
  if (*token->text != '-') term->is_unsigned = *token->text == '~';
  return true;
}

// 0 for what is no binary operator.
static unsigned precedence(const Token *token) {
  static const char *const LEVELS[][4] = {
      {"||"},       {"&&"},     {"|"},          {"^"}, {"&"}, {"==", "!="}, {"<", ">", "<=", ">="},
      {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};
  for (unsigned level = 0; level < COUNT_OF(LEVELS); level++)
    for (unsigned i = 0; i < 4 && LEVELS[level][i]; i++)
      if (token_is(token, LEVELS[level][i])) return level + 1;
  return 0;
}

static bool is_doubled(const Token *symbol) {
  return symbol->length == 2 && symbol->text[1] == symbol->text[0];
}

static uint64_t apply_to_integers(const Token *symbol, uint64_t a, uint64_t b, bool is_unsigned) {
  bool doubled = is_doubled(symbol), or_equal = symbol->length == 2 && a == b;
  i128 left = is_unsigned ? (i128)a : (i64)a, right = is_unsigned ? (i128)b : (i64)b;
  switch (symbol->text[0]) {
  case '|': return doubled ? a || b : a | b;
  case '&': return doubled ? a && b : a & b;
  case '^': return a ^ b;
  case '=': return a == b;
  case '!': return a != b;
  case '<': return doubled ? a << b % 64 : left < right || or_equal;
  case '>': return doubled ? (u64)(left >> b % 64) : left > right || or_equal;
  case '+': return a + b;
  case '-': return a - b;
  case '*': return a * b;
  case '/': return is_unsigned ? divide_u64(a, b) : divide_i64((i64)a, (i64)b);
  default: return a - divide_u64(a, b) * b;
  }
}

static bool apply_operator(const Token *symbol, Term *left, const Term *right) {
  if (left->kind != right->kind || left->kind == TERM_SINGLE) return false;
  if (left->kind == TERM_INTEGER) {
    // A shift has the type of its left side; a comparison or a logical operator is signed.
    char first = symbol->text[0];
    bool shifts = is_doubled(symbol) && strchr("<>", first);
    bool is_unsigned = left->is_unsigned || (right->is_unsigned && !shifts) || first == '%';
    left->bits = apply_to_integers(symbol, left->bits, right->bits, is_unsigned);
    left->is_unsigned = is_unsigned && (shifts || (symbol->length == 1 && !strchr("<>", first)));
    return true;
  }
  f64 a = f64_of(left->bits), b = f64_of(right->bits);
  char sign = symbol->text[0];
  left->bits = f64_bits(sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b);
  return strchr("+-*/", sign);
}

static bool parse_binary(const Token **cursor, Term *term, unsigned weakest, unsigned depth) {
  if (!parse_unary(cursor, term, depth)) return false;
  for (unsigned level; (level = precedence(*cursor)) >= weakest;) {
    const Token *symbol = (*cursor)++;
    Term right;
    if (!parse_binary(cursor, &right, level + 1, depth + 1) ||
        !apply_operator(symbol, term, &right))
      return false;
  }
  return true;
}

static bool parse_conditional(const Token **cursor, Term *term, unsigned depth) {
  if (!parse_binary(cursor, term, 1, depth)) return false;
  if (!accept_token(cursor, "?")) return true;
  Term if_true, if_false;
  if (!parse_conditional(cursor, &if_true, depth + 1) || !accept_token(cursor, ":") ||
      !parse_conditional(cursor, &if_false, depth + 1))
    return false;
  *term = term->bits ? if_true : if_false;
  return true;
}

bool parse_constant(const Token **cursor, Term *term) { return parse_conditional(cursor, term, 0); }
