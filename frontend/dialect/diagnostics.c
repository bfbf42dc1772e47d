// clang's errors, read back from what it printed.
#include "frontend/dialect/diagnostics.h"

#include "interp/base/containers.h"
#include "interp/base/words.h"

#include <string.h>

// Reads "PATH:LINE:COLUMN" and the separator. Returns the message that follows, or null.
static const char *parse_place(const char *line, const char *separator, Diagnostic *diagnostic) {
  const char *found = strstr(line, separator);
  char *path = found ? keep_bytes(line, found - line).data : nullptr;
  unsigned long numbers[2];
  for (int i = 0; i < 2; i++) {
    char *colon = path ? strrchr(path, ':') : nullptr;
    if (!colon || !(numbers[i] = strtoul(colon + 1, nullptr, 10))) return nullptr;
    *colon = 0;
  }
  *diagnostic = (Diagnostic){"", "", path, numbers[1], numbers[0], true, false};
  return found + strlen(separator);
}

Diagnostic *parse_diagnostics(const char *printed) {
  Diagnostic *all = nullptr, next;
  Words lines = split_at(printed, "\n");
  FOR_EACH_WORD (line, lines) {
    const char *message = parse_place(line, ": error: ", &next);
    if (message) {
      next.error = message;
    } else if (all && (message = parse_place(line, ": note: ", &next))) {
      next.error = arrlast(all).error;
      next.in_decltype = arrlast(all).in_decltype;
      next.note = message;
      if (starts_with(message, "expanded from ")) {
        if (*next.path == '<') continue; // a pasted token, which is in no file
        next.note = arrlast(all).note;
        arrlast(all).innermost = false;
      }
    } else {
      if (all && !*arrlast(all).note && strstr(line, " | ") && strstr(line, "decltype"))
        arrlast(all).in_decltype = true;
      continue;
    }
    arrput(all, next);
  }
  return all;
}

const char *quoted_after(const char *printed, const char *before) {
  const char *start = strstr(printed, before);
  if (!start) return nullptr;
  start += strlen(before);
  return keep_bytes(start, strcspn(start, "'")).data;
}
