// Reads NVRTC's options. One is -short or --long, with its value after an equals sign or as the
// next word. That of -D, -U and -I may also come straight after the letter, or after blanks.
#include "runtime/libraries/nvrtc/nvrtc.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <fnmatch.h>
#include <string.h>

typedef struct Option {
  enum { FOR_JOB, WITHOUT_EFFECT, REFUSED } fate;
  const char *name, *long_name, *values;
} Option;

static const Option OPTIONS[] = {
#define OPTION(...) {FOR_JOB, __VA_ARGS__},
#define HARMLESS(...) {WITHOUT_EFFECT, __VA_ARGS__},
#define UNSUPPORTED(...) {REFUSED, __VA_ARGS__},
#include "runtime/libraries/nvrtc/options.def"
};

static const char BLANKS[] = " \t\r\n";

// The caller frees it.
static char *trimmed(const char *word) {
  word = word ? word + strspn(word, BLANKS) : "";
  size_t length = strlen(word);
  while (length && strchr(BLANKS, word[length - 1])) length--;
  return copy_string(word, length);
}

// Sets *value if the word holds that too.
static const Option *find_option(const char *word, const char **value) {
  if (*word != '-') return nullptr;
  bool is_long = word[1] == '-';
  const char *name = word + 1 + is_long;
  size_t length = !is_long && *name && strchr("DUI", *name) ? 1 : strcspn(name, "=");
  *value = name[length] ? name + length + (name[length] == '=') : nullptr;
  for (const Option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
    const char *spelling = is_long ? option->long_name : option->name;
    if (strlen(spelling) == length && !strncmp(spelling, name, length)) return option;
  }
  return nullptr;
}

// What is wrong, in words that follow the option's name; or null.
static const char *objection(const Option *option, const char *value) {
  if (option->fate == REFUSED) return "is one that cusim lacks [unsupported]";
  if (!option->values) return value ? "takes no value" : nullptr;
  if (!value) return "needs a value";
  return fnmatch(option->values, value, FNM_EXTMATCH) ? "has an invalid value" : nullptr;
}

static char *add_option(NvrtcOptions *options, const Option *option, const char *value) {
  const char *wrong = objection(option, value);
  if (wrong)
    return format_string("nvrtc: error: the option --%s (-%s) %s%s%s\n", option->long_name,
                         option->name, wrong, value ? ": " : "", value ?: "");
  if (value && !strcmp(option->name, "arch")) options->is_for_chip = starts_with(value, "sm_");
  options->is_link_time |= !strcmp(option->name, "dlto");
  if (option->fate == FOR_JOB)
    arrput(options->words,
           format_string("--%s%s%s", option->long_name, value ? "=" : "", value ?: ""));
  return nullptr;
}

char *nvrtc_read_options(int count, const char *const *given, NvrtcOptions *options) {
  *options = (NvrtcOptions){};
  char *error = nullptr;
  for (int i = 0; !error && i < count; i++) {
    char *word = trimmed(given[i]);
    const char *rest;
    const Option *option = find_option(word, &rest);
    if (option && option->values && !rest && i + 1 < count) rest = given[++i];
    char *value = option && rest ? trimmed(rest) : nullptr;
    error = option ? add_option(options, option, value)
                   : format_string("nvrtc: error: unrecognized option %s found\n", word);
    free(value);
    free(word);
  }
  return error;
}

void nvrtc_free_options(NvrtcOptions *options) {
  for (ptrdiff_t i = 0; i < arrlen(options->words); i++) free(options->words[i]);
  arrfree(options->words);
}
