// Splitting a command line into words, and reading numbers from them.
#include "interp/base/words.h"

#include "interp/base/containers.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

// wordexp() would also expand the globs and dollar signs that kernel names and paths may hold.
bool split_shell_words(const char *text, char ***words) {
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
    arrput(*words, copy_string(word, length));
  }
  free(word);
  return !quote;
}

bool parse_bounded(const char *text, uint64_t least, uint64_t most, uint64_t *value) {
  if (!isdigit((unsigned char)*text)) return false;
  char *end;
  errno = 0;
  *value = strtoull(text, &end, text[0] == '0' && text[1] == 'x' ? 16 : 10);
  return !errno && !*end && *value >= least && *value <= most;
}

bool parse_unsigned(const char *text, unsigned least, unsigned most, unsigned *value) {
  uint64_t wide;
  if (!parse_bounded(text, least, most, &wide)) return false;
  *value = wide;
  return true;
}

bool parse_dim3(const char *text, uint32_t least, Dim3 *value) {
  *value = (Dim3){least, least, least};
  uint32_t *parts[] = {&value->x, &value->y, &value->z};
  char *copy = format_string("%s", text), *rest = copy;
  bool valid = true;
  for (size_t i = 0; rest && valid; i++)
    valid = i < COUNT_OF(parts) && parse_unsigned(strsep(&rest, ","), least, UINT32_MAX, parts[i]);
  free(copy);
  return valid;
}
