// Findings as JSON and as SARIF 2.1.0. docs/reports.md describes both.
#include "interp/base/containers.h"
#include "interp/base/text.h"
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

static json_t *with_location(json_t *object, SourceLocation location) {
  char *path = location.file ? source_shown_path(location) : nullptr;
  json_object_update_new(object, json_pack("{so sI sI}", "file", text_json(path), "line",
                                           (json_int_t)location.line, "column",
                                           (json_int_t)location.column));
  free(path);
  return object;
}

// What both formats say in the same way.
static json_t *details_json(const Finding *finding) {
  return json_pack("{so so so so so*}", "kernel", text_json(finding->kernel), "block",
                   position_json(finding, finding->block), "thread",
                   position_json(finding, finding->thread), "advice", text_json(finding->advice),
                   "process", finding->process ? json_integer(finding->process) : nullptr);
}

static json_t *finding_json(const Finding *finding) {
  json_t *notes = json_array();
  for (size_t i = 0; i < arrlenu(finding->notes); i++) {
    json_t *note = json_pack("{so}", "message", text_json(finding->notes[i].text));
    json_array_append_new(notes, with_location(note, finding->notes[i].location));
  }
  json_t *object = json_pack("{ss ss so sI}", "kind", FINDING_KINDS[finding->kind].spelling,
                             "severity", finding_severity(finding), "message",
                             text_json(finding->message), "count", (json_int_t)finding->count);
  json_object_update_new(with_location(object, finding->location), details_json(finding));
  json_object_set_new(object, "notes", notes);
  return object;
}

json_t *report_json(const Report *report) {
  json_t *findings = json_array();
  for (size_t i = 0; i < arrlenu(report->findings); i++)
    json_array_append_new(findings, finding_json(&report->findings[i]));
  return json_pack("{ss si so sI sI so}", "format", "cusim-report", "version", JSON_VERSION,
                   "status", report->complete ? json_integer(report->status) : json_null(),
                   "suppressed", (json_int_t)report->suppressed, "omitted",
                   (json_int_t)report->omitted, "findings", findings);
}

static json_t *uri_json(SourceLocation location) {
  char *path = source_shown_path(location);
  static const char SAFE[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  char *uri = allocate_zeroed(strlen(path) * 3 + sizeof "file://", 1);
  char *to = stpcpy(uri, path[0] == '/' ? "file://" : "");
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    to += snprintf(to, 4, strchr(SAFE, *at) ? "%c" : "%%%02X", *at);
  json_t *string = json_string(uri);
  free(uri);
  free(path);
  return string;
}

// Braces are doubled, or they would mark placeholders. Brackets mark a link only where a
// parenthesis follows, so "partial[35]" needs no escape.
static json_t *message_sarif(const char *text) {
  char *escaped = allocate_zeroed(strlen(text) + 1, 2), *to = escaped;
  for (const char *at = text; *at; at++) {
    if (*at == '{' || *at == '}') *to++ = *at;
    *to++ = *at;
  }
  json_t *message = json_pack("{so}", "text", text_json(escaped));
  free(escaped);
  return message;
}

// The compiler counts bytes, and SARIF characters.
static json_int_t column_sarif(SourceLocation location) {
  char *text = source_line_text(location);
  json_t *line = text_json(text);
  const char *unicode = json_string_value(line);
  json_int_t column = location.column;
  if (text && !strcmp(text, unicode)) {
    for (size_t i = 0; text[i] && i + 1 < location.column; i++) column -= (text[i] & 0xc0) == 0x80;
    if (column > 1 && starts_with(text, BYTE_ORDER_MARK)) column--;
  }
  json_decref(line);
  free(text);
  return column;
}

static json_t *location_sarif(SourceLocation location) {
  if (!location.file) return json_object();
  json_t *region =
      location.line ? json_pack("{sI}", "startLine", (json_int_t)location.line) : nullptr;
  if (region && location.column)
    json_object_set_new(region, "startColumn", json_integer(column_sarif(location)));
  return json_pack("{s{s{so} so*}}", "physicalLocation", "artifactLocation", "uri",
                   uri_json(location), "region", region);
}

static json_t *finding_sarif(const Finding *finding) {
  json_t *related = json_array();
  for (size_t i = 0; i < arrlenu(finding->notes); i++) {
    json_t *note = location_sarif(finding->notes[i].location);
    json_object_set_new(note, "id", json_integer((json_int_t)i));
    json_object_set_new(note, "message", message_sarif(finding->notes[i].text));
    json_array_append_new(related, note);
  }
  json_t *locations = json_array();
  if (finding->location.file) json_array_append_new(locations, location_sarif(finding->location));
  return json_pack("{ss si ss so sI so so so}", "ruleId", FINDING_KINDS[finding->kind].spelling,
                   "ruleIndex", (int)finding->kind, "level", finding_severity(finding), "message",
                   message_sarif(finding->message), "occurrenceCount", (json_int_t)finding->count,
                   "locations", locations, "relatedLocations", related, "properties",
                   details_json(finding));
}

static json_t *report_sarif(const Report *report) {
  json_t *rules = json_array();
  for (FindingKind kind = 0; kind < FINDING_KIND_COUNT; kind++)
    json_array_append_new(rules, json_pack("{ss so}", "id", FINDING_KINDS[kind].spelling,
                                           "shortDescription",
                                           message_sarif(FINDING_KINDS[kind].summary)));
  json_t *results = json_array();
  bool finished = report->complete;
  for (size_t i = 0; i < arrlenu(report->findings); i++) {
    json_array_append_new(results, finding_sarif(&report->findings[i]));
    finished = finished && finding_is_fault(report->findings[i].kind);
  }
  json_t *run =
      json_pack("{s{s{ss ss so}} ss s[{sb so*}] so}", "tool", "driver", "name", "cusim", "version",
                CUSIM_VERSION, "rules", rules, "columnKind", "unicodeCodePoints", "invocations",
                "executionSuccessful", finished, "exitCode",
                report->complete ? json_integer(report->status) : nullptr, "results", results);
  return json_pack("{ss ss s[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json",
                   "version", "2.1.0", "runs", run);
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
  json_t *old_findings = findings_of(old, file->sarif), *finding;
  json_t *findings = findings_of(own, file->sarif);
  size_t index;
  if (file->child)
    json_array_foreach(findings, index, finding) json_object_set_new(
        properties_of(finding, file->sarif), "process", json_integer(file->child));
  json_t *others = json_array();
  json_array_foreach(old_findings, index, finding) {
    json_t *process = json_object_get(properties_of(finding, file->sarif), "process");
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

bool report_write_file(const Report *report, ReportFile *file) {
  json_t *document = file->sarif ? report_sarif(report) : report_json(report);
  // The lock keeps other processes out from this reading to the end of the writing.
  FILE *reader =
      file->is_regular && (file->is_begun || file->child) ? fopen(file->path, "re") : nullptr;
  if (reader) flock(fileno(reader), LOCK_EX);
  document = merge(document, reader ? json_loadf(reader, 0, nullptr) : nullptr, file);
  file->is_begun = true;
  // The old report is emptied only when the new one is ready, in case the process is killed.
  char *text = json_dumps(document, JSON_INDENT(2));
  json_decref(document);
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
