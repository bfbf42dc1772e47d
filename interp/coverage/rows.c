// Reads, writes and merges rows.
#include "interp/coverage/rows.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// Such as "7-8-9". A run that is cut short may be read between two counts, so it stops at 0.
static uint64_t read_sum(char **next, const uint64_t *totals, size_t count) {
  int64_t sum = 0;
  do {
    bool is_negative = **next == '-';
    size_t counter = strtoull(*next + (**next && !isdigit(**next)), next, 10);
    int64_t term = counter < count ? (int64_t)totals[counter] : 0;
    sum += is_negative ? -term : term;
  } while (**next == '+' || **next == '-');
  return sum > 0 ? sum : 0;
}

void rows_read(CoverageRow **rows, const char *text, const uint64_t *totals, size_t count) {
  char *copy = format_string("%s", text), *rest = copy;
  const char *source = nullptr;
  for (char *next; (next = strsep(&rest, "\n"));) {
    if (!next[0] || next[1] != ' ') continue;
    CoverageRow row = {.source = source, .kind = *next++};
    if (row.kind == ROW_SOURCE) source = intern_string(next + 1);
    if (row.kind == ROW_SOURCE || !source) continue;
    row.line = strtoul(next, &next, 10);
    row.column = strtoul(next, &next, 10);
    row.ordinal = strtoul(next, &next, 10);
    row.way = strtoul(next, &next, 10);
    row.count = totals ? read_sum(&next, totals, count) : strtoull(next, &next, 10);
    row.name = intern_string(next + (*next == ' '));
    arrput(*rows, row);
  }
  free(copy);
}

void rows_write(const CoverageRow *rows, FILE *out) {
  for (const CoverageRow *row = rows; row < rows + arrlen(rows); row++) {
    if (row == rows || row->source != row[-1].source)
      fprintf(out, "%c %s\n", ROW_SOURCE, row->source);
    fprintf(out, "%c %u %u %u %u %" PRIu64 " %s\n", row->kind, row->line, row->column, row->ordinal,
            row->way, row->count, row->name);
  }
}

static int compare_texts(const char *a, const char *b) { return a == b ? 0 : strcmp(a, b); }
static int compare_numbers(uint32_t a, uint32_t b) { return (a > b) - (a < b); }

static int compare_rows(const void *first, const void *second) {
  const CoverageRow *a = first, *b = second;
  int orders[] = {compare_texts(a->source, b->source),     compare_numbers(a->kind, b->kind),
                  compare_numbers(a->line, b->line),       compare_numbers(a->column, b->column),
                  compare_numbers(a->ordinal, b->ordinal), compare_numbers(a->way, b->way),
                  compare_texts(a->name, b->name)};
  for (size_t i = 0; i < COUNT_OF(orders); i++)
    if (orders[i]) return orders[i];
  return 0;
}

void rows_merge(CoverageRow **rows, Merging merging) {
  if (!arrlen(*rows)) return;
  qsort(*rows, arrlenu(*rows), sizeof **rows, compare_rows);
  CoverageRow *last = *rows;
  for (const CoverageRow *row = last + 1; row < *rows + arrlen(*rows); row++) {
    if (compare_rows(last, row))
      *++last = *row;
    else if (merging == ADD_UP)
      last->count += row->count;
    else if (row->count > last->count)
      last->count = row->count;
  }
  arrsetlen(*rows, (size_t)(last + 1 - *rows));
}
