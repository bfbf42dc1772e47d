// The messages of the Debug Adapter Protocol: JSON objects, each after a header with its length.
#pragma once

#include <jansson.h>
#include <stddef.h>

// A zeroed one is ready for use.
typedef struct DapReader {
  char *pending;       // stb_ds array
  const char *failure; // once it is set, no more can be read
} DapReader;

void dap_reader_add(DapReader *reader, const void *bytes, size_t size);
// Adds what one read() gives. False at the end of the input.
bool dap_reader_fill(DapReader *reader, int descriptor);
// The next whole message, or null. One that is no JSON object comes as an empty object.
json_t *dap_reader_take(DapReader *reader);
void dap_reader_free(DapReader *reader);

// Takes over the message. False if no one is reading.
bool dap_write(int descriptor, json_t *message);

// These take over the body, which may be null. The sender adds "seq".
json_t *dap_event(const char *name, json_t *body);
json_t *dap_response(const json_t *request, json_t *body);
json_t *dap_refusal(const json_t *request, const char *message);
json_t *dap_output(const char *category, const char *text);

// Of an object, which may be null. What is absent, or of another type, is "" or 0.
const char *dap_string(const json_t *object, const char *key);
json_int_t dap_number(const json_t *object, const char *key);
