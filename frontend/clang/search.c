// Where clang looks for headers. It lists the files that it found, but not the places where it
// looked in vain, and a header that appears in one of those changes the program.
#include "frontend/clang/pass.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <string.h>

Words environment_directories(Language language) {
  const char *both = getenv("CPATH");
  const char *own = getenv(language == LANGUAGE_C ? "C_INCLUDE_PATH" : "CPLUS_INCLUDE_PATH");
  Words directories = {};
  const char *lists[] = {both, own};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    char *rest = lists[i] && *lists[i] ? (char *)text("%s", lists[i]) : nullptr;
    for (const char *part; (part = strsep(&rest, ":"));)
      words_add(&directories, *part ? part : ".");
  }
  return directories;
}

static Words users_directories(const Pass *pass) {
  Words directories = environment_directories(pass->language);
  words_add_list(&directories, pass->flags->directories.items);
  words_add_list(&directories, pass->flags->system_directories.items);
  words_add(&directories, "/usr/local/include");
  return directories;
}

bool has_installed_header(const Pass *pass, const char *name) {
  Words directories = users_directories(pass);
  words_add(&directories, "/usr/include");
  FOR_EACH_WORD (directory, directories)
    if (file_exists(text("%s/%s", directory, name))) return true;
  return false;
}

// Each <name> or "name" after a word that ends in "include": a directive, __has_include, or a macro
// for it. One too many costs only a look at a path.
static Words included_names(const char *path) {
  Words names = {};
  const char *next = read_file(path).data;
  while (next && (next = strcasestr(next, "include"))) {
    next += strlen("include");
    if (starts_with(next, "_next")) next += strlen("_next");
    next += strspn(next, " \t(");
    size_t length = *next == '<' || *next == '"' ? strcspn(next + 1, ">\"\r\n") : 0;
    if (length) words_add(&names, keep_bytes(next + 1, length).data);
  }
  return names;
}

// A whole folder that is absent stands for all that could be in it.
static void add_if_absent(const char *path, Words *absent) {
  const char *latest = absent->count ? absent->items[absent->count - 1] : nullptr;
  if ((latest && starts_with(path, latest) && path[strlen(latest)] == '/') || file_exists(path))
    return;
  for (const char *above; strcmp(above = directory_of(path), path) != 0 && !file_exists(above);)
    path = above;
  words_add(absent, path);
}

Words shadowing_paths(const Pass *pass, Words inputs) {
  const Flags *flags = pass->flags;
  Words searched = users_directories(pass), names = {}, absent = {};
  words_add_list(&searched, pass->toolchain->library_headers.items);
  Words files = {};
  words_add_list(&files, inputs.items);
  if (flags->is_for_nvrtc)
    words_add(&files, pass->source); // it lies in the cache, so is not listed
  FOR_EACH_WORD (input, files) {
    // A macro may have given its name.
    FOR_EACH_WORD (directory, searched)
      if (starts_with(input, directory)) words_add(&names, input + strlen(directory));
    if (is_under_any(input, pass->system_directories)) continue;
    Words own = included_names(input);
    FOR_EACH_WORD (name, own)
      add_if_absent(*name == '/' ? name : text("%s/%s", directory_of(input), name), &absent);
    words_add_list(&names, own.items);
  }
  words_add(&searched, directory_of(pass->source));
  names = words_sorted(names);
  FOR_EACH_WORD (directory, searched)
    FOR_EACH_WORD (name, names) add_if_absent(text("%s/%s", directory, name), &absent);
  return words_sorted(absent);
}

static bool has_file_directive(const char *source) {
  for (const char *next = source; (next = strstr(next, ".inc")); next++) {
    if (starts_with(next, ".incbin")) return true;
    // Its operand is in quotes, or comes from a macro after the end of the string.
    const char *rest = starts_with(next, ".include") ? next + strlen(".include") : "";
    if (starts_with(rest + strspn(rest, " \t\\"), "\"")) return true;
  }
  return false;
}

// clang lists none of these files, and macros often put their names together.
bool assembly_reads_files(const Pass *pass, Words inputs) {
  FOR_EACH_WORD (input, inputs)
    if (has_file_directive(read_file(input).data ?: "")) return true;
  return has_file_directive(join_quoted(pass->flags->macros));
}
