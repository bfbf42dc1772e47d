// The text of a source file, the edits that wait to be made to it, and ways to move about in it.
// This is no parser: clang has said what stands at a place, and checks the result.
#include "frontend/dialect/document.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <ctype.h>
#include <string.h>

struct Edit {
  size_t offset, removed;
  const char *inserted;
};

const char *document_place(const Document *document, unsigned long line, unsigned long column) {
  const char *next = document->text;
  for (; line > 1 && *(next += strcspn(next, "\r\n")); line--)
    next += starts_with(next, "\r\n") ? 2 : 1;
  return column <= strcspn(next, "\r\n") ? next + column - 1 : nullptr;
}

void document_edit(Document *document, const char *place, size_t removed, const char *inserted) {
  Edit change = {place - document->text, removed, inserted};
  // The latest in the text come first, so that making one moves none of the rest.
  ptrdiff_t index = 0;
  for (; index < arrlen(document->edits) && document->edits[index].offset >= change.offset; index++)
    if (document->edits[index].offset == change.offset &&
        !strcmp(document->edits[index].inserted, inserted))
      return;
  arrins(document->edits, (size_t)index, change);
}

void document_blank(Document *document, const char *start, const char *end) {
  char *blanks = keep_bytes(start, end - start).data;
  for (char *next = blanks; *next; next++)
    if (!strchr("\r\n\\", *next)) *next = ' ';
  document_edit(document, start, end - start, blanks);
}

const char *document_finish(Document *document) {
  if (!document->edits) return nullptr;
  char *edited = format_string("%s", document->text);
  for (const Edit *change = document->edits; change < document->edits + arrlen(document->edits);
       change++) {
    char *before = edited;
    edited = format_string("%.*s%s%s", (int)change->offset, before, change->inserted,
                           before + strnlen(before, change->offset + change->removed));
    free(before);
  }
  arrfree(document->edits);
  return keep(edited);
}

bool is_name_character(char character) {
  return isalnum((unsigned char)character) || character == '_' || character == '$' ||
         !isascii(character);
}

const char *skip_space(const char *next) { return next + strspn(next, " \t\r\n\\"); }

const char *end_of_name(const char *next) {
  while (is_name_character(*next)) next++;
  return next;
}

const char *end_of_declaration(const char *next, bool in_macro) {
  for (; *next && *next != ';'; next++) {
    if (*next == '\\')
      next += starts_with(next + 1, "\r\n") ? 2 : next[1] != 0;
    else if (in_macro && (*next == '\r' || *next == '\n' || starts_with(next, "//")))
      break;
  }
  return next;
}

const char *follows(const Document *document, const char *place, const char *word) {
  while (place > document->text && isspace((unsigned char)place[-1])) place--;
  size_t length = strlen(word);
  return (size_t)(place - document->text) >= length && starts_with(place - length, word)
             ? place - length
             : nullptr;
}

const char *enclosing_directive(const Document *document, const char *place) {
  const char *start = document->text;
  for (; place > start; place--) {
    if (place[-1] != '\n' && (place[-1] != '\r' || *place == '\n')) continue;
    const char *end = place - 1 > start && starts_with(place - 2, "\r\n") ? place - 2 : place - 1;
    if (end == start || end[-1] != '\\') break;
  }
  place += strspn(place, " \t");
  return *place == '#' ? place : nullptr;
}

const char *start_of_declaration(const Document *document, const char *place) {
  const char *floor = enclosing_directive(document, place) ?: document->text;
  while (place > floor && !strchr(";{}", place[-1])) place--;
  return place;
}

const char *start_of_qualifier(const Document *document, const char *name) {
  for (int depth = 0; name > document->text; name--) {
    depth += (name[-1] == '>') - (name[-1] == '<');
    if (!depth && !is_name_character(name[-1]) && !strchr(":~<", name[-1])) break;
  }
  return name;
}

const char *start_of_object(const Document *document, const char *member) {
  for (int depth = 0; member > document->text; member--) {
    char last = member[-1];
    if (last == ')' || last == ']')
      depth++;
    else if (depth)
      depth -= last == '(' || last == '[';
    else if (member - 1 > document->text &&
             (starts_with(member - 2, "->") || starts_with(member - 2, "::")))
      member--;
    else if (!is_name_character(last) && last != '.')
      break;
  }
  return member;
}

const char *specifier_before(const Document *document, const char *place, const char *word) {
  const char *found = nullptr;
  for (const char *next = start_of_declaration(document, place); next < place;) {
    const char *end = end_of_name(next);
    if (starts_with(next, "//"))
      end = next + strcspn(next, "\r\n");
    else if (starts_with(next, "/*"))
      end = strstr(next, "*/") ?: place;
    else if (starts_with(next, word) && end == next + strlen(word))
      found = next;
    next = end > next ? end : next + 1;
  }
  return found;
}
