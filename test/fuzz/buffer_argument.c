// Fuzzes the text of --arg. What is printed of a buffer must read back as the same numbers.
#include "frontend/kernel/generate.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <inttypes.h>

enum { SIZE_LIMIT = 512 };

static char *printed_as_list(const Buffer *buffer) {
  char *text;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  fprintf(file, "%s[%" PRIu64 "]=", buffer->type->name, buffer->count);
  buffer_print(buffer, file);
  fclose(file);
  text[size - 1] = 0;
  for (char *at = text; (at = strpbrk(at, " \n"));) *at = ',';
  return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = copy_string((const char *)data, size);
  Buffer first, second;
  char *error = buffer_generate(text, size, SIZE_LIMIT, &first);
  if (!error && first.count) {
    char *list = printed_as_list(&first);
    error = buffer_generate(list, 0, SIZE_LIMIT, &second);
    if (error) abort();
    char *again = printed_as_list(&second);
    if (strcmp(list, again) != 0) abort();
    free(again);
    free(list);
    free(second.bytes);
  }
  free(first.bytes);
  free(error);
  free(text);
  return 0;
}
