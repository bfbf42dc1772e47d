// Lists of strings, such as command lines. Their memory is kept (see text.h), so nobody frees them.
#pragma once

#include "interp/base/text.h"

// A zeroed one is empty. `items` is null-terminated once it has any.
typedef struct Words {
  const char **items;
  size_t count, capacity;
} Words;

#define FOR_EACH_WORD(word, words)                                                                 \
  for (const char **next_ = (words).items, *word; next_ && (word = *next_); next_++)

void words_add_list(Words *words, const char *const *items); // up to a null
#define words_add(words, ...) words_add_list(words, (const char *const[]){__VA_ARGS__, nullptr})
bool words_contain(Words words, const char *word);
Words words_sorted(Words words);                            // and each only once
Words split_at(const char *string, const char *separators); // leaves out empty parts
bool is_under_any(const char *path, Words directories);

// Splits at white space, with a shell's quotes and backslashes but none of its expansions, and adds
// the parts to *words. False when a quote is never closed.
bool split_quoted(const char *text, Words *words);
const char *join_quoted(Words words);
