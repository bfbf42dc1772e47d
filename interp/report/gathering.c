// A copy is the JSON report, with what else it takes to merge it with others: see copy_json.
#include "interp/report/gathering.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/report/ctest.h"
#include "interp/report/json_text.h"
#include "interp/report/notice.h"

#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// A process id may come round again, so the name has the time too. That also orders the copies.
static const char *own_name(void) {
  static const char *name;
  static pid_t owner;
  if (owner == getpid()) return name;
  owner = getpid();
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return name = text("%012jd.%09ld.%d", (intmax_t)now.tv_sec, now.tv_nsec, owner);
}

static json_t *copy_json(const Report *report) {
  json_t *copy = report_json(report), *tests = json_array(), *object;
  for (size_t i = 0; i < arrlenu(report->tests); i++) {
    const TestCase *test = &report->tests[i];
    json_array_append_new(tests, json_pack("{so so sb}", "name", text_json(test->name), "program",
                                           text_json(test->program), "unnamed", test->is_unnamed));
  }
  size_t index;
  json_array_foreach(json_object_get(copy, "findings"), index, object) {
    const Finding *finding = &report->findings[index];
    json_t *indices = json_array();
    for (size_t i = 0; i < arrlenu(finding->tests); i++)
      json_array_append_new(indices, json_integer((json_int_t)finding->tests[i]));
    json_object_update_new(object, json_pack("{so so}", "tests", indices, "partner",
                                             with_location(json_object(), finding->partner)));
  }
  static json_t *origin;
  if (!origin) origin = ctest_describe_origin() ?: json_null();
  char *directory = get_current_dir_name();
  json_object_update_new(copy, json_pack("{si so so sO sI sI}", "process", getpid(), "directory",
                                         text_json(directory), "tests", tests, "ctest", origin,
                                         "leaks", (json_int_t)report->leaks, "leaked_bytes",
                                         (json_int_t)report->leaked_bytes));
  free(directory);
  return copy;
}

void gathering_contribute(const char *folder, const Report *report) {
  // The toolkit's nvidia-smi uses CUDA, but is nobody's test.
  if (!report->tests || !strcmp(program_invocation_short_name, "nvidia-smi")) return;
  json_t *copy = copy_json(report);
  // The process may be killed at any time, and its last copy must stay whole.
  const char *draft = text("%s/.%s", folder, own_name());
  if (json_dump_file(copy, draft, 0) || rename(draft, text("%s/%s", folder, own_name())))
    notice_once("cusim-run --exec will not learn of this process's findings: %s: %s", folder,
                strerror(errno));
  json_decref(copy);
}

static char *path_for_runner(const char *folder, pid_t runner) {
  return format_string("%s/.runner-%d", folder, runner);
}

void gathering_tell_runner(const char *folder, pid_t runner, const Finding *finding) {
  FILE *file = fopen(keep(path_for_runner(folder, runner)), "ae");
  if (!file) return; // gathering_contribute says why
  fprintf(file, "cusim: in a child process, %s\n", (char *)keep(finding_headline(finding)));
  fclose(file);
}

char *gathering_hear_children(const char *folder) {
  char *path = path_for_runner(folder, getpid()), *lines = load_file(path).data;
  if (lines) unlink(path);
  free(path);
  return lines;
}

static char *string_of(const json_t *object, const char *key) {
  const char *string = json_string_value(json_object_get(object, key));
  return string ? keep_bytes(string, strlen(string)).data : nullptr;
}

static json_int_t integer_of(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

// Each file gets one name, however a process spelled it: from the working directory, if it is
// below.
static SourceLocation read_location(const json_t *object, const char *directory) {
  SourceLocation location = {.file = string_of(object, "file"),
                             .directory = directory,
                             .line = integer_of(object, "line"),
                             .column = integer_of(object, "column")};
  if (!location.file) return location;
  const char *path = keep(source_path(location)), *here = working_directory();
  path = resolved_path(path) ?: path;
  location.file = starts_with(path, text("%s/", here)) ? path + strlen(here) + 1 : path;
  location.directory = nullptr;
  return location;
}

static bool read_position(json_t *array, Dim3 *position) {
  return array && !json_unpack(array, "[iii]", &position->x, &position->y, &position->z);
}

static Finding read_finding(const json_t *object, const json_t *copy) {
  const char *directory = string_of(copy, "directory");
  // Its kind stays so only if the process ran another version of cusim.
  Finding finding = {.kind = FINDING_UNSUPPORTED,
                     .warning = !strcmp(string_of(object, "severity") ?: "", "warning"),
                     .location = read_location(object, directory),
                     .partner = read_location(json_object_get(object, "partner"), directory),
                     .message = string_of(object, "message") ?: "",
                     .advice = string_of(object, "advice"),
                     .kernel = string_of(object, "kernel"),
                     .count = integer_of(object, "count"),
                     .process =
                         (int)(integer_of(object, "process") ?: integer_of(copy, "process"))};
  const char *spelling = string_of(object, "kind") ?: "";
  for (FindingKind kind = 0; kind < FINDING_KIND_COUNT; kind++)
    if (!strcmp(FINDING_KINDS[kind].spelling, spelling)) finding.kind = kind;
  finding.has_thread = read_position(json_object_get(object, "block"), &finding.block) &&
                       read_position(json_object_get(object, "thread"), &finding.thread);
  size_t index;
  json_t *note;
  json_array_foreach(json_object_get(object, "notes"), index, note) {
    FindingNote read = {read_location(note, directory), string_of(note, "message") ?: ""};
    arrput(finding.notes, read);
  }
  return finding;
}

// The index of the test in the report, to which a new one is added.
static size_t merge_test(Report *report, TestCase test) {
  static struct {
    const char *key;
    size_t value;
  } *known;
  const char *key = text("%s/%s", test.program, test.name);
  if (shgeti(known, key) < 0) {
    shput(known, key, arrlenu(report->tests));
    arrput(report->tests, test);
  }
  return shget(known, key);
}

static Finding *merge_finding(Report *report, Finding finding) {
  for (size_t i = 0; i < arrlenu(report->findings); i++) {
    if (!same_finding(&report->findings[i], &finding)) continue;
    report->findings[i].count += finding.count;
    arrfree(finding.notes);
    return &report->findings[i];
  }
  arrput(report->findings, finding);
  return &arrlast(report->findings);
}

static void merge_copy(Report *report, const json_t *copy) {
  report->suppressed += integer_of(copy, "suppressed");
  report->omitted += integer_of(copy, "omitted");
  report->leaks += integer_of(copy, "leaks");
  report->leaked_bytes += integer_of(copy, "leaked_bytes");
  const json_t *tests = json_object_get(copy, "tests"), *object, *number;
  size_t *merged = keep(allocate_zeroed(json_array_size(tests) + 1, sizeof *merged)), i, j;
  const json_t *origin = json_object_get(copy, "ctest");
  json_array_foreach(tests, i, object) {
    TestCase test = {string_of(object, "program"), string_of(object, "name"),
                     .is_unnamed = json_is_true(json_object_get(object, "unnamed"))};
    if (test.is_unnamed) ctest_name_test(origin, &test);
    merged[i] = merge_test(report, test);
  }
  json_array_foreach(json_object_get(copy, "findings"), i, object) {
    Finding *finding = merge_finding(report, read_finding(object, copy));
    json_array_foreach(json_object_get(object, "tests"), j, number)
        finding_add_test(finding, merged[json_integer_value(number)]);
    if (finding_is_error(finding) && ctest_has_passed(origin))
      notice_once("CTest has shown a test with a finding as passed, since its status did not reach "
                  "CTest. See \"CTest\" in docs/ci.md");
  }
}

static int is_whole(const struct dirent *entry) { return entry->d_name[0] != '.'; }

void gathering_collect(const char *folder, Report *report) {
  report->is_gathered = true;
  struct dirent **entries;
  int count = scandir(folder, &entries, is_whole, alphasort);
  if (count < 0) {
    notice_once("findings may be missing, since %s cannot be read: %s", folder, strerror(errno));
    return;
  }
  keep(entries);
  for (int i = 0; i < count; i++) {
    const struct dirent *entry = keep(entries[i]);
    json_t *copy = json_load_file(text("%s/%s", folder, entry->d_name), 0, nullptr);
    merge_copy(report, copy);
    json_decref(copy);
  }
}
