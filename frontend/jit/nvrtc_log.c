// NVRTC's log. Programs read it: jitify, for one, learns from it which header to supply next. So
// clang's `COPY:3:7: error: ...` becomes `kernel.cu(3): error: ...`.
#include "frontend/jit/nvrtc.h"

#include "interp/base/containers.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

// The warnings that both compilers give, with NVRTC's numbers.
static const char *const WARNINGS[][2] = {
    {"-Wdivision-by-zero", "39"},     {"-Wmacro-redefined", "47"},
    {"-Wshift-count-overflow", "63"}, {"-Wunused-variable", "177"},
    {"-Wuninitialized", "549"},       {"-Wreturn-type", "940"},
    {"-W#warnings", "1105"},          {"-Wdeprecated-declarations", "1215"},
    {"-W#pragma-messages", "20200"},
};

void enable_warnings(const Program *program, Flags *flags) {
  // clang does not know these pragmas, and would warn where the program has asked for silence.
  for (ptrdiff_t i = 0; i < arrlen(program->files); i++)
    if (strstr(program->files[i].contents.data, "diag_suppress")) return;
  for (size_t i = 0; i < COUNT_OF(WARNINGS); i++) words_add(&flags->for_source, WARNINGS[i][0]);
}

// Such as "warning #177-D"; null for a warning that is not to be shown.
static const char *severity_of_warning(const Program *program, const char *message) {
  const char *number = nullptr, *severity = "warning";
  for (size_t i = 0; i < COUNT_OF(WARNINGS); i++)
    if (ends_with(message, text("[%s]", WARNINGS[i][0]))) number = WARNINGS[i][1];
  if (!number) return nullptr;
  FOR_EACH_WORD (option, program->diagnostic_options) {
    if (!words_contain(split_at(option, "=, "), number)) continue;
    severity = starts_with(option, "--diag-error")  ? "error"
               : starts_with(option, "--diag-warn") ? "warning"
                                                    : nullptr;
  }
  if (!severity ||
      (*severity == 'w' && words_contain(program->diagnostic_options, "--disable-warnings")))
    return nullptr;
  return text("%s #%s-D", severity, number);
}

static const char *with_callers_names(const Program *program, const char *line) {
  for (const MemoryFile *file = program->files; file < program->files + arrlen(program->files);
       file++) {
    const char *found = strstr(line, file->path);
    if (found)
      line = text("%.*s%s%s", (int)(found - line), line, file->name, found + strlen(file->path));
  }
  return line;
}

static const char *part(const char *line, regmatch_t match) {
  return keep_bytes(line + match.rm_so, match.rm_eo - match.rm_so).data;
}

typedef struct Log {
  const Program *program;
  regex_t heading;
  bool is_hidden; // the latest warning, with the notes and the quoted source that follow it
  bool has_errors;
} Log;

static void print_line(Log *log, const char *line) {
  enum { PATH = 1, LINE, RANGES, SEVERITY, MESSAGE, PART_COUNT };
  regmatch_t parts[PART_COUNT];
  if (regexec(&log->heading, line, PART_COUNT, parts, 0)) {
    if (starts_with(line, "In file included from ") || strstr(line, " generated when compiling"))
      return;
    if (*line != ' ' || !log->is_hidden)
      fprintf(stderr, "%s\n", with_callers_names(log->program, line));
    return;
  }
  const char *path = part(line, parts[PATH]), *name = with_callers_names(log->program, path);
  const char *severity = part(line, parts[SEVERITY]), *message = part(line, parts[MESSAGE]);
  if (!strcmp(severity, "warning")) {
    // A library on the disk may have silenced it with a pragma.
    severity = is_under_any(path, log->program->flags.directories)
                   ? nullptr
                   : severity_of_warning(log->program, message);
    if (severity) message = keep_bytes(message, strrchr(message, '[') - message - 1).data;
  } else if (!strcmp(severity, "fatal error") && ends_with(message, "' file not found")) {
    severity = "catastrophic error";
    message = text("cannot open source file \"%s\"", clang_missing_header(line));
  }
  if (!severity || strcmp(severity, "note") != 0) log->is_hidden = !severity;
  if (log->is_hidden) return;
  if (!strcmp(path, NAME_FILE) && !strcmp(severity, "error"))
    message = text("Error in parsing name expression: %s", message);
  log->has_errors |= strstr(severity, "error") != nullptr;
  fprintf(stderr, "%s(%s): %s: %s\n", name, part(line, parts[LINE]), severity,
          with_callers_names(log->program, message));
}

bool print_log(const Program *program, const char *printed) {
  Log log = {.program = program};
  regcomp(&log.heading,
          "^([^ ].*[^:0-9]|[^:]*):([0-9]+):[0-9]+:(\\{[^ ]*\\}:)? (fatal "
          "error|error|warning|note): (.*)$",
          REG_EXTENDED);
  Words lines = split_at(printed, "\n");
  FOR_EACH_WORD (line, lines) print_line(&log, line);
  regfree(&log.heading);
  return !log.has_errors;
}
