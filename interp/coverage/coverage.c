// Hands on this process's counts, and in the first process gathers those of all.
#include "interp/coverage/coverage.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/words.h"
#include "interp/coverage/counters.h"
#include "interp/coverage/lcov.h"
#include "interp/coverage/sources.h"
#include "interp/coverage/unused.h"
#include "interp/report/notice.h"
#include "interp/report/output_path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

// Holds the first process's id, the folder and the file, a line each. A process that is given
// another file is the first of a run of its own.
#define RUN_VARIABLE "CUSIM_COVERAGE_RUN"

// Besides the counts, the folder has two files for a module, named by its digest: its image with
// counters, and an empty one once its tables are among the counts.
#define COUNTS_PREFIX "counts-"

static struct {
  const char *path, *folder; // null without the option
  pid_t first_process;
  _Atomic pid_t
      owner; // of the counts, until it has saved them. A forked child has a copy of those.
  pthread_mutex_t lock;  // guards the rest
  Words listed_modules;  // the paths of their empty files
  CoverageRow *no_table; // stb_ds array: the rows that come from no table
} run = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool join_run(void) {
  Words fields = split_at(getenv(RUN_VARIABLE) ?: "", "\n");
  if (fields.count != 3 || strcmp(fields.items[2], run.path) != 0) return false;
  run.first_process = (pid_t)strtol(fields.items[0], nullptr, 10);
  run.folder = fields.items[1];
  return true;
}

static char *cannot_write(void) {
  return format_string("cannot write the coverage file %s: %s", run.path, strerror(errno));
}

char *coverage_start(const char *pattern) {
  if (!pattern) return nullptr;
  run.path = keep(output_path(pattern));
  run.owner = getpid();
  if (join_run()) return nullptr;
  FILE *file = fopen(run.path, "we");
  if (!file) return cannot_write();
  fclose(file);
  const char *temporary = resolved_path(temporary_folder()) ?: "/tmp";
  run.folder = mkdtemp(keep(format_string("%s/cusim-coverage-XXXXXX", temporary)));
  if (!run.folder)
    return format_string("cannot make a folder in %s: %s", temporary, strerror(errno));
  run.first_process = getpid();
  setenv(RUN_VARIABLE, text("%d\n%s\n%s", run.first_process, run.folder, run.path), true);
  return nullptr;
}

bool coverage_is_on(void) { return run.folder; }

// It gets its name once it is whole, since others may read it, and this process may be killed.
static bool save_whole(const char *path, Bytes contents) {
  char *draft = keep(format_string("%s/.draft-XXXXXX", run.folder));
  int descriptor = mkostemp(draft, O_CLOEXEC);
  FILE *file = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
  if (file) fwrite(contents.data, 1, contents.size, file);
  return file && !(ferror(file) | fclose(file)) && !rename(draft, path);
}

static const char *path_for_module(Origin module, const char *extension) {
  return text("%s/%.*s.%s", run.folder, ORIGIN_DIGEST_BYTES, module.digest, extension);
}

Bytes coverage_find_image(Origin module) { return load_file(path_for_module(module, "ll")); }

void coverage_share_image(Origin module, Bytes image) {
  save_whole(path_for_module(module, "ll"), image);
}

bool coverage_wants_tables(Origin module) {
  if (!module.digest) return true;
  const char *path = path_for_module(module, "listed");
  if (file_exists(path)) return false;
  pthread_mutex_lock(&run.lock);
  words_add(&run.listed_modules, path);
  pthread_mutex_unlock(&run.lock);
  return true;
}

static void add_row(CoverageRow row) {
  pthread_mutex_lock(&run.lock);
  arrput(run.no_table, row);
  pthread_mutex_unlock(&run.lock);
}

void coverage_lacks_counters(SourceLocation function) {
  char *path = source_path(function);
  add_row(
      (CoverageRow){intern_string(path), intern_string(""), ROW_UNCOUNTED, .line = function.line});
  free(path);
}

void coverage_declare_function(const char *path, const char *name, const unsigned *lines,
                               size_t count) {
  for (size_t i = 0; i < count; i++)
    add_row((CoverageRow){intern_string(path), intern_string(name), ROW_DECLARED, .line = lines[i],
                          .way = lines[0]});
}

// Adds the rows of one function to those of the others.
static void add_function(CoverageRow **all, CoverageRow *rows) {
  match_with_sources(&rows, text("%s.sources", run.path));
  rows_merge(&rows, KEEP_GREATEST);
  for (size_t i = 0; i < arrlenu(rows); i++) {
    if (rows[i].kind != ROW_BRANCH) rows[i].ordinal = 0;
    arrput(*all, rows[i]);
  }
  arrfree(rows);
}

static CoverageRow *own_rows(void) {
  CounterTable *tables = nullptr;
  uint64_t *totals = nullptr;
  CoverageRow *all = nullptr;
  counters_read(&tables, &totals);
  for (const CounterTable *table = tables; totals && table < tables + arrlen(tables); table++) {
    CoverageRow *rows = nullptr;
    rows_read(&rows, table->rows, totals + table->first, table->count);
    add_function(&all, rows);
  }
  add_function(&all, run.no_table);
  run.no_table = nullptr;
  arrfree(tables);
  arrfree(totals);
  rows_merge(&all, ADD_UP);
  return all;
}

// A process that outlives the run has not failed, and only gets a note.
static bool hand_on(const CoverageRow *rows) {
  Bytes counts;
  FILE *memory = open_memstream(&counts.data, &counts.size);
  rows_write(rows, memory);
  fclose(memory);
  keep(counts.data);
  // A process id may come round again, so the file is made first, under a name that is free.
  char *path = keep(format_string("%s/" COUNTS_PREFIX "XXXXXX", run.folder));
  int descriptor = mkstemp(path);
  if (descriptor < 0 || close(descriptor) || !save_whole(path, counts)) {
    bool is_late = errno == ENOENT;
    notice(text("%s will lack this process's counts: %s", run.path,
                is_late ? "the run has ended before it" : strerror(errno)));
    return is_late;
  }
  FOR_EACH_WORD (mark, run.listed_modules) save_whole(mark, (Bytes){counts.data, 0});
  return true;
}

static void gather(CoverageRow **rows) {
  DIR *folder = opendir(run.folder);
  size_t merged = arrlenu(*rows);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    if (!starts_with(entry->d_name, COUNTS_PREFIX)) continue;
    char *counts = load_file(text("%s/%s", run.folder, entry->d_name)).data;
    rows_read(rows, counts ?: "", nullptr, 0);
    free(counts);
    if (arrlenu(*rows) < 2 * merged) continue;
    rows_merge(rows, ADD_UP);
    merged = arrlenu(*rows);
  }
  if (folder) closedir(folder);
  remove_tree(run.folder);
  rows_merge(rows, ADD_UP);
  add_unused_functions(rows);
}

static void tell_what_is_left_out(const CoverageRow *rows) {
  for (const CoverageRow *row = rows; row < rows + arrlen(rows); row++) {
    if (row->kind == ROW_UNCOUNTED)
      notice(text("the coverage leaves out code from %s, which has no counters: compile it again "
                  "with this cusim, and for -ptx with --device-coverage in CUSIM_OPTIONS",
                  row->source));
    if (row->kind == ROW_MISSING)
      notice(text("the coverage leaves out code from %s, since that file cannot be read or has "
                  "become shorter",
                  row->source));
  }
  if (!rows)
    notice(text("%s is empty, since no process has loaded device code of yours", run.path));
}

static bool write_coverage(const CoverageRow *rows) {
  tell_what_is_left_out(rows);
  FILE *file = fopen(run.path, "we");
  if (file) lcov_write(rows, file);
  if (file && !(ferror(file) | fclose(file))) return true;
  fprintf(stderr, "cusim: error: %s\n", (char *)keep(cannot_write()));
  return false;
}

bool coverage_finish(void) {
  if (!run.folder || !atomic_compare_exchange_strong(&run.owner, &(pid_t){getpid()}, 0))
    return true;
  pthread_mutex_lock(&run.lock);
  CoverageRow *rows = own_rows();
  bool is_first = run.first_process == getpid();
  if (is_first) gather(&rows);
  bool written = is_first ? write_coverage(rows) : !rows || hand_on(rows);
  pthread_mutex_unlock(&run.lock);
  arrfree(rows);
  return written;
}
