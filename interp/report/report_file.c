// Findings as JSON, and the writing of a report in any format. docs/reports.md describes them.
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/report/json_text.h"
#include "interp/report/report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

enum { JSON_VERSION = 1 };

static json_t *position_json(const Finding *finding, Dim3 position) {
  if (!finding->has_thread) return json_null();
  return json_pack("[III]", (json_int_t)position.x, (json_int_t)position.y, (json_int_t)position.z);
}

json_t *with_location(json_t *object, SourceLocation location) {
  char *path = location.file ? source_shown_path(location) : nullptr;
  json_object_update_new(object, json_pack("{so sI sI}", "file", text_json(path), "line",
                                           (json_int_t)location.line, "column",
                                           (json_int_t)location.column));
  free(path);
  return object;
}

json_t *details_json(const Report *report, const Finding *finding) {
  json_t *tests = json_array();
  for (size_t i = 0; i < arrlenu(finding->tests); i++) {
    const TestCase *test = &report->tests[finding->tests[i]];
    json_array_append_new(tests, json_pack("{so so}", "name", text_json(test->name), "program",
                                           text_json(test->program)));
  }
  return json_pack("{so so so so so* so}", "kernel", text_json(finding->kernel), "block",
                   position_json(finding, finding->block), "thread",
                   position_json(finding, finding->thread), "advice", text_json(finding->advice),
                   "process", finding->process ? json_integer(finding->process) : nullptr, "tests",
                   tests);
}

static json_t *finding_json(const Report *report, const Finding *finding) {
  json_t *notes = json_array();
  for (size_t i = 0; i < arrlenu(finding->notes); i++) {
    json_t *note = json_pack("{so}", "message", text_json(finding->notes[i].text));
    json_array_append_new(notes, with_location(note, finding->notes[i].location));
  }
  json_t *object = json_pack("{ss ss so sI}", "kind", FINDING_KINDS[finding->kind].spelling,
                             "severity", finding_severity(finding), "message",
                             text_json(finding->message), "count", (json_int_t)finding->count);
  json_object_update_new(with_location(object, finding->location), details_json(report, finding));
  json_object_set_new(object, "notes", notes);
  return object;
}

json_t *report_json(const Report *report) {
  json_t *findings = json_array();
  for (size_t i = 0; i < arrlenu(report->findings); i++)
    json_array_append_new(findings, finding_json(report, &report->findings[i]));
  return json_pack("{ss si so sI sI so}", "format", "cusim-report", "version", JSON_VERSION,
                   "status", report->complete ? json_integer(report->status) : json_null(),
                   "suppressed", (json_int_t)report->suppressed, "omitted",
                   (json_int_t)report->omitted, "findings", findings);
}

static json_t *findings_of(json_t *document, bool sarif) {
  return sarif ? json_object_get(json_array_get(json_object_get(document, "runs"), 0), "results")
               : json_object_get(document, "findings");
}

// Where a child's finding has its process id.
static json_t *properties_of(json_t *finding, bool sarif) {
  return sarif ? json_object_get(finding, "properties") : finding;
}

// Returns a document with this process's findings from `own` and all others from `old`, and frees
// those two. All else in it is the parent's.
static json_t *merge(json_t *own, json_t *old, const ReportFile *file) {
  bool sarif = file->format == REPORT_SARIF;
  json_t *old_findings = findings_of(old, sarif), *finding;
  json_t *findings = findings_of(own, sarif);
  size_t index;
  if (file->child)
    json_array_foreach(findings, index, finding)
        json_object_set_new(properties_of(finding, sarif), "process", json_integer(file->child));
  json_t *others = json_array();
  json_array_foreach(old_findings, index, finding) {
    json_t *process = json_object_get(properties_of(finding, sarif), "process");
    if (json_integer_value(process) != file->child) json_array_append(others, finding);
  }
  bool keeps_old = file->child && old_findings;
  if (keeps_old) {
    json_array_clear(old_findings);
    json_array_extend(old_findings, others);
    json_array_extend(old_findings, findings);
  } else {
    json_array_extend(findings, others);
  }
  json_decref(others);
  json_decref(keeps_old ? own : old);
  return keeps_old ? old : own;
}

// The file's new text, given its old text or null. The caller frees it.
static char *report_text(const Report *report, const ReportFile *file, const char *old) {
  if (file->format == REPORT_JUNIT) return report_junit(report, file->child, old);
  json_t *document = file->format == REPORT_SARIF ? report_sarif(report) : report_json(report);
  document = merge(document, old ? json_loads(old, 0, nullptr) : nullptr, file);
  char *text = json_dumps(document, JSON_INDENT(2));
  json_decref(document);
  return text;
}

bool report_write_file(const Report *report, ReportFile *file) {
  // The lock keeps other processes out from this reading to the end of the writing.
  FILE *reader =
      file->is_regular && (file->is_begun || file->child) ? fopen(file->path, "re") : nullptr;
  if (reader) flock(fileno(reader), LOCK_EX);
  file->is_begun = true;
  // The old report is emptied only when the new one is ready, in case the process is killed.
  char *old = reader ? load_file(file->path).data : nullptr, *text = report_text(report, file, old);
  free(old);
  FILE *out = text ? fopen(file->path, "we") : nullptr;
  bool written = out && fprintf(out, "%s\n", text) > 0;
  written = out && fclose(out) == 0 && written;
  int error = errno;
  free(text);
  if (reader) {
    flock(fileno(reader),
          LOCK_UN); // a child that was forked meanwhile would otherwise go on holding it
    fclose(reader);
  }
  errno = error;
  return written;
}
