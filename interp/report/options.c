// Reads the run options, from a command line or from CUSIM_OPTIONS.
#include "interp/report/options.h"

#include "interp/base/c_locale.h"
#include "interp/base/containers.h"
#include "interp/base/numbers.h"
#include "interp/base/option_table.h"
#include "interp/base/part.h"
#include "interp/base/status.h"
#include "interp/base/words.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { MOST_JOBS = 1024, MOST_DEVICES = 16 };

// A container may see all of the host's cores, yet be given the time of a few.
unsigned available_cores(void) {
  cpu_set_t allowed;
  unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
  FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
  if (!file) return cores;
  char line[64];
  if (fgets(line, sizeof line, file)) {
    char *end;
    uint64_t quota = strtoull(line, &end, 10), period = strtoull(end, nullptr, 10);
    if (quota && period && (quota + period - 1) / period < cores)
      cores = (quota + period - 1) / period;
  }
  fclose(file);
  return cores;
}

Options options_default(void) {
  return (Options){.jobs = available_cores(), .devices = 1, .error_exitcode = STATUS_FINDINGS};
}

// The program that we live in may have chosen a locale with a decimal comma.
static bool parse_seconds(const char *text, double *seconds) {
  char *end;
  *seconds = parse_in_c_locale(text, &end);
  return !*end && *seconds > 0 && *seconds < 1e9;
}

// The index of the first `length` characters of `text` among the names, or -1.
static int find_name(const char *const *names, size_t count, const char *text, size_t length) {
  for (size_t i = 0; i < count; i++)
    if (strlen(names[i]) == length && !strncmp(names[i], text, length)) return (int)i;
  return -1;
}

bool options_parse_checks(const char *text, unsigned *checks) {
  static const char *const names[] = {"race",       "init",  "leak",     "memory",
                                      "arithmetic", "float", "volatile", "all"};
  static const unsigned bits[] = {CHECK_RACE,
                                  CHECK_INIT,
                                  CHECK_LEAK,
                                  CHECK_MEMORY,
                                  CHECK_ARITHMETIC,
                                  CHECK_FLOAT,
                                  CHECK_VOLATILE | CHECK_RACE,
                                  ~0U};
  for (text = text ? text : "race,init,leak,memory";; text++) {
    size_t length = strcspn(text, ",");
    int index = find_name(names, COUNT_OF(names), text, length);
    if (index < 0) return false;
    *checks |= bits[index];
    if (!*(text += length)) return true;
  }
}

static bool parse_trace_format(const char *text, TraceFormat *format) {
  static const char *const names[] = {
      [TRACE_TEXT] = "text", [TRACE_JSONL] = "jsonl", [TRACE_PERFETTO] = "perfetto"};
  int index = find_name(names, COUNT_OF(names), text, strlen(text));
  if (index >= 0) *format = index;
  return index >= 0;
}

static ReportFormat report_format(const char *path) {
  if (ends_with(path, ".sarif")) return REPORT_SARIF;
  return ends_with(path, ".xml") ? REPORT_JUNIT : REPORT_JSON;
}

const char *options_report_file(const Options *options) {
  for (ReportFormat format = 0; format < REPORT_FORMATS; format++)
    if (options->report_files[format]) return options->report_files[format];
  return nullptr;
}

// OPTION(name, spelling, value, what the value must be)
#define RUN_OPTIONS(OPTION)                                                                        \
  OPTION(JOBS, "--jobs", REQUIRED_VALUE, "a number from 1 to 1024")                                \
  OPTION(DEVICES, "--devices", REQUIRED_VALUE, "a number from 1 to 16")                            \
  OPTION(CAPABILITY, "--capability", REQUIRED_VALUE, CAPABILITY_VALUES)                            \
  OPTION(SEED, "--seed", REQUIRED_VALUE, "a whole number")                                         \
  OPTION(REFERENCE, "--reference", NO_VALUE, "no value")                                           \
  OPTION(TIMEOUT, "--timeout", REQUIRED_VALUE, "a positive number of seconds")                     \
  OPTION(CHECK, "--check", OPTIONAL_VALUE,                                                         \
         "a list of race, init, leak, memory, arithmetic, float, volatile and all")                \
  OPTION(KEEP_GOING, "--keep-going", NO_VALUE, "no value")                                         \
  OPTION(STRICT, "--strict", NO_VALUE, "no value")                                                 \
  OPTION(REPORT, "--report", REQUIRED_VALUE, "a file name")                                        \
  OPTION(SUPPRESS, "--suppress", REQUIRED_VALUE, "a file name")                                    \
  OPTION(WRITE_SUPPRESSIONS, "--write-suppressions", REQUIRED_VALUE, "a file name")                \
  OPTION(EXIT_CODE, "--error-exitcode", REQUIRED_VALUE, "a number from 0 to 255")                  \
  OPTION(TRACE, "--trace", OPTIONAL_VALUE, "a file name")                                          \
  OPTION(FORMAT, "--trace-format", REQUIRED_VALUE, "text, jsonl or perfetto")                      \
  OPTION(KERNEL, "--trace-kernel", REQUIRED_VALUE, "a kernel name or pattern")                     \
  OPTION(BLOCK, "--trace-block", REQUIRED_VALUE, "X[,Y,Z]")                                        \
  OPTION(THREAD, "--trace-thread", REQUIRED_VALUE, "X[,Y,Z]")                                      \
  OPTION(EVENTS, "--trace-events", REQUIRED_VALUE, "a list of events")                             \
  OPTION(LIMIT, "--trace-limit", REQUIRED_VALUE, "a positive number")                              \
  OPTION(PROFILE, "--profile", OPTIONAL_VALUE, "a file name")                                      \
  OPTION(COVERAGE, "--device-coverage", REQUIRED_VALUE, "a file name")                             \
  OPTION(DEBUGGER, "--debugger", NO_VALUE, "no value")                                             \
  OPTION(LINK_HOST, "--link-host", REQUIRED_VALUE, "a shared library")                             \
  OPTION(SHOW_REPAIRS, "--show-repairs", NO_VALUE, "no value")

#define NAME(name, spelling, value, expected) OPTION_##name,
#define SYNTAX(name, spelling, value, expected) {spelling, value, expected},
typedef enum RunOption { RUN_OPTIONS(NAME) } RunOption;
static const OptionSyntax syntax[] = {RUN_OPTIONS(SYNTAX)};

static bool apply(void *target, size_t row, const char *value) {
  Options *options = target;
  RunOption option = row;
  // Whoever shapes a trace wants one.
  if (option >= OPTION_TRACE && option <= OPTION_LIMIT) options->trace = true;
  switch (option) {
  case OPTION_JOBS: return parse_unsigned(value, 1, MOST_JOBS, &options->jobs);
  case OPTION_DEVICES: return parse_unsigned(value, 1, MOST_DEVICES, &options->devices);
  case OPTION_CAPABILITY: return parse_capability(value, &options->capability);
  case OPTION_SEED:
    options->seeded = true;
    return parse_bounded(value, 0, UINT64_MAX, &options->seed);
  case OPTION_DEBUGGER: options->debugger = true; break;
  case OPTION_REFERENCE: options->reference = true; break;
  case OPTION_TIMEOUT: return parse_seconds(value, &options->timeout);
  case OPTION_CHECK:
    options->names_leaks |= value && (strstr(value, "leak") || strstr(value, "all"));
    return options_parse_checks(value, &options->checks);
  case OPTION_KEEP_GOING: options->keep_going = true; break;
  case OPTION_STRICT: options->strict = true; break;
  case OPTION_REPORT: options->report_files[report_format(value)] = value; break;
  case OPTION_SUPPRESS: arrput(options->suppress_files, value); break;
  case OPTION_WRITE_SUPPRESSIONS: options->new_suppressions_file = value; break;
  case OPTION_EXIT_CODE: return parse_unsigned(value, 0, 255, (unsigned *)&options->error_exitcode);
  case OPTION_TRACE: options->trace_file = value; break;
  case OPTION_FORMAT: return parse_trace_format(value, &options->trace_format);
  case OPTION_KERNEL: options->trace_kernel = value; break;
  case OPTION_BLOCK:
    options->trace_one_block = true;
    return parse_dim3(value, 0, &options->trace_block);
  case OPTION_THREAD:
    options->trace_one_thread = true;
    return parse_dim3(value, 0, &options->trace_thread);
  case OPTION_EVENTS: options->trace_events = value; break;
  case OPTION_LIMIT: return parse_bounded(value, 1, UINT64_MAX, &options->trace_limit);
  case OPTION_PROFILE:
    options->profile = true;
    options->profile_file = value;
    break;
  case OPTION_COVERAGE: options->coverage_file = value; break;
  case OPTION_LINK_HOST: arrput(options->host_libraries, value); break;
  case OPTION_SHOW_REPAIRS: options->show_repairs = true; break;
  }
  return true;
}

int options_parse_one(Options *options, int count, char *const *words, char **error) {
  OptionTable table = {syntax, COUNT_OF(syntax), apply};
  return option_table_parse(table, options, count, words, error);
}

char *options_parse_text(Options *options, const char *text) {
  Words words = {};
  if (!split_quoted(text, &words)) return format_string("a quote is never closed");
  char *error = nullptr;
  for (int next = 0, count = (int)words.count, taken; next < count; next += taken) {
    taken = options_parse_one(options, count - next, (char *const *)words.items + next, &error);
    if (!taken) return format_string("unknown run option '%s'", words.items[next]);
    if (taken < 0) break;
  }
  return error;
}

void options_free(Options *options) {
  arrfree(options->suppress_files);
  arrfree(options->host_libraries);
}
