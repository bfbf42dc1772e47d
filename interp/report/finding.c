// The run's record of findings: which are new, which are left out, and the status they lead to.
#include "interp/report/finding.h"

#include "interp/base/containers.h"
#include "interp/base/status.h"
#include "interp/base/text.h"
#include "interp/report/console.h"
#include "interp/report/ctest.h"
#include "interp/report/gathering.h"
#include "interp/report/notice.h"
#include "interp/report/numba_words.h"
#include "interp/report/output_path.h"
#include "interp/report/own_line.h"
#include "interp/report/report.h"
#include "interp/report/sanitizer_filter.h"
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
  ReportFile files[REPORT_FORMATS]; // the path is null where there is none
  const char *gathering_folder;     // of the `cusim-run --exec` above this process; else null
  bool is_child, is_muted, keeps_going;
  TestCase own_test; // stands for the process, while no runner in it names a test
  ptrdiff_t own_test_index, named_test_index; // in the report's; -1 if there is none
  _Atomic bool has_used_device;
  struct {
    unsigned warnings, errors, lacks;
  } period;
  const char *_Atomic latest_lack;
  _Atomic unsigned errors;
  _Atomic bool timed_out, interrupted, cannot_run;
  int error_exitcode;
} record = {.lock = PTHREAD_MUTEX_INITIALIZER,
            .own_test_index = -1,
            .named_test_index = -1,
            .error_exitcode = STATUS_FINDINGS};

static thread_local struct {
  FindingListener *hear;
  bool replays;
} listener;

void findings_listen(FindingListener *hear, bool replays) {
  listener = (typeof(listener)){hear, replays};
}

// Returns null, or a message to free.
static char *write_report(ReportFile *file) {
  if (report_write_file(&record.report, file)) return nullptr;
  return format_string("cannot write the report %s: %s", file->path, strerror(errno));
}

static char *open_report(const char *pattern, ReportFormat format) {
  bool is_shared = record.is_child && !output_path_is_for_each_process(pattern);
  ReportFile *file = &record.files[format];
  free(file->path);
  *file = (ReportFile){
      .path = output_path(pattern), .format = format, .child = is_shared ? getpid() : 0};
  struct stat status;
  file->is_regular = lstat(file->path, &status) != 0 || S_ISREG(status.st_mode);
  char *error = file->is_regular || S_ISDIR(status.st_mode) ? write_report(file) : nullptr;
  if (error) {
    free(file->path);
    *file = (ReportFile){};
  }
  return error;
}

char *findings_open_report(const Options *options) {
  char *error = nullptr;
  for (ReportFormat format = 0; !error && format < REPORT_FORMATS; format++)
    if (options->report_files[format]) error = open_report(options->report_files[format], format);
  return error;
}

// Keeps the files up to date, so that a crash loses no finding. The last write reports any failure.
static void save(void) {
  for (ReportFormat format = 0; format < REPORT_FORMATS; format++)
    if (record.files[format].is_regular) free(write_report(&record.files[format]));
  if (record.gathering_folder) gathering_contribute(record.gathering_folder, &record.report);
}

void findings_join_parent(void) { record.is_child = true; }

char *findings_start(const Options *options) {
  pthread_mutex_lock(&record.lock);
  record.error_exitcode = options->error_exitcode;
  record.keeps_going = options->keep_going;
  const char *folder = getenv(GATHERING_VARIABLE);
  if (folder && *folder) record.gathering_folder = intern_string(folder);
  record.own_test = test_case_of_process();
  record.is_muted = sanitizer_filter_start();
  char *error = nullptr;
  for (size_t i = 0; !error && i < arrlenu(options->suppress_files); i++)
    error = suppressions_load(&record.suppressions, options->suppress_files[i]);
  if (!error) error = new_suppressions_begin(options);
  if (!error) error = findings_open_report(options);
  pthread_mutex_unlock(&record.lock);
  return error;
}

bool findings_keep_going(void) { return record.keeps_going; }

void findings_note_use(void) { record.has_used_device = true; }

void findings_count_leak(uint64_t bytes) {
  pthread_mutex_lock(&record.lock);
  record.report.leaks++;
  record.report.leaked_bytes += bytes;
  pthread_mutex_unlock(&record.lock);
}

static size_t current_test(void) {
  if (record.named_test_index >= 0) return record.named_test_index;
  if (record.own_test_index < 0) {
    record.own_test_index = arrlen(record.report.tests);
    arrput(record.report.tests, record.own_test);
  }
  return record.own_test_index;
}

bool finding_add_test(Finding *finding, size_t test) {
  for (size_t i = arrlenu(finding->tests); i--;)
    if (finding->tests[i] == test) return false;
  arrput(finding->tests, test);
  return true;
}

// Saving takes longer with each test, so it is done ever more seldom for a finding that many meet.
static bool is_worth_saving(const Finding *finding) {
  enum { ALWAYS_SAVED = 64 };
  size_t tests = arrlenu(finding->tests);
  return tests <= ALWAYS_SAVED || !(tests & (tests - 1));
}

static void count_again(Finding *known, uint64_t count) {
  known->count += count;
  if (finding_add_test(known, current_test()) && is_worth_saving(known)) save();
}

static bool is_suppressed(const Finding *finding) {
  return suppressions_match(record.suppressions, finding) || sanitizer_filter_leaves_out(finding);
}

bool same_finding(const Finding *known, const Finding *finding) {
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
  if (is_suppressed(finding)) {
    record.report.suppressed += count;
    if (finding->ends_launch) note_suppressed_end(finding);
    return true;
  }
  for (size_t i = 0; i < arrlenu(record.report.findings); i++) {
    if (record.report.findings[i].is_past) continue;
    if (outweighs(&record.report.findings[i], finding)) return true;
    if (!same_finding(&record.report.findings[i], finding)) continue;
    count_again(&record.report.findings[i], count);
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
  if (listener.replays) return false;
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
  Finding *known = is_suppressed(finding) ? nullptr : find_same(&first);
  if (known && known->is_past) known = nullptr;
  if (known) {
    count_again(known, finding->count ?: 1);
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

// Returns it as the report has it.
static const Finding *add_to_report(Finding finding) {
  Finding *past = find_same(&finding);
  if (past) {
    past->is_past = false;
    past->count += finding.count;
    finding_add_test(past, current_test());
    finding_discard(&finding);
    return past;
  }
  // A kernel's name ends with its module.
  if (finding.kernel) finding.kernel = format_string("%s", finding.kernel);
  if (finding.advice) finding.advice = format_string("%s", finding.advice);
  finding_add_test(&finding, current_test());
  arrput(record.report.findings, finding);
  return &arrlast(record.report.findings);
}

static void remember(Finding finding) {
  if (!finding.count) finding.count = 1;
  finding_add_own_lines(&finding);
  write_suppression(&finding);
  count_for_status(&finding);
  char *printed = finding_text(&finding, !record.is_muted);
  (record.is_muted ? console_keep : console_write)(printed);
  free(printed);
  size_t test = current_test();
  pid_t runner = record.report.tests[test].runner;
  if (record.gathering_folder && runner && runner != getpid() && finding_is_error(&finding))
    gathering_tell_runner(record.gathering_folder, runner, &finding);
  if (is_worth_saving(add_to_report(finding))) save();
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
  if (listener.replays) listener.hear(finding);
  if (listener.replays || tentative_drops_report()) {
    finding_discard(finding);
    return;
  }
  if (finding->is_in_numba) reword_for_numba(finding);
  if (finding->kind == FINDING_UNSUPPORTED) note_lack(finding);
  pthread_mutex_lock(&record.lock);
  bool is_new = !absorb(finding);
  char *message = is_new && listener.hear ? format_string("%s", finding->message) : nullptr;
  if (is_new)
    remember(*finding);
  else
    finding_discard(finding);
  finding->message = message;
  finding->notes = nullptr;
  pthread_mutex_unlock(&record.lock);
  if (message) listener.hear(finding);
  finding_discard(finding);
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

void findings_begin_test(const char *program, const char *name) {
  pthread_mutex_lock(&record.lock);
  record.named_test_index = arrlen(record.report.tests);
  arrput(record.report.tests, test_case_named(program, name));
  if (record.gathering_folder) test_case_hand_down(arrlast(record.report.tests));
  pthread_mutex_unlock(&record.lock);
}

char *findings_end_test(void) {
  pthread_mutex_lock(&record.lock);
  record.named_test_index = -1;
  char *lines = nullptr;
  // pytest names a test by the variable, in case that test is the first to load cusim.
  if (record.own_test.runner == getpid()) {
    test_case_hand_down((TestCase){"", "", .is_unnamed = true});
    record.own_test = test_case_of_process();
    record.own_test_index = -1;
  }
  if (record.gathering_folder) {
    test_case_hand_down(record.own_test);
    lines = gathering_hear_children(record.gathering_folder);
    record.errors += !!lines;
  }
  for (size_t i = 0; i < arrlenu(record.report.findings); i++) {
    const Finding *finding = &record.report.findings[i];
    if (finding->is_past || !finding_is_error(finding)) continue;
    char *headline = finding_headline(finding), *earlier = lines;
    lines = format_string("%scusim: %s\n", earlier ?: "", headline);
    free(earlier);
    free(headline);
  }
  pthread_mutex_unlock(&record.lock);
  findings_next_period();
  if (record.error_exitcode) return lines;
  free(lines);
  return nullptr;
}

// A process that cusim had to stop has failed, and it is for the command to say what follows.
const Report *findings_gather(const char *folder, bool was_interrupted) {
  pthread_mutex_lock(&record.lock);
  gathering_collect(folder, &record.report);
  for (size_t i = 0; i < arrlenu(record.report.findings); i++)
    record.errors += finding_is_error(&record.report.findings[i]);
  record.interrupted = was_interrupted;
  pthread_mutex_unlock(&record.lock);
  return &record.report;
}

int findings_status(int program_status) {
  if (record.interrupted) return program_status;
  if (record.cannot_run) return STATUS_CANNOT_RUN;
  if (record.timed_out) return STATUS_TIMEOUT;
  if (record.is_child && program_status) return program_status;
  return record.errors && record.error_exitcode ? record.error_exitcode : program_status;
}

static void complete_report(int program_status) {
  record.report.complete = true;
  record.report.status = findings_status(program_status);
  if ((record.has_used_device || record.report.suppressed) && !record.report.tests) current_test();
  if (!record.is_muted) report_print_summary(&record.report);
  if (record.gathering_folder) gathering_contribute(record.gathering_folder, &record.report);
  for (ReportFormat format = 0; format < REPORT_FORMATS; format++) {
    char *error = record.files[format].path ? write_report(&record.files[format]) : nullptr;
    if (error) {
      fprintf(stderr, "cusim: error: %s\n", error);
      record.cannot_run = true;
    }
    free(error);
  }
}

int findings_finish(int program_status, bool output_lost) {
  pthread_mutex_lock(&record.lock);
  if (output_lost && !record.timed_out) record.cannot_run = true;
  if (!record.report.complete) {
    complete_report(program_status);
    // Whoever has chosen a status with --error-exitcode gets it.
    if (record.errors && !record.interrupted && record.error_exitcode == STATUS_FINDINGS)
      ctest_fail_test(record.gathering_folder || record.report.is_gathered);
  }
  int status = findings_status(program_status);
  pthread_mutex_unlock(&record.lock);
  return status;
}
