// Fuzzes nvcc's command line. Quoting the words and splitting them again must give them back.
#include "frontend/clang/flags.h"
#include "interp/base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void check_quoting(Words words) {
  Words again = {};
  if (!split_quoted(join_quoted(words), &again) || again.count != words.count) abort();
  for (size_t i = 0; i < words.count; i++)
    if (strcmp(words.items[i], again.items[i]) != 0) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Words words = {};
  split_quoted(keep_bytes(data, size).data, &words);
  check_quoting(words);
  Flags flags = flags_default();
  for (size_t next = 0; next < words.count;) {
    const char *error = nullptr;
    int taken = flags_parse_one(&flags, words.count - next, words.items + next, size % 2, &error);
    if (!taken || (taken < 0) != (error != nullptr)) abort();
    next += taken < 0 ? 1 : taken;
    if (next > words.count) abort();
  }
  FOR_EACH_WORD (input, flags.inputs)
    if (is_linker_input(input) && flags_language_of(&flags, input)) abort();
  if (flags_architecture(&flags) < 75) abort();
  release_kept();
  return 0;
}
