// A copy is the JSON report with three more fields: "program", "process" and "directory".
#include "interp/report/gathering.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/report/json_text.h"
#include "interp/report/notice.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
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

void gathering_contribute(const char *folder, const Report *report) {
  if (!arrlenu(report->findings) && !report->suppressed) return;
  json_t *copy = report_json(report);
  char *directory = get_current_dir_name();
  json_object_update_new(copy, json_pack("{so si so}", "program",
                                         text_json(program_invocation_short_name), "process",
                                         getpid(), "directory", text_json(directory)));
  // The process may be killed at any time, and its last copy must stay whole.
  const char *draft = text("%s/.%s", folder, own_name());
  if (json_dump_file(copy, draft, 0) || rename(draft, text("%s/%s", folder, own_name())))
    notice_once("cusim-run --exec will not learn of this process's findings: %s: %s", folder,
                strerror(errno));
  free(directory);
  json_decref(copy);
}

static char *string_of(const json_t *object, const char *key) {
  const char *string = json_string_value(json_object_get(object, key));
  return string ? keep_bytes(string, strlen(string)).data : nullptr;
}

static json_int_t integer_of(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

// A file under this process's working directory is named from there, as code scanning needs.
static SourceLocation read_location(const json_t *object, const char *directory) {
  SourceLocation location = {.file = string_of(object, "file"),
                             .directory = directory,
                             .line = integer_of(object, "line"),
                             .column = integer_of(object, "column")};
  if (!location.file) return location;
  const char *path = keep(source_path(location)), *here = working_directory();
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

// A test runner may have hidden what the process itself printed.
static void print_errors(const json_t *copy, const Finding *findings, size_t count) {
  const Finding *first = nullptr;
  size_t errors = 0;
  for (const Finding *finding = findings; finding < findings + count; finding++)
    if (!finding->warning && finding->kind != FINDING_INTERRUPTED && !errors++) first = finding;
  if (!first) return;
  const char *place = first->location.file
                          ? text(" at %s:%" PRIu32, first->location.file, first->location.line)
                          : "";
  char *line = format_string("cusim: %s (process %d): %s%s%s", string_of(copy, "program"),
                             first->process, FINDING_KINDS[first->kind].spelling, place,
                             errors > 1 ? text(", and %zu more", errors - 1) : "");
  fprintf(stderr, "%s\n", printable_text(keep(line)));
}

static int is_whole(const struct dirent *entry) { return entry->d_name[0] != '.'; }

void gathering_collect(const char *folder, Report *report) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_whole, alphasort);
  if (count < 0) {
    notice_once("findings may be missing, since %s cannot be read: %s", folder, strerror(errno));
    return;
  }
  keep(entries);
  for (int i = 0; i < count; i++) {
    const struct dirent *entry = keep(entries[i]);
    json_t *copy = json_load_file(text("%s/%s", folder, entry->d_name), 0, nullptr), *finding;
    report->suppressed += integer_of(copy, "suppressed");
    report->omitted += integer_of(copy, "omitted");
    size_t index, earlier = arrlenu(report->findings);
    json_array_foreach(json_object_get(copy, "findings"), index, finding)
        arrput(report->findings, read_finding(finding, copy));
    if (index) print_errors(copy, report->findings + earlier, index);
    json_decref(copy);
  }
}
