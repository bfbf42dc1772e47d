// Reads suppression files and matches findings against them. docs/reports.md has the format.
#include "interp/report/suppress.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20 };

static const char SPACES[] = " \t\r";

static void suppression_free(Suppression *rule) {
  free(rule->kind);
  free(rule->kernel);
  free(rule->file);
}

// Cuts the next word from *line and removes its quotes. Null at a comment or the end.
static char *next_word(char **line, bool *quoted) {
  char *word = *line + strspn(*line, SPACES);
  if (!*word || *word == '#') return nullptr;
  char *from = word;
  char *to = word;
  for (; *from && (*quoted || !strchr(SPACES, *from)); from++) {
    if (*from == '"')
      *quoted = !*quoted;
    else
      *to++ = *from;
  }
  *line = *from ? from + 1 : from;
  *to = 0;
  return word;
}

static char *check_kind(const char *pattern) {
  for (FindingKind kind = 0; finding_is_fault(kind); kind++)
    if (fnmatch(pattern, FINDING_KINDS[kind].spelling, 0) == 0) return nullptr;
  return format_string("'%s' is no kind of finding that can be suppressed", pattern);
}

// Takes ":LINE" or ":FIRST-LAST" from the end of the rule's file.
static char *split_lines(Suppression *rule) {
  char *colon = strrchr(rule->file, ':');
  if (!colon) return nullptr;
  char *end = nullptr;
  unsigned long long first = strtoull(colon + 1, &end, 10);
  unsigned long long last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
  if (*end || !first || first > last || last > UINT32_MAX || colon == rule->file)
    return format_string("'%s' is not FILE, FILE:LINE or FILE:FIRST-LAST", rule->file);
  *colon = 0;
  rule->first_line = (uint32_t)first;
  rule->last_line = (uint32_t)last;
  return nullptr;
}

static char *parse_part(Suppression *rule, char *word) {
  const char *key = strchr(word, '=') ? strsep(&word, "=") : "kind";
  if (strcmp(key, "version") == 0) {
    if (strcmp(word, "1") == 0) return nullptr;
    return format_string("this cusim reads version 1 of the format, not '%s'", word);
  }
  char **part = nullptr;
  if (strcmp(key, "kind") == 0) part = &rule->kind;
  if (strcmp(key, "kernel") == 0) part = &rule->kernel;
  if (strcmp(key, "at") == 0) part = &rule->file;
  if (!part) return format_string("expected kind=, kernel= or at=, not '%s='", key);
  if (*part) return format_string("a rule takes one %s; write a line for each", key);
  if (!*word) return format_string("%s= needs a value", key);
  *part = format_string("%s", word);
  if (part == &rule->kind) return check_kind(word);
  return part == &rule->file ? split_lines(rule) : nullptr;
}

static char *parse_line(Suppression **rules, char *line) {
  Suppression rule = {.last_line = UINT32_MAX};
  char *problem = nullptr;
  bool quoted = false;
  for (char *word; !problem && (word = next_word(&line, &quoted));)
    problem = quoted ? format_string("a quotation mark is not closed") : parse_part(&rule, word);
  if (!problem && (rule.kind || rule.kernel || rule.file))
    arrput(*rules, rule);
  else
    suppression_free(&rule);
  return problem;
}

char *suppressions_parse(Suppression **rules, const char *name, const char *text, size_t size) {
  if (size && memchr(text, 0, size)) return format_string("%s is not UTF-8 text", name);
  char *copy = copy_string(text, size);
  char *rest = copy;
  if (starts_with(rest, BYTE_ORDER_MARK)) rest += strlen(BYTE_ORDER_MARK);
  char *error = nullptr;
  for (unsigned number = 1; rest && !error; number++) {
    bool ends_in_pair = !strncmp(rest + strcspn(rest, "\r\n"), "\r\n", 2);
    char *problem = parse_line(rules, strsep(&rest, "\r\n"));
    if (ends_in_pair) rest++;
    if (problem) error = format_string("%s:%u: %s", name, number, problem);
    free(problem);
  }
  free(copy);
  return error;
}

char *suppressions_load(Suppression **rules, const char *path) {
  FILE *file = fopen(path, "re");
  char *text = allocate_zeroed(MAX_FILE_BYTES + 1, 1);
  size_t size = file ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
  char *error = nullptr;
  if (!file || ferror(file))
    error = format_string("cannot read the suppression file %s: %s", path, strerror(errno));
  else if (size > MAX_FILE_BYTES)
    error = format_string("the suppression file %s is larger than 1 MiB", path);
  else
    error = suppressions_parse(rules, path, text, size);
  if (file) fclose(file);
  free(text);
  return error;
}

// A pattern may name any tail of the path that starts after a slash.
static bool location_matches(const Suppression *rule, SourceLocation location) {
  if (!location.file || location.line < rule->first_line || location.line > rule->last_line)
    return false;
  char *path = source_path(location);
  bool found = fnmatch(rule->file, path, 0) == 0;
  for (const char *slash = path; !found && (slash = strchr(slash, '/')); slash++)
    found = fnmatch(rule->file, slash + 1, 0) == 0;
  free(path);
  return found;
}

bool suppressions_match(const Suppression *rules, const Finding *finding) {
  if (!finding_is_fault(finding->kind)) return false;
  for (size_t i = 0; i < arrlenu(rules); i++) {
    const Suppression *rule = &rules[i];
    if (rule->kind && fnmatch(rule->kind, FINDING_KINDS[finding->kind].spelling, 0) != 0) continue;
    if (rule->kernel && !(finding->kernel && kernel_name_matches(rule->kernel, finding->kernel)))
      continue;
    if (!rule->file || location_matches(rule, finding->location) ||
        location_matches(rule, finding->partner))
      return true;
  }
  return false;
}

void suppressions_free(Suppression *rules) {
  for (size_t i = 0; i < arrlenu(rules); i++) suppression_free(&rules[i]);
  arrfree(rules);
}
