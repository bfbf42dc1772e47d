// Findings as text, in the shape of a compiler's messages.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SHOWN_LINE = 400, MAX_LISTED_TESTS = 5 };

typedef struct Palette {
  const char *strong, *error, *warning, *note, *caret, *plain;
} Palette;

static const Palette *choose_palette(bool may_have_colour) {
  static const Palette NONE = {"", "", "", "", "", ""};
  static const Palette COLOURS = {"\033[0;1m",  "\033[1;31m", "\033[1;35m",
                                  "\033[1;36m", "\033[1;32m", "\033[0m"};
  const char *refused = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  if ((refused && *refused) || (terminal && strcmp(terminal, "dumb") == 0)) return &NONE;
  return may_have_colour && isatty(STDERR_FILENO) ? &COLOURS : &NONE;
}

// Names and source text must not be able to steer the terminal or break a line.
static void print_text(FILE *out, const char *text) {
  char *printable = printable_text(format_string("%s", text));
  fputs(printable, out);
  free(printable);
}

static void print_place(FILE *out, SourceLocation location) {
  char *path = location.file ? source_shown_path(location) : nullptr;
  print_text(out, path ? path : "cusim");
  free(path);
  if (!location.file || !location.line) return;
  fprintf(out, ":%u", location.line);
  if (location.column) fprintf(out, ":%u", location.column);
}

// Blanks as wide as the first `count` bytes of UTF-8 text.
static void print_indent(FILE *out, const char *text, size_t count) {
  for (const unsigned char *at = (const unsigned char *)text; *at && count; at++, count--) {
    bool continues = (*at & 0xc0) == 0x80;
    bool wide = *at >= 0xe3 && *at <= 0xf0; // Chinese, Japanese, Korean and emoji
    if (!continues) fputc(*at == '\t' ? '\t' : ' ', out);
    if (wide) fputc(' ', out);
  }
}

static void print_source(FILE *out, const Palette *palette, SourceLocation location) {
  char *text = source_line_text(location);
  if (text && strlen(text) <= MAX_SHOWN_LINE) {
    int width = fprintf(out, "%5u ", location.line);
    fputs("| ", out);
    print_text(out, text);
    fputc('\n', out);
    if (location.column) {
      fprintf(out, "%*s| ", width, "");
      print_indent(out, text, location.column - 1);
      fprintf(out, "%s^%s\n", palette->caret, palette->plain);
    }
  }
  free(text);
}

static void print_heading(FILE *out, const Palette *palette, SourceLocation location,
                          const char *colour, const char *label) {
  fputs(palette->strong, out);
  print_place(out, location);
  fprintf(out, ": %s%s:%s ", colour, label, palette->plain);
}

static void print_context(FILE *out, const Finding *finding) {
  if (!finding->kernel) return;
  fputs("      = in kernel ", out);
  print_text(out, finding->kernel);
  if (finding->has_thread)
    fprintf(out, ", block " DIM3_FORMAT ", thread " DIM3_FORMAT, DIM3_FIELDS(finding->block),
            DIM3_FIELDS(finding->thread));
  fputc('\n', out);
}

static void print_finding(FILE *out, const Palette *palette, const Finding *finding) {
  print_heading(out, palette, finding->location,
                finding->warning ? palette->warning : palette->error, finding_severity(finding));
  fputs(palette->strong, out);
  print_text(out, finding->message);
  fprintf(out, " [%s]%s\n", FINDING_KINDS[finding->kind].spelling, palette->plain);
  print_source(out, palette, finding->location);
  print_context(out, finding);
  for (size_t i = 0; i < arrlenu(finding->notes); i++) {
    print_heading(out, palette, finding->notes[i].location, palette->note, "note");
    print_text(out, finding->notes[i].text);
    fputc('\n', out);
    print_source(out, palette, finding->notes[i].location);
  }
  if (finding->advice)
    fprintf(out, "      = %shelp:%s %s\n", palette->note, palette->plain, finding->advice);
}

char *finding_text(const Finding *finding, bool may_have_colour) {
  Bytes text;
  FILE *out = require_memory(open_memstream(&text.data, &text.size));
  print_finding(out, choose_palette(may_have_colour), finding);
  fclose(out);
  return require_memory(text.data);
}

char *finding_headline(const Finding *finding) {
  char *path = finding->location.file ? source_shown_path(finding->location) : nullptr;
  char *place = path ? format_string(" at %s:%" PRIu32, path, finding->location.line) : nullptr;
  char *line = format_string("%s%s%s: %s", FINDING_KINDS[finding->kind].spelling,
                             finding->warning ? " warning" : "", place ?: "", finding->message);
  free(place);
  free(path);
  return printable_text(line);
}

char *report_list_tests(const Report *report, const Finding *finding) {
  Bytes list;
  FILE *out = require_memory(open_memstream(&list.data, &list.size));
  size_t count = arrlenu(finding->tests);
  for (size_t i = 0; i < count && i < MAX_LISTED_TESTS; i++)
    fprintf(out, "%s%s", i ? ", " : "", report->tests[finding->tests[i]].name);
  if (count > MAX_LISTED_TESTS) fprintf(out, " and %zu more", count - MAX_LISTED_TESTS);
  fclose(out);
  return printable_text(require_memory(list.data));
}

static void print_repeats(const Finding *finding) {
  if (!finding_is_fault(finding->kind) || finding->count == 1) return;
  fprintf(stderr, "cusim: the %s %s", FINDING_KINDS[finding->kind].spelling,
          finding->warning ? "warning" : "finding");
  if (finding->location.file) {
    fputs(" at ", stderr);
    print_place(stderr, finding->location);
  }
  fprintf(stderr, " occurred %" PRIu64 " times\n", finding->count);
}

// A test runner may have hidden what the processes themselves printed.
static void print_with_tests(const Report *report, const Finding *finding) {
  if (finding->kind == FINDING_INTERRUPTED) return;
  fprintf(stderr, "cusim: %s\n      = met by %s\n", (char *)keep(finding_headline(finding)),
          (char *)keep(report_list_tests(report, finding)));
}

static size_t count_tests_with_faults(const Report *report) {
  bool *has_fault = keep(allocate_zeroed(arrlenu(report->tests) + 1, sizeof *has_fault));
  size_t count = 0;
  for (size_t i = 0; i < arrlenu(report->findings); i++) {
    const Finding *finding = &report->findings[i];
    for (size_t j = 0; finding_is_fault(finding->kind) && j < arrlenu(finding->tests); j++) {
      count += !has_fault[finding->tests[j]];
      has_fault[finding->tests[j]] = true;
    }
  }
  return count;
}

void report_print_summary(const Report *report) {
  unsigned errors = 0;
  unsigned warnings = 0;
  for (size_t i = 0; i < arrlenu(report->findings); i++) {
    const Finding *finding = &report->findings[i];
    *(finding->warning ? &warnings : &errors) += finding_is_fault(finding->kind);
    if (report->is_gathered)
      print_with_tests(report, finding);
    else
      print_repeats(finding);
  }
  if (!errors && !warnings) return;
  fputs("cusim: ", stderr);
  if (errors) fprintf(stderr, "%u finding%s", errors, errors == 1 ? "" : "s");
  if (errors && warnings) fputs(" and ", stderr);
  if (warnings) fprintf(stderr, "%u warning%s", warnings, warnings == 1 ? "" : "s");
  if (report->is_gathered)
    fprintf(stderr, " in %zu of %zu test%s", count_tests_with_faults(report),
            arrlenu(report->tests), arrlenu(report->tests) == 1 ? "" : "s");
  if (report->omitted)
    fprintf(stderr, "; %" PRIu64 " more not shown, past the limit", report->omitted);
  fputc('\n', stderr);
  fflush(stderr);
}
