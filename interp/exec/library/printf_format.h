// The formatting of device printf, apart from where its arguments are kept.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A GPU prints the directives beyond this many arguments as they stand.
enum { PRINTF_MAX_ARGUMENTS = 32 };

// The arguments lie one after another, each aligned to its size. A failed read ends the formatting.
typedef struct PrintfSource {
  bool (*argument)(void *context, size_t offset, size_t size, uint64_t *value);
  // At most `limit` bytes of a string, for the caller to free. Null on failure.
  char *(*string)(void *context, uint64_t address, size_t limit);
  void *context;
} PrintfSource;

typedef enum PrintfOutcome { PRINTF_DONE, PRINTF_UNREADABLE, PRINTF_TOO_LONG } PrintfOutcome;

// Appends at most `room` bytes to the stb_ds array *output, and counts the arguments that it used.
PrintfOutcome printf_format(const char *format, PrintfSource source, size_t room, char **output,
                            unsigned *argument_count);

// Whether a directive has a size that C knows and CUDA does not list, as in %zu.
bool printf_has_unlisted_size(const char *format);
