// A file that is being repaired, and the making of edits to it.
#include "frontend/dialect/document.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <ctype.h>
#include <string.h>

Document *document_open(const char *resolved_path, const char *source) {
  Bytes original = read_file(source);
  if (!original.data || original.size > UINT32_MAX) return nullptr;
  Document *document = allocate_zeroed(1, sizeof *document);
  *document = (Document){.resolved_path = resolved_path,
                         .original = original,
                         .original_lines = find_line_starts(original.data, original.size),
                         .copy_lines = find_line_starts(original.data, original.size)};
  for (size_t i = 0; i < original.size; i++) {
    arrput(document->text.bytes, original.data[i]);
    arrput(document->text.marks, (ByteMark){.origin = i});
  }
  return document;
}

void document_close(Document *document) {
  arrfree(document->original_lines);
  arrfree(document->after_conditionals);
  arrfree(document->copy_lines);
  marked_free(&document->text);
  free_lexed_text(&document->lexed);
  free_edits(document->edits);
  free(document);
}

static void note_directives(Document *document) {
  for (ptrdiff_t i = 0; i < arrlen(document->lexed.directives); i++) {
    const DirectiveLine *directive = &document->lexed.directives[i];
    if (is_directive(directive, "line") || isdigit((unsigned char)*directive->tokens[1].spelling))
      document->sets_line_numbers = true;
    if (!is_conditional(directive)) continue;
    // A directive's end takes in the white space that follows it.
    unsigned long column = line_and_column_of(document->original_lines, directive->end).column;
    arrput(document->after_conditionals, directive->end - (column - 1));
  }
}

bool document_lex(Document *document, const Pass *pass) {
  if (document->lexed.code[0]) return true;
  if (!lex_text(pass, document->text, &document->lexed)) return false;
  if (!document->is_edited) note_directives(document);
  return true;
}

static bool are_same(const Edit *a, const Edit *b) {
  size_t size = marked_size(a->inserted);
  return a->start == b->start && a->end == b->end && size == marked_size(b->inserted) &&
         (!size || !memcmp(a->inserted.bytes, b->inserted.bytes, size));
}

static bool collide(const Edit *a, const Edit *b) {
  if (a->start == b->start && a->end == b->end) return !are_same(a, b) && !(a->stacks && b->stacks);
  return a->start < b->end && b->start < a->end;
}

static bool any_edit(const Edit *edits, bool (*relation)(const Edit *, const Edit *),
                     const Edit *edit) {
  for (ptrdiff_t i = 0; i < arrlen(edits); i++)
    if (relation(&edits[i], edit)) return true;
  return false;
}

void free_edits(Edit *edits) {
  for (ptrdiff_t i = 0; i < arrlen(edits); i++) marked_free(&edits[i].inserted);
  arrfree(edits);
}

bool document_add_edits(Document *document, Edit *edits) {
  // Both passes, and each instantiation of a template, report the same error.
  bool is_new = false, collides = false;
  for (ptrdiff_t i = 0; i < arrlen(edits); i++) {
    is_new = is_new || !any_edit(document->edits, are_same, &edits[i]);
    collides = collides || any_edit(document->edits, collide, &edits[i]);
  }
  for (ptrdiff_t i = 0; is_new && !collides && i < arrlen(edits); i++) {
    if (!edits[i].stacks && any_edit(document->edits, are_same, &edits[i])) continue;
    arrput(document->edits, edits[i]);
    edits[i].inserted = (MarkedText){};
  }
  free_edits(edits);
  return is_new && !collides;
}

static int by_place(const void *left, const void *right) {
  const Edit *a = left, *b = right;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

MarkedText edited_text(MarkedText text, Edit *edits) {
  if (edits) qsort(edits, arrlen(edits), sizeof *edits, by_place);
  MarkedText result = {};
  size_t done = 0;
  for (ptrdiff_t i = 0; i < arrlen(edits); i++) {
    marked_append_part(&result, text, done, edits[i].start);
    marked_append_part(&result, edits[i].inserted, 0, marked_size(edits[i].inserted));
    done = edits[i].end;
  }
  marked_append_part(&result, text, done, marked_size(text));
  return result;
}

bool document_apply_edits(Document *document) {
  if (!document->edits) return false;
  // What follows an edit has moved, unless that is in a directive, which must stay one line.
  for (const Edit *edit = document->edits; edit <= &arrlast(document->edits); edit++)
    if (edit->inserted.marks->is_anchor && edit->end < marked_size(document->text))
      document->text.marks[edit->end].is_anchor = true;
  MarkedText result = edited_text(document->text, document->edits);
  marked_free(&document->text);
  free_lexed_text(&document->lexed);
  free_edits(document->edits);
  document->text = result;
  document->edits = nullptr;
  return document->is_edited = true;
}
