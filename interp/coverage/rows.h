// The rows of interp/base/coverage_table.h, with their counts. The processes of a run hand theirs
// on in the same text, with a count in the place of the counters. Arrays are stb_ds arrays.
#pragma once

#include "interp/base/coverage_table.h"

#include <stdint.h>
#include <stdio.h>

typedef struct CoverageRow {
  const char *source, *name; // interned
  RowKind kind;
  uint32_t line, column, ordinal, way;
  uint64_t count;
} CoverageRow;

// Appends those of a table whose `count` counters have these totals; or with null, of rows_write.
void rows_read(CoverageRow **rows, const char *text, const uint64_t *totals, size_t count);
void rows_write(const CoverageRow *rows, FILE *out);

typedef enum Merging { KEEP_GREATEST, ADD_UP } Merging;

// Sorts them by source, kind and place, and makes one of those that differ only in their counts.
void rows_merge(CoverageRow **rows, Merging merging);
