// The forms in which findings are written: text for people, JSON and SARIF for programs.
#pragma once

#include "interp/report/finding.h"

#include <jansson.h>

typedef struct Report {
  Finding *findings;   // stb_ds array
  uint64_t suppressed; // occurrences that a suppression left out
  uint64_t omitted;    // occurrences past the limit on the number of findings
  bool complete;       // false until the program has ended
  int status;          // of a complete one
} Report;

static inline const char *finding_severity(const Finding *finding) {
  return finding->warning ? "warning" : "error";
}

// These write to stderr.
void report_print_finding(const Finding *finding);
void report_print_summary(const Report *report);

json_t *report_json(const Report *report);

typedef struct ReportFile {
  char *path;
  bool sarif;
  bool is_regular; // so it can be read, and written again
  int child;       // the process id of a child that adds to its parent's file; else 0
  bool is_begun;   // what it holds is from this run
} ReportFile;

// Keeps the findings that other processes of this run have put in the file. Returns false, with
// errno set, if it could not be written.
bool report_write_file(const Report *report, ReportFile *file);
