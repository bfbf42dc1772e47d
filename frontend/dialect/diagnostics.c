// clang's errors, read back from what it printed. A line of that looks like this:
//
//   reduce.cu:13:7:{13:7-13:13}{13:12-13:13}: error: cast from pointer to smaller type 'int' ...
#include "frontend/dialect/diagnostics.h"

#include "interp/base/containers.h"
#include "interp/base/words.h"

#include <string.h>

// Cuts the last separator, and the number after it, off the string. Returns the number, or 0.
static unsigned long cut_number(char *string, char separator) {
  char *found = strrchr(string, separator);
  if (!found) return 0;
  *found = 0;
  return strtoul(found + 1, nullptr, 10);
}

static LineAndColumn cut_line_and_column(char *string, char separator) {
  unsigned long column = cut_number(string, ':');
  return (LineAndColumn){cut_number(string, separator), column};
}

static void free_remark(Remark *remark) {
  arrfree(remark->positions);
  arrfree(remark->highlights);
}

static bool parse_remark(const char *line, const char *severity, Remark *remark) {
  const char *found = strstr(line, severity);
  if (!found) return false;
  *remark = (Remark){.message = found + strlen(severity)};
  char *head = keep_bytes(line, found - line).data;
  while (ends_with(head, "}") && strchr(head, '{')) {
    Highlight highlight = {.end = cut_line_and_column(head, '-')};
    highlight.start = cut_line_and_column(head, '{');
    arrins(remark->highlights, 0, highlight);
  }
  if (remark->highlights) cut_number(head, ':');
  FilePosition position = {head, cut_line_and_column(head, ':')};
  arrput(remark->positions, position);
  if (position.at.line && position.at.column) return true;
  free_remark(remark);
  return false;
}

static void add_note(Diagnostic *diagnostic, Remark note) {
  if (!starts_with(note.message, "expanded from ")) {
    arrput(diagnostic->remarks, note);
    return;
  }
  Remark *explained = &arrlast(diagnostic->remarks);
  explained->is_from_macro = true;
  bool in_file = *note.positions->path != '<'; // and not in "<scratch space>" or "<command line>"
  if (in_file) arrput(explained->positions, *note.positions);
  // A pasted token is "expanded from here" too, but starts its line of the scratch space.
  explained->in_pragma_operator |=
      !strcmp(note.positions->path, "<scratch space>") && note.positions->at.column > 1;
  free_remark(&note);
}

static void free_diagnostic(Diagnostic *diagnostic) {
  for (ptrdiff_t i = 0; i < arrlen(diagnostic->remarks); i++) free_remark(&diagnostic->remarks[i]);
  arrfree(diagnostic->remarks);
}

static bool is_before(LineAndColumn a, LineAndColumn b) {
  return a.line < b.line || (a.line == b.line && a.column < b.column);
}

// The error for an array of variable length in device code points at the bracket, and has no notes
// to say why the length is no constant. The warning that points at the length hands its own over.
static void take_notes_of_warning(Diagnostic *error, Diagnostic *warnings) {
  if (!starts_with(error->remarks->message, "cannot use variable-length arrays")) return;
  const FilePosition *bracket = error->remarks->positions;
  Diagnostic *nearest = nullptr;
  for (ptrdiff_t i = 0; i < arrlen(warnings); i++) {
    const FilePosition *length = warnings[i].remarks->positions;
    if (!strcmp(length->path, bracket->path) && !is_before(length->at, bracket->at) &&
        (!nearest || is_before(length->at, nearest->remarks->positions->at)))
      nearest = &warnings[i];
  }
  if (!nearest) return;
  for (ptrdiff_t i = 1; i < arrlen(nearest->remarks); i++)
    arrput(error->remarks, nearest->remarks[i]);
  arrsetlen(nearest->remarks, 1);
}

Diagnostic *parse_diagnostics(const char *printed) {
  Diagnostic *errors = nullptr, *warnings = nullptr, *latest = nullptr;
  Words lines = split_at(printed, "\n");
  FOR_EACH_WORD (line, lines) {
    Remark remark;
    bool is_error = parse_remark(line, ": error: ", &remark);
    if (is_error || parse_remark(line, ": warning: ", &remark)) {
      Diagnostic **list = is_error ? &errors : &warnings;
      arrput(*list, (Diagnostic){});
      latest = &arrlast(*list);
      arrput(latest->remarks, remark);
    } else if (latest && parse_remark(line, ": note: ", &remark)) {
      add_note(latest, remark);
    }
  }
  for (ptrdiff_t i = 0; i < arrlen(errors); i++) take_notes_of_warning(&errors[i], warnings);
  free_diagnostics(warnings);
  return errors;
}

void free_diagnostics(Diagnostic *diagnostics) {
  for (ptrdiff_t i = 0; i < arrlen(diagnostics); i++) free_diagnostic(&diagnostics[i]);
  arrfree(diagnostics);
}
