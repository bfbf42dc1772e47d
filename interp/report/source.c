// The text of source lines, and readable names.
#include "interp/report/source.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/memory_source.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *cxa_demangle(const char *name, char *buffer, size_t *length,
                   int *status) __asm__("__cxa_demangle");

bool same_place(SourceLocation a, SourceLocation b) {
  if (a.line != b.line || a.column != b.column) return false;
  if (source_is_in_memory(a) && a.directory != b.directory) return false;
  return a.file == b.file || (a.file && b.file && strcmp(a.file, b.file) == 0);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char **library_folders; // stb_ds array

const SourceLocation *source_kept(SourceLocation location) {
  static struct {
    SourceLocation key, *value;
  } *kept;
  location.reached_from = nullptr;
  pthread_mutex_lock(&lock);
  SourceLocation *copy = hmget(kept, location);
  if (!copy) {
    copy = allocate_zeroed(1, sizeof *copy);
    *copy = location;
    hmput(kept, location, copy);
  }
  pthread_mutex_unlock(&lock);
  return copy;
}

void source_add_library_folder(const char *folder) {
  const char *kept = text("%s/", folder);
  pthread_mutex_lock(&lock);
  arrput(library_folders, kept);
  pthread_mutex_unlock(&lock);
}

bool source_is_in_library_folder(const char *path) {
  bool found = false;
  pthread_mutex_lock(&lock);
  for (size_t i = 0; !found && i < arrlenu(library_folders); i++)
    found = starts_with(path, library_folders[i]) &&
            !strstr(path + strlen(library_folders[i]), "-packages/");
  pthread_mutex_unlock(&lock);
  return found;
}

char *source_path(SourceLocation location) {
  if (location.file[0] == '/' || !location.directory || !location.directory[0] ||
      source_is_in_memory(location))
    return format_string("%s", location.file);
  // The front end spells a directory "/./home", so that clang leaves absolute paths whole.
  const char *directory = location.directory + (strncmp(location.directory, "/./", 3) ? 0 : 2);
  return format_string("%s/%s", directory, location.file);
}

char *source_shown_path(SourceLocation location) {
  char *path = source_path(location);
  bool stays_whole = location.file[0] == '/' && !ends_with(location.file, ".py");
  char *here = stays_whole ? nullptr : get_current_dir_name();
  size_t length = here ? strlen(here) : 0;
  const char *start = path;
  if (here && strncmp(path, here, length) == 0 && path[length] == '/') start += length + 1;
  while (strncmp(start, "./", 2) == 0) start += 2;
  memmove(path, start, strlen(start) + 1);
  free(here);
  return path;
}

// As for the compiler, a lone carriage return ends a line too. False at the end of the file.
static bool skip_line(FILE *file) {
  int next;
  do next = getc_unlocked(file);
  while (next != EOF && next != '\n' && next != '\r');
  if (next == '\r' && (next = getc_unlocked(file)) != '\n') ungetc(next, file);
  return next != EOF;
}

static FILE *open_source(SourceLocation location) {
  if (source_is_in_memory(location)) {
    const char *contents = memory_source_text(location);
    return contents ? fmemopen((char *)contents, strlen(contents), "r") : nullptr;
  }
  char *path = source_path(location);
  struct stat status;
  // Reading a pipe or a terminal again would block, or take the program's input.
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : nullptr;
  free(path);
  return file;
}

char *source_line_text(SourceLocation location) {
  FILE *file = location.file && location.line ? open_source(location) : nullptr;
  if (!file) return nullptr;
  char *text = nullptr;
  size_t capacity = 0;
  for (uint32_t line = 1; line < location.line && skip_line(file);) line++;
  bool exists = getline(&text, &capacity, file) >= 0;
  fclose(file);
  if (!exists) {
    free(text);
    return nullptr;
  }
  text[strcspn(text, "\r\n")] = 0;
  return text;
}

char *printable_text(char *text) {
  for (char *at = text; *at; at++)
    if (((unsigned char)*at < ' ' && *at != '\t') || *at == '\x7f') *at = ' ';
  return text;
}

// Cuts "(float*) const" from the end of a demangled function.
static void drop_parameters(char *name) {
  char *close = strrchr(name, ')');
  if (!close || (close[1] && close[1] != ' ') || strpbrk(close, ":>")) return;
  int depth = 0;
  for (char *at = close; at > name; at--) {
    depth += (*at == ')') - (*at == '(');
    if (depth == 0) {
      *at = 0;
      return;
    }
  }
}

// Only a template's name is mangled with its result type.
static void drop_result_type(char *name) {
  size_t length = strlen(name);
  if (!length || name[length - 1] != '>') return;
  const char *operator_word = strstr(name, "operator");
  const char *start = name;
  int depth = 0;
  for (const char *at = name; *at && (at != operator_word || depth); at++) {
    depth += !!strchr("<({[", *at) - !!strchr(">)}]", *at);
    if (depth == 0 && *at == ' ' && strncmp(at, " const::", 8) != 0) start = at + 1;
  }
  memmove(name, start, strlen(start) + 1);
}

char *demangle_name(const char *linkage_name, bool with_parameters) {
  int status = 0;
  char *name = strncmp(linkage_name, "_Z", 2) == 0
                   ? cxa_demangle(linkage_name, nullptr, nullptr, &status)
                   : nullptr;
  if (!name) return format_string("%s", linkage_name);
  if (!with_parameters) drop_parameters(name);
  drop_result_type(name);
  return name;
}

bool kernel_name_matches(const char *pattern, const char *name) {
  char *bare = copy_string(name, strcspn(name, "<"));
  const char *colon = strrchr(bare, ':');
  size_t start = colon ? (size_t)(colon + 1 - bare) : 0;
  bool matches = !fnmatch(pattern, name, 0) || !fnmatch(pattern, name + start, 0) ||
                 !fnmatch(pattern, bare, 0) || !fnmatch(pattern, bare + start, 0);
  free(bare);
  return matches;
}
