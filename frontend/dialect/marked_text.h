// Text in which each byte knows where it came from, so that edits can be made on top of edits.
#pragma once

#include "frontend/dialect/diagnostics.h"

#include <stddef.h>
#include <stdint.h>

// Who reads a byte. Both passes get the same edits, but a macro may stand for other tokens in each,
// and is then written out as `__CUSIM_ON_DEVICE(tokens) __CUSIM_ON_HOST(other tokens)`.
typedef enum Audience : uint8_t {
  FOR_BOTH_PASSES,
  FOR_DEVICE_PASS,
  FOR_HOST_PASS,
  FOR_PREPROCESSOR, // text that expands to nothing
  FOR_READER,       // only in the diff: the two names above, and their parentheses
} Audience;

typedef struct ByteMark {
  const char *form;     // the form whose repair inserted the byte; null for the user's own text
  uint32_t origin;      // the offset in the user's file that the byte stands for
  uint32_t last_repair; // a hash of the latest repair of the token that starts here
  Audience audience;
  bool is_expansion; // of a macro that was written out
  bool is_anchor;    // the copy for clang may break the line here, to get back to the origin
} ByteMark;

// Both are stb_ds arrays, of the same length.
typedef struct MarkedText {
  char *bytes;
  ByteMark *marks;
} MarkedText;

size_t marked_size(MarkedText text);
void marked_free(MarkedText *text);

// Each byte gets the mark, but only the first can be an anchor.
void marked_append(MarkedText *text, const char *string, ByteMark mark);
void marked_append_part(MarkedText *text, MarkedText other, size_t start, size_t end);

// Opens and closes the part that one pass reads. The mark's audience says which.
void marked_open_pass(MarkedText *text, ByteMark mark);
void marked_close_pass(MarkedText *text, ByteMark mark);

Audience audience_of_pass(bool device);

// Whether the byte at this offset is the last of a line. As for clang, that ends in LF, CR or CRLF.
bool ends_line(const char *bytes, size_t size, size_t offset);

// The offset at which each line starts, as an stb_ds array.
size_t *find_line_starts(const char *bytes, size_t size);
LineAndColumn line_and_column_of(const size_t *line_starts, size_t offset);
size_t offset_of(const size_t *line_starts, LineAndColumn at); // SIZE_MAX if there is no such line
