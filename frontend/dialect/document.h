// A file that is being repaired: the user's text, the text with the edits of the rounds so far, and
// the edits of this round.
#pragma once

#include "frontend/dialect/tokens.h"

typedef struct Edit {
  size_t start, end; // what it replaces
  MarkedText inserted;
  bool stacks; // its order among the insertions at one place does not matter, as for a `)`
  bool writes_out_macro; // macros.c fills in the text at the end of the round
} Edit;

typedef struct Document {
  const char *resolved_path;
  Words paths; // each way in which clang has named it
  Bytes original;
  size_t *original_lines; // where each starts. All the lists here are stb_ds arrays.
  // From the original's directives.
  size_t *after_conditionals; // where the line after each #if, #else and #endif starts
  bool sets_line_numbers;     // with #line

  MarkedText text;
  bool is_edited;
  LexedText lexed; // of the text, once document_lex has been called
  Edit *edits;

  // For each line of the copy that clang has read: the offset in the text of its first column.
  size_t *copy_lines;
} Document;

// The text comes from `source`, which is the file or a copy of it. Null if that cannot be read.
Document *document_open(const char *resolved_path, const char *source);
void document_close(Document *document);

bool document_lex(Document *document, const Pass *pass);

// Takes over an stb_ds array of edits that belong together, and keeps all or none. It keeps none if
// one collides with an earlier edit of this round: clang will then report that error again.
bool document_add_edits(Document *document, Edit *edits);
void free_edits(Edit *edits);

// The text with these edits made. They are sorted on the way.
MarkedText edited_text(MarkedText text, Edit *edits);

// Makes the edits of this round. Returns false if there were none.
bool document_apply_edits(Document *document);

// copy.c: writes a version of the document's text for one pass to read, and sets *lines as
// `copy_lines` needs it, unless that is null. Returns the path, or null after printing why not.
const char *write_copy(const Document *document, MarkedText text, const Pass *pass, size_t **lines);

// copy.c: writes the file that makes clang read each copy in place of the path beside it.
const char *write_overlay(const Pass *pass, Words paths, Words copies);

// diff.c
const char *document_diff(const Document *document);
