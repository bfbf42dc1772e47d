// Precompiled headers, which take most of a second off each pass. The first holds the prelude, and
// is shared by all sources. A second, chained to it, holds the library headers that a source begins
// with; their include guards then make the source's own #include lines free.
#include "frontend/clang/pass.h"

#include "interp/base/files.h"

#include <string.h>
#include <unistd.h>

const char *skip_blanks_and_comments(const char *next) {
  for (;;) {
    next += strspn(next, " \t\r\n");
    const char *end;
    if (starts_with(next, "/*") && (end = strstr(next + 2, "*/")))
      next = end + 2;
    else if (starts_with(next, "//") && (end = strchr(next, '\n')) &&
             !memchr(next, '\\', end - next))
      next = end;
    else
      return next;
  }
}

static bool is_users_header(const Pass *pass, const char *name) {
  const Flags *flags = pass->flags;
  // -include, by which it is precompiled, looks in the working directory first.
  Words directories = environment_directories(pass->language);
  words_add(&directories, directory_of(pass->source), ".");
  words_add_list(&directories, flags->directories.items);
  FOR_EACH_WORD (directory, directories)
    if (file_exists(text("%s/%s", directory, name))) return true;
  // What -isystem names is a library, but a header of it without a guard would be included twice.
  FOR_EACH_WORD (directory, flags->system_directories) {
    const char *header = read_file(text("%s/%s", directory, name)).data;
    if (!header) continue;
    header = skip_blanks_and_comments(header);
    return !starts_with(header, "#pragma once") && !starts_with(header, "#ifndef");
  }
  return *name == '/' || *name == '.';
}

Words leading_includes(const Pass *pass) {
  Words headers = {};
  if (pass->flags->is_for_nvrtc) return pass->flags->forced_includes;
  if (pass->flags->forced_includes.count) return headers;
  const char *next = plain_text(pass->contents);
  while (*(next = skip_blanks_and_comments(next)) == '#') {
    next += 1 + strspn(next + 1, " \t");
    if (!starts_with(next, "include")) break;
    next += strlen("include");
    next += strspn(next, " \t");
    if (*next != '<' && *next != '"') break;
    const char *name = keep_bytes(next + 1, strcspn(next + 1, ">\"\n")).data;
    next += 1 + strlen(name);
    if (!*next++ || is_users_header(pass, name)) break;
    words_add(&headers, name);
  }
  return headers;
}

static bool emit_precompiled(const Pass *, Words *command) {
  words_add(command, "-Xclang", "-emit-pch", "-fpch-instantiate-templates", "-Xclang",
            "-fno-pch-timestamp");
  return true;
}

// Writes out each #include, with empty files in place of the host's headers.
static bool emit_whole_text(const Pass *pass, Words *command) {
  const char *folder = cache_scratch_path(pass->cache, "empty");
  words_add(command, "-E", "-frewrite-includes", "-I", folder, "-isystem",
            text("%s/include/cccl", pass->toolchain->cuda));
  Words names = split_at("assert.h climits cmath cstdlib ctype.h cuda.h limits limits.h math.h new "
                         "stddef.h stdio.h stdlib.h string.h time.h utility",
                         " ");
  if (!make_directories(folder)) return false;
  FOR_EACH_WORD (name, names)
    if (!write_text_file(text("%s/%s", folder, name), "")) return false;
  return true;
}

static bool find_or_make(const Pass *pass, Words command, const char *includes, Words inputs,
                         bool (*add_action)(const Pass *, Words *command), CacheEntry *header) {
  const Cache *cache = pass->cache;
  CacheKey key = clang_key(pass, includes, command);
  if (cache_find(cache, &key, header)) return true;
  int lock = cache_lock(cache, &key);
  bool made = cache_find(cache, &key, header);
  if (!made) {
    // Its main file must still be there when the header is used.
    const char *input = text("%s/cusim/precompiled.h", toolchain_headers(pass->toolchain));
    const char *output = cache_scratch_path(cache, "header.pch");
    Words whole = {}, read = {};
    words_add_list(&whole, command.items);
    words_add_list(&read, inputs.items);
    Words names = split_at(includes, "\n");
    FOR_EACH_WORD (name, names) words_add(&whole, "-include", name);
    made = add_action(pass, &whole) && !clang_run(pass, whole, input, output, &read).status;
    // For NVRTC, the second header holds the user's own too.
    bool is_users = pass->flags->is_for_nvrtc && words_contain(command, "-include-pch");
    if (made)
      *header = cache_store(cache, &key, output, read,
                            is_users ? shadowing_paths(pass, read) : (Words){});
  }
  if (lock >= 0) close(lock);
  return made;
}

// NVRTC's prelude needs an empty <cmath> and the like, but its sources must find their own or none.
// One search path cannot serve both, so the prelude is first made into a file that includes no
// other.
static CacheEntry find_prelude(const Pass *pass) {
  if (!pass->flags->is_for_nvrtc) return (CacheEntry){.path = "cusim/prelude.h"};
  // If this fails, clang says why when it reads the prelude as it is.
  static const char name[] = "cusim/nvrtc/prelude.h";
  CacheEntry whole;
  bool made =
      find_or_make(pass, clang_base_command(pass), name, (Words){}, emit_whole_text, &whole);
  return made ? whole : (CacheEntry){.path = name};
}

const char *prelude_of(const Pass *pass) { return find_prelude(pass).path; }

bool precompile(const Pass *pass, CacheEntry *header) {
  CacheEntry prelude = find_prelude(pass);
  if (!find_or_make(pass, clang_base_command(pass), prelude.path, prelude.inputs, emit_precompiled,
                    header))
    return false;
  Words includes = pass->precompile_includes ? leading_includes(pass) : (Words){};
  if (!includes.count) return true;
  const char *contents = "";
  FOR_EACH_WORD (name, includes) contents = text("%s%s\n", contents, name);
  Words command = clang_base_command(pass);
  clang_add_rest(pass, &command);
  words_add(&command, "-include-pch", header->path);
  CacheEntry chained;
  if (find_or_make(pass, command, contents, header->inputs, emit_precompiled, &chained))
    *header = chained;
  return true;
}
