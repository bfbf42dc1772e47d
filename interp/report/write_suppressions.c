// Each rule is appended as soon as its finding is known, so a crash loses none, and all the
// processes of a test suite can share the file.
#include "interp/report/write_suppressions.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/text.h"
#include "interp/report/output_path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

// Holds the file's path in the environment of the process that emptied it, and of its descendants.
#define BEGUN_VARIABLE "CUSIM_NEW_SUPPRESSIONS"

static struct {
  char *path; // null if there is none
  struct {
    char *key;
  } *rules; // stb_ds set of those that this process has added or found there
} written;

static bool is_also_read(const Options *options) {
  const char *path = resolved_path(written.path);
  for (size_t i = 0; path && i < arrlenu(options->suppress_files); i++)
    if (!strcmp(path, resolved_path(options->suppress_files[i]) ?: "")) return true;
  return false;
}

static char *failure(void) {
  return format_string("cannot write the suppressions %s: %s", written.path, strerror(errno));
}

char *new_suppressions_begin(const Options *options) {
  if (!options->new_suppressions_file) return nullptr;
  written.path = output_path(options->new_suppressions_file);
  sh_new_strdup(written.rules);
  if (is_also_read(options) || !strcmp(getenv(BEGUN_VARIABLE) ?: "", written.path)) return nullptr;
  setenv(BEGUN_VARIABLE, written.path, true);
  FILE *file = fopen(written.path, "we");
  if (file) fputs("version=1\n", file);
  return file && fclose(file) == 0 ? nullptr : failure();
}

// Writes a shell pattern that matches the text. A character that a rule cannot hold becomes `?`.
static void write_pattern(FILE *out, const char *text) {
  bool needs_quotes = strchr(text, ' ');
  if (needs_quotes) fputc('"', out);
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    if (strchr("*?[\\", *at)) fputc('\\', out);
    fputc(*at < ' ' || *at == '"' ? '?' : *at, out);
  }
  if (needs_quotes) fputc('"', out);
}

// It names the file without its folders, so that it holds in any checkout. The caller frees it.
static char *rule_for(const Finding *finding) {
  char *rule = nullptr;
  size_t size = 0;
  FILE *out = require_memory(open_memstream(&rule, &size));
  fputs(FINDING_KINDS[finding->kind].spelling, out);
  if (finding->location.file && finding->location.line) {
    fputs(" at=", out);
    write_pattern(out, basename(finding->location.file));
    fprintf(out, ":%u", finding->location.line);
  } else if (finding->kernel) {
    fputs(" kernel=", out);
    write_pattern(out, finding->kernel);
  }
  fclose(out);
  return require_memory(rule);
}

// Reads to the end of the file. Also tells whether its last line is unfinished.
static bool holds_rule(FILE *file, const char *rule, bool *lacks_newline) {
  char *line = nullptr;
  size_t capacity = 0;
  bool found = false;
  for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
    const char *rest = starts_with(line, rule) ? line + strlen(rule) : "other";
    found |= *rest == '\n' || starts_with(rest, "  #");
    *lacks_newline = line[length - 1] != '\n';
  }
  free(line);
  return found;
}

static bool append(const char *rule, const char *remark) {
  FILE *file = fopen(written.path, "a+e");
  if (!file) return false;
  flock(fileno(file), LOCK_EX);
  struct stat status;
  bool is_readable = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
  bool lacks_newline = false;
  if (!is_readable || !holds_rule(file, rule, &lacks_newline)) {
    char *comment =
        printable_text(remark ? format_string("  # %s", remark) : format_string("%s", ""));
    fprintf(file, "%s%s%s\n", lacks_newline ? "\n" : "", rule, comment);
    free(comment);
  }
  bool flushed = fflush(file) == 0;
  flock(fileno(file), LOCK_UN); // a child that was forked meanwhile would go on holding it
  return fclose(file) == 0 && flushed;
}

bool new_suppressions_add(const Finding *finding) {
  if (!written.path || !finding_is_fault(finding->kind)) return true;
  char *rule = rule_for(finding);
  bool added = shgeti(written.rules, rule) >= 0 || append(rule, finding->message);
  if (!added) fprintf(stderr, "cusim: error: %s\n", (char *)keep(failure()));
  shputs(written.rules, (typeof(*written.rules)){rule});
  free(rule);
  return added;
}
