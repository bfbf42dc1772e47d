// Reads just enough of C++ to find the definitions that say __global__ or __device__. It passes
// over what it cannot judge: macros, functions under an #if, and constexpr ones, which the compiler
// runs.
#include "interp/coverage/unused.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <ctype.h>
#include <string.h>

typedef struct Scanner {
  const char *token, *end; // a word, a literal, a directive or one character
  uint32_t line;
  unsigned conditions;                  // the #if's that are open, but for an include guard
  bool has_directive, is_constexpr;     // so far in the file; in this declaration
  const CoverageRow *counted, *no_more; // the source's lines that have counters, from here on
} Scanner;

static bool is_in_word(char c) { return isalnum((unsigned char)c) || c == '_'; }

static const char *past(const char *from, const char *closing) {
  const char *found = strstr(from, closing);
  return found ? found + strlen(closing) : from + strlen(from);
}

// Up to one of the characters that no backslash escapes.
static const char *up_to(const char *next, const char *closing) {
  while (*next && !strchr(closing, *next))
    next += starts_with(next, "\\\r\n") ? 3 : *next == '\\' && next[1] ? 2 : 1;
  return next;
}

static const char *end_of_token(const char *next) {
  if (starts_with(next, "/*")) return past(next + 2, "*/");
  if (starts_with(next, "//") || *next == '#') return up_to(next, "\r\n");
  if (starts_with(next, "R\""))
    return past(next + 2, text(")%.*s\"", (int)strcspn(next + 2, "("), next + 2));
  if (*next == '"' || *next == '\'') {
    next = up_to(next + 1, *next == '"' ? "\"\r\n" : "'\r\n");
    return next + !!*next;
  }
  if (!is_in_word(*next)) return next + !!*next;
  bool is_number = isdigit((unsigned char)*next);
  while (is_in_word(*next) || (is_number && *next == '\'')) next++;
  return next;
}

static void follow_directive(Scanner *scanner) {
  const char *word = scanner->token + 1 + strspn(scanner->token + 1, " \t");
  bool is_guard = !scanner->has_directive && starts_with(word, "ifndef");
  scanner->conditions += starts_with(word, "if") && !is_guard;
  scanner->conditions -= starts_with(word, "endif") && scanner->conditions;
  scanner->has_directive |= !starts_with(word, "pragma");
}

// `words` has a space before and after each.
static bool is_one_of(const Scanner *scanner, const char *words) {
  size_t length = scanner->end - scanner->token;
  for (; length && words[1]; words = strchr(words + 1, ' '))
    if (!strncmp(words + 1, scanner->token, length) && words[length + 1] == ' ') return true;
  return false;
}

// Passes over comments and directives. False at the end of the text.
static bool advance(Scanner *scanner) {
  do {
    const char *next = scanner->end + strspn(scanner->end, " \t\r\n\f\v");
    for (const char *at = scanner->token; at < next; at++)
      scanner->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    scanner->token = next;
    scanner->end = end_of_token(next);
    if (*next == '#') follow_directive(scanner);
  } while (*scanner->token == '#' || (*scanner->token == '/' && scanner->end > scanner->token + 1));
  if (is_one_of(scanner, " constexpr consteval ")) scanner->is_constexpr = true;
  if (is_one_of(scanner, " ; } ")) scanner->is_constexpr = false;
  return *scanner->token;
}

static void skip_parentheses(Scanner *scanner) {
  for (unsigned depth = 1; depth && advance(scanner);)
    depth += (*scanner->token == '(') - (*scanner->token == ')');
}

// Goes on to the brace that opens the body. False if this is no definition of a named function.
static bool read_heading(Scanner *scanner, CoverageRow *function) {
  for (Scanner word = *scanner; advance(scanner) && !is_one_of(scanner, " ; { ");) {
    if (*scanner->token == '(') {
      bool is_name = !starts_with(word.token, "__") && !is_one_of(&word, " decltype alignas ");
      if (is_name && !function->line) {
        function->name = intern_string(text("%.*s", (int)(word.end - word.token), word.token));
        function->line = word.line;
      }
      skip_parentheses(scanner);
    } else if (*scanner->token == '=' && !is_one_of(&word, " operator ")) {
      return false;
    } else if (is_in_word(*scanner->token) && !is_one_of(&word, " operator ")) {
      word = *scanner;
    }
  }
  return *scanner->token == '{' && function->line;
}

// Adds the line on which each statement starts.
static void read_body(Scanner *scanner, CoverageRow line, CoverageRow **found) {
  static const char NO_CODE[] = " { } ; case default do else using typedef static_assert constexpr "
                                "extern __shared__ ";
  bool is_start = true;
  for (unsigned depth = 1; depth && advance(scanner);) {
    line.line = scanner->line;
    if (is_start && !is_one_of(scanner, NO_CODE)) arrput(*found, line);
    depth += (*scanner->token == '{') - (*scanner->token == '}');
    bool is_test = is_one_of(scanner, " if for while switch ");
    is_start = is_test || is_one_of(scanner, " { } ; do else ");
    while (is_test && advance(scanner) && *scanner->token != '(') {
    }
    if (is_test) skip_parentheses(scanner);
  }
}

static void read_function(Scanner *scanner, const char *source, CoverageRow **found) {
  CoverageRow function = {.source = source, .kind = ROW_FUNCTION};
  uint32_t first = scanner->line;
  if (!read_heading(scanner, &function)) return;
  bool is_doubtful = scanner->conditions || scanner->is_constexpr;
  size_t before = arrlenu(*found);
  CoverageRow line = {source, intern_string(""), ROW_LINE, .line = function.line};
  arrput(*found, function);
  arrput(*found, line);
  read_body(scanner, line, found);
  while (scanner->counted < scanner->no_more && scanner->counted->line < first) scanner->counted++;
  if (is_doubtful ||
      (scanner->counted < scanner->no_more && scanner->counted->line <= scanner->line))
    arrsetlen(*found, before);
}

// Takes all the lines of one source.
static void scan(const CoverageRow *lines, const CoverageRow *end, CoverageRow **found) {
  char *contents = ends_with(lines->source, ".py") ? nullptr : load_file(lines->source).data;
  Scanner scanner = {contents, contents, .line = 1, .counted = lines, .no_more = end};
  while (contents && advance(&scanner))
    if (is_one_of(&scanner, " __global__ __device__ "))
      read_function(&scanner, lines->source, found);
  free(contents);
}

void add_unused_functions(CoverageRow **rows) {
  CoverageRow *found = nullptr;
  for (const CoverageRow *row = *rows, *end = row + arrlen(*rows); row < end;) {
    const CoverageRow *first = row;
    while (row < end && row->source == first->source && row->kind == first->kind) row++;
    if (first->kind == ROW_LINE) scan(first, row, &found);
  }
  for (size_t i = 0; i < arrlenu(found); i++) arrput(*rows, found[i]);
  arrfree(found);
  rows_merge(rows, ADD_UP);
}
