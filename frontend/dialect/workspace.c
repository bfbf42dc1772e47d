// Keeps the documents of one source, and what was refused in them.
#include "frontend/dialect/workspace.h"

#include "frontend/dialect/macros.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <string.h>

Dialect *dialect_create(void) { return allocate_zeroed(1, sizeof(Dialect)); }

void dialect_destroy(Dialect *dialect) {
  for (ptrdiff_t i = 0; i < arrlen(dialect->documents); i++) document_close(dialect->documents[i]);
  arrfree(dialect->documents);
  free_macro_history(dialect->macros);
  free(dialect);
}

void dialect_start(Dialect *dialect, Pass *device, Pass *host) {
  if (device->language != LANGUAGE_CUDA) return;
  dialect->cut = cut_long_asm(device);
  if (!dialect->cut.paths.count) return;
  // A precompiled header would be made of the files as they are.
  device->precompile_includes = host->precompile_includes = false;
  device->overlay = host->overlay = write_copies(dialect, device, nullptr);
}

static const char *as_clang_reads(const Dialect *dialect, const char *resolved) {
  for (size_t i = 0; i < dialect->cut.paths.count; i++)
    if (!strcmp(resolved_path(dialect->cut.paths.items[i]) ?: "", resolved))
      return dialect->cut.copies.items[i];
  return resolved;
}

static Document *open_document(Dialect *dialect, const char *path) {
  const char *resolved = resolved_path(path);
  // NVRTC's prelude is always precompiled, so an edit to it would go unread.
  if (!resolved || !strcmp(path, prelude_of(dialect->passes[DEVICE_PASS]))) return nullptr;
  for (ptrdiff_t i = 0; i < arrlen(dialect->documents); i++)
    if (!strcmp(dialect->documents[i]->resolved_path, resolved)) return dialect->documents[i];
  Document *document = document_open(resolved, as_clang_reads(dialect, resolved));
  if (!document) return nullptr;
  arrput(dialect->documents, document);
  // clang takes a path that the overlay lacks for another file, and #pragma once would then fail.
  words_add(&document->paths, path);
  FOR_EACH_WORD (input, dialect->inputs)
    if (strcmp(input, path) != 0 && !strcmp(resolved_path(input) ?: "", resolved))
      words_add(&document->paths, input);
  return document;
}

Document *find_document(Dialect *dialect, const char *path) {
  Document *document = nullptr;
  for (ptrdiff_t i = 0; !document && i < arrlen(dialect->documents); i++)
    if (words_contain(dialect->documents[i]->paths, path)) document = dialect->documents[i];
  if (!document) document = open_document(dialect, path);
  if (!document || !document_lex(document, dialect->passes[DEVICE_PASS])) return nullptr;
  if (!words_contain(document->paths, path)) words_add(&document->paths, path);
  return document;
}

void add_refusal(Dialect *dialect, const Document *document, size_t offset, const char *form,
                 const char *reason) {
  LineAndColumn at =
      line_and_column_of(document->original_lines, document->text.marks[offset].origin);
  const char *line = text("%s:%lu:%lu: error: cusim cannot accept %s here: %s [unsupported]\n",
                          document->paths.items[0], at.line, at.column, form, reason);
  if (!words_contain(dialect->refusals, line)) words_add(&dialect->refusals, line);
}

const char *write_copies(Dialect *dialect, const Pass *pass, const MarkedText *texts) {
  Words paths = {}, copies = {};
  for (ptrdiff_t i = 0; i < arrlen(dialect->documents); i++) {
    Document *document = dialect->documents[i];
    if (!document->is_edited && !document->edits) continue;
    const char *copy = texts ? write_copy(document, texts[i], pass, nullptr)
                             : write_copy(document, document->text, pass, &document->copy_lines);
    if (!copy) return nullptr;
    FOR_EACH_WORD (path, document->paths) {
      words_add(&paths, path);
      words_add(&copies, copy);
    }
  }
  for (size_t i = 0; i < dialect->cut.paths.count; i++) {
    if (words_contain(paths, dialect->cut.paths.items[i])) continue;
    words_add(&paths, dialect->cut.paths.items[i]);
    words_add(&copies, dialect->cut.copies.items[i]);
  }
  return write_overlay(pass, paths, copies);
}

const char *dialect_diff(const Dialect *dialect) {
  const char *diff = "";
  for (ptrdiff_t i = 0; i < arrlen(dialect->documents); i++)
    if (dialect->documents[i]->is_edited)
      diff = text("%s%s", diff, document_diff(dialect->documents[i]));
  return diff;
}

const char *dialect_refusals(const Dialect *dialect) {
  const char *lines = "";
  FOR_EACH_WORD (line, dialect->refusals) lines = text("%s%s", lines, line);
  return lines;
}

Words dialect_edited_paths(const Dialect *dialect) {
  Words paths = {};
  for (ptrdiff_t i = 0; i < arrlen(dialect->documents); i++)
    if (dialect->documents[i]->is_edited)
      words_add_list(&paths, dialect->documents[i]->paths.items);
  return paths;
}
