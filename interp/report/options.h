// The run options: what cusim-run takes on its command line, and a built program takes from
// CUSIM_OPTIONS.
#pragma once

#include "interp/base/dim3.h"

enum {
  CHECK_RACE = 1,
  CHECK_INIT = 2,
  CHECK_LEAK = 4,
  CHECK_MEMORY = 8, // the rules of C++ and CUDA that an access within its object can still break
  CHECK_ARITHMETIC = 16,
  CHECK_FLOAT = 32,
  CHECK_VOLATILE = 64, // the race check judges volatile data like plain data
};

typedef enum TraceFormat { TRACE_TEXT, TRACE_JSONL, TRACE_PERFETTO } TraceFormat;

typedef enum ReportFormat { REPORT_JSON, REPORT_SARIF, REPORT_JUNIT, REPORT_FORMATS } ReportFormat;

typedef struct Options {
  unsigned jobs;       // at least 1
  unsigned devices;    // at least 1
  unsigned capability; // such as 86; 0 to let the code choose
  bool seeded;
  uint64_t seed;
  bool reference;
  double timeout; // seconds; 0 for none
  unsigned checks;
  bool names_leaks; // that check was asked for, and did not just come with a bare --check
  const char *report_files[REPORT_FORMATS]; // null for a format that is not asked for
  const char **suppress_files;              // stb_ds array
  const char *new_suppressions_file;
  int error_exitcode;
  bool keep_going;
  bool debugger;

  bool trace;
  const char *trace_file; // null for stderr
  TraceFormat trace_format;
  const char *trace_kernel, *trace_events;
  bool trace_one_block, trace_one_thread;
  Dim3 trace_block, trace_thread;
  uint64_t trace_limit; // 0 for none

  bool profile;
  const char *profile_file; // null for stderr

  const char *coverage_file; // null for none

  const char **host_libraries; // stb_ds array

  bool strict;
  bool show_repairs; // acts when a source is compiled, so a built program has no use for it
} Options;

unsigned available_cores(void);

Options options_default(void);
void options_free(Options *options);

// Any of the report files; null if there is none.
const char *options_report_file(const Options *options);

// Adds to *checks those in a list such as "race,init", or with null those of a bare --check.
bool options_parse_checks(const char *text, unsigned *checks);

// Reads one run option at words[0], as option_table_parse does.
int options_parse_one(Options *options, int count, char *const *words, char **error);

// Reads the shell-quoted words of CUSIM_OPTIONS. Returns null, or a message that the caller frees.
char *options_parse_text(Options *options, const char *text);
