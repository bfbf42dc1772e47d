// A profile as one HTML file with no scripts: each kernel's source, as a heat map.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/lanes.h"
#include "interp/observe/profile/counts.h"
#include "interp/report/json_text.h"

#include <inttypes.h>

enum { LONGEST_GAP = 8, CONTEXT_LINES = 2, WORST_LINES = 3 };

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>cusim profile</title>\n<style>\n"
    ":root { color-scheme: light dark; --bad: #b3261e; --faint: #6b6b6b }\n"
    "@media (prefers-color-scheme: dark) { :root { --bad: #ff9a90; --faint: #a0a0a0 } }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; margin: 1.5em 2em }\n"
    "h2 { margin: 1.6em 0 .3em; overflow-wrap: anywhere }\n"
    "small, dl, .number { color: var(--faint); font-weight: normal }\n"
    "dl { display: grid; grid-template-columns: max-content auto; gap: 0 1em; font-size: 13px }\n"
    "dt { font-weight: bold } dd { margin: 0 }\n"
    "section { overflow-x: auto }\n"
    "table { border-collapse: collapse; font: 13px/1.5 ui-monospace, monospace; width: 100% }\n"
    "th, td { padding: 0 .6em; text-align: right; vertical-align: top; white-space: nowrap }\n"
    "thead th, .file th { border-bottom: 1px solid var(--faint) }\n"
    "tfoot td { border-top: 1px solid var(--faint); font-weight: bold }\n"
    ".file th { text-align: left; padding-top: .6em }\n"
    ".source { text-align: left; white-space: pre-wrap; width: 100%; min-width: 30em; tab-size: "
    "4;\n"
    "  background: rgb(255 110 0 / calc(var(--heat, 0) * .55%)) }\n"
    ".bad { color: var(--bad); font-weight: bold }\n"
    ".problem { color: var(--bad); font-family: system-ui, sans-serif; text-align: left;\n"
    "  white-space: normal }\n"
    "tr:target { outline: 2px solid var(--bad) }\n"
    "</style>\n</head>\n<body>\n<h1>cusim profile</h1>\n";

static const char *const MEANINGS[PROFILE_COLUMN_COUNT] = {
    "IR instructions, once for each warp; the more a line ran, the deeper its colour",
    "active lanes for each instruction, of 32",
    "branches that split a warp",
    "warps' requests to global memory",
    "32-byte sectors that each of those touches",
    "extra passes over shared memory's banks",
    "warps' waits at barriers",
    "bytes that bulk copies, tensor copies and asynchronous stores write",
    "wgmma instructions, once for each warpgroup",
    "warps' requests to the shared memory of another block"};

static void write_text(FILE *out, const char *text) {
  char *printable = printable_text(format_string("%s", text));
  json_t *unicode = text_json(printable);
  free(printable);
  for (const char *at = json_string_value(unicode); *at; at++) {
    if (strchr("<>&\"'", *at))
      fprintf(out, "&#%d;", *at);
    else
      fputc(*at, out);
  }
  json_decref(unicode);
}

static void write_cells(FILE *out, uint32_t columns, const Counts *counts) {
  Cell cells[PROFILE_COLUMN_COUNT] = {};
  if (counts) counts_cells(counts, cells);
  FOR_EACH_BIT (i, columns)
    fprintf(out, "<td%s>%s</td>", cells[i].bad ? " class=\"bad\"" : "", cells[i].text);
}

static void write_source(FILE *out, SourceLocation location, const char *text, uint64_t heat) {
  fprintf(out, "<td class=\"number\">%.0u</td><td class=\"source\" style=\"--heat:%" PRIu64 "\">",
          location.line, heat);
  write_text(out, text ?: "");
  fputs("</td></tr>\n", out);
}

// Lines that never ran, up to but not including `end`.
static void write_context(FILE *out, uint32_t columns, SourceLocation location, uint32_t first,
                          uint32_t end) {
  for (location.line = first; location.line < end; location.line++) {
    char *text = source_line_text(location);
    if (!text) return;
    fputs("<tr>", out);
    write_cells(out, columns, nullptr);
    write_source(out, location, text, 0);
    free(text);
  }
}

static void write_line(FILE *out, uint32_t columns, size_t kernel, ptrdiff_t index,
                       const LineProfile *line, uint64_t busiest) {
  fprintf(out, "<tr id=\"k%zu-%td\">", kernel, index);
  write_cells(out, columns, &line->counts);
  char *text = source_line_text(line->location);
  write_source(out, line->location, text, line->counts.instructions * 100 / busiest);
  free(text);
  char **problems = counts_problems(&line->counts);
  for (ptrdiff_t i = 0; i < arrlen(problems); i++)
    fprintf(out, "<tr><td colspan=\"%d\"></td><td class=\"problem\">%s</td></tr>\n",
            __builtin_popcount(columns) + 1, problems[i]);
  problems_free(problems);
}

static bool same_file(const LineProfile *a, const LineProfile *b) {
  return !strcmp(a->location.file ?: "", b->location.file ?: "");
}

static bool are_close(const LineProfile *a, const LineProfile *b) {
  return same_file(a, b) && b->location.line - a->location.line <= LONGEST_GAP;
}

static void write_lines(FILE *out, uint32_t columns, size_t number, const KernelProfile *kernel) {
  LineProfile **lines = kernel->lines;
  uint64_t busiest = 1;
  for (ptrdiff_t i = 0; i < arrlen(lines); i++)
    if (lines[i]->counts.instructions > busiest) busiest = lines[i]->counts.instructions;
  for (ptrdiff_t i = 0; i < arrlen(lines); i++) {
    SourceLocation at = lines[i]->location;
    if (i && are_close(lines[i - 1], lines[i])) {
      write_context(out, columns, at, lines[i - 1]->location.line + 1, at.line);
    } else {
      fprintf(out, "<tr class=\"file\"><th colspan=\"%d\">", __builtin_popcount(columns) + 2);
      write_text(out, at.file ?: "instructions with no source line");
      fputs("</th></tr>\n", out);
      write_context(out, columns, at, at.line > CONTEXT_LINES ? at.line - CONTEXT_LINES : 1,
                    at.line);
    }
    write_line(out, columns, number, i, lines[i], busiest);
  }
}

static void write_worst_lines(FILE *out, size_t number, const KernelProfile *kernel) {
  LineProfile **ranking = kernel_profile_ranking(kernel);
  fputs("<ul>\n", out);
  for (ptrdiff_t rank = 0; rank < arrlen(ranking) && rank < WORST_LINES; rank++) {
    char **problems = counts_problems(&ranking[rank]->counts);
    if (problems && ranking[rank]->location.file) {
      ptrdiff_t index = 0;
      while (kernel->lines[index] != ranking[rank]) index++;
      fprintf(out, "<li><a href=\"#k%zu-%td\">", number, index);
      write_text(out, basename(ranking[rank]->location.file));
      fprintf(out, ":%u</a> %s</li>\n", ranking[rank]->location.line, problems[0]);
    }
    problems_free(problems);
  }
  fputs("</ul>\n", out);
  arrfree(ranking);
}

static void write_kernel(FILE *out, size_t number, const KernelProfile *kernel) {
  fputs("<section>\n<h2>", out);
  write_text(out, kernel->name);
  fputs(" <small>", out);
  write_text(out, keep(kernel_profile_launches(kernel)));
  fputs("</small></h2>\n", out);
  write_worst_lines(out, number, kernel);
  uint32_t columns = kernel_profile_columns(kernel);
  fputs("<table>\n<thead><tr>", out);
  FOR_EACH_BIT (i, columns) fprintf(out, "<th>%s</th>", PROFILE_COLUMNS[i]);
  fputs("<th>line</th><th></th></tr></thead>\n<tbody>\n", out);
  write_lines(out, columns, number, kernel);
  fputs("</tbody>\n<tfoot><tr>", out);
  Counts total = kernel_profile_total(kernel);
  write_cells(out, columns, &total);
  write_source(out, (SourceLocation){}, "total", 0);
  fputs("</tfoot>\n</table>\n</section>\n", out);
}

void profile_write_html(FILE *out, KernelProfile *const *kernels) {
  fprintf(out, "%s<p>%s</p>\n<dl>\n", HEAD, arrlen(kernels) ? PROFILE_CAVEAT : "No kernel ran.");
  uint32_t columns = 0;
  for (size_t i = 0; i < arrlenu(kernels); i++) columns |= kernel_profile_columns(kernels[i]);
  FOR_EACH_BIT (i, columns)
    fprintf(out, "<dt>%s</dt><dd>%s</dd>\n", PROFILE_COLUMNS[i], MEANINGS[i]);
  fputs("</dl>\n", out);
  for (size_t i = 0; i < arrlenu(kernels); i++) write_kernel(out, i, kernels[i]);
  fputs("</body>\n</html>\n", out);
}
