// Makes clang accept what nvcc does. docs/dialect.md has the user's view of this.
//
// No repair is made until clang reports an error. The answer is then another command, or an edit
// to a copy of a file, which clang reads in the file's place. One round of edits goes like this:
//
//   1. diagnostics.c reads the errors of both passes, and rules.h finds the rule for each.
//   2. tokens.c has clang split the file into tokens, so no edit lands in a string or a comment.
//   3. If the error lies in a use of a macro, macros.c writes out that one use, and the next round
//      repairs the result. A definition is never edited, since its other uses may need no repair,
//      and neither is an argument, which the macro may turn into a string.
//   4. Otherwise the rule edits the tokens through repair.h, or refuses.
//   5. document.c applies the edits, and copy.c writes the copy so that each of the user's tokens
//      keeps its line and column.
#pragma once

#include "frontend/clang/pass.h"

enum { DEVICE_PASS, HOST_PASS, PASS_COUNT };

// Opens the error for a use of a template whose body a repair has taken out.
#define TEMPLATE_IS_USED "the device cannot use this template: "

// The repairs of one source file and the headers that it includes.
typedef struct Dialect Dialect;

typedef struct ClangAttempt {
  Pass *pass;
  const char *printed; // null unless the pass ran and failed
  Words inputs;        // the files that it read
} ClangAttempt;

// Changes the pass's command in answer to its errors. Returns whether it is worth running again.
bool repair_command(Pass *pass, const char *printed);

Dialect *dialect_create(void);
void dialect_destroy(Dialect *dialect);

// Sets up both passes for their first run: see long_asm.h.
void dialect_start(Dialect *dialect, Pass *device, Pass *host);

// Makes one round of edits, and sets up both passes to read them. Returns whether they are worth
// running again.
bool repair_source(Dialect *dialect, const ClangAttempt attempts[PASS_COUNT]);

const char *dialect_diff(const Dialect *dialect);     // of all rounds; empty if nothing was edited
const char *dialect_refusals(const Dialect *dialect); // of the latest round, as lines of errors
Words dialect_edited_paths(const Dialect *dialect);
