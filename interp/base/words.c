// Lists of strings, and their form on a shell's command line.
#include "interp/base/words.h"

#include "interp/base/containers.h"

#include <stdio.h>
#include <string.h>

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

// wordexp() would also expand the globs and dollar signs that kernel names and paths may hold.
bool split_quoted(const char *text, Words *words) {
  char *word = allocate_zeroed(strlen(text) + 1, 1);
  char quote = 0;
  while (*(text += strspn(text, " \t\r\n"))) {
    if (text[0] == '\\' && text[1] == '\n') {
      text += 2;
      continue;
    }
    size_t length = 0;
    for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
      if (*text == quote)
        quote = 0;
      else if (!quote && (*text == '"' || *text == '\''))
        quote = *text;
      else if (*text == '\\' && text[1] == '\n' && quote != '\'')
        text++;
      else if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
        word[length++] = *++text;
      else
        word[length++] = *text;
    }
    words_add(words, keep_bytes(word, length).data);
  }
  free(word);
  return !quote;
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
