// What a line's counts suggest: how much of its work is wasted, and why.
#include "interp/observe/profile/counts.h"

#include "interp/base/c_locale.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/launch.h"

#include <inttypes.h>

const char *const PROFILE_CAVEAT = "These are exact counts, not GPU times.";

const char *const PROFILE_COLUMNS[PROFILE_COLUMN_COUNT] = {
    "instructions", "lanes", "divergent",  "requests", "sectors/req",
    "conflicts",    "waits", "bulk bytes", "products", "remote"};

char *kernel_profile_launches(const KernelProfile *kernel) {
  bool is_one = kernel->launches == 1;
  if (!kernel->script)
    return format_string("%" PRIu64 " launch%s", kernel->launches, is_one ? "" : "es");
  return printable_text(format_string("%" PRIu64 " launch%s from %s:%u", kernel->launches,
                                      is_one ? "" : "es, the first", basename(kernel->script->file),
                                      kernel->script->line));
}

Counts kernel_profile_total(const KernelProfile *kernel) {
  Counts total = {};
  for (ptrdiff_t i = 0; i < arrlen(kernel->lines); i++) {
#define COUNT(name) total.name += kernel->lines[i]->counts.name;
#include "interp/observe/profile/counts.def"
  }
  return total;
}

static Cell ratio(uint64_t part, uint64_t whole) {
  Cell cell = {};
  if (whole) format_in_c_locale(cell.text, sizeof cell.text, "%.1f", (double)part / (double)whole);
  return cell;
}

static Cell number(uint64_t count, bool applies) {
  Cell cell = {};
  if (applies) snprintf(cell.text, sizeof cell.text, "%" PRIu64, count);
  return cell;
}

// Waste is measured in the extra steps that a warp's work takes: a sector, a pass over the banks,
// or an instruction's worth of idle lanes. A little of it is not worth a word.
static uint64_t sector_waste(const Counts *counts) {
  uint64_t extra = counts->global_sectors - counts->global_ideal_sectors;
  return extra * 2 >= counts->global_ideal_sectors ? extra : 0;
}

static uint64_t bank_waste(const Counts *counts) {
  return counts->bank_conflicts * 10 >= counts->shared_requests ? counts->bank_conflicts : 0;
}

static uint64_t divergence_waste(const Counts *counts) {
  return counts->divergent_branches * 5 >= counts->branches ? counts->divergent_branches : 0;
}

static uint64_t lane_waste(const Counts *counts) {
  if (counts->bulk_copies) return 0; // one thread is meant to start those
  uint64_t idle = (counts->instructions * WARP_SIZE - counts->active_lanes) / WARP_SIZE;
  return idle * 3 >= counts->instructions ? idle : 0;
}

static char *describe_sectors(const Counts *counts) {
  return format_string("uncoalesced: a global request touches %s sectors where %s would do; let "
                       "neighbouring threads use neighbouring addresses",
                       ratio(counts->global_sectors, counts->global_requests).text,
                       ratio(counts->global_ideal_sectors, counts->global_requests).text);
}

static char *describe_banks(const Counts *counts) {
  return format_string("bank conflicts: a shared request needs %s extra passes; pad the array's "
                       "rows, or let neighbouring threads use neighbouring words",
                       ratio(counts->bank_conflicts, counts->shared_requests).text);
}

static char *describe_divergence(const Counts *counts) {
  return format_string("divergence: %" PRIu64 " of %" PRIu64
                       " branches split their warp, which then runs both sides in turn",
                       counts->divergent_branches, counts->branches);
}

static char *describe_lanes(const Counts *counts) {
  return format_string("idle lanes: only %s of a warp's 32 lanes are active",
                       ratio(counts->active_lanes, counts->instructions).text);
}

static const struct {
  uint64_t (*waste)(const Counts *);
  char *(*describe)(const Counts *);
} PROBLEMS[] = {{sector_waste, describe_sectors},
                {bank_waste, describe_banks},
                {divergence_waste, describe_divergence},
                {lane_waste, describe_lanes}};

char **counts_problems(const Counts *counts) {
  char **problems = nullptr;
  for (size_t i = 0; i < COUNT_OF(PROBLEMS); i++)
    if (PROBLEMS[i].waste(counts)) arrput(problems, PROBLEMS[i].describe(counts));
  return problems;
}

void problems_free(char **problems) {
  for (ptrdiff_t i = 0; i < arrlen(problems); i++) free(problems[i]);
  arrfree(problems);
}

static uint64_t total_waste(const Counts *counts) {
  uint64_t waste = 0;
  for (size_t i = 0; i < COUNT_OF(PROBLEMS); i++) waste += PROBLEMS[i].waste(counts);
  return waste;
}

static int compare_ranks(const void *left, const void *right) {
  const LineProfile *a = *(LineProfile *const *)left, *b = *(LineProfile *const *)right;
  uint64_t waste_a = total_waste(&a->counts), waste_b = total_waste(&b->counts);
  if (waste_a != waste_b) return waste_a > waste_b ? -1 : 1;
  if (a->counts.instructions != b->counts.instructions)
    return a->counts.instructions > b->counts.instructions ? -1 : 1;
  return compare_source_lines(a->location, b->location);
}

LineProfile **kernel_profile_ranking(const KernelProfile *kernel) {
  LineProfile **ranking = nullptr;
  for (ptrdiff_t i = 0; i < arrlen(kernel->lines); i++) arrput(ranking, kernel->lines[i]);
  if (ranking) qsort(ranking, arrlenu(ranking), sizeof *ranking, compare_ranks);
  return ranking;
}

static Cell judged(Cell cell, bool bad) {
  cell.bad = bad;
  return cell;
}

void counts_cells(const Counts *counts, Cell cells[PROFILE_COLUMN_COUNT]) {
  Cell row[PROFILE_COLUMN_COUNT] = {
      number(counts->instructions, true),
      judged(ratio(counts->active_lanes, counts->instructions), lane_waste(counts)),
      judged(number(counts->divergent_branches, counts->branches), divergence_waste(counts)),
      number(counts->global_requests, counts->global_requests),
      judged(ratio(counts->global_sectors, counts->global_requests), sector_waste(counts)),
      judged(number(counts->bank_conflicts, counts->shared_requests), bank_waste(counts)),
      number(counts->barrier_waits, counts->barrier_waits),
      number(counts->bulk_bytes, counts->bulk_copies),
      number(counts->products, counts->products),
      number(counts->remote_shared_requests, counts->remote_shared_requests)};
  memcpy(cells, row, sizeof row);
}

uint32_t kernel_profile_columns(const KernelProfile *kernel) {
  Counts total = kernel_profile_total(kernel);
  Cell cells[PROFILE_COLUMN_COUNT];
  counts_cells(&total, cells);
  uint32_t columns = 0;
  for (unsigned i = 0; i < PROFILE_COLUMN_COUNT; i++)
    if (i < USUAL_COLUMN_COUNT || cells[i].text[0]) columns |= 1U << i;
  return columns;
}

int compare_source_lines(SourceLocation a, SourceLocation b) {
  return strcmp(a.file ?: "", b.file ?: "") ?: (a.line > b.line) - (a.line < b.line);
}
