// Findings as JUnit XML, which CI services show as tests. A test fails there if it met an error.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/json_text.h"
#include "interp/report/report.h"

#include <stdio.h>
#include <string.h>

// XML has no way to write most control characters, so they become blanks.
static void print_escaped(FILE *out, const char *text) {
  json_t *unicode = text_json(text);
  for (const char *at = json_string_value(unicode); *at; at++) {
    if (strchr("<>&\"", *at)) {
      fprintf(out, "&#%d;", *at);
    } else if (starts_with(at, "\uFFFE") || starts_with(at, "\uFFFF")) {
      at += strlen("\uFFFF") - 1;
    } else {
      fputc((unsigned char)*at < ' ' && *at != '\n' && *at != '\t' ? ' ' : *at, out);
    }
  }
  json_decref(unicode);
}

static void print_attribute(FILE *out, const char *name, const char *value) {
  fprintf(out, " %s=\"", name);
  print_escaped(out, value);
  fputc('"', out);
}

// The elements that a test's findings go into. It gets the first that any of them calls for.
typedef enum Verdict { FAILURE, ERROR, OUTPUT, CLEAN } Verdict;
static const char *const ELEMENTS[] = {"failure", "error", "system-out"};

static Verdict verdict_of(const Finding *finding) {
  if (finding->warning) return OUTPUT;
  return finding_is_fault(finding->kind) ? FAILURE : ERROR;
}

// `met` is an stb_ds array.
static Verdict print_case(FILE *out, const TestCase *test, const Finding **met) {
  fputs("    <testcase", out);
  print_attribute(out, "classname", test->program);
  print_attribute(out, "name", test->name);
  fputs(met ? ">\n" : "/>\n", out);
  if (!met) return CLEAN;
  const Finding *worst = *met;
  for (size_t i = 0; i < arrlenu(met); i++)
    if (verdict_of(met[i]) < verdict_of(worst)) worst = met[i];
  Verdict verdict = verdict_of(worst);
  fprintf(out, "      <%s", ELEMENTS[verdict]);
  if (verdict != OUTPUT) {
    char *headline = finding_headline(worst);
    print_attribute(out, "type", FINDING_KINDS[worst->kind].spelling);
    print_attribute(out, "message", headline);
    free(headline);
  }
  fputc('>', out);
  for (size_t i = 0; i < arrlenu(met); i++) {
    char *text = finding_text(met[i], false);
    print_escaped(out, text);
    free(text);
  }
  fprintf(out, "</%s>\n    </testcase>\n", ELEMENTS[verdict]);
  return verdict;
}

// Else a run that failed for some other reason, or was killed, would look like a success.
static void print_failed_run(FILE *out, const Report *report) {
  fputs("    <testcase classname=\"cusim\" name=\"exit status\">\n      <error message=\"", out);
  if (report->complete)
    fprintf(out, "the run ended with status %d", report->status);
  else
    fputs("the run did not end in order", out);
  fputs("\"/>\n    </testcase>\n", out);
}

static void print_suite(FILE *out, const Report *report, const char *opening) {
  size_t tests = arrlenu(report->tests), counts[CLEAN + 1] = {};
  const Finding ***met = allocate_zeroed(tests + 1, sizeof *met);
  for (size_t i = 0; i < arrlenu(report->findings); i++)
    for (size_t j = 0; j < arrlenu(report->findings[i].tests); j++)
      arrput(met[report->findings[i].tests[j]], &report->findings[i]);
  Bytes cases;
  FILE *body = require_memory(open_memstream(&cases.data, &cases.size));
  for (size_t i = 0; i < tests; i++) {
    counts[print_case(body, &report->tests[i], met[i])]++;
    arrfree(met[i]);
  }
  free(met);
  if ((report->status || !report->complete) && !counts[FAILURE] && !counts[ERROR]) {
    print_failed_run(body, report);
    tests++;
    counts[ERROR]++;
  }
  fclose(body);
  fprintf(out,
          "  %s tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"0\">\n%s  </testsuite>\n",
          opening, tests, counts[FAILURE], counts[ERROR], cases.data);
  free(cases.data);
}

// Each process that shares the file has a suite of its own. Since all text in it is escaped, the
// suites can be found without parsing.
char *report_junit(const Report *report, int child, const char *old) {
  static const char END[] = "</testsuite>\n";
  char *opening = format_string("<testsuite name=\"cusim\" id=\"%d\"", child);
  Bytes document;
  FILE *out = require_memory(open_memstream(&document.data, &document.size));
  fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
  // A child's status is for its parent to judge.
  if (!child || report->findings) print_suite(out, report, opening);
  for (const char *at = old ?: "", *end;
       (at = strstr(at, "<testsuite ")) && (end = strstr(at, END)); at = end)
    if (!starts_with(at, opening)) fprintf(out, "  %.*s%s", (int)(end - at), at, END);
  fputs("</testsuites>", out);
  fclose(out);
  free(opening);
  return document.data;
}
