// What the counters of one function mean. The frontend writes such a table as text, and
// interp/coverage/ reads it. For
//
//     7  __device__ int clamp(int x) {
//     8    if (x > 5)
//     9      return 5;
//
// it has the number of counters, and then these rows:
//
//     S /home/me/clamp.cu
//     F 7 0 0 0 0 clamp
//     L 7 0 0 0 0
//     L 8 0 0 0 1
//     B 8 9 0 0 3
//     B 8 9 0 1 2-3
//     L 9 5 0 0 4
//
// An S row names the source of those that follow. The others have a line, a column, an ordinal and
// a way; then the counters to add and subtract; and for a function its name.
#pragma once

// Named metadata with a node for each table.
#define COVERAGE_TABLES "cusim.coverage"

// Stands for a lambda's class in the name of a function. lcov knows lambdas by it.
#define LAMBDA_NAME "{lambda()}"

typedef enum RowKind : char {
  ROW_SOURCE = 'S',
  ROW_FUNCTION = 'F',
  // One piece of a line's code. The line counts what its busiest piece does. The ordinal tells
  // apart the copies that another compiler has inlined, which add up. The column is 0 unless all of
  // the piece is in one place, as the code that clang puts on a closing brace is.
  ROW_LINE = 'L',
  // A piece that only jumps. It counts if the source has a `break` or the like there.
  ROW_JUMP = 'J',
  // One way out of a branch. The ordinal tells apart the branches at one place, as in a macro.
  ROW_BRANCH = 'B',
  // The rest are in no table, but the processes of a run hand them on in the same form.
  ROW_DECLARED = 'D',  // a statement in Python; the `way` is its function's first line
  ROW_UNCOUNTED = 'U', // the source has code with no counters
  ROW_MISSING = 'M',   // it cannot be read, or is shorter than its code says
} RowKind;
