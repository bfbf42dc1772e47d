// Finds and reads each source once, and looks at what stands in a row's place.
#include "interp/coverage/sources.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/report/memory_source.h"
#include "interp/report/own_line.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Source {
  const char *path;   // interned; null for a library's
  const char **lines; // stb_ds array: where each starts. Null if it cannot be read.
} Source;

// As for the compiler, a lone carriage return ends a line too.
static const char **split_lines(Bytes contents) {
  const char **lines = nullptr;
  for (const char *next = contents.data; next < contents.data + contents.size; next++) {
    arrput(lines, next);
    while (next < contents.data + contents.size && *next != '\n' && *next != '\r') next++;
    next += starts_with(next, "\r\n");
  }
  return lines;
}

// Reading a pipe or a terminal again would block, or take the program's input.
static Bytes read_regular_file(const char *path) {
  struct stat status;
  return !stat(path, &status) && S_ISREG(status.st_mode) ? read_file(path) : (Bytes){};
}

// No folder tells it for a text in memory. CuPy generates kernels, Numba brings some C++ of its
// own, and a program may hand over NVIDIA's headers.
static bool is_from_library(SourceLocation location, const char *contents) {
  return strstr(contents, "#include <cupy/carray.cuh>") ||
         ((host_stack_follows_scripts() || source_is_header(location)) &&
          strstr(contents, "NVIDIA CORPORATION"));
}

// genhtml needs a file. That is the one that the program has named, if it has the same text. Null
// for a library's.
static const char *file_for_memory(SourceLocation location, const char *copies) {
  const char *contents = memory_source_text(location) ?: "";
  const char *named = read_regular_file(location.file).data;
  if (!*contents || (named && !strcmp(named, contents))) return location.file;
  if (is_from_library(location, contents)) return nullptr;
  const char *digest = strchr(location.directory, ' ') + 1, *name = basename(location.file);
  const char *folder = text("%s/%.8s", copies, digest);
  const char *path = text("%s/%s", folder, *name ? name : "program");
  if (!file_exists(path) && make_directories(folder)) write_text_file(path, contents);
  return path;
}

static Source read_source(const char *path, const char *copies) {
  SourceLocation location = memory_source_split((SourceLocation){.file = path});
  if (source_is_in_memory(location)) path = file_for_memory(location, copies);
  if (!path || source_is_in_library_folder(path)) return (Source){};
  return (Source){intern_string(resolved_path(path) ?: path), split_lines(read_regular_file(path))};
}

static Source find_source(const char *path, const char *copies) {
  static struct {
    const char *key;
    Source value;
  } *known;
  if (hmgeti(known, path) < 0) hmput(known, path, read_source(path, copies));
  return hmget(known, path);
}

static bool starts_with_jump(const char *code) {
  static const char *const WORDS[] = {"break", "continue", "goto", "return"};
  for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
    const char *after = starts_with(code, WORDS[i]) ? code + strlen(WORDS[i]) : "_";
    if (!isalnum((unsigned char)*after) && *after != '_') return true;
  }
  return false;
}

// Numba knows no columns, and gives 0 or 1 for all.
static bool is_statement(const CoverageRow *row, const char *line) {
  if (row->kind == ROW_LINE && !row->column) return true;
  const char *code = line + (row->column ? strnlen(line, row->column - 1) : 0);
  code += strspn(code, " \t");
  return row->kind == ROW_JUMP ? starts_with_jump(code) : *code != '}';
}

// Python compiles the test of a `while` twice: for the first time round, and for the others.
static bool has_two_copies(const char *path, const char *line) {
  return ends_with(path, ".py") && starts_with(line + strspn(line, " \t"), "while ");
}

void match_with_sources(CoverageRow **rows, const char *copies) {
  size_t kept = 0;
  for (size_t i = 0; i < arrlenu(*rows); i++) {
    CoverageRow row = (*rows)[i];
    Source source = find_source(row.source, copies);
    if (!source.path || !row.line) continue;
    row.source = source.path;
    if (row.kind == ROW_UNCOUNTED) {
      row.line = 0;
    } else if (row.line > arrlenu(source.lines)) {
      row = (CoverageRow){.source = source.path, .name = "", .kind = ROW_MISSING};
    } else if (row.kind == ROW_LINE || row.kind == ROW_JUMP) {
      if (!is_statement(&row, source.lines[row.line - 1])) continue;
      row.kind = ROW_LINE;
      row.column = 0;
      if (has_two_copies(source.path, source.lines[row.line - 1])) row.ordinal = i;
    }
    (*rows)[kept++] = row;
  }
  arrsetlen(*rows, kept);
}
