// cusim-nvcc: nvcc's command line, for Make and CMake.
#include "frontend/build/embedded.h"
#include "frontend/clang/toolkit.h"
#include "frontend/jit/jit.h"
#include "frontend/nvcc/dependencies.h"
#include "frontend/nvcc/probes.h"
#include "interp/base/command.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/status.h"
#include "interp/report/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] = {
#embed "help.txt"
    , 0};

// What the command line asks beyond the compiler's flags.
typedef struct OwnOptions {
  bool wants_root, show_repairs, strict, reads_stdin, has_coverage;
  bool as_nvcc; // given by the toolkit's bin/nvcc
  unsigned capability;
} OwnOptions;

static bool add_from_environment(Words *words, const char *variable) {
  return split_quoted(getenv(variable) ?: "", words) ||
         fail("%s: a quote is never closed", variable);
}

// The other options in CUSIM_OPTIONS, and any mistake in them, are the built program's concern.
static OwnOptions options_from_environment(void) {
  Options options = {};
  free(options_parse_text(&options, getenv("CUSIM_OPTIONS") ?: ""));
  OwnOptions own = {.show_repairs = options.show_repairs,
                    .strict = options.strict,
                    .has_coverage = options.coverage_file,
                    .capability = options.capability};
  options_free(&options);
  return own;
}

// Returns what flags_parse_one does.
static int parse_capability_option(OwnOptions *own, size_t count, const char *const *words,
                                   const char **error) {
  Options options = {};
  char *message = nullptr;
  int taken = options_parse_one(&options, (int)count, (char *const *)words, &message);
  own->capability = options.capability;
  *error = keep(message) ?: text("unknown option '%s'", *words);
  return taken ?: -1;
}

static bool parse_command(Words given, Flags *flags, OwnOptions *own) {
  Words words = {};
  const char *error = flags_expand_files(given, &words);
  if (error) return fail("%s", error);
  *flags = flags_default();
  for (size_t next = 0; next < words.count;) {
    int taken = 1;
    if (!strcmp(words.items[next], "--toolkit-root"))
      own->wants_root = true;
    else if (!strcmp(words.items[next], "--show-repairs"))
      own->show_repairs = true;
    else if (!strcmp(words.items[next], "--strict"))
      own->strict = true;
    else if (!strcmp(words.items[next], "--as-nvcc"))
      own->as_nvcc = true;
    else if (!strcmp(words.items[next], "-"))
      own->reads_stdin = true;
    else if (starts_with(words.items[next], "--capability"))
      taken = parse_capability_option(own, words.count - next, words.items + next, &error);
    else
      taken = flags_parse_one(flags, words.count - next, words.items + next, true, &error);
    if (taken < 0) return fail("%s", error);
    next += taken;
  }
  flags->capability = own->capability;
  return true;
}

static const char *output_path(const Flags *flags, const char *fallback) {
  if (flags->output) return flags->output;
  return flags->output_directory ? text("%s/%s", flags->output_directory, fallback) : fallback;
}

static const char *object_name(const char *source) {
  return text("%s.o", without_extension(basename(source)));
}

static bool write_or_print(const char *path, Bytes contents) {
  return path ? write_file(path, contents)
              : fwrite(contents.data, 1, contents.size, stdout) == contents.size;
}

static bool preprocess(const Build *build) {
  FOR_EACH_WORD (source, build->flags.inputs) {
    const char *result = cache_scratch_path(&build->cache, "preprocessed");
    if (!preprocess_source(build, source, result) ||
        !write_or_print(build->flags.output, read_file(result)))
      return false;
  }
  return true;
}

static bool list_dependencies(const Build *build, const Compiled *sources) {
  const Flags *flags = &build->flags;
  const char *rules = "";
  for (const Compiled *source = sources; source < sources + flags->inputs.count; source++) {
    const char *target = object_name(source->source);
    if (flags->output_directory) target = text("%s/%s", flags->output_directory, target);
    rules = text("%s%s", rules, dependency_rule(build, source, target));
  }
  return write_or_print(flags->dependency_file ? flags->dependency_file : flags->output,
                        keep_bytes(rules, strlen(rules)));
}

// For -MD and -MMD.
static bool write_rule(const Build *build, const Compiled *source, const char *target) {
  const Flags *flags = &build->flags;
  return !flags->write_dependencies ||
         write_text_file(flags->dependency_file ?: text("%s.d", without_extension(target)),
                         dependency_rule(build, source, target));
}

static bool write_objects(const Build *build, const Compiled *sources, Words *objects) {
  const Flags *flags = &build->flags;
  for (const Compiled *source = sources; source < sources + flags->inputs.count; source++) {
    const char *object = source->source;
    if (source->host.path) {
      const char *name = object_name(source->source), *target = output_path(flags, name);
      object = flags->goal == GOAL_OBJECT ? target : cache_scratch_path(&build->cache, name);
      if (!write_object(build, source, object) || !write_rule(build, source, target)) return false;
    }
    words_add(objects, object);
  }
  return true;
}

// In place of PTX, a cubin or a fatbin: what cusim's cuModuleLoad takes. With -rdc=true it is left
// unprepared, so that cuLinkAddFile can use its functions.
static bool write_module(const Build *build, const Compiled *source, const char *target) {
  const Flags *flags = &build->flags;
  DeviceModule code = {.bytes = read_file(source->device.path)};
  LinkGoal goal = {.stays_relocatable = flags->relocatable};
  bool is_text = flags->relocatable || !strcmp(flags->module_extension, "ptx");
  // Prepared text has no room for an origin, from which a run could add the counters.
  Preparation preparation = build->preparation;
  preparation.adds_counters = is_text && !flags->relocatable && build->counts_in_text;
  if ((source->relocatable || preparation.adds_counters) &&
      !link_modules(&preparation, goal, &code, 1, &code.bytes))
    return false;
  if (!is_text)
    return write_file(target, with_header(MAGIC_PREPARED, flags_parts(flags), code.bytes));
  const char *image = module_as_image(code.bytes);
  return image && write_text_file(target, image);
}

static bool write_modules(const Build *build, const Compiled *sources) {
  const Flags *flags = &build->flags;
  for (const Compiled *source = sources; source < sources + flags->inputs.count; source++) {
    if (!source->device.path) return fail("%s has no device code", source->source);
    const char *stem = without_extension(basename(source->source));
    const char *target = output_path(flags, text("%s.%s", stem, flags->module_extension));
    if (!write_module(build, source, target) || !write_rule(build, source, target)) return false;
  }
  return true;
}

static bool run_tool(Words command) {
  Outcome outcome = run_captured(command);
  fputs(outcome.output, stderr);
  return !outcome.status;
}

static bool make_archive(const Build *build, Words objects) {
  const char *archive = output_path(&build->flags, "a.a");
  unlink(archive);
  Words command = {};
  words_add(&command, toolchain_tool(&build->toolchain, "llvm-ar"), "qcsL", archive);
  words_add_list(&command, objects.items);
  return run_tool(command);
}

// For -dlink with -cubin or -fatbin: one module that cuModuleLoad takes.
static bool link_to_module(const Build *build, Words inputs) {
  DeviceModule *modules = nullptr;
  bool linked = true;
  FOR_EACH_WORD (input, inputs) {
    DeviceModule file = {.name = input, .bytes = read_file(input)};
    linked = linked && (file.bytes.data ? add_modules_in_file(&modules, file)
                                        : fail("cannot read %s: %s", input, strerror(errno)));
  }
  Bytes code;
  linked =
      linked && link_modules(&build->preparation, (LinkGoal){}, modules, arrlen(modules), &code);
  arrfree(modules);
  const Flags *flags = &build->flags;
  return linked && write_file(output_path(flags, text("a_dlink.%s", flags->module_extension)),
                              with_header(MAGIC_PREPARED, flags_parts(flags), code));
}

static bool make_device_link(const Build *build, Words inputs) {
  if (build->flags.module_extension) return link_to_module(build, inputs);
  const char *output = output_path(&build->flags, "a_dlink.o"), *object;
  words_add_list(&inputs, build->flags.linker.items);
  if (!link_device_code(build, inputs, &object)) return false;
  if (object) return write_file(output, read_file(object));
  Words empty = {};
  words_add(&empty, build->toolchain.clang, "-c", "-x", "c", "/dev/null", "-o", output);
  return run_tool(empty);
}

static bool check_inputs(const Flags *flags) {
  if (flags->goal == GOAL_UNSUPPORTED)
    return fail("cusim makes no output for -cuda, -optix-ir, -ltoir or -r [unsupported]");
  if (!flags->inputs.count) return fail("no input files; see cusim-nvcc --help");
  FOR_EACH_WORD (input, flags->inputs)
    if (!flags_language_of(flags, input) && !is_linker_input(input))
      return fail("%s is not a source, an object or a library; -x cu makes it a source", input);
  bool one_for_each = flags->goal == GOAL_OBJECT || flags->goal == GOAL_MODULE;
  if (one_for_each && flags->output && flags->inputs.count > 1)
    return fail("-o takes one input file, unless they are linked");
  return true;
}

static bool make_goal(Build *build) {
  const Flags *flags = &build->flags;
  if (flags->goal == GOAL_PREPROCESSED) return preprocess(build);
  // Even for -M, since the cache keeps the work for the compilation that follows.
  const Compiled *sources = compile_inputs(build, false);
  if (!sources) return false;
  if (flags->goal == GOAL_DEPENDENCIES) return list_dependencies(build, sources);
  if (flags->goal == GOAL_MODULE) return write_modules(build, sources);
  Words objects = {};
  if (!write_objects(build, sources, &objects)) return false;
  if (flags->goal == GOAL_OBJECT) return true;
  if (flags->goal == GOAL_ARCHIVE) return make_archive(build, objects);
  if (flags->goal == GOAL_DEVICE_LINK) return make_device_link(build, objects);
  return link_program(build, objects, output_path(flags, "a.out"), nullptr);
}

// Both passes read the source, so it is copied to a file.
static bool add_stdin(Build *build) {
  const char *copy = cache_scratch_path(&build->cache, "stdin");
  Bytes source = read_file("/dev/stdin");
  if (!source.data) return fail("cannot read the standard input: %s", strerror(errno));
  words_add(&build->flags.inputs, copy);
  words_add(&build->flags.directories, ".");
  return write_file(copy, source);
}

static bool serve(Build *build, const OwnOptions *own) {
  const Flags *flags = &build->flags;
  if (own->wants_root) {
    const char *root = toolkit_root(&build->toolchain);
    return root && puts(root) >= 0;
  }
  if (answer_probe(build, own->as_nvcc)) return true;
  if (flags->fetched_libraries.count && !flags->inputs.count) return true; // build_open has fetched
  if (flags->verbose && !print_nvcc_settings(build)) return false;
  if (words_contain(flags->host, "-v")) print_host_settings(build);
  if (own->reads_stdin && !add_stdin(build)) return false;
  return check_inputs(flags) && (flags->dry_run || make_goal(build));
}

static void run_program(const Flags *flags, const char *path) {
  Words command = {};
  words_add(&command, path);
  words_add_list(&command, flags->run_arguments.items);
  execv(command.items[0], (char *const *)command.items);
  fail("cannot run %s: %s", command.items[0], strerror(errno));
}

// Meson tries a program that it has built with `nvcc --run '"NAME.exe"'`.
static const char *built_program(const Flags *flags) {
  if (!flags->run || flags->inputs.count != 1) return nullptr;
  Words unquoted = split_at(flags->inputs.items[0], "\"");
  return unquoted.count == 1 && ends_with(*unquoted.items, ".exe") ? *unquoted.items : nullptr;
}

int main(int count, char **words) {
  if (count == 3 && !strcmp(words[1], "--jit")) return serve_jit_request(words[2]);
  Words given = {};
  if (!add_from_environment(&given, "NVCC_PREPEND_FLAGS")) return STATUS_CANNOT_RUN;
  words_add_list(&given, (const char *const *)words + 1);
  if (!add_from_environment(&given, "NVCC_APPEND_FLAGS")) return STATUS_CANNOT_RUN;
  Flags flags;
  Build build;
  OwnOptions own = options_from_environment();
  if (!parse_command(given, &flags, &own)) return STATUS_CANNOT_RUN;
  if (flags.help) return printf("%s%s", help, architectures_help()) < 0;
  if (built_program(&flags)) {
    run_program(&flags, built_program(&flags));
    return STATUS_CANNOT_RUN;
  }
  if (!build_open(&build, &flags)) return STATUS_CANNOT_RUN;
  build.show_repairs = own.show_repairs;
  build.strict = own.strict;
  build.counts_in_text = own.has_coverage;
  bool succeeded = serve(&build, &own);
  build_close(&build);
  if (succeeded && (!flags.run || flags.dry_run || flags.goal != GOAL_PROGRAM)) return 0;
  if (succeeded) run_program(&flags, output_path(&flags, "a.out"));
  return STATUS_CANNOT_RUN;
}
