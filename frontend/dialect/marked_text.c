// Text in which each byte knows where it came from, and the arithmetic of lines and columns.
#include "frontend/dialect/marked_text.h"

#include "interp/base/containers.h"

#include <string.h>

size_t marked_size(MarkedText text) { return arrlenu(text.bytes); }

void marked_free(MarkedText *text) {
  arrfree(text->bytes);
  arrfree(text->marks);
}

void marked_append(MarkedText *text, const char *string, ByteMark mark) {
  for (; *string; string++, mark.is_anchor = false) {
    arrput(text->bytes, *string);
    arrput(text->marks, mark);
  }
}

void marked_append_part(MarkedText *text, MarkedText other, size_t start, size_t end) {
  for (size_t i = start; i < end; i++) {
    arrput(text->bytes, other.bytes[i]);
    arrput(text->marks, other.marks[i]);
  }
}

void marked_open_pass(MarkedText *text, ByteMark mark) {
  bool device = mark.audience == FOR_DEVICE_PASS;
  mark.audience = FOR_READER;
  marked_append(text, device ? " __CUSIM_ON_DEVICE(" : " __CUSIM_ON_HOST(", mark);
}

void marked_close_pass(MarkedText *text, ByteMark mark) {
  mark.audience = FOR_READER;
  marked_append(text, ")", mark);
}

Audience audience_of_pass(bool device) { return device ? FOR_DEVICE_PASS : FOR_HOST_PASS; }

bool ends_line(const char *bytes, size_t size, size_t offset) {
  return bytes[offset] == '\n' ||
         (bytes[offset] == '\r' && (offset + 1 == size || bytes[offset + 1] != '\n'));
}

size_t *find_line_starts(const char *bytes, size_t size) {
  size_t *starts = nullptr;
  arrput(starts, 0);
  for (size_t i = 0; i < size; i++)
    if (ends_line(bytes, size, i)) arrput(starts, i + 1);
  return starts;
}

LineAndColumn line_and_column_of(const size_t *line_starts, size_t offset) {
  size_t low = 0, high = arrlenu(line_starts);
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(line_starts[middle] <= offset ? &low : &high) = middle;
  }
  return (LineAndColumn){low + 1, offset - line_starts[low] + 1};
}

size_t offset_of(const size_t *line_starts, LineAndColumn at) {
  if (!at.line || at.line > arrlenu(line_starts)) return SIZE_MAX;
  return line_starts[at.line - 1] + at.column - 1;
}
