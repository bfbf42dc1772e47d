// Findings as SARIF 2.1.0, in the form that GitHub's code scanning takes: every result and every
// related location has a file and a line, and files are named from the root of the repository.
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/report/json_text.h"
#include "interp/report/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// The nearest folder with a .git, at this absolute path or above it; else null.
static const char *checkout_of(const char *path) {
  for (; *path == '/' && path[1]; path = directory_of(path))
    if (file_exists(text("%s/.git", path))) return path;
  return nullptr;
}

// The path from the root of the repository, or the whole path of a file outside it. A job in a
// container may have no .git, and a build folder may lie outside the checkout.
static const char *find_repository_path(const char *path) {
  const char *here = working_directory();
  path = resolved_path(path) ?: path;
  const char *root = checkout_of(here)
                         ?: resolved_path(getenv("GITHUB_WORKSPACE") ?: "")
                         ?: checkout_of(path) ?: here;
  return starts_with(path, text("%s/", root)) ? path + strlen(root) + 1 : path;
}

// The report is written anew after each finding, so the answers are kept.
static const char *repository_path(SourceLocation location) {
  static struct {
    const char *key, *value;
  } *known;
  char *whole = source_path(location);
  const char *path = intern_string(whole);
  free(whole);
  if (hmgeti(known, path) < 0) hmput(known, path, find_repository_path(path));
  return hmget(known, path);
}

static json_t *uri_json(const char *path) {
  static const char SAFE[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  char *uri = allocate_zeroed(strlen(path) * 3 + sizeof "file://", 1);
  char *to = stpcpy(uri, path[0] == '/' ? "file://" : "");
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    to += snprintf(to, 4, strchr(SAFE, *at) ? "%c" : "%%%02X", *at);
  json_t *string = json_string(uri);
  free(uri);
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
  json_t *region = json_pack("{sI}", "startLine", (json_int_t)(location.line ?: 1));
  if (location.line && location.column)
    json_object_set_new(region, "startColumn", json_integer(column_sarif(location)));
  return json_pack("{s{s{so} so}}", "physicalLocation", "artifactLocation", "uri",
                   uri_json(repository_path(location)), "region", region);
}

// Code scanning shows only the repository's files, so a finding in a library's header moves to the
// project's line that a note names. One with no place at all gets the name of its program.
static SourceLocation shown_place(const Report *report, const Finding *finding) {
  SourceLocation first = {};
  for (ptrdiff_t i = -1; i < arrlen(finding->notes); i++) {
    SourceLocation place = i < 0 ? finding->location : finding->notes[i].location;
    if (place.file && *repository_path(place) != '/') return place;
    if (!first.file) first = place;
  }
  if (first.file) return first;
  return (SourceLocation){.file =
                              finding->tests ? report->tests[*finding->tests].program : "cusim"};
}

// FNV-1a, of all but white space.
static uint64_t hash_text(uint64_t hash, const char *string) {
  for (const unsigned char *at = (const unsigned char *)string; *at; at++)
    if (!isspace(*at)) hash = (hash ^ *at) * 0x100000001b3;
  return hash;
}

// Leaves out line numbers, threads and addresses, so that it outlasts edits elsewhere in the file
// and is the same under every schedule.
static uint64_t fingerprint(const Finding *finding, SourceLocation place) {
  uint64_t hash = hash_text(0xcbf29ce484222325, FINDING_KINDS[finding->kind].spelling);
  char *line = source_line_text(place);
  const char *words = line ?: "";
  if (starts_with(words, BYTE_ORDER_MARK)) words += strlen(BYTE_ORDER_MARK);
  hash = hash_text(hash_text(hash, repository_path(place)), words);
  free(line);
  return hash;
}

typedef struct Result {
  const Finding *finding;
  SourceLocation place;
  uint64_t fingerprint;
} Result;

static bool lies_before(const Result *a, const Result *b) {
  if (a->place.line != b->place.line) return a->place.line < b->place.line;
  if (a->place.column != b->place.column) return a->place.column < b->place.column;
  uint32_t own = a->finding->partner.line, other = b->finding->partner.line;
  return own != other ? own < other : a < b;
}

// Results with one fingerprint are told apart by their order in the file.
static json_t *fingerprints_sarif(const Result *results, const Result *result) {
  unsigned rank = 1;
  for (size_t i = 0; i < arrlenu(results); i++)
    rank += results[i].fingerprint == result->fingerprint && lies_before(&results[i], result);
  return json_pack("{so}", "primaryLocationLineHash",
                   json_sprintf("%016" PRIx64 ":%u", result->fingerprint, rank));
}

static void add_related(json_t *related, SourceLocation location, const char *message) {
  json_t *entry = location_sarif(location);
  json_object_set_new(entry, "id", json_integer((json_int_t)json_array_size(related)));
  json_object_set_new(entry, "message", message_sarif(message));
  json_array_append_new(related, entry);
}

static json_t *result_sarif(const Report *report, const Result *results, const Result *result) {
  const Finding *finding = result->finding;
  json_t *related = json_array();
  for (size_t i = 0; i < arrlenu(finding->notes); i++) {
    const FindingNote *note = &finding->notes[i];
    add_related(related, note->location.file ? note->location : result->place, note->text);
  }
  if (finding->location.file && !same_place(finding->location, result->place))
    add_related(related, finding->location, "it happens here");
  // Code scanning shows no properties, so the message names the tests too.
  char *tests = report_list_tests(report, finding);
  char *message = report->is_gathered ? format_string("%s\nMet by %s", finding->message, tests)
                                      : format_string("%s", finding->message);
  json_t *object =
      json_pack("{ss si ss so sI s[o] so so so}", "ruleId", FINDING_KINDS[finding->kind].spelling,
                "ruleIndex", (int)finding->kind, "level", finding_severity(finding), "message",
                message_sarif(message), "occurrenceCount", (json_int_t)finding->count, "locations",
                location_sarif(result->place), "relatedLocations", related, "partialFingerprints",
                fingerprints_sarif(results, result), "properties", details_json(report, finding));
  free(message);
  free(tests);
  return object;
}

static json_t *rules_sarif(void) {
  json_t *rules = json_array();
  for (FindingKind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
    const FindingKindInfo *info = &FINDING_KINDS[kind];
    json_t *summary = message_sarif(info->summary);
    json_t *help = json_sprintf("cusim's docs/findings.md explains [%s].", info->spelling);
    json_array_append_new(rules,
                          json_pack("{ss sO so s{so}}", "id", info->spelling, "shortDescription",
                                    summary, "fullDescription", summary, "help", "text", help));
  }
  return rules;
}

json_t *report_sarif(const Report *report) {
  Result *results = nullptr;
  bool finished = report->complete;
  for (size_t i = 0; i < arrlenu(report->findings); i++) {
    const Finding *finding = &report->findings[i];
    SourceLocation place = shown_place(report, finding);
    arrput(results, ((Result){finding, place, fingerprint(finding, place)}));
    finished = finished && finding_is_fault(finding->kind);
  }
  json_t *list = json_array();
  for (size_t i = 0; i < arrlenu(results); i++)
    json_array_append_new(list, result_sarif(report, results, &results[i]));
  arrfree(results);
  json_t *run =
      json_pack("{s{s{ss ss so}} ss s[{sb so*}] so}", "tool", "driver", "name", "cusim", "version",
                CUSIM_VERSION, "rules", rules_sarif(), "columnKind", "unicodeCodePoints",
                "invocations", "executionSuccessful", finished, "exitCode",
                report->complete ? json_integer(report->status) : nullptr, "results", list);
  return json_pack("{ss ss s[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json",
                   "version", "2.1.0", "runs", run);
}
