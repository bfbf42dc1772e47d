// The text of a source file, the edits that wait to be made to it, and ways to move about in it.
#pragma once

#include "interp/base/text.h"

typedef struct Edit Edit;

typedef struct Document {
  const char *path;
  const char *text;
  Edit *edits; // stb_ds array
} Document;

// Null if there is no such place.
const char *document_place(const Document *document, unsigned long line, unsigned long column);

// The same edit is made once, however often it is asked for.
void document_edit(Document *document, const char *place, size_t removed, const char *inserted);

// Overwrites with spaces, and keeps the ends of lines.
void document_blank(Document *document, const char *start, const char *end);

// Returns the edited text, or null if there was no edit.
const char *document_finish(Document *document);

bool is_name_character(char character);
const char *skip_space(const char *next);
const char *end_of_name(const char *next);
const char *end_of_declaration(const char *next, bool in_macro);

// These look back from `place`.
const char *follows(const Document *document, const char *place, const char *word); // past spaces
const char *enclosing_directive(const Document *document, const char *place); // its #, or null
const char *start_of_declaration(const Document *document, const char *place);
const char *start_of_qualifier(const Document *document, const char *name); // the A<T>:: of A<T>::f
const char *start_of_object(const Document *document, const char *member);  // the a[i]. of a[i].b
// The last time that the word stands earlier in the same declaration, or null.
const char *specifier_before(const Document *document, const char *place, const char *word);
