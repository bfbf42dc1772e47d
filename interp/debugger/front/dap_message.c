// Reads, makes and writes the messages of the Debug Adapter Protocol.
#include "interp/debugger/front/dap_message.h"

#include "interp/base/containers.h"
#include "interp/base/numbers.h"
#include "interp/base/text.h"
#include "interp/report/json_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_HEADER_BYTES = 1024, MOST_BODY_BYTES = 16 << 20 };

void dap_reader_add(DapReader *reader, const void *bytes, size_t size) {
  if (size && !reader->failure) memcpy(arraddnptr(reader->pending, size), bytes, size);
}

bool dap_reader_fill(DapReader *reader, int descriptor) {
  char bytes[1 << 14];
  ssize_t count = read(descriptor, bytes, sizeof bytes);
  if (count > 0) dap_reader_add(reader, bytes, (size_t)count);
  return count > 0 || (count < 0 && errno == EINTR);
}

static bool read_length(const char *header, size_t size, uint64_t *length) {
  static const char FIELD[] = "Content-Length:";
  char *copy = copy_string(header, size), *number = strcasestr(copy, FIELD);
  if (number) {
    number += strlen(FIELD);
    number += strspn(number, " \t");
    number[strcspn(number, " \t\r")] = 0;
  }
  bool is_valid = number && parse_bounded(number, 0, MOST_BODY_BYTES, length);
  free(copy);
  return is_valid;
}

json_t *dap_reader_take(DapReader *reader) {
  static const char HEADER_END[] = "\r\n\r\n";
  size_t size = arrlenu(reader->pending);
  if (!size || reader->failure) return nullptr;
  const char *end =
      memmem(reader->pending, MIN(size, MOST_HEADER_BYTES), HEADER_END, strlen(HEADER_END));
  uint64_t length = 0;
  if (end ? !read_length(reader->pending, (size_t)(end - reader->pending), &length)
          : size >= MOST_HEADER_BYTES)
    reader->failure = "a message has no header with a Content-Length of at most 16 MiB";
  size_t start = end ? (size_t)(end - reader->pending) + strlen(HEADER_END) : 0;
  if (!end || reader->failure || size - start < length) return nullptr;
  json_t *message = json_loadb(reader->pending + start, length, 0, nullptr);
  arrdeln(reader->pending, 0, start + length);
  if (json_is_object(message)) return message;
  json_decref(message);
  return json_object();
}

void dap_reader_free(DapReader *reader) { arrfree(reader->pending); }

bool dap_write(int descriptor, json_t *message) {
  char *text = json_dumps(message, JSON_COMPACT);
  bool written =
      text && dprintf(descriptor, "Content-Length: %zu\r\n\r\n%s", strlen(text), text) > 0;
  free(text);
  json_decref(message);
  return written;
}

const char *dap_string(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key)) ?: "";
}

json_int_t dap_number(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

json_t *dap_event(const char *name, json_t *body) {
  return json_pack("{ss ss so}", "type", "event", "event", name, "body", body ?: json_object());
}

json_t *dap_response(const json_t *request, json_t *body) {
  return json_pack("{ss sI ss sb so}", "type", "response", "request_seq",
                   dap_number(request, "seq"), "command", dap_string(request, "command"), "success",
                   true, "body", body ?: json_object());
}

json_t *dap_refusal(const json_t *request, const char *message) {
  json_t *response = dap_response(request, nullptr);
  json_object_set_new(response, "success", json_false());
  json_object_set_new(response, "message", text_json(message));
  return response;
}

json_t *dap_output(const char *category, const char *text) {
  return dap_event("output", json_pack("{ss so}", "category", category, "output", text_json(text)));
}
