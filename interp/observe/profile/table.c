// A profile as a table for each kernel, with its worst lines first.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/lanes.h"
#include "interp/observe/profile/counts.h"

#include <inttypes.h>

enum { LONGEST_SOURCE = 72, NARROWEST_COLUMN = 5 };

typedef struct ColumnWidths {
  int place, columns[PROFILE_COLUMN_COUNT];
  uint32_t shown;
} ColumnWidths;

static char *place_text(SourceLocation location) {
  if (!location.file) return format_string("(no line)");
  return printable_text(format_string("%s:%u", basename(location.file), location.line));
}

static void widen(int *width, const char *text) {
  if ((int)strlen(text) > *width) *width = (int)strlen(text);
}

static ColumnWidths lay_out(const KernelProfile *kernel, const Counts *total) {
  ColumnWidths layout = {.place = NARROWEST_COLUMN, .shown = kernel_profile_columns(kernel)};
  for (ptrdiff_t i = 0; i < arrlen(kernel->lines); i++) {
    char *place = place_text(kernel->lines[i]->location);
    widen(&layout.place, place);
    free(place);
  }
  Cell cells[PROFILE_COLUMN_COUNT];
  counts_cells(total, cells);
  for (int i = 0; i < PROFILE_COLUMN_COUNT; i++) {
    widen(&layout.columns[i], PROFILE_COLUMNS[i]);
    widen(&layout.columns[i], cells[i].text);
  }
  return layout;
}

static void write_counts(FILE *out, const ColumnWidths *layout, const char *place,
                         const Counts *counts) {
  Cell cells[PROFILE_COLUMN_COUNT];
  counts_cells(counts, cells);
  fprintf(out, "%-*s", layout->place, place);
  FOR_EACH_BIT (i, layout->shown)
    fprintf(out, "  %*s", layout->columns[i], cells[i].text[0] ? cells[i].text : "-");
}

static void write_line(FILE *out, const ColumnWidths *layout, const LineProfile *line) {
  char *place = place_text(line->location), *source = source_line_text(line->location);
  write_counts(out, layout, place, &line->counts);
  if (source) {
    const char *code = printable_text(source);
    code += strspn(code, " \t");
    size_t length = strnlen(code, LONGEST_SOURCE);
    while ((code[length] & 0xc0) == 0x80 && length) length--; // not within a UTF-8 character
    fprintf(out, "  %.*s%s", (int)length, code, code[length] ? "..." : "");
  }
  fputc('\n', out);
  char **problems = counts_problems(&line->counts);
  for (ptrdiff_t i = 0; i < arrlen(problems); i++) fprintf(out, "    ^ %s\n", problems[i]);
  problems_free(problems);
  free(place);
  free(source);
}

static void write_kernel(FILE *out, const KernelProfile *kernel) {
  fprintf(out, "\nkernel %s, %s\n", kernel->name, (char *)keep(kernel_profile_launches(kernel)));
  Counts total = kernel_profile_total(kernel);
  ColumnWidths layout = lay_out(kernel, &total);
  fprintf(out, "%-*s", layout.place, "line");
  FOR_EACH_BIT (i, layout.shown) fprintf(out, "  %*s", layout.columns[i], PROFILE_COLUMNS[i]);
  fputc('\n', out);
  LineProfile **ranking = kernel_profile_ranking(kernel);
  for (ptrdiff_t i = 0; i < arrlen(ranking); i++) write_line(out, &layout, ranking[i]);
  arrfree(ranking);
  write_counts(out, &layout, "total", &total);
  fputc('\n', out);
}

void profile_write_table(FILE *out, KernelProfile *const *kernels) {
  fprintf(out, "cusim profile, worst lines first. %s\n", PROFILE_CAVEAT);
  if (!arrlen(kernels)) fputs("No kernel ran.\n", out);
  for (ptrdiff_t i = 0; i < arrlen(kernels); i++) write_kernel(out, kernels[i]);
}
