// The toolkit's compute-sanitizer: an --exec with the checks that match NVIDIA's tool, which ends
// with that tool's closing lines and statuses, since projects' scripts go by those.
#include "frontend/run/sanitizer.h"

#include "frontend/run/run.h"
#include "interp/base/containers.h"
#include "interp/report/sanitizer_filter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] = {
#embed "sanitizer_help.txt"
    , 0};

static SanitizerRequest request;
static FILE *log_file;

[[gnu::format(printf, 1, 2)]] static void say(const char *format, ...) {
  va_list values;
  va_start(values);
  fprintf(log_file, "%s ", request.prefix);
  vfprintf(log_file, format, values);
  fputc('\n', log_file);
  fflush(log_file);
  va_end(values);
}

static const char *counted(uint64_t count, const char *noun) {
  return text("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

// For NVIDIA's tool a failed call and any leak are errors, where cusim only warns of some.
static bool is_error(const Finding *finding) {
  return !finding->warning || finding->kind == FINDING_LEAK ||
         finding->kind == FINDING_FAILED_CALL || finding->kind == FINDING_FAILED_LAUNCH;
}

// CTest's memory check counts each line that starts with a capital, and passes over indented ones.
static void print_finding(const Finding *finding) {
  say("%s: %s", is_error(finding) ? "Error" : "Warning", FINDING_KINDS[finding->kind].summary);
  Words lines = split_at(keep(finding_text(finding, false)), "\n");
  FOR_EACH_WORD (line, lines) say("    %s", line);
  fprintf(log_file, "%s\n", request.prefix);
}

typedef struct Tally {
  unsigned errors, warnings, unprinted;
} Tally;

static Tally print_findings(const Report *report) {
  Tally tally = {};
  for (size_t i = 0, printed = 0; i < arrlenu(report->findings); i++) {
    const Finding *finding = &report->findings[i];
    *(is_error(finding) ? &tally.errors : &tally.warnings) += finding_is_fault(finding->kind);
    if (request.hides_warnings && !is_error(finding)) continue;
    if (!request.print_limit || printed++ < request.print_limit)
      print_finding(finding);
    else
      tally.unprinted++;
  }
  return tally;
}

static void print_summary(const Report *report, Tally tally) {
  if (request.checks_leaks)
    say("LEAK SUMMARY: %" PRIu64 " bytes leaked in %" PRIu64 " allocations", report->leaked_bytes,
        report->leaks);
  if (request.tool == RACECHECK)
    say("RACECHECK SUMMARY: %s displayed (%s, %s)",
        counted(tally.errors + tally.warnings, "hazard"), counted(tally.errors, "error"),
        counted(tally.warnings, "warning"));
  else
    say("ERROR SUMMARY: %s", counted(tally.errors, "error"));
  if (tally.unprinted)
    say("ERROR SUMMARY: %u errors were not printed. Use --print-limit option to adjust the number "
        "of printed errors",
        tally.unprinted);
}

static int conclude(const Report *report, int status) {
  if (!report->tests) {
    say("%sTarget application terminated before first instrumented API call",
        request.requires_cuda ? "Error: " : "");
    return request.requires_cuda ? SANITIZER_FAILURE : status;
  }
  Tally tally = print_findings(report);
  if (status && request.checks_exit_code) say("Target application returned an error");
  if (!request.is_quiet || tally.errors) print_summary(report, tally);
  if (ferror(log_file)) {
    fail("cannot write to %s", request.log_file ?: "stdout");
    return SANITIZER_FAILURE;
  }
  return tally.errors && request.error_exitcode ? (int)request.error_exitcode : status;
}

static bool is_program(const char *path) {
  struct stat status;
  return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

// Unlike a shell, NVIDIA's tool finds a bare name in the working directory too.
static const char *find_program(const char *name) {
  if (strchr(name, '/')) return is_program(name) ? name : nullptr;
  if (is_program(name)) return text("./%s", name);
  Words folders = split_at(getenv("PATH") ?: "", ":");
  FOR_EACH_WORD (folder, folders)
    if (is_program(text("%s/%s", folder, name))) return name;
  return nullptr;
}

// The command line of cusim-run that does what the request asks.
static Words exec_command_line(void) {
  static const char *const CHECKS[] = {[MEMCHECK] = "--check=memory",
                                       [RACECHECK] = "--check=race",
                                       [SYNCCHECK] = "--check=race",
                                       [INITCHECK] = "--check=init"};
  Words words = {};
  words_add(&words, "cusim-run", "--error-exitcode=0", CHECKS[request.tool]);
  if (request.checks_leaks) words_add(&words, "--check=leak");
  if (request.keeps_going) words_add(&words, "--keep-going");
  words_add(&words, "--exec");
  words_add_list(&words, request.command.items);
  return words;
}

static int sanitize(void) {
  if (!request.is_quiet) say("COMPUTE-SANITIZER");
  if (!(request.command.items[0] = find_program(request.command.items[0]))) {
    say("Target application doesn't exist or is not a valid executable");
    return EXIT_FAILURE;
  }
  request.checks_leaks &= request.tool == MEMCHECK;
  // cusim's race check judges the barriers too.
  if (request.tool == SYNCCHECK) words_add(&request.filter, "!data-race");
  if (request.tool != MEMCHECK || !request.reports_api_errors)
    words_add(&request.filter, "!failed-call", "!failed-launch");
  setenv(SANITIZER_FILTER_VARIABLE, join_quoted(request.filter), true);
  static Invocation invocation;
  Words words = exec_command_line();
  if (!parse_request(&invocation, (int)words.count, (char **)words.items)) return SANITIZER_FAILURE;
  return run_command_then(&invocation, conclude);
}

int run_as_compute_sanitizer(char **words) {
  program_invocation_short_name = "compute-sanitizer";
  if (!sanitizer_parse(&request, words)) return SANITIZER_FAILURE;
  // Scripts choose their options by the last line, which is that of CUDA 13.0's tool.
  if (request.wants_version)
    return puts("Compute Sanitizer, as cusim " CUSIM_VERSION " stands in for it\n"
                "Version 2025.3.1.0") < 0;
  if (request.wants_help || !request.command.count) return fputs(help, stdout) < 0;
  log_file = request.log_file ? fopen(request.log_file, "we") : stdout;
  if (log_file) return sanitize();
  fail("cannot write %s: %s", request.log_file, strerror(errno));
  return SANITIZER_FAILURE;
}
