// Names and source text as JSON strings, whatever their encoding.
#include "interp/report/json_text.h"

#include "interp/base/containers.h"

json_t *text_json(const char *text) {
  if (!text) return json_null();
  json_t *string = json_string(text);
  if (string) return string;
  char *converted = allocate_zeroed(strlen(text) * 2 + 1, 1);
  char *to = converted;
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    if (*at >= 0x80) *to++ = (char)(0xc0 | *at >> 6);
    *to++ = (char)(*at >= 0x80 ? *at & 0xbf : *at);
  }
  string = json_string(converted);
  free(converted);
  return string;
}
