// Names and source text as JSON strings, whatever their encoding.
#pragma once

#include <jansson.h>

// JSON is UTF-8; other text is taken for Latin-1. Null gives JSON's null.
json_t *text_json(const char *text);
