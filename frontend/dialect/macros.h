// What clang's preprocessor knows of a source's macros.
#pragma once

#include "frontend/dialect/workspace.h"

// Whether either pass defines a macro of this name at any time.
bool is_macro_name(Dialect *dialect, const char *name);

// Whether it only ever stands for names and numbers, as in `#define REAL double`. It can then hide
// nothing that a repair looks for.
bool is_simple_macro(Dialect *dialect, const char *name);

// The text that each pass's preprocessor makes of the source. An output is null if that failed.
typedef struct Preprocessed {
  const char *outputs[PASS_COUNT];
  MacroHistory *history;
} Preprocessed;

// `texts` is as for write_copies.
Preprocessed preprocess(Dialect *dialect, const MarkedText *texts);
void free_macro_history(MacroHistory *history);

// What follows the name in the macro's #define, as it holds at this place in an output. Null if
// there is no such macro there.
const char *definition_at(const Preprocessed *preprocessed, int pass, const char *place,
                          const char *name);

// write_out.c: completes the edits of this round that write out a macro, or refuses them.
void write_out_requested_macros(Dialect *dialect);
