// The forms in which findings are written: text for people, JSON, SARIF and JUnit for programs.
#pragma once

#include "interp/report/finding.h"
#include "interp/report/test_case.h"

#include <jansson.h>

typedef struct Report {
  Finding *findings;            // stb_ds array
  uint64_t suppressed;          // occurrences that a suppression left out
  uint64_t omitted;             // occurrences past the limit on the number of findings
  TestCase *tests;              // stb_ds array, with those that met no finding too
  uint64_t leaks, leaked_bytes; // whether reported or not
  bool is_gathered;             // from the processes of a `cusim-run --exec`
  bool complete;                // false until the program has ended
  int status;                   // of a complete one
} Report;

static inline const char *finding_severity(const Finding *finding) {
  return finding->warning ? "warning" : "error";
}

// The caller frees what these return.
char *finding_text(const Finding *finding, bool may_have_colour);
char *finding_headline(const Finding *finding); // its kind, its place and its message
char *report_list_tests(const Report *report, const Finding *finding); // the first few that met it

// Writes to stderr.
void report_print_summary(const Report *report);

json_t *report_json(const Report *report);
json_t *report_sarif(const Report *report);
// What both say of a finding in the same way.
json_t *details_json(const Report *report, const Finding *finding);
// Adds the fields "file", "line" and "column", and returns the object.
json_t *with_location(json_t *object, SourceLocation location);

// `child` is as in ReportFile. Other processes' parts of the old text, if any, are kept. The caller
// frees the result.
char *report_junit(const Report *report, int child, const char *old);

typedef struct ReportFile {
  char *path;
  ReportFormat format;
  bool is_regular; // so it can be read, and written again
  int child;       // the process id of a child that adds to its parent's file; else 0
  bool is_begun;   // what it holds is from this run
} ReportFile;

// Keeps the findings that other processes of this run have put in the file. Returns false, with
// errno set, if it could not be written.
bool report_write_file(const Report *report, ReportFile *file);
