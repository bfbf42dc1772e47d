// The run's record of findings: which are new, which are left out, and the status they lead to.
#include "interp/report/finding.h"

#include "interp/base/containers.h"
#include "interp/base/status.h"
#include "interp/base/text.h"
#include "interp/report/gathering.h"
#include "interp/report/notice.h"
#include "interp/report/numba_words.h"
#include "interp/report/output_path.h"
#include "interp/report/own_line.h"
#include "interp/report/report.h"
#include "interp/report/suppress.h"
#include "interp/report/tentative.h"
#include "interp/report/write_suppressions.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const FindingKindInfo FINDING_KINDS[FINDING_KIND_COUNT] = {
#define FINDING(name, spelling, summary) {spelling, summary},
#include "interp/report/findings.def"
};

// Of errors, and again of warnings. Later ones are only counted.
enum { MAX_FINDINGS = 100 };

static struct {
  pthread_mutex_t lock;
  Report report;
  Suppression *suppressions;
  ReportFile file;              // its path is null if there is none
  const char *gathering_folder; // of the `cusim-run --exec` above this process; else null
  bool is_child, has_gathered, keeps_going;
  struct {
    unsigned warnings, errors, lacks;
  } period;
  const char *_Atomic latest_lack;
  _Atomic unsigned errors;
  _Atomic bool timed_out, interrupted, cannot_run;
  int error_exitcode;
} record = {.lock = PTHREAD_MUTEX_INITIALIZER, .error_exitcode = STATUS_FINDINGS};

// Returns null, or a message to free.
static char *write_report(void) {
  if (report_write_file(&record.report, &record.file)) return nullptr;
  return format_string("cannot write the report %s: %s", record.file.path, strerror(errno));
}

char *findings_open_report(const Options *options) {
  const char *pattern = options->report_file;
  if (!pattern) return nullptr;
  bool is_shared = record.is_child && !output_path_is_for_each_process(pattern);
  free(record.file.path);
  record.file = (ReportFile){.path = output_path(pattern),
                             .sarif = ends_with(pattern, ".sarif"),
                             .child = is_shared ? getpid() : 0};
  struct stat status;
  record.file.is_regular = lstat(record.file.path, &status) != 0 || S_ISREG(status.st_mode);
  // A regular file is kept up to date, so that a crash loses no finding.
  char *error = record.file.is_regular || S_ISDIR(status.st_mode) ? write_report() : nullptr;
  if (error) {
    free(record.file.path);
    record.file = (ReportFile){};
  }
  return error;
}

void findings_join_parent(void) { record.is_child = true; }

char *findings_start(const Options *options) {
  pthread_mutex_lock(&record.lock);
  record.error_exitcode = options->error_exitcode;
  record.keeps_going = options->keep_going;
  const char *folder = getenv(GATHERING_VARIABLE);
  if (folder && *folder) record.gathering_folder = intern_string(folder);
  char *error = nullptr;
  for (size_t i = 0; !error && i < arrlenu(options->suppress_files); i++)
    error = suppressions_load(&record.suppressions, options->suppress_files[i]);
  if (!error) error = new_suppressions_begin(options);
  if (!error) error = findings_open_report(options);
  pthread_mutex_unlock(&record.lock);
  return error;
}

bool findings_keep_going(void) { return record.keeps_going; }

static bool same_finding(const Finding *known, const Finding *finding) {
  if (known->kind != finding->kind || known->warning != finding->warning) return false;
  // With no place, or when cusim lacks two things at one place, only the text tells them apart.
  if ((!finding->location.file || !finding_is_fault(finding->kind)) &&
      (!finding->message || strcmp(known->message, finding->message) != 0))
    return false;
  if (same_place(known->location, finding->location))
    return same_place(known->partner, finding->partner);
  return finding->kind == FINDING_DATA_RACE && same_place(known->location, finding->partner) &&
         same_place(known->partner, finding->location);
}

// A warning that says "this is harmless" would mislead on a line that has an error of its kind.
static bool outweighs(const Finding *known, const Finding *finding) {
  SourceLocation same_line = finding->location;
  same_line.column = known->location.column;
  return finding->warning && !known->warning && known->kind == finding->kind && same_line.file &&
         same_place(known->location, same_line);
}

// Else the program would fail, or give wrong results, with no word of why.
static void note_suppressed_end(const Finding *finding) {
  SourceLocation at = finding->location;
  char *path = at.file ? source_shown_path(at) : nullptr;
  char *place = path ? format_string(" at %s:%u", path, at.line) : nullptr;
  notice_once("a suppressed %s finding%s ended the launch of kernel %s, with a CUDA error. "
              "--keep-going lets a launch go on after a bad access or mask",
              FINDING_KINDS[finding->kind].spelling, place ?: "", finding->kernel);
  free(place);
  free(path);
}

static void write_suppression(const Finding *finding) {
  if (!new_suppressions_add(finding)) record.cannot_run = true;
}

static Finding *find_same(const Finding *finding) {
  for (size_t i = 0; i < arrlenu(record.report.findings); i++)
    if (same_finding(&record.report.findings[i], finding)) return &record.report.findings[i];
  return nullptr;
}

// Counts a finding that is not to be printed.
static bool absorb(const Finding *finding) {
  uint64_t count = finding->count ? finding->count : 1;
  if (suppressions_match(record.suppressions, finding)) {
    record.report.suppressed += count;
    if (finding->ends_launch) note_suppressed_end(finding);
    return true;
  }
  for (size_t i = 0; i < arrlenu(record.report.findings); i++) {
    if (record.report.findings[i].is_past) continue;
    if (outweighs(&record.report.findings[i], finding)) return true;
    if (!same_finding(&record.report.findings[i], finding)) continue;
    record.report.findings[i].count += count;
    return true;
  }
  if (!finding_is_fault(finding->kind) ||
      (finding->warning ? record.period.warnings : record.period.errors) < MAX_FINDINGS)
    return false;
  record.report.omitted += count;
  write_suppression(finding);
  return true;
}

bool finding_repeats(const Finding *finding) {
  if (tentative_drops_report()) return true;
  pthread_mutex_lock(&record.lock);
  bool absorbed = absorb(finding);
  pthread_mutex_unlock(&record.lock);
  return absorbed;
}

bool finding_repeats_cause(const Finding *finding, SourceLocation location,
                           SourceLocation partner) {
  if (tentative_drops_report()) return true;
  Finding first = *finding;
  first.location = location;
  first.partner = partner;
  pthread_mutex_lock(&record.lock);
  Finding *known = suppressions_match(record.suppressions, finding) ? nullptr : find_same(&first);
  if (known && known->is_past) known = nullptr;
  if (known) {
    known->count += finding->count ?: 1;
    // Once the first is suppressed, this one would take its place.
    write_suppression(finding);
  }
  bool absorbed = known || absorb(finding);
  pthread_mutex_unlock(&record.lock);
  return absorbed;
}

void finding_add_note(Finding *finding, SourceLocation location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  FindingNote note = {.location = location};
  if (vasprintf(&note.text, format, arguments) >= 0) arrput(finding->notes, note);
  va_end(arguments);
}

static void count_for_status(const Finding *finding) {
  if (finding->warning) {
    record.period.warnings++;
  } else if (finding_is_fault(finding->kind)) {
    record.period.errors++;
    record.errors++;
  } else if (finding->kind == FINDING_TIMEOUT) {
    record.timed_out = true;
  } else if (finding->kind == FINDING_INTERRUPTED) {
    record.interrupted = true;
  } else {
    record.period.lacks++;
    record.cannot_run = true;
  }
}

static void add_to_report(Finding finding) {
  Finding *past = find_same(&finding);
  if (past) {
    past->is_past = false;
    past->count += finding.count;
    finding_discard(&finding);
    return;
  }
  // A kernel's name ends with its module.
  if (finding.kernel) finding.kernel = format_string("%s", finding.kernel);
  if (finding.advice) finding.advice = format_string("%s", finding.advice);
  arrput(record.report.findings, finding);
}

static void remember(Finding finding) {
  if (!finding.count) finding.count = 1;
  finding_add_own_lines(&finding);
  write_suppression(&finding);
  count_for_status(&finding);
  report_print_finding(&finding);
  add_to_report(finding);
  // The last write reports any failure.
  if (record.file.is_regular) free(write_report());
  if (record.gathering_folder) gathering_contribute(record.gathering_folder, &record.report);
}

void finding_discard(Finding *finding) {
  free(finding->message);
  finding->message = nullptr;
  for (size_t i = 0; i < arrlenu(finding->notes); i++) free(finding->notes[i].text);
  arrfree(finding->notes);
}

static void note_lack(const Finding *finding) {
  char *words =
      format_string("%s%s%s", finding->message, finding->advice ? "; " : "", finding->advice ?: "");
  record.latest_lack = intern_string(words);
  free(words);
}

const char *findings_latest_lack(void) { return record.latest_lack; }

static void reword_for_numba(Finding *finding) {
  char *message = in_numba_words(finding->message), *advice = in_numba_words(finding->advice ?: "");
  free(finding->message);
  finding->message = message;
  if (finding->advice) finding->advice = intern_string(advice);
  free(advice);
}

void finding_report(Finding *finding) {
  if (tentative_drops_report()) {
    finding_discard(finding);
    return;
  }
  if (finding->is_in_numba) reword_for_numba(finding);
  if (finding->kind == FINDING_UNSUPPORTED) note_lack(finding);
  pthread_mutex_lock(&record.lock);
  if (absorb(finding))
    finding_discard(finding);
  else
    remember(*finding);
  finding->message = nullptr;
  finding->notes = nullptr;
  pthread_mutex_unlock(&record.lock);
}

unsigned findings_next_period(void) {
  pthread_mutex_lock(&record.lock);
  unsigned errors = record.period.errors + record.period.lacks;
  record.period = (typeof(record.period)){};
  for (size_t i = 0; i < arrlenu(record.report.findings); i++)
    record.report.findings[i].is_past = true;
  pthread_mutex_unlock(&record.lock);
  return errors;
}

// A process that cusim had to stop has failed, and it is for the command to say what follows.
void findings_gather(const char *folder, bool was_interrupted) {
  pthread_mutex_lock(&record.lock);
  gathering_collect(folder, &record.report);
  for (size_t i = 0; i < arrlenu(record.report.findings); i++) {
    const Finding *finding = &record.report.findings[i];
    record.errors += finding_is_fault(finding->kind) && !finding->warning;
  }
  record.has_gathered = true;
  record.interrupted = was_interrupted;
  pthread_mutex_unlock(&record.lock);
}

int findings_status(int program_status) {
  if (record.interrupted) return program_status;
  if (record.cannot_run) return STATUS_CANNOT_RUN;
  if (record.timed_out) return STATUS_TIMEOUT;
  if (record.is_child && program_status) return program_status;
  return record.errors && record.error_exitcode ? record.error_exitcode : program_status;
}

int findings_finish(int program_status, bool output_lost) {
  pthread_mutex_lock(&record.lock);
  if (output_lost && !record.timed_out) record.cannot_run = true;
  if (!record.report.complete) {
    record.report.complete = true;
    record.report.status = findings_status(program_status);
    if (!record.has_gathered) report_print_summary(&record.report);
    if (record.gathering_folder) gathering_contribute(record.gathering_folder, &record.report);
    char *error = record.file.path ? write_report() : nullptr;
    if (error) {
      fprintf(stderr, "cusim: error: %s\n", error);
      record.cannot_run = true;
    }
    free(error);
  }
  int status = findings_status(program_status);
  pthread_mutex_unlock(&record.lock);
  return status;
}
