// The tokens of a file as clang's lexer finds them, before any preprocessing.
#pragma once

#include "frontend/clang/pass.h"
#include "frontend/dialect/marked_text.h"

typedef enum LexemeKind { LEXEME_OTHER, LEXEME_NAME, LEXEME_STRING } LexemeKind;

// One token. In an array of them, several with an empty spelling stand before the first and after
// the last, so a look at the neighbours is always safe.
typedef struct Lexeme {
  const char *spelling; // without any backslash that splices two lines
  LexemeKind kind;      // a keyword is a name
  size_t start, end;    // offsets in the text
  bool in_directive;
  bool follows_conditional;      // an #if or its kin stands between this and the one before
  const struct Lexeme *partner;  // of a bracket: the other of the pair, if there is one
  const struct Lexeme *enclosed; // the innermost open bracket around it, if there is one
} Lexeme;

typedef struct DirectiveLine {
  Lexeme *tokens; // from the #
  size_t start, end;
} DirectiveLine;

typedef struct LexedText {
  Lexeme *code[2];           // all but the directives: as the host's pass sees it, and the device's
  DirectiveLine *directives; // stb_ds array
} LexedText;

// Returns false if clang could not be run.
bool lex_text(const Pass *pass, MarkedText source, LexedText *lexed);
void free_lexed_text(LexedText *lexed);

// The token that holds the byte at this offset, or null.
const Lexeme *token_at(const LexedText *lexed, bool device, size_t offset);

// `spellings` are parted by spaces, as in is(token, "; { }").
bool is(const Lexeme *token, const char *spellings); // false for null
bool is_one_of(const char *word, const char *spellings);
bool is_directive(const DirectiveLine *directive, const char *names);
bool is_conditional(const DirectiveLine *directive);

bool is_end(const Lexeme *token); // whether it lies before the first or after the last

// The next token and the one before, where a pair of brackets and all within it counts as one.
const Lexeme *step_over(const Lexeme *token);
const Lexeme *step_back(const Lexeme *token);

// The token that closes the template arguments that this < opens. Null if it looks like a
// less-than.
const Lexeme *closing_angle(const Lexeme *open);
const Lexeme *opening_angle(const Lexeme *close);
