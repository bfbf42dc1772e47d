// Strings, byte runs and word lists that live until the command ends.
#include "interp/base/text.h"

#include "interp/base/containers.h"
#include "interp/base/words.h"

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

Bytes keep_bytes(const void *data, size_t size) {
  return (Bytes){memcpy(keep(allocate_zeroed(size + 1, 1)), data, size), size};
}

static const char *text_from(const char *format, va_list arguments) {
  char *result;
  if (vasprintf(&result, format, arguments) < 0) abort();
  return keep(result);
}

const char *text(const char *format, ...) {
  va_list arguments;
  va_start(arguments);
  const char *result = text_from(format, arguments);
  va_end(arguments);
  return result;
}

bool fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments);
  fprintf(stderr, "%s: error: %s\n", program_invocation_short_name, text_from(format, arguments));
  va_end(arguments);
  return false;
}

void words_add_list(Words *words, const char *const *items) {
  for (; items && *items; items++) {
    if (words->count + 1 >= words->capacity) {
      words->capacity = (2 * words->capacity) + 16;
      const char **larger = keep(allocate_zeroed(words->capacity, sizeof *larger));
      if (words->count) memcpy(larger, words->items, words->count * sizeof *larger);
      words->items = larger;
    }
    words->items[words->count++] = *items;
  }
}

bool words_contain(Words words, const char *word) {
  FOR_EACH_WORD (candidate, words)
    if (!strcmp(candidate, word)) return true;
  return false;
}

Words split_at(const char *string, const char *separators) {
  Words words = {};
  char *rest = keep_bytes(string, strlen(string)).data;
  for (char *part; (part = strsep(&rest, separators));)
    if (*part) words_add(&words, part);
  return words;
}

bool split_quoted(const char *string, Words *words) {
  char **parts = nullptr;
  bool closed = split_shell_words(string, &parts);
  for (ptrdiff_t i = 0; i < arrlen(parts); i++) words_add(words, keep(parts[i]));
  arrfree(parts);
  return closed;
}

const char *join_quoted(Words words) {
  char *line;
  size_t size;
  FILE *stream = open_memstream(&line, &size);
  const char *separator = "";
  FOR_EACH_WORD (word, words) {
    bool plain = *word && !strpbrk(word, " \t\r\n'\"\\$`*?[]{}()<>|&;#~!");
    fprintf(stream, plain ? "%s" : "%s'", separator);
    for (const char *c = word; *c; c++) fprintf(stream, *c == '\'' ? "'\\'%c" : "%c", *c);
    if (!plain) fputc('\'', stream);
    separator = " ";
  }
  fclose(stream);
  return keep(line);
}

bool starts_with(const char *string, const char *prefix) {
  return !strncmp(string, prefix, strlen(prefix));
}

bool ends_with(const char *string, const char *suffix) {
  size_t length = strlen(string), suffix_length = strlen(suffix);
  return length >= suffix_length && !strcmp(string + length - suffix_length, suffix);
}

bool is_under_any(const char *path, Words directories) {
  FOR_EACH_WORD (directory, directories)
    if (starts_with(path, directory) && path[strlen(directory)] == '/') return true;
  return false;
}

static int compare_words(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

Words words_sorted(Words words) {
  Words all = {}, sorted = {};
  words_add_list(&all, words.items);
  if (all.count) qsort(all.items, all.count, sizeof *all.items, compare_words);
  FOR_EACH_WORD (word, all)
    if (!sorted.count || strcmp(word, sorted.items[sorted.count - 1]) != 0)
      words_add(&sorted, word);
  return sorted;
}
