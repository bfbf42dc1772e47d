// What a rule works with: the token that clang points at, and ways to edit the tokens around it.
#pragma once

#include "frontend/dialect/workspace.h"

typedef struct Repair Repair;
typedef struct TokenEdit TokenEdit;

// One form that nvcc accepts and clang does not, and its repair. To add one, add a row to a table
// in rules/. The repair must keep the meaning for every type that a template may bring to the
// place.
typedef struct Rule {
  const char *form;  // its name in a refusal, such as "a missing `typename`"
  const char *error; // a pattern for clang's message, as in a shell, with @(a|b)
  const char *note;  // a pattern for the note that points at the token; null for the error itself
  // Optional. It is asked before any macro is written out, so it should use points_at.
  bool (*applies)(Repair *repair);
  void (*repair)(Repair *repair);

} Rule;

struct Repair {
  Dialect *dialect;
  const Rule *rule;
  const Diagnostic *diagnostic;
  const Remark *remark; // the error or the note
  bool device;          // which pass reported it
  Document *document;
  const Lexeme *token; // where the remark points. It is in no macro's definition or argument.

  // Set this where the other pass may read the same text in another way. The edits are then made
  // for this pass alone, and the other gets its own if it reports the error too.
  bool for_one_pass;
  // `applies` may set this, to tell if the edits take in a whole use of a macro. That stays as it
  // is.
  bool (*covers_macro)(const Lexeme *name);
  TokenEdit *edits; // stb_ds array
};

// Applies the rule where the remark points. Returns whether it is the rule for this case.
bool apply_rule(Dialect *dialect, const Rule *rule, const Diagnostic *diagnostic,
                const Remark *remark, bool device);

// The token at a position that clang has printed, or null. Sets *document.
const Lexeme *locate(Dialect *dialect, FilePosition position, bool device, Document **document);

// Whether the test holds for the remark's token, in the file or in a macro that it came through.
bool points_at(Repair *repair, const Remark *remark, bool (*test)(const Lexeme *token));

// The first and last token of one of the ranges that the remark highlights. False if there is none.
bool highlighted(Repair *repair, ptrdiff_t index, const Lexeme **first, const Lexeme **last);

// A rule must not guess what a macro stands for. If there are any from `first` to `last`, outside
// of brackets, this has them written out and returns true. The rule then leaves the rest to next
// round.
bool write_out_macros(Repair *repair, const Lexeme *first, const Lexeme *last);

bool is_reported_by_both_passes(Repair *repair);

// False for a token of a macro that stands for something else in the other pass.
bool is_read_by_both_passes(const Repair *repair, const Lexeme *token);

void insert_before(Repair *repair, const Lexeme *token, const char *inserted);
void insert_after(Repair *repair, const Lexeme *token, const char *inserted);
void replace(Repair *repair, const Lexeme *token, const char *replacement);
void blank(Repair *repair, const Lexeme *first, const Lexeme *last);

// Leaves these tokens to the host's pass. The device's reads the replacement, which clang's
// messages place at the repair's own token.
void hide_from_device(Repair *repair, const Lexeme *first, const Lexeme *last,
                      const char *replacement);

// Adds a statement after the one that ends at this token. Several repairs may each add one.
void append_statement(Repair *repair, const Lexeme *end, const char *statement);

// Puts `opening`, which ends in an open parenthesis, before the first, and closes it after the
// last.
void wrap(Repair *repair, const Lexeme *first, const Lexeme *last, const char *opening);

// The tokens from `first` to `last` on one line, for use in an edit.
const char *spell(Repair *repair, const Lexeme *first, const Lexeme *last);

// Drops the edits, and tells the user why if the source fails to compile.
void refuse(Repair *repair, const char *reason);
