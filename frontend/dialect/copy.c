// Writes the copies that clang reads in place of the user's files. Findings, errors and __LINE__
// must still point into the user's text, so after an insertion a copy breaks the line and goes back
// to where the user's text left off. If `typename` is inserted on line 7, that line becomes:
//
//     Box<int> box; typename
//   #line 7
//                   T::type value;
#include "frontend/dialect/document.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <jansson.h>
#include <stdio.h>

typedef struct CopyWriter {
  FILE *stream;
  LineAndColumn at; // where clang will take the next byte to be
  size_t *lines;    // as Document.copy_lines
  bool has_moved;   // whether any #line has been written
} CopyWriter;

// Arranges that the byte at `offset` in the text comes at this line and column.
static void move_to(CopyWriter *writer, LineAndColumn target, size_t offset) {
  fprintf(writer->stream, "\n#line %lu\n%*s", target.line, (int)target.column - 1, "");
  arrput(writer->lines, offset);
  arrput(writer->lines, offset - (target.column - 1)); // may wrap; adding a column undoes that
  writer->at = target;
  writer->has_moved = true;
}

static void write_text(CopyWriter *writer, const Document *document, MarkedText text, bool device) {
  const size_t *conditionals = document->after_conditionals;
  ptrdiff_t passed = 0;
  for (size_t i = 0, size = marked_size(text); i < size; i++) {
    const ByteMark *mark = &text.marks[i];
    // clang may have skipped the last #line, in a branch of an #if, and still counts its lines.
    bool is_lost = false;
    for (; writer->at.column == 1 && !mark->is_expansion && passed < arrlen(conditionals) &&
           conditionals[passed] <= mark->origin;
         passed++)
      is_lost = writer->has_moved;
    // After a #line of the user's, the number to go back to is unknown. Only columns suffer.
    if ((mark->is_anchor || is_lost) && !document->sets_line_numbers) {
      LineAndColumn home = line_and_column_of(document->original_lines, mark->origin);
      if (is_lost || home.line != writer->at.line || home.column != writer->at.column)
        move_to(writer, home, i);
    }
    bool is_unread = mark->audience == FOR_READER || mark->audience == audience_of_pass(!device);
    bool is_last = ends_line(text.bytes, size, i);
    fputc(is_unread && !is_last ? ' ' : text.bytes[i], writer->stream);
    writer->at.column++;
    if (!is_last) continue;
    writer->at = (LineAndColumn){writer->at.line + 1, 1};
    arrput(writer->lines, i + 1);
  }
}

const char *write_copy(const Document *document, MarkedText text, const Pass *pass,
                       size_t **lines) {
  Bytes copy;
  CopyWriter writer = {.stream = require_memory(open_memstream(&copy.data, &copy.size)),
                       .at = {1, 1}};
  arrput(writer.lines, 0);
  write_text(&writer, document, text, pass->device);
  fclose(writer.stream);
  const char *path = cache_scratch_path(pass->cache, "repaired");
  bool written = write_file(path, copy);
  free(copy.data);
  size_t *unused = lines ? *lines : writer.lines;
  arrfree(unused);
  if (lines) *lines = writer.lines;
  return written ? path : nullptr;
}

const char *write_overlay(const Pass *pass, Words paths, Words copies) {
  json_t *files = json_array();
  for (size_t i = 0; i < paths.count; i++) {
    const char *path = paths.items[i];
    if (*path != '/') path = text("%s/%s", working_directory(), path);
    json_array_append_new(files, json_pack("{ss ss ss}", "type", "file", "name", path,
                                           "external-contents", copies.items[i]));
  }
  json_t *overlay =
      json_pack("{si sb so}", "version", 0, "use-external-names", false, "roots", files);
  const char *path = cache_scratch_path(pass->cache, "overlay.json");
  bool written = write_text_file(path, keep(require_memory(json_dumps(overlay, 0))));
  json_decref(overlay);
  return written ? path : nullptr;
}
