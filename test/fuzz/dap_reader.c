// Any bytes give the same messages of the Debug Adapter Protocol however they are cut into reads,
// and each of those can be answered.
#include "interp/debugger/front/dap_message.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

// Ends with whether the reader has failed.
static json_t *read_in_pieces(const uint8_t *data, size_t size, size_t piece) {
  DapReader reader = {};
  json_t *messages = json_array();
  for (size_t at = 0; at < size; at += piece) {
    dap_reader_add(&reader, data + at, MIN(piece, size - at));
    for (json_t *message; (message = dap_reader_take(&reader));) {
      json_t *answer = dap_refusal(message, dap_string(message, "command"));
      if (!json_is_object(message) || !json_is_false(json_object_get(answer, "success"))) abort();
      json_decref(answer);
      json_array_append_new(messages, message);
    }
  }
  json_array_append_new(messages, json_boolean(reader.failure));
  dap_reader_free(&reader);
  return messages;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  json_t *whole = read_in_pieces(data, size, size), *cut = read_in_pieces(data, size, 1 + size % 7);
  if (!json_equal(whole, cut)) abort();
  json_decref(whole);
  json_decref(cut);
  return 0;
}
