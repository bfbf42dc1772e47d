// Strings, byte runs and word lists that live until the command ends, so that nobody frees them.
// All functions are thread-safe.
#pragma once

#include <stddef.h>

typedef struct Bytes {
  char *data; // followed by a zero byte; null when there is nothing
  size_t size;
} Bytes;

// A zeroed one is empty. `items` is null-terminated once it has any.
typedef struct Words {
  const char **items;
  size_t count, capacity;
} Words;

#define FOR_EACH_WORD(word, words)                                                                 \
  for (const char **next_ = (words).items, *word; next_ && (word = *next_); next_++)

// Takes over memory from malloc.
void *keep(void *memory);
void release_kept(void);

Bytes keep_bytes(const void *data, size_t size);
[[gnu::format(printf, 1, 2)]] const char *text(const char *format, ...);

void words_add_list(Words *words, const char *const *items); // up to a null
#define words_add(words, ...) words_add_list(words, (const char *const[]){__VA_ARGS__, nullptr})
bool words_contain(Words words, const char *word);
Words words_sorted(Words words);                            // and each only once
Words split_at(const char *string, const char *separators); // leaves out empty parts
bool split_quoted(const char *string, Words *words);        // as a shell does; false if malformed
const char *join_quoted(Words words);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
bool is_under_any(const char *path, Words directories);

// Prints "command: error: ..." and returns false.
[[gnu::format(printf, 1, 2)]] bool fail(const char *format, ...);
