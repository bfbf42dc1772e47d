// Compiles source files. The host and device passes run side by side and are cached apart: the
// host's object holds a placeholder where object.c later puts the device code.
#include "frontend/clang/pass.h"

#include "frontend/clang/libraries.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/parallel.h"
#include "interp/report/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_REPAIRS = 12 };

typedef struct Job {
  Pass pass;
  CacheKey key;
  CacheEntry result;
  const char *diagnostics; // of a failure
} Job;

static bool start_pass(const Build *build, const char *source, Pass *pass) {
  *pass = (Pass){.build = build,
                 .source = source,
                 .contents = read_file(source),
                 .language = flags_language_of(&build->flags, source),
                 .relocatable = build->flags.relocatable};
  if (!pass->contents.data) return fail("cannot read %s: %s", source, strerror(errno));
  if (!plain_text(pass->contents)) return fail("%s " NO_PLAIN_TEXT, source);
  Words includes = leading_includes(pass);
  FOR_EACH_WORD (name, includes)
    if (toolchain_needs_recent_cccl(&build->toolchain, name)) pass->recent_cccl = true;
  return true;
}

// `header` is the precompiled prelude, or null.
static Words source_command(const Pass *pass, const char *header) {
  Words command = clang_base_command(pass);
  clang_add_rest(pass, &command);
  if (header)
    words_add(&command, "-include-pch", header);
  else if (pass->language == LANGUAGE_CUDA)
    words_add(&command, "-include", "cusim/prelude.h");
  FOR_EACH_WORD (file, pass->build->flags.forced_includes) words_add(&command, "-include", file);
  if (pass->overlay) words_add(&command, "-ivfsoverlay", pass->overlay);
  // clang shortens an absolute path by what it has in common with this directory, after which it
  // leads nowhere from here. With "/." in front they have nothing in common.
  bool absolute = *pass->source == '/';
  FOR_EACH_WORD (directory, pass->build->flags.directories)
    absolute = absolute || *directory == '/';
  words_add(&command, text("-fdebug-compilation-dir=%s%s", absolute && pass->device ? "/." : "",
                           working_directory()));
  if (pass->language != LANGUAGE_CUDA) return command;

  // It tells this file's static kernels from another's, and must be the same in both passes.
  CacheKey unit = cache_key(text("%s/%s", working_directory(), pass->source));
  cache_key_add_words(&unit, pass->build->flags.macros);
  words_add(&command, text("-cuid=%s", cache_key_text(&unit)));
  if (!pass->device)
    words_add(&command, "-Xclang", "-fcuda-include-gpubinary", "-Xclang",
              text("%s/cusim/precompiled.h", toolchain_headers(&pass->build->toolchain)));
  return command;
}

static CacheKey source_key(const Pass *pass) {
  CacheKey key = clang_key(pass, pass->source, source_command(pass, nullptr));
  cache_key_add(&key, pass->contents);
  cache_key_add_stamp(&key, "/proc/self/exe");
  // Code that is relocatable unasked is looked for first, so it must not be taken for any other.
  cache_key_add(&key, (Bytes){(char *)&pass->build->flags.relocatable, sizeof(bool)});
  if (pass->device) add_preparation_to_key(pass->build, &key);
  return key;
}

static bool prepare_in_place(const Pass *pass, const char *path) {
  Bytes module = read_file(path), prepared;
  return prepare_modules(&pass->build->preparation, &module, 1, &prepared) &&
         write_file(path, prepared);
}

// A precompiled header holds only for the text that it was made of.
static bool edits_library(const Pass *pass) {
  FOR_EACH_WORD (path, pass->originals)
    if (is_under_any(path, pass->build->preparation.system_directories)) return true;
  return false;
}

static void run_job(Job *job) {
  Pass *pass = &job->pass;
  const char *output = cache_scratch_path(&pass->build->cache, "output");
  bool use_header = pass->language == LANGUAGE_CUDA, relocatable = pass->relocatable;
  for (int attempt = 0; attempt < MOST_REPAIRS; attempt++) {
    CacheEntry header = {};
    use_header = use_header && !edits_library(pass) && precompile(pass, &header);
    Words inputs = {}, command = source_command(pass, use_header ? header.path : nullptr);
    Outcome outcome = clang_run(pass, command, pass->source, output, &inputs);
    if (!outcome.status) {
      job->diagnostics = "";
      if (pass->device && !relocatable && !prepare_in_place(pass, output)) break;
      Words absent = shadowing_paths(pass, inputs);
      if (use_header) words_add_list(&inputs, header.inputs.items);
      words_add_list(&inputs, pass->originals.items);
      job->result = cache_store(&pass->build->cache, &job->key, output, inputs, absent);
      break;
    }
    job->diagnostics = outcome.output;
    // clang takes this for a crash of its own.
    if (strstr(outcome.output, "output stream: No space left on device")) {
      job->diagnostics = text("%s: error: cannot write in %s: No space left on device\n",
                              program_invocation_short_name, pass->build->cache.directory);
      break;
    }
    if (repair_dialect(pass, outcome.output, inputs)) {
      if (pass->relocatable != relocatable) break;
    } else if (use_header &&
               (outcome.status != 1 || strstr(outcome.output, "precompiled") ||
                strstr(outcome.output, "PCH") || strstr(outcome.output, "AST file"))) {
      // A damaged header is made afresh by the next run.
      unlink(header.path);
      use_header = false;
    } else {
      break;
    }
  }
}

static void run_listed_job(void *jobs, size_t index) {
  Job *job = ((Job **)jobs)[index];
  if (job) run_job(job);
}

// Returns the job if it has to be run.
static Job *look_up(Job *job) {
  job->key = source_key(&job->pass);
  if (cache_find(&job->pass.build->cache, &job->key, &job->result)) return nullptr;
  job->result = (CacheEntry){};
  return job;
}

static bool was_relocatable(Pass pass) {
  pass.device = pass.relocatable = true;
  return pass.language == LANGUAGE_CUDA && !look_up(&(Job){.pass = pass});
}

// Returns null, or clang's errors.
static const char *compile_passes(Pass pass, bool device_only, Compiled *compiled) {
  pass.relocatable = pass.relocatable || was_relocatable(pass);
  Job host = {.pass = pass}, device = {.pass = pass};
  device.pass.device = true;
  bool has_device = pass.language == LANGUAGE_CUDA;
  Job *jobs[] = {has_device ? look_up(&device) : nullptr, device_only ? nullptr : look_up(&host)};
  if (jobs[0] || jobs[1]) run_in_parallel(2, 2, run_listed_job, jobs);
  if (!pass.relocatable && (host.pass.relocatable || device.pass.relocatable)) {
    pass.relocatable = true;
    return compile_passes(pass, device_only, compiled);
  }
  *compiled = (Compiled){pass.source, host.result, device.result, has_device && pass.relocatable};
  // Both passes parse all of the source, so either's errors are enough.
  if (has_device && !device.result.path) return device.diagnostics;
  return !device_only && !host.result.path ? host.diagnostics : nullptr;
}

typedef struct Batch {
  const Build *build;
  bool device_only;
  Compiled *compiled;
  const char **errors;
} Batch;

static void compile_input(void *context, size_t index) {
  const Batch *batch = context;
  const char *input = batch->compiled[index].source = batch->build->flags.inputs.items[index];
  if (!flags_language_of(&batch->build->flags, input)) return;
  Pass pass;
  batch->errors[index] = start_pass(batch->build, input, &pass)
                             ? compile_passes(pass, batch->device_only, &batch->compiled[index])
                             : "";
}

Compiled *compile_inputs(const Build *build, bool device_only) {
  size_t count = build->flags.inputs.count;
  Batch batch = {build, device_only, keep(allocate_zeroed(count, sizeof(Compiled))),
                 keep(allocate_zeroed(count, sizeof(char *)))};
  run_in_parallel(count, (available_cores() + 1) / 2, compile_input, &batch);
  for (size_t i = 0; i < count; i++) {
    if (!batch.errors[i]) continue;
    fputs(batch.errors[i], stderr);
    report_missing_header(batch.errors[i]);
    return nullptr;
  }
  return batch.compiled;
}

bool preprocess_source(const Build *build, const char *source, const char *output) {
  Pass pass;
  if (!start_pass(build, source, &pass)) return false;
  Words command = source_command(&pass, nullptr), inputs = {};
  words_add(&command, "-E");
  Outcome outcome = clang_run(&pass, command, source, output, &inputs);
  fputs(outcome.output, stderr);
  return !outcome.status;
}
