// Reads the directives that -lineinfo puts in PTX: `.loc FILE LINE COLUMN` before the instructions
// of a line, and `.file FILE "PATH"` for each file's number.
#include "frontend/clang/ptx_lines.h"

#include "interp/base/files.h"

#include <stdlib.h>
#include <string.h>

static const char before_path[] = "ptxas ", before_line[] = ", line ";

bool names_ptx_line(const char *message) { return strstr(message, text(".ptx%s", before_line)); }

// Null unless it is one of the user's.
static const char *file_numbered(const char *ptx, unsigned long number, Words libraries) {
  const char *directive = text(".file\t%lu \"", number), *found = strstr(ptx, directive);
  if (!found) return nullptr;
  found += strlen(directive);
  const char *path = keep_bytes(found, strcspn(found, "\"")).data;
  return is_under_any(resolved_path(path) ?: path, libraries) ? nullptr : path;
}

// Inlined code follows a .loc for its call, so the last one in a file of the user's is the place.
static const char *place_of(const char *ptx, unsigned long line, Words libraries) {
  const char *end = ptx;
  while (line-- > 1 && *end) end += strcspn(end, "\n") + (end[strcspn(end, "\n")] != 0);
  for (const char *next = end; next > ptx; next--) {
    if (!starts_with(next, ".loc\t")) continue;
    char *rest;
    const char *file = file_numbered(ptx, strtoul(next + strlen(".loc"), &rest, 10), libraries);
    if (file) return text("%s:%lu", file, strtoul(rest, nullptr, 10));
  }
  return nullptr;
}

const char *with_source_line(const char *message, Words library_directories) {
  const char *after_path = strstr(message, before_line);
  if (!starts_with(message, before_path) || !after_path) return message;
  const char *path = message + strlen(before_path);
  const char *ptx = read_file(keep_bytes(path, after_path - path).data).data;
  char *rest;
  unsigned long line = strtoul(after_path + strlen(before_line), &rest, 10);
  const char *place = ptx ? place_of(ptx, line, library_directories) : nullptr;
  return place ? text("%s: ptxas %s", place, rest + strspn(rest, "; ")) : message;
}
