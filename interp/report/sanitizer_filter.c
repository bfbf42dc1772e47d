// Matches findings against the words that the stand-in for compute-sanitizer has passed on.
#include "interp/report/sanitizer_filter.h"

#include "interp/base/containers.h"
#include "interp/base/words.h"

#include <pthread.h>
#include <regex.h>

static Words patterns, kinds;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  const char *key;
  bool value;
} *chosen; // stb_ds map, by readable name

bool sanitizer_filter_start(void) {
  const char *given = getenv(SANITIZER_FILTER_VARIABLE);
  Words words = {};
  split_quoted(given ?: "", &words);
  FOR_EACH_WORD (word, words) words_add(*word == '!' ? &kinds : &patterns, word + (*word == '!'));
  return given;
}

static bool matches(const char *pattern, const char *name) {
  regex_t expression;
  if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB)) return false;
  bool found = !regexec(&expression, name, 0, nullptr, 0);
  regfree(&expression);
  return found;
}

static bool is_chosen(const char *linkage_name) {
  bool has_choice = false, is_named = false;
  FOR_EACH_WORD (pattern, patterns) {
    bool found = matches(pattern + 1, linkage_name);
    if (*pattern == '-' && found) return false;
    has_choice |= *pattern == '+';
    is_named |= found;
  }
  return is_named || !has_choice;
}

void sanitizer_filter_learn(const char *name, const char *linkage_name) {
  if (!patterns.count) return;
  pthread_mutex_lock(&lock);
  bool choice = shget(chosen, name) || is_chosen(linkage_name);
  shput(chosen, name, choice);
  pthread_mutex_unlock(&lock);
}

bool sanitizer_filter_leaves_out(const Finding *finding) {
  const char *name = finding->kernel;
  if (!finding_is_fault(finding->kind)) return false;
  if (words_contain(kinds, FINDING_KINDS[finding->kind].spelling)) return true;
  if (!patterns.count || !name) return false;
  pthread_mutex_lock(&lock);
  // A call of a host library, such as cuBLAS, has only the one name.
  bool choice = shgeti(chosen, name) >= 0 ? shget(chosen, name) : is_chosen(name);
  pthread_mutex_unlock(&lock);
  return !choice;
}
