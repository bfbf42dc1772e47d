// Strings and runs of bytes.
#include "interp/base/text.h"

#include "interp/base/containers.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void **kept;
static pthread_mutex_t kept_lock = PTHREAD_MUTEX_INITIALIZER;

void *keep(void *memory) {
  pthread_mutex_lock(&kept_lock);
  arrput(kept, memory);
  pthread_mutex_unlock(&kept_lock);
  return memory;
}

void release_kept(void) {
  while (arrlen(kept)) free(arrpop(kept));
}

char *copy_string(const char *text, size_t length) {
  char *copy = allocate_zeroed(length + 1, 1);
  if (length) memcpy(copy, text, length);
  return copy;
}

static char *format_list(const char *format, va_list arguments) {
  char *result;
  return require_memory(vasprintf(&result, format, arguments) < 0 ? nullptr : result);
}

char *format_string(const char *format, ...) {
  va_list arguments;
  va_start(arguments);
  char *result = format_list(format, arguments);
  va_end(arguments);
  return result;
}

Bytes keep_bytes(const void *data, size_t size) {
  return (Bytes){keep(copy_string(data, size)), size};
}

const char *text(const char *format, ...) {
  va_list arguments;
  va_start(arguments);
  const char *result = keep(format_list(format, arguments));
  va_end(arguments);
  return result;
}

const char *intern_string(const char *text) {
  static struct {
    const char *key;
    bool value;
  } *strings;
  pthread_mutex_lock(&kept_lock);
  if (!strings) sh_new_arena(strings);
  if (shgeti(strings, text) < 0) shput(strings, text, true);
  const char *copy = shgetp(strings, text)->key;
  pthread_mutex_unlock(&kept_lock);
  return copy;
}

bool fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments);
  char *message = format_list(format, arguments);
  fprintf(stderr, "%s: error: %s\n", program_invocation_short_name, message);
  free(message);
  va_end(arguments);
  return false;
}

bool starts_with(const char *string, const char *prefix) {
  return !strncmp(string, prefix, strlen(prefix));
}

bool ends_with(const char *string, const char *suffix) {
  size_t length = strlen(string), suffix_length = strlen(suffix);
  return length >= suffix_length && !strcmp(string + length - suffix_length, suffix);
}
