// The parts of a declaration, found from its tokens. clang has said that one stands here, so this
// needs to know only its outline:
//
//   static const float *row[4] = {a, b}, scale = 2;
//   `---specifiers---' `--declarator--'  `-another'
#pragma once

#include "frontend/dialect/repair.h"

typedef struct Declaration {
  const Lexeme *first;
  // These are of the first declarator.
  const Lexeme *declarator;  // where it starts: the * above
  const Lexeme *name;        // null if the outline was not understood
  const Lexeme *initializer; // the =, { or (. Null if there is none.
  const Lexeme *end;         // the semicolon, or the bracket that closes what it stands in
  bool defines_type;         // as in `struct { int x; } point;`
  bool is_divided;           // by an #if or its kin
} Declaration;

// The declaration that the token is part of. It must be a name that is declared, or in no brackets.
Declaration declaration_at(const Lexeme *token);

bool is_const(const Declaration *declaration); // the variable itself, not only what it points to
bool opens_type(const Lexeme *brace);          // the body of a class or an enumeration

// The first token with one of these spellings, outside of brackets and template arguments, from
// `first` up to but not including `end`. Null if there is none.
const Lexeme *find_between(const Lexeme *first, const Lexeme *end, const char *spellings);

// The same, among what stands before the token in its declaration.
const Lexeme *specifier_before(const Lexeme *token, const char *spellings);

// For a rule that needs the token's declaration to be a statement of one variable, with nothing
// hidden in macros. Returns false if it is not. It has then refused, or made an edit that brings
// this closer: `int a = 1, b = 2;` becomes `int a = 1; int b = 2;`.
bool isolate_variable(Repair *repair, const Lexeme *token, Declaration *declaration);
