// Has clang split a text into tokens, with -dump-raw-tokens. It prints a record for each token,
// comment and run of white space, in which a line break can be part of the spelling:
//
//   raw_identifier 'sum'    [StartOfLine]    Loc=<PATH:3:5>
//
// The path is a random one, so no string in the text can pass for the end of a record.
#include "frontend/dialect/tokens.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <string.h>

enum { PADDING = 4 }; // the empty tokens at each end of an array

// Leaves out each backslash that ends a line, with the end of that line.
static const char *without_splices(const char *bytes, size_t size) {
  char *clean = keep_bytes(bytes, size).data, *end = clean;
  for (const char *next = clean; *next;) {
    const char *after = *next == '\\' ? next + 1 + strspn(next + 1, " \t") : "";
    if (*after == '\r' || *after == '\n')
      next = after + (starts_with(after, "\r\n") ? 2 : 1);
    else
      *end++ = *next++;
  }
  *end = 0;
  return clean;
}

typedef struct DumpRecord {
  const char *kind; // clang's name for it, and then the rest of the dump
  size_t start;
} DumpRecord;

// Returns an stb_ds array, which ends with a record for the end of the text.
static DumpRecord *parse_dump(const char *dump, const char *path, MarkedText source) {
  const char *separator = text("\tLoc=<%s:", path), *end = dump + strlen(dump);
  size_t *line_starts = find_line_starts(source.bytes, marked_size(source));
  DumpRecord *records = nullptr;
  for (char *next; (next = memmem(dump, end - dump, separator, strlen(separator)));) {
    LineAndColumn at = {.line = strtoul(next + strlen(separator), &next, 10)};
    at.column = strtoul(next + 1, &next, 10);
    arrput(records, ((DumpRecord){dump, offset_of(line_starts, at)}));
    dump = next + strlen(">\n");
  }
  arrput(records, ((DumpRecord){"", marked_size(source)}));
  arrfree(line_starts);
  return records;
}

static Lexeme token_of(const DumpRecord *record, MarkedText source) {
  Lexeme token = {.start = record->start, .end = record[1].start};
  const char *bytes = source.bytes + token.start;
  size_t size = token.end - token.start, length = strcspn(record->kind, " ");
  if (starts_with(record->kind, "raw_identifier ")) token.kind = LEXEME_NAME;
  if (memmem(record->kind, length, "string_literal", strlen("string_literal")))
    token.kind = LEXEME_STRING;
  token.spelling = without_splices(bytes, size);
  // In a raw string, a backslash at the end of a line is a character like any other.
  const char *quote = token.kind == LEXEME_STRING ? strchr(token.spelling, '"') : nullptr;
  if (quote && quote > token.spelling && quote[-1] == 'R') {
    const char *raw = memchr(bytes, '"', size);
    token.spelling = text("%.*s%.*s", (int)(quote - token.spelling), token.spelling,
                          (int)(bytes + size - raw), raw);
  }
  return token;
}

// Takes over an stb_ds array, and returns its first token between the padding.
static Lexeme *pad(Lexeme *tokens) {
  Lexeme empty = {.spelling = "", .start = SIZE_MAX, .end = SIZE_MAX};
  for (int i = 0; i < PADDING; i++) {
    arrins(tokens, 0, empty);
    arrput(tokens, empty);
  }
  return tokens + PADDING;
}

static void free_padded(Lexeme *first) {
  Lexeme *array = first ? first - PADDING : nullptr;
  arrfree(array);
}

// Returns the innermost bracket that is open after the token.
static Lexeme *link_bracket(Lexeme *token, Lexeme *open) {
  token->enclosed = open;
  if (is(token, "( [ {")) return token;
  const char *wanted = is(token, ")") ? "(" : is(token, "]") ? "[" : is(token, "}") ? "{" : nullptr;
  if (!wanted) return open;
  Lexeme *match = open;
  while (match && !is(match, wanted)) match = (Lexeme *)match->enclosed;
  if (!match) return open;
  match->partner = token;
  token->partner = match;
  token->enclosed = match->enclosed;
  return (Lexeme *)match->enclosed;
}

// The branches of an #if may each open the same bracket, so each starts as the first did.
static void link_brackets(Lexeme *token, const DirectiveLine *directives) {
  Lexeme *open = nullptr, **open_at_if = nullptr;
  for (ptrdiff_t next = 0; !is_end(token); token++) {
    for (; next < arrlen(directives) && directives[next].start < token->start; next++) {
      const DirectiveLine *directive = &directives[next];
      if (!is_conditional(directive)) continue;
      token->follows_conditional = true;
      if (is_directive(directive, "if ifdef ifndef"))
        arrput(open_at_if, open);
      else if (arrlen(open_at_if) && is_directive(directive, "endif"))
        (void)arrpop(open_at_if);
      else if (arrlen(open_at_if))
        open = arrlast(open_at_if);
    }
    open = link_bracket(token, open);
  }
  arrfree(open_at_if);
}

static void finish_directive(LexedText *lexed, Lexeme **tokens, size_t end) {
  if (!*tokens) return;
  DirectiveLine directive = {.start = (*tokens)->start, .end = end};
  directive.tokens = pad(*tokens);
  link_brackets(directive.tokens, nullptr);
  arrput(lexed->directives, directive);
  *tokens = nullptr;
}

static void sort_tokens(const DumpRecord *records, MarkedText source, LexedText *lexed) {
  Lexeme *code[2] = {}, *directive = nullptr;
  bool starts_line = true;
  for (const DumpRecord *record = records; record < &arrlast(records); record++) {
    if (starts_with(record->kind, "comment ")) continue;
    Lexeme token = token_of(record, source);
    if (!token.spelling[strspn(token.spelling, " \t\f\v\r\n")]) {
      if (!strpbrk(token.spelling, "\r\n")) continue;
      finish_directive(lexed, &directive, token.end);
      starts_line = true;
      continue;
    }
    token.in_directive = directive || (starts_line && starts_with(record->kind, "hash "));
    starts_line = false;
    if (token.in_directive) arrput(directive, token);
    Audience audience = source.marks[token.start].audience;
    for (int device = 0; !token.in_directive && device < 2; device++)
      if (audience == FOR_BOTH_PASSES || audience == audience_of_pass(device))
        arrput(code[device], token);
  }
  finish_directive(lexed, &directive, marked_size(source));
  for (int device = 0; device < 2; device++) {
    lexed->code[device] = pad(code[device]);
    link_brackets(lexed->code[device], lexed->directives);
  }
}

bool lex_text(const Pass *pass, MarkedText source, LexedText *lexed) {
  const char *path = cache_scratch_path(pass->cache, "tokens.cu");
  // A zero byte would cut the dump short. clang takes it for white space.
  Bytes contents = keep_bytes(source.bytes, marked_size(source));
  for (size_t i = 0; i < contents.size; i++) contents.data[i] = contents.data[i] ?: ' ';
  if (!write_file(path, contents)) return false;
  Words command = {};
  words_add(&command, pass->toolchain->clang, "-cc1", "-x", "cuda", "-std=gnu++17", "-w",
            "-dump-raw-tokens", path);
  Outcome outcome = run_captured(command);
  if (outcome.status) return false;
  DumpRecord *records = parse_dump(outcome.output, path, source);
  *lexed = (LexedText){};
  sort_tokens(records, source, lexed);
  arrfree(records);
  return true;
}

void free_lexed_text(LexedText *lexed) {
  for (ptrdiff_t i = 0; i < arrlen(lexed->directives); i++)
    free_padded(lexed->directives[i].tokens);
  arrfree(lexed->directives);
  free_padded(lexed->code[0]);
  free_padded(lexed->code[1]);
  *lexed = (LexedText){};
}

static int compare_with_token(const void *key, const void *element) {
  size_t offset = *(const size_t *)key;
  const Lexeme *token = element;
  return offset < token->start ? -1 : offset >= token->end;
}

static const Lexeme *search(const Lexeme *first, size_t offset) {
  const Lexeme *array = first - PADDING;
  return bsearch(&offset, first, arrlen(array) - (2L * PADDING), sizeof *first, compare_with_token);
}

const Lexeme *token_at(const LexedText *lexed, bool device, size_t offset) {
  const Lexeme *token = search(lexed->code[device], offset);
  for (ptrdiff_t i = 0; !token && i < arrlen(lexed->directives); i++)
    if (offset < lexed->directives[i].end) return search(lexed->directives[i].tokens, offset);
  return token;
}

bool is(const Lexeme *token, const char *spellings) {
  return token && is_one_of(token->spelling, spellings);
}

bool is_one_of(const char *word, const char *spellings) {
  size_t wanted = strlen(word);
  for (const char *next = spellings; wanted && *next; next += strspn(next, " ")) {
    size_t length = strcspn(next, " ");
    if (length == wanted && !memcmp(next, word, length)) return true;
    next += length;
  }
  return false;
}

bool is_directive(const DirectiveLine *directive, const char *names) {
  return is(directive->tokens + 1, names);
}

bool is_conditional(const DirectiveLine *directive) {
  return is_directive(directive, "if ifdef ifndef elif elifdef elifndef else endif");
}

bool is_end(const Lexeme *token) { return !*token->spelling; }

const Lexeme *step_over(const Lexeme *token) {
  return (token->partner && token->partner > token ? token->partner : token) + 1;
}

const Lexeme *step_back(const Lexeme *token) {
  token--;
  return token->partner && token->partner < token ? token->partner : token;
}

static int angles_opened(const Lexeme *token) {
  return is(token, "<") ? 1 : is(token, "> >> >>>") ? -(int)strlen(token->spelling) : 0;
}

const Lexeme *closing_angle(const Lexeme *open) {
  int depth = 0;
  for (const Lexeme *next = open; !is_end(next) && !is(next, "; = ) ] }"); next = step_over(next))
    if ((depth += angles_opened(next)) <= 0) return next;
  return nullptr;
}

const Lexeme *opening_angle(const Lexeme *close) {
  int depth = 0;
  for (const Lexeme *next = close; !is_end(next) && !is(next, "; =") && next != close->enclosed;
       next = step_back(next))
    if ((depth += angles_opened(next)) >= 0) return next;
  return nullptr;
}
