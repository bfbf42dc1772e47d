// The job that stands in for NVRTC. The first file is the source, and the others are its headers.
// The options have been checked, and come under their long names as --name or --name=value: see
// runtime/libraries/nvrtc/options.def. --name-expression is one more.
#include "frontend/jit/nvrtc.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <string.h>
#include <unistd.h>

// Options that only define a macro, which takes the option's value as a number.
static const char *const MACROS[][2] = {
    {"--builtin-move-forward", "__NV_BUILTIN_MOVE_FORWARD"},
    {"--builtin-initializer-list", "__NV_BUILTIN_INITIALIZER_LIST"},
    {"--device-int128", "__CUDACC_RTC_INT128__"},
    {"--device-as-default-execution-space", "__CUSIM_DEFAULT_DEVICE"},
};

static bool read_option(Program *program, const char *option) {
  Flags *flags = &program->flags;
  const char *name = keep_bytes(option, strcspn(option, "=")).data, *error;
  const char *value = option + strlen(name) + (strchr(option, '=') != nullptr);
  for (size_t i = 0; i < COUNT_OF(MACROS); i++) {
    if (strcmp(name, MACROS[i][0]) != 0) continue;
    words_add(&flags->macros, text("-D%s=%d", MACROS[i][1], strcmp(value, "false") != 0));
    return true;
  }
  if (!strcmp(name, "--define-macro")) // unlike nvcc's, these three are no lists
    words_add(&flags->macros, text("-D%s", value));
  else if (!strcmp(name, "--undefine-macro"))
    words_add(&flags->macros, text("-U%s", value));
  else if (!strcmp(name, "--include-path"))
    words_add(&flags->directories,
              *value == '/' ? value : text("%s/%s", working_directory(), value));
  else if (!strcmp(name, "--pre-include"))
    words_add(&program->pre_includes, value);
  else if (!strcmp(name, "--name-expression"))
    words_add(&program->name_expressions, value);
  else if (!strcmp(name, "--no-source-include"))
    program->searches_own_folder = false;
  else if (!strcmp(name, "--disable-warnings") || starts_with(name, "--diag-"))
    words_add(&program->diagnostic_options, option);
  else if (!strcmp(name, "--dlink-time-opt") || !strcmp(name, "--extensible-whole-program"))
    program->is_for_link = true;
  else if (flags_parse_one(flags, 1, &option, false, &error) < 0)
    return fail("%s", error);
  return true;
}

// To precompile the headers that a source begins with costs time and room. So that waits for the
// second source to begin with them, and is not tried if the first had errors or needed repairs.
static const char *compile(Build *build, Compiled *compiled) {
  CacheKey key = cache_key("headers that have compiled");
  cache_key_add_words(&key, build->flags.forced_includes);
  CacheEntry entry;
  build->precompile_includes = cache_find(&build->cache, &key, &entry);
  const char *errors = compile_source(build, true, compiled);
  if (errors || *compiled->repairs || build->precompile_includes) return errors;
  const char *mark = cache_scratch_path(&build->cache, "mark");
  if (write_text_file(mark, "")) cache_store(&build->cache, &key, mark, (Words){}, (Words){});
  return nullptr;
}

// From the root, so that the caller's own working directory gets into no key of the cache.
static const char *compile_from_root(Build *build, const Program *program) {
  const char *here = working_directory(), *image = nullptr;
  if (chdir("/")) return nullptr;
  Compiled compiled = {.source = arrlast(program->files).path};
  const char *errors = compile(build, &compiled);
  if (print_log(program, errors ?: compiled.warnings) && !errors)
    image = make_image(build, program, &compiled);
  return chdir(here) ? nullptr : image;
}

bool jit_nvrtc(const JitRequest *request, const char **image) {
  Program program = {.flags = flags_default(),
                     .searches_own_folder = true,
                     .adds_counters = request->adds_counters};
  program.flags.language = LANGUAGE_CUDA;
  program.flags.is_for_nvrtc = true;
  for (ptrdiff_t i = 0; i < arrlen(request->options); i++)
    if (!read_option(&program, request->options[i])) return false;
  program.flags.relocatable |= program.is_for_link;
  Words *architectures = &program.flags.architectures;
  const char *last =
      architectures->count ? architectures->items[architectures->count - 1] : nullptr;
  *architectures = split_at(last ?: "compute_75", " ");
  // They steer clang, but not NVRTC.
  unsetenv("CPATH");
  unsetenv("CPLUS_INCLUDE_PATH");
  Build build;
  if (!arrlen(request->files)) return fail("there is no source");
  if (!build_open(&build, &program.flags)) return false;
  *image = nullptr;
  if (lay_out_files(&build, request, &program)) {
    enable_warnings(&program, &build.flags);
    *image = compile_from_root(&build, &program);
  }
  build_close(&build);
  arrfree(program.files);
  return *image;
}
