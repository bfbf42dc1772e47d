// Fuzzes device printf's formats. The input is a format, a zero byte, and the arguments' bytes.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/library/printf_format.h"

enum { ROOM = 4096 };

typedef struct Arguments {
  const uint8_t *bytes;
  size_t size;
} Arguments;

static bool read_argument(void *context, size_t offset, size_t size, uint64_t *value) {
  const Arguments *arguments = context;
  if (offset % size) abort();
  *value = offset * 0x0123456789abcdefU >> (64 - 8 * size);
  if (offset + size <= arguments->size) memcpy(value, arguments->bytes + offset, size);
  return true;
}

static char *read_string([[maybe_unused]] void *context, uint64_t address, size_t limit) {
  static const char TEXT[] = "a %s string";
  return address == 1 ? nullptr : copy_string(TEXT, strnlen(TEXT, limit));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *format = copy_string((const char *)data, size), *output = nullptr;
  size_t length = strlen(format), used = length < size ? length + 1 : size;
  Arguments arguments = {data + used, size - used};
  unsigned count;
  PrintfOutcome outcome = printf_format(
      format, (PrintfSource){read_argument, read_string, &arguments}, ROOM, &output, &count);
  // The last directive may take a width and a precision as well.
  if (arrlenu(output) > ROOM || count > PRINTF_MAX_ARGUMENTS + 2) abort();
  if (outcome == PRINTF_DONE && !strchr(format, '%') && arrlenu(output) != length) abort();
  arrfree(output);
  free(format);
  return 0;
}
