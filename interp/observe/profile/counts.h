// A profile's counts, what they suggest, and the forms in which they are written.
#pragma once

#include "interp/report/source.h"

#include <stdio.h>

typedef struct Counts {
#define COUNT(name) uint64_t name;
#include "interp/observe/profile/counts.def"
} Counts;

typedef struct LineProfile {
  SourceLocation location; // with no column
  Counts counts;
} LineProfile;

typedef struct KernelProfile {
  char *name, *linkage_name;
  uint64_t launches;
  const SourceLocation *script; // the line of Python that first launched it, or null
  LineProfile **lines;          // stb_ds array; in source order when it is written
} KernelProfile;

extern const char *const PROFILE_CAVEAT;

// Orders by file, then by line.
int compare_source_lines(SourceLocation a, SourceLocation b);

// Such as "2 launches, the first from sum.py:30". The caller frees it.
char *kernel_profile_launches(const KernelProfile *kernel);

Counts kernel_profile_total(const KernelProfile *kernel);

// Sentences that say what is wrong with a line: an stb_ds array for problems_free.
char **counts_problems(const Counts *counts);
void problems_free(char **problems);

// The lines with the most wasted work first, then the busiest: an stb_ds array for the caller.
LineProfile **kernel_profile_ranking(const KernelProfile *kernel);

// The columns that people see. Those after the usual ones appear only where they apply.
enum { USUAL_COLUMN_COUNT = 7, PROFILE_COLUMN_COUNT = 10 };
extern const char *const PROFILE_COLUMNS[PROFILE_COLUMN_COUNT];
typedef struct Cell {
  char text[24]; // empty where it does not apply
  bool bad;
} Cell;
void counts_cells(const Counts *counts, Cell cells[PROFILE_COLUMN_COUNT]);
uint32_t kernel_profile_columns(const KernelProfile *kernel); // a bit for each that appears

// Each takes an stb_ds array, in the order of the kernels' first launches.
typedef void ProfileWriter(FILE *out, KernelProfile *const *kernels);
ProfileWriter profile_write_table, profile_write_json, profile_write_html;
