// Reads just enough C++ around a call to tell `cudaFree(p);` from every use of its result.
#include "runtime/device/call_statement.h"

#include "interp/base/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char c) { return isalnum((unsigned char)c) || c == '_'; }

static size_t word_length(const char *at) {
  size_t length = 0;
  while (is_in_word(at[length])) length++;
  return length;
}

static bool is_word(const char *at, const char *word) {
  return word_length(at) == strlen(word) && starts_with(at, word);
}

// How far a literal or a line goes: to the first `last` or line end with no backslash before it.
static size_t length_until(const char *text, char last) {
  size_t length = 1;
  while (text[length] && text[length] != last && text[length] != '\n')
    length += text[length] == '\\' && text[length + 1] ? 2 : 1;
  return length + (text[length] != 0);
}

// Of the comment, literal or directive that starts here; else 0.
static size_t length_of_prose(const char *text, const char *at) {
  if (*at == '#' || starts_with(at, "//")) return length_until(at, '\n');
  if (starts_with(at, "/*")) {
    const char *end = strstr(at + 2, "*/");
    return end ? (size_t)(end + 2 - at) : strlen(at);
  }
  bool is_in_number = at > text && is_in_word(at[-1]); // as in 1'000
  return *at == '"' || (*at == '\'' && !is_in_number) ? length_until(at, *at) : 0;
}

static void blank_prose(char *text) {
  for (char *at = text; *at;) {
    size_t length = length_of_prose(text, at);
    memset(at, ' ', length);
    at += length ?: 1;
  }
}

// The compiler also ends a line at a lone carriage return, and passes over a NUL.
static char *with_plain_lines(Bytes file) {
  for (size_t i = 0; file.data && i < file.size; i++) {
    if (!file.data[i]) file.data[i] = ' ';
    if (file.data[i] == '\r' && file.data[i + 1] != '\n') file.data[i] = '\n';
  }
  return file.data;
}

// Null if the text has no such place.
static char *find_place(char *text, SourceLocation location) {
  for (uint32_t line = 1; line < location.line; line++) {
    text = strchr(text, '\n');
    if (!text++) return nullptr;
  }
  return location.column && location.column <= strcspn(text, "\n") ? text + location.column - 1
                                                                   : nullptr;
}

// The last character of the token before this place, or the start of the text.
static const char *previous_token(const char *text, const char *at) {
  while (at > text && isspace((unsigned char)at[-1])) at--;
  return at > text ? at - 1 : text;
}

static const char *start_of_word(const char *text, const char *end) {
  while (end > text && is_in_word(end[-1])) end--;
  return end;
}

static bool follows_word(const char *text, const char *at, const char *word) {
  return is_word(start_of_word(text, previous_token(text, at) + 1), word);
}

// The innermost bracket that is open at this place, or the start of the text.
static const char *enclosing_bracket(const char *text, const char *at) {
  for (int depth = 0; at > text && depth >= 0;) {
    at--;
    depth += (*at == ')' || *at == '}') - (*at == '(' || *at == '{');
  }
  return at;
}

static bool begins_statement(const char *text, const char *at) {
  // The head of a for loop has semicolons too, and ({ ... }) has a value.
  const char *block = enclosing_bracket(text, at);
  if (*block != '{' || *previous_token(text, block) == '(') return false;
  const char *before = previous_token(text, at);
  if (*before != ')') return strchr(";{}", *before) || follows_word(text, at, "else");
  const char *head = enclosing_bracket(text, before);
  return follows_word(text, head, "if") || follows_word(text, head, "for") ||
         follows_word(text, head, "while");
}

static const char *next_token(const char *at) { return at + strspn(at, " \t\r\n"); }

// What follows the first parenthesis from here, and its partner; or the end of the text.
static const char *after_parentheses(const char *at) {
  at += strcspn(at, "(");
  for (int depth = 0; *at && (depth += (*at == '(') - (*at == ')'));) at++;
  return *at ? next_token(at + 1) : at;
}

// Whether the text up to `end` uses the variable that is named at `name` itself, and not a part.
static bool mentions(const char *at, const char *end, const char *name) {
  size_t length = word_length(name);
  for (; length && at < end; at += word_length(at) ?: 1)
    if (word_length(at) == length && !strncmp(at, name, length) && !strchr(".[-", at[length]))
      return true;
  return false;
}

// Some programs tell a failure by what the call leaves: `cudaMalloc(&p, n); if (!p) ...`.
static bool tests_an_output(const char *call, const char *semicolon) {
  const char *test = next_token(semicolon + 1);
  if (*test == '}') test = next_token(test + 1);
  if (!is_word(test, "if") && !is_word(test, "while") && !is_word(test, "assert")) return false;
  for (const char *at = call; at < semicolon; at++)
    if (*at == '&' && mentions(test, after_parentheses(test), at + 1)) return true;
  return false;
}

// Whether it may lead elsewhere, or is a macro that may read any variable.
static bool hides_a_use(const char *word) {
  return is_word(word, "break") || is_word(word, "continue") || is_word(word, "goto") ||
         (word_length(word) > 1 && !isdigit((unsigned char)*word) &&
          strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == word_length(word));
}

// Whether a local variable's value is lost, from this place on: the rest of its block assigns it
// before any other mention. If the block has declared it, no mention at all will do too.
static bool is_never_read(const char *text, const char *at, const char *name, bool is_declared) {
  size_t length = word_length(name);
  for (int depth = 0; *at; at += word_length(at) ?: 1) {
    depth += (*at == '{') - (*at == '}');
    if (depth < 0) return is_declared;
    if (hides_a_use(at) || (!is_declared && is_word(at, "return"))) return false;
    if (word_length(at) != length || strncmp(at, name, length) != 0) continue;
    const char *next = next_token(at + length);
    return !depth && strchr(";{}", *previous_token(text, at)) && next[0] == '=' && next[1] != '=' &&
           !mentions(next, next + strcspn(next, ";"), name);
  }
  return false;
}

// As in `status = cudaMalloc(...); status = cudaMemcpy(...);`.
static bool is_assigned_in_vain(const char *text, const char *call, const char *semicolon) {
  const char *sign = previous_token(text, call);
  if (*sign != '=') return false;
  const char *name = start_of_word(text, previous_token(text, sign) + 1);
  const char *type = start_of_word(text, previous_token(text, name) + 1);
  bool is_declared =
      is_word(type, "cudaError_t") || is_word(type, "CUresult") || is_word(type, "auto");
  return word_length(name) && begins_statement(text, is_declared ? type : name) &&
         is_never_read(text, semicolon, name, is_declared);
}

// clang's column is where the call starts, and gcc's is at its parenthesis or just before.
static bool is_discarded(const char *text, const char *place, const char *function) {
  const char *name = starts_with(place, "::") ? place + 2 : start_of_word(text, place);
  if (!is_word(name, function)) return false;
  bool is_qualified = name - text >= 2 && starts_with(name - 2, "::");
  const char *end = after_parentheses(name);
  const char *call = is_qualified ? name - 2 : name;
  if (*end != ';' || (!begins_statement(text, call) && !is_assigned_in_vain(text, call, end)))
    return false;
  // A test of what was copied is about the data.
  return strstr(function, "Memcpy") || !tests_an_output(name, end);
}

bool call_result_is_discarded(SourceLocation location, const char *function) {
  // This also passes over a source that is a pipe, and cannot be read again.
  char *line = source_line_text(location);
  bool names_function = line && strstr(line, function);
  free(line);
  if (!names_function) return false;
  char *path = source_path(location);
  char *text = with_plain_lines(read_file(path));
  free(path);
  const char *place = text ? find_place(text, location) : nullptr;
  if (!place) return false;
  blank_prose(text);
  return is_discarded(text, place, function);
}
