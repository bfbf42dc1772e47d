// lcov 2 refuses a file whose records seem to contradict each other, so a few are left out.
#include "interp/coverage/lcov.h"

#include "interp/base/containers.h"
#include "interp/base/words.h"

#include <inttypes.h>
#include <string.h>

// The rows of one source. Arrays and maps are stb_ds's.
typedef struct Record {
  CoverageRow *functions, *lines, *branches, *declared;
} Record;

static bool same_branch(const CoverageRow *a, const CoverageRow *b) {
  return a->line == b->line && a->column == b->column && a->ordinal == b->ordinal;
}

// One that was never compiled gets its lines from its declaration. One that was only inlined has
// its lines but no heading, which is taken to have run as often as the first of them.
static void add_declared_functions(Record *record) {
  struct {
    uint32_t key;
    uint64_t value;
  } *counts = nullptr, *headings = nullptr, *listed = nullptr;
  const CoverageRow *end = record->declared + arrlen(record->declared);
  for (size_t i = 0; i < arrlenu(record->lines); i++)
    hmput(counts, record->lines[i].line, record->lines[i].count);
  for (size_t i = 0; i < arrlenu(record->functions); i++)
    hmput(listed, record->functions[i].line, 0);
  for (const CoverageRow *row = record->declared; row < end; row++) {
    uint64_t count = hmget(counts, row->line);
    if (hmgeti(counts, row->line) >= 0 && hmgeti(headings, row->way) < 0)
      hmput(headings, row->way, count);
  }
  for (const CoverageRow *row = record->declared; row < end; row++) {
    bool is_heading = row->line == row->way;
    CoverageRow added = {row->source, "", ROW_LINE, .line = row->line,
                         .count = hmget(headings, row->way)};
    if (is_heading || hmgeti(headings, row->way) < 0) arrput(record->lines, added);
    added.kind = ROW_FUNCTION;
    added.name = row->name;
    if (is_heading && hmgeti(listed, row->line) < 0) arrput(record->functions, added);
  }
  rows_merge(&record->functions, KEEP_GREATEST);
  hmfree(counts);
  hmfree(headings);
  hmfree(listed);
}

// A line has run at least as often as any branch on it.
static void add_lines_of_branches(Record *record) {
  uint64_t total = 0;
  for (size_t i = 0; i < arrlenu(record->branches); i++) {
    const CoverageRow *way = &record->branches[i];
    total = (i && same_branch(way, way - 1) ? total : 0) + way->count;
    CoverageRow line = {way->source, "", ROW_LINE, .line = way->line, .count = total};
    arrput(record->lines, line);
  }
  rows_merge(&record->lines, KEEP_GREATEST);
}

static bool is_named_as_c(const char *path) {
  Words endings = split_at(".c .h .i .C .H .I .icc .cpp .cc .cxx .hh .hpp .hxx", " ");
  return words_contain(endings, strrchr(path, '.') ?: "");
}

// lcov 1 cannot be told where a function ends. In a file that is named as C's or C++'s, lcov 2 then
// takes it to reach to the next that is no lambda. So one that was never called may seem to own
// lines that ran, such as those of a device lambda in the host function after it.
static void drop_misleading_functions(Record *record) {
  ptrdiff_t line = arrlen(record->lines), kept = arrlen(record->functions);
  bool has_run = false;
  for (ptrdiff_t i = kept; i--;) {
    CoverageRow function = record->functions[i];
    for (; line && record->lines[line - 1].line >= function.line; line--)
      has_run |= record->lines[line - 1].count > 0;
    bool is_lambda = strstr(function.name, LAMBDA_NAME);
    if (has_run && !function.count && !is_lambda) continue;
    record->functions[--kept] = function;
    has_run &= is_lambda;
  }
  if (kept) arrdeln(record->functions, 0, kept);
}

// A name must have no comma, and overloads must differ.
static void name_functions(CoverageRow *functions) {
  struct {
    const char *key;
    unsigned value;
  } *uses = nullptr;
  for (CoverageRow *each = functions; each < functions + arrlen(functions); each++) {
    unsigned earlier = hmget(uses, each->name);
    hmput(uses, each->name, earlier + 1);
  }
  for (CoverageRow *each = functions; each < functions + arrlen(functions); each++) {
    bool needs_line = hmget(uses, each->name) > 1 || !*each->name;
    char *name = format_string(needs_line ? "%s@%u" : "%s", each->name, each->line);
    for (char *comma = name; (comma = strchr(comma, ','));) *comma = ';';
    each->name = keep(name);
  }
  hmfree(uses);
}

static void write_functions(const CoverageRow *functions, FILE *out) {
  size_t hit = 0;
  for (size_t i = 0; i < arrlenu(functions); i++)
    fprintf(out, "FN:%u,%s\n", functions[i].line, functions[i].name);
  for (size_t i = 0; i < arrlenu(functions); i++) {
    fprintf(out, "FNDA:%" PRIu64 ",%s\n", functions[i].count, functions[i].name);
    hit += functions[i].count > 0;
  }
  fprintf(out, "FNF:%zu\nFNH:%zu\n", arrlenu(functions), hit);
}

// Those of one line, numbered in their order. Returns how many were written.
static size_t write_ways(const CoverageRow *first, const CoverageRow *end, bool line_has_run,
                         FILE *out) {
  bool any_was_taken = false;
  for (const CoverageRow *way = first; way < end; way++) any_was_taken |= way->count > 0;
  if (line_has_run && !any_was_taken) return 0; // such as after a fault in the line
  for (const CoverageRow *way = first; way < end; way++)
    fprintf(out, line_has_run ? "BRDA:%u,0,%td,%" PRIu64 "\n" : "BRDA:%u,0,%td,-\n", way->line,
            way - first, way->count);
  return end - first;
}

static void write_branches(const Record *record, FILE *out) {
  size_t found = 0, hit = 0;
  const CoverageRow *way = record->branches, *end = way + arrlen(record->branches);
  for (size_t i = 0; i < arrlenu(record->lines); i++) {
    const CoverageRow *first = way;
    for (; way < end && way->line == record->lines[i].line; way++) hit += way->count > 0;
    found += write_ways(first, way, record->lines[i].count, out);
  }
  fprintf(out, "BRF:%zu\nBRH:%zu\n", found, hit);
}

static void write_lines(const CoverageRow *lines, FILE *out) {
  size_t hit = 0;
  for (size_t i = 0; i < arrlenu(lines); i++) {
    fprintf(out, "DA:%u,%" PRIu64 "\n", lines[i].line, lines[i].count);
    hit += lines[i].count > 0;
  }
  fprintf(out, "LF:%zu\nLH:%zu\n", arrlenu(lines), hit);
}

static void write_record(Record *record, FILE *out) {
  add_declared_functions(record);
  add_lines_of_branches(record);
  if (!record->lines) return;
  if (is_named_as_c(record->lines->source)) drop_misleading_functions(record);
  name_functions(record->functions);
  fprintf(out, "TN:\nSF:%s\n", record->lines->source);
  write_functions(record->functions, out);
  write_branches(record, out);
  write_lines(record->lines, out);
  fputs("end_of_record\n", out);
}

void lcov_write(const CoverageRow *rows, FILE *out) {
  for (const CoverageRow *row = rows, *end = rows + arrlen(rows); row < end;) {
    Record record = {};
    for (const char *source = row->source; row < end && row->source == source; row++) {
      if (row->kind == ROW_FUNCTION) arrput(record.functions, *row);
      if (row->kind == ROW_LINE) arrput(record.lines, *row);
      if (row->kind == ROW_BRANCH) arrput(record.branches, *row);
      if (row->kind == ROW_DECLARED) arrput(record.declared, *row);
    }
    write_record(&record, out);
    arrfree(record.functions);
    arrfree(record.lines);
    arrfree(record.branches);
    arrfree(record.declared);
  }
}
