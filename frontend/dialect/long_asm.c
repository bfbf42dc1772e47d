// Finds long asm strings and cuts them up. This comes before clang's first run, and must be quick
// for any amount of text, so it cannot ask clang for tokens. It knows only enough of C++ to tell
// comments, literals and directives from code. A string or a header that it misses costs only time.
#include "frontend/dialect/long_asm.h"

#include "frontend/dialect/tokens.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { LONG_LITERAL = 4096, PIECE = 128, LONGEST_DELIMITER = 16 }; // in bytes

typedef struct Scanner {
  const char *end;
  int depth; // of parentheses
  bool in_directive;
  bool after_asm; // only names, strings and a parenthesis have come since the keyword
  Words includes; // each with its opening < or "
  char *copy;     // stb_ds array: the text up to `copied`, with the cuts
  const char *copied;
} Scanner;

static bool is_in_name(char byte) {
  return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

// The first of these bytes that no backslash escapes, or the end of the line.
static const char *find_unescaped(const char *next, char wanted) {
  for (; *next && *next != wanted && *next != '\n' && *next != '\r'; next++)
    if (*next == '\\' && next[1]) next += starts_with(next + 1, "\r\n") ? 2 : 1;
  return next;
}

static void append(char **array, const char *bytes, size_t size) {
  memcpy(arraddnptr(*array, size), bytes, size);
}

// Cuts come after a semicolon, which is in no escape sequence and no operand.
static void cut_literal(Scanner *scanner, const char *start, const char *end, const char *seam) {
  // Within other parentheses, or in a #define, a macro might make a string of the statement.
  if (!scanner->after_asm || scanner->depth != 1 || scanner->in_directive) return;
  if (end - start < LONG_LITERAL) return;
  while (end - start > PIECE && (start = memchr(start + PIECE, ';', end - start - PIECE))) {
    append(&scanner->copy, scanner->copied, ++start - scanner->copied);
    append(&scanner->copy, seam, strlen(seam));
    scanner->copied = start;
  }
}

// These start at the opening quote, and return what follows the literal.
static const char *scan_literal(Scanner *scanner, const char *quote) {
  const char *end = find_unescaped(quote + 1, *quote);
  if (*end == '"') cut_literal(scanner, quote + 1, end, "\" \"");
  return end + (*end == *quote);
}

static const char *scan_raw_literal(Scanner *scanner, const char *quote) {
  int length = (int)strcspn(quote + 1, "( )\\\t\r\n");
  if (length > LONGEST_DELIMITER || quote[1 + length] != '(') return quote;
  const char *start = quote + length + 2, *closing = text(")%.*s\"", length, quote + 1);
  const char *end = memmem(start, scanner->end - start, closing, strlen(closing));
  if (!end) return scanner->end;
  cut_literal(scanner, start, end, text("%s R\"%.*s(", closing, length, quote + 1));
  return end + strlen(closing);
}

// A name, or a number such as 1'000.
static const char *scan_word(Scanner *scanner, const char *start) {
  const char *end = start;
  while (is_in_name(*end) || (*end == '\'' && isdigit((unsigned char)*start))) end++;
  char word[sizeof "include"] = {};
  if ((size_t)(end - start) < sizeof word) memcpy(word, start, end - start);
  if (*end == '"' && is_one_of(word, "R LR uR UR u8R")) return scan_raw_literal(scanner, end);
  if (strstr(word, "asm")) scanner->after_asm = is_one_of(word, "asm __asm __asm__");
  if (!scanner->in_directive || strcmp(word, "include") != 0) return end;
  const char *name = end + strspn(end, " \t");
  if (*name != '<' && *name != '"') return end;
  end = name + 1 + strcspn(name + 1, ">\"\r\n");
  words_add(&scanner->includes, keep_bytes(name, end - name).data);
  return end + (*end == '"');
}

static const char *scan_token(Scanner *scanner, const char *next) {
  if (is_in_name(*next)) return scan_word(scanner, next);
  if (*next == '"' || *next == '\'') return scan_literal(scanner, next);
  if (*next == '\\') return next + (starts_with(next + 1, "\r\n") ? 3 : 2);
  if (*next == '/' && next[1] == '/') return find_unescaped(next, '\n');
  if (*next == '/' && next[1] == '*') return (strstr(next + 2, "*/") ?: scanner->end - 2) + 2;
  if (*next == '#' || *next == '\n' || *next == '\r') scanner->in_directive = *next == '#';
  // A branch of an #if may leave a parenthesis open, and a macro's arguments hold no directive.
  if (scanner->in_directive)
    scanner->depth = 0;
  else
    scanner->depth += (*next == '(') - (*next == ')' && scanner->depth);
  if (*next != '(' && !isspace((unsigned char)*next)) scanner->after_asm = false;
  return next + 1;
}

typedef struct Search {
  const Pass *pass;
  Words directories;
  Words pending; // paths, as clang would name them
  struct {
    const char *key;
    const char *value; // the copy, or null if the file needs none
  } *files;            // stb_ds map, by resolved path
  struct {
    const char *key;
  } *names; // stb_ds set: what has been looked for in the directories
} Search;

static void follow_include(Search *search, const char *beside, const char *name) {
  // A project may bring its own CCCL, which has no such string and a thousand headers.
  if (!fnmatch("@(cub/|thrust/|cuda/std/|cuda/__)*", name, FNM_EXTMATCH)) return;
  const char *path = *name == '/' ? name : beside ? text("%s/%s", beside, name) : nullptr;
  if (path && file_exists(path)) return words_add(&search->pending, path);
  if (shgeti(search->names, name) >= 0) return;
  shputs(search->names, (typeof(*search->names)){name});
  FOR_EACH_WORD (directory, search->directories)
    if (file_exists(path = text("%s/%s", directory, name)))
      return words_add(&search->pending, path);
}

// Returns the path of the copy, or null if the file needs none.
static const char *scan_file(Search *search, const char *path) {
  const Pass *pass = search->pass;
  Bytes contents = path == pass->source ? pass->contents : read_file(path);
  if (!contents.data) return nullptr;
  Scanner scanner = {.end = contents.data + contents.size, .copied = contents.data};
  for (const char *next = contents.data; next < scanner.end;) next = scan_token(&scanner, next);
  FOR_EACH_WORD (include, scanner.includes)
    follow_include(search, *include == '"' ? directory_of(path) : nullptr, include + 1);
  if (!scanner.copy) return nullptr;
  append(&scanner.copy, scanner.copied, scanner.end - scanner.copied);
  const char *copy = cache_scratch_path(pass->cache, "cut");
  bool written = write_file(copy, (Bytes){scanner.copy, arrlenu(scanner.copy)});
  arrfree(scanner.copy);
  return written ? copy : nullptr;
}

Copies cut_long_asm(const Pass *pass) {
  Search search = {.pass = pass};
  words_add_list(&search.directories, pass->flags->directories.items);
  words_add_list(&search.directories, pass->flags->system_directories.items);
  words_add_list(&search.directories, environment_directories(pass->language).items);
  words_add(&search.pending, pass->source);
  FOR_EACH_WORD (name, pass->flags->forced_includes) follow_include(&search, ".", name);
  Copies found = {};
  for (size_t i = 0; i < search.pending.count; i++) {
    const char *path = search.pending.items[i], *resolved = resolved_path(path);
    if (!resolved) continue;
    if (shgeti(search.files, resolved) < 0) {
      const char *copy = scan_file(&search, path);
      shput(search.files, resolved, copy);
    }
    const char *copy = shget(search.files, resolved);
    if (!copy || words_contain(found.paths, path)) continue;
    words_add(&found.paths, path);
    words_add(&found.copies, copy);
  }
  shfree(search.files);
  shfree(search.names);
  return found;
}
