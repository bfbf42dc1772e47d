// Gives clang the files that NVRTC's caller holds in memory. Each is copied into the cache, under a
// name that comes from its contents, so another process with the same program runs the same
// command. An overlay shows clang the headers under the caller's names for them.
#include "frontend/jit/nvrtc.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/report/memory_source.h"

#include <jansson.h>
#include <string.h>

// Only in the overlay. It lies deep, since a header's name may start with "../".
#define HEADER_ROOT "/cusim-headers/_/_/_/_/_/_/_"

// A temporary folder has another name each time, and is gone when a finding would lead there.
static const char *lasting_name(const char *name) {
  return starts_with(name, text("%s/", temporary_folder())) ? basename(name) : name;
}

static MemoryFile describe(const JitFile *file, const char *folder, const char *name) {
  CacheKey key = cache_key(name);
  cache_key_add(&key, file->contents);
  return (MemoryFile){.name = file->name,
                      .contents = file->contents,
                      .debug_path =
                          text("%s%s" FOLDER_END "%s", folder, cache_key_text(&key), name)};
}

// Has clang read `copy` as the file. The options that give it its name are added to *command.
static bool add_file(const Build *build, Program *program, MemoryFile file, const char *copy,
                     Words *command) {
  if (!(file.path = cache_keep(&build->cache, file.debug_path, copy))) return false;
  const char *name = strstr(file.debug_path, FOLDER_END) + strlen(FOLDER_END);
  words_add(command, text("-fdebug-prefix-map=%s=%s", file.path, file.debug_path),
            text("-fmacro-prefix-map=%s=%s", file.path, name));
  arrput(program->files, file);
  return true;
}

static void add_to_overlay(json_t *roots, const char *name, const char *path) {
  json_array_append_new(roots, json_pack("{ss ss ss}", "type", "file", "name",
                                         *name == '/' ? name : text(HEADER_ROOT "/%s", name),
                                         "external-contents", path));
}

static bool add_headers(Build *build, const JitRequest *request, Program *program) {
  if (arrlen(request->files) == 1) return true;
  json_t *roots = json_array();
  add_to_overlay(roots, ".exists", "/dev/null");
  bool added = true;
  for (const JitFile *file = request->files + 1;
       added && file < request->files + arrlen(request->files); file++) {
    added = add_file(build, program, describe(file, HEADER_FOLDER, file->name), file->contents.data,
                     &build->flags.for_headers);
    if (added && *file->name) add_to_overlay(roots, file->name, arrlast(program->files).path);
  }
  json_t *overlay = json_pack("{si so}", "version", 0, "roots", roots);
  const char *path =
      cache_keep(&build->cache, "overlay", keep(require_memory(json_dumps(overlay, 0))));
  json_decref(overlay);
  if (!added || !path) return false;
  words_add(&build->flags.for_headers, "-ivfsoverlay", path, "-iquote", HEADER_ROOT);
  Words directories = split_at(HEADER_ROOT, " ");
  words_add_list(&directories, build->flags.directories.items);
  build->flags.directories = directories;
  return true;
}

// Whether a string in the text names a file in the folder, as that of an #include may.
static bool names_file_in(const char *folder, const char *next) {
  while ((next = strchr(next, '"'))) {
    size_t length = strcspn(++next, "\"\n");
    const char *path = text("%s/%.*s", folder, (int)length, next);
    if (file_exists(path) && !file_exists(text("%s/.", path))) return true;
    next += length + (next[length] == '"');
  }
  return false;
}

// NVRTC looks for #include "name" in the folder of the program's name. That folder is left out of
// the command unless it matters, or the cache would serve no other.
static void search_own_folder(Flags *flags, const JitFile *source, const char *pre_includes) {
  const char *folder = resolved_path(directory_of(source->name));
  bool matters = folder && (names_file_in(folder, source->contents.data) ||
                            names_file_in(folder, pre_includes));
  FOR_EACH_WORD (macro, flags->macros)
    matters = matters || (folder && names_file_in(folder, macro));
  if (matters) words_add(&flags->for_headers, "-iquote", folder);
}

// Up to the end of the last #include that has only the like, #define and #undef before it.
static size_t preamble_size(const char *source) {
  size_t size = 0;
  for (const char *line = source; *(line = skip_blanks_and_comments(line)) == '#';) {
    const char *word = line + 1 + strspn(line + 1, " \t");
    const char *whole = keep_bytes(line, strcspn(line, "\r\n")).data;
    if (strstr(whole, "/*") || strchr(whole, '\\')) break;
    line += strlen(whole);
    if (starts_with(word, "include"))
      size = line - source;
    else if (!starts_with(word, "define") && !starts_with(word, "undef"))
      break;
  }
  return size;
}

static const char *only_line_ends(const char *source, size_t size) {
  char *ends = keep_bytes(source, size).data, *end = ends;
  for (size_t i = 0; i < size; i++)
    if (source[i] == '\n' || source[i] == '\r') *end++ = source[i];
  *end = 0;
  return ends;
}

// A line for each name expression. Only its use in a function gets the error that leads to a repair
// of a variable with no memory space.
static const char *name_variables(const Program *program) {
  if (!program->name_expressions.count) return "";
  Bytes lines;
  FILE *stream = open_memstream(&lines.data, &lines.size);
  fputs("#ifdef __CUSIM_DEFAULT_DEVICE\n#pragma clang force_cuda_host_device end\n#endif\n"
        "#line 1 \"" NAME_FILE "\"\n",
        stream);
  for (size_t i = 0; i < program->name_expressions.count; i++)
    fprintf(stream,
            "__device__ auto " NAME_VARIABLE "%1$zu = %2$s; "
            "static __device__ void __cusim_use_%1$zu() { (void)!(%2$s); }\n",
            i, program->name_expressions.items[i]);
  fclose(stream);
  return keep(lines.data);
}

// Programs that generate sources start them all with the same #include lines. Those lines become a
// header of their own, which can be precompiled. Its last line keeps it from being read again after
// its precompiled form.
static bool add_forced_include(Build *build, const char *lines, const char **path) {
  *path = cache_keep(&build->cache, join_quoted(build->flags.for_headers),
                     text("%s\n#pragma once\n", lines));
  words_add(&build->flags.forced_includes, *path);
  return *path;
}

bool lay_out_files(Build *build, const JitRequest *request, Program *program) {
  const JitFile *given = request->files;
  const char *source = plain_text(given->contents), *pre_includes = "", *path;
  if (!source) return fail("%s " NO_PLAIN_TEXT, given->name);
  FOR_EACH_WORD (name, program->pre_includes)
    pre_includes = text("%s#line 1 \"<command line>\"\n#include \"%s\"\n", pre_includes, name);
  if (!add_headers(build, request, program)) return false;
  if (program->searches_own_folder) search_own_folder(&build->flags, given, pre_includes);
  if (*pre_includes && !add_forced_include(build, pre_includes, &path)) return false;

  MemoryFile file = describe(given, PROGRAM_FOLDER, lasting_name(given->name));
  size_t size = preamble_size(source);
  if (size && !add_forced_include(build, keep_bytes(source, size).data, &file.path)) return false;
  if (size) arrput(program->files, file);
  const char *rest =
      text("%s%s\n\n%s", only_line_ends(source, size), source + size, name_variables(program));
  return add_file(build, program, file, rest, &build->flags.for_source);
}
