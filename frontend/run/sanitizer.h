// The command line of the stand-in for NVIDIA's compute-sanitizer.
#pragma once

#include "interp/base/words.h"

// NVIDIA's status for a command line that it refuses, and for a program that never uses CUDA.
enum { SANITIZER_FAILURE = 255 };

typedef enum SanitizerTool { MEMCHECK, RACECHECK, SYNCCHECK, INITCHECK } SanitizerTool;

typedef struct SanitizerRequest {
  SanitizerTool tool;
  bool checks_leaks, reports_api_errors, keeps_going;
  bool requires_cuda, checks_exit_code;
  bool is_quiet, hides_warnings;
  bool wants_help, wants_version;
  unsigned error_exitcode; // 0 keeps the program's status
  unsigned print_limit;    // 0 for none
  const char *log_file;    // null for stdout
  const char *prefix;
  Words filter; // see interp/report/sanitizer_filter.h
  Words command;
} SanitizerRequest;

// `words` is null-terminated. Returns false after printing why.
bool sanitizer_parse(SanitizerRequest *request, char **words);
