// The edits to a document as a unified diff, with no lines of context. Each byte knows its origin,
// so there is no need to search for the lines that stayed the same.
#include "frontend/dialect/document.h"

#include "interp/base/containers.h"

#include <stdio.h>
#include <string.h>

typedef struct LinesOfText {
  const char *bytes;
  size_t *starts; // stb_ds array, with one more for the end of the text
  size_t count;
} LinesOfText;

static LinesOfText split_lines(const char *bytes, size_t size) {
  size_t *starts = find_line_starts(bytes, size);
  if (arrlast(starts) != size) arrput(starts, size);
  return (LinesOfText){bytes, starts, arrlenu(starts) - 1};
}

static Bytes line_of(LinesOfText lines, size_t index) {
  return (Bytes){(char *)lines.bytes + lines.starts[index],
                 lines.starts[index + 1] - lines.starts[index]};
}

static bool are_equal(Bytes a, Bytes b) {
  return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

// An empty range is named by the line before it.
static void print_range(FILE *out, char sign, size_t first, size_t end) {
  fprintf(out, " %c%zu,%zu", sign, first + (end > first), end - first);
}

static void print_lines(FILE *out, char sign, LinesOfText lines, size_t first, size_t end) {
  for (size_t i = first; i < end; i++) {
    Bytes line = line_of(lines, i);
    fprintf(out, "%c%.*s", sign, (int)line.size, line.data);
    if (line.data[line.size - 1] == '\r') fputc('\n', out);
    if (!ends_line(line.data, line.size, line.size - 1))
      fputs("\n\\ No newline at end of file\n", out);
  }
}

const char *document_diff(const Document *document) {
  LinesOfText old = split_lines(document->original.data, document->original.size);
  LinesOfText new = split_lines(document->text.bytes, marked_size(document->text));
  Bytes diff;
  FILE *out = require_memory(open_memstream(&diff.data, &diff.size));
  fprintf(out, "--- %1$s\n+++ %1$s\t(repaired)\n", document->paths.items[0]);
  size_t old_done = 0, new_done = 0;
  for (size_t line = 0; line <= new.count; line++) {
    size_t home = old.count;
    if (line < new.count) {
      size_t origin = document->text.marks[new.starts[line]].origin;
      home = line_and_column_of(document->original_lines, origin).line - 1;
      if (home < old_done || !are_equal(line_of(old, home), line_of(new, line))) continue;
    }
    if (home > old_done || line > new_done) {
      fputs("@@", out);
      print_range(out, '-', old_done, home);
      print_range(out, '+', new_done, line);
      fputs(" @@\n", out);
      print_lines(out, '-', old, old_done, home);
      print_lines(out, '+', new, new_done, line);
    }
    old_done = home + 1;
    new_done = line + 1;
  }
  fclose(out);
  arrfree(old.starts);
  arrfree(new.starts);
  return keep(diff.data);
}
