// clang's errors, read back from what it printed.
#pragma once

// One place that an error, or a note of it, points to. What comes from a macro has several: where
// the outermost is used, and then a place in each definition.
typedef struct Diagnostic {
  const char *error;
  const char *note; // empty for the error itself
  const char *path;
  unsigned long line, column;
  bool innermost;
  bool in_decltype; // the error, going by the line that clang quotes
} Diagnostic;

// Returns an stb_ds array that the caller frees.
Diagnostic *parse_diagnostics(const char *printed);

// What stands between `before` and the next apostrophe, or null.
const char *quoted_after(const char *printed, const char *before);
