// clang's errors, read back from what it printed.
#pragma once

// Both count from 1, and a column counts bytes.
typedef struct LineAndColumn {
  unsigned long line, column;
} LineAndColumn;

typedef struct FilePosition {
  const char *path;
  LineAndColumn at;
} FilePosition;

// Source text that a remark highlights, in the remark's file. The end is just past it.
typedef struct Highlight {
  LineAndColumn start, end;
} Highlight;

// An error, or one of its notes.
typedef struct Remark {
  const char *message;
  // Where it points in the file, and then where in the definition of each macro that the token came
  // through, the outermost first. An stb_ds array, like the highlights.
  FilePosition *positions;
  Highlight *highlights;
  bool is_from_macro;
  bool in_pragma_operator; // the token is from the string of a _Pragma
} Remark;

typedef struct Diagnostic {
  Remark *remarks; // stb_ds array: the error, and then its notes
} Diagnostic;

// Returns an stb_ds array.
Diagnostic *parse_diagnostics(const char *printed);
void free_diagnostics(Diagnostic *diagnostics);
