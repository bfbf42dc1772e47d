// Strings and runs of bytes. All functions are thread-safe, and none returns null.
#pragma once

#include <stddef.h>

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

typedef struct Bytes {
  char *data; // followed by a zero byte; null when there is nothing
  size_t size;
} Bytes;

// The caller frees what these return.
char *copy_string(const char *text, size_t length);
[[gnu::format(printf, 1, 2)]] char *format_string(const char *format, ...);

// What these return is kept until the process ends, so nobody frees it. That suits a command, and
// what the runtime makes once. It does not suit what the runtime makes for each call.
void *keep(void *memory); // takes over memory from malloc
Bytes keep_bytes(const void *data, size_t size);
[[gnu::format(printf, 1, 2)]] const char *text(const char *format, ...);
const char *intern_string(const char *text); // equal strings give the same pointer

// Frees all that is kept but the interned strings, for a fuzzer between its inputs.
void release_kept(void);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);

// Prints "command: error: ..." and returns false.
[[gnu::format(printf, 1, 2)]] bool fail(const char *format, ...);
